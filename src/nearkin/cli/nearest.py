"""nearkin nearest"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.base.faults import announce
from nearkin.base.wording import counted, listing, quote
from nearkin.cli.comparison import LEGEND, Record, show_neighbours
from nearkin.cli.options import (
    DEFAULT_K,
    Comparing,
    MinOverlap,
    Output,
    default_k,
    option,
    pairs,
    require_column,
    row_positions,
)
from nearkin.cli.output import check_destination, emit, is_for_screen
from nearkin.cli.scheduler import Scheduler, nearest_on_cluster, refuse_with_scheduler
from nearkin.cli.terminal import FOR_EVERYTHING, ROWS_SHOWN, console, hint, shows_progress, text

if TYPE_CHECKING:
    import polars as pl

    from nearkin.cli.searched import SearchedTable
    from nearkin.files.read import TableFile
    from nearkin.search.index import Index

# Up to these numbers, a terminal shows each query with its neighbours' cells.
FEW_QUERIES, FEW_NEIGHBOURS = 5, 20
_QUERIES = "Queries (default: every row, against the others)"


def nearest(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="A table, or a file that nearkin index wrote.")
    ],
    *,
    k: Annotated[int | None, option("-k", "N", f"Neighbours per query (default {DEFAULT_K}).")] = None,
    radius: Annotated[
        float | None, option("--radius", "R", "Instead, every row within this distance.")
    ] = None,
    output: Output = None,
    queries: Annotated[
        str | None, option("--queries", "FILE", "The rows of another table.", _QUERIES)
    ] = None,
    row: Annotated[list[int] | None, option("--row", "N", "This row, numbered from 1.", _QUERIES)] = None,
    where: Annotated[
        list[str] | None, option("--where", "COL=VALUE", "The rows with this value.", _QUERIES)
    ] = None,
    like: Annotated[
        list[str] | None, option("--like", "COL=VALUE", "One made-up row with these values.", _QUERIES)
    ] = None,
    comparing: Comparing,
    min_overlap: MinOverlap = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the rows that are most like each query."""
    from nearkin.cli.searched import SearchedTable
    from nearkin.search.saved.signature import is_saved_index

    if k is not None and radius is not None:
        raise ValueError("give -k or --radius, not both")
    if like and (queries or row or where):
        raise ValueError("--like describes a query of its own; drop --queries, --row and --where")
    if scheduler is not None:
        refuse_with_scheduler(row=row, where=where, like=like)
        paths = [table, queries] if queries else [table]
        _announce_unanswered(nearest_on_cluster(scheduler, paths, output, comparing, k, radius, min_overlap))
        return
    if is_saved_index(table):
        from nearkin.cli.saved import SavedTable

        searched: SearchedTable = SavedTable(table, comparing, min_overlap)
    else:
        searched = SearchedTable(comparing.open(table), comparing, min_overlap)
    other = comparing.open(queries, like=searched.file if searched.has_names else None) if queries else None
    check_destination(output, comparing.inputs)
    asked = _made_up_row(searched.file, like) if like else other.frame if other else None
    if like:
        comparing.files["queries"] = "--like"
    index, conditions = searched.index, pairs("--where", where, "COL=VALUE")
    count = len(index) if asked is None else asked.height
    positions = list(dict.fromkeys(row_positions("--row", row, count))) if row else None
    if conditions:
        positions = _rows_where(other or searched.with_columns(conditions), conditions, positions)
    k = default_k(len(index) - (asked is None)) if k is None else k
    chosen = range(count) if positions is None else positions
    pairs_expected, is_shown = len(chosen) * k if radius is None else None, is_for_screen(output)
    if is_shown and radius is None:
        chosen = positions = list(chosen[:ROWS_SHOWN])  # the screen has no room for the others
    given = None if asked is None else searched.as_queries(asked)
    blocks = _search(index, given, positions, k=k, radius=radius, progress=shows_progress())
    if is_shown and 0 < len(chosen) <= FEW_QUERIES:
        show_search(searched, asked, chosen, list(blocks), is_made_up=bool(like))
        return
    if is_shown:
        hint(f"{_summary(index)} Add --row N to see why.")
    frames = _noting_unanswered(blocks, chosen) if radius is None else blocks
    emit(frames, output, comparing.inputs, rows=pairs_expected)


