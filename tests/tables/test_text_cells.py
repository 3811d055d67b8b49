"""One parser: the same cells get the same kind and distances from a file and from a dataframe."""

import csv
import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from gower_calls import gower, gower_to

import nearkin as nk
from nearkin.files import column_types
from nearkin.tables import profile
from nearkin.tables.text.parser import parse
from nearkin.tables.text.spelling import Spelling

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["10", "30", "15", "50"], nk.Ratio(), [0, 0.5, 0.125, 1]),
        (["1,5", "2,5", "5,5", "#N/A"], nk.Ratio(), [0, 0.25, 1, NAN]),
        (["$1,000", "$2,000.50", "$5,002", "#DIV/0!"], nk.Ratio(), [0, 0.25, 1, NAN]),
        (["10%", "20%", "50%"], nk.Ratio(), [0, 0.25, 1]),
        (["(4)", "0", "12"], nk.Interval(), [0, 0.25, 1]),
        (["1 kg", "2 kg", "5 kg"], nk.Ratio(), [0, 0.25, 1]),
        (["31/01/2024", "01/02/2024", "04/02/2024"], nk.Interval(), [0, 0.25, 1]),
        (["Jan 1, 2024", "January 2nd, 2024", "5 Jan 2024"], nk.Interval(), [0, 0.25, 1]),
        (["2024-01-01T02:00+02:00", "2024-01-01T01:00Z", "2024-01-01T04:00Z"], nk.Interval(), [0, 0.25, 1]),
        (["11:00 AM", "12:00 PM", "3:00 PM"], nk.Interval(), [0, 0.25, 1]),
        (["yes", "TRUE", "No", "?"], nk.Binary(), [0, 0, 1, NAN]),
        (["male", "female", "NA", "male"], nk.Binary(), [0, 1, NAN, 0]),
        (["None", "some", "lots", "N/A"], nk.Nominal(fold_case=True), [0, 1, 1, NAN]),
        (["yes", "TRUE", "No", "#DIV/0!"], nk.Binary(), [0, 0, 1, NAN]),
        (["yes", "ｙｅｓ", "no", "\u200b"], nk.Binary(), [0, 0, 1, NAN]),
        (["red", "\ufeffred", "ｒｅｄ", "blue", "\u200b"], nk.Binary(), [0, 0, 0, 1, NAN]),
        (["AA", "Aa", "\ufeffaa\u200b"], nk.Nominal(), [0, 1, 1]),
        (["US", "NA", "DE"], nk.Nominal(), [0, 1, 1]),
        (["007", "012", "130"], nk.Nominal(), [0, 1, 1]),
        (["1_000", "2_000", "5_000"], nk.Nominal(fold_case=True), [0, 1, 1]),
    ],
)
def test_a_file_and_a_dataframe_agree(build, tmp_path, cells, kind, expected):
    with (tmp_path / "cells.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("other", "x"), *(("a", cell) for cell in cells)])
    for table in (nk.read_table(tmp_path / "cells.csv").select("x"), build({"x": cells})):
        assert nk.infer_schema(table)["x"] == kind
        np.testing.assert_allclose(gower(table)[0], expected, rtol=1e-15)
        np.testing.assert_array_equal(gower(table, schema={"x": kind}), gower(table))


def test_queries_are_read_as_the_reference_was():
    table = {"price": ["1.000,00", "3.000,00", "5.000,00"], "day": ["31/01/2024", "02/02/2024", "04/02/2024"]}
    assert gower_to(table, {"price": "2.000"})[0] == pytest.approx([0.25, 0.25, 0.75])
    assert gower_to(table, {"day": "01/02/2024"})[0] == pytest.approx([0.25, 0.25, 0.75])
    with pytest.raises(nk.Fault, match='"2 lb" is not a number'):
        gower_to({"mass": ["1 kg", "2 kg", "5 kg"]}, {"mass": "2 lb"})


def test_a_doubtful_date_is_settled_by_other_columns_or_refused():
    doubtful = ["01/02/2024", "02/02/2024", "05/02/2024"]
    index = nk.Index({"a": doubtful, "b": ["31/01/2024"] * 3})
    assert index.record(0)["a"] == dt.date(2024, 2, 1)
    with pytest.raises(nk.Fault, match="day or the month first") as caught:
        nk.Index({"a": doubtful})
    assert (caught.value.table, caught.value.column, caught.value.row) == ("reference", "a", 0)


def test_a_categorical_dtype_is_taken_as_it_is():
    for cells in (["10", "30", "15"], ["EMEA", "NA", "APAC"]):
        assert gower({"x": pd.Categorical(cells)})[0].tolist() == [0, 1, 1]
    levels = ["None", "some", "lots", "all"]
    assert np.isnan(gower_to({"x": pd.Categorical(levels)}, {"x": pd.Categorical([None], levels)})).all()


def test_a_declared_level_is_no_gap():
    assert gower({"x": ["N/A", "low", "high"]}, schema={"x": "ordinal:N/A,low,high"})[0].tolist() == [
        0,
        0.5,
        1,
    ]


def test_what_is_assumed_is_announced():
    for cells, words in [
        (["10", "30", "15"], "digits are read as numbers"),
        (["2", "4", "many", "4"], 'words such as "many"'),
        (["red", "NA", "blue", "green"], '"NA" is read as a gap'),
        (["1.5", "2.5", "3.5", "4.5", "5.5", "a", "b", "c", "d"], "much other text"),
        (["1 kg", "2 kg", "5 kg"], 'without their "kg"'),
    ]:
        with pytest.warns(nk.Notice, match=f'column "x": .*{words}'):
            nk.infer_schema({"x": cells})


def test_numbers_as_text_are_never_too_many(monkeypatch):
    monkeypatch.setattr(profile, "MOST_LEVELS", 20)
    assert nk.infer_schema({"x": [f"{n}.5" for n in range(50)]})["x"] == nk.Ratio()
    assert nk.infer_schema({"x": [str(n) for n in range(50)]})["x"] == nk.Ignore()  # a running number


def test_transformers_read_the_same_spellings():
    assert nk.Scaler("minmax").fit_transform({"x": ["1,5", "2,5", "5,5"]})["x"].tolist() == [0, 0.25, 1]


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%S.%f", "%d. %m. %Y"]
)
def test_dates_against_the_standard_library(form):
    seconds = np.random.default_rng(0).uniform(-3e9, 3e9, 500)
    cells = [(dt.datetime(1970, 1, 1) + dt.timedelta(seconds=each)).strftime(form) for each in seconds]
    assert parse(cells, Spelling("dates")).values.tolist() == [
        dt.datetime.strptime(cell, form) for cell in cells
    ]


