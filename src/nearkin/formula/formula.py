"""What the engine computes for a pair of records.

A record is one row of numbers: the runs of columns that the sweeps read, then a few notes about
the row as a whole. A formula folds terms over the columns into totals, and finishes those into a value.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.formula.operations import Node, cost_of
from nearkin.formula.trace import Symbol, node_of

# Other numbers are passed at run time, so that a new parameter value needs no new kernel.
LITERALS = {repr(float(number)) for number in (0, 1, -1, 2, 0.5, "inf", "-inf", "nan")}


OFFSETS = 4  # for each sweep


@dataclass(frozen=True)
class Sweep:
    """One term over a run of columns."""

    # From (x, y, *coefficients) to a value, or to one for each fold. It may use `earlier_totals`.
    term: Callable[..., Any]
    start: int
    count: int
    coefficients: tuple[Floats, ...] = ()  # each has a number per column
    planes: int = 1  # above 1, x and y are tuples, read from that many consecutive runs
    holds_words: bool = False  # the cells are read as integers, not as floats
    # For words: [plane, step] has the slot to read, counted from `start`, and the bits of x to keep.
    picks: Integers | None = None
    on_boxes: bool = False  # in place of y, the term takes the low and the high end of a box

    def evaluate(self, x: Floats, y: Floats) -> tuple[Any, ...]:
        """The terms of paired records, slot by slot, computed by NumPy. Not for words."""

        def cells(records: Floats) -> Any:
            run = records[..., self.start : self.start + self.planes * self.count]
            return tuple(np.split(run, self.planes, axis=-1)) if self.planes > 1 else run

        with np.errstate(all="ignore"):
            return as_tuple(self.term(cells(x), cells(y), *self.coefficients))


@dataclass(frozen=True)
class Tally:
    """Sweeps that feed the same totals, one total for each fold."""

    sweeps: tuple[Sweep, ...]
    folds: tuple[np.ufunc, ...] = (np.add,)


class Pair(NamedTuple):
    """What `finish` sees."""

    totals: Sequence[Any]
    x: Sequence[Any]  # the notes of each record
    y: Sequence[Any]
    scale: Any  # what the cells were divided by: 1 unless the formula was rescaled


@dataclass(frozen=True, eq=False)
class Formula:
    tallies: tuple[Tally, ...]
    finish: Callable[[Pair], Any]
    dtype: str = "float64"
    notes: int = 0
    # Where the first tally overflows or underflows, it is run again on the pair's differences over
    # the largest of them, or on its values over about the largest of those.
    rescale: Literal["differences", "values"] | None = None

    @functools.cached_property
    def program(self) -> Program:
        return _trace(self)


class TracedSweep(NamedTuple):
    terms: tuple[Node, ...]
    holds_words: bool
    has_picks: bool
    position: int  # among the formula's sweeps


class TracedTally(NamedTuple):
    sweeps: tuple[TracedSweep, ...]
    folds: tuple[str, ...]


@dataclass(frozen=True)
class Structure:
    """All that a formula's machine code depends on."""

    tallies: tuple[TracedTally, ...]
    finish: Node
    dtype: str
    notes: int
    rescale: str | None

    @functools.cached_property
    def _hash(self) -> int:
        return hash((self.tallies, self.finish, self.dtype, self.notes, self.rescale))

    def __hash__(self) -> int:
        return self._hash

    @functools.cached_property
    def term_cost(self) -> int:
        sweeps = [sweep for tally in self.tallies for sweep in tally.sweeps]
        return max((sum(map(cost_of, sweep.terms)) for sweep in sweeps), default=0)

    @functools.cached_property
    def widest_tally(self) -> int:
        return max((len(tally.folds) for tally in self.tallies), default=1)


class Program(NamedTuple):
    """A traced formula, and the arrays that its kernels take."""

    structure: Structure
    offsets: Integers  # each sweep's start, count, first coefficient and first pick; then the picks
    numbers: Floats  # the constants, then each sweep's coefficients
    cost: int  # rough instructions per pair


def earlier_totals(count: int) -> tuple[Symbol, ...]:
    """For the terms of a later tally, which then only a kernel can run."""
    return tuple(Symbol("total", position) for position in range(count))


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _trace(formula: Formula) -> Program:
    constants: dict[str, int] = {}

    def lift(node: Node) -> Node:
        if node[0] != "number":
            return tuple(lift(part) if isinstance(part, tuple) else part for part in node)
        if node[1] in LITERALS:
            return ("literal", node[1])
        return ("constant", constants.setdefault(node[1], len(constants)))

    def symbols(name: str, count: int) -> tuple[Symbol, ...]:
        return tuple(Symbol(name, position) for position in range(count))

    tallies, sweeps, cost = [], list[Sweep](), 8
    for tally in formula.tallies:
        traced = []
        for sweep in tally.sweeps:
            sides = ("x", "low", "high") if sweep.on_boxes else ("x", "y")
            cells = [symbols(name, sweep.planes) if sweep.planes > 1 else Symbol(name, 0) for name in sides]
            terms = as_tuple(sweep.term(*cells, *symbols("coefficient", len(sweep.coefficients))))
            if len(terms) != len(tally.folds):
                raise ValueError(
                    f"the term gives {len(terms)} values, but there are {len(tally.folds)} folds"
                )
            nodes = tuple(lift(node_of(term)) for term in terms)
            traced.append(TracedSweep(nodes, sweep.holds_words, sweep.picks is not None, len(sweeps)))
            sweeps.append(sweep)
            cost += sweep.count * sum(1 + cost_of(term) for term in traced[-1].terms)
        tallies.append(TracedTally(tuple(traced), tuple(fold.__name__ for fold in tally.folds)))
    totals = symbols("total", sum(len(tally.folds) for tally in tallies))
    pair = Pair(totals, symbols("x", formula.notes), symbols("y", formula.notes), Symbol("scale", 0))
    finish = lift(node_of(formula.finish(pair)))

    numbers, offsets, picks = [np.array([float(text) for text in constants])], [], list[int]()
    for sweep in sweeps:
        offsets += [sweep.start, sweep.count, sum(map(len, numbers)), OFFSETS * len(sweeps) + len(picks)]
        numbers += sweep.coefficients
        picks += [] if sweep.picks is None else sweep.picks.ravel().tolist()
    structure = Structure(tuple(tallies), finish, formula.dtype, formula.notes, formula.rescale)
    with np.errstate(over="ignore"):
        cast = np.concatenate(numbers).astype(formula.dtype)
    return Program(structure, np.array(offsets + picks, np.int64), cast, cost + cost_of(finish))
