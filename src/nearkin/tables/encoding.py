"""Turn tables into the arrays that the engine compares."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.base.wording import CellError, column_listing, declare, on_command_line, quote, suggestion
from nearkin.tables.categories import NominalColumn, OrdinalColumn, PresenceColumn
from nearkin.tables.column import Column
from nearkin.tables.encoded import EncodedColumn
from nearkin.tables.frames import Columns, read_columns
from nearkin.tables.inference import schema_from_profile
from nearkin.tables.kinds import Asymmetric, Binary, Interval, Kind, Ordinal, Ratio
from nearkin.tables.levels import truth
from nearkin.tables.parsing import content_spelled
from nearkin.tables.profile import ColumnProfile, TableProfile, profile_together, read_together
from nearkin.tables.quantities import QuantityColumn
from nearkin.tables.schema import Schema, SchemaLike

__all__ = ["EncodedColumn", "NumericEncoder", "TableEncoder", "numeric_matrix"]


@dataclass(frozen=True, eq=False)
class _Encoder:
    schema: Schema
    # The columns in use, in table order: those that are not ignored and have a weight.
    columns: tuple[EncodedColumn, ...]

    def _read(self, table: Any, label: str, partial: bool) -> Columns:
        cells = read_columns(table, label).named_like(list(self.schema), label)
        if unknown := [name for name in cells if name not in self.schema]:
            raise ValueError(
                f"{label} has {column_listing(unknown)}, which the reference lacks; "
                f"remove it or rename it: {suggestion(unknown[0], self.schema)}"
            )
        absent = [column.name for column in self.columns if column.name not in cells]
        if absent and (not partial or len(absent) == len(self.columns)):
            raise ValueError(f"{label} lacks {column_listing(absent)}, by which rows are compared")
        return cells

    def _fill(self, cells: Columns, label: str, *, finite: bool = True) -> NDArray[np.float64]:
        encoded = np.empty((len(self.columns), cells.rows))
        for column, out in zip(self.columns, encoded, strict=True):
            try:
                if column.name not in cells:
                    out[:] = np.nan
                elif not finite and isinstance(column, QuantityColumn):
                    column.fill(cells[column.name], out, finite=False)
                else:
                    column.fill(cells[column.name], out)
            except CellError as error:
                raise error.located(column.name, label) from None
        return encoded.T


def _fit_columns(
    schema: Schema, profile: TableProfile, fit: Callable[[Hashable, Kind, ColumnProfile], EncodedColumn]
) -> tuple[EncodedColumn, ...]:
    columns = []
    for name, kind in schema.items():
        try:
            if kind.weight:
                columns.append(fit(name, kind, profile.columns[name]))
        except ValueError as error:
            raise ValueError(f"column {quote(name)}: {error}") from None
    if not schema:
        raise ValueError("the table has no columns")
    if not columns:
        reasons = "; ".join(f"{quote(name)}: {reason}" for name, reason in list(schema.reasons.items())[:5])
        raise ValueError(f"every column is left out ({reasons}); give at least one a kind and a weight")
    return tuple(columns)


def _gower_column(name: Hashable, kind: Kind, profile: ColumnProfile) -> EncodedColumn:
    if isinstance(kind, Ordinal):
        return OrdinalColumn(name, kind, profile)
    if isinstance(kind, Asymmetric):
        return PresenceColumn(name, kind, profile)
    # Two numbers are at distance 1 either way, and a query that lies between them should be between them.
    is_pair = profile.content == "numbers" and profile.extent is not None and len(profile.extent.ends) <= 2
    if isinstance(kind, Interval | Ratio) or (isinstance(kind, Binary) and is_pair):
        return QuantityColumn(name, kind, profile)
    return NominalColumn(name, kind, profile)


class TableEncoder(_Encoder):
    """Encodes mixed tables for Gower's coefficient. It pickles, and may be shared between threads.

    Examples
    --------
    >>> encoder = TableEncoder.fit([{"mass": [2.0, 6.0, 4.0], "colour": ["red", "blue", "green"]}])
    >>> [(column.rule, column.span) for column in encoder.columns]
    [('difference', 4.0), ('match', 1.0)]
    >>> encoder.encode({"colour": "Blue"}, partial=True)
    array([[nan,  1.]])
    """

    @classmethod
    def from_profile(cls, profile: TableProfile) -> "TableEncoder":
        """Learn kinds, ranges, levels and ranks from a profile, which may be merged from partitions."""
        schema = schema_from_profile(profile)
        return cls(schema, _fit_columns(schema, profile, _gower_column))

    @classmethod
    def fit(cls, tables: Sequence[Any], schema: SchemaLike = None) -> "TableEncoder":
        """Learn from all the tables together. Bad cells are reported when their table is encoded."""
        return cls.from_profile(profile_together(read_together(tables), schema))

    @classmethod
    def fit_encode(
        cls, tables: Sequence[Any], schema: SchemaLike = None, *, labels: Sequence[str] | None = None
    ) -> tuple["TableEncoder", list[NDArray[np.float64]]]:
        """Fit, and encode each table, reading it only once. `labels` name the tables in messages."""
        read = read_together(tables, labels)
        encoder = cls.from_profile(profile_together(read, schema))
        return encoder, [encoder.encode(cells, label=label) for label, cells in read]

    def encode(self, table: Any, *, partial: bool = False, label: str = "X") -> NDArray[np.float64]:
        """One row per record and one column per entry of `columns`, in column-major order. NaN is a gap.

        Columns are matched by name. With `partial`, those that the table lacks are gaps.
        """
        return self._fill(self._read(table, label, partial), label)


class NumericEncoder(_Encoder):
    """Takes the numeric and binary columns of tables as they are, for measures other than Gower's."""

    @classmethod
    def from_profile(
        cls, profile: TableProfile, *, measure: str, offers_gower: bool = True
    ) -> "NumericEncoder":
        """Choose the columns from a profile, and refuse by name those that `measure` cannot use."""
        schema = schema_from_profile(profile, for_gower=False)
        used = {name: kind for name, kind in schema.items() if kind.weight}
        if refused := [name for name, kind in used.items() if not _is_numeric(kind, profile.columns[name])]:
            prepare, gower = ("nearkin prepare", "--metric gower")
            if not on_command_line.get():
                prepare, gower = "nearkin.BinaryEncoder (or nearkin prepare)", 'metric="gower"'
            raise ValueError(
                f"{measure} needs numbers or yes/no values, and cannot use {column_listing(refused, 30)}. "
                f"Leave such columns out ({declare(refused[0], 'ignore')}), or turn them into numbers with "
                + (f"{prepare}; or use {gower}, which compares any column" if offers_gower else prepare)
            )
        return cls(schema, _fit_columns(schema, profile, _numeric_column))

    @property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.array([column.weight for column in self.columns])

    def encode(
        self, table: Any, *, partial: bool = False, label: str = "X", finite: bool = True
    ) -> NDArray[Any]:
        """The columns in use: bool if all are binary without gaps, float32 if all are, and else float64.

        An infinite cell is an error, unless `finite` is false.
        """
        cells = self._read(table, label, partial)
        values = self._fill(cells, label, finite=finite)
        if all(isinstance(column.kind, Binary | Asymmetric) for column in self.columns):
            bits = values.astype(bool)
            if (bits == values).all():
                return bits
        is_single = all(_is_float32(cells[name]) for name in self.names if name in cells)
        return values.astype(np.float32) if is_single else values


