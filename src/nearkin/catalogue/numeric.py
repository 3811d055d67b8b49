"""Other distances between rows of numbers."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.catalogue.covariance import safe_units
from nearkin.catalogue.measure import REQUIRED, Measure, Trait
from nearkin.catalogue.minkowski import EUCLIDEAN, NORM, SQUARES
from nearkin.catalogue.preparing import divide_columns, not_negative, row_sums
from nearkin.formula.trace import Value, larger, share_of
from nearkin.inputs.arrays import per_column, refuse_cells

ON_AMOUNTS = Trait.PREPARES_SPARSE_ROWS | Trait.PREPARES_AROUND_GAPS | Trait.ONLY_CHECKS
entry = partial(Measure, family="other numeric")


def ratio(above: Value, below: Value) -> Value:
    """above / below, with 0 / 0 as 0."""
    return np.where(above != 0, above / below, 0)


# Halving first keeps x + y from overflowing.
CANBERRA = entry(
    "canberra",
    formula="Σ |x − y| / (|x| + |y|)",
    summary="Each difference relative to the values' size, so small values count as much as large ones.",
    reference="Lance and Williams 1967",
    term=lambda x, y: ratio(abs(x * 0.5 - y * 0.5), abs(x * 0.5) + abs(y * 0.5)),
    is_metric=True,
    traits=Trait.GROWS_WITH_COUNTS,
)

CLARK = entry(
    "clark",
    formula="√Σ ((x − y) / (x + y))²",
    summary="The coefficient of divergence: Canberra's terms, squared.",
    reference="Clark 1952",
    term=lambda x, y: ratio(x * 0.5 - y * 0.5, x * 0.5 + y * 0.5) ** 2,
    finish=np.sqrt,
)

WAVE_HEDGES = entry(
    "wave_hedges",
    formula="Σ |x − y| / max(x, y)",
    summary="Each difference as a share of the larger amount.",
    reference="Cha 2007",
    prepare=not_negative,
    term=lambda x, y: ratio(abs(x - y), larger(x, y)),
    is_metric=True,
    traits=ON_AMOUNTS,
)

BRAYCURTIS = entry(
    "braycurtis",
    formula="Σ |x − y| / Σ |x + y|",
    summary="The share of counts that two samples do not have in common. Above 1 only for negative values.",
    reference="Bray and Curtis 1957",
    term=lambda x, y: (abs(x - y), abs(x + y)),
    finish=ratio,
    rescale="values",
    traits=Trait.COMPLEMENTS,
)

SOERGEL = entry(
    "soergel",
    formula="Σ |x − y| / Σ max(x, y)",
    summary="Jaccard's distance for amounts.",
    reference="Soergel 1967",
    prepare=not_negative,
    term=lambda x, y: (abs(x - y), larger(x, y)),
    finish=ratio,
    rescale="values",
    bounds=(0, 1),
    is_metric=True,
    traits=ON_AMOUNTS,
)

_PRODUCT_AND_SQUARE = partial(entry, "extended_jaccard", lambda x, y: ((x - y) ** 2, x * y), rescale="values")
EXTENDED_JACCARD = _PRODUCT_AND_SQUARE(
    formula="x·y / (x·x + y·y − x·y)",
    summary="Tanimoto's coefficient for real values: it sees both the angle and the lengths.",
    reference="Strehl and Ghosh 2000",
    finish=lambda square, product: np.where(square == 0, 1, product / (product + square)),
    bounds=(-1 / 3, 1),
    is_similarity=True,
    as_distance=_PRODUCT_AND_SQUARE(
        finish=lambda square, product: ratio(square, product + square), bounds=(0, 4 / 3)
    ),
)

HAMMING = entry(
    "hamming",
    aliases=("matching", "hamm", "ha", "h"),
    formula="Σ [x ≠ y] / n",
    summary="The share of columns whose values differ.",
    reference="Hamming 1950",
    term=lambda x, y: x != y,
    finish=lambda total, *, n: share_of(total, n),
    bounds=(0, 1),
    is_metric=True,
    traits=NORM,
)

LORENTZIAN = entry(
    "lorentzian",
    formula="Σ ln(1 + |x − y|)",
    summary="Cityblock with large differences damped.",
    reference="Deza and Deza 2009",
    term=lambda x, y: np.log1p(abs(x - y)),
    is_metric=True,
    traits=NORM,
)

MEAN_ABSOLUTE = entry(
    "mean_absolute",
    aliases=("mae",),
    formula="Σ |x − y| / n",
    summary="The mean difference.",
    reference="Czekanowski 1909",
    term=lambda x, y: abs(x - y),
    finish=lambda total, *, n, scale: total / n * scale,
    rescale="values",
    is_metric=True,
    traits=NORM,
)

RMS = entry(
    "rms",
    aliases=("root_mean_square",),
    formula="√(Σ (x − y)² / n)",
    summary="The root of the mean squared difference.",
    reference="Sokal 1961",
    term=EUCLIDEAN.term,
    finish=lambda total, *, n, scale: np.sqrt(total / n) * scale,
    rescale="differences",
    is_metric=True,
    traits=SQUARES,
)

SPAN = entry(
    "span",
    formula="max(x − y) − min(x − y)",
    summary="How unevenly the rows differ; a constant shift counts for nothing.",
    reference="Puterman 1994",
    term=lambda x, y: (x - y, x - y),
    fold=(np.maximum, np.minimum),
    finish=lambda most, least: most - least,
)

INNER_PRODUCT = entry(
    "inner_product",
    aliases=("dot",),
    formula="x·y",
    summary="The dot product. Its distance is −x·y, so a row need not be nearest to itself.",
    reference="Cha 2007",
    term=lambda x, y: x * y,
    bounds=(-math.inf, math.inf),
    is_similarity=True,
    traits=Trait.NEGATES,
)


def _check_periods(*, period: Any, columns: int, kept: Any) -> dict[str, Any]:
    given = [period] * columns if np.ndim(period) == 0 else period
    periods = per_column("period", given, columns, may_be_infinite=True)
    if not periods.all():
        raise ValueError("period is 0, but must be above 0; a column that does not wrap has period inf")
    periods = periods[kept]
    finite = np.where(periods < math.inf, periods, 0)
    unit = float(safe_units(finite.max()))
    return {"unit": unit, "length": finite / unit, "frequency": unit / periods}


PERIODIC_EUCLIDEAN = entry(
    "periodic_euclidean",
    formula="√Σ (x − y, the short way round)²",
    summary="Euclidean for angles, hours and other values that wrap; period is one number or one per column.",
    reference="Allen and Tildesley 1987",
    parameters={"period": REQUIRED},
    configure=_check_periods,
    prepare=lambda rows, *, unit: divide_columns(rows, np.full(rows.shape[1], unit)),
    term=lambda x, y, *, length, frequency: (x - y - length * np.rint((x - y) * frequency)) ** 2,
    finish=lambda total, *, unit: np.sqrt(total) * unit,
    is_metric=True,
    traits=Trait.PREPARES_SPARSE_ROWS | Trait.PREPARES_AROUND_GAPS,
)


def _centred_logarithms(rows: Floats, *, w: Floats | None, n: float) -> Floats:
    problem = "{} has no logarithm, which aitchison needs"
    refuse_cells(rows, lambda cells: cells <= 0, problem, "replace zeros first")
    logarithms = np.log(rows)
    return np.asarray(logarithms - (row_sums(logarithms, w) / n)[:, None])


AITCHISON = replace(
    EUCLIDEAN,
    name="aitchison",
    family="other numeric",
    aliases=(),
    formula="the Euclidean distance of ln x − mean(ln x)",
    summary="For compositions: only the ratios between a row's parts count.",
    reference="Aitchison 1983",
    prepare=_centred_logarithms,
    traits=Trait.GROWS_WITH_DIFFERENCES | Trait.SUM_OF_SQUARES,
)
