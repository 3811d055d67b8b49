"""The orders that labels show, and the words among them that are gaps."""

import numpy as np
import pandas as pd
import pytest
from gower_calls import gower, gower_to

import nearkin as nk

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
NAN = np.nan
AGES = {"age": ["20-29", "Don't know", "60+", "30-39", "40-49", "20-29"]}


@pytest.mark.parametrize(
    "levels",
    [
        "under 18|18-24|25 to 34|35–44|70+",
        "18 or younger|19 - 29|100 and over",
        "Under $10,000|$10,000 to $19,999|$20k-$50k|$1M or more",
        "0-999|1.000-1.999|2.000+",
        "(-inf, -0.5]|(-0.5, 5]|(5, 1e+03]|(1e+03, Inf)",
        "[0-10)|[10-20)|[100-200)",
        "below -10|-10 to -5|-5 to 0|0 to 5",
        "less than 6 months|6 months to 1 year|1-2 years|10+ years",
        "<12 yrs|12 yrs|13-15 yrs|>16 yrs",
        "age_5_17|age_100_200|age_200_1000",
        "never|1-4 per day|5-9 per day|10+ per day",
        "0|<5|5-10",
        "1960-64|1995-99|2000-04",
        "2|4|5more",
        "1|2|3|4|5|6|7|8|9|10|11|12+",
        "1. None|2. Some|10. Much",
        "0_none|1_mild|2_severe",
        "(1) Rarely|(2) Monthly|(3) Daily",
        "1 - Not at all|2|3|4|5 - Very much",
        "I|II|IV|V|IX",
        "0|Ia|IIa|IIb|III",
        "Stage I|Stage IIIA|Stage IIIC1|Stage IV",
        "grade_1|grade_2|grade_10",
        "Very_Low|Low|Medium|High|Very_High",
        "StronglyDisagree|Disagree|Neutral|Agree|StronglyAgree",
        "very-poor|poor|fair|good",
        "Low risk|Medium risk|High risk",
    ],
)
def test_orders_are_found(as_file, levels):
    levels = levels.split("|")
    table = {"x": [*levels[::-1], "Prefer not to say"], "other": ["a"] * (len(levels) + 1)}
    expected = [*np.linspace(1, 0, len(levels)), NAN]
    for read in ({"x": table["x"]}, nk.read_table(as_file(table)).select("x")):
        assert nk.infer_schema(read).gaps == {"x": 1}
        np.testing.assert_allclose(gower(read)[-2], expected, atol=1e-15)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("x", "0-0|1-0|2-1"),
        ("x", "1-5|3-8|7-9"),
        ("x", "555-1234|556-2345|557-3456"),
        ("x", "1-2 times a week|3-4 times a month|5+ times a year"),
        ("x", "None|18-29|30-39"),
        ("x", "1-2|3-4|other"),
        ("x", "A-1|A-2|A-3"),
        ("x", "12 Mill Lane|3 High St|45 Elm Rd"),
        ("x", "1. White|2. Black|3. Other"),
        ("site", "1_Leeds|2_York|3_Hull"),
        ("Block", "I|II|III"),
        ("x", "IA|VA|VI"),
        ("x", "class_0|class_1|class_2"),
        ("x", "Yes|No|Don't know"),
        ("x", "Low|Unknown|Refused"),
    ],
)
def test_what_has_no_order_stays_nominal(name, labels):
    schema = nk.infer_schema({name: labels.split("|")})
    assert (schema[name].name, schema.gaps[name]) == ("nominal", 0)


@pytest.mark.parametrize(
    "word", ["Don't know", "don’t know", "DONT_KNOW", "Not sure", "Unknown", "9. Refused", "DK/Refused", "?"]
)
def test_no_answer_is_a_gap_in_the_table_and_in_queries(word):
    table = {"x": ["agree", word, "disagree", "neutral"]}
    with pytest.warns(nk.Notice, match="is read as a gap"):
        assert nk.infer_schema(table).gaps == {"x": 1}
    np.testing.assert_array_equal(gower(table)[0], [0, NAN, 1, 0.5])
    others = {"x": ["agree", "disagree", "neutral"], "y": [0.0, 1.0, 4.0]}
    for cells in ([word], pd.Categorical([word])):
        assert gower_to(others, {"x": cells, "y": [0.0]}).tolist() == [[0, 0.25, 1]]


def test_a_level_is_no_gap_whatever_it_says():
    assert gower({"x": ["agree", "undecided", "disagree"]})[0].tolist() == [0, 0.5, 1]
    declared = {"x": "ordinal:Unknown,low,high"}
    assert gower({"x": ["unknown", "low", "high"]}, schema=declared)[0].tolist() == [0, 0.5, 1]


