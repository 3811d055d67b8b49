"""Write categories as bits."""

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from nearkin.base.arrays import Integers
from nearkin.base.faults import Fault, located
from nearkin.base.memory import require_memory
from nearkin.base.wording import Declaration, Phrase, quote
from nearkin.preprocessing.base import (
    Examined,
    Transformer,
    announce_left_alone,
    check_choice,
    examine_column,
    not_ignored,
)
from nearkin.preprocessing.codes import CODES, OneBit, OneHot, Thermometer
from nearkin.preprocessing.container import Container, plain_numbers
from nearkin.preprocessing.levels import GAP, Levels
from nearkin.tables.frames import frame_like
from nearkin.tables.kind import UNDECLARED
from nearkin.tables.schema import Schema, SchemaLike


class BinaryEncoder(Transformer):
    """Write each category as several columns of 0 and 1. A gap is a gap in all of them.

    Parameters
    ----------
    code : {"onehot", "binary", "thermometer"}
        The m levels are numbered from 0, in their order if they have one, and otherwise sorted. "onehot"
        gives a column for each. "binary" writes the number in ceil(log2 m) bits, the highest first.
        "thermometer" sets the first i of m - 1 bits for level i, and needs an order. An asymmetric column
        becomes one bit under any code.
    columns : list, optional
        Names or positions. By default every column of an array. In a table, the categories and the bins
        that a `Discretizer` made. Others pass through.
    handle_unknown : {"error", "ignore"}
        For a level that was not fitted. "ignore" sets no bit under "onehot". Under the other codes that
        would spell the first level, so it gives a gap.
    dtype : numpy dtype
        Of the bits. Only a float can hold a gap.
    sparse_output : bool
        Return a SciPy CSR array. Every column must then be encoded.
    schema : dict, Schema or path, optional
        Kinds for some of the columns. The others are inferred.

    Attributes
    ----------
    columns_ : list
        The columns that are encoded.
    categories_ : list of list
        For each, its levels in the order of their numbers.

    Examples
    --------
    >>> BinaryEncoder("binary").fit_transform([["low"], ["high"], [None], ["medium"]]).tolist()
    [[0.0, 0.0], [1.0, 0.0], [nan, nan], [0.0, 1.0]]
    """

    def __init__(
        self,
        code: str = "onehot",
        *,
        columns: Any = None,
        handle_unknown: str = "error",
        dtype: DTypeLike = np.float64,
        sparse_output: bool = False,
        schema: SchemaLike = None,
    ) -> None:
        self.code = code
        self.columns = columns
        self.handle_unknown = handle_unknown
        self.dtype = dtype
        self.sparse_output = sparse_output
        self.schema = schema

    def code_table(self, limit: int | None = None) -> Any:
        """The bits of each level, or of each column's first `limit` levels.

        Returns
        -------
        dataframe
            Of the library that was fitted, or else Polars, with the columns `column`, `level` and `bits`.

        Examples
        --------
        >>> BinaryEncoder("thermometer").fit({"size": ["S", "L", "M"]}).code_table().rows()
        [('size', 'S', '00'), ('size', 'M', '10'), ('size', 'L', '11')]
        """
        check_is_fitted(self)
        rows = [
            (name, level, code.spelled(number))
            for name, levels, code in zip(self.columns_, self.categories_, self._codes, strict=True)
            for number, level in enumerate(levels[:limit])
        ]
        headers = enumerate(("column", "level", "bits"))
        table = {header: np.fromiter((row[at] for row in rows), object, len(rows)) for at, header in headers}
        return frame_like(self._library, table)

    def inverse_transform(self, X: Any) -> Any:
        """The level that each row's bits spell. A gap, or no bit under "onehot", gives a gap."""
        check_is_fitted(self)
        if sparse.issparse(X):
            container = Container(np.empty((0, X.shape[1])))
            self._matched(container, list(range(self._starts[-1])), [])
            bits = sparse.csc_array(X)
            groups = [bits[:, start:end] for start, end in pairwise(self._starts)]
            return container.rebuilt([], {}, [self._decoded(*numbered) for numbered in enumerate(groups)])
        container = Container(X)
        fitted = self._replacements(self._names)
        expected = [new for name in self._names for new in fitted.get(name, (name,))]
        order = self._matched(container, expected, [new for names in fitted.values() for new in names])
        replaced: dict[Hashable, Sequence[Hashable]] = {}
        columns = []
        for index, (name, position) in enumerate(zip(self.columns_, self._positions, strict=True)):
            start = position - index + self._starts[index]
            names = order[start : start + self._codes[index].width]
            replaced |= dict.fromkeys(names, ()) | {names[0]: (name if self._is_named else f"x{name}",)}
            columns.append(self._decoded(index, np.array([_bit_column(container, bit) for bit in names]).T))
        return container.rebuilt(order, replaced, columns)

    def _decoded(self, index: int, bits: Any) -> NDArray[Any]:
        code = self._codes[index]
        numbers = code.read(bits)
        is_bad = (numbers >= code.size) | (abs(bits * bits - bits) @ np.ones(code.width) > 0)
        if is_bad.any():
            problem = f'its bits are not the "{self.code}" code of any level'
            raise Fault(problem, table="X", column=self.columns_[index], row=int(is_bad.argmax()))
        return self._levels[index].values(np.nan_to_num(numbers, nan=GAP).astype(np.intp))

    def _fit(self, container: Container, y: Any, declared: Schema) -> Callable[[], Any]:
        check_choice("code", self.code, list(CODES))
        check_choice("handle_unknown", self.handle_unknown, ("error", "ignore"))
        if np.dtype(self.dtype).kind not in "fiub":
            raise TypeError(f"dtype must be a type of number, or bool, not {self.dtype!r}")
        examined = self._choose(container, declared)
        if self.sparse_output and len(self.columns_) < len(container.names):
            kept = next(name for name in container.names if name not in self.columns_)
            raise Fault("a sparse result cannot pass it through", remedy="drop it or encode it", column=kept)
        self._levels, self._codes, numbers = [], [], []
        for name in self.columns_:
            kind = declared.get(name, UNDECLARED)
            levels, found = Levels.learn(name, container.with_levels(name), examined.get(name))
            code = OneBit if levels.encoding.skips_joint_zeros else CODES[self.code]
            if code is Thermometer:
                is_declared_unordered = kind.takes == "labels" and not kind.is_ordered
                if not levels.are_ordered or (is_declared_unordered and len(levels.names) > 2):
                    remedy = ('use "onehot", or ', Declaration("ordinal:LOWEST,...,HIGHEST"))
                    raise Fault('it has no order for "thermometer" to keep', remedy=remedy, column=name)
            self._levels.append(levels)
            self._codes.append(code(len(levels.names)))
            numbers.append(found)
        self.categories_ = [levels.names for levels in self._levels]
        self._starts = list(accumulate((code.width for code in self._codes), initial=0))
        return lambda: self._written(numbers, self.columns_)

    def _choose(self, container: Container, declared: Schema) -> dict[Hashable, Examined]:
        """Set `columns_`. Returns the columns that were examined on the way."""
        requested = self._requested(self.columns)
        names = requested or not_ignored(container.names, declared)
        is_automatic = requested is None and container.is_named
        examined = {
            name: examine_column(name, container.with_levels(name), declared.get(name, UNDECLARED))
            for name in names
            if name in declared or is_automatic
        }
        if is_automatic:
            # If no column suits, the user must have meant every discrete one, but hardly an identifier.
            suited = [name for name in names if _suits(examined[name])]
            others = [name for name in names if examined[name].kind.takes != "nothing"] or names
            names = suited or [name for name in others if _is_discrete(examined[name])]
            announce_left_alone(examined, names, "nominal")
        if not names:
            raise ValueError("X has no categories to encode; bin its numbers first, or name them in columns=")
        self.columns_ = names
        return examined

    def _names_out(self, index: int, name: Hashable) -> Sequence[Hashable]:
        return [f"{name}{suffix}" for suffix in self._codes[index].suffixes(self.categories_[index])]

    def _transform(self, container: Container, names: list[Hashable]) -> Any:
        numbers = [
            levels.numbers(name, container.cells[name], allow_unseen=self.handle_unknown == "ignore")
            for name, levels in zip(names, self._levels, strict=True)
        ]
        return self._written(numbers, names)

    def _result(self, container: Container, order: list[Hashable], new: Any) -> Any:
        if self.sparse_output:
            return new
        if container.is_named:
            self._all_names_out(order)
        return super()._result(container, order, new)

    def _written(self, numbers: list[Integers], names: list[Hashable]) -> Any:
        """The bits, from the level numbers of each chosen column."""
        gaps = []
        for name, code, column in zip(names, self._codes, numbers, strict=True):
            gaps.append(np.flatnonzero(column == GAP if isinstance(code, OneHot) else column < 0))
            if len(gaps[-1]) and np.dtype(self.dtype).kind != "f":
                problem = f"{np.dtype(self.dtype)} cannot hold a gap"
                raise Fault(problem, remedy="use a float dtype", table="X", column=name, row=gaps[-1][0])
        return self._sparse(numbers, gaps) if self.sparse_output else self._dense(numbers, gaps)

    def _dense(self, numbers: list[Integers], gaps: list[Integers]) -> NDArray[Any]:
        rows = len(numbers[0])
        self._check_size(rows * self._starts[-1] * np.dtype(self.dtype).itemsize)
        bits = np.zeros((rows, self._starts[-1]), self.dtype, order="F")
        for code, start, column, gap_rows in zip(self._codes, self._starts, numbers, gaps, strict=False):
            out = bits[:, start : start + code.width]
            code.write(column, out)
            if len(gap_rows):
                out[gap_rows] = np.nan
        return bits

    def _sparse(self, numbers: list[Integers], gaps: list[Integers]) -> Any:
        rows, parts = len(numbers[0]), []
        stored = (
            code.width * len(gap_rows) + rows * (1 if isinstance(code, OneHot) else code.width // 2)
            for code, gap_rows in zip(self._codes, gaps, strict=True)
        )
        self._check_size(40 * sum(stored))
        for code, start, column, gap_rows in zip(self._codes, self._starts, numbers, gaps, strict=False):
            set_rows, set_columns = code.ones(column)
            parts.append((set_rows, start + set_columns, np.ones(len(set_rows), self.dtype)))
            if len(gap_rows):
                places = np.tile(np.arange(start, start + code.width), len(gap_rows))
                parts.append((gap_rows.repeat(code.width), places, np.full(len(places), np.nan, self.dtype)))
        shape = (rows, self._starts[-1])
        index_type = sparse.get_index_dtype(maxval=max(*shape, sum(len(part[0]) for part in parts)))
        row_parts, column_parts, value_parts = zip(*parts, strict=True)
        indices = tuple(np.concatenate(part, dtype=index_type) for part in (row_parts, column_parts))
        return sparse.csr_array((np.concatenate(value_parts), indices), shape=shape)

    def _check_size(self, size: int) -> None:
        widest = max(range(len(self._codes)), key=lambda index: self._codes[index].width)
        cause = f"column {quote(self.columns_[widest])} has {len(self.categories_[widest]):,} levels"
        or_sparse = () if self.sparse_output else Phrase.OR_SPARSE
        require_memory(size, "the result", (cause, ', so use the "binary" code', or_sparse))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


def _suits(found: Examined) -> bool:
    """Whether a table's column is encoded without being named. Two numbers may just be a short count."""
    if found.kind.takes == "either":
        return found.is_declared or found.profile.extent is None
    return found.kind.takes == "labels"


def _is_discrete(found: Examined) -> bool:
    profile = found.profile
    if profile.content == "numbers":
        return profile.extent is not None and profile.extent.is_whole
    return profile.content == "text" and profile.count > 0


def _bit_column(container: Container, name: Hashable) -> NDArray[np.float64]:
    with located(table="X", column=name):
        return plain_numbers(container.cells[name]).astype(np.float64)
