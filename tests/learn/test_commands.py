"""nearkin classify and nearkin cluster"""

import io

import numpy as np
import polars as pl
import pytest

import nearkin as nk
from nearkin.cli import main


@pytest.fixture
def run(capsys, penguins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    penguins.write_csv("penguins.csv")

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        output = capsys.readouterr()
        assert stop.value.code == status, output.err
        return output

    return run


def table_in(output):
    return pl.read_csv(io.StringIO(output.out))


def test_cluster_pipes_the_table_and_tells_the_rest(run, penguins):
    output = run("cluster penguins.csv -k 3")
    assert table_in(output).columns == [*penguins.columns, "cluster"]
    assert table_in(output)["cluster"].to_list() == nk.cluster(penguins, 3).labels.tolist()
    assert "rows 4, 272" in output.err


def test_cluster_writes_files_and_keeps_an_existing_cluster_column(run, tmp_path):
    assert "Cluster 0:" in run("cluster penguins.csv --method dbscan -o once.csv --report page.html").out
    assert "Clusters of penguins.csv" in (tmp_path / "page.html").read_text()
    assert table_in(run("cluster once.csv -k 2 --ignore cluster")).columns[-2:] == ["cluster", "cluster_2"]


def test_cross_validation(run):
    output = run("classify penguins.csv --target species")
    confusion = table_in(output)
    assert confusion["rows"].to_list() == [152, 68, 124]
    counts = confusion.select("^as .*$").to_numpy()
    assert np.trace(counts) / 344 > 0.97
    assert f"accuracy           {np.trace(counts) / 344:.3f}" in output.err
    assert f"balanced accuracy  {np.mean(np.diag(counts) / [152, 68, 124]):.3f}" in output.err
    assert "0.442 (always answering Adelie)" in output.err


@pytest.mark.parametrize("options", ["", "--weight coin=100", "--kind coin=nominal"])
def test_the_target_is_never_a_feature(run, options):
    rng = np.random.default_rng(0)
    pl.DataFrame({"x": rng.normal(size=400), "coin": rng.choice(["h", "t"], 400)}).write_csv("coins.csv")
    assert table_in(run(f"classify coins.csv --target coin {options}"))["recall"].mean() < 0.6


def test_predictions_name_the_voters_by_their_rows_in_the_file(run, penguins):
    queries = penguins[::7].drop("sex")
    queries.write_csv("new.csv")
    output = run("classify penguins.csv --target sex --queries new.csv -k 3")
    predictions, known = table_in(output), penguins.drop_nulls("sex")
    assert "left out rows 4, 9" in output.err
    expected = nk.KNeighborsClassifier(3).fit(known.drop("sex"), known["sex"]).predict(queries)
    assert predictions["prediction"].to_list() == expected.tolist()
    assert (
        predictions["neighbor3_class"].to_list()
        == penguins["sex"][predictions["neighbor3_row"] - 1].to_list()
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("cluster penguins.csv", "shuffled"),
        ("classify penguins.csv --target species", "as Gentoo"),
        ("classify penguins.csv --target species --queries penguins.csv", "row 1: Adelie"),
    ],
)
def test_a_terminal_gets_words(run, monkeypatch, line, words):
    monkeypatch.setattr("nearkin.cli.output.is_terminal", lambda: True)
    assert words in run(line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify penguins.csv --target specis", 'did you mean "species"'),
        ("classify penguins.csv --target sex -k 300", "-k is 300"),
        ("cluster penguins.csv --method ward", "needs Euclidean"),
        ("cluster penguins.csv --eps 0.1", "--eps does not apply"),
        ("cluster penguins.csv -o penguins.csv", "is an input"),
        ("cluster penguins.csv --report page.txt", ".html"),
    ],
)
def test_bad_input_exits_with_a_message(run, line, message):
    assert message in run(line, status=2).err


@pytest.mark.parametrize("queries", ["", "--queries table.csv"])
def test_a_quantity_is_refused_as_a_target_unless_it_is_declared(run, queries):
    rng = np.random.default_rng(0)
    codes = np.arange(400) % 40
    columns = {"x": rng.random(400), "price": 300 + 7 * codes, "mass": codes / 3, "label": codes}
    pl.DataFrame(columns).write_csv("table.csv")
    for target in "price", "mass":
        message = run(f"classify table.csv --target {target} {queries}", status=2).err
        assert f'column "{target}" is a quantity with 40 values, not classes' in message
        assert f"--kind {target}=nominal" in message
    for target in "price --kind price=nominal", "label":
        assert len(table_in(run(f"classify table.csv --target {target} {queries}"))) == (
            400 if queries else 40
        )
