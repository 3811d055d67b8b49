"""One thread pool for the process, safe under fork, nesting and Ctrl-C."""

from __future__ import annotations

import contextvars
import functools
import math
import os
import queue
import threading
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Generic, NamedTuple, TypeVar

from nearkin.base.environment import thread_limit
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Phrase

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(n_jobs: int | None = None) -> int:
    """The threads to use. None is every core allowed; -1 likewise, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        advice = (": pass a number of threads, or ", Phrase.EVERY_CORE, " for every core")
        raise Fault(Argument("n_jobs", n_jobs), advice)
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, thread_limit() or cores, _cgroup_cores() or cores) + (n_jobs or -1) + 1)


def read_cgroup(*names: str) -> list[str]:
    """The words of these control-group files, or none if the system does not have them."""
    try:
        words = []
        for name in names:
            with open(f"/sys/fs/cgroup/{name}") as file:
                words += file.read().split()
        return words
    except OSError:
        return []


@functools.cache
def _cgroup_cores() -> int | None:
    limit = read_cgroup("cpu.max") or read_cgroup("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return math.ceil(int(limit[0]) / int(limit[1])) if limit and limit[0].isdecimal() else None


class Work(NamedTuple):
    """The number of threads for a call's tasks, and the function that is told of each finished share."""

    n_jobs: int | None = None
    progress: Callable[[float], None] | None = None

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
        """Map `function` over `items` on threads.

        The caller works too, so a call from inside a task cannot deadlock, and an interrupt or an
        error stops the work as soon as the running tasks end.
        """
        items = list(items)
        if len(items) == 1 and not self.progress:
            return [function(items[0])]
        job = _Job(function, items, self.progress)
        _pool.lend(job, min(thread_count(self.n_jobs), len(items)) - 1)
        return job.lead()

    def part(self, share: float) -> Work:
        """For a step that makes up this share of the whole."""
        report = self.progress
        return Work(self.n_jobs, (lambda done: report(done * share)) if report and share else None)


def stop_if_cancelled(cause: type[BaseException] = BaseException) -> None:
    """Lets a long task end early once its job has failed or been interrupted."""
    job = getattr(_current, "job", None)
    if job is not None and isinstance(job.error, cause):
        raise job.error


def sheltered(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Call a function that Ctrl-C may stop only where it calls `stop_if_cancelled`.

    An interrupt inside llvmlite leaves its lock taken, or is lost in a callback. Only the main thread gets
    interrupts, so another makes the call. Swapping the signal's handler would remove Polars' own for good.
    """
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    return _Job(lambda given: function(*given), [arguments], None).delegate()[0]


_current = threading.local()


class _Job(Generic[Item, Outcome]):
    """The tasks of one `Work.map` call. The caller and any helper threads take them in turn."""

    def __init__(
        self, function: Callable[[Item], Outcome], items: list[Item], progress: Callable[[float], None] | None
    ) -> None:
        self.function, self.items, self.progress = function, items, progress
        self.results: list[Any] = [None] * len(items)
        self.waiting = iter(range(len(items)))
        self.error: BaseException | None = None
        self.context = contextvars.copy_context()  # tasks see the caller's settings
        self.helping: list[threading.Lock] = []
        self.lock = threading.Lock()

    def work(self) -> None:
        outer, _current.job = getattr(_current, "job", None), self
        try:
            while self.error is None and (outer is None or outer.error is None):
                with self.lock:
                    position = next(self.waiting, None)
                if position is None:
                    return
                self.results[position] = self.function(self.items[position])
                if self.progress:
                    self.progress(1 / len(self.items))
            if outer is not None and self.error is None:
                self.error = outer.error
        except BaseException as error:
            self.error = self.error or error
        finally:
            _current.job = outer

    def help(self) -> None:
        with (busy := threading.Lock()):
            self.helping.append(busy)
            self.context.copy().run(self.work)

    def lead(self) -> list[Outcome]:
        self.work()
        return self.wait()

    def delegate(self) -> list[Outcome]:
        """Leave all the work to a new thread, as those of the pool may be busy."""

        def work() -> None:
            self.help()
            busy.release()

        self.helping.append(busy := threading.Lock())
        busy.acquire()
        try:
            threading.Thread(target=work, name="nearkin").start()
        except RuntimeError:  # Python is exiting, or the process may have no more threads
            work()
        except KeyboardInterrupt as interrupt:
            self.error = interrupt
            raise
        return self.wait()

    def wait(self) -> list[Outcome]:
        # Helpers may be writing to the caller's buffers, so wait for them even when interrupted.
        while any(busy.locked() for busy in self.helping):
            try:
                for busy in self.helping:
                    with busy:
                        pass
            except KeyboardInterrupt as interrupt:
                self.error = interrupt
                if outer := getattr(_current, "job", None):  # a helper of that job may be in this one's way
                    outer.error = interrupt
        if self.error is not None:
            raise self.error
        return self.results


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.jobs: queue.SimpleQueue[_Job[Any, Any]] = queue.SimpleQueue()
        self.size = 0
        self.lock = threading.Lock()

    def lend(self, job: _Job[Any, Any], helpers: int) -> None:
        with self.lock:
            while self.size < helpers:
                threading.Thread(target=self.serve, name="nearkin", daemon=True).start()
                self.size += 1
        for _ in range(helpers):
            self.jobs.put(job)

    def serve(self) -> None:
        while True:
            self.jobs.get().help()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)  # threads do not survive a fork
