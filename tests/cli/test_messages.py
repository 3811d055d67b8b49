"""Messages name files and options, never Python's arguments."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import nearkin as nk
from nearkin.base.wording import Phrase, counted
from nearkin.cli.wording import PHRASES, CommandLineWording


@pytest.fixture(autouse=True)
def tables(nearkin):
    Path("good.csv").write_text("a,b,c\n1.5,7,x\n2.5,3,y\n4.5,4,x\n3.5,9,y\n")
    Path("bad.csv").write_text("a,b,c\n1.5,7,x\n2.5,3,y\ninf,4,x\n")
    Path("gaps.csv").write_text("a,b\n1.5,7\n2.5,3\n4.5,\n")
    Path("twins.csv").write_text("a,b\n1.5,3\n2.5,5\n4.5,9\n3.5,7\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest bad.csv", 'error: bad.csv, column "a", row 3: inf'),
        ("nearest twins.csv --metric renyi", "renyi needs --param alpha="),
        ("explain bad.csv 1 2", 'error: bad.csv, column "a", row 3: inf'),
        ("cluster bad.csv", 'error: bad.csv, column "a", row 3: inf'),
        ("nearest good.csv --queries bad.csv", 'error: bad.csv, column "a", row 3: inf'),
        ("classify good.csv --target c --queries bad.csv -k 1", 'error: bad.csv, column "a", row 3: inf'),
        ("prepare bad.csv --fit good.csv --scale a=zscore", 'error: bad.csv, column "a", row 3: inf'),
        ("prepare good.csv --fit bad.csv --scale a=zscore", 'error: bad.csv, column "a", row 3: inf'),
        ("nearest good.csv --like a=inf", 'error: --like, column "a"'),
        ("nearest good.csv -k 9", "error: -k 9, but"),
        ("nearest good.csv --jobs 0", "--jobs 0: pass a number of threads, or leave it out for every core"),
        ("nearest twins.csv --metric l1 --param w=1,-2", "number 2 of --param w is -2"),
        ("nearest good.csv --kind c=asymmetric:z", 'column "c": "z" is not one of its values'),
        ("nearest good.csv --id d", '--id: the table has no column "d"'),
        ("nearest good.csv --param p=2", "as in --weight mass=2"),
        ("nearest twins.csv --metric mahalanobis", "pass --param VI="),
        ("nearest good.csv --where c=k=3", 'with "k=3" in column'),
        ("matrix gaps.csv --transpose", 'error: gaps.csv, column "b", row 3: the value is missing'),
        ("matrix good.csv --transpose", "with nearkin prepare\n"),
        (
            "prepare good.csv --bin b=mdlp --target a",
            'error: strategy "mdlp" needs classes, but the --target',
        ),
        ("prepare good.csv --bin b=uniform --bin B=quantile", '--bin is given twice for "b"'),
    ],
)
def test_an_error_is_in_the_terms_of_the_command(nearkin, line, message):
    run = nearkin(line)
    assert run.status == 2
    assert message in run.err


def test_a_notice_names_the_file_too(nearkin):
    Path("flat.csv").write_text("a,b,c\n1.5,7,2\n3,3,3\n4.5,4,8\n")
    assert "note: flat.csv, row 2: correlation" in nearkin("nearest flat.csv --metric pearson -k 1").err


def test_numpy_integers_are_counted():
    assert [counted(np.int64(number), "row") for number in (1, 1200)] == ["1 row", "1,200 rows"]


@pytest.mark.parametrize(
    "line",
    [
        "classify penguins.csv --target SPECIES",
        "prepare penguins.csv --bin BODY_MASS_G=mdlp --target SPECIES",
        "prepare penguins.csv --scale YEAR=zscore --encode ISLAND=onehot",
    ],
)
def test_columns_may_be_typed_in_any_case(nearkin, line):
    assert nearkin(line).table.equals(nearkin(line.lower()).table)


def test_a_weight_for_an_ignored_column_is_refused(nearkin):
    assert nearkin("schema penguins.csv --ignore island -o saved.toml").status == 0
    run = nearkin("nearest penguins.csv --schema saved.toml --weight island=2")
    assert run.status == 2
    assert "--kind island=nominal" in run.err


def test_a_third_number_in_a_binary_column_suggests_interval(nearkin):
    assert "--kind year=interval" in nearkin("nearest penguins.csv --kind year=binary").err


def test_every_phrase_has_a_wording():
    assert set(PHRASES) == set(Phrase)


def test_a_fault_keeps_its_place_and_is_worded_for_each_reader():
    with pytest.raises(nk.Fault) as caught:
        nk.Index({"mass": [1.5, 2.5]}).nearest({"mass": [2, "k=3"]}, k=1)
    fault = pickle.loads(pickle.dumps(caught.value))
    assert (fault.table, fault.column, fault.row) == ("queries", "mass", 1)
    assert fault.remedy == "correct it, or pass schema={'mass': 'nominal'}"
    assert str(fault) == f'queries, column "mass", row 1: "k=3" is not a number; {fault.remedy}'
    assert fault.worded(CommandLineWording({"queries": "new.csv"})) == (
        'new.csv, column "mass", row 2: "k=3" is not a number; correct it, or pass --kind mass=nominal'
    )
