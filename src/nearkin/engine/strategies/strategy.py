"""What every search strategy offers: a cost, a build and a search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from nearkin.base.arrays import Integers
from nearkin.base.threads import Work
from nearkin.engine.goals import Goal
from nearkin.engine.records import Records
from nearkin.formula.bounds import Boxes, Squares


class Search(NamedTuple):
    """Some queries, their goal, and the formula with its bounds."""

    rule: Any  # a Formula or, if there are no bounds, any Rule
    queries: Records
    goal: Goal
    work: Work
    boxes: Boxes | None = None
    squares: Squares | None = None
    is_forced: bool = False  # the strategy should carry on even where a scan would be quicker


class Strategy(ABC):
    """A way to search one reference. Making an instance builds whatever it needs."""

    name: ClassVar[str]
    # It is built once the queries would otherwise cost this many times its build. A higher number
    # wastes less on data that it cannot prune, and starts to help later on data that it can.
    patience: ClassVar[float] = 0
    # The lower patience that holds if a scout, which is a build on a sample of the rows, prunes well.
    scouted_patience: ClassVar[float] = 0

    def __init__(self, reference: Any, search: Search, saved: Sequence[Integers] = ()) -> None:
        self.reference = reference

    @staticmethod
    @abstractmethod
    def applies(reference: Records, search: Search) -> bool:
        """Whether it can answer this search at all."""

    @staticmethod
    @abstractmethod
    def building_cost(reference: Any, search: Search) -> float:
        """The work of building it, in instructions on single numbers."""

    @abstractmethod
    def cost(self, search: Search) -> float:
        """The work of this search, as a share of a full scan's."""

    @abstractmethod
    def run(self, search: Search) -> None:
        """Find the rows that the search's goal asks for, and hand them to it."""

    def saved(self) -> Sequence[Integers]:
        """Arrays from which it can be built again quickly, if its build is slow."""
        return ()
