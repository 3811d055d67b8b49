"""Show a query with its neighbours, or one pair of rows column by column."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nearkin.base.wording import AVERAGED, column_listing, counted
from nearkin.cli.terminal import GAP, GUTTER, WIDEST_CELL, console, grid, grid_width, hint, spell, text

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from nearkin.search.explanation import Explanation

DIFFERS = "*"
LEGEND = f"{DIFFERS} differs from the query   {GAP} no value"
# The columns that are named as the causes of a distance: the fewest that reach this share of it.
MOST_OF_IT, MOST_CAUSES = 0.6, 3
COLUMNS_SHOWN = 20  # more would not fit a screen when the rows stand side by side
_BAR_WIDTH = 12


@dataclass
class Record:
    """A row to show. Unless it is the query, it has an explanation of its distance."""

    title: str
    cells: Mapping[str, Any]
    explanation: "Explanation | None" = None

    def differs_in(self, name: str) -> bool:
        if self.explanation is None:
            return False
        values = self.explanation.query.get(name), self.explanation.row.get(name)
        return GAP not in map(spell, values) and values[0] != values[1]


def spell_distance(distance: float) -> str:
    is_ordinary = distance == 0 or 0.001 <= abs(distance) < 1000
    return f"{distance:.4f}" if is_ordinary else spell(float(f"{distance:.4g}"))


def shares(explanation: "Explanation") -> dict[Any, float]:
    """Each column's share of the distance, largest first. Columns that add nothing are not listed."""
    parts = {name: part for name, part in explanation.contributions.items() if part > 0}
    total = sum(parts.values())
    return {name: parts[name] / total for name in sorted(parts, key=parts.__getitem__, reverse=True)}


def _causes(record: Record) -> dict[Any, float]:
    causes: dict[Any, float] = {}
    for name, share in shares(record.explanation).items() if record.explanation else ():
        if sum(causes.values()) < MOST_OF_IT and len(causes) < MOST_CAUSES:
            causes[name] = share
    return causes


def show_neighbours(
    query: Record, neighbours: Sequence[Record], names: Sequence[str], id_column: str | None
) -> None:
    """Print the query above its neighbours or, where the screen is too narrow for that, beside them."""
    screen, records = console(), [query, *neighbours]
    shown = _most_telling(names, neighbours)
    fields = [id_column, *shown] if id_column and id_column not in shown else shown
    headers = ["", "distance", *fields]
    body = [_line(record, fields) for record in records]
    is_number = [any(type(record.cells.get(name)) in (int, float) for record in records) for name in fields]
    right = [1, *(2 + at for at, yes in enumerate(is_number) if yes)]
    # Each cell ends with a star or a space, so the headers get a space to line up with them.
    roomy = [text(header, width=WIDEST_CELL) + " " for header in headers]
    tight = [_stacked(str(header)) for header in ("", "dist.", *fields)]
    if grid_width([roomy, *body]) <= screen.width:
        screen.print(grid(roomy, body, right=right))
    elif grid_width([tight, *body], gutter=1) <= screen.width:
        screen.print(grid(tight, body, right=right, gutter=1))
    else:
        for number, part in enumerate(_side_by_side([roomy, *body], screen.width)):
            screen.print(*[""] * (number > 0), part, sep="\n")
    if len(shown) < len(names):
        hint(f"… and {counted(len(names) - len(shown), 'column')} that matter less here.")
    if any(record.explanation and record.explanation.contributions for record in neighbours):
        screen.print()
        _show_causes(neighbours, len(names))


def _stacked(header: str) -> "Text":
    """A header with its words one above the other."""
    words = re.split(r"(?<=[_ ])(?=[^_ ])", header, maxsplit=2)
    return text("").append("\n").join(text(word.rstrip("_ "), width=WIDEST_CELL) + " " for word in words)


