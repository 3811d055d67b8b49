"""Times with a zone are instants, and those without are not. A column and its queries keep to one sort."""

from dataclasses import replace

import numpy as np

from nearkin.base.wording import Words
from nearkin.tables.text.dates import read_moments
from nearkin.tables.text.gaps import SPACE
from nearkin.tables.text.spelling import Parsed, Spelling

ZONED = "zoned "  # what a column then holds begins with this


def without_zone(holds: str) -> str:
    return holds.removeprefix(ZONED)


def settle_zone(parsed: Parsed, holds: str | None = None) -> Parsed:
    """Make misfits of the times of the other sort. Unless `holds` says, one zone makes a column zoned."""
    if parsed.has_zone is None:
        return parsed
    is_zoned = bool(parsed.has_zone[parsed.is_read].any()) if holds is None else holds.startswith(ZONED)
    differs = parsed.is_read & (parsed.has_zone != is_zoned)
    return replace(
        parsed,
        spelling=replace(parsed.spelling, holds=ZONED * is_zoned + without_zone(parsed.spelling.holds)),
        is_read=parsed.is_read & ~differs,
        misfits=[*parsed.misfits, *np.flatnonzero(differs).tolist()],
    )


def zone_problem(misfit: str, holds: str) -> tuple[str, Words] | None:
    """The problem and the remedy for a misfit that has only the wrong sort of time, or else None."""
    plain = without_zone(holds)
    if plain not in ("dates", "times"):
        return None
    if not settle_zone(read_moments([misfit.strip(SPACE)], Spelling(plain)), holds).misfits:
        return None
    if holds == plain:
        return (
            "has a time zone, so it cannot be compared with times without a time zone",
            "leave its zone out",
        )
    problem = "has no time zone, so it cannot be compared with times that have one"
    return problem, "add its zone, as in 14:05+01:00, or 14:05Z for UTC"
