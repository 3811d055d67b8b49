"""What every column kind offers. The kinds themselves are in `kinds/`, a file each."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from nearkin.base.faults import located
from nearkin.base.wording import Words
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.text.spelling import Spelling


class Remark(NamedTuple):
    """Something to tell the user about a column. Of many remarks on one topic, only the first is made."""

    topic: str
    finding: Words
    remedy: Words = ()


class Kind:
    """What a column's values mean, and so how two of them are compared.

    A kind is a frozen dataclass of the user's settings, one of which is `weight`.
    """

    # What its cells are. Text is parsed for "quantities", and for "either" if it spells some.
    takes: ClassVar[Literal["labels", "quantities", "either", "nothing"]]
    is_ordered: ClassVar[bool] = False
    is_declared: ClassVar[bool] = True
    # For help and messages: its text forms with details, and its settings as a schema file has them.
    text_forms: ClassVar[tuple[str, ...]] = ()
    file_settings: ClassVar[str] = "weight"

    if TYPE_CHECKING:

        @property
        def weight(self) -> float: ...

    def fit(self, column: ColumnProfile) -> FittedColumn:
        """Learn how to compare a column's cells. One that does not suit raises a `Fault`."""
        raise NotImplementedError

    def fit_as_number(self, column: ColumnProfile) -> FittedColumn | None:
        """The same for measures that take numbers as they are, or None if this column is no such number."""
        return None

    @classmethod
    def from_details(cls, details: str) -> Self | None:
        """From what follows the colon in its text form, or None if that is not understood."""
        return None

    def completed(self, column: ColumnProfile) -> Self:
        """With any setting filled in that should be pinned in the schema."""
        return self

    def observed(self, column: ColumnProfile) -> str:
        """The column's range or levels, in words."""
        return column.range_in_words()

    def remarks(self, column: ColumnProfile, is_inferred: bool) -> Iterator[Remark]:
        yield from ()

    @property
    def named_values(self) -> tuple[Any, ...]:
        """The cell values that its settings name."""
        return ()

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
class Inferred(Kind):
    """Stands for the kind that inference will choose, so that a column can be given only a weight."""

    weight: float = 1

    takes, is_declared = "either", False


UNDECLARED = Inferred()


def fit_column(name: Hashable, kind: Kind, column: ColumnProfile, *, as_number: bool = False) -> Any:
    """A column's `FittedColumn`, which reads text as the profile did. `as_number` may give None."""
    with located(column=name):
        fitted = kind.fit_as_number(column) if as_number else kind.fit(column)
    return fitted and replace(fitted, spelling=column.spelling or Spelling(column.content))
