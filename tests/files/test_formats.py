"""Workbooks, JSON, Parquet and .npy."""

import io
import json
import sys
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from nearkin import read_table
from nearkin.files import workbook

ROWS = [["name", "mass"], ["Ann", 1.234], ["Bo", 2]]
TABLE = {"name": ["Ann", "Bo"], "mass": [1.234, 2.0]}


@pytest.fixture
def book(tmp_path):
    def book(edit=None, **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, rows in sheets.items():
            sheet = made.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(sheet)
        made.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


def test_workbook_types(read, book):
    rows = [
        ["code", "n", "day", "moment", "paid", "typed"],
        ["007", 3, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), True, "1.200,5"],
        ["012", "4", "2024-01-03", None, "no", "1.000"],
    ]
    assert read(book(data=rows)) == {
        "code": ["007", "012"],
        "n": [3, 4],
        "day": [date(2024, 1, 2), date(2024, 1, 3)],
        "moment": [datetime(2024, 1, 2, 3, 4), None],
        "paid": [True, False],
        "typed": [1200.5, 1000.0],
    }


def test_stored_numbers_are_never_thousands(read, book):
    rows = [["stored", "typed", "comma"], [1.234, "1.234", "2,5"]]
    expected = {"stored": [1.234], "typed": [1234], "comma": [2.5]}
    assert read(book(data=rows), notice="thousands") == expected
    text = '{"stored": 1.234, "typed": "1.234", "comma": "2,5"}'
    assert read(text, name="t.jsonl", notice="thousands") == expected


def test_a_table_away_from_the_corner(read, book):
    rows = [[], [None, "Masses"], [], *([None, *row] for row in ROWS)]
    assert read(book(data=rows), notice="starts at line 4") == TABLE
    assert read(book(data=rows), skip_rows=3) == TABLE


def test_sheets(read, book):
    assert read(book(notes=[["Read me"], ["first"]], data=ROWS, blank=[]), notice='not "notes"') == TABLE
    path = book(old=[["a", "b"], [1, 2]], new=ROWS)
    with pytest.raises(ValueError, match=r'book.xlsx has tables on several sheets \("old", "new"\).*sheet='):
        read(path)
    assert read(path, sheet="New") == read(path, sheet=2) == TABLE
    with pytest.raises(ValueError, match='its sheets are "old", "new"'):
        read(path, sheet="other")
    with pytest.raises(ValueError, match="is empty"):
        read(book(blank=[]))


def test_merged_cells_fill_their_rows(read, book):
    path = book(lambda sheet: sheet.merge_cells("A2:A3"), data=ROWS)
    assert read(path)["name"] == ["Ann", "Ann"]


@pytest.mark.parametrize(("cell", "notice"), [("#DIV/0!", "spreadsheet error"), ("=1+1", "no saved result")])
def test_cells_without_a_value_are_announced(read, book, cell, notice):
    assert read(book(data=[*ROWS, ["Cy", cell]]), notice=notice)["mass"] == [1.234, 2, None]


def test_workbook_limits(read, book, monkeypatch):
    with pytest.raises(ValueError, match="span 1,000,000 rows and 16,384 columns"):
        read(book(lambda sheet: sheet.cell(1_000_000, 16_384, "stray"), data=ROWS))
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(ValueError, match=r"unpacks to .* the limit is .*; save"):
        read(book(data=ROWS))


def test_json_lines(read):
    text = (
        '{"id": 9007199254740993, "at": {"x": 1.5}, "tags": ["a", 1], "ok": true}\r\n\n'
        '{"ok": "no", "id": "2", "at": {"x": NaN}, "late": "2024-01-31"}\n'
    )
    assert read(text, name="t.jsonl") == {
        "id": [9007199254740993, 2],
        "at.x": [1.5, None],
        "tags": ["[a, 1]", None],
        "ok": [True, False],
        "late": [None, date(2024, 1, 31)],
    }
    assert read('[\n{"a": 1},\n{"a": 2}]', name="t.json") == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": }\n', "line 2: not JSON at character 7"),
        ('{"a": 1}\n[1]\n', r"row 2 \(line 2\): this is not an object"),
        ('{"a": 1, "a": 2}\n', r'row 1 \(line 1\): the key "a" appears twice'),
        ('{"a": 1}\n{"a": 2}\n{"a": "x"}\n', r'column "a", row 3 \(line 3\): "x" is not a number'),
        ('{"a": "\\ud800"}', "half of a character"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "is empty"),
    ],
    ids=range(7),
)
def test_bad_json(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, name="t.jsonl")


