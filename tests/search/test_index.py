import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import nearkin as nk
from nearkin.engine import blocks as engine_blocks
from nearkin.search import reference


@pytest.fixture(scope="module")
def penguins():
    return nk.load_penguins()


def test_the_default_measure_follows_the_input(penguins):
    flags = np.eye(3, dtype=bool)
    inputs = [penguins, flags, flags.tolist(), nk.Bits(np.packbits(flags, axis=1)), np.eye(3)]
    assert [nk.Index(rows).metric for rows in inputs] == [
        "gower",
        "jaccard",
        "jaccard",
        "jaccard",
        "euclidean",
    ]
    assert "gower" in repr(nk.Index(penguins))


def test_a_row_finds_its_duplicates_but_not_itself():
    found = nk.nearest([[0], [0], [5]], k=2)
    assert found.indices.tolist() == [[1, 2], [0, 2], [0, 1]]
    assert nk.within([[0], [0], [5]], radius=0).tocoo().coords[1].tolist() == [1, 0]
    with pytest.raises(ValueError, match="k=3, but there are only 2 other rows"):
        nk.nearest([[0], [0], [5]], k=3)


def test_equal_differences_tie_exactly():
    table = pd.DataFrame({"mm": [187.0, 190, 193, 172, 231], "kind": list("aaabb")})
    distances, rows = nk.Index(table).nearest(k=2)
    assert rows[1].tolist() == [0, 2]
    assert distances[1, 0] == distances[1, 1]


def test_nearly_empty_rows_are_no_neighbours(penguins):
    assert not np.isin(nk.nearest(penguins).indices, [3, 271]).any()
    assert np.isin(nk.nearest(penguins, min_overlap=0, missing="skip").indices[:, 0], [3, 271]).sum() == 62


def test_too_few_comparable_rows_leave_empty_places():
    found = nk.Index({"a": [1.0, None, 3.0], "b": [None, 2.0, None]}).nearest({"a": 1.5}, k=3)
    assert (found.indices.tolist(), found.distances.tolist()) == ([[0, 2, -1]], [[0.25, 0.75, np.inf]])


def test_a_query_outside_the_range_is_not_capped():
    assert nk.Index({"a": [0.0, 1.0, 2.0]}).nearest({"a": 6}, k=3).distances.tolist() == [[2, 2.5, 3]]


def test_an_answer_depends_on_nothing_else(penguins, monkeypatch):
    complete = penguins.drop_nulls()
    schema = {"body_mass_g": nk.Ratio(0.3), "sex": nk.Nominal(0.7), "island": nk.Nominal(1.1)}
    index = nk.Index(complete, schema=schema)
    alone = index.nearest(complete[:3], k=20)
    monkeypatch.setattr(engine_blocks, "LEAST_TASK", 500)
    monkeypatch.setattr(reference, "ENTRIES_PER_BLOCK", 64)
    for queries in (penguins[:3], penguins):
        among = pickle.loads(pickle.dumps(index)).nearest(queries, k=20)
        np.testing.assert_array_equal(among.distances[:3], alone.distances)
        np.testing.assert_array_equal(among.indices[:3], alone.indices)


def test_changing_the_array_later_does_not_change_the_index():
    rows = np.array([[0.0], [1.0]])
    index, rows[0] = nk.Index(rows), 9
    assert index.nearest([[0]], k=1).distances == 0


def test_within_matches_the_matrix_in_any_blocks(monkeypatch):
    rows = np.random.default_rng(0).integers(9, size=(700, 2)).astype(np.float32) / 10
    full = nk.pairwise_distances(rows[:300], rows)
    monkeypatch.setattr(reference, "ENTRIES_PER_BLOCK", 5000)
    for radius in (0, 0.1, 0.5, np.inf):
        near = nk.within(rows[:300], rows, radius=radius)
        assert near.indices.dtype == np.int64
        np.testing.assert_array_equal(near.tocoo().coords, np.nonzero(full <= radius))
        np.testing.assert_array_equal(near.data, full[full <= radius])


def test_an_explanation_adds_up_to_the_search(penguins):
    index = nk.Index(penguins)
    query = {"species": "Gentoo", "body_mass_g": 5030, "sex": "male"}
    (distance,), (row,) = (side[0] for side in index.nearest(query, k=1))
    explained = index.explain(query, row)
    assert explained.distance == distance
    assert explained.contributions == {"species": 0, "body_mass_g": pytest.approx(20 / 3600 / 3), "sex": 0}
    assert "island" in explained.skipped


def test_neighbor_table():
    table = pd.DataFrame({"size": [1.0, 2.0, None, 9.0], "kind": list("aaab")})
    index = nk.Index(table, missing="skip")
    expected = {
        "query_row": [2, 2],
        "rank": [1, 2],
        "neighbor_row": [3, 1],
        "distance": [0, 1 / 16],
        "columns_compared": [1, 2],
    }
    assert index.neighbor_table(k=2, rows=[1]).to_dict("list") == expected
    assert index.neighbor_table(radius=0.5, rows=[1]).to_dict("list") == expected
    assert list(index.neighbor_table(table[:0], k=2)) == list(expected)


def test_search_never_holds_the_matrix():
    rows = np.random.default_rng(1).random((12_000, 12))
    nk.nearest(rows[:50])
    tracemalloc.start()
    found = nk.nearest(rows, metric="cityblock")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (rows.nbytes + 2 * found.indices.nbytes) + 2**22


@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_a_pandas_row_keeps_its_id():
    table = pd.DataFrame({"id": [f"p{number}" for number in range(40)], "size": np.arange(40.0) ** 2})
    found = nk.Index(table).neighbor_table(table.iloc[7], k=2)
    assert (found["query_id"].tolist(), found["neighbor_id"].tolist()) == (["p7", "p7"], ["p7", "p6"])


@pytest.mark.parametrize("metric", [nk.Measure("negated", term=lambda x, y: -x * y), lambda u, v: -u @ v])
def test_your_own_distances_may_be_negative(metric):
    assert nk.within([[1.0]], [[1.0], [5.0]], radius=-3, metric=metric).toarray().tolist() == [[0, -5]]


@pytest.mark.filterwarnings("ignore::nearkin.Notice")
@pytest.mark.parametrize("selection", [5, (5, 6, 7), slice(5, 8)])
def test_a_subset_keeps_its_ids(selection):
    table = pd.DataFrame({"id": [f"row {k}" for k in range(12)], "x": np.arange(12) ** 2})
    found = nk.Index(table).subset(selection).neighbor_table({"x": 0}, k=1)
    assert list(found["neighbor_id"]) == ["row 5"]


def test_the_advice_for_one_sparse_row_works():
    rows = csr_array(np.eye(3))
    with pytest.raises(ValueError, match=r"row\.reshape\(1, -1\)"):
        nk.Index(rows).nearest(rows[1], k=1)
    assert nk.Index(rows).nearest(rows[1].reshape(1, -1), k=1).indices.tolist() == [[1]]
