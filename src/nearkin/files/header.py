"""Find the table within a file: its header, and the rows and columns that hold nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import polars as pl

from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument, Words
from nearkin.files.cells import Cells, quote_cell
from nearkin.files.limits import check_width
from nearkin.tables.text.gaps import SPACE

HEAD_ROWS = 100  # more finds a header below a longer title, and costs time on a wide table
Row = tuple[int, Sequence[str]]  # a line number, and that line's cells
_VALUE = re.compile(r"[-+(]?[$€£¥]?[-+]?[.,]?\d[\d.,:/ -]*(?:[eE][-+]?\d+)?[%)$€£¥]?")
_INDEX_NAMES = re.compile(r"|Unnamed: 0(?:\.\d+)?|\.\.\.1")


@dataclass(frozen=True)
class Header:
    """The column names, "" where one is missing."""

    names: list[str]
    line: int
    data_line: int  # the first line that may hold a row
    notices: Sequence[Words] = ()


def is_blank(row: Sequence[str]) -> bool:
    """Whether a row holds nothing but space."""
    return not "".join(row).strip(SPACE)


def clean_name(name: str) -> str:
    """A header on one line, trimmed, with its accents spelled one way."""
    return " ".join(unicodedata.normalize("NFC", name).strip(SPACE).split())


def find_header(source: str, opening: list[Row], skip_rows: int | None) -> Header:
    """Pick the header from a file's opening rows. With `skip_rows`, it is the first that is not blank."""
    head = list(islice((row for row in opening if not is_blank(row[1])), HEAD_ROWS))
    if not head:
        if skip_rows:
            raise Fault(f"{source} is empty with ", Argument("skip_rows", skip_rows), remedy="skip fewer")
        raise Fault(f"{source} is empty", remedy="export the table again")
    check_width(source, max(len(cells) for _, cells in head))
    rows = [[cell.strip(SPACE) for cell in cells] for _, cells in head]
    start = 0 if skip_rows is not None else _count_titles(rows)
    line = head[start][0]
    notices: list[Words] = []
    if start:
        title = quote_cell(next(filter(None, rows[0])))
        notices.append(f"the table starts at line {line}, so what is above it is left out ({title})")
    names = [clean_name(name) for name in rows[start]]
    if is_data := skip_rows is None and _is_data(names, rows[start + 1 :]):
        finding = f"line {line} holds values, not names, so it is row 1 and the columns are column1, column2"
        notices.append((finding, ", ...; if it is the header, pass ", Argument("skip_rows", line - 1)))
        names = [f"column{j + 1}" if any(_cell(row, j) for row in rows) else "" for j in range(len(names))]
    return Header(names, line, line + (not is_data), notices)


