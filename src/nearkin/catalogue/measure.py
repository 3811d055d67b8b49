"""A measure: a formula and the facts about it."""

from __future__ import annotations

import enum
import functools
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from types import BuiltinFunctionType
from typing import Any, Literal

import numpy as np

from nearkin.formula.formula import as_tuple
from nearkin.formula.trace import Symbol, is_symmetric, node_of, one_minus

Hook = Callable[..., Any]  # one of a measure's functions
FOLDS = {sum: np.add, max: np.maximum, min: np.minimum, "sum": np.add, "max": np.maximum, "min": np.minimum}
# No parameter may have these names: they are passed to a measure's functions, or are options of the calls.
RESERVED = {
    *("n", "w", "name", "columns", "kept", "data", "notes", "scale", "eps", "totals", "declared", "same_as"),
    *("metric", "schema", "missing", "dtype", "out", "n_jobs", "progress", "min_overlap", "id_column"),
}
REQUIRED: Any = "required"


class Trait(enum.Flag):
    """Facts about a measure: the short cuts that it allows, and the cases that need special care."""

    NONE = 0
    # The distance never falls as a prepared column's |x − y| grows, so bounding boxes can prune.
    GROWS_WITH_DIFFERENCES = enum.auto()
    # The distance grows with one sum of squared differences, so 8-bit copies can screen.
    SUM_OF_SQUARES = enum.auto()
    # For given bit counts, a row is nearest to its subsets, and less near as the counts differ more.
    GROWS_WITH_COUNTS = enum.auto()
    COMPLEMENTS = enum.auto()  # distance and similarity add up to 1, although the upper bound is not 1
    NEGATES = enum.auto()  # the distance is minus the similarity
    # A similarity that nears 1 for large rows, alike or not, so 1 − value is not a distance.
    SATURATES = enum.auto()
    ASSOCIATION = enum.auto()  # it is undefined if either row is constant
    SKIPS_GAPS = enum.auto()  # `missing` defaults to "skip"
    PREPARES_SPARSE_ROWS = enum.auto()  # `prepare` takes a CSR array, and keeps its zeros
    PREPARES_AROUND_GAPS = enum.auto()  # `prepare` takes rows with gaps, and keeps them
    ONLY_CHECKS = enum.auto()  # `prepare` refuses some values, and changes none
    # A parameter changes the unit, so the bounds hold only for its default.
    UNIT_IS_A_PARAMETER = enum.auto()
    # NaN and infinity always show in the result, so `cdist` need not look for them.
    PASSES_NON_FINITE = enum.auto()
    # Preparing blends the columns, so they have no weights, and no shares in an explanation.
    MIXES_COLUMNS = enum.auto()
    NEEDS_FLOAT64 = enum.auto()  # float32 would lose too many digits


