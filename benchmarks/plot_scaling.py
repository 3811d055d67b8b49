"""Draws time against table size for a mixed search: python -m benchmarks.plot_scaling"""

from pathlib import Path

from matplotlib.figure import Figure
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import nearkin as nk
from benchmarks.data import mixed_table, one_hot
from benchmarks.harness import best_time, timed
from benchmarks.suites.search import by_full_scan, faiss_gower

SIZES = (1000, 4000, 16_000, 64_000, 250_000, 1_000_000)
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "scaling.png"
COLOURS = ("#d55e00", "#cc79a7", "#009e73", "#56b4e9", "#0072b2")


def seconds(rows):
    """For the 5 nearest of every row. The slow routes are timed on a sample of the queries."""
    table = mixed_table(rows)
    flat, index = one_hot(table), by_full_scan(lambda: nk.Index(table))()

    def sampled(pairs, search):
        asked = min(rows, max(64, pairs // rows))
        return best_time(search(asked))[0] * rows / asked

    def scanning(asked):
        return by_full_scan(lambda: index.nearest(index.rows(slice(asked)), 6))

    building, tree = timed(lambda: cKDTree(flat))
    brute = NearestNeighbors(metric="cityblock", algorithm="brute").fit(flat)
    return {
        "FAISS, METRIC_GOWER": sampled(3 * 10**7, lambda asked: faiss_gower(table[:asked], table, 6)),
        "scikit-learn, one-hot": sampled(10**8, lambda asked: lambda: brute.kneighbors(flat[:asked], 6)),
        "cKDTree, one-hot": building
        + sampled(5 * 10**8, lambda asked: lambda: tree.query(flat[:asked], 6, p=1, workers=2)),
        "nearkin, full scan": sampled(2 * 10**9, scanning),
        "nearkin": best_time(lambda: nk.nearest(table))[0],
    }


def main():
    results = [seconds(rows) for rows in SIZES]
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, colour in zip(results[0], COLOURS, strict=True):
        times = [result[name] for result in results]
        axes.loglog(SIZES, times, marker="o", markersize=4, color=colour, label=name)
        print(name, *(f"{time:.3g}" for time in times))
    axes.set(xlabel="rows", ylabel="seconds", title="The 5 nearest of every row: 8 numbers and 6 categories")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    main()
