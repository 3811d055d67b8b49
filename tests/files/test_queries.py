"""A query file is read with its reference's headers, types and formats."""

from datetime import date

import polars as pl
import pytest

from nearkin import Notice
from nearkin.cli.options import require_column
from nearkin.cli.wording import CommandLineWording
from nearkin.files.read import open_table

REFERENCE = """Code;body mass;born;country;share;member;grade
00123;1.234,5;31/01/2020;US;25%;yes;A
04567;7;01/02/2020;NA;50%;no;7
"""


@pytest.fixture
def reference(save):
    return open_table(save(REFERENCE, "reference.csv"))


@pytest.fixture
def query(save, reference):
    return lambda text, **options: open_table(save(text, "query.csv"), like=reference, **options).frame


def test_the_reference_decides(query, reference):
    frame = query("GRADE;member;share;Country ;born;Body_Mass;code\n7;Y;0,3;NA;03/04/2021;2.000;12345\n")
    assert frame.schema == reference.frame.schema
    assert frame.rows() == [("12345", 2000.0, date(2021, 4, 3), "NA", 0.3, True, "7")]


def test_a_query_may_show_its_own_conventions(query):
    assert query("body mass,born\n2.5,04/13/2021\n").rows() == [(2.5, date(2021, 4, 13))]
    assert query("body mass,grade\n2.125,A\n").rows() == [(2.125, "A")]


def test_empty_columns_take_the_reference_type(query):
    assert query("born;body mass;grade\n;NA;A\n").dtypes == [pl.Float64, pl.Date, pl.String]


def test_lost_zeros_are_put_back(query):
    with pytest.warns(Notice, match="leading zeros"):
        assert query("code;grade\n123;A\n")["Code"].to_list() == ["00123"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "contry;grade\nUS;A\n",
            'query.csv, column "contry": the reference has no such column.*mean "country"',
        ),
        ("grade;Grade\nA;B\n", "are both the reference's column"),
        ("grade;body mass\nA;7\nB;heavy\n", 'query.csv, column "body mass", row 2: "heavy" is not a number'),
        ("grade;member\nA;maybe\n", '"maybe" is not yes or no'),
        ("grade;born\nA;44000\n", '"44000" is not a date'),
        ("grade;share\nA;25\n", "is not written like the reference's numbers"),
    ],
)
def test_faulty_queries(query, text, message):
    with pytest.raises(ValueError, match=message):
        query(text)


def test_an_extra_column_may_be_declared(query):
    with pytest.warns(Notice, match='"note" is not in the reference'):
        assert query("grade;note\nA;hi\n", text_columns=["note"]).columns == ["grade"]


def test_typed_files_on_either_side(save, tmp_path, query):
    path = tmp_path / "typed.parquet"
    pl.DataFrame({"x": pl.Series([0.1], dtype=pl.Float32), "n": [1], "code": ["7"]}).write_parquet(path)
    typed = open_table(path)
    assert open_table(save("code,n,x\n7,1,0.1\n"), like=typed).frame.equals(typed.frame)
    assert open_table(save("code,n\n7,1.5\n"), like=typed).frame["n"].to_list() == [1.5]
    pl.DataFrame({"grade": [7], "born": ["2020-01-31"]}).write_parquet(path)
    assert query(path.read_bytes()).rows() == [(date(2020, 1, 31), "7")]


@pytest.mark.filterwarnings("ignore:.*thousands marks")
def test_parse_value(reference):
    cells = {"body mass": "1.500", "born": "02/03/2020", "member": "No", "Code": "00007", "share": "5%"}
    assert [reference.parse_value(*cell) for cell in cells.items()] == [
        1500,
        date(2020, 3, 2),
        False,
        "00007",
        0.05,
    ]
    assert reference.parse_value("body mass", "2.5") == 2.5
    assert reference.parse_value("born", "") is None
    with pytest.raises(ValueError, match='born=soon: "soon" is not a date'):
        reference.parse_value("born", "soon")
    with pytest.raises(ValueError, match='no column "bron"; did you mean "born"'):
        require_column("--like", "bron", reference.frame)


def test_remedies_are_options_on_the_command_line(save):
    with pytest.raises(ValueError, match="text_columns=") as caught:
        open_table(save("name,mass\na,1\nb,2\nc,heavy\n"))
    assert caught.value.worded(CommandLineWording({})).endswith("pass --kind mass=nominal")


@pytest.mark.parametrize(("theirs", "typed"), [("2,62", "2.875"), ("2.62", "2,875")])
def test_a_mark_is_decimal_if_thousands_would_be_far_out_of_range(save, theirs, typed):
    reference = open_table(save(f"cyl;wt\n6;{theirs}\n8;5\n", "reference.csv"))
    assert open_table(save(f"cyl;wt\n6;{typed}\n"), like=reference).frame["wt"].to_list() == [2.875]
    assert reference.parse_value("wt", typed) == 2.875


def test_a_stored_number_under_another_spelling_of_the_header(save, reference):
    path = save('{"Body_Mass": 1.234}', "query.jsonl")
    assert open_table(path, like=reference).frame["body mass"].to_list() == [1.234]


def test_a_file_whose_columns_are_all_left_out(query):
    with pytest.warns(Notice, match="left out"), pytest.raises(ValueError, match="none of the reference's"):
        query("remark\nhello\n", text_columns=["remark"])
