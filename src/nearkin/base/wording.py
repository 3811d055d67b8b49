"""Messages about columns, rows and arguments, worded for Python or for the command line."""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextvars import ContextVar
from difflib import get_close_matches
from typing import SupportsInt

# The command line numbers rows from 1, and has options where Python has arguments.
on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
# Control codes, line breaks, marks that reorder text, and halves of characters.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class CellError(ValueError):
    """A fault in one cell, raised by code that knows the row but not the column or the table."""

    def __init__(self, row: int, problem: str, way_out: str | None = None) -> None:
        super().__init__(problem)
        self.row, self.problem, self.way_out = row, problem, way_out

    def located(self, name: Hashable, label: str) -> ValueError:
        remedy = f"; correct it, or {declare(name, self.way_out)}" if self.way_out else ""
        row = self.row + on_command_line.get()
        return ValueError(f"{label}, column {quote(name)}, row {row}: {self.problem}{remedy}")


def printable(value: object) -> str:
    """A value's text on one line, with control characters spelled out so that nothing acts on them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(value))


def quote(value: object) -> str:
    """A name or a value as it appears in a message."""
    if not isinstance(value, str):
        return str(value)
    return f'"{printable(value if len(value) <= 80 else value[:77] + "...")}"'


def listing(values: Iterable[object], limit: int = 8) -> str:
    """The first few values, quoted, and how many more there are."""
    values = list(values)
    shown = ", ".join(map(quote, values[:limit]))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def column_listing(names: Sequence[Hashable], limit: int = 8) -> str:
    return f"column{'s' * (len(names) > 1)} {listing(names, limit)}"


def name_rows(positions: Iterable[SupportsInt]) -> str:
    """Rows as a message names them.

    Examples
    --------
    >>> name_rows([3]), name_rows([3, 271])
    ('row 3', 'rows 3, 271')
    """
    first = int(on_command_line.get())
    numbers = [int(position) + first for position in positions]
    return f"row{'s' * (len(numbers) != 1)} {listing(numbers)}"


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"


def argument(name: str) -> str:
    """An argument's name, or the option that stands for it."""
    if not on_command_line.get():
        return name
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def option(name: str, value: object) -> str:
    """An argument with its value, as this user would pass it."""
    return f"{argument(name)} {value}" if on_command_line.get() else f"{name}={value!r}"


def declare(name: Hashable, kind: str) -> str:
    """How the user gives a column a kind."""
    if not on_command_line.get():
        return f"pass schema={{{name!r}: {kind!r}}}"
    option, value = ("--ignore", str(name)) if kind == "ignore" else ("--kind", f"{name}={kind}")
    is_plain = all(letter.isalnum() or letter in "_.,:=-" for letter in value)
    return f"pass {option} {value if is_plain else repr(value)}"


def suggestion(word: object, choices: Iterable[object]) -> str:
    """The choice that was probably meant, or else the list of choices."""
    by_spelling = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(word).casefold(), by_spelling, n=1)
    if close:
        return f"did you mean {quote(by_spelling[close[0]])}?"
    return f"choose from {listing(by_spelling.values(), 12)}"
