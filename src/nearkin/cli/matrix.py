"""nearkin matrix"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.base.faults import Fault
from nearkin.cli.comparison import spell_distance
from nearkin.cli.options import Comparing, TablePath, option
from nearkin.cli.output import check_destination, check_plot, emit_figure, is_for_screen, report_written
from nearkin.cli.scheduler import Scheduler, matrix_on_cluster, refuse_with_scheduler
from nearkin.cli.terminal import ROWS_SHOWN, show_table, shows_progress

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import NDArray

    from nearkin.fitted.fitted import Inputs
    from nearkin.tables.schema import Schema

BLOCK_CELLS = 4_000_000  # larger blocks take more memory, and smaller ones more calls to write


def matrix(
    table: TablePath,
    other: Annotated[
        str | None, typer.Argument(metavar="OTHER", help="A second table, for the columns.")
    ] = None,
    *,
    similarity: Annotated[bool, option("--similarity", "", "Give similarities, not distances.")] = False,
    transpose: Annotated[bool, option("--transpose", "", "Compare the columns, not the rows.")] = False,
    float32: Annotated[bool, option("--float32", "", "Halve the size, and keep about 7 digits.")] = False,
    output: Annotated[
        Path | None, option("-o --output", "FILE", "Write to a .npy, .csv, .parquet, .json or .xlsx file.")
    ] = None,
    plot: Annotated[
        Path | None, option("--plot", "FILE", "Draw a heat map in a .png, .svg or .pdf file.")
    ] = None,
    comparing: Comparing,
    scheduler: Scheduler = None,
) -> None:
    """Give the distance between every two rows."""
    import numpy as np

    from nearkin.base.progress import working
    from nearkin.files.write import MATRIX_EXTENSIONS, write_matrix
    from nearkin.fitted.fit import fit
    from nearkin.fitted.fitted import Request
    from nearkin.pairwise import matrices
    from nearkin.pairwise.nearly_empty import announce_nearly_empty

    dtype = np.dtype(np.float32 if float32 else np.float64)
    if scheduler is not None:
        refuse_with_scheduler(transpose=transpose, plot=plot)
        paths = [table] if other is None else [table, other]
        matrix_on_cluster(scheduler, paths, output, comparing, similarity=similarity, dtype=dtype.name)
        return
    first = comparing.open(table)
    inputs: Inputs = [(comparing.files["reference"], first.frame)]
    if other is not None:
        second = comparing.open(other, like=first)
        inputs.append((comparing.files["queries"], second.frame))
    check_destination(output, comparing.inputs, MATRIX_EXTENSIONS)
    check_plot(plot, comparing.inputs)
    schema: Schema | None = comparing.kinds(first.frame)
    names: list[Any] = []
    if transpose:
        (inputs, names), schema = _transposed(inputs, schema), None
    params = comparing.params
    missing = params.pop("missing", None)
    with _as_in_the_file(names), working(comparing.jobs, shows_progress()) as work:
        fitted, rows = fit(inputs, Request(comparing.metric, params, schema, missing, similarity), work)
        x, y = rows[0], rows[-1]
        down, across = (names if transpose else _ids(inputs[at][1], fitted.schema) for at in (0, -1))
        if plot is not None:
            from nearkin.report.plots import heat_map

            whole = matrices.matrix(fitted, x, y, dtype, None, work)
            title = f"{fitted.name} {'similarity' if similarity else 'distance'}"
            figure = heat_map(whole, down, column_labels=across, is_similarity=similarity, title=title)
            emit_figure(figure, plot, comparing.inputs)
        if is_for_screen(output):
            top, left = x.take(slice(ROWS_SHOWN)), y.take(slice(ROWS_SHOWN))
            corner = matrices.matrix(fitted, top, left, dtype, None, work)
            _show_corner(corner, (x.size, y.size), down, across)
        else:
            bands = (band for _, band in matrices.matrix_bands(fitted, x, y, dtype, BLOCK_CELLS, work))
            blocks, labels = bands if plot is None else [whole], {"row_labels": down, "column_labels": across}
            write_matrix(blocks, (x.size, y.size), dtype, output, **labels, inputs=comparing.inputs)
    announce_nearly_empty(fitted, x, y)
    report_written(output)


def _transposed(inputs: "Inputs", schema: "Schema | None") -> tuple["Inputs", list[Any]]:
    """The tables' numbers with a row for each column, and those columns' names."""
    from nearkin.tables.fitted_table import FittedTable

    table = FittedTable.fit(inputs, schema, as_numbers_for="--transpose", offers_gower=False)
    return [(label, table.encode(frame, label).T) for label, frame in inputs], list(table.columns)


@contextmanager
def _as_in_the_file(names: Sequence[Any]) -> Iterator[None]:
    """Turn a fault's place in a transposed table back into the file's column and row."""
    try:
        yield
    except Fault as fault:
        if not names or fault.row is None:
            raise
        raise fault.at(column=names[fault.row], row=fault.column) from None


def _ids(frame: "pl.DataFrame", schema: "Schema | None") -> list[Any] | None:
    name = schema.id_column if schema else None
    return frame[str(name)].to_list() if name in frame.columns else None


def _show_corner(
    corner: "NDArray[Any]", shape: tuple[int, int], down: Sequence[Any] | None, across: Sequence[Any] | None
) -> None:
    lines = zip(down or count(1), corner.tolist(), strict=False)
    body = [[label, *map(spell_distance, line)] for label, line in lines]
    headers = ["row", *islice(across or count(1), corner.shape[1])]
    show_table(headers, body, right=range(1, len(headers)), rows=shape[0], columns=shape[1] + 1)
