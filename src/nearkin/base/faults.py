"""Errors and notices that keep their place and remedy as values, so that no code has to read their text."""

import sys
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from nearkin.base.wording import PYTHON, RowNumbers, TableName, Wording, Words, quote


class Message(Exception):
    """A problem, where it lies and what to do about it. Its text is worded for Python."""

    def __init__(
        self,
        *problem: Words,
        remedy: Words = (),
        table: str | None = None,
        column: Hashable | None = None,
        row: int | None = None,
        line: int | None = None,
    ) -> None:
        self.table, self.column, self.row, self.line = table, column, row and int(row), line
        self.problem, self._remedy, self.remedy = problem, remedy, PYTHON.say(remedy, column)
        super().__init__(self.worded(PYTHON))

    def at(self, **place: Any) -> Self:
        """The same message, with these parts of its place changed."""
        known: dict[str, Any] = {name: getattr(self, name) for name in ("table", "column", "row", "line")}
        return type(self)(*self.problem, remedy=self._remedy, **known | place)

    def worded(self, wording: Wording) -> str:
        place: list[Words] = [] if self.table is None else [TableName(self.table)]
        place += [] if self.column is None else [f"column {quote(self.column)}"]
        if self.row is None:
            place += [f"line {self.line}"] if self.line else []
        elif self.line:  # the rows of a file are always numbered from 1, below the header
            place.append(f"row {self.row + 1}" + f" (line {self.line})" * (self.line != self.row + 2))
        else:
            place.append(RowNumbers([self.row]))
        text = ", ".join(map(wording.say, place)) + ": " * bool(place) + wording.say(self.problem)
        return f"{text}; {wording.say(self._remedy, self.column)}" if self._remedy else text


class Fault(Message, ValueError):
    """Bad input, with its place.

    Attributes
    ----------
    table, column, row : optional
        The argument or file, the column's name, and the row's position from 0, as far as they apply.
    remedy : str

    Examples
    --------
    >>> import nearkin as nk
    >>> try:
    ...     nk.Index({"mass": [1.5, float("inf")]})
    ... except nk.Fault as fault:
    ...     fault.table, fault.column, fault.row, fault.remedy
    ('reference', 'mass', 1, 'replace it with a number or a gap')
    """


class TypeFault(Message, TypeError):
    """An argument that the call does not take."""


class Notice(Message, UserWarning):
    """Something that nearkin decided or noticed, such as a column that it left out."""


@contextmanager
def located(**place: Any) -> Iterator[None]:
    """Give this place to any fault of the block, whose code knows only a part of it."""
    try:
        yield
    except Fault as fault:
        raise fault.at(**place) from None


def announce(*problem: Words, **details: Any) -> None:
    """Issue a `Notice` that points at the caller's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "nearkin":
        level, frame = level + 1, frame.f_back
    warnings.warn(Notice(*problem, **details), stacklevel=level)


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back notices about a table that the user has already heard, or that is not theirs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        yield
