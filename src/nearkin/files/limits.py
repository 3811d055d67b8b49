"""Checks that stop a read or a write before it can run out of memory or hang."""

import os

# These lie far above real use. Larger limits admit more files, and stop a runaway one later.
MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000  # unpacked
MAX_SHEET_CELLS = 100_000_000  # in the rectangle around a sheet's values

_polars_process: int | None = None


def check_width(source: str, columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "check its line ends, or pass the numbers to nearkin as an array"
        )


def check_polars_is_usable() -> None:
    """Refuse a process forked from one that has read or written a table: it would wait for lost threads."""
    global _polars_process
    _polars_process = _polars_process or os.getpid()
    if _polars_process != os.getpid():
        raise RuntimeError(
            "tables cannot be read or written in a process that was forked after Polars started; "
            'start workers with multiprocessing.get_context("spawn") or joblib'
        )
