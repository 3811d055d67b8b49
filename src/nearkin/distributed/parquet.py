"""A folder of Parquet files as a partitioned table. The client reads only footers and ordered levels."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds

from nearkin.base.threads import Work
from nearkin.base.wording import column_listing
from nearkin.distributed.graph import Graph, block_bytes
from nearkin.distributed.tables import DaskTable
from nearkin.files.parquet import (
    UNNAMED_INDEX,
    level_order,
    named_ranges,
    ordered_columns,
    restored,
    row_number_columns,
)
from nearkin.files.reference import find_column

FOOTERS_AT_ONCE = 16  # larger overlaps more waiting for the disk, but holds more files open


def is_parquet(path: str) -> bool:
    return Path(path).expanduser().is_dir() or Path(path).suffix.lower() == ".parquet"


def parquet_table(graph: Graph, path: str, *, without: Sequence[str] = ()) -> DaskTable:
    """Open a Parquet file or folder. Files are taken in the order of their names, part.9 before part.10."""
    root = Path(path).expanduser().resolve()  # workers have another working folder
    if not root.exists():
        raise ValueError(f"cannot read {path}: it does not exist; check the path")
    files = sorted(_data_files(root), key=_natural_order) if root.is_dir() else [root]
    if not files:
        raise ValueError(f"{path} holds no .parquet files")
    with _reading(path):
        folder = str(root if root.is_dir() else root.parent)
        dataset = ds.dataset(list(map(str, files)), partitioning="hive", partition_base_dir=folder)
        fragments = list(dataset.get_fragments())
        schemas = Work(FOOTERS_AT_ONCE).map(lambda fragment: fragment.physical_schema, fragments)
        ranges = [
            named_ranges((schema.metadata or {}).get(b"pandas"), fragment.metadata.num_rows)
            for fragment, schema in zip(fragments, schemas, strict=True)
        ]
        _check_alike(files, [{*schema.names, *more} for schema, more in zip(schemas, ranges, strict=True)])
        schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
        head = _as_frame(schema.empty_table())
        names = [*schema.names, *ranges[0]]
        dropped = {find_column(name, names) for name in [*without, *row_number_columns(path, head)]}
        schema = pa.schema([column for column in schema if column.name not in dropped])
        ranges = [{name: own[name] for name in own if name not in dropped} for own in ranges]
        orders = _orders(path, fragments, ordered_columns(schema, head))
        pieces = [piece for pair in zip(fragments, ranges, strict=True) for piece in _pieces(*pair)]
    sizes = [size for _, size, _ in pieces]
    if not sum(sizes):
        raise ValueError(f"{path} has no rows; export the table again with its data")
    shared = graph.share((schema, orders))
    partitions = [graph.add(read_row_groups, groups, shared, own) for groups, _, own in pieces]
    head = restored(path, _as_frame(schema.empty_table()), orders, dict.fromkeys(ranges[0], range(0)))
    return DaskTable(path, head, partitions, sizes)


def _orders(path: str, fragments: Sequence[Any], names: list[str]) -> dict[str, list[str]]:
    """The order of each of these columns' levels. Reading a file's first row gives all of its levels."""
    if not names:
        return {}
    tops = Work(FOOTERS_AT_ONCE).map(lambda fragment: fragment.head(1, columns=names), fragments)
    return {name: level_order(path, name, tops) for name in names}


def _pieces(fragment: Any, ranges: dict[str, range]) -> Iterator[tuple[Any, int, dict[str, range]]]:
    """Split a file into partitions: the row groups, the row count and the part of pandas' range index."""
    start = 0
    for run in _runs(fragment):
        stop = start + sum(group.num_rows for group in run)
        own = {name: values[start:stop] for name, values in ranges.items()}
        yield fragment.subset(row_group_ids=[group.id for group in run]), stop - start, own
        start = stop


def _check_alike(files: Sequence[Path], columns: Sequence[set[str]]) -> None:
    for file, names in zip(files, columns, strict=True):
        if odd := sorted(name for name in names ^ columns[0] if not UNNAMED_INDEX.fullmatch(name)):
            raise ValueError(f"only one of {files[0]} and {file} has {column_listing(odd)}; make them alike")


def read_row_groups(
    fragment: Any, types: tuple[Any, dict[str, list[str]]], ranges: dict[str, range]
) -> pl.DataFrame:
    """Read a partition. Arrow does the reading, because it can be held to the task's one thread."""
    schema, orders = types
    with _reading(fragment.path):
        frame = _as_frame(fragment.to_table(schema=schema, use_threads=False))
    return restored(fragment.path, frame, orders, ranges)


def _as_frame(table: Any) -> pl.DataFrame:
    return cast(pl.DataFrame, pl.from_arrow(table))


def _data_files(folder: Path) -> Iterator[Path]:
    """A folder's Parquet files, at any depth. Names that start with _ or a dot are a writer's own notes."""
    for path in folder.iterdir():
        if path.name.startswith(("_", ".")):
            continue
        if path.is_dir():
            yield from _data_files(path)
        elif path.suffix.lower() in (".parquet", ".parq", ".pq"):
            yield path


def _natural_order(path: Path) -> list[Any]:
    return [int(word) if at % 2 else word for at, word in enumerate(re.split("([0-9]+)", str(path)))]


def _runs(fragment: Any) -> Iterator[Sequence[Any]]:
    """A file's row groups, as many at a time as fill a block."""
    run: list[Any] = []
    size, most = 0, block_bytes()
    for group in fragment.row_groups:
        needed = max(group.total_byte_size, 8 * group.num_rows * len(fragment.physical_schema))
        if run and size + needed > most:
            yield run
            run, size = [], 0
        run.append(group)
        size += needed
    if run:
        yield run


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ValueError(
            f"cannot read {path}; the client and every worker must see it at that path"
        ) from None
    except pa.ArrowException as error:
        raise ValueError(f"{path} cannot be read as one Parquet table ({error}); export it again") from None
