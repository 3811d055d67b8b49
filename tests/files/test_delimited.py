"""Encodings, separators, and what surrounds a table."""

import csv
import io
import random
import subprocess
import sys

import pytest

from nearkin import load_penguins, read_table
from nearkin.files import delimited, limits
from nearkin.files.options import ReadOptions
from nearkin.files.samples import PENGUINS

CLEAN = "name,size,mass\nZoë,small,1.5\nJosé,large,20.25\nAnn,small,3\nBob,large,4\n"
TABLE = {
    "name": ["Zoë", "José", "Ann", "Bob"],
    "size": ["small", "large", "small", "large"],
    "mass": [1.5, 20.25, 3.0, 4.0],
}
LINES = CLEAN.splitlines()


def numbered(header, labels):
    return "".join(f"{label},{line}\n" for label, line in zip([header, *labels], LINES, strict=True))


def test_the_penguins_match_their_file():
    assert load_penguins().shape == (344, 8)
    assert read_table(PENGUINS).equals(load_penguins())


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_separators_line_ends_and_unicode(read, separator, line_end, encoding):
    assert read(CLEAN.replace(",", separator).replace("\n", line_end).encode(encoding)) == TABLE


def test_older_encodings_are_announced(read):
    assert read(CLEAN.encode("cp1252"), notice='read as cp1252; if "Zoë" looks wrong') == TABLE
    assert read("城市,人口\n北京,21\n上海,24\n".encode("gb18030"), notice="gb18030")["城市"] == [
        "北京",
        "上海",
    ]
    assert read(CLEAN.encode("mac_roman"), encoding="mac_roman") == TABLE


@pytest.mark.parametrize("text", ["±°§¶", "€5 £3", "\x1b[1mé\x1b[0m", "Буро", "👩‍💻"])
def test_valid_utf8_is_never_second_guessed(read, text):
    assert read(f"x\n{text}\n") == {"x": [text]}


@pytest.mark.parametrize(("encoding", "notice"), [("utf-8", None), ("utf-16", None), ("cp1252", "cp1252")])
def test_a_late_accent(read, encoding, notice):
    text = "name,n\n" + "Anna Smith,12\n" * 30_000 + "José Müller,1\n"
    assert read(text.encode(encoding), notice=notice)["name"][-1] == "José Müller"


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (CLEAN.rstrip(), None),
        ("\n \n" + CLEAN + "\n,,\n , ,\n", None),
        (CLEAN.replace("\nAnn", "\n\n,,\nAnn"), r"line 4 is blank \(and 1 more\)"),
        (CLEAN.replace("\n", ",,\n"), None),
        (LINES[0] + "\n" + ",\n".join(LINES[1:]), None),
        (CLEAN.replace(",", ",,"), None),
        ("".join(f",{line}\n" for line in LINES), None),
        (CLEAN.replace(",", " , "), None),
        ("".join('"' + line.replace(",", '", "') + '"\n' for line in LINES), None),
        ("sep=;\n" + CLEAN.replace(",", ";"), None),
        (CLEAN.replace(",", ";").replace(".", ","), None),
        ("Survey of 2024\n\n" + CLEAN, 'starts at line 3.*"Survey of 2024"'),
        ("Survey,,\nBy: me,,\n,,\n" + CLEAN, "starts at line 4"),
        ("Exported,2024-01-01\nRows,4\n" + CLEAN, "starts at line 3"),
        ("# Made by hand\n# name, size, and mass\n" + CLEAN, "starts at line 3"),
        ("Sizes, masses, and names\n" + CLEAN.replace(",", ";"), "starts at line 2"),
        (numbered("", "0123"), "row numbers"),
        (numbered('""', ['"1"', '"2"', '"7"', '"5"']), "row numbers"),
        (numbered("Unnamed: 0", "0123"), "row numbers"),
        (numbered("", "1234").replace(",name", '"name"'), "row numbers"),
    ],
)
def test_surroundings_change_nothing(read, text, notice):
    assert read(text, notice=notice) == TABLE


def test_skip_rows_names_the_header(read):
    assert read("a,b,c\nd,e,f\n" + CLEAN, skip_rows=2) == TABLE
    assert read("5,3\n1,2\n", skip_rows=0) == {"5": [1], "3": [2]}


