"""The options that commands share, and the loading that they steer.

A command takes a whole group by naming its class: ``def run(table: Table, comparing: Comparing)``.
Each class includes the options of the one before it.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.columns.kinds import Asymmetric, Binary, Ignore, Inferred, Kind, Nominal, Ordinal, parse_kind
from nearkin.columns.schema import Schema, declared_schema
from nearkin.columns.wording import quote, suggestion

if TYPE_CHECKING:
    import polars as pl

    from nearkin.files.read import TableFile

_FILES, _COLUMNS, _COMPARISON = "Reading files", "Columns", "Comparison"


def option(flag: str, metavar: str, text: str, panel: str | None = None, **settings: Any) -> Any:
    """A Typer option that takes a value."""
    return typer.Option(*flag.split(), metavar=metavar, help=text, rich_help_panel=panel, **settings)


Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A CSV, TSV, xlsx, Parquet, JSON Lines or .npy file; - is standard input."
    ),
]
Output = Annotated[
    Path | None, option("-o --output", "FILE", "Write to a .csv, .parquet, .json or .xlsx file.")
]
MinOverlap = Annotated[
    float,
    option(
        "--min-overlap",
        "SHARE",
        "A neighbour must have values for this share of the query's columns, by weight.",
        _COMPARISON,
    ),
]


def pairs(flag: str, texts: Iterable[str] | None, form: str) -> dict[str, str]:
    """Split the values of a repeatable option such as ``--kind COL=KIND``."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, sign, value = (part.strip() for part in text.partition("="))
        if not (name and sign):
            raise ValueError(f"{flag} takes {form}, not {quote(text)}")
        if found.setdefault(name, value) != value:
            raise ValueError(f"{flag} is given twice for {quote(name)}; keep one")
    return found


def require_column(flag: str, name: str, frame: "pl.DataFrame") -> None:
    """Refuse an option that names no column of the table."""
    if name not in frame.columns:
        raise ValueError(f"{flag}: the table has no column {quote(name)}; {suggestion(name, frame.columns)}")


def row_positions(what: str, numbers: Iterable[int], count: int) -> list[int]:
    """Positions from 0, for rows as the user numbers them."""
    for number in numbers:
        if not 1 <= number <= count:
            raise ValueError(f"{what} {number} does not exist; rows are numbered from 1 to {count}")
    return [number - 1 for number in numbers]


@dataclass
class Reading:
    """How to read the files, and what their columns mean."""

    schema: Annotated[
        Path | None,
        option("--schema", "FILE", "Column kinds, as written by: nearkin schema -o FILE", _COLUMNS),
    ] = None
    kind: Annotated[
        list[str] | None,
        option("--kind", "COL=KIND", "Such as zip=nominal, size=ordinal:S,M,L or price=ratio:log.", _COLUMNS),
    ] = None
    weight: Annotated[
        list[str] | None, option("--weight", "COL=W", "A column's weight (default 1).", _COLUMNS)
    ] = None
    ignore: Annotated[list[str] | None, option("--ignore", "COL", "Leave a column out.", _COLUMNS)] = None
    sheet: Annotated[str | None, option("--sheet", "NAME", "The sheet of a workbook.", _FILES)] = None
    encoding: Annotated[
        str | None, option("--encoding", "NAME", "The text encoding, such as cp1251.", _FILES)
    ] = None
    skip_rows: Annotated[
        int | None, option("--skip-rows", "N", "Lines to skip above the header.", _FILES)
    ] = None

    def __post_init__(self) -> None:
        # Every file that has been read, none of which may be overwritten.
        self.inputs: list[str | Path] = [self.schema] if self.schema else []

    @cached_property
    def _declared(self) -> Schema:
        saved = Schema.load(self.schema) if self.schema else Schema({})
        kinds: dict[str, Kind] = dict(saved)
        for name, text in pairs("--kind", self.kind, "COL=KIND").items():
            try:
                kinds[name] = parse_kind(text).weighted(kinds.get(name, Inferred()).weight or 1)
            except ValueError as error:
                raise ValueError(f"--kind {name}: {error}") from None
        for name, text in pairs("--weight", self.weight, "COL=W").items():
            try:
                kinds[name] = kinds.get(name, Inferred()).weighted(float(text))
            except ValueError:
                raise ValueError(f"--weight {name}: {quote(text)} is not a number of 0 or more") from None
        kinds.update(dict.fromkeys(self.ignore or (), Ignore()))
        return Schema(kinds, id_column=saved.id_column)

    def open(
        self, path: str | Path, like: "TableFile | None" = None, *, as_text: Iterable[str] = ()
    ) -> "TableFile":
        """Read the main table or, with `like`, a second one in the formats of the first.

        The columns in `as_text`, like those declared categorical, may mix words and numbers.
        """
        from nearkin.files.read import open_table

        if str(path) == "-" and "-" in self.inputs:
            raise ValueError("only one table can come from standard input")
        self.inputs.append(str(path))
        categorical = Nominal | Ordinal | Binary | Asymmetric
        declared = [
            name for name, kind in self._declared.items() if isinstance(kind, categorical) or not kind.weight
        ]
        layout: dict[str, Any] = {"sheet": self.sheet, "encoding": self.encoding, "skip_rows": self.skip_rows}
        return open_table(path, like=like, text_columns=[*declared, *as_text], **layout)

    def kinds(self, frame: "pl.DataFrame", *, without: Iterable[str] = ()) -> Schema:
        """The `schema=` for this table: --schema, overlaid by --kind, --weight and --ignore.

        `without` names columns, such as a target, that will be dropped from the table before it is used.
        """
        named = {
            "--kind": pairs("--kind", self.kind, "COL=KIND"),
            "--weight": pairs("--weight", self.weight, "COL=W"),
            "--ignore": self.ignore or (),
        }
        for flag, names in named.items():
            for name in names:
                require_column(flag, name, frame)
        dropped = dict.fromkeys(without, Ignore())
        try:
            return declared_schema(
                Schema({**self._declared, **dropped}, id_column=self._declared.id_column), frame.columns
            )
        except ValueError as error:
            raise ValueError(f"{self.schema}: {error}") from None


@dataclass
class Comparing(Reading):
    """How to compare rows, besides how to read them."""

    metric: Annotated[
        str | None,
        option("--metric", "NAME", "The measure (default gower). See: nearkin measures", _COMPARISON),
    ] = None
    param: Annotated[
        list[str] | None,
        option("--param", "NAME=VALUE", "A parameter of the measure, such as p=3.", _COMPARISON),
    ] = None
    jobs: Annotated[
        int | None, option("--jobs", "N", "Threads to use (default: every core).", _COMPARISON)
    ] = None

    @property
    def params(self) -> dict[str, Any]:
        """The measure's own parameters."""
        return {name: _literal(text) for name, text in pairs("--param", self.param, "NAME=VALUE").items()}

    def arguments(self, frame: "pl.DataFrame") -> dict[str, Any]:
        """The keywords `metric`, `schema` and `n_jobs`, and the measure's own, for a call on this table."""
        shared = {"metric": self.metric or "gower", "schema": self.kinds(frame), "n_jobs": self.jobs}
        if taken := [name for name in self.params if name in shared]:
            raise ValueError(
                f"--param: {quote(taken[0])} is not a parameter of a measure; it has its own option"
            )
        return shared | self.params


def _literal(text: str) -> Any:
    """A number, or a list of them, where the text spells one."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"inf": float("inf"), "true": True, "false": False}.get(text.lower(), text)
