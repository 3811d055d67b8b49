"""Saved indexes, and the pickles of 0.1.0."""

import datetime as dt
import json
import pickle
import uuid
import zipfile
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from search.stored.cases import CASES, FOLDER, KINDS, NUMBERS, PRODUCT, TABLE, answers, file_of

import nearkin as nk
from nearkin.engine.strategies import searcher, tree

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
RELEASED = json.loads((FOLDER / "answers.json").read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.nearkin"


def own(metric):
    return None if isinstance(metric, str) else metric


def assert_as_released(index, name):
    found, expected = answers(index, CASES[name][1]), dict(RELEASED[name])
    np.testing.assert_allclose(
        found.pop("distances"), expected.pop("distances"), 1e-14
    )  # CPUs may round otherwise
    assert found == expected


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_of_the_first_release_gives_its_answers(name):
    assert_as_released(nk.Index.load(file_of(name, ".pickle"), allow_pickle=True), name)


@pytest.mark.parametrize("name", CASES)
def test_a_file_of_format_version_1_gives_its_answers(name):
    assert_as_released(nk.Index.load(file_of(name, ".nearkin"), metric=own(CASES[name][2])), name)


@pytest.mark.parametrize("name", CASES)
def test_loading_gives_the_same_bits_and_learns_nothing(name, path, monkeypatch):
    reference, queries, metric, options = CASES[name]
    (index := nk.Index(reference, metric, **options)).save(path)
    expected = answers(index, queries)
    monkeypatch.setattr("nearkin.tables.table_profile.profile_column", None)
    monkeypatch.setattr("nearkin.catalogue.covariance.scatter", None)
    loaded = nk.Index.load(path, metric=own(metric))
    assert answers(loaded, queries) == answers(pickle.loads(pickle.dumps(loaded)), queries) == expected
    assert (repr(loaded), loaded.schema) == (repr(index), index.schema)


@pytest.mark.parametrize("measure", [m for m in nk.measures() if m.has_distance], ids=lambda m: m.name)
def test_every_measure(measure, path):
    x = NUMBERS[:, :2] / 4 if measure.name == "haversine" else NUMBERS
    params = {"renyi": {"alpha": 4}, "periodic_euclidean": {"period": pd.Series([1, 2, 3, 4, np.inf])}}
    forms = [x, x.astype("f4"), pd.DataFrame(x)] + [sparse.csr_array(x)] * (measure.name != "gower")
    for rows in [*forms, x > 2] if measure.family == "binary" else forms:
        (index := nk.Index(rows, measure, **params.get(measure.name, {}))).save(path)
        np.testing.assert_array_equal(nk.Index.load(path).nearest(rows, 3), index.nearest(rows, 3))


def test_awkward_names_levels_and_ids(path):
    table = pd.DataFrame(
        {
            ("a", 1): pd.cut(np.arange(12), 3),
            7: pd.Categorical(pd.date_range("2024-01-01", periods=3, tz="Europe/Paris").repeat(4)),
            dt.date(2024, 1, 1): pd.to_timedelta(np.arange(12) % 5, "h"),
            "id": [uuid.UUID(int=n) for n in range(12)],
            "hour": [dt.time(2 * n) for n in range(12)],
            "\ud800 big": 2**62 + np.arange(12) % 4,
        },
        columns=pd.Index([("a", 1), 7, dt.date(2024, 1, 1), "id", "hour", "\ud800 big"], dtype=object),
    )
    (index := nk.Index(table, schema={"hour": nk.Cyclic(24)})).save(path)
    loaded = nk.Index.load(path)
    np.testing.assert_array_equal(loaded.distances(table), index.distances(table))
    assert loaded.neighbor_table(k=1)["query_id"].tolist() == list(map(str, table["id"]))


def test_the_tree_is_saved(path, monkeypatch):
    x = np.random.default_rng(0).random((50_000, 3))
    nk.Index(x).save(path)
    monkeypatch.setattr(tree, "split_into_leaves", None)
    with searcher.forcing("tree") as used:
        found = nk.Index.load(path).nearest(x[:50] + 0.001)
    assert used == ["tree"]
    with searcher.forcing("scan"):
        np.testing.assert_array_equal(found, nk.nearest(x[:50] + 0.001, x))


def test_a_memory_map_stays_on_disk(path, tmp_path):
    np.save(tmp_path / "rows.npy", NUMBERS)
    (index := nk.Index(np.load(tmp_path / "rows.npy", mmap_mode="r"), "cosine")).save(path)
    loaded = nk.Index.load(path)
    assert loaded.rows(slice(None)).is_on_disk
    np.testing.assert_array_equal(loaded.nearest(), index.nearest())
    with pytest.raises(ValueError, match="never overwritten"):
        index.save(tmp_path / "rows.npy")


def test_the_file_is_json_and_arrays(path):
    nk.Index(TABLE, schema=KINDS).save(path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("nearkin-index.json"))["version"] == 1
        assert len(json.loads(archive.read("contents.json"), parse_constant=pytest.fail)) == 2
        arrays = [np.load(archive.open(name), allow_pickle=False) for name in archive.namelist()[2:]]
    assert (12, 13) in [array.shape for array in arrays]


def test_any_damage_is_refused_or_changes_nothing(path):
    (index := nk.Index(TABLE, schema=KINDS)).save(path)
    whole, expected, refused = path.read_bytes(), index.distances(), 0
    for place in range(0, len(whole), 11):
        path.write_bytes(whole[:place])
        with pytest.raises(nk.Fault, match=r"damaged or cut short|not a saved index"):
            nk.Index.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(nk.Index.load(path).distances(), expected)
        except nk.Fault:
            refused += 1
    assert refused > len(whole) / 11 * 0.8  # the rest are fields of the archive that nothing reads


def test_foreign_and_newer_files(path):
    np.savez(path.with_suffix(".npz"), x=NUMBERS)
    with pytest.raises(ValueError, match="is not a saved index"):
        nk.Index.load(path.with_suffix(".npz"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("nearkin-index.json", json.dumps({"version": 99, "written_by": "9.1"}))
    with pytest.raises(ValueError, match=r"format version 99.*upgrade to nearkin 9\.1"):
        nk.Index.load(path)


def test_a_pickle_is_opened_only_when_allowed(path):
    with pytest.raises(ValueError, match="allow_pickle=True"):
        nk.Index.load(file_of("gower", ".pickle"))
    for other in (pickle.dumps([1, 2]), file_of("gower", ".pickle").read_bytes()[:900]):
        path.write_bytes(other)
        with pytest.raises(ValueError, match=r"not a whole pickle of an Index of nearkin 0\.1\.0"):
            nk.Index.load(path, allow_pickle=True)


def test_an_own_measure_is_passed_again_and_checked(path):
    nk.Index(NUMBERS, PRODUCT).save(path)
    with pytest.raises(ValueError, match='measure of your own, "product"'):
        nk.Index.load(path)
    for other in (nk.Measure("product", term=np.add), "cityblock", np.dot):
        with pytest.raises(ValueError, match=r"other distances|another metric"):
            nk.Index.load(path, metric=other)
    nk.Index(NUMBERS).save(path)
    with pytest.raises(ValueError, match="saved with the measure euclidean"):
        nk.Index.load(path, metric="cosine")


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    nk.Index(NUMBERS).save(path)
    before = path.read_bytes()
    with pytest.raises(TypeError, match="cannot hold"):
        nk.Index(NUMBERS, lambda u, v, how: 0.0, how=object()).save(path)
    monkeypatch.setattr(np.lib.format, "write_array", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        nk.Index(NUMBERS + 1).save(path)
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], before)


@pytest.mark.parametrize(
    ("table", "schema"),
    [
        ({"x": pd.Categorical(pd.to_datetime([1, 2, 3, 1]))}, None),
        ({"x": pd.Categorical(pd.to_timedelta([1, 2, 3, 1]))}, None),
        ({"x": [1, 5, 7]}, {"x": nk.Cyclic(Fraction(15, 2), weight=Fraction(1, 3))}),
        (np.array([(1.5, "a"), (2.5, "b"), (4.0, "a")], [("x", float), ("y", "U1")]), None),
    ],
)
def test_nanoseconds_fractions_and_structured_arrays(table, schema, path):
    (index := nk.Index(table, schema=schema)).save(path)
    np.testing.assert_array_equal(nk.Index.load(path).distances(table), index.distances())


@pytest.mark.parametrize("rows", [[], [5, 2]])
@pytest.mark.parametrize("reference", [TABLE, NUMBERS, NUMBERS > 2, sparse.csr_array(NUMBERS)])
def test_a_subset_even_of_no_rows(reference, rows, path):
    (part := nk.Index(reference).subset(rows)).save(path)
    np.testing.assert_array_equal(nk.Index.load(path).distances(reference), part.distances(reference))
