"""The words of messages.

Python and the command line name some things differently, such as rows and arguments. A message holds
those as values, and a `Wording` turns it into text. The command line's wording is in `cli/wording.py`.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum
from typing import SupportsInt, TypeAlias

AVERAGED = "counted at the average"  # how every view marks a gap that adds to a distance
# Control codes, line breaks, marks that reorder text, and halves of characters.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Argument:
    """An argument of a call, with or without a value."""

    name: str
    value: object = ...


@dataclass(frozen=True)
class Declaration:
    """The advice to give a column this kind, in its text form."""

    kind: str
    column: Hashable | None = None  # by default the one that the message is about


@dataclass(frozen=True)
class Item:
    """One of the numbers in a measure's parameter, by its position from 0."""

    parameter: str
    position: int


@dataclass(frozen=True)
class RowNumbers:
    """Rows, by their positions from 0."""

    positions: Collection[SupportsInt]


@dataclass(frozen=True)
class TableName:
    """A table, by the name of its argument, such as "queries"."""

    label: str


class Phrase(Enum):
    """Advice that the command line words in its own way. These are Python's words."""

    EVERY_CORE = "None"
    COLUMN_WEIGHT = "schema={'mass': nearkin.Interval(weight=2)}"
    PARAMETER = "the parameter "
    GIVEN_INVERSE = "VI="
    ENCODER = "nearkin.BinaryEncoder (or nearkin prepare)"
    OR_SPARSE = " or sparse_output=True"
    FEWER_MATCHES = "use a smaller radius, fewer queries at a time (Index.within_blocks), or the k nearest"
    SMALLER_MATRIX = (
        "pass out= a numpy.memmap or dtype='float32', or use nearest, within or pairwise_distances_chunked, "
        "which never hold the whole matrix"
    )
    NOT_CLASSES = "Unknown label type: "  # scikit-learn's checks look for these words


Words: TypeAlias = "str | Argument | Declaration | Item | RowNumbers | TableName | Phrase | tuple[Words, ...]"


class Wording:
    """Puts words into text, as a user of Python would say them.

    Examples
    --------
    >>> PYTHON.say((RowNumbers([3, 271]), ": pass ", Argument("missing", "skip")))
    'rows 3, 271: pass missing="skip"'
    """

    first_row = 0

    def say(self, words: Words, about: Hashable | None = None) -> str:
        """`about` is the column that the words are about."""
        match words:
            case tuple():
                return "".join(self.say(part, about) for part in words)
            case RowNumbers(positions):
                numbers = [int(position) + self.first_row for position in positions]
                return f"row{'s' * (len(numbers) != 1)} {listing(numbers)}"
            case Argument(name, value):
                return name if value is ... else f"{name}={quote(value)}"
            case Declaration(kind, column):
                return f"pass schema={{{about if column is None else column!r}: {kind!r}}}"
            case Item(parameter, position):
                return f"{parameter}[{position}]"
            case TableName(label):
                return label
            case Phrase():
                return words.value
        return words


PYTHON = Wording()


def correct_or(kind: str) -> Words:
    """The remedy for a cell that would suit another kind."""
    return "correct it, or ", Declaration(kind)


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


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"


def suggestion(word: object, choices: Iterable[object]) -> str:
    """The choice that was probably meant, or else the list of choices."""
    by_spelling = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(word).casefold(), by_spelling, n=1)
    if close:
        return f"did you mean {quote(by_spelling[close[0]])}?"
    return f"choose from {listing(by_spelling.values(), 12)}"
