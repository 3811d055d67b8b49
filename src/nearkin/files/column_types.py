"""Turn one column of a file's text into values.

The parser in `tables.text` does the work. Numbers and timestamps as programs write them can be read in only
one way, so Polars casts those, which is far faster.
"""

import re
from dataclasses import replace

import polars as pl

from nearkin.files.typed_column import TypedColumn, as_days_if_whole, nan_as_gap
from nearkin.tables.headers import clue_in
from nearkin.tables.text import parser
from nearkin.tables.text.gaps import FULL_WIDTH, SPACE, is_gap_word, text_spelling
from nearkin.tables.text.spelling import Parsed, Spelling
from nearkin.tables.text.zones import settle_zone, without_zone

_EITHER_MARK = "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # as in 1.234: a decimal or a thousands mark
_LETTER = re.compile(r"[^\W\d_]")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?")


def read_column(
    name: str, cells: pl.Series, given: Spelling, expected: Spelling | None = None
) -> TypedColumn:
    """Read a column of strings as what `expected` holds, or else as what most of its cells spell.

    `given` has the decimal mark and the order of day and month, where they are known beforehand.
    """
    if cells.null_count() == len(cells):
        return TypedColumn(cells, Spelling("nothing"))
    sample = _sample(cells) or _sample(cells.unique())
    known = expected.holds if expected and expected.holds in (*parser.SINGULAR, "text") else None
    given = replace(given, holds=without_zone(known) if known else parser.guess(name, sample))
    if given.holds == "text":
        return read_text(name, cells, expected if known else None)
    cast = _cast(cells, sample, given)
    if cast and (cast.spelling.holds == known if known else not _has_leading_zero(cells, sample)):
        return cast
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if known:
        parsed = parser.parse(distinct.to_list(), given)
    else:
        counts = cells.drop_nulls().unique_counts().to_numpy()
        parsed = parser.parse_guessed(name, distinct.to_list(), counts, given)
    if parsed.spelling.holds == "text":
        return replace(read_text(name, cells), notice=parsed.notice)
    parsed = settle_zone(parsed, known)
    misfits, errors = (
        cells.is_in(distinct.gather(list(some)).implode()).arg_true() if some else None
        for some in (parsed.misfits, parsed.errors)
    )
    doubt = None if parsed.doubt is None else cells.index_of(distinct[parsed.doubt])
    assumed = "." if parsed.spelling.holds == "numbers" else True
    values = _expand(cells, distinct, _as_series(parsed))
    return TypedColumn(values, parsed.spelling, misfits, errors, doubt, assumed, parsed.notice)


def read_text(name: str, cells: pl.Series, spelling: Spelling | None = None) -> TypedColumn:
    """Trimmed text, with nulls for gaps."""
    is_varied = len(cells) > 1000 and cells.head(1000).n_unique() > 900  # then `unique` saves little
    distinct = (cells if is_varied else cells.unique()).drop_nulls()
    trimmed = _trimmed(distinct)
    if clue_in(name) == "postal":
        trimmed = trimmed.str.strip_suffix(".0")  # as pandas writes whole numbers beside gaps
    spelling = spelling or text_spelling(name, trimmed.head(1000).to_list())
    if not trimmed.equals(distinct):
        is_first = distinct.is_first_distinct()
        cells = _expand(cells, distinct.filter(is_first), trimmed.filter(is_first))
    short = trimmed.filter(trimmed.str.contains(r"^[^0-9]{0,4}$")).unique() if len(trimmed) > 100 else trimmed
    words = [word for word in set(short.to_list()) if is_gap_word(word, spelling)]
    for word in words:
        cells = cells.set(cells == word, None)
    if cells.null_count() == len(cells):
        return TypedColumn(cells, Spelling("nothing"))
    has_lost_na = "NA" in words and any(
        _LETTER.search(word) for word in trimmed.to_list() if word not in words
    )
    return TypedColumn(cells, spelling, has_lost_na=has_lost_na)


def _trimmed(cells: pl.Series) -> pl.Series:
    """Trim filled cells, and spell accents, spaces and full-width Latin text one way."""
    if len(cells) < 100 and all(cell.isascii() and cell == cell.strip(SPACE) for cell in cells.to_list()):
        return cells  # spares a wide table three calls to Polars per column
    cells = cells.str.strip_chars(SPACE)
    if cells.str.len_bytes().sum() == cells.str.len_chars().sum():
        return cells
    cells = cells.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    is_wide = cells.str.contains(FULL_WIDTH)
    return cells.str.normalize("NFKC").zip_with(is_wide, cells) if is_wide.any() else cells


