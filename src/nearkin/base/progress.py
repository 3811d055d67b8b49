"""A progress bar on standard error, for calls that take a while."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from nearkin.base.threads import Work

QUIET_SECONDS = 0.5  # a bar that came sooner would flicker on quick calls
Working = AbstractContextManager[Work]


def working(n_jobs: int | None, progress: bool) -> Working:
    return _with_bar(n_jobs) if progress else nullcontext(Work(n_jobs))


@contextmanager
def _with_bar(n_jobs: int | None) -> Iterator[Work]:
    """The bar appears once the work has lasted `QUIET_SECONDS`."""
    started, done, lock = time.monotonic(), 0.0, threading.Lock()
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar, done
        with lock:
            done += share
            if bar is None and time.monotonic() - started > QUIET_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                # Standard output may be carrying the results.
                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                bar.add_task("Comparing rows", total=1)
                bar.start()
            if bar:
                bar.update(0, completed=min(done, 1))

    try:
        yield Work(n_jobs, advance)
    finally:
        if bar:
            bar.stop()
