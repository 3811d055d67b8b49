"""The options that commands share, and the reading of tables by those options.

A command takes a whole group by naming its class: ``def run(table: TablePath, comparing: Comparing)``.
Each class includes the options of the one before it.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import Declaration, quote, suggestion

if TYPE_CHECKING:
    import polars as pl

    from nearkin.files.read import TableFile
    from nearkin.tables.kind import Kind
    from nearkin.tables.schema import Schema

_FILES, _COLUMNS, _COMPARISON = "Reading files", "Columns", "Comparison"
DEFAULT_K = 5


def default_k(candidates: int) -> int:
    """A default should not be an error on a table of a few rows."""
    return max(1, min(DEFAULT_K, candidates))


def option(flag: str, metavar: str, text: str, panel: str | None = None, **settings: Any) -> Any:
    """A Typer option that takes a value."""
    return typer.Option(*flag.split(), metavar=metavar, help=text, rich_help_panel=panel, **settings)


TablePath = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A CSV, TSV, xlsx, Parquet, JSON Lines or .npy file; - is standard input."
    ),
]
Output = Annotated[
    Path | None, option("-o --output", "FILE", "Write to a .csv, .parquet, .json or .xlsx file.")
]
Plot = Annotated[Path | None, option("--plot", "FILE", "Also draw it, in a .png, .svg or .pdf file.")]
MinOverlap = Annotated[
    float | None,
    option(
        "--min-overlap",
        "SHARE",
        "A neighbour must have values for this share of the query's columns, by weight (default 0.5).",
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


def require_column(flag: str, name: str, frame: "pl.DataFrame") -> str:
    """The column that an option names, whatever its letter case and spaces."""
    from nearkin.files.reference import find_column

    if (column := find_column(name, frame.columns)) is None:
        raise ValueError(f"{flag}: the table has no column {quote(name)}; {suggestion(name, frame.columns)}")
    return column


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
    id: Annotated[
        str | None, option("--id", "COL", "The column that labels the rows (default: inferred).", _COLUMNS)
    ] = None
    sheet: Annotated[list[str] | None, option("--sheet", "NAME", "The sheet of a workbook.", _FILES)] = None
    skip_rows: Annotated[list[int] | None, option("--skip-rows", "N", "Lines above the header.", _FILES)] = (
        None
    )
    encoding: Annotated[list[str] | None, option("--encoding", "NAME", "Such as cp1251.", _FILES)] = None
    separator: Annotated[list[str] | None, option("--separator", "CHAR", "Between cells.", _FILES)] = None
    decimal: Annotated[list[str] | None, option("--decimal", "CHAR", "The decimal mark: . or ,", _FILES)] = (
        None
    )
    day_first: Annotated[
        bool | None, option("--day-first/--month-first", "", "How to read a date such as 01/02/2024.", _FILES)
    ] = None

    def __post_init__(self) -> None:
        self._paths: list[str] = []
        # The files that have been read, by the labels that the library's messages give their tables.
        self.files: dict[str, str] = {}

    @property
    def inputs(self) -> list[str | Path]:
        """Every file that has been read, none of which may be overwritten."""
        return [*self._paths, *filter(None, [self.schema])]

    @cached_property
    def _saved(self) -> "Schema":
        from nearkin.tables.schema import Schema

        return Schema.load(self.schema) if self.schema else Schema({})

    @cached_property
    def _given_kinds(self) -> dict[str, "Kind"]:
        from nearkin.tables.kind_names import parse_kind

        kinds = {}
        for name, text in pairs("--kind", self.kind, "COL=KIND").items():
            try:
                kinds[name] = parse_kind(text)
            except ValueError as error:
                raise ValueError(f"--kind {name}: {error}") from None
        return kinds

    def note_input(self, path: str | Path, label: str) -> None:
        from nearkin.files.sources import source_name

        self._paths.append(str(path))
        self.files[label] = source_name(path)

    def open(
        self, path: str | Path, like: "TableFile | None" = None, *, as_text: Iterable[str] = ()
    ) -> "TableFile":
        """Read the main table or, with `like`, a second one in the formats of the first.

        The columns in `as_text`, like those declared categorical, may mix words and numbers.
        """
        from nearkin.files.read import open_table
        from nearkin.search.saved.signature import is_saved_index

        if str(path) == "-" and "-" in self._paths:
            raise ValueError("only one table can come from standard input")
        if is_saved_index(path):
            raise ValueError(f"{path} is a saved index, which only nearkin nearest searches; give its table")
        self.note_input(path, "queries" if self._paths or like else "reference")
        kinds = {**self._saved, **self._given_kinds}
        declared = [name for name, kind in kinds.items() if kind.is_declared and kind.takes != "quantities"]
        options = self._file_options(Path(path), is_second=like is not None)
        text_columns = [*declared, *(self.ignore or ()), *filter(None, [self.id]), *as_text]
        return open_table(path, like=like, text_columns=text_columns, **options)

    def _file_options(self, path: Path, *, is_second: bool) -> dict[str, Any]:
        """An option given once holds for both files. Given twice, it has a value for each."""
        options: dict[str, Any] = {"day_first": self.day_first}
        for name in ("sheet", "skip_rows", "encoding", "separator", "decimal"):
            if values := getattr(self, name):
                options[name] = values[-1 if is_second else 0]
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl", ".npy"):
            options["sheet"] = None  # it is meant for the other file
        if options.get("separator") in ("tab", r"\t"):
            options["separator"] = "\t"
        return options

    def kinds(self, frame: "pl.DataFrame", *, without: Iterable[str] = ()) -> "Schema":
        """The `schema=` for this table: --schema, overlaid by --kind, --weight, --ignore and --id.

        `without` names columns, such as a target, that will be dropped from the table before it is used.
        """
        from nearkin.files.reference import find_column
        from nearkin.tables.kind import UNDECLARED
        from nearkin.tables.kinds.ignore import Ignore
        from nearkin.tables.schema import Schema, declared_schema

        names = frame.columns
        kinds = {find_column(name, names) or name: kind for name, kind in self._saved.items()}
        for name, kind in self._given_kinds.items():
            column = require_column("--kind", name, frame)
            kinds[column] = kind.weighted(kinds.get(column, kind).weight or 1)
        for name, text in pairs("--weight", self.weight, "COL=W").items():
            column = require_column("--weight", name, frame)
            if kinds.get(column, UNDECLARED).takes == "nothing":
                remedy = ("to compare it, ", Declaration("nominal", name))
                raise Fault(f"--weight {name}: that column is ignored", remedy=remedy)
            try:
                kinds[column] = kinds.get(column, UNDECLARED).weighted(float(text))
            except ValueError:
                raise ValueError(f"--weight {name}: {quote(text)} is not a number of 0 or more") from None
        for name in self.ignore or ():
            # It may be a column that only the second file has.
            if len(self._paths) < 2 or find_column(name, names):
                kinds[require_column("--ignore", name, frame)] = Ignore()
        kinds.update(dict.fromkeys(without, Ignore()))
        id_column = self._id_column(frame)
        try:
            return declared_schema(Schema(kinds, id_column=id_column), names)
        except ValueError as error:
            raise ValueError(f"{self.schema}: {error}") from None

    def _id_column(self, frame: "pl.DataFrame") -> str | None:
        """The one that --id names, or else the schema file's, unless an option ignores that."""
        from nearkin.files.reference import find_column

        if self.id:
            return require_column("--id", self.id, frame)
        ignored = [
            *(self.ignore or ()),
            *(name for name, kind in self._given_kinds.items() if not kind.weight),
        ]
        saved = find_column(str(self._saved.id_column), frame.columns) if self._saved.id_column else None
        return None if saved in (find_column(name, frame.columns) for name in ignored) else saved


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
    missing: Annotated[
        str | None,
        option(
            "--missing",
            "HOW",
            "Gaps: skip, raise, or average (the default in a search by gower).",
            _COMPARISON,
        ),
    ] = None
    jobs: Annotated[
        int | None, option("--jobs", "N", "Threads to use (default: every core).", _COMPARISON)
    ] = None

    @property
    def params(self) -> dict[str, Any]:
        """The measure's own parameters, and `missing` if it is given."""
        given = pairs("--param", self.param, "NAME=VALUE")
        shared = {"missing": self.missing} if self.missing else {}
        return {name: _literal(text) for name, text in given.items()} | shared

    def arguments(self, frame: "pl.DataFrame", min_overlap: float | None = None) -> dict[str, Any]:
        """The keywords `metric`, `schema` and `n_jobs`, and the measure's own, for a call on this table."""
        shared = {"metric": self.metric or "gower", "schema": self.kinds(frame), "n_jobs": self.jobs}
        if taken := [name for name in self.params if name in shared]:
            raise ValueError(
                f"--param: {quote(taken[0])} is not a parameter of a measure; it has its own option"
            )
        return shared | self.params | ({} if min_overlap is None else {"min_overlap": min_overlap})


def _literal(text: str) -> Any:
    """A number, or a list of them, where the text spells one."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"inf": float("inf"), "true": True, "false": False}.get(text.lower(), text)
