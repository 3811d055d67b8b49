import datetime as dt
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from gower_calls import gower

from nearkin import Asymmetric, Binary, Ignore, Interval, Nominal, Notice, Ordinal, Ratio, infer_schema
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.scales import SCALES, known_scale

pytestmark = pytest.mark.filterwarnings("error::nearkin.Notice")
SCATTERED = np.random.default_rng(0).permutation(90)[:30].tolist()


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("mass", [1.5, 2.5, 9.0], Ratio()),
        ("balance", [-1, 2, 9], Interval()),
        ("income", SCATTERED, Ratio()),
        ("bid", SCATTERED, Ratio()),
        ("amount_paid", SCATTERED, Ratio()),
        ("body_mass_index", SCATTERED, Ratio()),
        ("number_of_rooms", SCATTERED, Ratio()),
        ("store_id", [1, 2, 3] * 10, Nominal()),
        ("year", list(range(1990, 2020)), Interval()),
        ("age", list(range(18, 48)), Ratio()),
        ("name", ["Anna", "Bert", "Carl", "Dora"], Nominal(fold_case=True)),
        ("zip_code", [10001 + 7 * n for n in SCATTERED], Nominal()),
        ("Postcode", ["AB1 2CD", "EF3 4GH", "IJ5 6KL"], Nominal(fold_case=True)),
        ("branch", ["007", "012", "130"] * 10, Nominal()),
        ("smoker", [True, False, None], Binary()),
        ("smoker", [0, 1, None], Binary()),
        ("sex", [1, 2, 2], Binary()),
        ("sex", ["male", "female", " male "], Binary()),
        ("risk", ["low", "high", "low"], Binary()),
        ("country", ["NA", "DE", "FR"], Nominal()),
        ("seen", [dt.date(2024, 1, 1), dt.date(2024, 1, 9)], Interval()),
        ("seen", ["2024-01-01", "2024-01-09", "NA"], Interval()),
        ("wait", [dt.timedelta(1), dt.timedelta(3)], Ratio()),
        ("power", ["130", "?", "95", "88"], Ratio()),
        ("size", ["S", "XL", "M"], Ordinal(["XXS", "XS", "S", "M", "L", "XL", "XXL", "XXXL"])),
    ],
)
def test_kinds_inferred_without_remark(build, name, cells, kind):
    assert infer_schema(build({name: cells})) == {name: kind}


@pytest.mark.parametrize(
    ("name", "cells", "reason", "names_rows"),
    [
        ("n", list(range(1, 31)), "running number", True),
        ("patientID", SCATTERED, "named like one", True),
        ("customer no", [*SCATTERED, SCATTERED[0], None], "named like one", True),
        ("PID", SCATTERED, "named like one", True),
        ("Unnamed: 0", SCATTERED, "named like one", True),
        ("uuid", [f"a{n}" for n in SCATTERED], "named like one", True),
        ("species", [f"plant {n}" for n in SCATTERED], "nearly all distinct", True),
        ("surname", [f"Smith{n}" for n in range(10)], "nearly all distinct", True),
        ("remarks", [f"{'word ' * 20}{n}" for n in SCATTERED], "free text", False),
        ("nothing", [None, None], "empty", False),
        ("blank", ["", " "], "empty", False),
        ("tags", [[1], [2]], "cannot be compared", False),
    ],
)
def test_columns_left_out_are_announced(build, name, cells, reason, names_rows):
    with pytest.warns(Notice, match=f'left out column "{name}".*{reason}'):
        schema = infer_schema(build({name: cells}))
    assert schema[name] == Ignore()
    assert schema.id_column == (name if names_rows else None)


def test_a_declared_column_is_not_announced_and_does_not_name_the_rows():
    schema = infer_schema({"id": SCATTERED, "n": list(range(30))}, {"id": "ignore", "n": Ratio})
    assert (schema.id_column, schema["n"], schema.reasons["n"]) == (None, Ratio(), "declared")


def test_a_copy_does_not_hide_identifiers():
    table = pd.DataFrame(
        {"n": range(30), "id": SCATTERED, "who": [f"p{n}" for n in SCATTERED], "x": SCATTERED}
    )
    for others in (table.copy(), table.head(3)):
        for tables in ([table, others], [others, table]):
            with pytest.warns(Notice):
                assert list(FittedTable.fit(list(zip("XY", tables, strict=True))).columns) == ["x"]


