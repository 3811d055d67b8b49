"""A measure with its parameters checked and its direction chosen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.catalogue.measure import Function, Measure, Trait, Value, given, keywords_of
from nearkin.engine.formula import Floats, Sweep, as_tuple
from nearkin.engine.trace import Symbol


@dataclass(frozen=True)
class Setting:
    measure: Measure  # the one that is computed, which may not be the one that was named
    context: Mapping[str, Any]  # what its functions may ask for by keyword
    conversion: Function | None
    columns: int  # those with a weight

    @property
    def weights(self) -> Floats | None:
        return self.context["w"]  # type: ignore[no-any-return]

    def per_column_keywords(self, function: Function | None) -> dict[str, Any]:
        return {
            name: self.context[name] for name in keywords_of(function) if np.ndim(self.context.get(name, 0))
        }

    def term_sweep(self, count: int) -> tuple[Sweep, tuple[np.ufunc, ...]]:
        """The weighted term over the columns, and its folds. Array keywords become coefficients."""
        function = self.measure.term
        assert function is not None
        arrays = self.per_column_keywords(function)
        is_weighted = self.weights is not None

        def plain(x: Value, y: Value, *coefficients: Value) -> tuple[Value, ...]:
            return as_tuple(
                given(function, {**self.context, **dict(zip(arrays, coefficients, strict=False))})(x, y)
            )

        outputs = len(plain(Symbol("x", 0), Symbol("y", 0), *[Symbol("coefficient", 0)] * len(arrays)))
        folds = as_tuple(self.measure.fold)
        folds = folds * outputs if len(folds) == 1 else folds

        def weighted(x: Value, y: Value, *coefficients: Value) -> tuple[Value, ...]:
            terms = zip(plain(x, y, *coefficients), folds, strict=True)
            return tuple(coefficients[-1] * value if fold is np.add else value for value, fold in terms)

        coefficients = [
            np.asarray(array, float) for array in (*arrays.values(), *[self.weights] * is_weighted)
        ]
        if any(array.shape != (count,) for array in coefficients):
            raise ValueError(f"{' and '.join(arrays)} must hold one number for each of {count} columns")
        return Sweep(weighted if is_weighted else plain, 0, count, tuple(coefficients)), folds

    def prepared(self, rows: Any) -> Any:
        return given(self.measure.prepare, self.context)(rows) if self.measure.prepare else rows

    def finished(self, totals: Any, *, dtype: str, notes: Any = ((), ()), scale: Value = 1.0) -> Value:
        """The measure's value from its totals, before `then` and any conversion."""
        if self.measure.finish is None:
            if len(totals) > 1:
                raise TypeError(
                    f"{self.measure.name} has {len(totals)} totals, so it needs a finish to join them"
                )
            return totals[0]
        context = {**self.context, "notes": notes, "scale": scale, "eps": float(np.finfo(dtype).eps)}
        return given(self.measure.finish, context)(*totals)

    def within_bounds(self, value: Value) -> Value:
        """Rounding can carry a value just past a bound. Users' bounds are not trusted to be true."""
        low, high = self.measure.bounds
        if self.measure.family == "user" or self.measure.has(Trait.UNIT_IS_A_PARAMETER):
            return value
        return np.clip(value, low if -np.inf < low < 0 else None, high if 0 < high < np.inf else None)

    def delivered(self, value: Value, *, to_rank: bool = False) -> Value:
        if self.measure.then and not to_rank:
            value = given(self.measure.then, self.context)(value)
        return self.conversion(value) if self.conversion else value
