"""Norms of the difference between two rows."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.catalogue import covariance
from nearkin.catalogue.measure import Measure, Trait
from nearkin.catalogue.parameters import number
from nearkin.catalogue.preparing import divide_columns
from nearkin.formula.trace import root
from nearkin.inputs.arrays import per_column

NORM = Trait.GROWS_WITH_DIFFERENCES | Trait.GROWS_WITH_COUNTS
SQUARES = NORM | Trait.SUM_OF_SQUARES
entry = partial(Measure, family="Minkowski")

EUCLIDEAN = entry(
    "euclidean",
    aliases=("l2", "euclid", "eu", "e"),
    formula="√Σ (x − y)²",
    summary="The straight-line distance.",
    reference="Euclid, Elements I.47",
    term=lambda x, y: (x - y) ** 2,
    finish=lambda total, *, scale: np.sqrt(total) * scale,
    rescale="differences",
    is_metric=True,
    traits=SQUARES | Trait.PASSES_NON_FINITE,
)

SQEUCLIDEAN = entry(
    "sqeuclidean",
    aliases=("squared_euclidean", "sqeuclid", "sqe"),
    formula="Σ (x − y)²",
    summary="The square of the straight-line distance.",
    reference="Deza and Deza 2009",
    term=EUCLIDEAN.term,
    traits=SQUARES | Trait.PASSES_NON_FINITE,
)

CITYBLOCK = entry(
    "cityblock",
    aliases=("manhattan", "l1", "cblock", "cb", "c"),
    formula="Σ |x − y|",
    summary="The sum of the differences; one wild column sways it less than the Euclidean distance.",
    reference="Minkowski 1896",
    term=lambda x, y: abs(x - y),
    is_metric=True,
    traits=NORM | Trait.PASSES_NON_FINITE,
)

CHEBYSHEV = entry(
    "chebyshev",
    aliases=("chebychev", "cheby", "cheb", "ch", "infinity"),
    formula="max |x − y|",
    summary="The largest difference in any column.",
    reference="Deza and Deza 2009",
    term=CITYBLOCK.term,
    fold=np.maximum,
    is_metric=True,
    traits=NORM,
)


def _check_power(*, p: Any) -> dict[str, Any]:
    p = number("p", p, above=0, may_be_infinite=True)
    return {"p": p, "same_as": {1: CITYBLOCK, 2: EUCLIDEAN, math.inf: CHEBYSHEV}.get(p)}


MINKOWSKI = entry(
    "minkowski",
    aliases=("pnorm", "mi", "m"),
    formula="(Σ |x − y|^p)^(1/p)",
    summary="From cityblock (p = 1) through Euclidean (2) to Chebyshev (inf). No metric for p below 1.",
    reference="Minkowski 1896",
    parameters={"p": 2},
    configure=_check_power,
    term=lambda x, y, *, p: abs(x - y) ** p,
    finish=lambda total, *, p, scale: root(total, p) * scale,
    rescale="differences",
    is_metric=True,
    traits=NORM | Trait.PASSES_NON_FINITE,
)


def _learn_variances(*, V: Any, data: list[Any], columns: int, kept: Any) -> dict[str, Any]:
    if V is None:
        units, variances = covariance.scatter(data, between_columns=False)
    else:
        variances = per_column("V", V, columns)[kept]
        units = covariance.safe_units(np.sqrt(variances))
        variances = variances / units / units
    precision = np.divide(1, variances, np.zeros_like(variances), where=variances > 0)
    return {"units": units, "precision": precision}


SEUCLIDEAN = replace(
    EUCLIDEAN,
    name="seuclidean",
    aliases=("standardized_euclidean", "se", "s"),
    formula="√Σ (x − y)² / V",
    summary="Euclidean, with each column in units of its standard deviation.",
    reference="Pearson 1926",
    parameters={"V": None},
    configure=_learn_variances,
    prepare=lambda rows, *, units: divide_columns(rows, units),
    term=lambda x, y, *, precision: precision * (x - y) ** 2,
    traits=SQUARES | Trait.PREPARES_SPARSE_ROWS | Trait.PREPARES_AROUND_GAPS,
)


def _learn_whitening(*, VI: Any, data: list[Any], columns: int) -> dict[str, Floats]:
    if VI is None:
        whitening = covariance.whitening_from_covariance(covariance.scatter(data, between_columns=True))
    else:
        whitening = covariance.whitening_from_inverse(VI, columns)
    return {"whitening": whitening, "origin": covariance.typical_row(data)}


MAHALANOBIS = replace(
    EUCLIDEAN,
    name="mahalanobis",
    aliases=("mahal", "mah"),
    formula="√((x − y)ᵀ VI (x − y))",
    summary="Euclidean, after undoing the columns' scales and correlations.",
    reference="Mahalanobis 1936",
    parameters={"VI": None},
    configure=_learn_whitening,
    prepare=covariance.whiten,
    traits=SQUARES | Trait.MIXES_COLUMNS | Trait.NEEDS_FLOAT64,
)

NAN_EUCLIDEAN = replace(
    EUCLIDEAN,
    name="nan_euclidean",
    aliases=(),
    formula="√(n / k · Σ (x − y)²), over the k columns that both rows have",
    summary="Euclidean, with gaps skipped and the rest scaled up.",
    reference="Dixon 1979",
    parameters={"squared": False, "missing_values": math.nan, "copy": True},
    configure=lambda *, squared: {"same_as": SQEUCLIDEAN if squared else EUCLIDEAN},
    traits=EUCLIDEAN.traits | Trait.SKIPS_GAPS,
    is_metric=False,
)
