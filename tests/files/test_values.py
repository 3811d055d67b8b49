"""What one column of text is read as."""

import random
from datetime import UTC, date, datetime, time

import pytest

import nearkin as nk


@pytest.fixture
def column(read):
    def column(cells, header="value", **options):
        rows = "".join(f"row {n}\t{cell}\n" for n, cell in enumerate(cells.split("|")))
        return read(f"label\t{header}\n{rows}", **options)[header]

    return column


def assert_same(values, expected):
    assert values == expected
    assert list(map(type, values)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|-2|+3| 4 ", [1, -2, 3, 4]),
        ("1.5|2|.5|1e3|-2.5E-2", [1.5, 2.0, 0.5, 1000.0, -0.025]),
        ("1,5|2|-0,25|1,5E3", [1.5, 2.0, -0.25, 1500.0]),
        ("1,234.5|12|1,000", [1234.5, 12.0, 1000.0]),
        ("1.234,5|12|1.000", [1234.5, 12.0, 1000.0]),
        ("1 234,5|1\u00a0000|2\u202f000", [1234.5, 1000.0, 2000.0]),
        ("1'234.50|1’000", [1234.5, 1000.0]),
        ("1,234,567|1,000|12,34,567", [1234567, 1000, 1234567]),
        ("1.234.567|1.000", [1234567, 1000]),
        ("1.234|2.500", [1.234, 2.5]),
        ("12.3%|50 %|-7%|0", [0.123, 0.5, -0.07, 0.0]),
        ("12,5%|100%", [0.125, 1.0]),
        ("$1,200.50|-$3|$-4|($5.25)|$ (6)|7", [1200.5, -3.0, -4.0, -5.25, -6.0, 7.0]),
        ("1.200,50 €|3€|-4 €", [1200.5, 3.0, -4.0]),
        ("CHF 12|CHF 3", [12, 3]),
        ("−3|4-|(5)|１２", [-3, -4, -5, 12]),
        ("1|NA|N/A|n/a|null|NULL|?|-|NaN|#N/A|.||2", [1, *[None] * 11, 2]),
        ("1.5|nan|inf|-Inf", [1.5, None, float("inf"), float("-inf")]),
        ("9007199254740993|9007199254740992|NA", [9007199254740993, 9007199254740992, None]),
        ("18446744073709551615|1", [18446744073709551615, 1]),
        ("123456789012345678901234567890|1", ["123456789012345678901234567890", "1"]),
        ("007|12|NA", ["007", "12", None]),
        ("250.01|003.1", ["250.01", "003.1"]),
        ("0|0.5|10", [0.0, 0.5, 10.0]),
        ("yes|NO|Yes| no |?", [True, False, True, False, None]),
        ("TRUE|false|NA", [True, False, None]),
        ("yes|no|maybe", ["yes", "no", "maybe"]),
        ("NO|NO", ["NO", "NO"]),
        ("+|-|+|-", ["+", "-", "+", "-"]),
        (" red|blue\u00a0|N/A|null|?", ["red", "blue", None, None, "?"]),
        ("None|Mild|None", ["None", "Mild", "None"]),
        ("US|NA|DE|N/A", ["US", "NA", "DE", None]),
        ("Zoe\u0308|Zo\u00eb", ["Zoë", "Zoë"]),
        ("ｓｍａｌｌ|small|大（Ｌ）", ["small", "small", "大（Ｌ）"]),
        ("1E5|7B2|A12|9C1", ["1E5", "7B2", "A12", "9C1"]),
        ("1.2.10|1.3.0|2.0.1", ["1.2.10", "1.3.0", "2.0.1"]),
        ("2011-12|2012-13", ["2011-12", "2012-13"]),
        ("2024-03|April 2024|05/2024", [date(2024, 3, 1), date(2024, 4, 1), date(2024, 5, 1)]),
        ("9:30|23:59:01|1:05 PM", [time(9, 30), time(23, 59, 1), time(13, 5)]),
        ("NA|", [None, None]),
    ],
)
def test_values(column, cells, expected):
    assert_same(column(cells), expected)