def _noting_unanswered(
    blocks: Iterable["pl.DataFrame"], positions: Sequence[int]
) -> Iterator["pl.DataFrame"]:
    """Pass the blocks on, and announce the queries that they have no line for."""
    import numpy as np

    is_answered = np.zeros(max(positions, default=0) + 1, bool)
    for block in blocks:
        is_answered[block["query_row"].to_numpy() - 1] = True
        yield block
    _announce_unanswered([position + 1 for position in positions if not is_answered[position]])


def _announce_unanswered(numbers: Sequence[int]) -> None:
    if numbers:
        rows = f"query row{'s' * (len(numbers) > 1)} {listing(numbers)}"
        announce(f"no neighbour for {rows}: too few values can be compared (see --min-overlap)")


def _rows_where(
    source: "TableFile", conditions: dict[str, str], positions: list[int] | None
) -> list[int] | None:
    """Those of these rows, or of all, that have these values."""
    import numpy as np

    from nearkin.tables.levels import spellings_of

    for name, spelled in conditions.items():
        name = require_column("--where", name, source.frame)
        value = source.parse_value(name, spelled)
        column = source.frame[name]
        if isinstance(value, str):
            spellings = spellings_of(value, column.drop_nulls().unique())
            matches = column.is_in(spellings).fill_null(False).to_numpy()
        else:
            matches = column.eq_missing(value).to_numpy()
        if positions is None:
            positions = np.flatnonzero(matches).tolist()
        positions = [at for at in positions if matches[at]]
        if not positions:
            raise ValueError(
                f"--where: no row is left with {quote(spelled)} in column {quote(name)}; "
                "to search for values that no row has, use --like"
            )
    return positions


def _made_up_row(reference: "TableFile", values: Sequence[str]) -> "pl.DataFrame":
    import polars as pl

    given = pairs("--like", values, "COL=VALUE")
    spelled = {require_column("--like", name, reference.frame): value for name, value in given.items()}
    return pl.DataFrame({name: [reference.parse_value(name, value)] for name, value in spelled.items()})


def _search(
    index: "Index", asked: Any, positions: list[int] | None, **options: Any
) -> Iterator["pl.DataFrame"]:
    """The neighbour table in blocks, with each query numbered as in its file."""
    import polars as pl

    if asked is None or positions is None:
        yield from index.neighbor_tables(asked, rows=positions, **options)
        return
    index.known_weight(asked)  # reports a bad cell by its row in the file, not in the selection
    numbers = pl.Series("query_row", positions, pl.Int64) + 1
    for block in index.neighbor_tables(asked[positions], **options):
        yield block.with_columns(numbers.gather(block["query_row"] - 1))


def compared_columns(index: "Index") -> list[Any]:
    return list(index.rows(slice(0)).names)


def _summary(index: "Index") -> str:
    columns = counted(len(compared_columns(index)), "column")
    return f"{counted(len(index), 'row')} compared on {columns} by {index.metric} distance."


def show_search(
    searched: "SearchedTable",
    asked: "pl.DataFrame | None",
    positions: Sequence[int],
    blocks: Sequence["pl.DataFrame"],
    *,
    is_made_up: bool = False,
) -> None:
    """Print each query with its neighbours. The queries are rows of `asked`, or else of the index."""
    screen, index = console(), searched.index
    names = compared_columns(index)
    id_column: Any = index.schema.id_column if index.schema else None
    for position in positions:
        cells = searched.cells(position) if asked is None else asked.row(position, named=True)
        if asked is not None and not searched.has_names:
            cells = dict(enumerate(cells.values()))
        title = "yours" if is_made_up else f"{'row' if asked is None else 'query'} {position + 1}"
        query = position if asked is None else searched.as_queries(asked.slice(position, 1))
        rows = [row for block in blocks for row in block.filter(query_row=position + 1)["neighbor_row"]]
        neighbours = [
            Record(f"row {row}", searched.cells(row - 1), index.explain(query, row - 1))
            for row in rows[:FEW_NEIGHBOURS]
        ]
        if neighbours:
            show_neighbours(Record(title, cells), neighbours, names, id_column)
        else:
            why = "no row is near enough, or has enough values to compare"
            screen.print(text(f"{title} has no neighbour: {why}."))
        if len(rows) > FEW_NEIGHBOURS:
            hint(f"… {counted(len(rows) - FEW_NEIGHBOURS, 'more neighbour')}. {FOR_EVERYTHING}")
        screen.print()
    hint(LEGEND)
    hint(_summary(index))
