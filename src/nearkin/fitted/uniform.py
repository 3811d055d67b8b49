"""Compares rows whose columns are all numbers, by any measure but Gower's."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.threads import Work
from nearkin.catalogue.measure import REQUIRED, Measure, Trait, given, keywords_of
from nearkin.engine.rowwise import all_finite
from nearkin.fitted import counts, folds
from nearkin.fitted.comparer import Inputs, NumericComparer, Variant
from nearkin.fitted.plan import Plan
from nearkin.fitted.setting import Setting
from nearkin.inputs.arrays import as_floats, as_numbers, form_of, is_sparse, refuse_cells
from nearkin.inputs.columns import ColumnChoice
from nearkin.inputs.rows import BadCell, Rows


class UniformComparer(NumericComparer):
    measure: Measure

    def __init__(
        self,
        measure: Measure,
        choice: ColumnChoice,
        params: Mapping[str, Any],
        as_similarity: bool,
        missing: str,
    ) -> None:
        super().__init__()
        self.name, self.measure, self.is_symmetric = measure.name, measure, measure.is_symmetric
        self.choice, self.as_similarity, self.missing = choice, as_similarity, missing
        for name in params.keys() - measure.parameters.keys():
            offered = [*measure.parameters, *["w"] * (not measure.has(Trait.MIXES_COLUMNS))]
            raise TypeError(
                f"{measure.name} has no parameter {name!r}; it takes {', '.join(offered) or 'none'}"
            )
        self.context = {**measure.parameters, **params}
        for name in (name for name, value in self.context.items() if value is REQUIRED):
            raise TypeError(f"{measure.name} needs the parameter {name}=")
        if choice.is_weighted and measure.has(Trait.MIXES_COLUMNS):
            raise TypeError(f"{measure.name} takes no weights w, because it blends the columns")
        self.context |= {"name": measure.name, "w": choice.weights, "n": choice.total_weight}
        self.context |= {"columns": choice.given_columns, "kept": choice.kept}
        self.context["declared"] = tuple(measure.parameters) if measure.family == "user" else ()
        self.computed = measure.facing(as_similarity=as_similarity)[0]
        self.learns_from_data = "data" in keywords_of(self.computed.configure)
        if not self.learns_from_data:
            self.configure()

    def configure(self, **learned_from: Any) -> None:
        if self.computed.configure:
            self.context |= given(self.computed.configure, self.context | learned_from)()
        self.computed = self.context.pop("same_as", None) or self.computed
        if self.missing == "skip" and not _can_skip(self.computed):
            raise ValueError(
                f'{self.name} needs whole rows, so missing="skip" has no meaning for it; '
                "fill the gaps in, or drop those rows"
            )

    @classmethod
    def learn(
        cls,
        measure: Measure,
        inputs: Inputs,
        schema: Any,
        params: dict[str, Any],
        work: Work,
        *,
        as_similarity: bool,
        missing: str,
        is_hasty: bool = False,
    ) -> tuple[UniformComparer, list[Rows]]:
        """`is_hasty` is for one matrix, which need not look for gaps that reach the result unaided."""
        choice, matrices = ColumnChoice.of(inputs, schema, params.pop("w", None), measure.name, missing)
        is_reusable = choice.is_plain and "data" not in keywords_of(measure.configure)
        if is_reusable and all(type(value) in (int, float, type(None)) for value in params.values()):
            comparer = _reusable(measure, choice, as_similarity, missing, **params)
        else:
            comparer = cls(measure, choice, params, as_similarity, missing)
        is_hasty = is_hasty and comparer._passes_non_finite
        rows = [comparer._rows(matrix, inputs[k][0], work, is_hasty) for k, matrix in enumerate(matrices)]
        if comparer.learns_from_data:
            comparer.configure(data=[each.values for each in rows])
        return comparer, rows

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self._rows(self.choice.matrix(given, label, self.missing), label, work)

    def _rows(self, values: Any, label: str, work: Work, is_hasty: bool = False) -> Rows:
        measure, missing = self.computed, self.missing
        try:
            values = as_numbers(values, self.name, must_be_exact=not measure.is_binary)
            if (marker := self.context.get("missing_values", np.nan)) == marker:
                cells = as_floats(values, np.result_type(values.dtype, np.float32))
                values = np.where(cells == marker, np.nan, cells)
            form = form_of(values)
            if form == "sparse":
                has_gaps = not all_finite(values.data[:, None], work)
            else:
                has_gaps = not (is_hasty or form == "bits" or all_finite(values, work))
            if has_gaps and missing != "propagate":
                refuse_cells(values, np.isinf, "{} is not finite; replace it, or make it a gap (NaN)")
            if has_gaps and missing == "raise":
                skip = ', or pass missing="skip"' * _can_skip(measure)
                refuse_cells(values, np.isnan, f"the value is missing (NaN); fill it in{skip}")
        except BadCell as fault:
            raise Rows(values, label, self.choice.names, "").locate(fault) from None
        is_single = form == "float32" or (form == "sparse" and values.dtype == np.float32)
        return Rows(values, label, self.choice.names, form, has_gaps, is_single)

    @functools.cached_property
    def _passes_non_finite(self) -> bool:
        return self.computed.has(Trait.PASSES_NON_FINITE) and not self.as_similarity

    def _setting(self) -> Setting:
        conversion = self.measure.facing(as_similarity=self.as_similarity)[1]
        return Setting(self.computed, self.context, conversion, len(self.choice.names))

    def _make_plan(self, variant: Variant) -> Plan:
        setting, form = self._setting(), variant.form
        # Skipping rounds differently, so it is used with or without gaps: no answer depends on other rows.
        is_skipping = self.missing == "skip" and form != "bits"
        gaps = folds.Gaps(self.missing if is_skipping or variant.has_gaps else None, variant.min_overlap)
        is_binary = setting.measure.is_binary
        if (is_binary or form == "bits") and not gaps.policy and counts.depends_only_on_counts(setting):
            return counts.counts_plan(setting, on_sparse_rows=form == "sparse")
        if setting.measure.on_blocks:
            return folds.block_plan(setting, gaps)
        if is_binary:
            setting = counts.as_fold(setting)
        elif is_skipping and (other := setting.measure.around_gaps):
            setting = replace(setting, measure=other)
        is_single = form == "float32" and not is_binary and not setting.measure.has(Trait.NEEDS_FLOAT64)
        if is_single and setting.weights is not None:
            is_single = bool(1e-9 < setting.weights.min() <= setting.weights.max() < 1e9)
        plan = folds.sparse_plan(setting) if form == "sparse" and not gaps.policy else None
        plan = plan or folds.dense_plan(setting, "float32" if is_single else "float64", gaps)
        if self.computed.has(Trait.ASSOCIATION) and (is_binary or is_skipping):
            plan = replace(plan, is_flat=functools.partial(counts.constant_rows, columns=setting.columns))
        return plan

    def terms(self, x: Rows, y: Rows) -> dict[Hashable, float] | None:
        setting = self._setting()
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


@functools.lru_cache(64, typed=True)
def _reusable(
    measure: Measure, choice: ColumnChoice, as_similarity: bool, missing: str, /, **params: Any
) -> UniformComparer:
    """Tracing a formula takes far longer than a small matrix."""
    return UniformComparer(measure, choice, params, as_similarity, missing)


def _can_skip(measure: Measure) -> bool:
    return measure.prepare is None or measure.has(Trait.PREPARES_AROUND_GAPS) or bool(measure.around_gaps)
