"""Each binned column's histogram with its cuts, coloured by class."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.base.faults import announce
from nearkin.base.wording import counted
from nearkin.preprocessing.bins import CutColumn
from nearkin.preprocessing.classes import Classes, classes_if_any
from nearkin.report.figures import PALETTE, colour, new_figure, plain, prepare_axes

MOST_PANELS = 24  # larger shows more columns, but the figure is taller and slower to draw
MOST_BARS = 60  # larger shows finer detail, but also more noise
MOST_TICKS = 8  # larger labels more of a column's values, but the labels may overlap
LABEL_ROOM = 0.03  # share of the axis between cuts' labels: larger avoids overlaps, but labels fewer


def plot_bins(columns: Sequence[CutColumn], y: Any = None) -> Figure:
    """A panel for each column. `y` holds the class of each row.

    Examples
    --------
    >>> from nearkin import Discretizer
    >>> table = {"mass": [1.0, 2.0, 7.0, 9.0]}
    >>> figure = plot_bins(Discretizer("kmeans", 2).fit(table).cut_columns(table), ["a", "a", "b", "b"])
    >>> figure.axes[0].get_title("left")
    'mass: 2 bins'
    """
    if len(columns) > MOST_PANELS:
        announce(f"the plot shows the first {MOST_PANELS} of the {len(columns):,} binned columns")
    columns = columns[:MOST_PANELS]
    classes = classes_if_any(y, len(columns[0].values))
    if y is not None and classes is None:
        announce("the plot is not coloured, because the target has too many values to be classes")
    names, groups = _groups(classes, len(columns[0].values))
    across = min(3, math.isqrt(len(columns) - 1) + 1)
    down = math.ceil(len(columns) / across)
    figure = new_figure(5.2 * across + 1.4 * bool(classes), 3.4 * down)
    for number, column in enumerate(columns, 1):
        bins = len(column.cuts) + 1
        title = f"{plain(column.name)}: {counted(bins, 'bin')}"
        axes = prepare_axes(figure.add_subplot(down, across, number), title)
        _draw_histogram(axes, column, groups)
        _draw_cuts(axes, column)
    if classes:
        keys = [Patch(color=colour(group)) for group in names]
        figure.legend(keys, list(names.values()), loc="outside right upper", frameon=False)
    return figure


def _groups(classes: Classes | None, rows: int) -> tuple[dict[int, str], NDArray[np.intp]]:
    """A name for each colour, and each row's colour. Gaps, and the rarest of too many classes, are grey."""
    if classes is None:
        return {}, np.zeros(rows, np.intp)
    sizes = np.bincount(classes.codes + 1, minlength=len(classes.names) + 1)[1:]
    shown = np.sort(np.argsort(-sizes, kind="stable")[: len(PALETTE)])
    colours = np.full(len(sizes) + 1, -1)
    colours[shown] = np.arange(len(shown))
    names = {group: plain(classes.names[code]) for group, code in enumerate(shown)}
    if sizes[shown].sum() < rows:
        names[-1] = "other" if len(shown) < len(sizes) else "no class"
    return names, colours[classes.codes]


def _draw_histogram(axes: Axes, column: CutColumn, groups: NDArray[np.intp]) -> None:
    is_known = ~np.isnan(column.values)
    values, groups = column.values[is_known], groups[is_known]
    if not len(values):
        return
    distinct = np.unique(values)
    bars = _bar_edges(distinct, len(values))
    below = np.zeros(len(bars) - 1)
    for group in np.unique(groups).tolist():
        above = below + np.histogram(values[groups == group], bars)[0]
        axes.stairs(above, bars, baseline=below, fill=True, color=colour(group))
        below = above
    axes.set_ylabel("rows")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if column.spell is not None:
        # Ticks go on values that occur. One in between may be no level, or a date with a time of day.
        ticks = distinct
        if len(distinct) > MOST_TICKS:
            ticks = np.unique(distinct[np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], 4))])
        axes.set_xticks(ticks, [plain(column.spell(tick)) for tick in ticks], rotation=20, ha="right")


def _bar_edges(distinct: Floats, rows: int) -> Floats:
    """Edges of equal bars, each a whole number of the data's steps, or rounded data would look jagged."""
    span = distinct[-1] - distinct[0]
    step = np.diff(distinct).min() if span else max(1.0, abs(distinct[0]) / 1000)
    wanted = span / min(MOST_BARS, max(20, 2 * math.isqrt(rows)))
    width = step * max(1, math.ceil(wanted / step)) if wanted < 100 * step else wanted
    edges: Floats = distinct[0] - step / 2 + width * np.arange((span + step / 2) // width + 2)
    return edges


def _draw_cuts(axes: Axes, column: CutColumn) -> None:
    axes.vlines(column.cuts, 0, 1, transform=axes.get_xaxis_transform(), color="black", linewidth=0.9)
    low, high = axes.get_xlim()
    labelled: dict[float, str] = {}
    for cut, text in zip(column.cuts.tolist(), column.cut_texts, strict=True):
        if cut - next(reversed(labelled), -math.inf) > LABEL_ROOM * (high - low):
            labelled[cut] = plain(text)
    top = axes.secondary_xaxis("top")
    top.set_xticks(list(labelled), list(labelled.values()), fontsize=8, rotation=45, ha="left")
    top.spines["top"].set_visible(False)
