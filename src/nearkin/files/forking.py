"""Polars' threads do not survive a fork, and a child that waits for them hangs."""

import os

_first_user: int | None = None


def check_polars_is_usable() -> None:
    """Raise, rather than hang, in a process forked from one that has read or written a table."""
    global _first_user
    _first_user = _first_user or os.getpid()
    if _first_user != os.getpid():
        raise RuntimeError(
            "tables cannot be read or written in a process that was forked after Polars started; "
            'start workers with multiprocessing.get_context("spawn") or joblib'
        )
