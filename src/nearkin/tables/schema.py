"""The kinds of a table's columns."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from nearkin.base.atomic import atomic_path
from nearkin.base.wording import printable, quote, suggestion
from nearkin.tables.kind import Kind
from nearkin.tables.kind_names import as_kind
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.schema_file import read_toml, to_toml

DECLARED = "declared"


class Schema(Mapping[Any, Kind]):
    """A mapping of column name to kind, which prints each kind with its reason.

    Parameters
    ----------
    kinds : dict
        For each column, a kind or its written form, such as ``"ordinal:S,M,L"``.
    id_column : optional
        The column whose values label the rows. It is not compared, unless `kinds` lists it.

    Attributes
    ----------
    reasons : dict
        Why each column has its kind.
    observed : dict
        For each column that was seen, its range or levels, in words.
    gaps : dict
        For each column that was seen, its number of missing cells.
    id_column : str or None
        The column that labels the rows, if one was named or found.

    Examples
    --------
    >>> Schema({"size": "ordinal:S,M,L"})["size"]
    Ordinal(levels=('S', 'M', 'L'))
    """

    def __init__(
        self,
        kinds: Mapping[Any, Any],
        *,
        reasons: Mapping[Any, str] | None = None,
        observed: Mapping[Any, str] | None = None,
        gaps: Mapping[Any, int] | None = None,
        id_column: Hashable | None = None,
    ) -> None:
        self._kinds: dict[Any, Kind] = {}
        for name, kind in kinds.items():
            try:
                self._kinds[name] = as_kind(kind)
            except (TypeError, ValueError) as error:
                raise type(error)(f"column {quote(name)}: {error}") from None
        self.reasons = {name: (reasons or {}).get(name, DECLARED) for name in kinds}
        self.observed, self.gaps = dict(observed or {}), dict(gaps or {})
        self.id_column = id_column

    def __getitem__(self, name: Any) -> Kind:
        return self._kinds[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __repr__(self) -> str:
        rows = [("column", "kind", "reason")]
        for name, kind in self.items():
            rows.append((printable(name), _brief(kind), printable(self.reasons[name])))
        first, second = (max(len(row[at]) for row in rows) for at in (0, 1))
        return "\n".join(f"{name:{first}}  {kind:{second}}  {reason}" for name, kind, reason in rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a commented TOML file, to edit and pass back. Observed ranges are only comments."""
        comments = {name: [reason] for name, reason in self.reasons.items()}
        for name in filter(self.observed.get, self):
            gaps = f"; {self.gaps[name]:,} missing" if self.gaps.get(name) else ""
            comments[name].append(f"observed: {self.observed[name]}{gaps}")
        with atomic_path(path) as temporary:
            temporary.write_text(to_toml(self, comments, self.id_column), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Schema":
        """Read a schema file. A mistake in it raises ValueError, naming the key."""
        kinds, id_column = read_toml(path)
        return cls(kinds, id_column=id_column)


SchemaLike: TypeAlias = Mapping[Any, Any] | str | os.PathLike[str] | None


def _brief(kind: Kind) -> str:
    spelled = printable(repr(kind))
    return spelled if len(spelled) <= 60 else f"{spelled[:36]}...{spelled[-21:]}"


def with_kinds(schema: SchemaLike, kinds: Mapping[Any, Any]) -> SchemaLike:
    """What the user passed as `schema=`, with these kinds in place of its own."""
    if isinstance(schema, str | os.PathLike):
        schema = Schema.load(schema)
    if not isinstance(schema, Schema):
        return {**(schema or {}), **kinds}
    reasons = {name: reason for name, reason in schema.reasons.items() if name not in kinds}
    return Schema({**schema, **kinds}, reasons=reasons, id_column=schema.id_column)


def declared_schema(schema: SchemaLike, names: Sequence[Hashable], id_column: Hashable = None) -> Schema:
    """What the user passed as `schema=` and `id_column=`, checked against a table's column names."""
    if isinstance(schema, str | os.PathLike):
        schema = Schema.load(schema)
    if not isinstance(schema, Mapping | None):
        raise TypeError(f"schema must be a Schema, a path or a dict of kinds, not {type(schema).__name__}")
    given = schema if isinstance(schema, Schema) else Schema(schema or {})
    # A schema file has names only as text, while an array's columns are named by numbers.
    actual: dict[Any, Hashable] = {str(name): name for name in names} | {name: name for name in names}
    for name, kind in given.items():
        # A saved schema may be used on a table from which its ignored columns were dropped.
        if name not in actual and not (given is schema and kind.takes == "nothing"):
            raise ValueError(f"the table has no column {quote(name)}; {suggestion(name, names)}")
    if id_column is not None and id_column not in actual:
        problem = f"the table has no column {quote(id_column)} to label its rows"
        raise ValueError(f"{problem}; {suggestion(id_column, names)}")
    kinds = {actual.get(name, name): kind for name, kind in given.items()}
    if (id_column := actual.get(given.id_column if id_column is None else id_column)) is not None:
        kinds.setdefault(id_column, Ignore())
    reasons = {actual.get(name, name): reason for name, reason in given.reasons.items()}
    return Schema(kinds, reasons=reasons, id_column=id_column)
