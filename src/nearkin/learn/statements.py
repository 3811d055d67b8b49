"""What sets each cluster apart, and whether the clusters only restate a categorical column."""

from collections.abc import Callable, Container, Hashable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.wording import printable

MOST_STATEMENTS = 4  # larger says more about each cluster, but takes longer to read
LEAST_CONTRAST = 0.2  # between the shares inside and outside: larger gives fewer, clearer statements
LONGEST_VALUE = 60  # larger cuts fewer values short, but makes longer lines
# The ranges tried for an ordered column, as quantiles of the cluster; None leaves that end open.
TAILS = (0, 0.02, 0.05, 0.1, 0.2)  # more tails find ranges that fit better, but take longer
RANGES = [ends for tail in TAILS for ends in ((tail, None), (None, 1 - tail))] + [(0, 1), (0.05, 0.95)]
LEAST_ROWS_FOR_A_RANGE = 8  # larger avoids ranges that fit by chance, but says less of small clusters
LEAST_RESTATED = 0.9  # larger gives fewer false warnings of restated columns, but misses more
COLUMNS_TO_COMBINE = 6  # larger finds more restated columns, but the sets to try grow with the cube


class Feature(NamedTuple):
    """A column as numbers, with NaN for a gap. `decode` turns a number back into the user's value."""

    name: Hashable
    values: Floats
    is_ordered: bool
    decode: Callable[[float], Any]


class Statement(NamedTuple):
    """A statement about a column, and the shares of a cluster's rows and of the others that it fits."""

    column: Hashable
    statement: str
    inside: float
    outside: float

    @property
    def shares(self) -> str:
        return f"{percent(self.inside)} of its rows, {percent(self.outside)} of the others"

    def __str__(self) -> str:
        return f"{printable(self.column)} {self.statement} ({self.shares})"


def percent(share: float) -> str:
    """A share that reads 0% or 100% only if it is exactly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def show(value: Any) -> str:
    """A cell's value in a sentence."""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    text = printable(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"


def find_statements(
    features: Iterable[Feature], labels: Integers, first: Container[Hashable]
) -> list[list[Statement]]:
    """For each cluster, the statements that best tell it from the rest. Columns in `first` come first."""
    found: list[list[Statement]] = [[] for _ in range(labels.max() + 1)]
    for feature in features:
        for cluster, statement in _best_statements(feature, labels):
            found[cluster].append(statement)

    def rank(statement: Statement) -> tuple[bool, float]:
        return statement.column not in first, statement.outside - statement.inside

    return [sorted(statements, key=rank)[:MOST_STATEMENTS] for statements in found]


def _best_statements(feature: Feature, labels: Integers) -> Iterable[tuple[int, Statement]]:
    """Each cluster's best statement about one column, if it has one that is good enough."""
    # A statement covers a run of the sorted distinct values, so its rows can be counted by bisection.
    is_known = ~np.isnan(feature.values)
    levels, codes, counts = np.unique(feature.values[is_known], return_inverse=True, return_counts=True)
    if len(levels) < 2:
        return
    keys = np.sort(labels[is_known] * len(levels) + codes)
    starts = np.searchsorted(keys, np.arange(labels.max() + 2) * len(levels))
    sizes, last = np.diff(starts), len(levels) - 1
    if feature.is_ordered and len(levels) > 2:
        present = np.flatnonzero(sizes)

        def level_at(quantile: float | None, open_end: int) -> Integers:
            if quantile is None:
                return np.full(len(present), open_end)
            places = starts[present] + (quantile * (sizes[present] - 1)).round().astype(int)
            return np.asarray(keys[places] % len(levels))

        clusters = np.tile(present, len(RANGES))
        lows = np.concatenate([level_at(low, 0) for low, _ in RANGES])
        highs = np.concatenate([level_at(high, last) for _, high in RANGES])
        # A few rows lie in some narrow range by chance.
        is_fair = (sizes[clusters] >= LEAST_ROWS_FOR_A_RANGE) | (lows == 0) | (highs == last)
        clusters, lows, highs = clusters[is_fair], lows[is_fair], highs[is_fair]
    else:
        clusters, lows = np.divmod(np.unique(keys[starts[0] :]), len(levels))
        highs = lows

    offsets, below = clusters * len(levels), np.append(0, np.cumsum(counts))
    hits = np.searchsorted(keys, offsets + highs + 1) - np.searchsorted(keys, offsets + lows)
    with np.errstate(invalid="ignore"):
        inside = hits / sizes[clusters]
        outside = (below[highs + 1] - below[lows] - hits) / (len(keys) - sizes[clusters])
    order = np.argsort(outside - inside, kind="stable")
    for best in order[np.unique(clusters[order], return_index=True)[1]]:
        if inside[best] - outside[best] >= LEAST_CONTRAST:
            low, high = (show(feature.decode(float(levels[end]))) for end in (lows[best], highs[best]))
            if lows[best] == highs[best]:
                words = f"is {low}"
            elif lows[best] == 0:
                words = f"is low, at most {high}"
            elif highs[best] == last:
                words = f"is high, at least {low}"
            else:
                words = f"is from {low} to {high}"
            yield clusters[best], Statement(feature.name, words, float(inside[best]), float(outside[best]))


def restated_columns(features: Iterable[Feature], labels: Integers) -> tuple[tuple[Hashable, ...], float]:
    """The fewest categorical columns that nearly always decide a row's cluster, and how often they do."""
    is_clustered = labels >= 0
    labels = labels[is_clustered]
    # With many small categories, any clustering would seem to restate them.
    most_cells = min(4 * (int(labels.max(initial=0)) + 1), len(labels) // 3)
    codes = {}
    for feature in features:
        values = feature.values[is_clustered]
        levels = np.unique(values[~np.isnan(values)])
        if 2 <= len(levels) <= (2 if feature.is_ordered else most_cells):
            codes[feature.name] = np.where(np.isnan(values), -1, np.searchsorted(levels, values))

    def predictive_power(names: tuple[Hashable, ...]) -> tuple[float, float]:
        """Goodman and Kruskal's λ, and the accuracy, of guessing a row's cluster from these columns."""
        columns = np.array([codes[name] for name in names])
        is_known = (columns >= 0).all(axis=0)
        if is_known.mean() < LEAST_RESTATED:
            return 0, 0
        keys = np.ravel_multi_index(tuple(columns[:, is_known]), tuple(columns.max(axis=1) + 1))
        distinct, cells = np.unique(keys, return_inverse=True)
        pairs, counts = np.unique(labels[is_known] * len(distinct) + cells, return_counts=True)
        right = np.zeros(len(distinct))
        np.maximum.at(right, pairs % len(distinct), counts)
        commonest = np.bincount(labels[is_known]).max()
        if len(distinct) > most_cells or commonest == len(cells):
            return 0, 0
        return (right.sum() - commonest) / (len(cells) - commonest), right.sum() / len(cells)

    ranked = sorted(codes, key=lambda name: predictive_power((name,)), reverse=True)[:COLUMNS_TO_COMBINE]
    for size in (1, 2, 3):
        scores = {names: predictive_power(names) for names in combinations(ranked, size)}
        if scores and scores[best := max(scores, key=scores.__getitem__)][0] >= LEAST_RESTATED:
            return best, float(scores[best][1])
    return (), 0.0
