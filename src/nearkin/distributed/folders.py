"""Results as a folder of files, which workers write. It replaces an earlier one whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain, product
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from nearkin.base.arrays import Floats
from nearkin.base.atomic import PathLike, atomic_path, check_output, check_room
from nearkin.distributed.graph import Graph, Pending
from nearkin.distributed.listing import Listing
from nearkin.files.write import write_matrix

LEAST_PAIR_BYTES = 8  # on disk: larger catches a lack of space sooner, but may refuse output that fits
REMOVAL_TRIES = 10  # running tasks can add files: larger leaves fewer folders behind, but takes longer
_OUR_FILE = re.compile(r"neighbors-\d+\.parquet|rows-\d+-columns-\d+\.npy")


def check_outside(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse a path that would replace an input, or add to one."""
    target = Path(path).expanduser().resolve()
    for source in (Path(source).expanduser().resolve() for source in inputs):
        if target.is_relative_to(source) or source.is_relative_to(target):
            raise ValueError(f"{path} is an input, lies in one or holds one; choose another place")


def check_folder(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse a folder that cannot be written, or that holds anything but earlier results."""
    check_outside(path, inputs)
    target = Path(path).expanduser().resolve()
    if not target.exists():
        check_output(target)
    elif not target.is_dir() or not all(_OUR_FILE.fullmatch(entry.name) for entry in target.iterdir()):
        raise ValueError(f"{path} exists, and is not a folder of earlier results; choose another name")
    elif not (os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
        raise ValueError(f"cannot write {path}: it or its folder is read-only; choose another place")


def write_neighbors(graph: Graph, listings: list[Pending], path: PathLike, pairs: int | None) -> list[int]:
    """A Parquet file for each block of queries. Returns the queries that have no neighbour."""
    with _atomic_folder(path, pairs and LEAST_PAIR_BYTES * pairs) as folder:
        names = (f"neighbors-{number}.parquet" for number in _padded(range(len(listings))))
        parts = zip(listings, names, strict=True)
        unanswered = graph.compute([graph.add(_write_listing, part, folder / name) for part, name in parts])
    return list(chain.from_iterable(unanswered))


def write_tiles(matrix: Any, path: PathLike) -> None:
    """A .npy file for each tile, named by its first row and column, which are numbered from 1."""
    with _atomic_folder(path, matrix.nbytes) as folder:
        graph = Graph()
        tiles = graph.adopt(matrix.to_delayed().ravel().tolist())
        firsts = product(*(_padded(accumulate(sizes[:-1], initial=1)) for sizes in matrix.chunks))
        names = (f"rows-{row}-columns-{column}.npy" for row, column in firsts)
        parts = zip(tiles, names, strict=True)
        graph.compute([graph.add(_write_tile, tile, folder / name) for tile, name in parts])


def _padded(numbers: Iterable[int]) -> list[str]:
    """Rising numbers padded with zeros, so that file names sort in the same order."""
    words = list(map(str, numbers))
    return [word.zfill(len(words[-1])) for word in words]


def _write_listing(listing: Listing, path: Path) -> list[int]:
    _require_shared(path.parent)
    with atomic_path(path) as temporary:
        pq.write_table(listing.frame.to_arrow(), temporary)
    return listing.unanswered


def _write_tile(tile: Floats, path: Path) -> None:
    _require_shared(path.parent)
    write_matrix([tile], tile.shape, tile.dtype, path)


def _require_shared(folder: Path) -> None:
    if not folder.is_dir():
        raise ValueError(
            f"a worker cannot write in {folder.parent}; it must be on a disk that all of them share"
        )


@contextmanager
def _atomic_folder(path: PathLike, size: int | None) -> Iterator[Path]:
    """Give a temporary folder, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    stem = f".{target.name[:40]}.{os.urandom(4).hex()}"
    partial, earlier = target.with_name(f"{stem}.partial"), target.with_name(f"{stem}.earlier")
    check_room(path, size)
    partial.mkdir()
    try:
        yield partial
        for unfinished in partial.glob(".*"):  # left by a worker that died
            unfinished.unlink()
        check_folder(path, ())  # the user may have put files there meanwhile
        if target.exists():
            shutil.copymode(target, partial)
            target.rename(earlier)
        partial.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        shutil.rmtree(earlier, ignore_errors=True)
        for _ in range(REMOVAL_TRIES):
            shutil.rmtree(partial, ignore_errors=True)
