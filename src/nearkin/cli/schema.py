"""nearkin schema"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from nearkin.base.wording import counted
from nearkin.cli.options import Reading, TablePath, option
from nearkin.cli.output import emit, is_for_screen, report_written
from nearkin.cli.terminal import console, grid, grid_width, hint, text

if TYPE_CHECKING:
    from nearkin.tables.kind import Kind
    from nearkin.tables.schema import Schema


def schema(
    table: TablePath,
    reading: Reading,
    output: Annotated[
        Path | None, option("-o --output", "FILE", "Write a .toml file to edit and pass back.")
    ] = None,
) -> None:
    """Show how each column will be compared, and why."""
    import polars as pl

    from nearkin.base.atomic import check_output
    from nearkin.tables.fitted_table import FittedTable

    frame = reading.open(table).frame
    fitted = FittedTable.fit([(table, frame)], reading.kinds(frame))
    fitted.encode(frame, table)  # finds the cells that do not suit a declared kind
    found = fitted.schema
    if output is not None and output.suffix.lower() == ".toml":
        check_output(output, inputs=reading.inputs)
        found.save(output)
        report_written(output)
    elif is_for_screen(output):
        _show(found, frame.height)
    elif output is not None and output.suffix.lower() not in ("", ".csv", ".json", ".xlsx", ".parquet"):
        raise ValueError(f"cannot tell what to write to {output}; end its name with .toml")
    else:
        facts = found.reasons, found.observed, found.gaps
        rows = [
            (name, kind.name, float(kind.weight), *(fact.get(name) for fact in facts))
            for name, kind in found.items()
        ]
        headers = ["column", "kind", "weight", "reason", "values", "gaps"]
        emit(pl.DataFrame(rows, headers, orient="row", infer_schema_length=None), output, reading.inputs)


def _describe(kind: "Kind") -> str:
    details = [
        key if value is True else f"{key} {f'{value:g}' if key == 'weight' else value}"
        for key, value in kind.settings.items()
        if key not in ("levels", "fold_case")
    ]
    return ", ".join([kind.name, *details])


def _show(found: "Schema", rows: int) -> None:
    screen = console()
    body = []
    for name, kind in found.items():
        is_used = kind.weight > 0
        tone = "" if is_used else "dim"
        values, reason = text(found.observed.get(name, ""), tone), text(found.reasons[name], "dim")
        column = text(name, "bold" if is_used else tone)
        described = text(_describe(kind), "cyan" if is_used else "yellow")
        gaps = text(f"{found.gaps[name]:,}" if found.gaps.get(name) else "", tone)
        body.append([column, described, gaps, values, reason])
    headers = ["column", "kind", "gaps", "range or levels", "reason"]
    if grid_width([list(map(text, headers)), *body]) > screen.width:
        headers[3:] = ["range or levels, and reason"]
        body = [[*start, values + "\n" + reason if values else reason] for *start, values, reason in body]
    screen.print(grid(headers, body, right=[2]))
    used = sum(kind.weight > 0 for kind in found.values())
    screen.print(text(""))
    screen.print(text(f"{counted(rows, 'row')}; {used:,} of {counted(len(found), 'column')} compared."))
    hint("Change one with --kind COL=KIND, or add -o schema.toml and edit that file.")