@dataclass(frozen=True, eq=False, repr=False)
class Measure:
    """A distance or similarity: `finish(fold(term(x, y)))` over the columns of two rows.

    The functions are written with operators and NumPy's element-wise functions. They are compiled, so
    the measure runs as fast as the built-in ones, in every call. Each may take any of the measure's
    `parameters` by name, and as a keyword-only argument `n`, the total weight of the columns.

    Parameters
    ----------
    name : str
    term : callable
        From one column's two values to a number, or to a tuple of them for several totals.
    fold : numpy.add, numpy.maximum or numpy.minimum, or a tuple with one for each total
    finish : callable, optional
        From the totals to the result.
    prepare : callable, optional
        From a 2-D array of rows to the rows that `term` sees, in plain NumPy.
    parameters : dict, optional
        Keywords that calls may pass, with their defaults.
    is_similarity : bool
        Whether the formula is larger for rows that are more alike.
    bounds : (float, float)
        The least and greatest value. With 1 at the top, the other direction is ``1 - value``.

    Examples
    --------
    >>> import nearkin as nk
    >>> fourth = nk.Measure("fourth", term=lambda x, y: (x - y) ** 4, finish=lambda total: total**0.25)
    >>> nk.distance([0, 0], [2, 0], fourth)
    2.0
    """

    name: str
    term: Hook | None = None
    fold: Any = np.add
    finish: Hook | None = None
    _: KW_ONLY
    prepare: Hook | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)

    aliases: tuple[str, ...] = ()
    family: str = "user"
    formula: str = ""
    summary: str = ""
    reference: str = ""
    bounds: tuple[float, float] = (0, math.inf)
    is_similarity: bool = False
    is_symmetric: bool = None  # type: ignore[assignment]  # None: work it out from the term
    is_metric: bool = False  # of the distance
    traits: Trait = Trait.NONE

    # Checks the parameters, and returns further keywords; "same_as" hands over to another measure.
    configure: Hook | None = None
    notes: int = 0  # how many of the prepared columns are facts about the row, for `finish`
    rescale: Literal["differences", "values"] | None = None
    then: Hook | None = None  # a last, increasing step that levels off; search ranks rows before it
    from_counts: Hook | None = None  # the value for binary rows, from their 2 x 2 table
    zero_by_zero: tuple[float, float] = (1, 0)  # where that is 0/0: for equal rows, and for others
    on_blocks: Hook | None = None  # in place of a term: from two blocks of rows to their matrix
    on_columns: Hook | None = None  # for a measure whose terms come from the kinds of a table's columns
    as_distance: Measure | None = None  # a similarity's distance, where no simple rule gives it
    # Further passes over the columns, as (term, fold). Their terms take the `totals` so far.
    later_terms: tuple[tuple[Hook, Any], ...] = ()
    around_gaps: Measure | None = None  # the form for `missing="skip"`, where `prepare` needs whole rows
    bounded_by: Measure | None = None  # a lower bound on the same prepared rows, whose traits allow pruning

    def __post_init__(self) -> None:
        if not any(map(callable, (self.term, self.from_counts, self.on_blocks, self.on_columns))):
            raise TypeError(f"measure {self.name!r} needs a term, such as term=lambda x, y: abs(x - y)")
        folds = tuple(FOLDS.get(fold, fold) for fold in as_tuple(self.fold))
        if not set(folds) <= set(FOLDS.values()):
            raise ValueError(f"fold={self.fold!r}: choose numpy.add, numpy.maximum or numpy.minimum")
        object.__setattr__(self, "fold", folds if len(folds) > 1 else folds[0])
        if self.family == "user":
            self._check_parameters()
        if self.is_symmetric is None:
            object.__setattr__(self, "is_symmetric", self.family != "user" or self._proves_symmetric())

    def _check_parameters(self) -> None:
        functions = (self.term, self.finish, self.prepare, self.from_counts, self.configure)
        taken = {name for function in functions for name in keywords_of(function, self.parameters)}
        for name in self.parameters:
            if name in RESERVED:
                raise ValueError(f"the parameter name {name!r} is taken; avoid {', '.join(sorted(RESERVED))}")
            if name not in taken:
                raise TypeError(f"no function of measure {self.name!r} takes its parameter {name!r}")

    def _proves_symmetric(self) -> bool:
        if self.term is None:
            return False
        keywords = {name: Symbol("coefficient", name) for name in keywords_of(self.term, self.parameters)}
        try:
            terms = as_tuple(self.term(Symbol("x", 0), Symbol("y", 0), **keywords))
            return all(is_symmetric(node_of(term)) for term in terms)
        except TypeError:
            if keywords:  # the term may branch on a parameter, which is known only in a call
                return False
            raise

    def __repr__(self) -> str:
        return f"<Measure {self.name}{': ' * bool(self.formula)}{self.formula}>"

    def has(self, trait: Trait) -> bool:
        return trait in self.traits

    @property
    def is_binary(self) -> bool:
        """Whether it looks only at which values are not zero."""
        return self.from_counts is not None and self.term is None and self.on_blocks is None

    @property
    def learns_from_data(self) -> bool:
        return "data" in keywords_of(self.configure)

    @property
    def has_distance(self) -> bool:
        return not self.is_similarity or bool(self.as_distance or self._conversion)

    @property
    def _conversion(self) -> Hook | None:
        if self.has(Trait.COMPLEMENTS) or (self.bounds[1] == 1 and not self.has(Trait.SATURATES)):
            return one_minus
        if self.has(Trait.NEGATES):
            return lambda value: 0 - value
        return None if self.is_similarity else lambda distance: 1 / (1 + distance)

    def in_direction(self, *, as_similarity: bool) -> tuple[Measure, Hook | None]:
        """The measure to compute for this direction, and how to convert its value, if at all."""
        if as_similarity == self.is_similarity:
            return self, None
        if not self.has_distance:
            raise ValueError(f"{self.name} is a similarity that has no distance; use pairwise_similarities")
        return (self.as_distance, None) if self.as_distance else (self, self._conversion)


@functools.lru_cache(64)
def _arguments(function: Hook) -> Mapping[str, inspect.Parameter]:
    is_compiled = isinstance(function, np.ufunc | BuiltinFunctionType)  # these may have no signature
    return {} if is_compiled else inspect.signature(function).parameters


def keywords_of(function: Hook | None, declared: Iterable[str] = ()) -> list[str]:
    """A function's keyword-only arguments, and those of the declared parameters that it can take."""
    arguments = _arguments(function) if function else {}
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    asked = [name for name, argument in arguments.items() if argument.kind is argument.KEYWORD_ONLY]
    return asked + [name for name in declared if name not in asked and (takes_any or name in arguments)]


def bound_to(function: Hook, context: Mapping[str, Any]) -> Hook:
    """The function, with the keywords that it takes filled in from the context."""
    names = keywords_of(function, context.get("declared", ()))
    wanted = {name: context[name] for name in names if name in context}
    return functools.partial(function, **wanted) if wanted else function