def _show_causes(neighbours: Sequence[Record], columns: int) -> None:
    hint("The largest shares of each distance:")
    indent = max(len(record.title) for record in neighbours) + GUTTER
    for record in neighbours:
        parts = [text(name, "yellow").append(f" {share:.0%}") for name, share in _causes(record).items()]
        averaged = record.explanation.averaged if record.explanation else ()
        nothing = text("none") if averaged else text("no difference", "green")
        line = text(record.title.ljust(indent)) + (text(", ").join(parts) or nothing)
        remarks = [f"no value in {column_listing(averaged, MOST_CAUSES)}: {AVERAGED}"] * bool(averaged)
        if record.explanation and (skipped := len(record.explanation.skipped)):
            remarks.append(f"on {columns - skipped} of {columns} columns")
        console().print(line + text(f"  ({'; '.join(remarks)})", "dim") if remarks else line)


def _most_telling(names: Sequence[str], neighbours: Sequence[Record]) -> list[str]:
    """The columns to show, in table order: of very many, those with the largest shares."""
    weight = dict.fromkeys(names, 0.0)
    for record in neighbours:
        causes = _causes(record)
        for name, share in shares(record.explanation).items() if record.explanation else ():
            weight[name] = max(weight[name], share + (name in causes))
    kept = set(sorted(names, key=weight.__getitem__, reverse=True)[:COLUMNS_SHOWN])
    return [name for name in names if name in kept]


def _line(record: Record, fields: Sequence[str]) -> list["Text"]:
    causes, is_query = _causes(record), record.explanation is None
    distance = spell_distance(record.explanation.distance) if record.explanation else "query"
    line = [text(record.title, "bold cyan" if is_query else "bold"), text(distance, "cyan") + " "]
    for name in fields:
        differs = record.differs_in(name)
        style = "bold" if is_query else "bold yellow" if name in causes else "" if differs else "dim"
        line.append(text(record.cells.get(name), style, width=WIDEST_CELL) + (DIFFERS if differs else " "))
    return line


def _side_by_side(lines: Sequence[Sequence["Text"]], screen_width: int) -> list["Table"]:
    """Tables with a line per column, each with the query and as many neighbours as fit."""
    for line in lines[1:]:
        line[0].append(" ")
    for header in lines[0]:
        header.rstrip()
    groups = [list(lines[:2])]
    for line in lines[2:]:
        if len(groups[-1]) > 2 and grid_width(list(zip(*groups[-1], line, strict=True))) > screen_width:
            groups.append(list(lines[:2]))
        groups[-1].append(line)
    turned = [list(zip(*group, strict=True)) for group in groups]
    return [grid(table[0], table[1:], right=range(1, len(table[0]))) for table in turned]


def show_pair(first: Record, second: Record, names: Sequence[str], metric: str) -> None:
    """Print what each column adds to the distance that `second` explains, largest first."""
    assert second.explanation is not None
    screen, explanation = console(), second.explanation
    found, body = shares(explanation), []
    width = max(8, min(WIDEST_CELL, (screen.width - 40) // 3))
    for name in sorted(names, key=lambda name: (name in explanation.skipped, -found.get(name, 0))):
        style = "" if second.differs_in(name) else "dim"
        cells = [text(name, style, width=width + 6)]
        cells += [text(record.cells.get(name), style, width=width) for record in (first, second)]
        if name in found:
            bar = "█" * round(found[name] * _BAR_WIDTH) or "▏"
            share = text(f"{found[name]:4.0%} ") + text(bar, "yellow")
            cells += [text(spell_distance(explanation.contributions[name])), share]
        elif name in explanation.skipped:
            cells += [text(""), text("not compared", "dim")]
        elif name in explanation.contributions:
            cells += [text(explanation.contributions[name], "dim"), text("")]
        body.append(cells)
    distance = "undefined" if math.isnan(explanation.distance) else spell_distance(explanation.distance)
    heading = text(f"The {metric} distance from {first.title} to {second.title} is ")
    screen.print(heading + text(distance, "bold cyan"), end="\n\n")
    headers = ["column", first.title, second.title, *["adds", "share"] * bool(explanation.contributions)]
    screen.print(grid(headers, body, right=[1, 2, 3]))
    if explanation.averaged:
        screen.print()
        hint(f"{second.title} has no value in {column_listing(explanation.averaged)}: {AVERAGED}.")
