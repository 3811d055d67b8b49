"""Divergences between rows taken as distributions: p and q are the rows divided by their sums."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.catalogue.measure import REQUIRED, Measure, Trait
from nearkin.catalogue.numeric import ratio
from nearkin.catalogue.parameters import number
from nearkin.catalogue.preparing import root_shares, shares
from nearkin.formula.trace import Value, smaller

SPARSE = Trait.PREPARES_SPARSE_ROWS
entry = partial(Measure, family="distributions", prepare=shares, traits=SPARSE)


def _excess(p: Value, q: Value) -> Value:
    """Twice a column's share of the Jensen-Shannon divergence. log1p keeps its digits as p nears q."""
    tilt = ratio(p - q, p + q)
    return np.where(tilt > -1, p * np.log1p(tilt), 0) + np.where(tilt < 1, q * np.log1p(-tilt), 0)


def _check_base(*, base: Any) -> dict[str, Any]:
    return {"nats": 1.0 if base is None else math.log(number("base", base, above=1))}


JENSENSHANNON = entry(
    "jensenshannon",
    aliases=("js",),
    formula="√((KL(p ‖ m) + KL(q ‖ m)) / 2), with m = (p + q) / 2",
    summary="A symmetric, bounded form of Kullback-Leibler, in nats unless base is given.",
    reference="Lin 1991; Endres and Schindelin 2003",
    parameters={"base": None},
    configure=_check_base,
    term=_excess,
    finish=lambda total, *, nats: np.sqrt(np.clip(total * 0.5, 0, math.log(2)) / nats),
    bounds=(0, math.sqrt(math.log(2))),
    is_metric=True,
    traits=SPARSE | Trait.UNIT_IS_A_PARAMETER,
)

HELLINGER = entry(
    "hellinger",
    formula="√(Σ (√p − √q)² / 2)",
    summary="Euclidean on the roots of the shares, which lifts rare categories.",
    reference="Hellinger 1909",
    prepare=root_shares,
    term=lambda x, y: (x - y) ** 2,
    finish=lambda total: np.sqrt(total * 0.5),
    bounds=(0, 1),
    is_metric=True,
    traits=SPARSE | Trait.GROWS_WITH_DIFFERENCES | Trait.SUM_OF_SQUARES,
)

BHATTACHARYYA = entry(
    "bhattacharyya",
    formula="−ln Σ √(p q)",
    summary="How little two distributions overlap; infinite if they do not at all.",
    reference="Bhattacharyya 1943",
    prepare=root_shares,
    term=lambda x, y: ((x - y) ** 2, x * y),
    # The overlap is also 1 − square / 2, which keeps more digits when it is near 1.
    finish=lambda square, overlap: 0 - np.where(square < 1, np.log1p(square * -0.5), np.log(overlap)),
)

KULLBACK_LEIBLER = entry(
    "kullback_leibler",
    aliases=("kl",),
    formula="Σ p ln(p / q)",
    summary="The information lost when the second row stands in for the first.",
    reference="Kullback and Leibler 1951",
    prepare=root_shares,  # whose quotients cannot overflow
    term=lambda x, y: np.where(x > 0, 2 * x * x * np.log(x / y), 0),
    finish=lambda total: np.clip(total, 0, None),
    is_symmetric=False,
)

JEFFREYS = entry(
    "jeffreys",
    formula="Σ (p − q) ln(p / q)",
    summary="Kullback-Leibler both ways, added.",
    reference="Jeffreys 1946",
    prepare=root_shares,
    term=lambda x, y: np.where(x != y, 2 * abs(x - y) * (x + y) * np.log1p(abs(x - y) / smaller(x, y)), 0),
)


def _log_ratio(p: Value, q: Value) -> Value:
    return np.where(p > 0, np.log(p) - np.log(q), -math.inf)


_LARGEST_RATIO = entry(
    "renyi", _log_ratio, np.maximum, lambda most: np.clip(most, 0, None), traits=Trait.NEEDS_FLOAT64
)


def _below_largest(p: Value, q: Value, *, alpha: float, totals: Any) -> tuple[Value, Value]:
    return p * np.exp((alpha - 1) * (_log_ratio(p, q) - totals[0])), p


# High powers would overflow, so the largest ratio is taken out first.
_HIGH_ORDER = replace(
    _LARGEST_RATIO,
    later_terms=((_below_largest, np.add),),
    finish=lambda most, total, one, *, alpha: np.clip(
        np.where(most < math.inf, most + np.log(total / one) / (alpha - 1), most), 0, None
    ),
)


def _check_order(*, alpha: Any) -> dict[str, Any]:
    alpha = number("alpha", alpha, least=0, may_be_infinite=True)
    # Above 3 powers may overflow. A lower limit would be safer, but the careful form takes a second pass.
    special = {1: KULLBACK_LEIBLER, math.inf: _LARGEST_RATIO}
    return {"alpha": alpha, "same_as": special.get(alpha, _HIGH_ORDER if alpha > 3 else None)}


RENYI = entry(
    "renyi",
    formula="ln(Σ p^α q^(1 − α)) / (α − 1)",
    summary="A family of divergences that is Kullback-Leibler at alpha = 1.",
    reference="Rényi 1961",
    parameters={"alpha": REQUIRED},
    configure=_check_order,
    # Dividing by Σ p, which is 1 but for rounding, puts equal rows at exactly 0.
    term=lambda p, q, *, alpha: (np.where(p > 0, p * abs(q / p) ** (1 - alpha), 0), p),
    finish=lambda total, one, *, alpha: np.clip(np.log(total / one) / (alpha - 1) + 0.0, 0, None),
    is_symmetric=False,
    traits=SPARSE | Trait.NEEDS_FLOAT64,
)

TOTAL_VARIATION = entry(
    "total_variation",
    aliases=("whittaker",),
    formula="Σ |p − q| / 2",
    summary="The share of one distribution that must move to make the other.",
    reference="Whittaker 1952",
    term=lambda p, q: abs(p - q),
    finish=lambda total: total * 0.5,
    bounds=(0, 1),
    is_metric=True,
    traits=SPARSE | Trait.GROWS_WITH_DIFFERENCES,
)


def chi_square_term(x: Value, y: Value) -> Value:
    """(x − y)² / (x + y), in an order that neither overflows nor underflows."""
    return np.where(x != y, (x - y) * ((x * 0.5 - y * 0.5) / (x * 0.5 + y * 0.5)), 0)


CHI_SQUARE = entry(
    "chi_square",
    aliases=("chi_squared",),
    formula="Σ (p − q)² / (p + q)",
    summary="The symmetric chi-square distance, often used for histograms.",
    reference="Cha 2007",
    term=chi_square_term,
    bounds=(0, 2),
)