@pytest.mark.parametrize(
    "cells",
    [
        "2024-01-31|2024-02-03",
        "2024/1/31|2024/2/3",
        "2024.01.31|2024.02.03",
        "31/01/2024|03/02/2024",
        "1/31/2024|2/3/2024",
        "31-01-2024|03-02-2024",
        "31.01.2024|3. 2. 2024",
        "31 Jan 2024|3 February 2024",
        "31-JAN-2024|03FEB2024",
        "January 31, 2024|Feb. 3rd, 2024",
        "Wednesday, 31st January 2024|Sat 3 Feb 2024",
        "2024年1月31日|2024年2月3日",
        "2024-01-31 00:00:00|2024-02-03T00:00",
        "2024-01-31|3 Feb 2024",
    ],
)
def test_date_spellings(column, cells):
    assert_same(column(f"{cells}|?|-|NA"), [date(2024, 1, 31), date(2024, 2, 3), None, None, None])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 14:05",
        "2024-01-31T14:05:00.000",
        "1/31/2024 2:05 PM",
        "Jan 31, 2024, 2:05:00pm",
        "31.01.2024 14:05",
    ],
)
def test_times_of_dates(column, cell):
    assert_same(column(f"{cell}|{cell}"), [datetime(2024, 1, 31, 14, 5)] * 2)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 14:05:00 UTC",
        "2024-01-31T16:05:00+02:00",
        "2024-01-31 09:05:00 -0500",
        "2024-01-31 15:05:00+01",
    ],
)
def test_times_with_a_zone_stay_instants(column, cell):
    instants = column(f"{cell}|{cell}")
    assert_same(instants, [datetime(2024, 1, 31, 14, 5, tzinfo=UTC)] * 2)
    with pytest.raises(ValueError, match="zone"):
        nk.Index({"seen": instants}).nearest({"seen": datetime(2024, 1, 31, 9, 5)}, k=1)


def test_two_digit_years_are_announced(column):
    expected = [date(1970, 1, 31), date(2068, 2, 3), date(2069, 1, 31)]
    assert column("31/01/70|3-Feb-68|31/01/69", notice="1970 to 2069") == expected


def test_unclear_day_and_month_are_refused(column):
    with pytest.raises(ValueError, match=r'table.csv, column "value", row 2: "01/02/2024" .* day_first=True'):
        column("01/01/2024|01/02/2024")
    assert column("01/02/2024", day_first=True) == [date(2024, 2, 1)]
    assert column("01/02/2024", day_first=False) == [date(2024, 1, 2)]
    assert column("05/05/2024") == [date(2024, 5, 5)]


def test_day_order_is_settled_across_the_file(read):
    assert read("start,end\n01/02/2024,13/02/2024\n")["start"] == [date(2024, 2, 1)]
    assert read("start,end\n01/02/2024,02/13/2024\n")["start"] == [date(2024, 1, 2)]


def test_decimal_mark_is_settled_across_the_file(read):
    assert read("a;b\n1.234;2,5\n2.000;3\n") == {"a": [1234, 2000], "b": [2.5, 3.0]}
    assert read("a;b\n1,234;2,5\n2,000;3\n")["a"] == [1.234, 2.0]
    assert read("a;b\n1.234;2.5\n2.000;3\n")["a"] == [1.234, 2.0]
    assert read("a;b\n1,234;2.5\n2,000;3\n")["a"] == [1234, 2000]
    assert read('a,b\n"1,234",x\n5,y\n', notice="thousands marks")["a"] == [1234, 5]


