"""Coefficients of two binary rows.

a counts the columns present in both, b those in the first only, c in the second only, and d in neither.
Each coefficient is written as one quotient, so that `one_minus` gives its distance with a single rounding.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from nearkin.catalogue.measure import Hook, Measure, Trait, bound_to
from nearkin.catalogue.parameters import number
from nearkin.formula.trace import Value, larger, smaller, symbols

Count: TypeAlias = Value
NESTED = Trait.GROWS_WITH_COUNTS
SIGNED = (-1, 1)


def binary(formula: str, reference: str, **facts: Any) -> Callable[[Hook], Measure]:
    """Makes a measure of a function of (a, b, c, d). The function's docstring becomes its summary."""
    defaults: dict[str, Any] = {"family": "binary", "bounds": (0, 1), "is_similarity": True}
    facts = defaults | facts | {"formula": formula, "reference": reference}
    return lambda hook: Measure(hook.__name__, from_counts=hook, summary=hook.__doc__ or "", **facts)


def association(formula: str, reference: str, **facts: Any) -> Callable[[Hook], Measure]:
    defaults = {"bounds": SIGNED, "zero_by_zero": (1, math.nan), "traits": Trait.ASSOCIATION}
    return binary(formula, reference, **defaults | facts)


def binary_measure(name: str, similarity: Hook, **facts: Any) -> Measure:
    """Make a binary coefficient, which runs on packed bits as the built-in ones do.

    Parameters
    ----------
    name : str
    similarity : callable
        From the counts (a, b, c, d) of columns present in both rows, in the first only, in the second
        only and in neither. If no table scores above 1 and some score 1, its distance is 1 − value.
        Where it is 0/0, equal rows get 1 and others 0.
    **facts
        Any keyword of `Measure`.

    Examples
    --------
    >>> import nearkin as nk
    >>> mine = nk.binary_measure("mine", lambda a, b, c, d: a / (a + 2 * b + c))
    >>> nk.similarity([1, 1, 0], [1, 0, 1], mine)
    0.25
    """
    # The bounds are read off a grid of tables. A finer one would miss fewer extremes, and take longer.
    a, b, c, d = np.meshgrid(*[np.array([0.0, 1, 2, 3, 7, 50, 1000])] * 4)
    parameters = facts.get("parameters", {})
    context = {**parameters, "declared": parameters}
    bound_to(similarity, context | {"n": 1.0})(*symbols("total", 4))  # refuses what cannot be compiled
    with np.errstate(all="ignore"):
        values = np.asarray(bound_to(similarity, context | {"n": a + b + c + d})(a, b, c, d), float)
    top = 1 if np.isclose(np.nanmax(values), 1, rtol=1e-12, atol=0) else math.inf
    bottom = 0 if np.nanmin(values) >= 0 else -math.inf
    found: dict[str, Any] = {"bounds": (bottom, top), "is_symmetric": False}
    return Measure(name, from_counts=similarity, is_similarity=True, **found | facts)


@binary(
    "a / (a + b + c)", "Jaccard 1901", aliases=("tanimoto", "jacc", "ja", "j"), is_metric=True, traits=NESTED
)
def jaccard(a: Count, b: Count, c: Count, d: Count) -> Value:
    """The share of present attributes that both rows have."""
    return a / (a + (b + c))


