"""Bring columns to one scale."""

import math
from collections.abc import Callable, Hashable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import column_listing, quote
from nearkin.preprocessing.base import check_choice
from nearkin.preprocessing.container import Container
from nearkin.preprocessing.numeric import Amounts, NumericTransformer
from nearkin.preprocessing.scaling import Linear, Logarithm, Power, Squash, mean_and_spread, median_and_spread
from nearkin.preprocessing.strips import Patch, by_patches
from nearkin.tables.column import DAY
from nearkin.tables.schema import Schema, SchemaLike

LINEAR = ("zscore", "minmax", "robust")
METHODS = (*LINEAR, "squash", "log", "power")
FOR_NEGATIVES = 'Negative values in data call for "zscore", "minmax" or "robust"'  # scikit-learn's words


class Scaler(NumericTransformer):
    """Bring numeric columns to one scale, or change their shape.

    Parameters
    ----------
    method : {"zscore", "minmax", "robust", "squash", "log", "power"}
        "zscore" subtracts the mean and divides by the standard deviation. "minmax" maps the lowest and
        highest values to `feature_range`. "robust" subtracts the median and divides by the interquartile
        range or, where that is 0, by the mean distance from the median. "squash" is ``x / (1 + x)``, for
        values from 0 up. "log" and "power" take a logarithm and a power.
    columns : list, optional
        Names or positions. By default every column of an array, and the numbers and bins of a table.
        Dates and other ordinal columns are scaled if they are named. Other columns pass through.
    ddof : float
        For "zscore": the variance is a sum of squares over the number of values less `ddof`.
    with_mean : bool
        For "zscore" and "robust". If false, the centre is not subtracted, so that zeros stay zeros.
    feature_range : (low, high)
        For "minmax". Values beyond the fitted range fall outside it.
    base : float
        For "log".
    exponent : float
        For "power".
    schema : dict, Schema or path, optional
        Kinds for some of the columns. The others are inferred.
    n_jobs : int, optional
        The number of threads; by default every core.

    Attributes
    ----------
    columns_ : list
        The columns that are scaled.
    center_, scale_ : ndarray
        For "zscore", "minmax" and "robust": what is subtracted from each, and what it is then divided by.
        Only a column whose values are all equal is a constant, and its scale is 1.
    formulas_ : list of str
        For each, the formula that is applied, for reading.

    Examples
    --------
    >>> Scaler("minmax", feature_range=(-1, 1)).fit_transform([[1e-19], [None], [3e-19]]).tolist()
    [[-1.0], [nan], [1.0]]
    """

    _verb = "scale"
    _is_signed: NDArray[np.bool_]

    def __init__(
        self,
        method: str = "zscore",
        *,
        columns: Any = None,
        ddof: float = 0,
        with_mean: bool = True,
        feature_range: tuple[float, float] = (0, 1),
        base: float = math.e,
        exponent: float = 0.5,
        schema: SchemaLike = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.columns = columns
        self.ddof = ddof
        self.with_mean = with_mean
        self.feature_range = feature_range
        self.base = base
        self.exponent = exponent
        self.schema = schema
        self.n_jobs = n_jobs

    @property
    def formulas_(self) -> list[str]:
        check_is_fitted(self)
        formula = self._formula
        if not isinstance(formula, Linear):
            return [str(formula)] * len(self.columns_)
        stretch = "" if formula.width == 1 else f" * {formula.width:.10g}"
        stretch += _plus(formula.start)
        formulas = []
        for index, (center, scale) in enumerate(zip(self.center_, self.scale_, strict=True)):
            shift, unit, holds = _plus(-center), "", self._holds(index)
            if index in self._encodings and holds != "levels":
                shift = f" - {self._spelled(index, center)}"
                if holds != "numbers":
                    scale, unit = scale * self._encodings[index].unit / DAY, " days"
            x = "level" if holds == "levels" else "x"
            shifted = f"({x}{shift})" if shift else x
            formulas.append(f"{shifted} / {scale:.10g}{unit}{stretch}")
        return formulas

    def inverse_transform(self, X: Any) -> Any:
        """The values that give `X`. An even power of negative values has no inverse."""
        container, order = self._read(X)
        amounts = self._amounts(container, self._chosen(order), is_result=True)
        formula, values = self._formula, amounts.values
        if isinstance(formula, Squash):
            amounts.refuse((values < 0) | (values >= 1), "is not a squashed value: those lie in [0, 1)")
        if isinstance(formula, Power) and formula.exponent % 2 != 1:
            if signed := [self.columns_[index] for index in np.flatnonzero(self._is_signed)]:
                loss = f"exponent={formula.exponent:g} loses the signs of {column_listing(signed)}"
                raise ValueError(f"{loss}, so it has no inverse")
            amounts.refuse(values < 0, f"is not any value to the power {formula.exponent:g}")
        return self._result(container, order, self._decoded(self._mapped(formula.undo, amounts)))

    def _fit(self, container: Container, y: Any, declared: Schema) -> Callable[[], Floats]:
        self._check_arguments()
        self._choose(container, declared, self.columns, ordinals=False)
        is_linear = self.method in LINEAR
        is_shifted = is_linear and bool(self.with_mean or self.method == "minmax")
        if self._encodings and not is_shifted:
            what = "with_mean=False" if is_linear else quote(self.method)
            names = column_listing([self.columns_[index] for index in self._encodings])
            remedy = f'scale {names} by "zscore", "minmax" or "robust"'
            raise Fault(f"{what} needs a true zero, and dates and ordered levels have none", remedy=remedy)
        amounts = self._learn_amounts(container, by_column=self.method == "robust", exact=is_shifted)
        self._formula = self._linear(amounts) if is_linear else self._curve()
        self._check_domain(amounts)
        self._is_signed = amounts.low < 0
        return lambda: self._mapped(self._formula.apply, amounts)

    def _check_arguments(self) -> None:
        check_choice("method", self.method, METHODS)
        ends = self.feature_range
        if not (np.shape(ends) == (2,) and all(map(_is_finite, ends)) and 0 < ends[1] - ends[0] < math.inf):
            raise ValueError(f"feature_range must be (low, high) with low below high, not {ends!r}")
        if not (_is_finite(self.ddof) and self.ddof >= 0):
            raise ValueError(f"ddof must be 0 or more, not {self.ddof!r}")
        if not (_is_finite(self.base) and 0 < self.base != 1):
            raise ValueError(f"base must be a positive number other than 1, not {self.base!r}")
        if not (_is_finite(power := self.exponent) and power != 0):
            raise ValueError(f'exponent must be a number other than 0 (for that, use "log"), not {power!r}')

    def _curve(self) -> Linear | Squash | Logarithm | Power:
        if self.method == "squash":
            return Squash()
        return Logarithm(float(self.base)) if self.method == "log" else Power(float(self.exponent))

    def _linear(self, amounts: Amounts) -> Linear:
        # Squares and differences of extreme magnitudes would overflow or vanish.
        exponent = np.frexp(np.nan_to_num(np.maximum(-amounts.low, amounts.high)))[1]
        is_extreme = abs(exponent) > (80 if amounts.values.dtype == np.float32 else 400)
        unit = np.ldexp(1.0, -exponent.clip(-1000, 1000) * is_extreme)
        center = amounts.low * unit
        scale = amounts.high * unit - center
        varies = scale > 0
        remainder: Floats = np.zeros(len(scale))
        if self.method != "minmax":
            values = amounts.values * unit if is_extreme.any() else amounts.values
            with np.errstate(all="ignore"):
                if self.method == "robust":
                    center, scale = median_and_spread(values, self.n_jobs)
                else:
                    center, remainder, scale = mean_and_spread(values, center, self.ddof, self.n_jobs)
        if (is_undefined := varies & ~np.isfinite(scale)).any():
            name = self.columns_[is_undefined.argmax()]
            raise Fault(f"it has too few values for ddof={self.ddof}", remedy="lower ddof", column=name)
        unit[~varies], scale[~varies], center[~varies] = 1, 1, np.nan_to_num(amounts.low[~varies])
        remainder[~varies] = 0
        if not (self.with_mean or self.method == "minmax"):
            center[:] = remainder[:] = 0
        with np.errstate(over="ignore"):
            self.center_: Floats = center / unit
            self.scale_: Floats = scale / unit
        if self.method != "minmax":
            return Linear(unit, center, remainder, scale)
        low, high = map(float, self.feature_range)
        width = high - low if low + (high - low) <= high else math.nextafter(high - low, 0)
        return Linear(unit, center, remainder, scale, low, width)

    def _check_domain(self, amounts: Amounts) -> None:
        formula, values, lowest = self._formula, amounts.values, np.fmin.reduce(amounts.low)
        if isinstance(formula, Squash) and lowest < 0:
            amounts.refuse(values < 0, f"cannot be squashed. {FOR_NEGATIVES}")
        if isinstance(formula, Logarithm) and lowest <= 0:
            amounts.refuse(values < 0, f"has no logarithm. {FOR_NEGATIVES}")
            amounts.refuse(values == 0, "has no logarithm", 'for values from 0 up, use "squash" or "power"')
        if isinstance(formula, Power):
            problem = f"cannot be raised to the power {formula.exponent:g}"
            if formula.exponent % 1 and lowest < 0:
                amounts.refuse(values < 0, f"{problem}. {FOR_NEGATIVES}, or a whole exponent")
            if formula.exponent < 0 and lowest <= 0:
                amounts.refuse(values == 0, problem, "use a positive exponent")

    def _transform(self, container: Container, names: list[Hashable]) -> Floats:
        amounts = self._amounts(container, names)
        self._check_domain(amounts)
        return self._mapped(self._formula.apply, amounts)

    def _mapped(self, function: Callable[[Floats, Floats, slice], None], amounts: Amounts) -> Floats:
        values, result = amounts.values, np.empty_like(amounts.values)
        troubles = []

        def work(patch: Patch) -> None:
            with np.errstate(all="call", under="ignore", call=lambda *trouble: troubles.append(trouble)):
                function(values[patch], result[patch], patch[1])

        by_patches(work, values, self.n_jobs)
        if troubles:
            # A step may overflow in float32 although the result fits.
            with np.errstate(all="ignore"):
                wide = np.empty(values.shape)
                function(values.astype(np.float64), wide, slice(None))
                np.copyto(result, wide, where=~np.isfinite(result))
            has_overflowed = ~np.isfinite(result) & ~np.isnan(values)
            amounts.refuse(has_overflowed, f"gives a result too large for {values.dtype}")
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.method in ("squash", "log") or (
            self.method == "power" and _is_finite(self.exponent) and self.exponent % 1 != 0
        )
        return tags


def _plus(number: float) -> str:
    return f" {'+' if number > 0 else '-'} {abs(number):.10g}" if number else ""


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
