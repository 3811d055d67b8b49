"""nearkin prepare"""

import io

import polars as pl
import pytest
from typer.testing import CliRunner

import nearkin as nk
from nearkin.cli.app import app
from nearkin.report.bins import plot_bins


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "known.csv").write_text(
        "mass,age,pet,state\n1,10,cat,well\n2,20,dog,well\n8,30,eel,ill\n9,50,,ill\n,,cat,well\n"
    )
    (tmp_path / "new.csv").write_text("pet,age,mass\ndog,90,100\nfox,0,4\n")
    nk.load_penguins().write_csv(tmp_path / "penguins.csv")
    return tmp_path


def run(arguments):
    return CliRunner().invoke(app, ["prepare", *arguments.split()])


def test_steps_are_chained_and_reported():
    result = run(
        "known.csv --bin mass=entropy --encode mass=thermometer --scale age=minmax:-1,1 "
        "--encode pet=binary --target state"
    )
    assert result.stdout.splitlines() == [
        "mass>=1,age,pet_bit1,pet_bit0,state",
        "0,-1.0,0,0,well",
        "0,-0.5,0,1,well",
        "1,0.0,1,0,ill",
        "1,1.0,,,ill",
        ",,0,0,well",
    ]
    report = [" ".join(line.split()) for line in result.stderr.splitlines()]
    assert {"bin values rows ill well", "0 < 5 2 0 2", "age: minmax, (x - 10) / 40 * 2 - 1", "eel 10"} <= set(
        report
    )


def test_one_table_is_fitted_and_another_prepared():
    steps = "new.csv --fit known.csv --target state --bin mass=gini --labels"
    steps += " --scale age=minmax --encode pet=onehot"
    refused = run(steps)
    assert refused.exit_code == 2
    assert 'new.csv, column "pet", row 2: "fox" is not one of the levels' in refused.stderr
    table = pl.read_csv(io.StringIO(run(f"{steps} --allow-unseen").stdout))
    assert table.select("mass", "age", "pet_dog").rows() == [(">= 5", 2.0, 1), ("< 5", -0.25, 0)]


def test_a_bin_with_no_fitted_row_still_has_its_bit():
    result = run("known.csv --bin mass=edges:3,5 --encode mass=onehot")
    assert result.stdout.startswith("mass_0,mass_1,mass_2,age")


def test_a_star_takes_the_columns_that_suit_and_are_free(folder):
    result = run(
        "penguins.csv --scale *=zscore --encode *=onehot --bin year=uniform:2 "
        "--target species --ignore sex -o out.parquet"
    )
    assert result.exit_code == 0
    table = pl.read_parquet(folder / "out.parquet")
    assert table["body_mass_g"].std(ddof=0) == pytest.approx(1)
    assert {"species", "sex", "island_Dream", "year_0", "year_1"} <= set(table.columns)


def test_the_plot_is_written(folder):
    assert run("penguins.csv --bin body_mass_g=mdlp --target species --plot cuts.png").exit_code == 0
    assert (folder / "cuts.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_shows_the_cuts_and_every_row_by_class():
    table = nk.load_penguins()
    fitted = nk.Discretizer("mdlp", columns=["body_mass_g"]).fit(table, table["species"])
    figure = plot_bins(fitted.cut_columns(table), table["species"])
    axes = figure.axes[0]
    assert [line[0, 0] for line in axes.collections[0].get_segments()] == [4087.5, 4325, 4825]
    bars = [patch.get_data() for patch in axes.patches]
    assert [(bar.values - bar.baseline).sum() for bar in bars] == [151, 68, 123]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Adelie", "Chinstrap", "Gentoo"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "say what to do"),
        ("--bin mas=uniform", 'did you mean "mass"'),
        ("--bin mass=uniform:x", "write it like quantile:4"),
        ("--bin mass=mdlp:3", "chooses the number"),
        ("--bin mass=mdlp", "--target"),
        ("--bin mass=edges:5,3", "rising"),
        ("--scale pet=zscore", "it is nominal"),
        ("--scale age=robust:2", "the forms with details"),
        ("--scale age=zscore --encode age=onehot", "both scaled and encoded"),
        ("--encode pet=thermometer", "--kind pet=ordinal"),
        ("--encode pet=hot", '"onehot"'),
        ("--scale age=log --plot cuts.png", "needs --bin"),
        ("--scale age=log -o known.csv", "known.csv"),
    ],
)
def test_bad_input(arguments, message):
    result = run(f"known.csv {arguments}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
