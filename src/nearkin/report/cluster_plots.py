"""Pictures of a clustering. `clusters` holds each row's cluster number, or -1 for none."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.base.arrays import Floats, Integers
from nearkin.report.figures import GREY, PALETTE, colour, figure_of, plain, prepare_axes
from nearkin.report.plots import MOST_TICKS, heat_map
from nearkin.report.scaling import classical_scaling

MOST_NAMED_CLUSTERS = 20  # larger labels more clusters, but crowds the picture
MOST_LEAVES = 30  # larger shows more merges, but the labels may overlap
RING_SPACING = 0.07  # share of the map: larger keeps medoids' labels apart, but further from their rows
POINTS_PER_PROFILE = 150  # larger gives smoother outlines, but draws more slowly


def cluster_map(
    distances: Floats, clusters: Integers, medoids: Integers, title: str, axes: Axes | None = None
) -> Figure:
    """Rows on a plane by classical scaling. The rows at `medoids` carry their cluster's number."""
    axes = prepare_axes(axes, title)
    points, shares = classical_scaling(distances)
    x, y = points.T
    size = np.clip(4000 / len(points), 7, 40)
    if (is_outside := clusters < 0).any():
        axes.scatter(x[is_outside], y[is_outside], size, GREY, marker="x", lw=0.7, label="in no cluster")
    colours = [colour(cluster) for cluster in clusters[~is_outside]]
    axes.scatter(x[~is_outside], y[~is_outside], size, colours, alpha=0.75, linewidths=0)
    sizes = np.bincount(clusters[~is_outside])
    named = sorted(medoids, key=lambda row: -sizes[clusters[row]])[:MOST_NAMED_CLUSTERS]
    places = _keep_apart(points[named], RING_SPACING * float(np.ptp(points, axis=0).max()))
    axes.update_datalim(places)
    for row, place in zip(named, places, strict=True):
        hue = colour(clusters[row])
        axes.plot([x[row], place[0]], [y[row], place[1]], color=hue, linewidth=1)
        ring = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": hue, "lw": 1.8}
        axes.text(place[0], place[1], str(clusters[row]), ha="center", va="center", fontsize=8, bbox=ring)
    if named:
        axes.scatter([], [], s=70, c="white", edgecolors="black", label="a cluster's medoid")
    axes.legend(loc="upper right", bbox_to_anchor=(1, -0.07), ncols=2, fontsize=8, frameon=False)
    axes.set_xlabel(f"first axis ({shares[0]:.0%} of the spread)", loc="left")
    axes.set_ylabel(f"second axis ({shares[1]:.0%})", loc="bottom")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[])
    axes.margins(0.08)
    return figure_of(axes)


def _keep_apart(points: Floats, spacing: float) -> Floats:
    """Places for labels: each point moves out along a spiral until it is `spacing` from the earlier ones."""
    turns = np.arange(400)
    directions = np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])  # 2.4 is the golden angle
    spiral = 0.4 * spacing * np.sqrt(turns)[:, None] * directions
    places = points.copy()
    for position in range(1, len(places)):
        tries = places[position] + spiral
        is_clear = (np.hypot(*(tries[:, None] - places[:position]).T) >= spacing).all(axis=0)
        places[position] = tries[is_clear.argmax()]
    return places


def silhouette_profile(
    silhouettes: Floats, clusters: Integers, title: str, axes: Axes | None = None
) -> Figure:
    """Each cluster's silhouettes from best to worst. Rows whose silhouette is NaN are left out."""
    axes = prepare_axes(axes, title)
    is_scored = ~np.isnan(silhouettes)
    silhouettes, clusters = silhouettes[is_scored], clusters[is_scored]
    sizes = np.bincount(clusters)
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(MOST_NAMED_CLUSTERS, np.count_nonzero(sizes))])
    # A floor on the height keeps small clusters, and their labels, visible.
    heights = np.maximum(sizes[shown] / sizes[shown].sum(), 0.05)
    tops = np.cumsum(heights + 0.02) - heights
    for cluster, top, height in zip(shown, tops, heights, strict=True):
        values = np.sort(silhouettes[clusters == cluster])[::-1]
        values = values[np.linspace(0, len(values) - 1, min(len(values), POINTS_PER_PROFILE)).astype(int)]
        edges = np.linspace(top, top + height, len(values) + 1)
        axes.stairs(
            values,
            edges,
            orientation="horizontal",
            fill=True,
            antialiased=True,
            snap=False,
            color=colour(cluster),
        )
    axes.set_yticks(tops + heights / 2, [str(cluster) for cluster in shown])
    axes.axvline(0, color="black", linewidth=0.6)
    mean = float(silhouettes.mean())
    axes.axvline(mean, color="black", linestyle="--", linewidth=1, label=f"mean {mean:z.2f}")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), fontsize=9, frameon=False)
    is_partial = len(shown) < np.count_nonzero(sizes)
    axes.set_ylabel(f"cluster (the {len(shown)} largest)" if is_partial else "cluster")
    axes.set(xlabel="silhouette", xlim=(min(-0.1, silhouettes.min() - 0.05), 1))
    axes.invert_yaxis()
    return figure_of(axes)