def test_a_small_sample_does_not_make_a_category_free_text():
    towns = [f"town {n}" for n in range(40)]
    assert isinstance(
        FittedTable.fit([("X", {"town": towns}), ("Y", {"town": towns * 5})]).schema["town"], Nominal
    )


@pytest.mark.parametrize("scale", SCALES)
def test_scales_do_not_contradict_each_other(scale):
    assert known_scale(scale) == scale
    for other in SCALES:
        shared = [word for word in scale if word in other]
        assert len(shared) < 3 or shared == [word for word in other if word in scale]


def test_a_known_scale_spaces_its_levels():
    assert gower({"q": ["Awful", "ok", "GREAT", "good"]})[0].tolist() == [0, 0.5, 1, 0.75]


def test_none_is_a_category():
    assert gower({"pet": ["None", "cat", "None", "dog"]})[0].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "cells",
    [["Paris", "paris ", "Rome", "Oslo"], ["M", "m", "F", "F"], ["Y", "y", "N", "n"], ["S", "s", "M", "L"]],
)
def test_case_variants_are_merged_and_reported(build, cells):
    with pytest.warns(Notice, match=f'merged spellings.*"{cells[0]}", "{cells[1].strip()}"'):
        distances = gower(build({"x": cells}))
    assert distances[0, 1] == 0 < distances[0, 2]


def test_short_codes_keep_their_case():
    with pytest.warns(Notice, match="kept apart"):
        assert gower({"gene": ["AA", "Aa", "aa", "AA "]})[0].tolist() == [0, 1, 1, 0]
    with pytest.warns(Notice, match="kept apart"):
        assert gower({"gene": ["A", "a", "A"]})[0].tolist() == [0, 1, 0]


def test_a_categorical_dtype_is_taken_as_declared():
    table = pd.DataFrame(
        {"city": ["Paris", "paris", "Paris "], "risk": ["low", "medium", "high"]}, dtype="category"
    )
    assert infer_schema(table) == {"city": Nominal(), "risk": Nominal()}
    assert gower(table)[0].tolist() == [0, 1, 1]
    assert infer_schema(pd.DataFrame({"id": pd.Categorical(SCATTERED)})) == {"id": Nominal()}


def test_an_enum_is_ordinal_and_says_so():
    with pytest.warns(Notice, match="stored order makes it ordinal"):
        schema = infer_schema(pl.DataFrame({"x": pl.Series(["b"], dtype=pl.Enum(["b", "a"]))}))
    assert schema["x"] == Ordinal(["b", "a"])


@pytest.mark.parametrize(("common", "rare"), [(False, True), (0, 1), ("healthy", "ill")])
def test_a_rare_value_gets_a_hint(common, rare):
    table = {"x": [common] * 39 + [rare]}
    with pytest.warns(Notice, match=f"asymmetric:{rare}"):
        assert "rare" in infer_schema(table).reasons["x"]
    assert gower(table, schema={"x": f"asymmetric:{rare}"})[0, -2:].tolist() == [0, 1]
    assert infer_schema(table, {"x": Asymmetric(rare)})["x"] == Asymmetric(rare)


@pytest.mark.parametrize("extreme", [9999, -9999])
def test_an_extreme_value_is_pointed_out(extreme):
    table = {"x": [*SCATTERED, extreme, extreme]}
    with pytest.warns(Notice, match=f"extreme value {extreme} .* {min(SCATTERED)} to {max(SCATTERED)}"):
        infer_schema(table)
    infer_schema(table, {"x": Interval(range=(0, 100))})


def test_many_alike_remarks_become_one():
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        infer_schema({f"s{n}": [0] * 39 + [1] for n in range(50)})
    assert len(notices) == 1
    assert "41 more" in str(notices[0].message)


def test_text_without_an_order_cannot_be_ordinal():
    with pytest.raises(ValueError, match=r'column "colour": it cannot be ordinal.*ordinal:blue,red'):
        infer_schema({"colour": ["red", "blue"]}, {"colour": Ordinal()})


def test_an_override_must_name_a_column():
    with pytest.raises(ValueError, match='no column "mas"; did you mean "mass"'):
        infer_schema({"mass": [1]}, {"mas": "ignore"})
