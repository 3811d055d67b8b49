"""nearkin explain"""

from typing import Annotated

import typer

from nearkin.cli.comparison import Record, shares, show_pair
from nearkin.cli.nearest import compared_columns
from nearkin.cli.options import Comparing, Output, Table, row_positions
from nearkin.cli.terminal import check_output, emit, is_for_screen


def explain(
    table: Table,
    first: Annotated[int, typer.Argument(metavar="ROW", help="A row, numbered from 1.")],
    second: Annotated[int, typer.Argument(metavar="ROW", help="The row to compare it with.")],
    *,
    output: Output = None,
    comparing: Comparing,
) -> None:
    """Show what each column adds to the distance between two rows."""
    import polars as pl

    from nearkin.search import Index

    frame = comparing.open(table).frame
    check_output(output, comparing.inputs)
    query, row = row_positions("row", (first, second), frame.height)
    index = Index(frame, **comparing.arguments(frame))
    explanation, names = index.explain(query, row), compared_columns(index)
    records = (
        Record(f"row {first}", frame.row(query, named=True)),
        Record(f"row {second}", frame.row(row, named=True), explanation),
    )
    if is_for_screen(output):
        show_pair(*records, names, index.metric)
        return
    found = shares(explanation)
    parts = [None if name in explanation.skipped else explanation.contributions.get(name) for name in names]
    columns = {
        "column": names,
        **{
            key: pl.Series(
                [None if (cell := record.cells[name]) is None else str(cell) for name in names], dtype=str
            )
            for key, record in zip(("first", "second"), records, strict=True)
        },
        "contribution": pl.Series(parts, dtype=float),
        "share": pl.Series(
            [part and found.get(name) for name, part in zip(names, parts, strict=True)], dtype=float
        ),
        "distance": [explanation.distance] * len(names),
    }
    emit(pl.DataFrame(columns), output, comparing.inputs)
