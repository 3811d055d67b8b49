"""Why two rows are as far apart as they are."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from nearkin.base.wording import AVERAGED, printable

ByColumn = dict[Hashable, Any]


@dataclass(frozen=True, repr=False)
class Explanation:
    """A distance, column by column. It prints as a table.

    Attributes
    ----------
    distance : float
    contributions : dict
        Each compared column's share of the distance, in the table's order. They add up to it. Empty for
        a measure that blends its columns, such as Mahalanobis.
    query, row : dict
        The two rows' values.
    skipped : tuple
        The columns that were not compared, because of a gap or a joint absence.
    averaged : tuple
        The columns in which the row has a gap that is counted at the average.
    """

    distance: float
    contributions: dict[Hashable, float]
    query: ByColumn
    row: ByColumn
    skipped: tuple[Hashable, ...]

    @classmethod
    def from_terms(
        cls, distance: float, terms: dict[Hashable, float] | None, query: ByColumn, row: ByColumn
    ) -> Explanation:
        """Share out the distance by the terms. It is passed in, so that it equals the search's exactly."""
        if terms is None:
            return cls(distance, {}, query, row, ())
        if any(map(math.isinf, terms.values())):
            parts = {name: distance if math.isinf(term) else 0.0 for name, term in terms.items()}
        elif total := math.fsum(terms.values()):
            parts = {name: distance * (term / total) if term else 0.0 for name, term in terms.items()}
        else:
            parts = dict.fromkeys(terms, distance / (len(terms) or 1))
        return cls(distance, parts, query, row, tuple(name for name in query | row if name not in terms))

    @property
    def averaged(self) -> tuple[Hashable, ...]:
        return tuple(name for name in self.contributions if self.row.get(name, 0) is None)

    def __repr__(self) -> str:
        lines, averaged = [("column", "query", "row", "contribution")], set(self.averaged)
        for name in sorted(self.query | self.row, key=lambda name: -abs(self.contributions.get(name, 0))):
            part = "not compared" * (name in self.skipped)
            if name in self.contributions:
                part = f"{self.contributions[name]:.4g}" + f" ({AVERAGED})" * (name in averaged)
            query, row = _cell(self.query.get(name, 0)), _cell(self.row.get(name, 0))
            lines.append((printable(name), query, row, part))
        lines.append(("distance", "", "", f"{self.distance:.4g}"))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(value: Any) -> str:
    return "(gap)" if value is None else f"{value:.10g}" if isinstance(value, float) else printable(value)
