"""A folder of Parquet files as a partitioned table. The client reads only their footers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds

from nearkin.columns.wording import column_listing
from nearkin.distributed.graph import Graph, block_bytes
from nearkin.distributed.tables import Table
from nearkin.engine.threads import run_tasks
from nearkin.files.cells import unnamed
from nearkin.files.gaps import nan_as_gap
from nearkin.files.reference import find_column
from nearkin.notices import announce

PANDAS_INDEX = "__index_level_0__"
FOOTERS_AT_ONCE = 16  # reading them is mostly waiting


def is_parquet(path: str) -> bool:
    return Path(path).expanduser().is_dir() or Path(path).suffix.lower() == ".parquet"


def parquet_table(graph: Graph, path: str, *, without: Sequence[str] = ()) -> Table:
    """The files follow one another in the order of their names, with part.9 before part.10."""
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
        schemas = run_tasks(lambda fragment: fragment.physical_schema, fragments, FOOTERS_AT_ONCE)
        for file, schema in zip(files, schemas, strict=True):
            if odd := sorted(({*schema.names} ^ {*schemas[0].names}) - {PANDAS_INDEX}):
                raise ValueError(
                    f"only one of {files[0]} and {file} has {column_listing(odd)}; make them alike"
                )
        schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
        runs = [(fragment, run) for fragment in fragments for run in _runs(fragment)]
    sizes = [sum(group.num_rows for group in run) for _, run in runs]
    if not sum(sizes):
        raise ValueError(f"{path} has no rows; export the table again with its data")
    if PANDAS_INDEX in schema.names and pa.types.is_integer(schema.field(PANDAS_INDEX).type):
        announce(f"{path}: pandas' unnamed index holds row numbers, and is left out")
        without = [*without, PANDAS_INDEX]
    dropped = {find_column(name, schema.names) for name in without}
    schema = pa.schema([column for column in schema if column.name not in dropped])
    shared = graph.share(schema)
    partitions = [
        graph.add(read_row_groups, fragment.subset(row_group_ids=[group.id for group in run]), shared)
        for fragment, run in runs
    ]
    return Table(path, _as_frame(schema.empty_table()), partitions, sizes)


def read_row_groups(fragment: Any, schema: Any) -> pl.DataFrame:
    """By Arrow, because it can keep to the task's one thread."""
    with _reading(fragment.path):
        return _as_frame(fragment.to_table(schema=schema, use_threads=False))


def _as_frame(table: Any) -> pl.DataFrame:
    """With the types that the file has when it is read on one machine."""
    frame = cast(pl.DataFrame, pl.from_arrow(table))
    return pl.DataFrame({column.name: nan_as_gap(unnamed(column)) for column in frame})


def _data_files(folder: Path) -> Iterator[Path]:
    """Writers keep their notes and unfinished work under names that start with _ or a dot."""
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
