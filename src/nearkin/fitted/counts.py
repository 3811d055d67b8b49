"""Plans for measures of binary rows, which all come down to the 2 x 2 table of a pair."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.catalogue.measure import Measure, Trait, bound_to
from nearkin.catalogue.preparing import map_cells, row_sums
from nearkin.engine.records import SparseRecords
from nearkin.fitted.folds import term_at
from nearkin.fitted.plan import Plan
from nearkin.fitted.setting import Setting
from nearkin.formula.bounds import Axes, Boxes
from nearkin.formula.formula import Formula, Pair, Sweep, Tally
from nearkin.formula.operations import IDENTITY
from nearkin.formula.trace import Value, larger, smaller
from nearkin.inputs.arrays import as_dense, as_sparse
from nearkin.inputs.bits import Bits


def depends_only_on_counts(setting: Setting) -> bool:
    measure = setting.measure
    if setting.weights is not None or measure.from_counts:
        return setting.weights is None
    treats_columns_alike = not setting.per_column_keywords(measure.term)
    return treats_columns_alike and (measure.prepare is None or measure.has(Trait.ONLY_CHECKS))


def rounds_like_floats(setting: Setting) -> bool:
    """Whether the counts give, to the last bit, what the same zeros and ones give as floats."""
    if setting.measure.from_counts:
        return setting.measure.is_binary
    (tally,) = setting.tallies(setting.columns)
    terms = np.array([term_at(tally, x, y) for x in (0, 1) for y in (0, 1)])
    return bool((terms == terms.round()).all())  # whole numbers add up exactly


def _value(
    setting: Setting, a: Value, b: Value, c: Value, d: Value, *, to_rank: bool = False, is_whole: bool = True
) -> Value:
    measure = setting.measure
    if measure.from_counts is None:
        value = setting.finished(_totals_from_counts(setting, a, b, c, d), dtype="float64")
        return setting.converted(value, to_rank=to_rank)
    # Built-in coefficients are exactly symmetric on whole counts. Others become so by sorting b and c.
    if measure.is_symmetric and not (is_whole and measure.family == "binary"):
        b, c = larger(b, c), smaller(b, c)
    value = setting.converted(bound_to(measure.from_counts, setting.context)(a, b, c, d))
    if_equal, otherwise = (setting.converted(float(special)) for special in measure.zero_by_zero)
    return np.where(value == value, value, np.where(b + c == 0, if_equal, otherwise))


def _totals_from_counts(setting: Setting, a: Value, b: Value, c: Value, d: Value) -> list[Value]:
    """On bits a term has only four values, so a fold needs only how often each occurs."""
    (tally,), totals = setting.tallies(setting.columns), []
    tables = zip(*(term_at(tally, x, y) for x, y in ((1, 1), (1, 0), (0, 1), (0, 0))), strict=True)
    for fold, table in zip(tally.folds, tables, strict=True):
        both, first, second, neither = (float(term[0]) for term in table)
        mixed = [(b + c, first)] if first == second else [(b, first), (c, second)]
        cells, start = [(a, both), *mixed, (d, neither)], IDENTITY[fold.__name__]
        parts = [
            count * term if fold is np.add and np.isfinite(term) else np.where(count > 0, term, start)
            for count, term in cells
            if term != start
        ]
        totals.append(functools.reduce(fold, parts) if parts else a * 0)
    return totals


def _counts_mismatches(setting: Setting) -> bool:
    """Whether the one total is b + c, which needs no other count."""
    if setting.measure.from_counts:
        return False
    (tally,) = setting.tallies(setting.columns)
    table = [term_at(tally, x, y)[0][0] for x in (0, 1) for y in (0, 1)]
    return tally.folds == (np.add,) and table == [0, 1, 1, 0]


def pack_words(values: Any) -> Floats:
    """Each row as 64-bit words, viewed as floats, and then its number of set bits."""
    rows, columns = values.shape
    if isinstance(values, Bits):
        packed = values.packed[:, : -(-columns // 8)]
    else:
        cells = as_dense(values)
        flags = cells if cells.dtype == bool else cells != 0
        if columns % 8:
            flags = np.hstack([flags, np.zeros((rows, -columns % 8), bool)])
        packed = np.packbits(flags).reshape(rows, flags.shape[1] // 8)  # far faster than row by row
    records = np.zeros((rows, -(-columns // 64) + 1))
    octets = records.view(np.uint8)
    octets[:, : packed.shape[1]] = packed
    if columns % 8:
        octets[:, columns // 8] &= 0xFF00 >> columns % 8 & 0xFF
    counts = np.bitwise_count(records.view(np.uint64))
    # NumPy sums short rows slowly, so up to 512 columns it is quicker to add one word's counts at a time.
    records[:, -1] = sum(counts.T.astype(float)) if columns <= 512 else counts.sum(axis=1)
    return records


def counts_plan(setting: Setting, *, on_sparse_rows: bool) -> Plan:
    """A kernel counts the bits that both rows have. With each row's own count, that gives the table."""
    columns, words = setting.columns, -(-setting.columns // 64)

    def from_overlap(a: Value, x_count: Value, y_count: Value, *, to_rank: bool = False) -> Value:
        return _value(setting, a, x_count - a, y_count - a, columns - x_count - y_count + a, to_rank=to_rank)

    def formula(*, to_rank: bool) -> Formula:
        def from_mismatches(pair: Pair) -> Value:
            return setting.converted(setting.finished(pair.totals, dtype="float64"), to_rank=to_rank)

        def from_shared(pair: Pair) -> Value:
            return from_overlap(*pair.totals, *pair.x, *pair.y, to_rank=to_rank)

        if on_sparse_rows:
            return Formula((Tally((Sweep(np.multiply, 0, columns),)),), from_shared, notes=1)
        if _counts_mismatches(setting):
            return Formula(bit_count(np.bitwise_xor), from_mismatches)
        return Formula(bit_count(np.bitwise_and), from_shared, notes=1)

    def bit_count(combine: np.ufunc) -> tuple[Tally]:
        return (Tally((Sweep(lambda x, y: np.bitwise_count(combine(x, y)), 0, words, holds_words=True),)),)

    def best_case(pair: Pair) -> Value:
        """The distance if one row were a subset of the other."""
        return from_overlap(smaller(pair.x[0], pair.y[0]), *pair.x, *pair.y, to_rank=True)

    def is_constant(records: Any) -> Any:
        counts = (records.notes if on_sparse_rows else records)[:, -1]
        return (counts == 0) | (counts == columns)

    by_count = Axes(np.array([words]), np.ones(1), np.zeros(1, bool))
    has_bound = setting.measure.has(Trait.GROWS_WITH_COUNTS) and not on_sparse_rows
    return Plan(
        formula(to_rank=False),
        _sparse_sets if on_sparse_rows else pack_words,
        "sparse" if on_sparse_rows else "bits",
        ranking=formula(to_rank=True) if setting.measure.then else None,
        is_one_piece=on_sparse_rows,
        boxes=Boxes(by_count, Formula((), best_case, notes=1), is_exact=False) if has_bound else None,
        is_constant=is_constant if setting.measure.has(Trait.ASSOCIATION) else None,
    )


def _zeros_and_ones(rows: Any) -> Any:
    return map_cells(rows, lambda cells: np.abs(signs := np.sign(cells), signs))  # a gap stays a gap


def _sparse_sets(values: Any) -> SparseRecords:
    ones = _zeros_and_ones(as_sparse(values))
    return SparseRecords(ones, row_sums(ones, None)[:, None])


def as_fold(setting: Setting) -> Setting:
    """A binary coefficient as sums over floats, for weights and gaps, which packed bits cannot carry."""
    measure, n = setting.measure, setting.context["n"]

    def finish(a: Value, b: Value, c: Value) -> Value:
        d = n - (a + (b + c))
        d = np.where(d > 4 * setting.columns * np.finfo(float).eps * n, d, 0)  # less is only rounding
        value = _value(setting, a, b, c, d, is_whole=False)
        if measure.family == "user":  # its bounds may be wrong
            return value
        return np.clip(value, *sorted(map(setting.converted, measure.bounds)))

    summed = Measure(
        measure.name,
        term=lambda x, y: (x * y, x * (1 - y), (1 - x) * y),
        finish=finish,
        prepare=_zeros_and_ones,
        is_symmetric=measure.is_symmetric,
        traits=Trait.PREPARES_SPARSE_ROWS | Trait.PREPARES_AROUND_GAPS,
    )
    return replace(setting, measure=summed, conversion=None)


def has_one_value(records: Any, columns: int) -> Any:
    """Which rows are constant, apart from their gaps. Their records must start with their cells."""
    if isinstance(records, SparseRecords):
        return np.isin(row_sums(records.matrix, None), (0, columns))
    return np.fmin.reduce(records[:, :columns], axis=1) == np.fmax.reduce(records[:, :columns], axis=1)