def cluster_heat_map(
    distances: Floats, clusters: Integers, names: Sequence[Any], title: str, axes: Axes | None = None
) -> Figure:
    """The matrix with its rows in cluster order, and the most central rows of each cluster first."""
    spread = (distances * (clusters[:, None] == clusters)).sum(axis=1)
    order = np.lexsort((spread, clusters, clusters < 0))
    axes = prepare_axes(axes, title)
    heat_map(distances[np.ix_(order, order)], [names[row] for row in order], title=title, axes=axes)
    numbers, starts, sizes = np.unique(clusters[order], return_index=True, return_counts=True)
    for number, start, size in zip(numbers, starts - 0.5, sizes, strict=True):
        strip = axes.axvspan(start, start + size, -0.03, -0.005, color=colour(number), lw=0, clip_on=False)
        strip.set_in_layout(False)
    is_wide = sizes >= len(order) / 35
    ticks = (starts - 0.5 + sizes / 2)[is_wide], [str(n) if n >= 0 else "none" for n in numbers[is_wide]]
    axes.set_xticks(*ticks, fontsize=9)
    axes.tick_params("x", labelrotation=0, length=0, pad=12)
    axes.set_xlabel("cluster")
    if len(order) > MOST_TICKS:
        axes.set_yticks(*ticks, fontsize=9)
        axes.set_ylabel("cluster")
    return figure_of(axes)


def dendrogram(
    linkage: Floats, clusters: Integers, name_of: Callable[[int], Any], axes: Axes | None = None
) -> Figure:
    """The last merges of a SciPy linkage matrix. A collapsed branch is labelled with its number of rows."""
    count = len(linkage) + 1
    first_drawn = 2 * count - min(count, MOST_LEAVES)
    title = f"Dendrogram: the last {MOST_LEAVES - 1} merges" if count > MOST_LEAVES else "Dendrogram"
    axes = prepare_axes(axes, title)
    leaves: list[tuple[str, int]] = []

    def draw(node: int) -> tuple[float, float, int]:
        """Draw a branch; return its place, its height, and its cluster or -1 if it has several."""
        if node < max(first_drawn, count):
            row = node
            while row >= count:
                row = int(linkage[row - count, :2].min())
            name = plain(name_of(row)) if node < count else f"{linkage[node - count, 3]:,.0f} rows"
            leaves.append((name, clusters[row]))
            return len(leaves) - 1, 0, clusters[row]
        left, right, height, _ = linkage[node - count]
        (y1, x1, cluster), (y2, x2, other) = draw(int(left)), draw(int(right))
        cluster = cluster if cluster == other else -1
        axes.plot([x1, height, height, x2], [y1, y1, y2, y2], color=colour(cluster), linewidth=1.3)
        return (y1 + y2) / 2, height, cluster

    draw(2 * count - 2)
    axes.set_yticks(range(len(leaves)), [name for name, _ in leaves], fontsize=8)
    for label, (_, cluster) in zip(axes.get_yticklabels(), leaves, strict=True):
        label.set_color(colour(cluster))
    axes.set(xlabel="distance at which groups merge", xlim=(0, None), ylim=(len(leaves), -1))
    return figure_of(axes)


def choice_curve(
    counts: Integers, scores: Floats, shuffled: Floats, chosen: int, axes: Axes | None = None
) -> Figure:
    """The mean silhouette for each number of clusters, beside that of column-shuffled data."""
    axes = prepare_axes(axes, "Choosing the number of clusters")
    axes.plot(counts, scores, "o-", color=PALETTE[0], label="the data")
    if not np.isnan(shuffled).all():
        axes.plot(counts, shuffled, "s--", color=GREY, label="each column shuffled")
    axes.axvline(chosen, color="black", linestyle=":", linewidth=1, label=f"chosen: {chosen}")
    axes.set(xlabel="number of clusters", ylabel="mean silhouette", xticks=counts[:: len(counts) // 20 + 1])
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1)
    axes.legend(fontsize=9, frameon=False)
    return figure_of(axes)
