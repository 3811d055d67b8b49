"""What the engine computes for a pair of records.

A record is one row of numbers: the runs of columns that the sweeps read, then a few notes about
the row as a whole. A query's record may go on with extras, which the rows that it is compared with lack.
A formula folds terms over the columns into totals, and finishes those into a value.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.caching import cached_property
from nearkin.formula.operations import APPROXIMATED, Node, cost_of, operations_in
from nearkin.formula.trace import Symbol, node_of, symbols

# These are compiled in. Other numbers are passed at run time, so a new value needs no new kernel.
LITERALS = {repr(float(number)) for number in (0, 1, -1, 2, 0.5, "inf", "-inf", "nan")}
OFFSETS_PER_SWEEP = 5  # see `Program.offsets`


@dataclass(frozen=True)
class Sweep:
    """One term over a run of columns."""

    # From (x, y, *coefficients) to a value for each fold. "total" symbols stand for earlier tallies' totals.
    term: Callable[..., Any]
    start: int
    count: int
    coefficients: tuple[Floats, ...] = ()  # each has a number per column
    planes: int = 1  # above 1, x and y are tuples, read from that many consecutive runs
    holds_words: bool = False  # the cells are read as integers, not as floats
    # For words: [plane, step] has the slot to read, counted from `start`, and a mask, which follows y.
    masks: Integers | None = None
    on_boxes: bool = False  # in place of y, the term takes the low and the high end of a box
    extras: int | None = (
        None  # where the query has a run of extras; the term takes one before its coefficients
    )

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
    """Passes over the columns, and a `finish` that turns their totals into the value of the pair."""

    tallies: tuple[Tally, ...]
    finish: Callable[[Pair], Any]
    dtype: str = "float64"
    notes: int = 0  # how many of a record's last slots are notes
    # If the first tally overflows or underflows, it is run again on scaled cells: the pair's differences
    # divided by the largest difference, or its values divided by a power of two near the largest value.
    rescale: Literal["differences", "values"] | None = None

    @cached_property
    def program(self) -> Program:
        return _trace(self)


class TracedSweep(NamedTuple):
    terms: tuple[Node, ...]
    holds_words: bool
    has_masks: bool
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

    @cached_property
    def _hash(self) -> int:
        return hash((self.tallies, self.finish, self.dtype, self.notes, self.rescale))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def sweeps(self) -> list[TracedSweep]:
        return [sweep for tally in self.tallies for sweep in tally.sweeps]

    @cached_property
    def term_cost(self) -> int:
        return max((sum(map(cost_of, sweep.terms)) for sweep in self.sweeps), default=0)

    @cached_property
    def is_approximated(self) -> bool:
        nodes = [self.finish, *(term for sweep in self.sweeps for term in sweep.terms)]
        return any(step[0] in APPROXIMATED for node in nodes for step in operations_in(node))

    @cached_property
    def widest_tally(self) -> int:
        return max((len(tally.folds) for tally in self.tallies), default=1)


class Program(NamedTuple):
    """A traced formula, and the arrays that its kernels take."""

    structure: Structure
    offsets: Integers  # each sweep's start, count, and first coefficient, mask and extra; then the masks
    numbers: Floats  # the constants, then each sweep's coefficients
    cost: int  # rough instructions per pair


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _trace(formula: Formula) -> Program:
    constants: dict[str, int] = {}

    def lift(node: Node) -> Node:
        """The same tree, with each number as a literal or as its place among the constants."""
        if node[0] != "number":
            return tuple(lift(part) if isinstance(part, tuple) else part for part in node)
        if node[1] in LITERALS:
            return ("literal", node[1])
        return ("constant", constants.setdefault(node[1], len(constants)))

    tallies, sweeps, cost = [], list[Sweep](), 8  # even an empty formula has to store its value
    for tally in formula.tallies:
        traced = []
        for sweep in tally.sweeps:
            sides = ["x", "low", "high"] if sweep.on_boxes else ["x", "y"]
            sides += [] if sweep.masks is None else ["mask"]
            cells = [symbols(name, sweep.planes) if sweep.planes > 1 else Symbol(name, 0) for name in sides]
            cells += [] if sweep.extras is None else [Symbol("extra", 0)]
            terms = as_tuple(sweep.term(*cells, *symbols("coefficient", len(sweep.coefficients))))
            if len(terms) != (folds := len(tally.folds)):
                raise ValueError(f"the term gives {len(terms)} values, but there are {folds} folds")
            nodes = tuple(lift(node_of(term)) for term in terms)
            traced.append(TracedSweep(nodes, sweep.holds_words, sweep.masks is not None, len(sweeps)))
            sweeps.append(sweep)
            cost += sweep.count * sum(1 + cost_of(term) for term in nodes)
        tallies.append(TracedTally(tuple(traced), tuple(fold.__name__ for fold in tally.folds)))
    totals = symbols("total", sum(len(tally.folds) for tally in tallies))
    pair = Pair(totals, symbols("x", formula.notes), symbols("y", formula.notes), Symbol("scale", 0))
    finish = lift(node_of(formula.finish(pair)))

    numbers, offsets, masks = [np.array([float(text) for text in constants])], [], list[int]()
    for sweep in sweeps:
        first_mask = OFFSETS_PER_SWEEP * len(sweeps) + len(masks)
        offsets += [sweep.start, sweep.count, sum(map(len, numbers)), first_mask, sweep.extras or 0]
        numbers += sweep.coefficients
        masks += [] if sweep.masks is None else sweep.masks.ravel().tolist()
    structure = Structure(tuple(tallies), finish, formula.dtype, formula.notes, formula.rescale)
    with np.errstate(over="ignore"):
        cast = np.concatenate(numbers).astype(formula.dtype)
    return Program(structure, np.array(offsets + masks, np.int64), cast, cost + cost_of(finish))
