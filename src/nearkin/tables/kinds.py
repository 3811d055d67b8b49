"""What a column's values mean, and so how two of them are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from nearkin.base.wording import listing, quote, suggestion

SCORINGS = ("levels", "ranks", "podani")


class Kind:
    """The base of all column kinds."""

    if TYPE_CHECKING:

        @property
        def weight(self) -> float: ...

    def __post_init__(self) -> None:
        weight: object = self.weight
        if isinstance(weight, bool) or not isinstance(weight, Real):
            raise TypeError(f"weight must be a number, not {weight!r}")
        if not 0 <= float(weight) < math.inf:
            raise ValueError(f"weight must be finite and not negative, not {weight}")
        settings = vars(self)
        for flag in settings.keys() & {"log", "fold_case"}:
            if settings[flag] not in (True, False):
                raise TypeError(f"{flag} must be true or false, not {settings[flag]!r}")
        for key in ("levels", "range"):
            if settings.get(key) is not None:
                settings[key] = _as_tuple(key, settings[key])
        if settings.get("range") is not None and len(settings["range"]) != 2:
            raise ValueError(f"range must be (low, high), not {settings['range']}")

    @property
    def name(self) -> str:
        """The kind's name on the command line and in a schema file."""
        return type(self).__name__.lower()

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        defaults = {field.name: field.default for field in fields(self)}  # type: ignore[arg-type]
        return {key: getattr(self, key) for key, value in defaults.items() if getattr(self, key) != value}

    def weighted(self, weight: float) -> Self:
        """The same kind with another weight."""
        return replace(self, weight=weight)  # type: ignore[type-var]

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={value!r}" for key, value in self.settings.items())
        return f"{type(self).__name__}({arguments})"


def _as_tuple(key: str, values: Any) -> tuple[Any, ...]:
    if isinstance(values, str | bytes | set | frozenset | dict) or not hasattr(values, "__iter__"):
        raise TypeError(f"{key} must be a list, from lowest to highest, not {values!r}")
    return tuple(values.tolist() if hasattr(values, "tolist") else values)


@dataclass(frozen=True, repr=False)
class Nominal(Kind):
    """Categories without an order: two values are equal or not.

    Parameters
    ----------
    weight : float
        The column's weight in Gower's coefficient. A weight of 0 leaves it out.
    fold_case : bool
        Whether text that differs only in letter case is one category.

    Examples
    --------
    >>> Nominal(fold_case=True)
    Nominal(fold_case=True)
    """

    weight: float = 1
    fold_case: bool = False