def test_gaps_and_new_bands_survive_a_schema_file_and_a_saved_index(tmp_path):
    table = AGES | {"y": [0.0, 0.5, 1.0, 0.0, 0.0, 0.0]}
    queries = {"age": ["Refused", "50-59"], "y": [0.0, 0.0]}
    nk.infer_schema(table).save(tmp_path / "schema.toml")
    nk.Index(table, missing="skip").save(tmp_path / "saved.nearkin")
    declared = nk.Index(table, schema=tmp_path / "schema.toml", missing="skip")
    for index in (declared, nk.Index.load(tmp_path / "saved.nearkin")):
        assert index.schema.gaps["age"] == 1
        expected = [[0, 0.5, 1, 0, 0, 0], [5 / 12, 0.5, 7 / 12, 3 / 12, 1 / 12, 5 / 12]]
        np.testing.assert_allclose(index.distances(queries, dtype="float64"), expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("query", "position"), [("30 to 39", 1), (35, 1), ("40", 2), (75, 3), ("50-59", 2.5), ("under 20", -1)]
)
def test_a_query_is_placed_among_the_bands(query, position):
    steps = np.array([0, NAN, 3, 1, 2, 0])
    np.testing.assert_allclose(gower_to(AGES, {"age": query})[0], abs(steps - position) / 3, rtol=1e-15)


def test_a_query_may_be_spelled_otherwise_but_must_have_a_place():
    assert gower_to({"x": ["Low", "Very_High", "High"]}, {"x": "very high"})[0] == pytest.approx(
        [1, 0, 1 / 3]
    )
    assert gower_to({"x": ["I", "III", "IV"]}, {"x": "II"}).tolist() == [[0.25, 0.25, 0.75]]
    assert "below 40-49" not in repr(nk.Index(AGES).explain({"age": "40-49"}, 0))
    assert "below 60+" in repr(nk.Index(AGES).explain({"age": "50-59"}, 0))
    for query in ("25-35", "young"):
        with pytest.raises(nk.Fault, match="not one of the levels"):
            gower_to(AGES, {"age": query})


def test_transformers_take_no_answer_as_a_gap():
    encoded = nk.BinaryEncoder().fit_transform(pd.DataFrame(AGES))
    blank = nk.BinaryEncoder().fit_transform(pd.DataFrame(AGES).replace("Don't know", None))
    pd.testing.assert_frame_equal(encoded, blank)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["low", "high", "Unknown", " ", "N/A"], "ordinal:low,high"),
        (["low", "high", "medium", "Unknown", "\u200b"], "ordinal"),
        (pd.Categorical(["low", "high", "", ""]), "ordinal:low,high"),
        (pd.Categorical(["yes", "no", " "]), "asymmetric"),
        (pd.Categorical(["a", "b", " "]), "nominal"),
        (["yes", "no", "?", "NA"], "binary"),
        (["1.5", "#DIV/0!", "-", "2"], "ratio"),
    ],
)
def test_the_schema_counts_every_gap(cells, kind):
    table = nk.Index({"x": cells}, schema={"x": kind}).fitted.table
    assert table.schema.gaps["x"] == np.isnan(table.encode({"x": cells}, "X")).sum()


@pytest.mark.parametrize(
    ("name", "others", "is_value"),
    [
        ("x", "EMEA APAC", True),
        ("x", "EU LATAM APAC Other", True),
        ("x", "Europe Asia Africa", True),
        ("x", "ZA BW", True),
        ("x", "US DE FR GB Other", True),
        ("country", "ZA BW Other", True),
        ("x", "Europe Americas Asia", False),
        ("x", "NY CA TX", False),
        ("x", "AA AG GG", False),
        ("country", "USA DEU FRA", False),
        ("x", "red green blue", False),
    ],
)
def test_na_is_a_place_among_places_and_else_an_announced_gap(as_file, recwarn, name, others, is_value):
    table = {name: ["NA", *others.split()], "other": ["a"] * (len(others.split()) + 1)}
    for read in (lambda: table, lambda: nk.read_table(as_file(table))):
        recwarn.clear()
        assert nk.infer_schema(read()).gaps[name] == (not is_value)
        assert sum('"NA" is read as a gap' in str(notice.message) for notice in recwarn) == (not is_value)


def test_na_is_announced_in_a_declared_column_too():
    with pytest.warns(nk.Notice, match='"NA" is read as a gap'):
        nk.infer_schema({"x": ["NA", "red", "blue"]}, {"x": "nominal"})