def test_unnamed_columns_with_data_are_kept(read):
    assert read("name,\nAnn,red\nBo,blue\nCy,red\n", notice="no name")["name"] == ["Ann", "Bo", "Cy"]
    assert read(numbered("", "abcd"), notice="column 1 has no name") == {"column1": list("abcd"), **TABLE}
    assert read("a,,c\n1,x,2\n3,y,4\n", notice="column 2 has no name")["column2"] == ["x", "y"]


@pytest.mark.parametrize("text", ["5.1,3.5\n4.9,3.0\n", "1,2,3\n4,5,6\n", "5.1,3.5,iris\n4.9,3.0,iris\n"])
def test_a_missing_header_loses_no_row(read, text):
    assert len(read(text, notice="holds values, not names")["column1"]) == 2


@pytest.mark.parametrize(
    "header", ["country,2019,2020", "0,1,2", "2019,2020,2021", "sample,1,2", "dose,10,50"]
)
def test_numbers_can_be_names(read, header):
    rows = "7,1.5,9\n3,2.5,8\n" if header[0].isdigit() else "a,1.5,9\nb,2.5,8\n"
    assert list(read(f"{header}\n{rows}")) == header.split(",")


def test_one_column(read):
    assert read("price\n1,5\n2,25\n3\n") == {"price": [1.5, 2.25, 3.0]}
    assert read('name\n"Lee, Kim"\n"Stone, Bob"\nAnn\n') == {"name": ["Lee, Kim", "Stone, Bob", "Ann"]}
    assert read("tags\na;b\nc;d\ne\n", separator=",") == {"tags": ["a;b", "c;d", "e"]}


def test_other_separators_within_cells(read):
    assert read("price, net;mass, kg\n1,5;2,5\n3,5;4,5\n")["mass, kg"] == [2.5, 4.5]
    assert read("id,tags\n1,a;b;c\n2,d;e;f\n3,g|h\n")["tags"] == ["a;b;c", "d;e;f", "g|h"]
    assert read("id\tplace\n1\tParis, TX, US\n2\tRome, GA, US\n")["id"] == [1, 2]
    assert read('item,note\n5" disk,"two\nlines, ""quoted"""\n') == {
        "item": ['5" disk'],
        "note": ['two\nlines, "quoted"'],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "table.csv is empty"),
        ("\ufeff\n \n", "table.csv is empty"),
        ("a,b\n", "header but no rows"),
        (CLEAN + "Cy,small\n", 'line 6: this row has 2 cells and the header has 3 ."Cy,small".; add'),
        (CLEAN + "Cy,small,1,5\n", "line 6: this row has 4 cells .* quotes"),
        ("id,price\n1,1,5\n2,2,5\n", "line 2: this row has 3 cells"),
        ("a,b\n1,2,3,4,5\n6,7,8,9,10\n", "line 2: this row has 5 cells"),
        (CLEAN + 'Cy,small,"1\nDi,large,2\n', "line 6: a quote is opened and never closed"),
        (CLEAN + '"Big" Joe,small,1\n', "line 6: text follows a closing quote"),
        ("a,b,a \n1,2,3\n", 'line 1: columns 1 and 3 are both named "a"; rename'),
        (CLEAN + CLEAN, 'column "name", row 5: this repeats the header'),
        (CLEAN.replace("\n", "\n,,kg\n", 1), 'column "mass", row 1: "kg" .* units .* delete the row'),
        (CLEAN + "Total,,28.75\n", 'column "name", row 5: "Total" marks a totals row; delete'),
        (CLEAN + "all,TOTAL:,28.75\n", 'column "size", row 5: "TOTAL:" marks a totals row'),
        (CLEAN + "Average,,7.19\n", "row 5: .* totals row"),
        (CLEAN.replace("Ann", "Subtotal,,21.75\nAnn"), "row 3: .* totals row"),
        (CLEAN.replace("Zoë", "Total,,28.75\nZoë"), "row 1: .* totals row"),
        ("n,a,b\nx,1,5\ny,2,6\nz,4,9\n,7,20\n", 'column "a", row 4: "7" is the sum of the rows above'),
        (CLEAN + "Source: a survey,,\n", "row 5: .* note under the table"),
        ("Title\n" + CLEAN + "Cy,small,x\n", r'column "mass", row 5 \(line 7\): "x" is not a number'),
        ("1.5 2.5 3.5\n4.5 5.5 6.5\n", "separated by spaces"),
        (CLEAN.replace("ë", "e").replace("é", "e").encode("utf-16-le"), "utf-16-le"),
        (bytes(range(256)) * 4, "not a text table"),
    ],
)
@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_faults_are_named(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text))


