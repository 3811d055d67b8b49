"""Keep the original spelling of the columns that a command passes through unchanged."""

from collections.abc import Collection

import polars as pl

from nearkin.base.atomic import PathLike
from nearkin.base.faults import announce
from nearkin.base.wording import column_listing
from nearkin.files.cells import quote_cell, unnamed
from nearkin.files.read import TableFile
from nearkin.files.write import output_extension
from nearkin.files.write_text import looks_like_formula
from nearkin.tables.text.gaps import SPACE
from nearkin.tables.text.spelling import Spelling


def as_written(
    result: pl.DataFrame, source: TableFile, path: PathLike | None, *, changed: Collection[str] = ()
) -> pl.DataFrame:
    """`result`, with the original cells of `source` in every column that is not `changed`.

    Only CSV and TSV can keep the cells. Other formats get the values, with a notice if those look different.
    """
    if source.cells.has_types:
        return result
    is_text = output_extension(path) in (".csv", ".tsv")
    columns, respelled = {column.name: column for column in result}, {}
    for name, spelling in source.spellings.items():
        if name in changed or name not in columns:
            continue
        cells, values = source.cells.column(name), unnamed(columns[name])
        if is_text and _reads_back(cells, values, spelling):
            columns[name] = cells
        elif (row := _first_respelled(cells, values)) is not None:
            respelled[name] = f"{quote_cell(cells[row])} becomes {quote_cell(values.cast(pl.String)[row])}"
    if respelled:
        keeping = "" if is_text else "; a .csv file keeps the spelling"
        example = next(iter(respelled.values()))
        announce(f"in {column_listing(list(respelled))}, values are written plainly, so {example}{keeping}")
    return pl.DataFrame(columns)


def _reads_back(cells: pl.Series, values: pl.Series, spelling: Spelling) -> bool:
    """Whether the cells would be read back as these values. Decimal commas and -$5 might not be."""
    return values.dtype == pl.String or not (spelling.decimal == "," or looks_like_formula(cells).any())


def _first_respelled(cells: pl.Series, values: pl.Series) -> int | None:
    """The first row whose value differs from its cell in more than padding and needless zeros."""
    cells = cells.str.strip_chars(SPACE)
    if values.dtype.is_numeric():
        is_same = cells.cast(pl.Float64, strict=False).eq_missing(values.cast(pl.Float64))
    elif values.dtype == pl.String:
        is_same = cells == values
    else:
        # A timestamp gains its fraction of a second.
        plain = values.cast(pl.String).str.replace(r"\.0+$", "")
        is_same = plain == cells.str.to_lowercase()
    return (~is_same & values.is_not_null()).index_of(True)
