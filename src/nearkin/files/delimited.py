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
from nearkin.files.cells import Cells, quote
from nearkin.files.decoding import open_text
from nearkin.files.layout import Header, Row, assemble, find_header, is_blank
from nearkin.files.limits import MAX_CELL_CHARACTERS
from nearkin.tables.text.gaps import SPACE

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 4_000_000
_SAMPLE_CHARACTERS = 8_000
_ONE_NUMBER = re.compile(r"[-+]?[$€£]?(?:\d[\d.]*(?:,\d+)*(?:\.\d+)? ?[%€]?|NA|N/A|\?|-)?")
_SPACED_NUMBERS = re.compile(r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)? +){2,}\S+|\d*\.\S+ +-?\d*\.\S+")


def read_delimited(
    source: str, stream: BinaryIO, *, encoding: str | None, skip_rows: int | None, separator: str | None
) -> Cells:
    """Every row must have as many cells as the header."""
    if csv.field_size_limit() < MAX_CELL_CHARACTERS:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(source, stream, encoding) as text:
        skipped = sum(1 for _ in islice(text, skip_rows or 0))
        opening = list(islice(text, 1))
        if opening and (declared := re.fullmatch(r'"?sep=(.)"?\s*', opening[0])):  # Excel's convention
            separator, skipped, opening = separator or declared[1], skipped + 1, []
        opening += text.readlines(_SAMPLE_CHARACTERS * 4) + list(islice(text, 5))
        if opening and "\0" in opening[0].strip(SPACE)[:2000].replace("\0" + (separator or ","), ""):
            raise Fault(
                f"{source} is not a text table",
                remedy=(
                    "save it as CSV, xlsx or Parquet. If it is UTF-16 without a byte-order mark, pass ",
                    Argument("encoding", "utf-16-le"),
                ),
            )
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

    sample = "".join(f"{line}\n" for line in lines[:40])[: _SAMPLE_CHARACTERS * 4].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]


def _has_decimal_commas(lines: list[str], separator: str) -> bool:
    """Whether the commas below the header are all within numbers, so that they are no candidate."""
    rows = [line for line in lines if separator in line][1:]
    is_everywhere = all(separator in line for line in lines if "," in line)
    return is_everywhere and not any(re.search(r"(?<!\d),|,(?!\d)", row) for row in rows)


def _has_r_row_names(header: Header, rows: list[Row], header_text: str, separator: str) -> bool:
    """R gives row names no header cell. Unquoted decimal commas look the same, but for R's quotes."""
    return (
        (header_text.startswith('"') or separator != ",")
        and all(len(cells) == len(header.names) + 1 for _, cells in rows)
        and any(cells[-1].strip(SPACE) for _, cells in rows)
        and len({cells[0] for _, cells in rows}) == len(rows) > 1
    )


class _Splitter:
    """Reads on from `text`, counting lines.

    The csv module says what the records are. A block in which every record is plainly whole
    has only one reading, and Polars splits it several times faster.
    """

    def __init__(self, source: str, text: TextIO, separator: str, line: int) -> None:
        self.source, self.text, self.line = source, text, line
        self.separator = separator or "\x1f"
        self.named = self.width = self.fields = self.first_row_line = 0

    def expect(self, header: Header, rows: list[Row]) -> None:
        self.named = max((j + 1 for j, name in enumerate(header.names) if name), default=1)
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
        cells = [row if len(row) == self.width else self.fit(line, row) for line, row in rows]
        flat = pl.Series(list(chain.from_iterable(zip(*cells, strict=True))), dtype=pl.String).replace(
            "", None
        )
        columns = {str(j): flat.slice(j * len(rows), len(rows)) for j in range(self.width)}
        return pl.DataFrame({**columns, "line": pl.Series([line for line, _ in rows], dtype=pl.Int64)})

    def fit(self, line: int, cells: Sequence[str]) -> list[str]:
        if (len(cells) < self.named and not is_blank(cells)) or not is_blank(cells[self.width :]):
            remedy: Words = (
                "add the missing separators, or delete the line if it is a note"
                if len(cells) < self.named
                else "put quotes around any cell that holds the separator"
            )
            if line == self.first_row_line:
                remedy = (remedy, ", or if this is the header, pass ", Argument("skip_rows", line - 1))
            raise Fault(
                f"this row has {counted(len(cells), 'cell')} and the header has {self.named} ("
                f"{quote(self.separator.join(cells))})",
                remedy=remedy,
                table=self.source,
                line=line,
            )
        return [*cells, *[""] * self.width][: self.width]

    def plain_frame(self, block: str) -> pl.DataFrame | None:
        from nearkin.files.plain_blocks import split_plain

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