@binary("2a / (2a + b + c)", "Dice 1945; Sørensen 1948", aliases=("sorensen",), traits=NESTED)
def dice(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Jaccard with matches counted twice; the F1 score."""
    return 2 * a / (2 * a + (b + c))


@binary(
    "a / (a + 2(b + c))", "Sokal and Sneath 1963", aliases=("sokal_sneath_s5",), is_metric=True, traits=NESTED
)
def sokalsneath(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Jaccard with mismatches counted twice."""
    return a / (a + 2 * (b + c))


@binary(
    "a / (a + αb + βc)",
    "Tversky 1977",
    parameters={"alpha": 1, "beta": 1},
    configure=lambda *, alpha, beta: {
        "alpha": number("alpha", alpha, least=0),
        "beta": number("beta", beta, least=0),
    },
    is_symmetric=False,
    traits=NESTED,
)
def tversky(a: Count, b: Count, c: Count, d: Count, *, alpha: float, beta: float) -> Value:
    """Jaccard with its own price for each kind of mismatch."""
    return a / (a + (alpha * b + beta * c))


@binary("a / √((a + b)(a + c))", "Ochiai 1957", traits=NESTED)
def ochiai(a: Count, b: Count, c: Count, d: Count) -> Value:
    """The cosine of two binary rows."""
    return a / np.sqrt((a + b) * (a + c))


@binary("a / min(a + b, a + c)", "Simpson 1943", aliases=("overlap",))
def simpson(a: Count, b: Count, c: Count, d: Count) -> Value:
    """How much of the smaller set lies in the larger."""
    return a / (a + smaller(b, c))


@binary("a / max(a + b, a + c)", "Braun-Blanquet 1932", is_metric=True, traits=NESTED)
def braun_blanquet(a: Count, b: Count, c: Count, d: Count) -> Value:
    """How much of the larger set lies in the smaller."""
    return a / (a + larger(b, c))


@binary("a / (b + c)", "Kulczyński 1927", bounds=(0, math.inf), zero_by_zero=(math.inf, 0))
def kulczynski1(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Matches per mismatch."""
    return a / (b + c)


@binary("(a / (a + b) + a / (a + c)) / 2", "Kulczyński 1927")
def kulczynski2(a: Count, b: Count, c: Count, d: Count) -> Value:
    """The mean of precision and recall."""
    return a * (2 * a + (b + c)) / (2 * (a + b) * (a + c))


@binary("(a² − bc) / ((a + b)(a + c))", "McConnaughey 1964", bounds=SIGNED)
def mcconnaughey(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Kulczyński's second coefficient, spread from −1 to 1."""
    return (a * a - b * c) / ((a + b) * (a + c))


@binary("2a / (a(b + c) + 2bc)", "Mountford 1962", bounds=(0, math.inf), zero_by_zero=(math.inf, 0))
def mountford(a: Count, b: Count, c: Count, d: Count) -> Value:
    """For species lists; it depends little on the size of the samples."""
    return 2 * a / (a * (b + c) + 2 * b * c)


@binary("an / ((a + b)(a + c))", "Mozley 1936; Margalef 1958", aliases=("forbes",), bounds=(0, math.inf))
def mozley_margalef(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Matches seen over matches expected by chance."""
    return a * (a + d + (b + c)) / ((a + b) * (a + c))


@binary("a / n", "Russell and Rao 1940")
def russellrao(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """The share of all attributes that both rows have. A row's distance to itself is not 0."""
    return a / n


@binary("(b + c − a + n) / (b + c + n)", "SciPy 1.10", is_similarity=False)
def kulsinski(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """A distance that SciPy had under this name. A row's distance to itself is not 0."""
    return (b + c + n - a) / (b + c + n)


@binary("(a + d / 2) / n", "Faith 1983")
def faith(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """Joint absences count half. A row's distance to itself is not 0."""
    return (a + d * 0.5) / n


@binary("(a + d) / n", "Sokal and Michener 1958", is_metric=True, traits=NESTED)
def simple_matching(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """The share of attributes on which the rows agree."""
    return (n - (b + c)) / n


@binary("(a + d − b − c) / n", "Hamann 1961", bounds=SIGNED, is_metric=True, traits=NESTED)
def hamann(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """Agreements less disagreements."""
    return (n - 2 * (b + c)) / n


@binary("(a + d) / (a + d + 2(b + c))", "Rogers and Tanimoto 1960", is_metric=True, traits=NESTED)
def rogerstanimoto(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """Simple matching with mismatches counted twice."""
    return (n - (b + c)) / (n + (b + c))


sokalmichener = replace(
    rogerstanimoto,
    name="sokalmichener",
    reference="SciPy 1.16",
    summary="What SciPy had under this name, which is Rogers-Tanimoto. Textbooks mean simple_matching.",
)


@binary("2(a + d) / (2(a + d) + b + c)", "Gower and Legendre 1986", traits=NESTED)
def gower_legendre(a: Count, b: Count, c: Count, d: Count, *, n: float) -> Value:
    """Simple matching with agreements counted twice."""
    return 2 * (n - (b + c)) / (2 * n - (b + c))


@binary("(√(ad) + a) / (√(ad) + a + b + c)", "Baroni-Urbani and Buser 1976")
def baroni_urbani_buser(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Joint absences count, but only beside joint presences."""
    agreement = np.sqrt(a * d) + a
    return agreement / (agreement + (b + c))


@binary("4(ad − bc) / ((a + d)² + (b + c)²)", "Michael 1920", bounds=SIGNED)
def michael(a: Count, b: Count, c: Count, d: Count) -> Value:
    """An association that reaches 1 only for equal rows that are half full."""
    return 4 * (a * d - b * c) / ((a + d) ** 2 + (b + c) ** 2)


@binary("2(ad − bc) / ((a + b)(b + d) + (a + c)(c + d))", "Cohen 1960", aliases=("kappa",), bounds=SIGNED)
def cohen_kappa(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Agreement beyond chance."""
    return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))


def _margins(a: Count, b: Count, c: Count, d: Count) -> Value:
    return np.sqrt(((a + b) * (c + d)) * ((a + c) * (b + d)))


@association("(ad − bc) / √((a + b)(c + d)(a + c)(b + d))", "Yule 1912", aliases=("matthews",))
def phi(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Pearson's correlation of two binary rows."""
    return (a * d - b * c) / _margins(a, b, c, d)


@association("ad / √((a + b)(c + d)(a + c)(b + d))", "Sokal and Sneath 1963", bounds=(0, 1))
def sokal_sneath_s13(a: Count, b: Count, c: Count, d: Count) -> Value:
    """Ochiai's coefficient of the presences, times that of the absences."""
    return a * d / _margins(a, b, c, d)


@association("(ad − bc) / (ad + bc)", "Yule 1900", aliases=("yule_q",))
def yule(a: Count, b: Count, c: Count, d: Count) -> Value:
    """The odds ratio, brought to between −1 and 1."""
    return (a * d - b * c) / (a * d + b * c)


@association("(√(ad) − √(bc)) / (√(ad) + √(bc))", "Yule 1912")
def yule_y(a: Count, b: Count, c: Count, d: Count) -> Value:
    """The coefficient of colligation: Yule's Q on the root of the odds ratio."""
    agreeing, differing = np.sqrt(a * d), np.sqrt(b * c)
    return (agreeing - differing) / (agreeing + differing)
