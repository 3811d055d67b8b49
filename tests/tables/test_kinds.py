"""What every kind must do. A new kind needs an entry in `EXAMPLES`."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import nearkin as nk
from nearkin.base.threads import Work
from nearkin.engine.strategies import searcher
from nearkin.search.reference import Queries, Reference
from nearkin.tables.kind_names import KINDS, parse_kind

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")

# For each kind, some settings, and how to make cells from whole numbers from 0 to 99.
EXAMPLES = {
    "nominal": ([nk.Nominal()], lambda n: f"town {n % 9}"),
    "ordinal": ([nk.Ordinal(scoring=scoring) for scoring in ("levels", "ranks", "podani")], lambda n: n // 9),
    "interval": ([nk.Interval(), nk.Interval(range=(0, 3))], lambda n: n / 7 - 5),
    "ratio": ([nk.Ratio(), nk.Ratio(log=True)], lambda n: n + 1),
    "binary": ([nk.Binary()], lambda n: ["on", "off"][n % 2]),
    "asymmetric": ([nk.Asymmetric()], lambda n: n < 30),
    "cyclic": ([nk.Cyclic(24), nk.Cyclic(360)], lambda n: n * 0.24),
}
each_example = pytest.mark.parametrize(
    ("kind", "make"), [(kind, make) for kinds, make in EXAMPLES.values() for kind in kinds], ids=repr
)


def table_of(make, rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    cells = [None if rng.random() < 0.02 else make(n) for n in rng.integers(100, size=rows).tolist()]
    return {"x": cells, "other": rng.integers(4, size=rows) / 4}


def argument(slots):
    return tuple(slots) if len(slots) > 1 else slots[0]


def test_every_kind_is_public_and_has_an_example():
    assert {*EXAMPLES, "ignore"} == set(KINDS)
    assert all(getattr(nk, kind.__name__) is kind for kind in KINDS.values())


@each_example
def test_cells_decode_also_after_saving(kind, make, tmp_path):
    table = table_of(make, 60)
    (index := nk.Index(table, schema={"x": kind})).save(tmp_path / "index")
    for copy in (pickle.loads(pickle.dumps(index)), nk.Index.load(tmp_path / "index")):
        assert [copy.record(row)["x"] for row in range(60)] == table["x"]
        np.testing.assert_array_equal(copy.distances(table), index.distances())


@each_example
def test_the_lower_bound_holds_for_every_box(kind, make):
    index = nk.Index({"x": [make(n) for n in range(100)]}, schema={"x": kind})
    column, cells = index.fitted.table.columns["x"], index.fitted.encoded(index.rows(slice(None)), 0)
    rng = np.random.default_rng(1)

    for _ in range(200):
        box = cells[:, None, rng.integers(100, size=rng.integers(1, 5))]
        queries = argument(cells[:, :, None])
        terms = column.term.between(queries, argument(box), *column.coefficients)
        ends = argument(box.min(axis=2)), argument(box.max(axis=2))
        assert (column.term.least(queries, *ends, *column.coefficients) <= terms).all()


@each_example
def test_the_lower_bound_holds_between_adjacent_floats(kind, make):
    index = nk.Index({"x": [make(n) for n in range(100)]}, schema={"x": kind})
    column, cells = index.fitted.table.columns["x"], index.fitted.encoded(index.rows(slice(None)), 0)
    steps = cells[:, None, :, None] + np.spacing(abs(cells[:, None, :, None])) * np.arange(40)
    queries = argument(cells[:, :, None, None])
    terms = column.term.between(queries, argument(steps), *column.coefficients)
    ends = argument(steps[..., :1]), argument(steps[..., -1:])
    assert (column.term.least(queries, *ends, *column.coefficients) <= terms).all()


@each_example
def test_a_gap_adds_nothing_to_the_term(kind, make):
    index = nk.Index({"x": [make(n) for n in range(100)]}, schema={"x": kind})
    column, cells = index.fitted.table.columns["x"], index.fitted.encoded(index.rows(slice(None)), 0)
    known, gaps = argument(cells), argument(np.full_like(cells, np.nan))
    for pair in (known, gaps), (gaps, known), (gaps, gaps):
        assert not (column.term.between(*pair, *column.coefficients) > 0).any()


@each_example
def test_the_tree_gives_the_answer_of_the_scan(kind, make):
    found = {}
    for strategy in ("scan", "tree"):
        with searcher.forcing(strategy) as used:
            found[strategy] = nk.nearest(table_of(make), k=40, schema={"x": kind.weighted(2.5)})
        assert used == [strategy]
    np.testing.assert_array_equal(found["tree"], found["scan"])


@each_example
def test_the_schema_file_keeps_it(kind, make, tmp_path):
    nk.infer_schema(table_of(make), {"x": kind}).save(tmp_path / "schema.toml")
    assert nk.Schema.load(tmp_path / "schema.toml")["x"] == kind


def test_details_that_are_not_understood_name_the_forms():
    with pytest.raises(ValueError, match="write it as ratio or ratio:LOW,HIGH or ratio:log"):
        parse_kind("ratio:1,2,3")


def test_weights_are_no_part_of_a_record():
    rng = np.random.default_rng(2)
    x = np.where(rng.random((200, 100)) < 0.1, np.nan, rng.random((200, 100)))
    plain = nk.Index(x, "gower")
    weighted = nk.Index(x, schema={column: nk.Interval(1 + column / 7) for column in range(100)})
    rows = plain.rows(slice(None))
    assert rows.values.tobytes() == weighted.rows(slice(None)).values.tobytes()
    assert rows.values.shape == (200, 102)

    reweighted = replace(plain.fitted, table=replace(plain.fitted.table, schema=weighted.schema))
    ((_, *found),) = Reference(reweighted, rows, 0.5).best_blocks(Queries(rows, np.arange(200)), 5, Work())
    np.testing.assert_array_equal(found, weighted.nearest())
