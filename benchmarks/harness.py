"""Time nearkin beside its peers, after checking that they agree."""

import gc
import threading
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil

Call = Callable[[], Any]
SECONDS_PER_CALL = 0.2


@dataclass
class Case:
    """One row of the report."""

    name: str
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)
    # Takes our result and a peer's, and raises if they differ. None where they answer different questions.
    agree: Callable[[Any, Any], Any] | None = None
    # The least acceptable ratio of the fastest peer's time to ours.
    target: float = 1.0
    # For peers that are timed on a sample of the work: the whole over the sample.
    peer_scale: float = 1.0
    memory_limit_mb: float | None = None


@dataclass
class Outcome:
    case: Case
    seconds: float
    peak_mb: float
    peer: str | None
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds if self.peer else float("inf")

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.case.target and self.peak_mb <= (self.case.memory_limit_mb or float("inf"))


def timed(call: Call) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_time(call: Call) -> tuple[float, Any]:
    """The least time of several runs, and the result. A run of over three seconds is not repeated."""
    time.sleep(0.12)  # lets the spinning threads of BLAS and OpenMP fall asleep
    best, result = timed(call)
    spent, runs = 0.0, 0
    while best < 3 and (runs < 2 or spent < SECONDS_PER_CALL):
        seconds = timed(call)[0]
        best, spent, runs = min(best, seconds), spent + seconds, runs + 1
    return best, result


def peak_memory(call: Call) -> float:
    """Megabytes that one run adds: the larger of traced allocations and sampled resident growth."""
    gc.collect()
    process, finished = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample() -> None:
        while not finished.wait(0.002):
            samples.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    tracemalloc.start()
    try:
        call()
        return max(tracemalloc.get_traced_memory()[1], max(samples) - samples[0]) / 1e6
    finally:
        tracemalloc.stop()
        finished.set()
        sampler.join()


def run(case: Case) -> Outcome:
    seconds, ours = best_time(case.ours)
    times = {}
    for name, call in case.peers.items():
        times[name], theirs = best_time(call)
        if case.agree:
            case.agree(ours, theirs)
        del theirs
    del ours
    fastest = min(times, key=times.__getitem__, default=None)
    peer_seconds = times[fastest] * case.peer_scale if fastest else 0.0
    return Outcome(case, seconds, peak_memory(case.ours), fastest, peer_seconds)


def close(ours: Any, theirs: Any) -> None:
    """Loose enough for peers that expand the square."""
    tolerance = 1e-4 if np.float32 in (np.asarray(ours).dtype, np.asarray(theirs).dtype) else 1e-7
    step = max(1, np.size(ours) // 10**6)
    np.testing.assert_allclose(np.ravel(ours)[::step], np.ravel(theirs)[::step], tolerance, tolerance * 10)


def sample_rows(agree: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """For a peer that answered only the first queries."""
    return lambda ours, theirs: agree(ours[: len(theirs)], theirs)