def _cell(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


def _count_titles(rows: list[list[str]]) -> int:
    """The number of rows above the header. A title fills few columns, and a header all but the first."""
    comments = next((i for i, row in enumerate(rows) if not row[0].startswith("#")), 0)
    if comments > 1 and not any(map(_VALUE.fullmatch, rows[comments])):
        return comments
    counts = Counter(j for row in rows for j, cell in enumerate(row) if cell)
    used = sorted(j for j, count in counts.items() if count > 1)
    filled = [sum(map(bool, row)) for row in rows]
    if len(used) < 2:
        return 0
    first = next((i for i, count in enumerate(filled) if count > 1), 0)
    for i, row in enumerate(rows[:-1]):
        if not all(_cell(row, j) for j in used[1:]):
            continue
        if i == 0:
            return 0
        if len(rows[i - 1]) == len(row) and filled[i - 1] >= len(used) / 2 and _recurs(row, rows[i + 1 :]):
            return i - 1  # a header that lacks a name
        if max(filled[:i]) == 1:
            return i
        if not any(map(_VALUE.fullmatch, row)) and any(map(_VALUE.fullmatch, rows[i + 1])):
            return i
        if max(filled[:i]) <= len(used) / 2 and not _is_data(row, rows[i + 1 :]):
            return i
        break
    return first


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether one of a row's cells turns up again in its column, as a name would not."""
    return any(any(a == b != "" for a, b in zip(row, other, strict=False)) for other in below if other != row)


def _is_data(first: list[str], below: list[list[str]]) -> bool:
    """Whether a first row holds values like those below it. Years or doses in order count as names."""
    numbers = [cell for cell in first if _VALUE.fullmatch(cell)]
    if not numbers:
        return False
    words_recur = []
    for j, cell in enumerate(first):
        column = [row[j] for row in below if _cell(row, j)]
        if not (cell and column):
            continue
        holds_values = sum(1 for value in column[:10] if _VALUE.fullmatch(value)) > len(column[:10]) / 2
        if holds_values != bool(_VALUE.fullmatch(cell)) and cell not in ("NA", "nan", "?"):
            return False
        if not holds_values:
            words_recur.append(cell in column)
    if any(words_recur):
        return True
    if not first[0]:
        return False  # the corner of a labelled matrix
    looks_like_names = _are_rising_integers if words_recur and not _is_series(numbers) else _is_series
    next_numbers = [cell for row in below[:1] for cell in row if _VALUE.fullmatch(cell)]
    return not looks_like_names(numbers) or (len(next_numbers) > 1 and looks_like_names(next_numbers))


def _are_rising_integers(cells: list[str]) -> bool:
    is_whole = len(cells) > 1 and all(cell.isdecimal() and len(cell) < 20 for cell in cells)
    return is_whole and all(int(before) < int(after) for before, after in pairwise(cells))


def _is_series(cells: list[str]) -> bool:
    """Whether these are distinct years or dates, or numbers that rise or fall steadily."""
    if all(re.fullmatch(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}", cell) for cell in cells):
        return len(set(cells)) == len(cells)
    if cells == [str(j) for j in range(len(cells))]:
        return len(cells) > 1
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        return False
    steps = [after - before for before, after in pairwise(numbers)]
    return len(steps) > 1 and (len(set(steps)) == 1 or len(steps) > 6) and min(steps) * max(steps) > 0


def assemble(
    source: str,
    header: Header,
    columns: list[pl.Series],
    lines: pl.Series,
    separator: str | None = None,
    stored: Sequence[list[int]] = (),
) -> Cells:
    """Name the columns, and leave out blank rows, nameless blank columns and row numbers."""
    for notice in header.notices:
        announce(notice, table=source)
    names = header.names + [""] * (len(columns) - len(header.names))
    _check_distinct(source, header.line, names)
    columns, lines = _drop_blank_rows(source, columns, lines)
    if lines.is_empty():
        raise ValueError(f"{source} has a header but no rows; export the table again with its data")
    kept: dict[str, pl.Series] = {}
    stored_numbers = {}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not name and _blank_cells(column).all():
            continue
        if not kept and any(names[j + 1 :]) and _INDEX_NAMES.fullmatch(name) and _is_row_numbers(column):
            announce(f"{source}: unnamed column {j + 1} holds row numbers, and is left out")
            continue
        if not name:
            name = f"column{j + 1}"
            while name in names:
                name += "_"
            remedy = f'it is kept as data, in "{name}"'
            announce(f"column {j + 1} has no name", remedy=remedy, table=source, line=header.line)
        kept[name] = column
        if stored and stored[j]:
            stored_numbers[name] = stored[j]
    return Cells(source, pl.DataFrame(kept), lines, separator, stored_numbers=stored_numbers)


def _check_distinct(source: str, line: int, names: list[str]) -> None:
    seen: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        if name and seen.setdefault(name, position) != position:
            problem = f"columns {seen[name]} and {position} are both named {quote_cell(name)}"
            skipping = ("pass ", Argument("skip_rows", line), " if the header is on the next line")
            raise Fault(problem, remedy=("rename one, or ", skipping), table=source, line=line)


def _blank_cells(column: pl.Series) -> pl.Series:
    return column.str.strip_chars(SPACE).fill_null("") == ""


def _drop_blank_rows(
    source: str, columns: list[pl.Series], lines: pl.Series
) -> tuple[list[pl.Series], pl.Series]:
    # Only a cell that sorts outside printable ASCII can be blank, and that is quick to see.
    blank = ((columns[0] < "!") | (columns[0] >= "\x7f")).fill_null(True).arg_true()
    for column in columns:
        if blank.is_empty():
            break
        blank = blank.filter(_blank_cells(column.gather(blank)))
    if blank.is_empty():
        return columns, lines
    keep = pl.repeat(True, len(lines), eager=True).scatter(blank, False)
    kept, dropped = lines.filter(keep), lines.gather(blank)
    if len(kept) and len(within := dropped.filter(dropped < kept[-1])):
        others = f" (and {len(within) - 1:,} more)" if len(within) > 1 else ""
        announce(f"{source}: line {within[0]} is blank{others}, and is not counted as a row")
    return [column.filter(keep) for column in columns], kept


def _is_row_numbers(column: pl.Series) -> bool:
    numbers = column.str.strip_chars(SPACE).cast(pl.UInt32, strict=False)
    if numbers.null_count() or column.str.contains(r"^0\d").any():
        return False
    # Row numbers may repeat: joined frames start again from 0, and a resample keeps about 63% of them.
    return numbers[0] == 0 or numbers.n_unique() >= (len(numbers) / 2 if len(numbers) >= 20 else len(numbers))
