"""Pictures of a matrix and of one distance. Each returns a Matplotlib figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from nearkin.base.arrays import Floats
from nearkin.report.figures import PALETTE, figure_of, plain, prepare_axes

MOST_CELLS = 1200  # along a side of a heat map: larger shows finer detail, but draws more slowly
MOST_TICKS = 40  # larger labels every row of bigger matrices, but the labels may overlap
MOST_BARS = 25  # larger shows more columns, but makes a taller figure


def heat_map(
    matrix: ArrayLike,
    labels: Sequence[Any] | None = None,
    *,
    column_labels: Sequence[Any] | None = None,
    is_similarity: bool = False,
    title: str = "",
    axes: Axes | None = None,
) -> Figure:
    """Draw a matrix, darker for rows more alike, and red where a pair has no value.

    Parameters
    ----------
    matrix : 2-D array
        Distances, or similarities if `is_similarity`. A large one is averaged down to fit.
    labels, column_labels : sequences, optional
        Names of the rows and columns; by default their numbers from 1. A square matrix takes
        `labels` for both.

    Examples
    --------
    >>> heat_map([[0, 1], [1, 0]], ["a", "b"]).axes[0].get_yticklabels()[1].get_text()
    'b'
    """
    values = np.asarray(matrix)
    if values.ndim != 2 or not values.size:
        raise ValueError(f"matrix has shape {values.shape}; a heat map needs rows and columns")
    height, width = values.shape
    axes = prepare_axes(axes, title, (6.8, 5.8))
    image = axes.imshow(
        _shrink(values),
        cmap="YlGnBu" if is_similarity else "YlGnBu_r",
        extent=(-0.5, width - 0.5, height - 0.5, -0.5),
        aspect="auto",
    )
    image.set_cmap(image.get_cmap().with_extremes(bad="#d55e00"))
    axes.figure.colorbar(image, ax=axes, label="similarity" if is_similarity else "distance")
    if column_labels is None and height == width:
        column_labels = labels
    _name_ticks(axes.yaxis, labels, height)
    _name_ticks(axes.xaxis, column_labels, width)
    axes.tick_params("x", labelrotation=90)
    return figure_of(axes)


def _shrink(values: NDArray[Any]) -> Floats:
    """Means over blocks of cells, a strip at a time, so that a large matrix is never copied."""
    rows, columns = (np.linspace(0, size, min(size, MOST_CELLS) + 1).astype(int) for size in values.shape)
    means = np.empty((len(rows) - 1, len(columns) - 1))
    for position, strip in enumerate(np.split(values, rows[1:-1])):
        known = np.isfinite(strip)
        totals = np.add.reduceat(strip.sum(axis=0, where=known, dtype=float), columns[:-1])
        with np.errstate(invalid="ignore"):
            means[position] = totals / np.add.reduceat(known.sum(axis=0), columns[:-1])
    return means


def _name_ticks(axis: Axis, labels: Sequence[Any] | None, count: int) -> None:
    if labels is not None and len(labels) != count:
        raise ValueError(f"{len(labels)} labels were given for {count} rows or columns; give one for each")
    positions = range(count) if count <= MOST_TICKS else np.linspace(0, count - 1, 11).astype(int).tolist()
    names = [plain(position + 1 if labels is None else labels[position]) for position in positions]
    axis.set_ticks(positions, names, fontsize=8)


def explanation_bars(contributions: Mapping[Any, float], *, axes: Axes | None = None) -> Figure:
    """Draw each column's part of one distance, largest first.

    Examples
    --------
    >>> explanation_bars({"mass": 0.1, "island": 0.25}).axes[0].get_title("left")
    'What makes up the distance of 0.35'
    """
    parts = sorted(contributions.items(), key=lambda part: -abs(part[1]))
    if len(parts) > MOST_BARS:
        parts, rest = parts[: MOST_BARS - 1], parts[MOST_BARS - 1 :]
        parts.append((f"{len(rest):,} other columns", sum(value for _, value in rest)))
    values = [value for _, value in parts]
    title = f"What makes up the distance of {sum(values):.4g}"
    axes = prepare_axes(axes, title, (6.4, 1.3 + 0.28 * len(parts)))
    bars = axes.barh(range(len(parts)), values, color=PALETTE[0])
    axes.bar_label(bars, fmt="{:.3g}", padding=3, fontsize=9)
    axes.set_yticks(range(len(parts)), [plain(name) for name, _ in parts])
    axes.set_xlabel("part of the distance")
    axes.margins(x=0.15)
    if not any(values):
        axes.set_xlim(0, 1)
    axes.invert_yaxis()
    return figure_of(axes)
