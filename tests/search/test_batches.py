"""An answer never depends on the other queries in its batch."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from measures.formulas import PARAMETERS
from scipy import sparse

import nearkin as nk

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
# Aitchison's distance takes no zeros.
MEASURES = [each.name for each in nk.measures() if each.has_distance and each.name != "aitchison"]
COLUMNS, ROWS, QUERIES = 23, 70, 8


def flags(metric, seed):
    cells = np.random.default_rng(seed).random((ROWS + QUERIES, COLUMNS)) < 0.4
    cells[:, 0] = True
    cells = cells[:, 1:3] if metric == "haversine" else cells
    return cells[:, int(metric == "mahalanobis") :]


def as_table(cells, dtype=np.int64):
    return pd.DataFrame(np.asarray(cells, dtype)).add_prefix("c")


def with_odd_row(cells, value):
    odd = cells[:1].astype(float)
    odd[0, 1] = value
    return np.vstack([cells, odd])


def yes_no_table(cells, odd):
    return as_table(cells[:ROWS]), as_table(cells[ROWS:]), as_table(with_odd_row(cells[ROWS:], odd), float)


def lists_of_booleans(cells, odd):
    return cells[:ROWS], cells[ROWS:].tolist(), with_odd_row(cells[ROWS:], odd).tolist()


def float32_table(cells, odd):
    """Two numbers other than 0 and 1 keep the reference from being bits, while the queries may be."""
    reference = cells[:ROWS] * np.where(np.arange(cells.shape[1]) == 1, 0.3, 1)
    return [as_table(part, np.float32) for part in (reference, cells[ROWS:], with_odd_row(cells[ROWS:], odd))]


def amounts(cells):
    return cells * np.random.default_rng(1).random(cells.shape)


def dense_amounts(cells, odd):
    cells = amounts(cells)
    return cells[:ROWS], cells[ROWS:], with_odd_row(cells[ROWS:], odd)


def sparse_amounts(cells, odd):
    return [sparse.csr_array(part) for part in dense_amounts(cells, odd)]


# The form of the input, the options, and the cell that makes one more query unlike the rest.
CASES = [
    (yes_no_table, {}, 2),
    (yes_no_table, {"missing": "skip"}, np.nan),
    (yes_no_table, {"missing": "propagate"}, np.nan),
    (yes_no_table, {"missing": "skip", "w": {"c1": 0.3}}, np.nan),
    (lists_of_booleans, {}, 0.5),
    (float32_table, {}, 2),
    (dense_amounts, {"missing": "skip"}, np.nan),
    (dense_amounts, {"missing": "propagate"}, np.inf),
    (sparse_amounts, {"missing": "propagate"}, np.nan),
    (sparse_amounts, {}, 1e200),
]


def nearest(index, queries):
    return [part[:QUERIES] for part in index.nearest(queries, 6)]


def every_answer(index, queries):
    near, pairs = (
        index.within(queries, radius=0.6)[:QUERIES],
        index.paired(queries, range(np.shape(queries)[0])),
    )
    return [
        *nearest(index, queries),
        near.indices,
        near.data,
        index.distances(queries)[:QUERIES],
        pairs[:QUERIES],
    ]


def check(metric, case, answers):
    make, options, odd = case
    reference, queries, in_company = make(flags(metric, seed=len(str(metric))), odd)
    index = nk.Index(reference, metric, **PARAMETERS.get(metric, {}), **options)
    for alone, together in zip(answers(index, queries), answers(index, in_company), strict=True):
        np.testing.assert_array_equal(alone, together, strict=True)
    return index, queries


@pytest.mark.parametrize("metric", MEASURES)
def test_every_measure(metric):
    """Each also gets one of the cases that every measure takes, since compiling them all would be slow."""
    check(metric, CASES[0], nearest)
    suitable = [case for case in CASES[1:] if case[1].get("missing") != "skip"]
    case = CASES[1] if metric == "gower" else suitable[MEASURES.index(metric) % len(suitable)]
    index, queries = check(metric, case, nearest)
    np.testing.assert_array_equal(index.nearest(queries[3:4], 6).distances, nearest(index, queries)[0][3:4])


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__} {case[1]}")
def test_every_form_of_input(case):
    check("cosine", case, every_answer)


@pytest.mark.parametrize(("metric", "case"), [("mutual_information", 2), ("correlation", 1), ("phi", 8)])
def test_measures_with_plans_of_their_own(metric, case):
    check(metric, CASES[case], every_answer)


def test_a_function_gets_each_query_in_one_type():
    check(lambda u, v: float((u + v).sum()), CASES[0], nearest)  # the sum of booleans is their union


def test_the_odd_query_gets_its_own_distances_too():
    reference, _, queries = yes_no_table(flags("cosine", 0), 2)
    x, y = queries.to_numpy(), reference.to_numpy()
    expected = 1 - x @ y.T / np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
    np.testing.assert_allclose(nk.Index(reference, "cosine").distances(queries), expected, atol=1e-15)


SPELLINGS = {
    "mass": [3, 2.5, np.float32(0.1), "1,5", "2.000", Decimal("1.1"), True, "?", None],
    "share": [0.25, "30%", 1, "NA"],
    "serial": [10**17 + 3, Decimal(10**17 + 5), str(10**17 + 7), 1e17, None],
    "seen": [
        dt.date(2001, 2, 3),
        dt.datetime(2001, 2, 3, 4, 5, 6, 7),
        np.datetime64("1987-06-05"),
        pd.Timestamp("2001-02-03 04:05:06.000000007"),
        "03/04/2001",
        "2001-02-03 04:05",
        pd.NaT,
    ],
    "wait": [dt.timedelta(hours=3), np.timedelta64(2, "D"), "NA"],
    "code": ["007", 7, 7.0, 8.5, "x", "N/A"],
    "paid": [True, "no", 1, "YES", 0.0, ""],
}


def test_cells_are_read_alike_whatever_is_beside_them():
    reference = {
        "mass": ["1,25", "2,5", "1.000,5"],
        "share": ["5%", "50%", "70%"],
        "serial": [10**17, 10**17 + 2, 10**17 + 9],
        "seen": ["13/01/1950 01:02:03.456789", "14/02/1990 00:00", "15/03/2024 00:00"],
        "wait": [dt.timedelta(hours=hours) for hours in (1, 2, 50)],
        "code": ["007", "8.5", "x"],
        "paid": [True, False, True],
    }
    index, rng = nk.Index(reference), np.random.default_rng(0)
    for name, cells in SPELLINGS.items():
        alone = [index.distances({name: [cell]})[0] for cell in cells]
        for _ in range(40):
            chosen = rng.integers(len(cells), size=rng.integers(2, 4))
            batch = [cells[at] for at in chosen]
            found = index.distances({name: batch})
            np.testing.assert_array_equal(found, [alone[at] for at in chosen], err_msg=repr(batch))