def test_records_that_resemble_totals_are_kept(read):
    assert len(read("firm,sales\nShell,5\nBP,4\nTotal,3\n", notice='"Total" is kept')["firm"]) == 3
    assert len(read("a,b\n1,0\n1,1\n0,1\n2,2\n")["a"]) == 4


def test_bad_paths_and_options(tmp_path, save):
    for options, message in [
        ({"encoding": "klingon"}, 'encoding="klingon" is not known'),
        ({"encoding": "ascii"}, "line 2: this is not ascii"),
        ({"skip_rows": -1}, "skip_rows=-1"),
        ({"skip_rows": 50}, "empty with skip_rows=50"),
        ({"sheet": "One"}, "not a workbook"),
        ({"separator": "::"}, "one character"),
        ({"decimal": "x"}, "a point or a comma"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_table(save(CLEAN), **options)
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ValueError, match="cannot read"):
            read_table(path)


def test_limits(read):
    assert len(read(f"a,b\n{'x' * 200_000},1\n")["a"][0]) == 200_000
    with pytest.raises(ValueError, match="line 2: a cell is over the limit of 10,000,000"):
        read(f"a,b\n{'x' * (limits.MAX_CELL_CHARACTERS + 1)},1\n")
    with pytest.raises(ValueError, match="100,001 columns, and the limit is 100,000"):
        read(("x," * limits.MAX_COLUMNS + "x\n") * 2)


@pytest.mark.filterwarnings("ignore:.*is blank")
@pytest.mark.parametrize("seed", range(40))
def test_blocks_split_as_the_csv_module_does(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", rng.choice([30, 200, 2000]))
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 1)
    usual = ["a", "b c", "", "é", '"q"', '"x,y"', '""', '"a""b"', '"l1\nl2"']
    odd = ['5" disk', ' "s,t"', '"open', '"a"b', "x,", "x,y", "\n"]
    rows = [["k", *rng.choices(usual, k=2)] for _ in range(60)]
    for _ in range(seed % 3):
        rng.choice(rows[10:])[2] = rng.choice(odd)
    if seed % 4 == 0:
        rows[30].pop()
    text = "a,b,c\n" + "".join(",".join(row) + "\n" for row in rows)

    def split():
        return delimited.read_delimited(
            "f", io.BytesIO(text.encode()), ReadOptions(skip_rows=0, separator=",")
        )

    reader, expected, lines, line = (
        csv.reader(io.StringIO(text), strict=True, skipinitialspace=True),
        [],
        [],
        1,
    )
    try:
        for row in reader:
            if row:
                expected.append(row[:3] if row[3:] == [""] else row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error:
        expected.append([])
    if any(len(row) != 3 for row in expected):
        with pytest.raises(ValueError, match=r"f, line \d+"):
            split()
    else:
        cells = split()
        assert cells.frame.fill_null("").rows() == list(map(tuple, expected[1:]))
        assert cells.lines.to_list() == lines[1:]


def test_a_short_row_cannot_hide_behind_a_long_one(read):
    with pytest.raises(ValueError, match="line 20003: this row has 2 cells"):
        read("a,b,c\n" + "1,2,3\n" * 20_000 + "1,2,3,\n1,2\n1,2,3\n")


def test_standard_input_and_light_imports():
    code = (
        "import sys, nearkin; print(nearkin.read_table('-').rows());"
        "print({'clevercsv', 'charset_normalizer', 'python_calamine', 'xlsxwriter'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=b"a,b\n1,x\n", capture_output=True, check=True)
    assert done.stdout.split() == [b"[(1,", b"'x')]", b"set()"]


def test_resampled_row_numbers_are_left_out(read):
    rows = "".join(f"{7 + row * 2 // 3},{row}.5\n" for row in range(30))
    assert list(read(",x\n" + rows, notice="row numbers")) == ["x"]
    groups = "".join(f"{1 + row % 3},{row}.5\n" for row in range(30))
    assert list(read(",x\n" + groups, notice="kept as data")) == ["column1", "x"]
