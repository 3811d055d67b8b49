"""Make a query file's columns agree with those of the table that it is searched in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Declaration, suggestion
from nearkin.files.cells import Cells, quote_cell
from nearkin.files.typed_column import TypedColumn
from nearkin.tables.levels import folded
from nearkin.tables.text.spelling import Spelling


def find_column(name: str, names: Sequence[str]) -> str | None:
    """The match for `name` among `names`. Letter case, spaces and underscores count only to break a tie."""
    if name in names:
        return name
    for spell in (folded, lambda text: re.sub("[ _]", "", folded(text))):
        if len(matches := [other for other in names if spell(other) == spell(name)]) == 1:
            return matches[0]
    return None


def match_headers(cells: Cells, names: Sequence[str], declared: Collection[str]) -> Cells:
    """Give columns the reference's names and order. An extra column is left out only if it was `declared`."""
    matched: dict[str, str] = {}
    exact = set(names)
    for header in cells.frame.columns:
        name = header if header in exact else find_column(header, names)
        if name is None and find_column(header, list(declared)):
            announce(f"{cells.source}: column {quote_cell(header)} is not in the reference, and is left out")
        elif name is None:
            remedy = (Declaration("ignore"), f", or rename it ({suggestion(header, names)})")
            raise Fault("the reference has no such column", remedy=remedy, table=cells.source, column=header)
        elif (other := matched.setdefault(name, header)) != header:
            problem = f"it and {quote_cell(other)} are both the reference's column {quote_cell(name)}"
            raise Fault(problem, remedy="remove one", table=cells.source, column=header)
    if not matched:
        raise Fault(f"{cells.source} has none of the reference's columns", remedy="check its header")
    columns = {name: cells.frame[matched[name]] for name in names if name in matched}
    stored = {name: cells.stored_numbers[old] for name, old in matched.items() if old in cells.stored_numbers}
    return replace(cells, frame=pl.DataFrame(columns), stored_numbers=stored)


def conform(
    cells: Cells, name: str, typed: TypedColumn, reference: pl.Series, expected: Spelling
) -> pl.Series:
    """A query column in the reference's dtype, where that loses nothing. Another unit is refused."""
    values, dtype = typed.values, reference.dtype
    if values.null_count() == len(values):
        return pl.Series("", [None] * len(values), pl.String if expected.holds == "text" else dtype)
    if expected.holds == "text":
        return _pad_codes(cells, name, _as_text(values), reference)
    if expected.holds == "numbers" and not cells.has_types:
        _check_unit(cells, name, typed, reference, expected.unit or "")
    if dtype == pl.Float32 and values.dtype.is_numeric():
        return values.cast(dtype)  # so that 0.1 equals the reference's 0.1
    if isinstance(dtype, pl.Datetime) and values.dtype in (pl.Date, pl.Datetime):
        if bool(dtype.time_zone) != bool(getattr(values.dtype, "time_zone", None)):
            return values  # comparing them is refused, with the row
        if dtype.time_zone:
            return values.dt.convert_time_zone(dtype.time_zone)
        return values.cast(dtype) if values.dtype == pl.Date else values
    if dtype.is_numeric() and values.dtype.is_numeric():
        converted = values.cast(dtype, strict=False)
        return converted if converted.cast(values.dtype, strict=False).equals(values) else values
    return values


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return values.cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String) if values.dtype.is_integer() else values


def _pad_codes(cells: Cells, name: str, codes: pl.Series, reference: pl.Series) -> pl.Series:
    """Put back the leading zeros that a spreadsheet took from codes of one width."""
    known = reference.drop_nulls()
    if codes.dtype != pl.String or known.dtype != pl.String or known.is_empty():
        return codes
    width = len(known[0])
    is_short = codes.str.contains("^[0-9]+$") & (codes.str.len_bytes() < width)
    if not is_short.any() or width > 30 or not known.str.contains(f"^[0-9]{{{width}}}$").all():
        return codes
    row = is_short.arg_true()[0]
    finding = f"codes such as {quote_cell(codes[row])} are given leading zeros"
    announce(f"{finding}, as the reference's have {width} digits", **cells.place(row, name))
    return codes.str.zfill(width).zip_with(is_short.fill_null(False), codes)


def _check_unit(cells: Cells, name: str, typed: TypedColumn, reference: pl.Series, expected: str) -> None:
    unit, values = typed.spelling.unit or "", typed.values
    if unit.removesuffix("s") == expected.removesuffix("s") or not values.dtype.is_numeric():
        return
    row = values.is_not_null().arg_true()[0]
    if "%" in (unit, expected) and "" in (unit, expected):
        # A bare 0.25 can be 25%, but a bare 25 could be either that or 2500%.
        is_large = (values if expected else reference).cast(pl.Float64).abs() > 1
        if not is_large.any():
            return
        row = is_large.arg_true()[0] if expected else row
    elif "" in (unit, expected):
        return
    theirs = quote_cell(expected) if expected else "no such sign"
    problem = f"is not written like the reference's numbers, which have {theirs}"
    raise cells.fault(row, name, problem, "convert it")
