"""The compiled tile against the same formula run by NumPy, on every shape and instruction set."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from llvmlite import binding
from scipy import sparse
from scipy.spatial import distance

import nearkin as nk
from nearkin.base.threads import Work
from nearkin.engine.llvm import dense, descent, kernel, target
from nearkin.engine.llvm.collectors import Keep
from nearkin.engine.llvm.evaluator import INSTRUCTIONS
from nearkin.engine.matrix import fill_matrix
from nearkin.engine.strategies import screen, searcher
from nearkin.engine.strategies.strategy import Search
from nearkin.formula.bounds import Squares
from nearkin.formula.formula import Formula, Pair, Sweep, Tally
from nearkin.formula.operations import APPROXIMATED, ARITHMETIC, BITWISE

HOST = target.host()
TARGETS = {"host": HOST}
if HOST.is_x86:
    TARGETS["sse2"] = target.Target(HOST.triple, "x86-64", "")
if HOST.has("avx2") and HOST.has("fma"):
    TARGETS["avx2"] = target.Target(HOST.triple, "x86-64-v3", "+avx2,+fma")


@pytest.fixture(params=TARGETS)
def cpu(request):
    with target.compiling_for(TARGETS[request.param]):
        yield


def by_numpy(formula, x, y):
    """A formula of one sweep, for every pair."""
    (tally,) = formula.tallies
    terms = tally.sweeps[0].evaluate(x[:, None], y[None])
    totals = [
        fold.reduce(each, axis=-1, dtype=x.dtype) for fold, each in zip(tally.folds, terms, strict=True)
    ]
    return formula.finish(Pair(totals, (), (), 1.0))


def formula(columns, dtype):
    sweep = Sweep(lambda x, y, w: (w * abs(x - y), x * y), 0, columns, (np.linspace(0.5, 2, columns),))
    return Formula(
        (Tally((sweep,), (np.add, np.maximum)),), lambda pair: pair.totals[0] / (3 + pair.totals[1]), dtype
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_shape(cpu, dtype):
    rng = np.random.default_rng(0)
    for rows, others, columns in [
        (1, 1, 1),
        (0, 5, 2),
        (5, 0, 2),
        (1, 70, 9),
        (7, 3, 8),
        (13, 129, 17),
        (25, 65, 1),
    ]:
        x, y = rng.random((rows, columns)).astype(dtype), rng.random((others, columns)).astype(dtype)
        rule, out = formula(columns, dtype), np.empty((rows, others), dtype)
        fill_matrix(rule, x, y, out, Work(), is_symmetric=False)
        np.testing.assert_allclose(out, by_numpy(rule, x, y), rtol=8 * np.finfo(dtype).eps)


def test_each_driver_and_collector_against_scipy(cpu):
    x, close = np.random.default_rng(1).normal(size=(160, 40)).round(1), np.testing.assert_allclose
    close(nk.pdist(x[:90], "minkowski", p=2.7), distance.pdist(x[:90], "minkowski", p=2.7), 1e-13)
    close(
        nk.pairwise_distances(x[:70] > 0, metric="dice"),
        distance.cdist(x[:70] > 0, x[:70] > 0, "dice"),
        1e-13,
    )
    few, many = x[:50].clip(0), x[50:99].clip(0)
    close(nk.cdist(sparse.csr_array(few), many, "cosine"), distance.cdist(few, many, "cosine"), 1e-13)
    paired = distance.cdist(x[:77], x[77:154], "correlation").diagonal()
    close(nk.paired_distances(x[:77], x[77:154], "correlation"), paired, 1e-13)
    matrix = distance.cdist(x, x)
    close(nk.within(x, radius=8.051).toarray(), matrix * (matrix <= 8.051), 1e-13)


@pytest.mark.parametrize(
    ("strategy", "metric"), [("scan", "cityblock"), ("tree", "cityblock"), ("screen", "euclidean")]
)
def test_each_strategy_against_scipy(cpu, strategy, metric):
    x = np.random.default_rng(1).normal(size=(1100, 40)).round(1)
    with searcher.forcing(strategy) as used:
        found = nk.nearest(x[:40] + 0.01, x, metric=metric)
    assert used == [strategy]
    expected = np.sort(distance.cdist(x[:40] + 0.01, x, metric))[:, :5]
    np.testing.assert_allclose(found.distances, expected, 1e-13)


@pytest.mark.parametrize("strategy", ["scan", "tree"])
def test_gower_with_gaps_and_weights_against_numpy(cpu, strategy):
    rng = np.random.default_rng(5)
    x, weights = rng.random((200, 70)), rng.choice([0.3, 1, 2.5], 70)
    x[rng.random(x.shape) < 0.1] = np.nan
    terms = abs(x[:20, None] - x) / (np.nanmax(x, axis=0) - np.nanmin(x, axis=0))
    expected = np.sort(np.nan_to_num(terms) @ weights / (~np.isnan(terms) @ weights))[:, :5]
    schema = {column: nk.Interval(weight) for column, weight in enumerate(weights)}
    with searcher.forcing(strategy) as used:
        found = nk.nearest(x[:20], x, schema=schema, missing="skip")
    assert used == [strategy]
    np.testing.assert_allclose(found.distances, expected, 1e-13)


def test_every_operation_has_instructions():
    assert set(INSTRUCTIONS) == ARITHMETIC | APPROXIMATED | BITWISE


@pytest.mark.parametrize("features", ["+neon", "+neon,+i8mm"])
def test_neon_compiles(features):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    arm = target.Target("aarch64-unknown-linux-gnu", "generic", features)
    rows = np.random.default_rng(2).random((50, 32), np.float32)
    with target.compiling_for(HOST):
        scoring = screen.ByteScreen(
            rows, Search(None, rows, None, Work(), None, Squares(np.ones(32)))
        ).scoring.program.structure
    structure = formula(5, "float64").program.structure
    with target.compiling_for(arm):
        blueprints = [
            dense.comparing_all(structure, dense.tile_for(structure, 99, 99), Keep("float64")),
            dense.comparing_all(scoring, dense.tile_for(scoring, 99, 99), Keep()),
            descent.descending(structure, structure, True),
        ]
    listings = [
        machine.emit_assembly(module) for module, machine in (kernel.lower(each, arm) for each in blueprints)
    ]
    assert "fmla" in listings[0]
    assert ("usdot" in listings[1]) == ("i8mm" in features)


def fenced(values, *, at_end):
    """A copy that touches a page which may be neither read nor written."""
    size = -(-max(values.nbytes, 1) // mmap.PAGESIZE) * mmap.PAGESIZE
    space = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for start in (0, size + mmap.PAGESIZE):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(space.ctypes.data + start), mmap.PAGESIZE, 0) == 0
    start = mmap.PAGESIZE + (size - values.nbytes) * at_end
    copy = space[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("at_end", [True, False])
def test_no_kernel_reaches_past_a_buffer(cpu, monkeypatch, at_end):
    """Every array that any kernel is given is moved next to a guard page."""
    call, seen = kernel.Kernel.__call__, set()

    def guarded(self, *arguments):
        moved = [fenced(each, at_end=at_end) if isinstance(each, np.ndarray) else each for each in arguments]
        call(self, *moved)
        seen.add(self)
        for given, copy in zip(arguments, moved, strict=True):
            if isinstance(given, np.ndarray) and given.tobytes() != copy.tobytes():
                given[...] = copy

    monkeypatch.setattr(kernel.Kernel, "__call__", guarded)
    rng = np.random.default_rng(3)
    for rows, others, columns in [(1, 1, 1), (2, 33, 7), (7, 3, 9), (13, 67, 17)]:
        x, y = rng.random((rows, columns)), rng.random((others, columns))
        expected = np.sqrt(((x[:, None] - y) ** 2).sum(axis=2))
        np.testing.assert_allclose(nk.cdist(x, y), expected)
        np.testing.assert_allclose(nk.cdist(sparse.csr_array(x), y), expected)
        np.testing.assert_allclose(nk.nearest(x, y, 1).distances[:, 0], expected.min(axis=1))
        np.testing.assert_allclose(nk.paired_distances(y, y * 2, "cosine"), 0, atol=1e-15)
        assert len(nk.pdist(y)) == others * (others - 1) // 2
        assert nk.within(x, y, radius=9).nnz == rows * others
    x = rng.random((1031, 27))
    for strategy in ("tree", "screen"):
        with searcher.forcing(strategy) as used:
            assert nk.nearest(x[:9], np.asfortranarray(x), n_jobs=1).indices[:, 0].tolist() == list(range(9))
        assert used == [strategy]
    assert len(seen) > 15


def test_strided_unaligned_and_read_only_input():
    x = np.random.default_rng(4).random((301, 90))
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)
    repeated = np.broadcast_to(x[0], (5, 90))
    for view in (
        x[::-1],
        x[::3, 2:40],
        x[:, ::-2],
        np.asfortranarray(x),
        unaligned,
        repeated,
        x.astype(">f8"),
    ):
        np.testing.assert_array_equal(nk.cdist(view, view[:9]), nk.cdist(view.tolist(), view[:9].tolist()))
