"""Measures of the angle between rows, before or after centring or ranking them.

For rows of length 1, half the squared distance is 1 − cos. Unlike a dot product it is exact near 0.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.catalogue.binary import ochiai, phi
from nearkin.catalogue.measure import Measure, Trait, bound_to
from nearkin.catalogue.preparing import average_ranks, directions
from nearkin.engine.rowwise import unit_rows
from nearkin.formula.trace import Value, larger, one_minus, smaller, snap_to_one
from nearkin.inputs.arrays import refuse_cells

ON_UNIT_ROWS = Trait.GROWS_WITH_DIFFERENCES | Trait.SUM_OF_SQUARES
entry = partial(Measure, family="angle and association")


def _one_minus_cosine(square: Value, notes: Any, eps: float, if_no_direction: float) -> Value:
    """From the squared distance of unit rows. Rows at a right angle get exactly 1, so that they tie."""
    (x_note,), (y_note,) = notes
    tolerance = 4 * eps if eps > 1e-10 else 32 * eps  # wider catches more ties, and blurs values near 1
    return np.where(x_note != y_note, if_no_direction, snap_to_one(square * 0.5, tolerance))


def _angle(apart: Value, together: Value) -> Value:
    """The angle, from |x − y|² and |x + y|². Using the smaller keeps its digits both near 0 and near π."""
    acute = 2 * np.arcsin(np.sqrt(smaller(apart, together)) * 0.5)
    return np.where(apart <= together, acute, math.pi - acute)


def _angle_at_least(apart: Value) -> Value:
    """A lower bound from |x − y|² alone. A higher cap is tighter for opposite rows, but rounds worse."""
    return 2 * np.arcsin(np.sqrt(smaller(apart, 3.5)) * 0.5)


def _reciprocal(size: Value) -> Value:
    return np.where(size > 0, 1 / size, 0)


def _around_gaps(measure: Measure, *, centred: bool) -> Measure:
    """Adds the form for `missing="skip"`, which must normalise each pair on the columns that it shares.

    One pass finds each row's range and mean, a second its length, and a third runs the measure's own term.
    """
    term, finish = measure.term, measure.finish
    assert term is not None
    assert finish is not None

    def moved(x: Value, y: Value, totals: Any) -> list[Value]:
        x_high, y_high, x_low, y_low, x_sum, y_sum, count = totals[:7]
        sides = (x, x_high, x_low, x_sum), (y, y_high, y_low, y_sum)
        if centred:
            return [(cell - total / count) * _reciprocal(high - low) for cell, high, low, total in sides]
        return [cell * _reciprocal(larger(high, -low)) for cell, high, low, _ in sides]

    def on_unit_rows(x: Value, y: Value, *, totals: Any) -> Value:
        sides = zip(moved(x, y, totals), totals[7:9], strict=True)
        return term(*(cell * _reciprocal(np.sqrt(square)) for cell, square in sides))

    def finish_with_notes(*totals: Value, eps: float) -> Value:
        notes = [[np.where(totals[7 + side] > 0, math.inf, totals[side])] for side in (0, 1)]
        return bound_to(finish, {"notes": notes, "eps": eps})(*totals[9:])

    def squares(x: Value, y: Value, *, totals: Any) -> list[Value]:
        return [cell * cell for cell in moved(x, y, totals)]

    in_passes = entry(
        measure.name,
        term=lambda x, y: (x, y, x, y, x, y, 1),
        fold=(np.maximum,) * 2 + (np.minimum,) * 2 + (np.add,) * 3,
        later_terms=((squares, np.add), (on_unit_rows, np.add)),
        finish=finish_with_notes,
        bounds=measure.bounds,
        traits=Trait.NEEDS_FLOAT64,
    )
    return replace(measure, around_gaps=in_passes)


def _from_cosine(measure: Measure, convert: Callable[[Value], Value]) -> Measure:
    """Adds the forms for gaps and for bits. `convert` gives the measure from 1 − cos."""
    return replace(
        _around_gaps(measure, centred=False),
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
    bounds=(0, 2),
    traits=ON_UNIT_ROWS | Trait.COMPLEMENTS | Trait.ASSOCIATION,
)
CORRELATION = _around_gaps(CORRELATION, centred=True)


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
    problem, remedy = "the latitude {} is outside [-pi/2, pi/2]", "convert degrees with numpy.radians"
    limit = math.pi / 2 * (1 + 1e-7)  # float32 rounds pi/2 up
    refuse_cells(rows[:, :1], lambda latitudes: abs(latitudes) > limit, problem, remedy)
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
