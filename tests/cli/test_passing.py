"""prepare and cluster give back the cells that they only pass through."""

import csv
import io
from datetime import date
from pathlib import Path

import polars as pl
import pytest

ORDERS = """size,paid,price,share,mass,version,day,month,seen,town,*
1.5,yes,"$1,200",25%,12 kg,1.10,31/01/2024,2024-01,2024-01-31T10:00:00+02:00,Oslo ,No
2.5,No,$5,7.5%,9 kg,1.2,01/02/2024,2024-02,2024-02-01T11:00:00+02:00,NA,yes
8.5,yes,$7.50,50%,?,1.30,02/02/2024,2024-03,2024-02-02T12:00:00+02:00,Lima,yes
"""
COMMANDS = ["cluster orders.csv -k 2", "prepare orders.csv --scale size=minmax"]


def cells(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


@pytest.mark.parametrize("command", [*COMMANDS, f"{COMMANDS[1]} --fit orders.csv"])
def test_text_files_get_the_cells_themselves(nearkin, command):
    Path("orders.csv").write_text(ORDERS)
    nearkin(f"{command} -o out.tsv")
    for written in (cells(nearkin(command).out), cells(Path("out.tsv").read_text(), "\t")):
        for before, after in zip(cells(ORDERS), written, strict=True):
            del before["size"]
            assert {name: after[name] for name in before} == before


@pytest.mark.parametrize("command", COMMANDS)
def test_typed_files_get_values_and_a_notice(nearkin, command):
    Path("orders.csv").write_text(ORDERS)
    notices = nearkin(f"{command} -o out.parquet").err
    assert 'columns "paid", "price", "share", "mass", "day", "month", "seen", "*", values' in notices
    assert '"yes" becomes "true"' in notices
    row = pl.read_parquet("out.parquet").row(0, named=True)
    assert (row["paid"], row["share"], row["day"]) == (True, 0.25, date(2024, 1, 31))


def test_plain_cells_need_no_notice(nearkin):
    Path("orders.csv").write_text(
        "size,paid,day,seen\n1.50,TRUE,2024-01-31,2024-01-31 10:00:00\n2,FALSE,2024-02-01,\nNA,TRUE,,\n"
    )
    assert nearkin(f"{COMMANDS[1]} -o out.xlsx").err == ""


def test_cells_that_would_be_misread_are_written_as_values(nearkin):
    Path("orders.csv").write_text("size;mass;balance\n1;1,250;-$5\n2;2,5;$7\n4;3,125;$9\n")
    run = nearkin(COMMANDS[1])
    assert run.table.drop("size").rows() == [(1.25, -5), (2.5, 7), (3.125, 9)]
    assert '"mass", "balance", values are written plainly, so "1,250" becomes "1.25"' in run.err
