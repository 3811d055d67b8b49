"""Plans that fold a term over columns of floats, dense or sparse."""

from __future__ import annotations  # evaluated ones would be kept with the closures of every plan

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats, Integers, power_of_two_below
from nearkin.catalogue.measure import Trait, bound_to
from nearkin.catalogue.preparing import map_cells, row_sums
from nearkin.catalogue.presence import Presence, in_both, in_query
from nearkin.engine.blocks import BlockRule
from nearkin.engine.records import SparseRecords
from nearkin.fitted.plan import Plan
from nearkin.fitted.setting import Setting
from nearkin.formula.bounds import Axes, Boxes, Squares
from nearkin.formula.formula import Formula, Pair, Tally
from nearkin.formula.operations import IDENTITY
from nearkin.formula.trace import Value
from nearkin.inputs.arrays import as_floats, as_sparse


def _prepared_width(setting: Setting, dtype: str) -> int:
    if setting.measure.prepare is None:
        return setting.columns
    return int(np.shape(setting.prepared(np.ones((1, setting.columns), dtype)))[1]) - setting.measure.notes


def _formula(setting: Setting, width: int, dtype: str, *, to_rank: bool = False) -> Formula:
    def finish(pair: Pair) -> Value:
        value = setting.finished(pair.totals, dtype=dtype, notes=(pair.x, pair.y), scale=pair.scale)
        return setting.converted(setting.within_bounds(value), to_rank=to_rank)

    return Formula(setting.tallies(width), finish, dtype, setting.measure.notes, setting.measure.rescale)


def term_at(tally: Tally, x: float, y: float) -> list[Floats]:
    """Each term's value at (x, y): one number, or one for each column if it has coefficients."""
    (sweep,) = tally.sweeps
    with np.errstate(all="ignore"):
        terms = sweep.term(np.full(1, float(x)), np.full(1, float(y)), *sweep.coefficients)
    return [np.atleast_1d(term).astype(float) for term in terms]


def dense_plan(setting: Setting, dtype: str, *, is_skipping: bool, min_overlap: float) -> Plan:
    measure, width = setting.measure, _prepared_width(setting, dtype)

    def make_records(values: Any) -> Floats:
        rows = as_floats(values, dtype)
        records = as_floats(np.asarray(setting.prepared(rows)), dtype)
        if records.shape != (len(rows), width + measure.notes):
            raise ValueError(
                f"the prepare of {measure.name} must give one row of {width} values for each row"
            )
        return records

    def is_constant(records: Floats) -> Any:
        return records[:, width] < math.inf  # see `unit_rows`

    plan = Plan(
        _formula(setting, width, dtype),
        make_records if measure.prepare else None,
        dtype,
        ranking=_formula(setting, width, dtype, to_rank=True) if measure.then else None,
        is_constant=is_constant if measure.has(Trait.ASSOCIATION) and measure.notes else None,
    )
    plan = _with_short_cuts(plan, setting, width, dtype)
    return _skipping(plan, make_records, setting, min_overlap) if is_skipping else plan


def _with_short_cuts(plan: Plan, setting: Setting, width: int, dtype: str) -> Plan:
    bounding = replace(setting, measure=setting.measure.bounded_by or setting.measure)
    if not bounding.measure.has(Trait.GROWS_WITH_DIFFERENCES):
        return plan
    (tally,) = bounding.tallies(width)
    bound = _formula(bounding, width, dtype) if setting.measure.bounded_by else None
    scales, doubled = (np.broadcast_to(term_at(tally, x, 0)[0], width) for x in (1, 2))
    is_squared = bounding.measure.has(Trait.SUM_OF_SQUARES)
    axes = Axes(np.arange(width), np.sqrt(scales) if is_squared else scales, scales == doubled)
    squares = Squares(scales, bound) if is_squared else None
    return replace(plan, boxes=Boxes(axes, bound, is_exact=bound is None), squares=squares)


def _skipping(
    plan: Plan, make_records: Callable[[Any], Floats], setting: Setting, min_overlap: float
) -> Plan:
    """Compare the columns that both rows have, and scale sums up to all the columns, as R's `dist` does."""
    assert isinstance(plan.rule, Formula)
    dtype, columns = plan.rule.dtype, setting.columns
    presence = Presence(np.ones(columns) if setting.weights is None else setting.weights, dtype)
    counts = [in_both, in_query] if min_overlap else [in_both]

    def on_shared_columns(tally: Tally) -> Tally:
        (sweep,) = tally.sweeps

        def term(x: Value, y: Value, *coefficients: Value) -> tuple[Value, ...]:
            starts, is_shared = (IDENTITY[fold.__name__] for fold in tally.folds), (x == x) & (y == y)
            terms = zip(sweep.term(x, y, *coefficients), starts, strict=True)
            return tuple(np.where(is_shared, value, start) for value, start in terms)

        return replace(tally, sweeps=(replace(sweep, term=term),))

    def adapt(formula: Formula) -> Formula:
        def finish(pair: Pair) -> Value:
            totals, (overlap, *known) = pair.totals[: -len(counts)], pair.totals[-len(counts) :]
            if len(formula.tallies) == 1:  # a measure of several passes has normalised its sums itself
                growth, folded = presence.total / overlap, zip(totals, formula.tallies[0].folds, strict=True)
                totals = [total * (growth if fold is np.add else 1) for total, fold in folded]
            value = formula.finish(pair._replace(totals=totals))
            return presence.if_enough(value, overlap, known and known[0], min_overlap)

        tallies = (
            *map(on_shared_columns, formula.tallies),
            *(presence.tally(columns, count) for count in counts),
        )
        return replace(formula, tallies=tallies, finish=finish)

    def with_presence(values: Any) -> Floats:
        records = make_records(values)
        cells = records[:, :columns]
        return np.hstack([cells, presence.pack(cells == cells), records[:, columns:]])

    return Plan(
        adapt(plan.rule),
        with_presence,
        (dtype, "skip"),
        ranking=plan.ranking and adapt(plan.ranking),
        counting=presence.counting(columns, in_both),
        boxes=plan.boxes and plan.boxes._replace(words=slice(columns, columns + presence.words)),
    )