@dataclass(frozen=True, repr=False)
class Ordinal(Kind):
    """Categories in an order.

    Parameters
    ----------
    levels : list, optional
        From lowest to highest. By default the order of the dtype, of the numbers, or of a well-known scale.
    weight : float
    scoring : {"levels", "ranks", "podani"}
        A value's score is its position in `levels`, or its average rank among the rows.
        "podani" also takes the ties out of each difference of ranks (Podani 1999).
    range : (level, level), optional
        The two levels that are at distance 1. By default the lowest and highest observed.

    Examples
    --------
    >>> Ordinal(["S", "M", "L"]).levels
    ('S', 'M', 'L')
    """

    levels: Sequence[Any] | None = None
    weight: float = 1
    scoring: str = "levels"
    range: tuple[Any, Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring not in SCORINGS:
            raise ValueError(f"scoring must be one of {listing(SCORINGS)}, not {quote(self.scoring)}")
        if any(isinstance(level, list | dict) for level in self.levels or ()):
            raise TypeError(f"levels must be single values, not {self.levels}")
        if self.levels is not None and not 0 < len(self.levels) == len(set(self.levels)):
            raise ValueError(f"levels must name each level once, not [{listing(self.levels)}]")


@dataclass(frozen=True, repr=False)
class Interval(Kind):
    """Quantities whose differences mean something, such as temperatures and dates.

    Parameters
    ----------
    weight : float
    range : (low, high), optional
        The two values that are at distance 1. By default the lowest and highest observed.

    Examples
    --------
    >>> Interval(range=(-20, 40))
    Interval(range=(-20, 40))
    """

    weight: float = 1
    range: tuple[Any, Any] | None = None


@dataclass(frozen=True, repr=False)
class Ratio(Kind):
    """Quantities with a true zero, such as masses and prices, whose ratios mean something too.

    Parameters
    ----------
    weight : float
    range : (low, high), optional
        The two values that are at distance 1. By default the lowest and highest observed.
    log : bool
        Compare logarithms, so that 1 is as far from 10 as 10 is from 100.

    Examples
    --------
    >>> Ratio(log=True, weight=2)
    Ratio(weight=2, log=True)
    """

    weight: float = 1
    range: tuple[Any, Any] | None = None
    log: bool = False


@dataclass(frozen=True, repr=False)
class Binary(Kind):
    """Two values that are equally telling.

    Examples
    --------
    >>> Binary(weight=0.5).weight
    0.5
    """

    weight: float = 1


@dataclass(frozen=True, repr=False)
class Asymmetric(Kind):
    """Present or absent, where a shared absence says nothing: a symptom, a species.

    Parameters
    ----------
    present : optional
        The value that means present. By default true, 1, yes or positive.
    weight : float

    Examples
    --------
    >>> Asymmetric("seen")
    Asymmetric(present='seen')
    """

    present: Any = None
    weight: float = 1


@dataclass(frozen=True, repr=False)
class Ignore(Kind):
    """A column that is left out, whatever it holds.

    Examples
    --------
    >>> Ignore().weight
    0
    """

    @property
    def weight(self) -> float:
        return 0

    def weighted(self, weight: float) -> Self:
        return self


@dataclass(frozen=True, repr=False)
class Inferred(Kind):
    """Stands for the kind that inference will choose, so that a column can be given only a weight."""

    weight: float = 1


UNDECLARED = Inferred()


KINDS: dict[str, type[Kind]] = {
    kind.__name__.lower(): kind for kind in (Nominal, Ordinal, Interval, Ratio, Binary, Asymmetric, Ignore)
}


def kind_named(name: object) -> type[Kind]:
    key = str(name).strip().lower()
    if key not in KINDS:
        raise ValueError(f"{quote(name)} is not a kind; {suggestion(name, KINDS)}")
    return KINDS[key]


def parse_kind(text: str) -> Kind:
    """Read a kind as it is written on the command line.

    Examples
    --------
    >>> parse_kind("ordinal:S,M,L")
    Ordinal(levels=('S', 'M', 'L'))
    >>> parse_kind("ratio:log"), parse_kind("interval:0,100"), parse_kind("asymmetric:positive")
    (Ratio(log=True), Interval(range=(0, 100)), Asymmetric(present='positive'))
    """
    name, _, details = (part.strip() for part in text.partition(":"))
    kind, items = kind_named(name), [item.strip() for item in details.split(",")]
    if not details:
        return kind()
    if kind is Ordinal:
        return Ordinal(items)
    if kind is Asymmetric:
        return Asymmetric(details)
    if kind is Nominal and details == "fold_case":
        return Nominal(fold_case=True)
    log = kind is Ratio and "log" in items
    ends = [_number_or_text(item) for item in items if not (log and item == "log")]
    if kind in (Interval, Ratio) and len(ends) in (0, 2):
        bounds = (ends[0], ends[1]) if ends else None
        return Ratio(range=bounds, log=log) if kind is Ratio else Interval(range=bounds)
    raise ValueError(
        f"{quote(text)} is not understood; the forms with details are ordinal:A,B,C, asymmetric:VALUE, "
        "interval:LOW,HIGH, ratio:LOW,HIGH, ratio:log and nominal:fold_case"
    )


def _number_or_text(text: str) -> int | float | str:
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        return text


def as_kind(value: object) -> Kind:
    """A kind from a kind, its class or its written form."""
    if isinstance(value, str):
        return parse_kind(value)
    if isinstance(value, type) and issubclass(value, Kind):
        return value()
    if not isinstance(value, Kind):
        raise TypeError(f"{value!r} is not a kind; use one such as nearkin.Nominal() or 'nominal'")
    return value
