"""Split CSV and its relatives into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO, TextIO

import polars as pl

from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Words, counted
from nearkin.files.cells import Cells, quote_cell
from nearkin.files.decoding import open_text
from nearkin.files.header import Header, Row, assemble, find_header, is_blank
from nearkin.files.limits import MAX_CELL_CHARACTERS
from nearkin.files.options import ReadOptions
from nearkin.files.plain_blocks import split_plain
from nearkin.tables.text.gaps import SPACE

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 4_000_000  # larger means fewer calls to Polars, but one odd record slows a whole block
_SAMPLE_CHARACTERS = 32_000  # more finds the separator and header more surely, and is split slowly
_ONE_NUMBER = re.compile(r"[-+]?[$€£]?(?:\d[\d.]*(?:,\d+)*(?:\.\d+)? ?[%€]?|NA|N/A|\?|-)?")
_SPACED_NUMBERS = re.compile(r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)? +){2,}\S+|\d*\.\S+ +-?\d*\.\S+")


def read_delimited(source: str, stream: BinaryIO, options: ReadOptions) -> Cells:
    """Find the separator and the header, and split every row into as many cells as the header has."""
    separator, skip_rows = options.separator, options.skip_rows
    if csv.field_size_limit() < MAX_CELL_CHARACTERS:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(source, stream, options.encoding) as text:
        skipped = sum(1 for _ in islice(text, skip_rows or 0))
        opening = list(islice(text, 1))
        if opening and (declared := re.fullmatch(r'"?sep=(.)"?\s*', opening[0])):  # Excel's convention
            separator, skipped, opening = separator or declared[1], skipped + 1, []
        opening += text.readlines(_SAMPLE_CHARACTERS) + list(islice(text, 5))
        if opening and "\0" in opening[0].strip(SPACE)[:2000].replace("\0" + (separator or ","), ""):
            advice = "save it as CSV, xlsx or Parquet. If it is UTF-16 without a byte-order mark, pass "
            raise Fault(f"{source} is not a text table", remedy=(advice, Argument("encoding", "utf-16-le")))
        separator = separator or _find_separator(source, opening)
        splitter = _Splitter(source, text, separator, skipped)
        head = splitter.records(opening)
        header = find_header(source, head, skip_rows)
        rows = [row for row in head if row[0] >= header.data_line]
        filled = [row for row in rows if not is_blank(row[1])]
        if _has_r_row_names(header, filled, opening[header.line - skipped - 1], separator):
            header = replace(header, names=["", *header.names])
        splitter.expect(header, filled)
        *columns, lines = pl.concat([splitter.frame(rows), *splitter.blocks()], rechunk=False).get_columns()
    return assemble(source, header, columns, lines, separator)


def _find_separator(source: str, lines: list[str]) -> str:
    """The separator, or "" for a file of one column."""
    lines = [line.strip("\n ") for line in lines if line.strip(SPACE)]
    present = [
        mark for mark in SEPARATORS if sum(mark in line for line in lines) >= min(2, len(lines) - 1 or 1)
    ]
    if present == [","] and "," not in lines[0] and all(map(_ONE_NUMBER.fullmatch, lines[1:])):
        return ""  # a name, then numbers with decimal commas
    if not present:
        if lines and all(map(_SPACED_NUMBERS.fullmatch, lines[-3:])):
            raise ValueError(f"{source} seems to be separated by spaces; save it with commas or tabs")
        return next((mark for mark in SEPARATORS if lines and mark in lines[0]), "")
    if present[0] == "," and len(present) > 1 and _has_decimal_commas(lines, present[1]):
        present.remove(",")
    if len(present) == 1:
        return present[0]
    from clevercsv import Detector

    sample = "".join(f"{line}\n" for line in lines[:40])[:_SAMPLE_CHARACTERS].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]


def _has_decimal_commas(lines: list[str], separator: str) -> bool:
    """Whether the commas below the header are all within numbers, and so are not the separator."""
    rows = [line for line in lines if separator in line][1:]
    is_everywhere = all(separator in line for line in lines if "," in line)
    return is_everywhere and not any(re.search(r"(?<!\d),|,(?!\d)", row) for row in rows)


def _has_r_row_names(header: Header, rows: list[Row], header_text: str, separator: str) -> bool:
    """Whether each row starts with a name that has no header cell, as R writes them.

    Unquoted decimal commas also give rows an extra cell, so with commas the header must have R's quotes.
    """
    return (
        (header_text.startswith('"') or separator != ",")
        and all(len(cells) == len(header.names) + 1 for _, cells in rows)
        and any(cells[-1].strip(SPACE) for _, cells in rows)
        and len({cells[0] for _, cells in rows}) == len(rows) > 1
    )


class _Splitter:
    """Splits the rest of `text` into frames of cells, each with a last column of line numbers.

    The csv module decides what the records are. Polars splits the blocks that can be read in only one way.
    """

    def __init__(self, source: str, text: TextIO, separator: str, line: int) -> None:
        self.source, self.text, self.line = source, text, line
        self.separator = separator or "\x1f"
        self.least = self.width = self.fields = self.first_row_line = 0

    def expect(self, header: Header, rows: list[Row]) -> None:
        """Learn from the header and the first filled rows how many cells a row has."""
        self.least = max((j + 1 for j, name in enumerate(header.names) if name), default=1)
        self.width, self.first_row_line = len(header.names), rows[0][0] if rows else 0
        self.fields = max(self.width, len(rows[-1][1]) if rows else 0)  # with any trailing separators

    def blocks(self) -> Iterator[pl.DataFrame]:
        while block := self.text.read(BLOCK_CHARACTERS) + self.text.readline():
            frame = self.plain_frame(block)
            if frame is None and block.count('"') % 2:  # perhaps cut within a cell of several lines
                block += self.read_to_closing_quote()
                frame = self.plain_frame(block)
            yield self.frame(self.records(io.StringIO(block).readlines())) if frame is None else frame

    def read_to_closing_quote(self) -> str:
        lines = []
        for line in islice(self.text, 1000):
            lines.append(line)
            if line.count('"') % 2:
                break
        return "".join(lines)

    def records(self, lines: list[str]) -> list[Row]:
        """The records that start in `lines`."""
        reader = csv.reader(
            chain(lines, self.text), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        rows: list[Row] = []
        while (done := reader.line_num) < len(lines):
            try:
                cells = next(reader)
            except csv.Error as error:
                raise self.unreadable(self.line + done + 1, error) from None
            rows.append((self.line + done + 1, cells))
        self.line += reader.line_num
        return rows

    def frame(self, rows: list[Row]) -> pl.DataFrame:
        cells = [row if len(row) == self.width else self.padded(line, row) for line, row in rows]
        by_column = list(chain.from_iterable(zip(*cells, strict=True)))
        flat = pl.Series(by_column, dtype=pl.String).replace("", None)
        columns = {str(j): flat.slice(j * len(rows), len(rows)) for j in range(self.width)}
        return pl.DataFrame({**columns, "line": pl.Series([line for line, _ in rows], dtype=pl.Int64)})

    def padded(self, line: int, cells: Sequence[str]) -> list[str]:
        """A row at the header's width. Only blank or unnamed cells may be added or dropped."""
        if (len(cells) < self.least and not is_blank(cells)) or not is_blank(cells[self.width :]):
            remedy: Words = (
                "add the missing separators, or delete the line if it is a note"
                if len(cells) < self.least
                else "put quotes around any cell that holds the separator"
            )
            if line == self.first_row_line:
                remedy = (remedy, ", or if this is the header, pass ", Argument("skip_rows", line - 1))
            problem = f"this row has {counted(len(cells), 'cell')} and the header has {self.least}"
            shown = quote_cell(self.separator.join(cells))
            raise Fault(f"{problem} ({shown})", remedy=remedy, table=self.source, line=line)
        return [*cells, *[""] * self.width][: self.width]

    def plain_frame(self, block: str) -> pl.DataFrame | None:
        if len(block) > MAX_CELL_CHARACTERS or not (split := split_plain(block, self.separator, self.fields)):
            return None
        columns, starts = split[0].get_columns(), split[1] + self.line + 1
        if any(column.count() for column in columns[self.width :]):
            return None
        self.line = int(starts[-1]) - 1
        return pl.DataFrame([*columns[: self.width], pl.Series("line", starts[:-1], pl.Int64)])

    def unreadable(self, line: int, error: csv.Error) -> Fault:
        # The csv module has one class of error, so only its text tells these apart.
        if "limit" in str(error):
            problem, remedy = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters", "shorten it"
        elif "end of data" in str(error):
            problem, remedy = "a quote is opened and never closed", "close it or remove it"
        else:
            problem = "text follows a closing quote"
            remedy = 'quote the whole cell, and write any " inside it as ""'
        return Fault(problem, remedy=remedy, table=self.source, line=line)
