import datetime as dt
import pickle

import numpy as np
import pandas as pd
import pytest
from gower_calls import gower

from nearkin import Asymmetric, Ignore, Interval, Nominal, Ordinal, Ratio, Schema, infer_schema
from nearkin.tables.kind_names import parse_kind

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Nominal(weight=-1), "not negative"),
        (lambda: Nominal(weight=np.nan), "finite"),
        (lambda: Nominal(weight="2"), "weight must be a number"),
        (lambda: Ordinal("SML"), "levels must be a list"),
        (lambda: Ordinal({"S", "M"}), "levels must be a list"),
        (lambda: Ordinal(["S", "S"]), "each level once"),
        (lambda: Ordinal(scoring="rank"), "scoring must be one of"),
        (lambda: Interval(range=(1, 2, 3)), "range must be"),
        (lambda: Ratio(log="yes"), "log must be true or false"),
        (lambda: parse_kind("nomnal"), 'did you mean "nominal"'),
        (lambda: parse_kind("interval:log"), "not understood"),
        (lambda: Schema({"x": 3}), 'column "x": 3 is not a kind'),
    ],
)
def test_bad_kinds_are_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_every_setting_survives_a_file(tmp_path):
    kinds = {
        "id": Ignore(),
        'a "b".c\n\x7f\x1b é😀': Nominal(0.5, fold_case=True),
        "size": Ordinal(["S", 2, True], 2, "podani", ("S", 2)),
        "seen": Interval(range=(dt.date(2020, 1, 1), dt.datetime(2021, 1, 1, 12))),
        "price": Ratio(range=(1e-9, np.float64(3)), log=True),
        "test": Asymmetric(False),
    }
    Schema(kinds, id_column="id").save(tmp_path / "schema.toml")
    loaded = Schema.load(tmp_path / "schema.toml")
    assert (loaded, loaded.id_column) == (kinds, "id")
    assert pickle.loads(pickle.dumps(loaded)) == kinds
    assert "\x1b" not in repr(loaded)


def test_a_saved_schema_changes_nothing_and_pins_no_range(tmp_path):
    table = pd.DataFrame(
        {
            0: [1.0, 2, 5, None],
            "band": pd.cut([1, 5, 9, 9], [0, 3, 6, 10]),
            "town": ["Paris", "PARIS", "Rome", "new\nline"],
            "sex": ["M", "m", "F", "f"],
        }
    )
    path = tmp_path / "schema.toml"
    infer_schema(table).save(path)
    assert "# observed: 1 to 5; 1 missing" in path.read_text()
    for rows in (table, table.head(2)):
        np.testing.assert_array_equal(gower(rows, schema=path), gower(rows))


def test_a_weight_alone_leaves_the_kind_to_inference(tmp_path):
    (path := tmp_path / "schema.toml").write_text("version = 1\n[columns.x]\nweight = 3")
    assert infer_schema({"x": [1, 2.5]}, path) == {"x": Ratio(weight=3)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", '"version" is missing'),
        ("version = 2", '"version" is 2'),
        ("version = 1\n[colums.x]", 'unknown key "colums"; did you mean "columns"'),
        ("version = 1\ncolumns = 3", '"columns" must'),
        ("version = 1\nid_column = 'x'", '"id_column"'),
        ("version = 1\n[columns]\nx = 'nominal'", r"\[columns.x\]: expected a table"),
        ("version = 1\n[columns.x]\nkind = 'number'", r'\[columns.x\]: "number" is not a kind'),
        ("version = 1\n[columns.x]\nkind = 'interval'\nlog = true", r'\[columns.x\]: unknown key "log"'),
        ("version = 1\n[columns.x]\nkind = 'ratio'\nweight = -1", r"\[columns.x\]: weight"),
        ("version = 1\n[columns.x]\nkind = 'ordinal'\nlevels = [[1]]", r"\[columns.x\]: levels"),
        ("version = 1\n[columns.x]\nkind = ratio", "line 3"),
    ],
)
def test_a_mistake_names_the_key(tmp_path, content, message):
    (path := tmp_path / "schema.toml").write_text(content)
    with pytest.raises(ValueError, match=rf"schema\.toml: .*{message}"):
        Schema.load(path)
