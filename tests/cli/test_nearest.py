import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gower_calls import gower, gower_to

import nearkin as nk

PETS = "id,kind,mass,size\n" + "".join(
    f"p{n},{['cat', 'Dog', 'fish'][n % 3]},{n * n},{'SML'[n // 4]}\n" for n in range(12)
)


@pytest.fixture
def pets(nearkin):
    Path("pets.csv").write_text(PETS)
    return nk.read_table("pets.csv").drop("id")


def test_every_row_gets_its_neighbours(nearkin, pets):
    run = nearkin("nearest pets.csv -k 3")
    expected = gower(pets) + np.diag([np.inf] * 12)
    table = run.table
    assert table.columns == [
        *("query_row", "rank", "neighbor_row", "distance", "query_id", "neighbor_id", "columns_compared")
    ]
    assert table["query_row"].to_list() == np.repeat(range(1, 13), 3).tolist()
    assert table["neighbor_id"].to_list() == [f"p{row - 1}" for row in table["neighbor_row"]]
    np.testing.assert_allclose(table["distance"], np.sort(expected)[:, :3].ravel())
    np.testing.assert_allclose(table["distance"], expected[table["query_row"] - 1, table["neighbor_row"] - 1])
    assert run.err.count('note: left out column "id"') == 1


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("--row 9 --row 2", [9, 2]),
        ("--where id=p4", [5]),
        ("--where KIND=dog --where size=S", [2]),
        ("--where mass=49", [8]),
        ("--row 1 --row 2 --where kind=cat", [1]),
    ],
)
def test_chosen_rows_get_the_same_answers(nearkin, pets, options, rows):
    everything = nearkin("nearest pets.csv").table
    expected = pl.concat(everything.filter(query_row=row) for row in rows)
    assert nearkin(f"nearest pets.csv {options}").table.equals(expected)


def test_queries_from_a_file(nearkin, pets):
    Path("new.csv").write_text("Mass,note,KIND\n50,hello,DOG\n3,bye,cat\n")
    expected = gower_to(pets, {"mass": [50, 3], "kind": ["Dog", "cat"]})
    table = nearkin("nearest pets.csv --queries new.csv --ignore note -k 1").table
    assert (table["neighbor_row"] - 1).to_list() == expected.argmin(axis=1).tolist()
    assert (
        nearkin("nearest pets.csv --queries new.csv --ignore note -k 1 --row 2").table.rows()
        == table.rows()[1:]
    )
    assert '"note"' in nearkin("nearest pets.csv --queries new.csv").err


def test_a_made_up_row(nearkin, pets):
    table = nearkin("nearest pets.csv --like mass=50 --like kind=dog -k 1").table
    assert table.select("neighbor_row", "columns_compared").rows() == [(8, 2)]
    assert table["distance"][0] == pytest.approx(1 / 121 / 2)


def test_radius(nearkin, pets):
    table = nearkin("nearest pets.csv --radius 0.3").table
    assert len(table) == np.count_nonzero(gower(pets) <= 0.3) - 12
    assert "no neighbour" in nearkin("nearest pets.csv --radius 0 --row 1", width=80).out


def test_a_query_without_neighbours_is_announced(nearkin):
    Path("gaps.csv").write_text("x,y\n1,\n2,\n,5\n4,\n")
    run = nearkin("nearest gaps.csv -k 1")
    assert run.table["query_row"].to_list() == [1, 2, 4]
    assert "no neighbour for query row 3" in run.err


def test_the_default_k_suits_a_tiny_table(nearkin):
    Path("tiny.csv").write_text("x\n1.5\n2\n7\n")
    assert len(nearkin("nearest tiny.csv").table) == 6
    assert nearkin("nearest tiny.csv -k 5").status == 2


def test_column_options_overlay_a_schema_file(nearkin, pets):
    assert nearkin("schema pets.csv --kind size=nominal --weight mass=2 -o s.toml").status == 0
    table = nearkin("nearest pets.csv --schema s.toml --weight size=3 --ignore kind --row 1 -k 11").table
    expected = gower(pets, schema={"size": nk.Nominal(3), "mass": nk.Ratio(2), "kind": "ignore"})
    np.testing.assert_allclose(table["distance"], np.sort(expected[0, 1:]))
    assert table["query_id"][0] == "p0"


