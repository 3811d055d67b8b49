"""`nearkin nearest` gives the same from a saved index as from its table."""

from pathlib import Path

import numpy as np
import pytest

import nearkin as nk

ORDERS = """order id;code;price;ordered;paid;town;note
""" + "".join(
    f"A{n};{n * 37 % 5:05};{n % 4 + 1}.{n * 83 % 900:03},5;"
    f"{n + 10}/01/2024;{['yes', 'no'][n % 2]};Town {n % 3};text {n}\n"
    for n in range(20)
)


@pytest.mark.parametrize("width", [None, 120])
@pytest.mark.parametrize(
    "question",
    [
        "-k 2",
        "--row 3 --row 4",
        "--where species=gentoo --where body_mass_g=5700",
        "--like species=Gentoo --like body_mass_g=5030",
        "--queries penguins.csv --row 7",
        "--row 9 --radius 0.05 --min-overlap 1",
    ],
)
def test_the_same_as_from_the_table(nearkin, question, width):
    assert nearkin("index penguins.csv -o penguins.nearkin --weight sex=2").status == 0
    expected = nearkin(f"nearest penguins.csv --weight sex=2 {question}", width=width)
    assert expected.status == 0
    assert nearkin(f"nearest penguins.nearkin {question}", width=width).out == expected.out


@pytest.mark.parametrize(
    "question",
    ["--queries new.csv", "--like price=2.500 --like ordered=01/02/2024 --like code=3", "--where paid=yes"],
)
def test_queries_are_read_as_the_table_was(nearkin, question):
    Path("orders.csv").write_text(ORDERS)
    Path("new.csv").write_text("Order ID;Price;ordered;code;note\nB1;2.500;01/02/2024;3;hello\n")
    assert nearkin("index orders.csv -o saved").status == 0
    assert nearkin(f"nearest saved {question}").table.equals(nearkin(f"nearest orders.csv {question}").table)


def test_an_index_from_python(nearkin):
    nk.Index(nk.load_penguins().to_pandas()).save("table.nearkin")
    question = "--like species=Gentoo --like body_mass_g=5030"
    assert nearkin(f"nearest table.nearkin {question}").out == nearkin(f"nearest penguins.csv {question}").out
    x = np.random.default_rng(0).random((30, 3))
    nk.Index(x).save("array.nearkin")
    np.save("queries.npy", x[[4, 9]])
    assert nearkin("nearest array.nearkin --queries queries.npy -k 1").table["neighbor_row"].to_list() == [
        5,
        10,
    ]
    assert "row 5" in nearkin("nearest array.nearkin --queries queries.npy", width=100).out
    assert "but penguins.csv has 8" in nearkin("nearest array.nearkin --queries penguins.csv").err
    assert "have no names" in nearkin("nearest array.nearkin --like a=1").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest saved.nearkin --metric cosine", "--metric cannot change saved.nearkin"),
        ("nearest saved.nearkin --ignore sex", "--ignore cannot change"),
        ("nearest saved.nearkin --where year=2007", 'does not hold the column "year"'),
        ("nearest saved.nearkin --like mass=1", 'no column "mass"'),
        ("cluster saved.nearkin", "is a saved index"),
        ("nearest cut.nearkin", "cut.nearkin is damaged or cut short"),
        ("nearest absent.nearkin", "absent.nearkin: No such file"),
        ("index penguins.csv -o penguins.csv", "never overwritten"),
        ("index penguins.csv -o -", "an index is no table"),
        ("index penguins.csv -o other.csv", "an index is no table"),
    ],
)
def test_what_is_refused(nearkin, line, message):
    assert nearkin("index penguins.csv -o saved.nearkin --ignore year").status == 0
    Path("cut.nearkin").write_bytes(Path("saved.nearkin").read_bytes()[:5000])
    run = nearkin(line)
    assert run.status == 2
    assert message in run.err


@pytest.mark.filterwarnings("ignore::nearkin.Notice")
def test_queries_are_read_as_a_dataframes_text_was(nearkin):
    table = {"day": ["31/01/2024", "01/02/2024", "05/02/2024"], "mass": ["1 kg", "2 kg", "4 kg"]}
    nk.Index(table).save("text.nearkin")
    assert nearkin("nearest text.nearkin --like day=01/02/2024 -k 1").table["neighbor_row"].to_list() == [2]
    assert 'which have "kg"' in nearkin("nearest text.nearkin --like mass=2lb").err
