"""Stream blocks of rows into one Parquet file."""

import queue
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import IO, cast

import polars as pl

GROUP_CELLS = 16_000_000
# The file's index has an entry per column and row group, of about 4 kB, which stays in memory to the end.
MAX_INDEX_ENTRIES = 100_000


def check_parquet_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table so wide that Parquet cannot be written in bounded memory."""
    if columns > 1000 and columns * (rows // _group_rows(columns) + 1) > MAX_INDEX_ENTRIES:
        raise ValueError(
            f"{name}: {rows:,} rows of {columns:,} columns are too wide for Parquet; write .npy or .csv"
        )


def write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """Polars pulls blocks on its own threads, so a short queue keeps making them, and Ctrl-C, on this one."""
    from polars.io.plugins import register_io_source

    first = next(frames)
    waiting: queue.Queue[pl.DataFrame | None] = queue.Queue(maxsize=1)

    def pull(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    source = register_io_source(pull, schema=first.schema)
    output = _Output(file)
    with ThreadPoolExecutor(1) as pool:
        sink = pool.submit(
            source.sink_parquet, cast(IO[bytes], output), row_group_size=_group_rows(first.width)
        )
        try:
            for frame in chain([first], frames):
                _offer(waiting, frame.cast(first.schema) if frame.schema != first.schema else frame, sink)
                if output.error or sink.done():
                    break
        finally:
            _offer(waiting, None, sink)
    if output.error:
        raise output.error
    sink.result()


def _group_rows(columns: int) -> int:
    return max(1, min(250_000, GROUP_CELLS // max(1, columns)))


def _offer(waiting: queue.Queue[pl.DataFrame | None], frame: pl.DataFrame | None, sink: Future[None]) -> None:
    while not sink.done():
        with suppress(queue.Full):
            return waiting.put(frame, timeout=0.05)
    return None


class _Output:
    """Holds back a full disk's OSError, which Polars would turn into an error of its own."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            if self.error is None:
                self.file.write(data)
        except OSError as error:
            self.error = error
        return len(data)

    def flush(self) -> None:
        """The file's owner flushes it on closing."""
