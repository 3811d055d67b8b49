"""Cut columns into bins."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from nearkin.columns.categories import OrdinalColumn
from nearkin.columns.column import DAY, from_objects
from nearkin.columns.frames import frame_like
from nearkin.columns.quantities import QuantityColumn
from nearkin.columns.schema import Schema, SchemaLike
from nearkin.columns.wording import CellError, listing, quote
from nearkin.preprocessing.base import check_choice
from nearkin.preprocessing.bins import CutColumn, assign, interval_labels, level_labels, number_texts
from nearkin.preprocessing.classes import classes_if_any, read_classes
from nearkin.preprocessing.cuts import SUPERVISED, UNSUPERVISED, equal_widths, find_cuts
from nearkin.preprocessing.numeric import Amounts, Floats, NumericTransformer
from nearkin.preprocessing.source import Source, plain_numbers
from nearkin.preprocessing.strips import Matrix, by_strips

STRATEGIES = (*UNSUPERVISED, *SUPERVISED)
MOST_BINS = 1_000_000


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
    _edges: tuple[Floats, ...]
    # For each column, a row per bin: its count, and then the count of each class.
    _counts: tuple[NDArray[np.intp], ...]

    def __init__(
        self,
        strategy: str = "quantile",
        n_bins: int = 5,
        *,
        edges: Any = None,
        columns: Any = None,
        schema: SchemaLike = None,
        n_jobs: int | None = None,
    ) -> None:
        self.strategy = strategy
        self.n_bins = n_bins
        self.edges = edges
        self.columns = columns
        self.schema = schema
        self.n_jobs = n_jobs

    @property
    def bin_edges_(self) -> list[NDArray[Any]]:
        check_is_fitted(self)
        return [
            edges
            if isinstance(self._encodings.get(index), OrdinalColumn)
            else self._decoded_column(index, edges, np.ceil)
            for index, edges in enumerate(self._edges)
        ]

    @property
    def bin_labels_(self) -> list[list[str]]:
        check_is_fitted(self)
        return [
            level_labels(encoding.index.levels, edges[1:-1])
            if isinstance(encoding := self._encodings.get(index), OrdinalColumn)
            else interval_labels(self._cut_texts(index))
            for index, edges in enumerate(self._edges)
        ]

    def _cut_texts(self, index: int) -> list[str]:
        edges = self._edges[index].tolist()
        if index in self._encodings:
            return [self._spelled(index, cut) for cut in edges[1:-1]]
        return number_texts(edges)[1:-1]

    def cut_columns(self, X: Any) -> list[CutColumn]:
        """For a picture: each binned column of `X` with its cuts, on one numeric axis."""
        source, order = self._read(X)
        amounts = self._amounts(source, self._chosen(order), by_column=True)
        return [
            CutColumn(
                name,
                amounts.values[:, index].astype(np.float64),
                self._edges[index][1:-1],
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
        labels, counts = self.bin_labels_, np.concatenate(self._counts)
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
        source, order = self._read(X)
        amounts = self._amounts(source, self._chosen(order), by_column=True, encoded=True)
        bins, middles = amounts.values, np.empty(amounts.values.shape, order="F")
        amounts.refuse(
            (bins < 0) | (bins >= self.n_bins_) | (np.floor(bins) < bins), "is not the number of a bin"
        )
        for index, edges in enumerate(self._edges):
            table = edges[:-1] / 2 + edges[1:] / 2
            if isinstance(self._encodings.get(index), OrdinalColumn):
                table = np.maximum(np.floor(table), np.ceil(edges[:-1]))
            middles[:, index] = np.append(table, np.nan)[
                np.nan_to_num(bins[:, index], nan=-1).astype(np.intp)
            ]
        return self._result(source, order, self._decoded(middles))

    def _fit(self, source: Source, y: Any, declared: Schema) -> Callable[[], Matrix]:
        check_choice("strategy", self.strategy, STRATEGIES)
        if not isinstance(self.n_bins, Integral) or not 1 <= self.n_bins <= MOST_BINS:
            raise ValueError(f"n_bins must be a whole number from 1 to {MOST_BINS:,}, not {self.n_bins!r}")
        columns = (
            list(self.edges) if self.columns is None and isinstance(self.edges, Mapping) else self.columns
        )
        encodings = self._choose(source, declared, columns, ordinals=True)
        amounts = self._learn_amounts(source, encodings, by_column=True)
        given = self._given_cuts()
        needs_classes = self.strategy in SUPERVISED and len(given) < len(self.columns_)
        classes = (
            read_classes(y, source.rows, self.strategy) if needs_classes else classes_if_any(y, source.rows)
        )
        self.classes_ = classes.names if classes else None
        bins = np.empty_like(amounts.values)

        def learn(index: int, values: Matrix) -> tuple[Floats, NDArray[np.intp]]:
            low, high = amounts.low[index], amounts.high[index]
            if index in given or np.isnan(low):
                cuts = given.get(index, np.empty(0))
                low, high = np.fmin.reduce([low, *cuts]), np.fmax.reduce([high, *cuts])
            elif self.strategy == "uniform":
                cuts = equal_widths(values.dtype.type(low), values.dtype.type(high), int(self.n_bins))
            else:
                cuts = find_cuts(values, self.strategy, int(self.n_bins), classes.codes if classes else None)
            if index not in given and isinstance(encoding := self._encodings.get(index), QuantityColumn):
                cuts = _on_whole_days(cuts, values, encoding)
            counts = _assigned(values, cuts, bins[:, index])[:, None]
            if classes:
                mix = _class_mix(bins[:, index], len(counts), classes.codes, len(classes.names))
                counts = np.hstack([counts, mix])
            return np.concatenate([[low], cuts, [high]]), counts

        self._edges, self._counts = zip(*self._by_columns(learn, source, amounts), strict=True)
        self.n_bins_ = np.array(list(map(len, self._counts)))
        return lambda: bins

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
                raise ValueError(f"edges names column {quote(name)}, which columns leaves out")
            if np.ndim(cuts) != 1:
                raise TypeError(f"edges must be a list of cuts, or a dict of such lists, not {cuts!r}")
            given[indices[name]] = self._read_cuts(indices[name], list(cuts))
        return given

    def _read_cuts(self, index: int, cuts: list[Any]) -> Floats:
        about, values = f"the edges of column {quote(self.columns_[index])}", np.empty(len(cuts))
        try:
            if index in self._encodings:
                self._encodings[index].fill(from_objects(cuts), values)
            else:
                values[:] = plain_numbers(from_objects(cuts))
        except CellError as error:
            raise ValueError(f"in {about}, {error.problem}") from None
        if not (np.isfinite(values).all() and (values[1:] > values[:-1]).all()):
            raise ValueError(f"{about} must be finite and rising, without the two ends, not {listing(cuts)}")
        return values

    def _transform(self, source: Source, names: list[Hashable]) -> Matrix:
        amounts = self._amounts(source, names, by_column=True)
        bins = np.empty_like(amounts.values)
        self._by_columns(
            lambda at, values: _assigned(values, self._edges[at][1:-1], bins[:, at]), source, amounts
        )
        return bins

    def _by_columns(
        self, function: Callable[[int, Matrix], Any], source: Source, amounts: Amounts
    ) -> list[Any]:
        """Call `function` on threads, for each column in the precision that it came in."""

        def column(index: int) -> Matrix:
            is_gathered = source.matrix is None and index not in self._encodings
            if is_gathered and source.cells[amounts.names[index]].values.dtype == np.float32:
                return amounts.values[:, index].astype(np.float32, copy=False)
            return amounts.values[:, index]

        def work(strip: slice) -> list[Any]:
            return [function(index, column(index)) for index in range(len(amounts.names))[strip]]

        return [result for results in by_strips(work, amounts.values, self.n_jobs) for result in results]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.strategy in SUPERVISED and self.edges is None
        return tags


def _on_whole_days(cuts: Floats, values: Matrix, encoding: QuantityColumn) -> Floats:
    """Between dates that have no time of day, move each cut up to the next date."""
    day = DAY / encoding.unit
    if encoding.content != "dates" or encoding.origin % DAY or (values % day > 0).any():
        return cuts
    return np.unique(np.ceil(cuts / day) * day)


def _assigned(values: Matrix, cuts: Floats, out: Matrix) -> NDArray[np.intp]:
    """Write the bins into `out`, and return their counts."""
    counts = np.zeros(len(cuts) + 1, np.intp)
    if values.dtype == np.float32:
        # The float32 that is written 0.7 lies on a cut at 0.7, although it is a little less.
        with np.errstate(over="ignore"):
            cuts = cuts.astype(np.float32)
    assign(values, cuts, out, counts)
    return counts


def _class_mix(bins: Matrix, n_bins: int, classes: NDArray[np.intp], n_classes: int) -> NDArray[np.intp]:
    # Gaps are counted in a last row and a first column, which are then dropped.
    cells = np.fmin(bins, n_bins).astype(np.intp) * (n_classes + 1) + (classes + 1)
    return np.bincount(cells, minlength=(n_bins + 1) * (n_classes + 1)).reshape(n_bins + 1, -1)[:-1, 1:]
