"""nearkin explain"""

from typing import Annotated

import typer

from nearkin.base.wording import AVERAGED
from nearkin.cli.comparison import Record, shares, show_pair
from nearkin.cli.nearest import compared_columns
from nearkin.cli.options import Comparing, Output, Plot, TablePath, row_positions
from nearkin.cli.output import check_destination, check_plot, emit, emit_figure, is_for_screen


def explain(
    table: TablePath,
    first: Annotated[int, typer.Argument(metavar="ROW", help="A row, numbered from 1.")],
    second: Annotated[int, typer.Argument(metavar="ROW", help="The row to compare it with.")],
    *,
    output: Output = None,
    plot: Plot = None,
    comparing: Comparing,
) -> None:
    """Show what each column adds to the distance between two rows."""
    import polars as pl

    from nearkin.search.index import Index

    frame = comparing.open(table).frame
    check_destination(output, comparing.inputs)
    check_plot(plot, comparing.inputs)
    query, row = row_positions("row", (first, second), frame.height)
    index = Index(frame, **comparing.arguments(frame))
    explanation, names = index.explain(query, row), compared_columns(index)
    if plot is not None:
        from nearkin.report.plots import explanation_bars

        if not explanation.contributions:
            why = "no column can be compared" if explanation.skipped else f"{index.metric} blends its columns"
            raise ValueError(f"--plot has no shares to draw, because {why}; leave it out")
        labels = {name: f"{name} ({AVERAGED})" for name in explanation.averaged}
        parts = {labels.get(name, name): part for name, part in explanation.contributions.items()}
        emit_figure(explanation_bars(parts), plot, comparing.inputs)
    records = (
        Record(f"row {first}", frame.row(query, named=True)),
        Record(f"row {second}", frame.row(row, named=True), explanation),
    )
    if is_for_screen(output):
        show_pair(*records, names, index.metric)
        return
    found = shares(explanation)
    lines = []
    for name in names:
        part = None if name in explanation.skipped else explanation.contributions.get(name)
        cells = (None if (cell := record.cells[name]) is None else str(cell) for record in records)
        lines.append((name, *cells, part, None if part is None else found.get(name, 0), explanation.distance))
    types: dict[str, type] = dict.fromkeys(("column", "first", "second"), str)
    types |= dict.fromkeys(("contribution", "share", "distance"), float)
    emit(pl.DataFrame(lines, types, orient="row"), output, comparing.inputs)