def test_another_measure_with_its_parameter(nearkin):
    Path("points.csv").write_text("x,y\n0,0\n3,4\n9,9\n")
    table = nearkin("nearest points.csv --metric minkowski --param p=3 --row 1 -k 1").table
    assert table["distance"][0] == pytest.approx(91 ** (1 / 3))
    assert "5.0000" in nearkin("nearest points.csv --metric euclidean --row 1", width=80).out


@pytest.mark.parametrize("width", [50, 80, 140])
def test_a_terminal_shows_the_query_with_its_neighbours(nearkin, width):
    best = nearkin("nearest penguins.csv --row 1").table.row(0, named=True)
    out = nearkin("nearest penguins.csv --row 1", width=width).out
    assert max(map(len, out.splitlines())) <= width
    assert f"{best['distance']:.4f}" in out
    assert re.search(rf"row {best['neighbor_row']} +\w+ \d+%", out)
    assert "3750 " in out
    assert re.search(r"\d\*", out)
    assert "Adelie*" not in out


def test_a_wide_table_shows_the_columns_that_matter(nearkin):
    values = np.random.default_rng(0).integers(10, 99, (30, 40))
    values[1] = values[0]
    values[1, 38] += 1
    pl.DataFrame(values, [f"c{n}" for n in range(40)]).write_csv("wide.csv")
    out = nearkin("nearest wide.csv --row 1 -k 1", width=80).out
    assert "c38 100%" in out
    assert "20 columns that matter less" in out


def test_a_terminal_says_what_it_leaves_out(nearkin):
    out = nearkin("nearest penguins.csv", width=80).out
    assert len(out.splitlines()) < 50
    assert "1,680 more rows" in out


def test_explain(nearkin):
    penguins = nk.load_penguins()
    table = nearkin("explain penguins.csv 1 9 --missing skip").table
    assert table["contribution"].sum() == pytest.approx(gower(penguins)[0, 8]) == table["distance"][0]
    assert table["share"].sum() == pytest.approx(1)
    assert table.filter(column="sex").row(0)[1:4] == ("male", None, None)
    lines = nearkin("explain penguins.csv 1 9 --missing skip", width=80).out.splitlines()
    assert lines[4].startswith(table.sort("share", nulls_last=True, descending=True)["column"][0])
    assert re.fullmatch(r"sex +male +· +not compared *", lines[-1])


def test_a_gap_is_shown_as_counted_at_the_average(nearkin):
    Path("boys.csv").write_text("sex,age\nmale,4\nmale,\nmale,44\nfemale,6\n")
    line = "nearest boys.csv --like sex=male --like age=5 -k 2"
    assert nearkin(line).table.select("neighbor_row", "distance").rows() == [
        (1, 1 / 80),
        (2, pytest.approx(41 / 240)),
    ]
    assert nearkin(line + " --missing skip").table["neighbor_row"].to_list() == [2, 1]
    out = nearkin(line, width=100).out
    assert 'age 100%  (no value in column "age": counted at the average)' in out
    assert "no difference" not in out
    assert (
        'row 2 has no value in column "age": counted at the average.'
        in nearkin("explain boys.csv 1 2", width=80).out
    )


def test_demo(nearkin):
    run = nearkin("demo")
    assert (run.status, run.err) == (0, "")
    assert nearkin("nearest penguins.csv --row 1", width=80).out in run.out


def test_explain_draws_its_shares(nearkin):
    run = nearkin("explain penguins.csv 1 200 --plot shares.svg")
    drawing = Path("shares.svg").read_text()
    assert f"distance of {run.table['distance'][0]:.4g}" in drawing
    assert "body_mass_g" in drawing


def test_explain_refuses_to_draw_a_measure_without_shares(nearkin):
    Path("points.csv").write_text("a,b\n1.5,3\n2.5,1\n4.5,9\n3.5,2\n")
    run = nearkin("explain points.csv 1 2 --metric mahalanobis --plot shares.png")
    assert "mahalanobis blends its columns" in run.err
    assert not Path("shares.png").exists()
