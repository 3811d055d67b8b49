"""Cut columns into bins."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import listing
from nearkin.preprocessing.base import check_choice
from nearkin.preprocessing.binned import with_bins
from nearkin.preprocessing.bins import (
    CutColumn,
    assign,
    bin_middles,
    interval_labels,
    level_labels,
    number_texts,
)
from nearkin.preprocessing.classes import Classes, classes_if_any, read_classes
from nearkin.preprocessing.container import Container, plain_numbers
from nearkin.preprocessing.cuts import SUPERVISED, UNSUPERVISED, at_midnight, equal_widths, find_cuts
from nearkin.preprocessing.numeric import Amounts, NumericTransformer
from nearkin.preprocessing.strips import by_columns, by_strips
from nearkin.tables.column import from_objects
from nearkin.tables.frames import frame_like
from nearkin.tables.schema import Schema, SchemaLike

STRATEGIES = (*UNSUPERVISED, *SUPERVISED)
MOST_BINS = 1_000_000  # a larger limit allows finer bins, and lets a mistyped number run for longer
ROUNDING = 1e-3  # a bin's number may be this far off after it is scaled and unscaled, even in float32


class Discretizer(NumericTransformer):
    """Cut numeric columns into bins, numbered from 0, or merge the levels of ordinal ones.

    Every row is used. A value on a cut goes to the bin above it, and a value beyond the fitted range to
    the bin at that end.

    Parameters
    ----------
    strategy : {"quantile", "uniform", "kmeans", "entropy", "gini", "mdlp"}
        "quantile" makes the bins as even in size as ties allow, and none empty. "uniform" makes them equally
        wide. "kmeans" finds the least possible sum of squares about their means. The others need the class of
        each row as `y`: "entropy" and "gini" make the bins as pure as they can, and "mdlp" chooses their
        number too (Fayyad and Irani 1993).
    n_bins : int
        The most bins for a column. "mdlp" ignores it.
    edges : list or dict, optional
        Rising cuts to use in place of a strategy, without the two ends: one list for all the columns, or
        ``{column: cuts}``. For an ordinal column, the level that starts each bin after the first.
    columns : list, optional
        Names or positions. By default the keys of `edges`, every column of an array, or the numeric and
        ordinal columns of a table. Dates are binned if they are named. Other columns pass through.
    categorical : bool
        Whether each binned column carries all its bins, so that `BinaryEncoder` finds it and gives an empty
        bin its bits. It is then an ordered categorical in pandas and an `Enum` in Polars; elsewhere it stays
        floats. If false, the result is plain floats.
    schema : dict, Schema or path, optional
        Kinds for some of the columns. The others are inferred.
    n_jobs : int, optional
        The number of threads; by default every core.

    Attributes
    ----------
    columns_ : list
        The columns that are binned.
    bin_edges_ : list of ndarray
        For each, the lowest value, the cuts and the highest value. Ordinal levels count from 0.
    n_bins_ : ndarray
        For each, the number of bins.
    bin_labels_ : list of list of str
        For each, a label per bin.
    classes_ : list or None
        The classes in `y`.

    Examples
    --------
    >>> bins = Discretizer("kmeans", 3).fit([[1], [2], [10], [11], [40]])
    >>> bins.bin_labels_
    [['< 6', '[6, 25.5)', '>= 25.5']]
    >>> bins.transform([[0], [None], [99]]).tolist()
    [[0.0], [nan], [2.0]]
    """

    _verb = "bin"
    n_bins_: NDArray[np.intp]
    classes_: list[Any] | None
    _cuts: Floats
    _starts: NDArray[np.intp]
    _low: Floats
    _high: Floats
    # A row per bin: its count, and then the count of each class.
    _counts: NDArray[np.intp]

    def __init__(
        self,
        strategy: str = "quantile",
        n_bins: int = 5,
        *,
        edges: Any = None,
        columns: Any = None,
        categorical: bool = True,
        schema: SchemaLike = None,
        n_jobs: int | None = None,
    ) -> None:
        self.strategy = strategy
        self.n_bins = n_bins
        self.edges = edges
        self.columns = columns
        self.categorical = categorical
        self.schema = schema
        self.n_jobs = n_jobs

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading `X` once."""
        return self._with_bins(super().fit_transform(X, y))

    def transform(self, X: Any) -> Any:
        """`X` with each chosen cell's bin, in the same kind of container. Gaps stay gaps."""
        return self._with_bins(super().transform(X))

    def _with_bins(self, result: Any) -> Any:
        """This comes last, since `set_output` would lose the bins as it moves them to another container."""
        if not self.categorical:
            return result
        container = Container(result)
        is_whole = len(container.names) == len(self._names)
        positions = self._positions if is_whole else container.positions(self.columns_)
        return with_bins(result, positions, self.n_bins_.tolist())

    @cached_property
    def bin_edges_(self) -> list[NDArray[Any]]:
        check_is_fitted(self)
        return [
            edges if self._holds(index) == "levels" else self._decoded_column(index, edges, np.ceil)
            for index, edges in enumerate(map(self._edges, range(len(self.columns_))))
        ]

    @property
    def bin_labels_(self) -> list[list[str]]:
        check_is_fitted(self)
        return [
            level_labels(self._encodings[index].levels, self._edges(index)[1:-1])
            if self._holds(index) == "levels"
            else interval_labels(self._cut_texts(index))
            for index in range(len(self.columns_))
        ]

    def _cut_texts(self, index: int) -> list[str]:
        edges = self._edges(index).tolist()
        if index in self._encodings:
            return [self._spelled(index, cut) for cut in edges[1:-1]]
        return number_texts(edges)[1:-1]

    def cut_columns(self, X: Any) -> list[CutColumn]:
        """Each binned column of `X` with its cuts, on one numeric axis, for a plot."""
        container, order = self._read(X)
        amounts = self._amounts(container, self._chosen(order), by_column=True)
        return [
            CutColumn(
                name,
                amounts.values[:, index].astype(np.float64),
                self._edges(index)[1:-1],
                self._cut_texts(index),
                partial(self._spelled, index) if index in self._encodings else None,
            )
            for index, name in enumerate(amounts.names)
        ]

    def bin_table(self) -> Any:
        """The fitted rows in each bin, in all and by class.

        Returns
        -------
        dataframe
            Of the library that was fitted, or else Polars, with the columns `column`, `bin`, `label`, `count`
            and, if `y` held classes, one ``class NAME`` for each.

        Examples
        --------
        >>> Discretizer("entropy", 2).fit({"mass": [1, 2, 7]}, ["a", "a", "b"]).bin_table().rows()
        [('mass', 0, '< 4.5', 2, 2, 0), ('mass', 1, '>= 4.5', 1, 0, 1)]
        """
        labels, counts = self.bin_labels_, self._counts
        table = {
            "column": np.fromiter(self.columns_, object, len(self.columns_)).repeat(self.n_bins_),
            "bin": np.concatenate([np.arange(count) for count in self.n_bins_]),
            "label": np.array([label for column in labels for label in column], object),
            "count": counts[:, 0],
        }
        by_class = {f"class {name}": counts[:, at] for at, name in enumerate(self.classes_ or (), 1)}
        return frame_like(self._library, table | by_class)

    def inverse_transform(self, X: Any) -> Any:
        """The middle of each bin."""
        container, order = self._read(X)
        amounts = self._amounts(container, self._chosen(order), by_column=True, is_result=True)
        bins, middles = np.rint(amounts.values), np.empty(amounts.values.shape, order="F")
        is_bad = (bins < 0) | (bins >= self.n_bins_) | (abs(bins - amounts.values) > ROUNDING)
        amounts.refuse(is_bad, "is not the number of a bin")
        for index, edges in enumerate(map(self._edges, range(len(self.columns_)))):
            table = bin_middles(edges, self._holds(index) if index in self._encodings else None)
            numbers = np.nan_to_num(bins[:, index], nan=-1).astype(np.intp)
            middles[:, index] = np.append(table, np.nan)[numbers]
        return self._result(container, order, self._decoded(middles))

    def _fit(self, container: Container, y: Any, declared: Schema) -> Callable[[], Floats]:
        check_choice("strategy", self.strategy, STRATEGIES)
        if not isinstance(self.n_bins, Integral) or not 1 <= self.n_bins <= MOST_BINS:
            raise ValueError(f"n_bins must be a whole number from 1 to {MOST_BINS:,}, not {self.n_bins!r}")
        uses_keys = self.columns is None and isinstance(self.edges, Mapping)
        self._choose(container, declared, list(self.edges) if uses_keys else self.columns, ordinals=True)
        amounts = self._learn_amounts(container, by_column=True)
        given = self._given_cuts()
        if self.strategy in SUPERVISED and len(given) < len(self.columns_):
            classes: Classes | None = read_classes(y, container.rows, self.strategy)
        else:
            classes = classes_if_any(y, container.rows)
        self.classes_ = classes.names if classes else None
        cuts = self._learn_cuts(amounts, given, classes)
        # All the columns' cuts are kept in one array, so that one compiled call can bin many columns.
        self.n_bins_ = np.array(list(map(len, cuts))) + 1
        self._starts = np.concatenate([[0], np.cumsum(self.n_bins_)])
        self._cuts = np.fromiter(chain.from_iterable(cuts), np.float64)
        self._low, self._high = amounts.low, amounts.high
        bins, counts = self._assigned(amounts)
        self._counts = counts[:, None]
        if classes:
            by_class = by_columns(
                lambda index: classes.counts_by_bin(bins[:, index], self.n_bins_[index]), bins, self.n_jobs
            )
            self._counts = np.column_stack([counts, np.concatenate(by_class)])
        return lambda: bins

    def _learn_cuts(self, amounts: Amounts, given: dict[int, Floats], classes: Classes | None) -> list[Any]:
        low, high, is_single = amounts.low.tolist(), amounts.high.tolist(), amounts.is_single.tolist()
        n_bins, codes = int(self.n_bins), classes.codes if classes else None

        def learn(index: int) -> list[float]:
            if index in given or math.isnan(low[index]):
                return list(given.get(index, ()))
            if self.strategy == "uniform":
                cuts = equal_widths(low[index], high[index], n_bins, single=is_single[index])
            else:
                cuts = find_cuts(amounts.column(index), self.strategy, n_bins, codes).tolist()
            if self._holds(index) == "levels":  # at most one cut between two levels
                return sorted({math.ceil(cut) - 0.5 for cut in cuts})
            if self._holds(index) == "dates":
                return at_midnight(cuts, amounts.column(index), self._encodings[index])
            return cuts

        # Equal widths are worked out in Python, where threads would only get in each other's way.
        return by_columns(learn, amounts.values, 1 if self.strategy == "uniform" else self.n_jobs)

    def _given_cuts(self) -> dict[int, Floats]:
        if self.edges is None:
            return {}
        indices = {name: index for index, name in enumerate(self.columns_)}
        edges = dict.fromkeys(indices, self.edges)
        if isinstance(self.edges, Mapping):
            edges = {name: cuts for key, cuts in self.edges.items() for name in self._requested([key]) or ()}
        given = {}
        for name, cuts in edges.items():
            if name not in indices:
                raise Fault("edges names it, but columns leaves it out", column=name)
            if np.ndim(cuts) != 1:
                raise TypeError(f"edges must be a list of cuts, or a dict of such lists, not {cuts!r}")
            given[indices[name]] = self._read_cuts(indices[name], list(cuts))
        return given

    def _read_cuts(self, index: int, cuts: list[Any]) -> Floats:
        name, cells = self.columns_[index], from_objects(cuts)
        try:
            values = self._encodings[index].read(cells) if index in self._encodings else plain_numbers(cells)
        except Fault as fault:
            raise Fault("in its edges, ", *fault.problem, column=name) from None
        if not (np.isfinite(values).all() and (values[1:] > values[:-1]).all()):
            problem = f"its edges must be finite and rising, without the two ends, not {listing(cuts)}"
            raise Fault(problem, column=name)
        return values.astype(np.float64)

    def _transform(self, container: Container, names: list[Hashable]) -> Floats:
        return self._assigned(self._amounts(container, names, by_column=True))[0]

    def _assigned(self, amounts: Amounts) -> tuple[Floats, NDArray[np.intp]]:
        """Each cell's bin, and each bin's count."""
        values, cuts = amounts.values, self._cuts
        if amounts.is_single.any():
            # As a float32, 0.7 is a little less than 0.7. Rounding the cut alike keeps it in the bin above.
            with np.errstate(over="ignore"):
                cuts = np.where(amounts.is_single.repeat(self.n_bins_ - 1), cuts.astype(np.float32), cuts)
        bins, counts = np.empty(values.shape, values.dtype, order="F"), np.zeros(self._starts[-1], np.intp)
        work = partial(assign, values.T, cuts, self._starts, bins.T, counts)
        by_strips(lambda strip: work(strip.start, strip.stop), values, self.n_jobs)
        return bins, counts

    def _edges(self, index: int) -> Floats:
        """The lowest value, the cuts and the highest value. Given cuts may lie beyond the values."""
        cuts = self._cuts[self._starts[index] - index : self._starts[index + 1] - index - 1]
        low = np.fmin.reduce(cuts, initial=self._low[index])
        high = np.fmax.reduce(cuts, initial=self._high[index])
        return np.concatenate([[low], cuts, [high]])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.strategy in SUPERVISED and self.edges is None
        return tags
