"""--ignore keeps a column out of every result, and --id names the labels."""

from pathlib import Path

import polars as pl
import pytest

ROWS = 30
SSN = [f"123-45-{row:04}" for row in range(ROWS)]


@pytest.fixture(autouse=True)
def people(nearkin):
    columns = {"ssn": SSN, "x": [row**2 / 7 for row in range(ROWS)], "shop": list("abc") * (ROWS // 3)}
    pl.DataFrame(columns).write_csv("people.csv")
    assert nearkin("schema people.csv -o people.toml").status == 0
    assert 'id_column = "ssn"' in Path("people.toml").read_text()


@pytest.mark.parametrize(
    "options", ["--ignore SSN", "--schema people.toml --ignore ssn", "--schema people.toml --kind ssn=ignore"]
)
def test_an_ignored_column_is_in_no_result(nearkin, options):
    for command in (
        "nearest",
        "nearest --row 1",
        "matrix",
        "schema",
        "classify --target shop --queries people.csv",
    ):
        for width in (None, 200):
            run = nearkin(f"{command} people.csv {options}", width=width)
            assert (run.status, "123-45" in run.out + run.err) == (0, False), command
    for command, name in (("index", "people.nearkin"), ("schema", "again.toml")):
        assert nearkin(f"{command} people.csv {options} -o {name}").status == 0
        assert b"123-45" not in Path(name).read_bytes()
    assert "123-45" not in nearkin(f"cluster people.csv -k 2 {options}").err  # the description


def test_id_names_the_labels(nearkin):
    assert nearkin("nearest people.csv -k 1 --ignore ssn --id ssn").table["query_id"].to_list() == SSN
    found = nearkin("nearest people.csv -k 1 --schema people.toml --id Shop").table
    assert (found["query_id"][:3].to_list(), found["columns_compared"][0]) == (["a", "b", "c"], 2)
    assert nearkin("nearest people.csv -k 1 --id shop").table["columns_compared"][0] == 1
    assert nearkin("index people.csv --id shop -o people.nearkin").status == 0
    assert nearkin("nearest people.nearkin -k 1").table["neighbor_id"][0] == "b"


@pytest.mark.parametrize("option", ["--id x", "--ignore ssn"])
def test_the_labels_of_a_saved_index_are_fixed(nearkin, option):
    nearkin("index people.csv -o people.nearkin")
    assert "cannot change people.nearkin" in nearkin(f"nearest people.nearkin {option}").err