def _sample(cells: pl.Series) -> list[str]:
    """Trimmed cells from all over a column, without gaps."""
    if len(cells) > parser.SAMPLE_CELLS:
        is_sparse = cells.null_count() > len(cells) / 2
        cells = cells.drop_nulls() if is_sparse else cells
        # The first rows too, because even steps can miss part of a pattern that repeats.
        cells = cells.head(20).append(cells.gather_every(len(cells) // parser.SAMPLE_CELLS + 1, 20))
    return parser.filled((cells.drop_nulls() if cells.has_nulls() else cells).to_list())


def _as_series(parsed: Parsed) -> pl.Series:
    holds, values = parsed.spelling.holds, parsed.values
    series = pl.Series(values.astype(str) if values.dtype == object else values)
    series = series.set(pl.Series(~parsed.is_read), None)
    if holds == "zoned dates":
        return series.dt.replace_time_zone("UTC")
    if without_zone(holds) == "times":
        return (series.dt.total_microseconds() * 1000).cast(pl.Time)
    return as_days_if_whole(series) if holds in ("dates", "months") else series


def _expand(cells: pl.Series, distinct: pl.Series, values: pl.Series) -> pl.Series:
    """Each cell's value, given that of each distinct cell."""
    if len(distinct) == len(cells) and distinct.equals(cells):
        return values
    return cells.replace_strict(distinct, values, default=None, return_dtype=values.dtype)


def _cast(cells: pl.Series, sample: list[str], given: Spelling) -> TypedColumn | None:
    """The column as Polars casts it, or None if that would miss any cell other than a gap."""
    if given.holds == "numbers" and parser.are_plain_numbers(sample):
        cast = _cast_numbers(cells, sample, given.decimal)
    elif given.holds == "dates" and sample and all(map(_TIMESTAMP.fullmatch, sample)):
        ending = "%.f" * ("." in "".join(sample)) + "Z" * sample[0].endswith("Z")
        form = f"%Y-%m-%d{sample[0][10]}%H:%M:%S{ending}"
        moments = cells.str.to_datetime(form, strict=False, time_unit="us", cache=False)
        if ending.endswith("Z"):
            cast = TypedColumn(moments.dt.replace_time_zone("UTC"), Spelling("zoned dates"))
        else:
            cast = TypedColumn(as_days_if_whole(moments), Spelling("dates"))
    else:
        return None
    has_unread = cast and cast.values.null_count() > cells.null_count()
    if cast and has_unread and parser.filled(cells.filter(cast.values.is_null()).unique().drop_nulls()):
        stripped = cells.str.strip_chars(SPACE)
        return None if stripped.equals(cells) else _cast(stripped, sample, given)
    return cast and replace(cast, values=nan_as_gap(cast.values))


def _cast_numbers(cells: pl.Series, sample: list[str], decimal: str | None) -> TypedColumn | None:
    if not re.search("[.,eEf]", text := "".join(sample)):
        return TypedColumn(cells.cast(pl.Int64, strict=False), Spelling("numbers"))
    mark = "," if "," in text else "."
    if decimal not in (None, mark) or (mark == "," and cells.str.contains(".", literal=True).any()):
        return None
    with_points = cells if mark == "." else cells.str.replace(",", ".", literal=True)
    values = with_points.cast(pl.Float64, strict=False)
    if not (decimal or any(mark in cell and not re.match(_EITHER_MARK, cell) for cell in sample)):
        has_mark = cells.str.contains(mark, literal=True) & values.is_not_null()
        if not (has_mark & ~cells.str.contains(_EITHER_MARK)).any():
            return TypedColumn(values, Spelling("numbers"), doubt=has_mark.index_of(True), assumed=mark)
    return TypedColumn(values, Spelling("numbers", mark))


def _has_leading_zero(cells: pl.Series, sample: list[str]) -> bool:
    if len(sample) == cells.count():
        return re.search(parser.LEADING_ZERO, "\n".join(sample)) is not None
    padded = (cells >= "00") & (cells < "0:")  # a zero and then a digit, found without a pattern
    return padded.any() and cells.filter(padded).str.contains(parser.LEADING_ZERO).any()