@pytest.mark.parametrize("text", ["a;b\n7;x\n1.234;y\n", "a\tb\n7\tx\n1,234\ty\n"])
def test_unclear_mark_is_refused(read, text):
    with pytest.raises(ValueError, match=r'column "a", row 2: "1.234" could have a decimal mark .* decimal='):
        read(text)
    assert {read(text, decimal=mark)["a"][1] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        ("1|2|twelve|4|5", "twelve"),
        ("10|20|12 kg|40", "12 kg"),
        ("1 kg|2 kg|500 g|4 kg", "500 g"),
        ("1 kg|2 kg|5 g|4 lb|3 oz|1 mg", "5 g"),
        ("1.5|2.5|3,5|4.5", "3,5"),
        ("$1|$2|€3|$4", "€3"),
        ("1%|2%|3|4%", "3"),
        ("1|2|None|4", "None"),
        ("1|2|1½|4", "1½"),
        ("1.5|2.5|<0.1|4", "<0.1"),
        ("2024-01-01|2024-01-02|soon|2024-01-04", "soon"),
        ("2024-01-01|2024-01-02|2024-02-30|2024-01-04", "2024-02-30"),
        ("13/01/2024|14/01/2024|01/15/2024", "01/15/2024"),
    ],
)
def test_strays_are_refused_unless_declared(column, cells, culprit):
    with pytest.raises(
        ValueError, match=rf'table.csv, column "value", row 3: "{culprit}" is not .*text_columns'
    ):
        column(cells)
    assert column(cells, text_columns=["VALUE"]) == cells.split("|")


def test_declared_columns_keep_their_labels_apart(column):
    assert column("1.1|1.10|2.0", text_columns=["value"]) == ["1.1", "1.10", "2.0"]
    assert column("4|6|8", text_columns=["value"]) == [4, 6, 8]


def test_codes_that_are_often_numbers_are_text(column):
    cells = "|".join(f"PC {n}" if n % 4 == 0 else str(1000 + n) for n in range(40))
    assert column(cells, notice="read as text") == cells.split("|")


def test_eight_digits_are_dates_only_with_evidence(column):
    assert column("20240131|19990203", header="date", notice="as dates") == [
        date(2024, 1, 31),
        date(1999, 2, 3),
    ]
    assert column("20240131|19990203") == [20240131, 19990203]
    assert column("20240131|20240231", header="date") == [20240131, 20240231]


def test_a_unit_on_every_number_is_announced(column):
    assert column("12 kg|3.5kg", notice='without their "kg"') == [12.0, 3.5]
    assert column("1 year|2 years|3 years", notice="without their") == [1, 2, 3]


def test_spreadsheet_errors_are_announced_gaps(column):
    assert column("1|#DIV/0!|3", notice='row 2: "#DIV/0!" is a spreadsheet error') == [1, None, 3]


def test_na_among_words_is_a_gap_and_is_announced(column):
    assert column("Na|Mg|K|NA", notice='"NA" is read as a gap.*"value"') == ["Na", "Mg", "K", None]


def test_postal_codes_stay_text(column):
    assert column("90210|10001.0|NA", header="ZIP code") == ["90210", "10001", None]


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [("7", "2.5", 2.5), ("7", "007", "007"), ("7.5", "07.5", "07.5"), ("", "3", 3), ("7", "1,234.5", 1234.5)],
)
def test_a_late_cell_counts(column, usual, late, expected):
    assert_same(column("|".join([usual] * 4001 + [late] + [usual] * 50))[4001:4002], [expected])


def test_a_late_word_is_found(column):
    with pytest.raises(ValueError, match='row 25002: "lost"'):
        column("|".join(["7.5"] * 25001 + ["lost", "1"]))


@pytest.mark.parametrize(("thousands", "decimal"), [("", "."), (",", "."), (".", ","), (" ", ","), ("", ",")])
@pytest.mark.parametrize("spelling", ["{}", "{} €"])
def test_random_numbers_survive(column, thousands, decimal, spelling):
    rng = random.Random(0)
    numbers = [round(rng.uniform(-1, 1) * 10 ** rng.randrange(9), 2) for _ in range(300)]
    marks = str.maketrans({",": thousands, ".": decimal})
    assert column("|".join(spelling.format(f"{n:,.2f}".translate(marks)) for n in numbers)) == numbers
