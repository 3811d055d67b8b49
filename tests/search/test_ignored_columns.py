"""A column that the user ignores is neither stored nor written, and `id_column` names the labels."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nearkin as nk
import nearkin.distributed

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
SECRET, ROWS = b"123-45-", 30
SSN = [f"123-45-{row:04}" for row in range(ROWS)]
TABLE = {
    "ssn": SSN,
    "diagnosis": ["123-45-common"] * (ROWS - 1) + ["123-45-rare"],
    "x": np.random.default_rng(0).random(ROWS).tolist(),
    "shop": [f"shop {row % 3}" for row in range(ROWS)],
}
IGNORED = {"ssn": "ignore", "diagnosis": "ignore"}
BUILDERS = {
    "index": lambda table: nk.Index(table, schema=IGNORED),
    "classifier": lambda table: nk.KNeighborsClassifier(schema=IGNORED).fit(table, TABLE["shop"]),
    "regressor": lambda table: nk.KNeighborsRegressor(schema=IGNORED).fit(table, TABLE["x"]),
    "transformer": lambda table: nk.KNeighborsTransformer(schema=IGNORED).fit(table),
    "medoids": lambda table: nk.KMedoids(2, schema=IGNORED).fit(table),
    "clustering": lambda table: (result := nk.cluster(table, max_k=2, schema=IGNORED), result.describe()),
}


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("name", BUILDERS)
def test_no_pickle_holds_it(name, make):
    assert SECRET not in pickle.dumps(BUILDERS[name](make(TABLE)))


def test_no_file_holds_it(tmp_path):
    index = nk.Index(TABLE, schema=IGNORED)
    index.save(tmp_path / "index")
    index.schema.save(tmp_path / "schema.toml")
    nk.cluster(TABLE, 2, schema=IGNORED).report(tmp_path / "report.html")
    assert [SECRET in path.read_bytes() for path in tmp_path.iterdir()] == [False] * 3
    assert index.neighbor_table(k=1).columns[:4] == ["query_row", "rank", "neighbor_row", "distance"]
    assert (index.ids, index.schema.id_column) == (None, None)


def test_a_weight_of_zero_overrides_a_whole_schema():
    table = {"pin": [12345 + row % 7 for row in range(ROWS)], "x": TABLE["x"]}
    index = nk.Index(table, "euclidean", schema=nk.infer_schema(table), w={"pin": 0})
    assert b"12345" not in pickle.dumps(index)


def test_dask_workers_keep_nothing_of_it(monkeypatch):
    from nearkin.distributed import blocks

    kept, check = [], blocks.check_block
    monkeypatch.setattr(blocks, "check_block", lambda *given: kept.append(given) or check(*given))
    found = nearkin.distributed.nearest(dd.from_pandas(pd.DataFrame(TABLE), 2), k=1, schema=IGNORED)
    assert found.indices.compute().tolist() == nk.nearest(TABLE, k=1, schema=IGNORED).indices.tolist()
    assert len(kept) == 2
    assert SECRET not in pickle.dumps(kept)


def test_medoids_of_an_array_have_gaps_in_its_place_and_can_be_predicted():
    cells = np.array([[71, 0.5], [72, 1.5], [73, 2.5], [74, 9.5]])
    model = nk.KMedoids(2, schema={0: "ignore"}).fit(cells)
    np.testing.assert_array_equal(model.cluster_centers_, [[np.nan, 1.5], [np.nan, 9.5]])
    assert model.predict(model.cluster_centers_).tolist() == [0, 1]


def test_another_column_may_label_the_rows_instead():
    table = TABLE | {"name": [f"Person {row}" for row in range(ROWS)]}
    assert nk.Index(table, schema=IGNORED).ids.tolist() == table["name"]


def test_an_id_column_that_is_named_labels_the_rows_and_is_not_compared():
    assert nk.Index(TABLE, schema=IGNORED, id_column="ssn").ids.tolist() == SSN
    for options in (
        {"schema": IGNORED, "id_column": "shop"},
        {"schema": nk.Schema(IGNORED, id_column="shop")},
    ):
        index = nk.Index(TABLE, **options)
        assert (index.ids.tolist(), list(index.record(0))) == (TABLE["shop"], ["x"])
        assert "(shop " in nk.cluster(TABLE, 2, **options).describe()
    assert "shop" in nk.Index(TABLE, schema={"shop": "nominal"}, id_column="shop").record(0)


def test_mistakes_beside_an_id_column_are_reported():
    with pytest.raises(ValueError, match='no column "shp" to label its rows; did you mean "shop"'):
        nk.Index(TABLE, id_column="shp")
    with pytest.raises(ValueError, match='no column "snn"'):
        nk.Index(TABLE, schema={"snn": "ignore"}, id_column="shop")
    with pytest.raises(TypeError, match="id_column needs a table"):
        nk.Index(np.eye(3), id_column=0)
