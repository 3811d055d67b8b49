"""A measure with its parameters checked and its direction chosen."""

from __future__ import annotations  # evaluated ones would be kept with the closures of every plan

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.catalogue.measure import Hook, Measure, Trait, bound_to, keywords_of
from nearkin.formula.formula import Sweep, Tally, as_tuple
from nearkin.formula.trace import Symbol, Value, symbols


@dataclass(frozen=True)
class Setting:
    measure: Measure  # the one that is computed, which may not be the one that was named
    context: Mapping[str, Any]  # what its functions may ask for by keyword
    conversion: Hook | None  # from distance to similarity or back, if the other direction was asked for
    columns: int  # how many have a weight above 0

    @property
    def weights(self) -> Floats | None:
        return self.context["w"]  # type: ignore[no-any-return]

    def per_column_keywords(self, function: Hook | None) -> dict[str, Any]:
        names = keywords_of(function, self.context["declared"])
        return {name: self.context[name] for name in names if np.ndim(self.context.get(name, 0))}

    def tallies(self, count: int) -> tuple[Tally, ...]:
        """The measure's passes over `count` columns."""
        assert self.measure.term is not None
        tallies: list[Tally] = []
        for term, fold in ((self.measure.term, self.measure.fold), *self.measure.later_terms):
            totals = symbols("total", sum(len(tally.folds) for tally in tallies))
            tallies.append(self._tally(bound_to(term, {"totals": totals}), fold, count))
        return tuple(tallies)

    def _tally(self, term: Hook, fold: Any, count: int) -> Tally:
        """Weights multiply the terms of sums. They, and any array keywords, become coefficients."""
        arrays, weights = self.per_column_keywords(term), self.weights

        def plain(x: Value, y: Value, *coefficients: Value) -> tuple[Value, ...]:
            context = {**self.context, **dict(zip(arrays, coefficients, strict=False))}
            return as_tuple(bound_to(term, context)(x, y))

        def weighted(x: Value, y: Value, *coefficients: Value) -> tuple[Value, ...]:
            terms = zip(plain(x, y, *coefficients), folds, strict=True)
            return tuple(coefficients[-1] * value if fold is np.add else value for value, fold in terms)

        outputs = len(plain(Symbol("x", 0), Symbol("y", 0), *[Symbol("coefficient", 0)] * len(arrays)))
        folds = fold if isinstance(fold, tuple) else (fold,) * outputs
        coefficients = [self._for_kept_columns(name, array, count) for name, array in arrays.items()]
        if weights is None:
            return Tally((Sweep(plain, 0, count, tuple(coefficients)),), folds)
        return Tally((Sweep(weighted, 0, count, (*coefficients, weights)),), folds)

    def _for_kept_columns(self, name: str, given: Any, count: int) -> Floats:
        array = np.asarray(given, float)
        array = array[self.context["kept"]] if array.shape == (self.context["columns"],) else array
        if array.shape != (count,):
            raise ValueError(f"{name} must hold one number for each of {self.context['columns']} columns")
        return array

    def prepared(self, rows: Any) -> Any:
        return bound_to(self.measure.prepare, self.context)(rows) if self.measure.prepare else rows

    def finished(self, totals: Any, *, dtype: str, notes: Any = ((), ()), scale: Value = 1.0) -> Value:
        """The measure's value from its totals, before `then` and any conversion."""
        if self.measure.finish is None:
            if len(totals) > 1:
                name = self.measure.name
                raise TypeError(f"{name} has {len(totals)} totals, so it needs a finish to join them")
            return totals[0]
        context = {**self.context, "notes": notes, "scale": scale, "eps": float(np.finfo(dtype).eps)}
        return bound_to(self.measure.finish, context)(*totals)

    def within_bounds(self, value: Value) -> Value:
        """Clip a value that rounding has carried past a bound, unless a user declared that bound."""
        low, high = self.measure.bounds
        if self.measure.family == "user" or self.measure.has(Trait.UNIT_IS_A_PARAMETER):
            return value
        return np.clip(value, low if -np.inf < low < 0 else None, high if 0 < high < np.inf else None)

    def converted(self, value: Value, *, to_rank: bool = False) -> Value:
        """The value in the direction asked for. `to_rank` leaves out the measure's `then`."""
        if self.measure.then and not to_rank:
            value = bound_to(self.measure.then, self.context)(value)
        return self.conversion(value) if self.conversion else value
