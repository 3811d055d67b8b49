"""A progress bar on standard error, for calls that take a while."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from nearkin.base.threads import Work

QUIET_SECONDS = 0.5  # a bar that came sooner would flicker on quick calls


def working(n_jobs: int | None, progress: bool) -> AbstractContextManager[Work]:
    return _Bar(n_jobs) if progress else nullcontext(Work(n_jobs))


class _Bar:
    """A progress bar that appears once the work has lasted `QUIET_SECONDS`."""

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self.started, self.done, self.lock = time.monotonic(), 0.0, threading.Lock()
        self.display: Any = None

    def advance(self, share: float) -> None:
        with self.lock:
            self.done += share
            if self.display is None and time.monotonic() - self.started > QUIET_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                # Standard output may be carrying the results.
                self.display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                self.display.add_task("Comparing rows", total=1)
                self.display.start()
            if self.display:
                self.display.update(0, completed=min(self.done, 1))

    def __enter__(self) -> Work:
        return Work(self.n_jobs, self.advance)

    def __exit__(self, *error: object) -> None:
        if self.display:
            self.display.stop()
