import importlib
import sys

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist

from nearkin.report import cluster_plots, figures
from nearkin.report.plots import explanation_bars, heat_map
from nearkin.report.scaling import classical_scaling

AWKWARD = ["$5 to $10", r"$\notacommand$", "line\nbreak\x1b[31m", "x" * 500]


def tick_texts(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_classical_scaling_recovers_points_on_a_plane():
    points = np.random.default_rng(0).normal(size=(30, 2)) * [3e200, 1e200]
    found, shares = classical_scaling(cdist(points / 1e200, points / 1e200) * 1e200)
    np.testing.assert_allclose(pdist(found / 1e200), pdist(points / 1e200), rtol=1e-9)
    assert shares[0] > shares[1]
    assert shares.sum() == pytest.approx(1)


def test_classical_scaling_of_equal_rows_is_one_point():
    assert not classical_scaling(np.zeros((3, 3)))[0].any()


def test_heat_map_averages_a_large_matrix_and_skips_gaps():
    matrix = np.repeat(np.arange(1200.0), 2)[:, None] * np.ones(3)
    matrix[0, 0] = matrix[:2, 1] = np.nan
    drawn = heat_map(matrix).axes[0].images[0].get_array()
    assert drawn.shape == (1200, 3)
    assert drawn[:, 0].tolist() == list(range(1200))
    assert drawn.mask.sum() == 1


@pytest.mark.parametrize(
    "draw", [lambda: heat_map(np.eye(4), AWKWARD), lambda: explanation_bars(dict.fromkeys(AWKWARD, 0.1))]
)
@pytest.mark.filterwarnings("error")
def test_users_text_is_not_a_formula(draw):
    figure = draw()
    assert figures.png_bytes(figure).startswith(b"\x89PNG")
    texts = tick_texts(figure.axes[0].yaxis)
    assert texts[0] == r"\$5 to \$10"
    assert all(text.isprintable() and len(text) < 32 for text in texts)


def test_bars_of_many_columns_still_sum_to_the_distance():
    axes = explanation_bars({column: column / 100 for column in range(100)}).axes[0]
    assert sum(bar.get_width() for bar in axes.patches) == pytest.approx(49.5)
    assert tick_texts(axes.yaxis)[::24] == ["99", "76 other columns"]


def test_dendrogram_accounts_for_every_row():
    tree = linkage(np.random.default_rng(0).normal(size=(300, 2)), "average")
    figure = cluster_plots.dendrogram(tree, fcluster(tree, 3, "maxclust") - 1, lambda row: f"r{row}")
    leaves = tick_texts(figure.axes[0].yaxis)
    assert len(leaves) == 30
    assert sum(int(leaf.split()[0]) if leaf.endswith("rows") else 1 for leaf in leaves) == 300


def test_save_figure_goes_by_extension_and_spares_inputs(tmp_path):
    figure, path = heat_map(np.eye(2)), tmp_path / "map.svg"
    figures.save_figure(figure, path)
    assert "<svg" in path.read_text()
    with pytest.raises(ValueError, match="is an input"):
        figures.save_figure(figure, path, inputs=[path])
    with pytest.raises(ValueError, match=r"\.png"):
        figures.save_figure(figure, tmp_path / "map.csv")


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for name in ("nearkin.report", "nearkin.report.plots"):
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ImportError, match=r"nearkin\[plot\]"):
        importlib.import_module("nearkin.report.plots")