def propagating(plan: Plan) -> Plan:
    """Give NaN for a row with a gap or an infinity. It is compared as ones, and a NaN note is added."""
    make_records, is_on_sparse_rows = plan.make_records or np.asarray, plan.record_form == "sparse"

    def with_note(values: Any) -> Floats:
        rows = as_floats(values, plan.rule.dtype)
        is_bad = ~np.isfinite(rows).all(axis=1, keepdims=True)
        note = np.where(is_bad, math.nan, 0).astype(rows.dtype)
        return np.hstack([make_records(np.where(is_bad, 1, rows)), note])

    def sparse_with_note(values: Any) -> SparseRecords:
        rows = as_sparse(values)
        is_bad = row_sums(map_cells(rows, lambda cells: 1.0 - np.isfinite(cells)), None) > 0
        in_bad_rows = is_bad.repeat(np.diff(rows.indptr))
        records: Any = make_records(map_cells(rows, lambda cells: np.where(in_bad_rows, 1, cells)))
        return SparseRecords(records.matrix, np.column_stack([records.notes, np.where(is_bad, math.nan, 0)]))

    def adapt(rule: Any) -> Any:
        if isinstance(rule, BlockRule):
            compare = rule.function
            return replace(rule, function=lambda x, y: compare(x[:, :-1], y[:, :-1]) + x[:, -1:] + y[:, -1])

        def finish(pair: Pair) -> Value:
            return rule.finish(pair._replace(x=pair.x[:-1], y=pair.y[:-1])) + (pair.x[-1] + pair.y[-1])

        return replace(rule, finish=finish, notes=rule.notes + 1)

    def is_constant(records: Any) -> Any:
        assert plan.is_constant is not None
        if is_on_sparse_rows:
            inner = SparseRecords(records.matrix, records.notes[:, :-1])
            return plan.is_constant(inner) & (records.notes[:, -1] == 0)
        return plan.is_constant(records[:, :-1]) & (records[:, -1] == 0)

    return Plan(
        adapt(plan.rule),
        sparse_with_note if is_on_sparse_rows else with_note,
        ("propagate", plan.record_form),
        ranking=plan.ranking and adapt(plan.ranking),
        is_one_piece=is_on_sparse_rows,
        is_constant=plan.is_constant and is_constant,
    )


def block_plan(setting: Setting) -> Plan:
    """For a measure that compares blocks of rows with a function of its own, `on_blocks`."""
    assert setting.measure.on_blocks is not None
    compare = bound_to(setting.measure.on_blocks, setting.context)

    def make_records(values: Any) -> Any:
        return setting.prepared(as_floats(values, "float64"))

    # The cost only sizes tasks: higher makes them smaller.
    rule = BlockRule(lambda x, y: setting.converted(compare(x, y)), cost=300.0 * setting.columns)
    return Plan(rule, make_records, "blocks")


def sparse_plan(setting: Setting) -> Plan | None:
    """None if joint zeros add to a sum, or if the rows cannot be prepared without filling them in."""
    measure = setting.measure
    if measure.later_terms or (measure.prepare and not measure.has(Trait.PREPARES_SPARSE_ROWS)):
        return None
    (tally,) = setting.tallies(setting.columns)
    at_zero = zip(term_at(tally, 0, 0), tally.folds, strict=True)
    if any((terms != (0 if fold is np.add else terms[0])).any() for terms, fold in at_zero):
        return None

    def make_records(values: Any) -> SparseRecords:
        prepared = setting.prepared(as_sparse(values))
        matrix, notes = prepared if measure.notes else (prepared, np.empty((values.shape[0], 0)))
        return SparseRecords(matrix, notes)

    ranking = _formula(setting, setting.columns, "float64", to_rank=True) if measure.then else None
    rule = _formula(setting, setting.columns, "float64")
    return Plan(rule, make_records, "sparse", ranking=ranking, is_one_piece=True)


def column_terms(setting: Setting, pair: Floats, shared: Integers) -> Floats | None:
    """Each column's share of the first total, by NumPy. None if that total does not measure difference."""
    weights = np.zeros(setting.columns)
    weights[shared] = 1 if setting.weights is None else setting.weights[shared]
    # A gap takes the value of a shared column, and no weight.
    pair = np.where(weights > 0, pair, pair[:, shared[:1]])
    setting = replace(setting, context={**setting.context, "w": weights})
    x, y = np.asarray(setting.prepared(np.ascontiguousarray(pair)))[:, : setting.columns]
    tally = setting.tallies(setting.columns)[0]
    if setting.measure.later_terms or (setting.measure.finish and term_at(tally, 1, 1)[0].any()):
        return None
    if setting.measure.rescale:
        unit = power_of_two_below(abs(x - y).max() or 1.0)
        x, y = ((x - y) / unit, y * 0) if setting.measure.rescale == "differences" else (x / unit, y / unit)
    terms = np.broadcast_to(tally.sweeps[0].evaluate(x, y)[0], setting.columns).astype(float)
    if tally.folds[0] is np.add:
        return terms
    return np.where(np.isin(terms, [fold.reduce(terms[shared]) for fold in tally.folds]), np.sign(weights), 0)