def test_days_that_the_calendar_lacks_are_misfits():
    cells = [
        "2024-02-29",
        "2023-02-29",
        "2024-13-01",
        "2024-04-00",
        "2024-01-01 24:00",
        "2024-01-01 13:00 pm",
    ]
    assert parse(cells, Spelling("dates")).misfits == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "spell", [str, "{:.0f}".format, "{:.3e}".format, lambda x: f"{x:.2f}".replace(".", ",")]
)
def test_the_casts_of_a_file_agree_with_the_parser(monkeypatch, spell):
    cells = pl.Series([*map(spell, np.random.default_rng(1).normal(size=300) * 1e4), "NA"])
    cast = column_types.read_column("x", cells, Spelling())
    monkeypatch.setattr(column_types, "_cast", lambda *_: None)
    parsed = column_types.read_column("x", cells, Spelling())
    assert cast.values.equals(parsed.values, check_dtypes=True)
    assert cast.spelling.decimal == parsed.spelling.decimal


@pytest.mark.parametrize("cell", ["ınf", "İnf", "٣", "1\n2", "2²"])
def test_what_only_looks_like_a_number_is_named(cell):
    with pytest.raises(nk.Fault, match=r"row 3: .* is not a number"):
        nk.Index({"x": ["1.5", "2.5", "4.5", cell]})


def test_a_decimal_comma_elsewhere_does_not_reach_a_column_of_dates():
    moment = dt.datetime(2024, 3, 3, 3, 4, 5, 600)
    table = {"a": ["01/02/2024", moment], "b": ["31/01/2024"] * 2, "c": ["1,5", "2,5"]}
    assert nk.Index(table).record(1)["a"] == moment