def _is_float32(column: Column) -> bool:
    return column.values.dtype == np.float32


def _is_numeric(kind: Kind, profile: ColumnProfile) -> bool:
    if isinstance(kind, Interval | Ratio) and profile.content in ("text", "categories"):
        return content_spelled(list(profile.tally or ())) == "numbers"
    if isinstance(kind, Binary) and profile.content in ("text", "categories"):
        return None not in map(truth, profile.tally or ())
    is_number = profile.content in ("numbers", "booleans")
    return isinstance(kind, Asymmetric) or (isinstance(kind, Interval | Ratio | Binary) and is_number)


def _numeric_column(name: Hashable, kind: Kind, profile: ColumnProfile) -> EncodedColumn:
    if isinstance(kind, Asymmetric) or (isinstance(kind, Binary) and profile.content != "numbers"):
        return PresenceColumn(name, kind, profile)
    return QuantityColumn(name, kind, profile, as_is=True)


def numeric_matrix(
    tables: Sequence[Any], schema: SchemaLike = None, *, measure: str, offers_gower: bool = True
) -> NumericEncoder:
    """The encoder of these tables for a measure other than Gower's.

    Examples
    --------
    >>> table = {"mass": [2.0, 6.5, 4.0], "wild": ["yes", "no", "yes"]}
    >>> numeric_matrix([table], measure="euclidean").encode(table).tolist()
    [[2.0, 1.0], [6.5, 0.0], [4.0, 1.0]]
    """
    profile = profile_together(read_together(tables), schema)
    return NumericEncoder.from_profile(profile, measure=measure, offers_gower=offers_gower)
