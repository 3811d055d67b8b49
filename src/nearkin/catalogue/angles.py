"""Measures of the angle between rows, before or after centring or ranking them.

For rows of length 1, half the squared distance is 1 − cos. Unlike a dot product it is exact near 0.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.catalogue.binary import ochiai, phi
from nearkin.catalogue.measure import Measure, Trait, Value
from nearkin.catalogue.preparing import average_ranks, directions, near_unit_size
from nearkin.engine.formula import Floats
from nearkin.engine.rowwise import unit_rows
from nearkin.engine.trace import one_minus, smaller, snap_to_one
from nearkin.inputs.arrays import refuse_cells

ON_UNIT_ROWS = Trait.GROWS_WITH_DIFFERENCES | Trait.SUM_OF_SQUARES
entry = partial(Measure, family="angle and association")


def _one_minus_cosine(square: Value, notes: Any, eps: float, against_flat_row: float) -> Value:
    """Rows with nothing in common come out at exactly 1, so that they tie."""
    (x_note,), (y_note,) = notes
    tolerance = 4 * eps if eps > 1e-10 else 32 * eps
    return np.where(x_note != y_note, against_flat_row, snap_to_one(square * 0.5, tolerance))


def _angle(apart: Value, together: Value) -> Value:
    """From |x − y|² and |x + y|². The smaller keeps its digits, both near 0 and near π."""
    acute = 2 * np.arcsin(np.sqrt(smaller(apart, together)) * 0.5)
    return np.where(apart <= together, acute, math.pi - acute)


def _angle_at_least(apart: Value) -> Value:
    return 2 * np.arcsin(np.sqrt(smaller(apart, 3.5)) * 0.5)


def _from_cosine(measure: Measure, convert: Callable[[Value], Value]) -> Measure:
    """Adds the forms for bits and for gaps, both of which give 1 − cos."""

    def on_shared_columns(product: Value, x_square: Value, y_square: Value) -> Value:
        cosine = np.where(
            (x_square == 0) | (y_square == 0), x_square == y_square, product / np.sqrt(x_square * y_square)
        )
        return convert(np.clip(1 - cosine, 0, 2))

    around_gaps = entry(
        measure.name,
        prepare=near_unit_size,
        term=lambda x, y: (x * y, x * x, y * y),
        finish=on_shared_columns,
    )
    return replace(
        measure,
        around_gaps=around_gaps,
        from_counts=lambda a, b, c, d: convert(one_minus(ochiai.from_counts(a, b, c, d))),  # type: ignore[misc]
        zero_by_zero=(0, float(convert(1.0))),
        traits=measure.traits | Trait.PREPARES_SPARSE_ROWS | Trait.GROWS_WITH_COUNTS,
    )


on_directions = partial(entry, prepare=directions, notes=1, term=lambda x, y: (x - y) ** 2)

COSINE = _from_cosine(
    on_directions(
        "cosine",
        aliases=("cos",),
        formula="1 − x·y / (|x| |y|)",
        summary="Compares directions and ignores lengths: the usual choice for texts and embeddings.",
        reference="Salton and McGill 1983",
        finish=lambda square, *, notes, eps: _one_minus_cosine(square, notes, eps, 1),
        bounds=(0, 2),
        traits=ON_UNIT_ROWS | Trait.COMPLEMENTS,
    ),
    lambda distance: distance,
)

CHORD = _from_cosine(
    on_directions(
        "chord",
        formula="the Euclidean distance of x / |x| and y / |y|",
        summary="A metric that orders pairs as cosine does.",
        reference="Orlóci 1967",
        finish=lambda square, *, notes, eps: np.sqrt(2 * _one_minus_cosine(square, notes, eps, 1)),
        bounds=(0, 2),
        is_metric=True,
        traits=ON_UNIT_ROWS,
    ),
    lambda distance: np.sqrt(2 * distance),
)

ANGULAR = _from_cosine(
    on_directions(
        "angular",
        formula="arccos(x·y / (|x| |y|)) / π",
        summary="The angle itself, as a share of a half turn.",
        reference="Charikar 2002",
        term=lambda x, y: ((x - y) ** 2, (x + y) ** 2),
        finish=lambda apart, together: np.where(
            (apart == together) & (apart > 0), 0.5, _angle(apart, together) / math.pi
        ),
        bounds=(0, 1),
        is_metric=True,
        bounded_by=on_directions(
            "angular", finish=lambda apart: _angle_at_least(apart) / math.pi, traits=ON_UNIT_ROWS
        ),
    ),
    lambda distance: np.where(distance == 1, 0.5, _angle(2 * distance, 4 - 2 * distance) / math.pi),
)


def _centred_around_gaps(rows: Floats) -> Floats:
    """Rows moved near zero and scaled, with where they were as a note."""
    ordered = np.sort(rows, axis=1)
    middle = np.take_along_axis(ordered, (rows == rows).sum(axis=1, keepdims=True) // 2, axis=1)
    return np.hstack([near_unit_size(rows * 0.5 - middle * 0.5), middle])


def _correlation_of_sums(*totals: Value, notes: Any, n: float, eps: float) -> Value:
    product, x_square, y_square, x_sum, y_sum, apart = totals
    x_spread, y_spread = x_square - x_sum * x_sum / n, y_square - y_sum * y_sum / n
    is_flat = (x_spread <= 64 * eps * x_square) | (y_spread <= 64 * eps * y_square)
    distance = np.where(is_flat, math.nan, 1 - (product - x_sum * y_sum / n) / np.sqrt(x_spread * y_spread))
    return np.where((apart == 0) & (notes[0][0] == notes[1][0]), 0, np.clip(distance, 0, 2))


CORRELATION = on_directions(
    "correlation",
    aliases=("pearson", "co"),
    formula="1 − r, Pearson's correlation of the two rows",
    summary="Compares the shapes of two profiles, whatever their level and scale.",
    reference="Pearson 1896",
    parameters={"centered": True},
    configure=lambda *, centered: {"same_as": None if centered else COSINE},
    prepare=lambda rows, *, w: unit_rows(rows, w, centred=True),
    finish=lambda square, *, notes, eps: _one_minus_cosine(square, notes, eps, math.nan),
    from_counts=lambda a, b, c, d: one_minus(phi.from_counts(a, b, c, d)),  # type: ignore[misc]
    zero_by_zero=(0, math.nan),
    around_gaps=entry(
        "correlation",
        prepare=_centred_around_gaps,
        notes=1,
        term=lambda x, y: (x * y, x * x, y * y, x, y, (x - y) ** 2),
        finish=_correlation_of_sums,
        traits=Trait.NEEDS_FLOAT64,
    ),
    bounds=(0, 2),
    traits=ON_UNIT_ROWS | Trait.COMPLEMENTS | Trait.ASSOCIATION,
)


def _unit_ranks(rows: Floats, *, w: Floats | None) -> Floats:
    records = unit_rows(average_ranks(rows, w), w, centred=True)
    records[:, -1] = np.where(records[:, -1] < math.inf, rows[:, 0], math.inf)
    return records


SPEARMAN = replace(
    CORRELATION,
    name="spearman",
    aliases=(),
    formula="1 − ρ, the correlation of the rows' average ranks",
    summary="Compares only the order of the values in each row.",
    reference="Spearman 1904",
    parameters={},
    configure=None,
    prepare=_unit_ranks,
    around_gaps=None,
)


def _check_two_columns(*, columns: int) -> dict[str, Any]:
    if columns != 2:
        raise ValueError(
            f"haversine needs 2 columns, latitude and longitude in radians, but there are {columns}"
        )
    return {}


def _on_the_sphere(rows: Floats) -> Floats:
    problem = "the latitude {} is outside [-pi/2, pi/2]; convert degrees with numpy.radians"
    refuse_cells(rows[:, :1], lambda latitudes: abs(latitudes) > math.pi / 2 * (1 + 1e-7), problem)
    latitude, longitude = np.ascontiguousarray(rows.T)
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


HAVERSINE = Measure(
    "haversine",
    family="other numeric",
    aliases=("great_circle",),
    formula="2 arcsin √(sin²(Δφ/2) + cos φ₁ cos φ₂ sin²(Δλ/2))",
    summary="The distance along a sphere of radius 1, from latitude and longitude in radians.",
    reference="Sinnott 1984",
    configure=_check_two_columns,
    prepare=_on_the_sphere,
    term=ANGULAR.term,
    finish=_angle,
    bounds=(0, math.pi),
    is_metric=True,
    bounded_by=entry("haversine", COSINE.term, finish=_angle_at_least, traits=Trait.GROWS_WITH_DIFFERENCES),
    traits=Trait.MIXES_COLUMNS | Trait.NEEDS_FLOAT64,
)
