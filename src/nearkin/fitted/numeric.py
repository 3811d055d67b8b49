"""Measures of rows whose columns are all numbers."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault, TypeFault, announce
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, Phrase
from nearkin.catalogue.measure import REQUIRED, Measure, Trait, bound_to
from nearkin.engine.rowwise import all_finite
from nearkin.fitted import counts, folds
from nearkin.fitted.by_column import parameter_in_order
from nearkin.fitted.fitted import Fitted, Variant
from nearkin.fitted.numeric_columns import NumericColumns
from nearkin.fitted.plan import Plan
from nearkin.fitted.setting import Setting
from nearkin.fitted.some_bits import SOME_BITS, either_plan, form_beside_bits
from nearkin.inputs.arrays import (
    as_dense,
    as_floats,
    as_numbers,
    blocks,
    form_of,
    is_sparse,
    may_be_packed,
    refuse_cells,
)
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows

if TYPE_CHECKING:
    from nearkin.tables.fitted_table import FittedTable

_SKIP = Argument("missing", "skip")


@dataclass(frozen=True, eq=False)
class OnNumbers(Fitted):
    """What formulas and plain functions share."""

    columns: NumericColumns

    @property
    def table(self) -> FittedTable | None:
        return self.columns.table

    def known_weight(self, rows: Rows) -> Floats:
        if not rows.has_gaps:
            return np.full(rows.size, self.columns.total_weight)
        weights = np.ones(len(rows.names)) if self.columns.weights is None else self.columns.weights
        known = (np.isfinite(as_floats(block, float)) for _, block in blocks(rows.values, to_densify=True))
        return np.concatenate([np.empty(0), *(flags @ weights for flags in known)])

    def encoded(self, rows: Rows, position: int) -> Floats:
        parts = (as_dense(block)[:, position] for _, block in blocks(rows.values, to_densify=True))
        return np.concatenate([np.empty(0), *parts])[None]

    def cells(self, row: Rows) -> dict[Hashable, Any]:
        """Of a sparse row, those that it stores."""
        if is_sparse(row.values):
            stored = zip(row.values.indices.tolist(), row.values.data.tolist(), strict=True)
            return {row.names[position]: value for position, value in stored}
        values = [None if value != value else value for value in as_dense(row.values)[0].tolist()]
        return dict(zip(row.names, values, strict=True))


@dataclass(frozen=True, eq=False)
class FittedNumeric(OnNumbers):
    measure: Measure = field()
    params: dict[str, Any]
    learned: dict[str, Any] | None = None  # from the data, such as variances

    def __post_init__(self) -> None:
        measure, blends = self.measure, self.measure.has(Trait.MIXES_COLUMNS)
        for name in self.params.keys() - measure.parameters.keys():
            offered = ", ".join([*measure.parameters, *["w"] * (not blends)]) or "none"
            raise TypeError(f"{measure.name} has no parameter {name!r}; it takes {offered}")
        for name, value in {**measure.parameters, **self.params}.items():
            if value is REQUIRED:
                raise TypeFault(f"{measure.name} needs ", Phrase.PARAMETER, f"{name}=")
        if blends and self.columns.given_weights is not None:
            raise TypeError(f"{measure.name} takes no weights w, because it blends the columns")
        vars(self)["params"] = {name: self._own_copy(name, value) for name, value in self.params.items()}
        if not _can_skip(self.setting.measure) and self.missing == "skip":
            problem = (f"{measure.name} needs whole rows, so ", _SKIP, " has no meaning for it")
            raise Fault(*problem, remedy="fill the gaps in, or drop those rows")

    def _own_copy(self, name: str, value: Any) -> Any:
        """A parameter in the order of the columns, and safe from later changes to the user's array."""
        if (headers := self.columns.headers) is not None:
            value = parameter_in_order(name, value, headers, is_built_in=self.measure.family != "user")
        return np.array(value) if isinstance(value, np.ndarray) or hasattr(value, "iloc") else value

    @cached_property
    def setting(self) -> Setting:
        named, columns = self.measure, self.columns
        measure, conversion = named.in_direction(as_similarity=self.as_similarity)
        context = {**named.parameters, **self.params, "name": named.name, "w": columns.weights}
        context |= {"n": columns.total_weight, "columns": columns.count, "kept": columns.kept}
        context["declared"] = tuple(named.parameters) if named.family == "user" else ()
        if measure.configure and not measure.learns_from_data:
            context |= bound_to(measure.configure, context)()
        context |= self.learned or {}
        return Setting(context.pop("same_as", None) or measure, context, conversion, len(columns.names))

    @cached_property
    def learns_from_data(self) -> bool:
        return self.setting.measure.learns_from_data

    @cached_property
    def passes_gaps_on(self) -> bool:
        return self.setting.measure.has(Trait.PASSES_NON_FINITE) and not self.as_similarity

    def learning(self, data: list[Any]) -> FittedNumeric:
        """The same, with what its measure learns from these numbers."""
        assert self.setting.measure.configure is not None
        configure = bound_to(self.setting.measure.configure, {**self.setting.context, "data": data})
        return replace(self, learned=configure())

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self.accept(self.columns.matrix(given, label, self.missing), label, work)

    def accept(self, values: Any, label: str, work: Work, checks_gaps: bool = True) -> Rows:
        """Check a matrix of the kept columns."""
        measure, missing = self.setting.measure, self.missing
        is_single = not isinstance(values, Bits) and values.dtype.char == "f"
        try:
            values = as_numbers(values, self.measure.name, must_be_exact=not measure.is_binary)
            if (marker := self.setting.context.get("missing_values", np.nan)) == marker:
                cells = as_floats(values, np.result_type(values.dtype, np.float32))
                values = np.where(cells == marker, np.nan, cells)
                is_single = values.dtype == np.float32
            form = form_of(values := self.columns.narrowed(values))
            if form == "sparse":
                has_gaps = not all_finite(values.data[:, None], work)
            else:
                has_gaps = checks_gaps and form != "bits" and not all_finite(values, work)
            if has_gaps and missing != "propagate":
                refuse_cells(values, np.isinf, "{} is not finite", "replace it, or make it a gap (NaN)")
            if has_gaps and missing == "raise":
                remedy = ("fill it in", (", or pass ", _SKIP) * _can_skip(measure))
                refuse_cells(values, np.isnan, "the value is missing (NaN)", remedy)
        except Fault as fault:
            raise Rows(values, label, self.columns.names, "").locate(fault) from None
        if measure.is_binary and may_be_packed(values):
            finding = f"{self.measure.name} takes each byte other than 0 as one attribute that is present"
            announce(finding, remedy="if the bytes are packed bits, wrap them in nearkin.Bits", table=label)
        return Rows(values, label, self.columns.names, form, has_gaps, is_single)

    def plan(self, x: Rows, y: Rows, min_overlap: float = 0.0, *, in_float64: bool = False) -> Plan:
        """The form of a batch of queries depends on all its rows, so it must not decide how they round."""
        if y.form == "bits" and x.form in ("float32", "float64") and self._rounds_bits_otherwise:
            form = form_beside_bits(x.values)
            x, y = x._replace(form=form), y._replace(form=form)
        elif y.form == "float32" and x.form == "bits" and x.is_single:
            x = x._replace(form="float32")
        return super().plan(x, y, min_overlap, in_float64=in_float64)

    @cached_property
    def _rounds_bits_otherwise(self) -> bool:
        return counts.depends_only_on_counts(self.setting) and not counts.rounds_like_floats(self.setting)

    def _make_plan(self, variant: Variant) -> Plan:
        if variant.form == SOME_BITS:
            on_floats, on_bits = (self._plan_for(form, variant.min_overlap) for form in ("float64", "bits"))
            plan = either_plan(on_floats, on_bits, self.setting.columns)
        else:
            plan = self._plan_for(variant.form, variant.min_overlap)
        return folds.propagating(plan) if variant.has_gaps and self.missing == "propagate" else plan

    def _plan_for(self, form: str, min_overlap: float) -> Plan:
        # Skipping rounds differently, so it is used with or without gaps: no answer depends on other rows.
        setting, is_skipping = self.setting, self.missing == "skip"
        is_binary = setting.measure.is_binary
        if (form == "bits" or (is_binary and not is_skipping)) and counts.depends_only_on_counts(setting):
            return counts.counts_plan(setting, on_sparse_rows=form == "sparse")
        if setting.measure.on_blocks:
            return folds.block_plan(setting)
        if is_binary:
            setting = counts.as_fold(setting)
        elif is_skipping and (other := setting.measure.around_gaps):
            setting = replace(setting, measure=other)
        is_single = form == "float32" and not is_binary and not setting.measure.has(Trait.NEEDS_FLOAT64)
        if is_single and setting.weights is not None:
            is_single = bool(1e-9 < setting.weights.min() <= setting.weights.max() < 1e9)
        plan = folds.sparse_plan(setting) if form == "sparse" and not is_skipping else None
        dtype = "float32" if is_single else "float64"
        plan = plan or folds.dense_plan(setting, dtype, is_skipping=is_skipping, min_overlap=min_overlap)
        if self.setting.measure.has(Trait.ASSOCIATION) and (is_binary or is_skipping):
            plan = replace(plan, is_constant=functools.partial(counts.has_one_value, columns=setting.columns))
        return plan

    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float] | None:
        setting = self.setting
        if setting.measure.has(Trait.MIXES_COLUMNS) or setting.measure.on_blocks:
            return None
        pair = np.vstack([as_floats(rows.values, float) for rows in (x, y)])
        shared = np.flatnonzero(np.isfinite(pair).all(axis=0))
        if not len(shared):
            return {}
        if setting.measure.is_binary:
            terms = np.not_equal(*pair != 0) * (1.0 if setting.weights is None else setting.weights)
        elif (terms := folds.column_terms(setting, pair, shared)) is None:
            return None
        shown = shared[pair[:, shared].any(axis=0)] if is_sparse(y.values) else shared
        return {x.names[k]: float(terms[k]) for k in shown.tolist()}


def _can_skip(measure: Measure) -> bool:
    return measure.prepare is None or measure.has(Trait.PREPARES_AROUND_GAPS) or bool(measure.around_gaps)
