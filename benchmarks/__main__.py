"""python -m benchmarks [SUITE[:WORDS] ...]

A suite is a module of benchmarks/suites with a `cases()` generator. WORDS picks the cases whose
names contain them. With no argument every suite runs.
"""

import pkgutil
import sys
import warnings
from importlib import import_module

from threadpoolctl import threadpool_info

from benchmarks import suites
from benchmarks.harness import Outcome, run


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}" if seconds < 1000 else f"{seconds:,.0f} s"


def line(outcome: Outcome) -> str:
    text = f"{outcome.case.name:62} {duration(outcome.seconds):>9} {outcome.peak_mb:6.0f} MB"
    if outcome.peer:
        text += f" {outcome.ratio:8.2f}x (target {outcome.case.target:g})"
        text += f" {outcome.peer} {duration(outcome.peer_seconds)}"
    return text + ("" if outcome.is_met else "  MISSED")


def main(requests: list[str]) -> None:
    warnings.simplefilter("ignore")
    outcomes = []
    for request in requests or [module.name for module in pkgutil.iter_modules(suites.__path__)]:
        suite, _, words = request.partition(":")
        print(f"\n== {suite}")
        for case in import_module(f"benchmarks.suites.{suite}").cases():
            if words in case.name:
                outcomes.append(run(case))
                print(line(outcomes[-1]), flush=True)
    if len(outcomes) > 20:
        print("\n== the lowest ratios")
        print("\n".join(map(line, sorted(outcomes, key=lambda outcome: outcome.ratio)[:10])))
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(f"\nBLAS kernels in use: {', '.join(sorted(kernels))}")


main(sys.argv[1:])
