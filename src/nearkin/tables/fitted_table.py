"""A table's columns, each fitted by its kind."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Declaration, Phrase, TableName, column_listing, quote, suggestion
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.frames import Columns, read_columns
from nearkin.tables.inference import schema_from_profile
from nearkin.tables.kind import UNDECLARED, fit_column
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.numbered import are_numbered
from nearkin.tables.schema import Schema, SchemaLike
from nearkin.tables.table_profile import Profiling, TableProfile, profile_together, read_together

_OR_GOWER = ("; or use ", Argument("metric", "gower"), ", which compares any column")


@dataclass(frozen=True, eq=False)
class FittedTable:
    """Encodes tables as numbers. The weights are only in the schema, so they change no encoding.

    Examples
    --------
    >>> table = FittedTable.fit([("X", {"mass": [2.0, 6.0, 4.0], "colour": ["red", "blue", "green"]})])
    >>> table.columns["mass"].span, table.columns["colour"].levels
    (4.0, ('blue', 'green', 'red'))
    >>> table.encode({"colour": "Blue"}, "queries", partial=True)
    array([[nan,  0.]])
    """

    schema: Schema
    columns: dict[Hashable, FittedColumn]  # those that are compared, in the table's order
    guessed: tuple[Hashable, ...] = ()  # columns of text that inference took as quantities or ordered levels

    @classmethod
    def fit(
        cls,
        inputs: Sequence[tuple[str, Any]],
        schema: SchemaLike = None,
        profiling: Profiling | None = None,
        *,
        as_numbers_for: str | None = None,
        offers_gower: bool = True,
    ) -> Self:
        """Learn from labelled tables together. Bad cells are reported when their table is encoded.

        `as_numbers_for` names a measure that takes numbers as they are. Other columns are then refused.
        """
        as_number = as_numbers_for is not None
        profile = profile_together(read_together(inputs), schema, profiling)
        profile = _with_bins_as_numbers(profile) if as_number else profile
        found, profiles = schema_from_profile(profile, for_gower=not as_number)
        used = [name for name, kind in found.items() if kind.weight]
        columns = {name: fit_column(name, found[name], profiles[name], as_number=as_number) for name in used}
        if refused := [name for name in used if columns[name] is None]:
            leave_out = ("leave such columns out (", Declaration("ignore", refused[0]), ")")
            raise Fault(
                f"{as_numbers_for} needs numbers or yes/no values, and cannot use ",
                column_listing(refused, 30),
                remedy=(
                    leave_out,
                    ", or turn them into numbers with ",
                    Phrase.ENCODER,
                    _OR_GOWER * offers_gower,
                ),
            )
        if not found:
            raise Fault("the table has no columns")
        if not columns:
            reasons = [f"{quote(name)}: {reason}" for name, reason in found.reasons.items()]
            problem = f"every column is left out ({'; '.join(reasons[:5])})"
            raise Fault(problem, remedy="give at least one a kind and a weight")
        are_text = (name for name in used if profiles[name].spelling and found[name].is_ordered)
        guessed = tuple(name for name in are_text if not profile.declared.get(name, UNDECLARED).is_declared)
        return cls(found, columns, guessed)

    @property
    def weights(self) -> Floats:
        return np.array([float(self.schema[name].weight) for name in self.columns])

    def read(self, table: Any, label: str, *, partial: bool) -> Columns:
        """A table's columns, matched by name. With `partial`, it may lack some."""
        cells = read_columns(table, label).named_like(list(self.schema), label)
        if unknown := [name for name in cells if name not in self.schema]:
            remedy = f"remove it or rename it: {suggestion(unknown[0], self.schema)}"
            problem = f" has {column_listing(unknown)}, which the reference lacks"
            raise Fault(TableName(label), problem, remedy=remedy)
        absent = [name for name in self.columns if name not in cells]
        if absent and (not partial or len(absent) == len(self.columns)):
            raise Fault(TableName(label), f" lacks {column_listing(absent)}, by which rows are compared")
        return cells

    def encode(self, table: Any, label: str, *, partial: bool = False, finite: bool = True) -> Floats:
        """A row for each record, with each column's slots in turn. A gap or an absent column is NaN."""
        cells = self.read(table, label, partial=partial)
        encoded, start = np.empty((sum(column.term.slots for column in self.columns.values()), cells.rows)), 0
        for name, column in self.columns.items():
            try:
                values = column.read(cells[name], finite=finite) if name in cells else np.nan
            except Fault as fault:
                raise fault.at(table=label, column=name) from None
            encoded[start : (start := start + column.term.slots)] = values
        return encoded.T


def _with_bins_as_numbers(profile: TableProfile) -> TableProfile:
    """Ordered categories that count from 0 stand for those numbers, unless they are declared otherwise."""
    declared = profile.declared
    bins = {
        name: Interval(kind.weight)
        for name, column in profile.columns.items()
        if are_numbered(column.ordered_levels) and not (kind := declared.get(name, UNDECLARED)).is_declared
    }
    if not bins:
        return profile
    reasons = declared.reasons | dict.fromkeys(bins, "ordered categories that count from 0")
    return replace(
        profile, declared=Schema({**declared, **bins}, reasons=reasons, id_column=declared.id_column)
    )
