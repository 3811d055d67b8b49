"""A loop over parameter values, or a long-running service, does not grow."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest

import nearkin as nk
from nearkin.engine.llvm import kernel

ROWS = np.random.default_rng(0).random((12, 4))


@pytest.mark.parametrize(
    "options",
    [
        lambda value: {"metric": "minkowski", "p": value},
        lambda value: {"metric": "rbf", "gamma": value},
        lambda value: {"w": [value, 1, 2, 3]},
        lambda value: {"schema": {0: nk.Interval(weight=value)}},
        lambda value: {"metric": nk.Measure("mine", term=lambda x, y: abs(x - y) * value)},
    ],
    ids=["p", "gamma", "weights", "column weights", "a constant in a user's measure"],
)
def test_parameter_values_share_kernels_and_are_let_go(options):
    def sweep(start):
        for step in range(start, start + 80):  # more than any cache of comparers holds
            nk.nearest(ROWS, **options(1.1 + step / 997))
        gc.collect()
        return kernel._compile.cache_info().misses, tracemalloc.get_traced_memory()[0]

    nk.nearest(ROWS, **options(1.05))
    tracemalloc.start()
    try:
        compiled, held = zip(*map(sweep, (0, 80, 160)), strict=True)
    finally:
        tracemalloc.stop()
    assert compiled[-1] == compiled[0]
    assert min(np.diff(held)) < 20_000  # a dict may be resized once; a leak grows in every sweep


def test_the_oldest_kernels_are_freed():
    def design(number):
        return [], lambda code: None

    first = weakref.ref(kernel.kernel(design, -1))
    for number in range(kernel.KERNELS_KEPT):
        kernel.kernel(design, number)
    gc.collect()
    assert first() is None
    assert nk.distance([0, 0], [3, 4]) == 5