def test_parquet_is_taken_as_declared(read, tmp_path):
    path = tmp_path / "table [1].parquet"
    frame = pd.DataFrame({"code": ["1", "2", "3"], "x": [1.5, np.nan, 2]}, index=[4, 9, 5])
    frame.assign(size=pd.Categorical(list("SML"))).to_parquet(path)
    assert read(path, notice="index") == {"code": ["1", "2", "3"], "x": [1.5, None, 2], "size": list("SML")}


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i2", "u8", "?"])
def test_npy(tmp_path, dtype):
    matrix = np.arange(6).reshape(3, 2).astype(dtype)
    np.save(tmp_path / "m.npy", matrix)
    frame = read_table(tmp_path / "m.npy")
    assert frame.columns == ["column1", "column2"]
    assert frame.rows() == list(map(tuple, matrix.tolist()))


def test_npy_records_and_refusals(read, tmp_path):
    path = tmp_path / "m.npy"
    np.save(path, np.array([("a", 1.5), ("b", np.nan)], [("name", "S3"), ("x", "f8")]))
    assert read(path) == {"name": ["a", "b"], "x": [1.5, None]}
    for array, message in [
        (np.array([{}, 1]), "plain values"),
        (np.zeros((2, 2, 2)), "reshape"),
        (np.zeros(2, complex), "complex"),
        (np.zeros((0, 2)), "no rows"),
    ]:
        np.save(path, array)
        with pytest.raises(ValueError, match=message):
            read(path)


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "npy", "jsonl"])
def test_standard_input_and_cut_files(read, book, tmp_path, monkeypatch, extension):
    frame = pl.DataFrame({"column1": [1.5, 7.0], "column2": [3.5, 2.0]})
    path = book(data=[frame.columns, *frame.rows()]).with_suffix(f".{extension}")
    writers = {
        "parquet": frame.write_parquet,
        "jsonl": frame.write_ndjson,
        "npy": lambda p: np.save(p, frame),
    }
    writers.get(extension, str)(path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert read_table("-").equals(frame)
    with pytest.raises(ValueError, match=f"cut.{extension}"):
        read(path.read_bytes()[:-9], name=f"cut.{extension}")


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_json_that_is_one_whole_table_is_refused(read, orient):
    text = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}).to_json(orient=orient)
    with pytest.raises(ValueError, match='orient="records"'):
        read(text, name="table.json")


def test_one_nested_json_row(read):
    assert read('[{"home": {"x": 1}}]', name="table.json") == {"home.x": [1]}
    assert read('{"home": {"x": 1}, "age": 3}', name="table.json") == {"home.x": [1], "age": [3]}


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ([1.234, 2.5], {"decimal": ","}, [1.234, 2.5]),
        ([1.234, "2,5"], {}, [1.234, 2.5]),
        ([-0.25, 1.5e-07, "2,5", 7, None], {}, [-0.25, 1.5e-07, 2.5, 7, None]),
        ([1.234, "1.234"], {"decimal": ","}, [1.234, 1234]),
        ([1.234, "1.234", "2.000,5"], {}, [1.234, 1234, 2000.5]),
        ([1.5, "a.b", "c,d", "e", "f"], {}, ["1.5", "a.b", "c,d", "e", "f"]),
    ],
)
def test_a_stored_number_keeps_its_value_among_any_text(read, book, cells, options, expected):
    assert read(book(data=[["k", "x"], *(["a", cell] for cell in cells)]), **options)["x"] == expected
    text = "\n".join(json.dumps({"k": "a", "x": cell}) for cell in cells)
    assert read(text, name="t.jsonl", **options)["x"] == expected


def test_stored_numbers_are_found_beyond_blank_rows_and_blocks(read, monkeypatch):
    monkeypatch.setattr("nearkin.files.records._BLOCK_ROWS", 2)
    text = '{"x": "2,5"}\n{}\n{"x": 1.234}\n{"x": "1.234"}\n{"x": 5.678}'
    assert read(text, name="t.jsonl", notice="blank")["x"] == [2.5, 1.234, 1234, 5.678]
