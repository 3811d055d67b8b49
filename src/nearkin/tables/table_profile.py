"""The profile of a whole table, or of several that are compared with one another."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from nearkin.base.faults import Fault, located
from nearkin.base.wording import Declaration, TableName, column_listing
from nearkin.tables.column import Column
from nearkin.tables.frames import Columns, read_columns
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.profile import ColumnProfile, profile_column
from nearkin.tables.schema import Schema, SchemaLike, declared_schema


@dataclass(frozen=True)
class TableProfile:
    """The profiles of a table's columns. It pickles, and is small unless categories are very many."""

    names: tuple[Hashable, ...]
    rows: int
    # What the user declared. A column that they left out has no profile.
    declared: Schema
    columns: Mapping[Hashable, ColumnProfile]
    # Of separate tables, the largest. It alone shows what is an identifier, as the others may repeat it.
    largest: "TableProfile | None" = None

    def merge(self, later: "TableProfile") -> "TableProfile":
        """The profile of one table, from those of two partitions of it. Merge partitions in row order."""
        columns = {}
        for name in {**self.columns, **later.columns}:
            if name not in self.columns or name not in later.columns:
                raise Fault("one table lacks it", remedy=Declaration("ignore"), column=name)
            is_declared = self.declared.get(name, UNDECLARED).is_declared
            with located(column=name):
                columns[name] = self.columns[name].merge(later.columns[name], is_declared=is_declared)
        names = tuple(dict.fromkeys(self.names + later.names))
        return TableProfile(names, self.rows + later.rows, self.declared, columns)

    def pool(self, other: "TableProfile") -> "TableProfile":
        """The profile of two separate tables, such as X and Y, that may have rows in common."""
        largest = max(self.largest or self, other.largest or other, key=lambda table: table.rows)
        return replace(self.merge(other), largest=largest)


# From labelled tables and what the user declared, to a profile of each. Dask profiles its partitions so.
Profiling = Callable[[Sequence[tuple[str, Columns]], Schema], list[TableProfile]]


def profile_as(name: Hashable, column: Column, kind: Kind) -> ColumnProfile:
    return profile_column(name, column, kind.takes if kind.is_declared else None)


def profile_table(table: Any, schema: SchemaLike = None) -> TableProfile:
    """Summarise a table, or one partition of it.

    Examples
    --------
    >>> whole = profile_table({"mass": [3, 9]}).merge(profile_table({"mass": [1, None]}))
    >>> whole.rows, whole.columns["mass"].count, whole.columns["mass"].extent.low
    (4, 3, 1)
    """
    columns = read_columns(table)
    return _profile(columns, declared_schema(schema, list(columns)))


def _profile(table: Columns, declared: Schema) -> TableProfile:
    kinds = {name: declared.get(name, UNDECLARED) for name in table}
    columns = {name: profile_as(name, table[name], kind) for name, kind in kinds.items() if kind.weight}
    return TableProfile(tuple(table), table.rows, declared, columns)


def read_together(inputs: Sequence[tuple[str, Any]]) -> list[tuple[str, Columns]]:
    """Each table's label and columns. An array takes the names of a table beside it."""
    read = [(label, read_columns(table, label)) for label, table in inputs]
    names = list(next((columns for _, columns in read if columns.is_named), read[0][1]))
    return [(label, columns.named_like(names, label)) for label, columns in read]


def profile_together(
    tables: Sequence[tuple[str, Columns]], schema: SchemaLike, profiling: Profiling | None
) -> TableProfile:
    """One profile of separate tables, given as `read_together` gives them."""
    names = list(dict.fromkeys(name for _, table in tables for name in table))
    declared = declared_schema(schema, names)
    used = [name for name in names if declared.get(name, UNDECLARED).weight]
    for label, table in tables:
        if absent := [name for name in used if name not in table]:
            remedy = ("add it, or ", Declaration("ignore", absent[0]))
            raise Fault(TableName(label), f" lacks {column_listing(absent)}", remedy=remedy)
    if profiling:
        return reduce(TableProfile.pool, profiling(tables, declared))
    return reduce(TableProfile.pool, [_profile(table, declared) for _, table in tables])
