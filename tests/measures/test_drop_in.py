"""Dataframes that SciPy and scikit-learn take, and input that is easily mistaken."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial import distance as scipy_distance

import nearkin as nk

pytestmark = pytest.mark.filterwarnings("error::nearkin.Notice")
X, Y = np.random.default_rng(0).integers(1000, 1006, (2, 30, 3))
CALLS = {
    "cdist": nk.cdist,
    "pairwise_distances": nk.pairwise_distances,
    "chunked": lambda x, y: next(nk.pairwise_distances_chunked(x, y)),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=list(CALLS))


def frame(cells, names):
    return pd.DataFrame(cells, columns=names and list(names))


def arrow(cells, names):
    return pa.table(list(cells.T), list(names))


def polars(cells, names):
    return pl.DataFrame(cells, list(names), orient="row")


@every_call
@pytest.mark.parametrize(
    "tables",
    [
        lambda x, y: (frame(x, "abc"), frame(y, "uvw")),
        lambda x, y: (frame(x, None), polars(y, "uvw")),
        lambda x, y: (polars(x, "abc").lazy(), arrow(y, "uvw")),
        lambda x, y: (frame(x, "aab"), frame(y, "aab")),
        lambda x, y: (arrow(x, "aaa"), y),
        lambda x, y: (frame(x, ["zip", "region_code", "patient_id"]), y),
        lambda x, y: (x[:5], frame(y, ["zip", "storeID", "postcode"])),
    ],
)
def test_frames_give_what_their_numbers_give(call, tables):
    for scale in (1, 0.37):
        found = call(*tables(X * scale, Y * scale))
        np.testing.assert_allclose(
            found, scipy_distance.cdist(X * scale, Y * scale)[: len(found)], rtol=1e-14
        )


def test_the_other_calls_take_them_too():
    x, y = frame(X, ["zip", "a", "a"]), frame(Y, "uvw")
    np.testing.assert_array_equal(nk.pdist(x), scipy_distance.pdist(X))
    np.testing.assert_array_equal(nk.paired_distances(x, y, "cityblock"), abs(X - Y).sum(axis=1))
    np.testing.assert_array_equal(nk.pairwise_kernels(x, y), X @ Y.T)
    np.testing.assert_array_equal(nk.cdist(frame(X, "abc"), y, "gower"), nk.cdist(X, Y, "gower"))


@every_call
def test_another_order_is_matched_by_name_and_announced(call):
    with pytest.warns(nk.Notice, match="has its columns in another order than X.?; they are matched by name"):
        found = call(frame(X, "abc"), frame(Y[:, ::-1], "cba"))
    np.testing.assert_array_equal(found, scipy_distance.cdist(X, Y))


def test_names_that_could_mean_several_things_are_refused():
    with pytest.raises(ValueError, match='lacks column "d"'):
        nk.cdist(frame(X, "abc"), frame(Y, "abd"))
    with pytest.raises(ValueError, match='several columns named "a"'):
        nk.pdist(frame(X, "aab"), w={"a": 2})


def test_only_scipys_calls_compare_an_identifier():
    cells = np.column_stack([np.arange(30), X])
    table = frame(cells, ["id", *"abc"])
    for pair in ((table, table[:]), (cells, table)):
        np.testing.assert_array_equal(nk.cdist(*pair), scipy_distance.cdist(cells, cells))
    with pytest.warns(nk.Notice, match='left out column "id"'):
        np.testing.assert_array_equal(nk.pairwise_distances(table), scipy_distance.cdist(X, X))


def test_packed_bytes_are_pointed_to_bits():
    bits = np.random.default_rng(0).random((5, 32)) < 0.3
    packed = np.packbits(bits, axis=1)
    for values in (packed, packed.view(np.int8)):
        with pytest.warns(nk.Notice, match="X: jaccard takes each byte .* wrap them in nearkin.Bits"):
            np.testing.assert_array_equal(nk.pdist(values, "tanimoto"), nk.pdist(packed > 0, "jaccard"))
    index = nk.Index(bits[:, :4].astype(np.uint8), "dice")
    with pytest.warns(nk.Notice, match="queries: dice"):
        index.nearest(packed, k=1)
    np.testing.assert_array_equal(nk.pdist(packed, "hamming"), scipy_distance.pdist(packed, "hamming"))


@pytest.mark.parametrize("call", [nk.pairwise_distances, nk.pdist, nk.pairwise_similarities])
def test_a_gower_matrix_names_its_nearly_empty_rows(call):
    with pytest.warns(nk.Notice, match="X: rows 3, 271 can seem close to unlike rows"):
        call(nk.load_penguins(), metric="gower")
    assert nk.pdist(nk.load_penguins()[4:12], "gower").min() > 0  # a single gap gets no notice
