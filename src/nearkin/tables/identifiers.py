"""Tell identifiers and codes from quantities and ordinary text."""

import re
from collections.abc import Hashable

from nearkin.tables.finding import NAMES_ROWS, Finding
from nearkin.tables.headers import Mark, mark_of, names_a_scale
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.kinds.nominal import Nominal
from nearkin.tables.profile import ColumnProfile

ROWS_FOR_IDENTIFIER = 10  # in fewer rows, values are often distinct by chance
ROWS_FOR_RUNNING = 20  # a shorter run, such as 1 to 12, is as likely to be doses or counts
NEARLY_ALL = 0.9  # a lower share would catch ids with more repeats, and drop more real categories
SERIAL_DIGITS = 5  # amounts of this many digits seldom all have the same number of them
ROWS_PER_CATEGORY = 3
RUNNING = "an identifier: a running number"
OWNERS = "an identifier that repeats: it would only bring the rows of one owner together"
REPEATED = "an identifier that repeats: rows that share it are nearer"
CODES = "named like a code: rows that share it are nearer"
_DIGIT = re.compile(r"\d")


def is_nearly_distinct(column: ColumnProfile, least_rows: int) -> bool:
    is_varied = column.has_overflowed or len(column.tally or ()) >= NEARLY_ALL * column.count
    return column.count >= least_rows and is_varied


def looks_like_years(column: ColumnProfile) -> bool:
    extent = column.extent
    return bool(extent and extent.is_whole and 1800 <= extent.low <= extent.high <= 2100)


def find_identifier(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding | None:
    """For numbers or text. `evidence` is the part of the column that shows whether values repeat."""
    mark, extent = mark_of(name), column.extent
    if column.content == "text":
        return mark and _among_text(mark, column, evidence)
    if extent is None or not extent.is_whole or (extent.low >= 0 and extent.high <= 1 and column.count > 2):
        return None
    is_tallied = column.tally is not None or column.has_overflowed
    if mark and is_tallied and (found := _among_numbers(mark, column, evidence)):
        return found
    is_running = evidence.count >= ROWS_FOR_RUNNING and evidence.extent and evidence.extent.is_running
    if is_running and extent.low >= 0 and not (looks_like_years(column) or names_a_scale(name)):
        return Finding(Ignore(), RUNNING, NAMES_ROWS)
    return None


def _among_text(mark: Mark, column: ColumnProfile, evidence: ColumnProfile) -> Finding | None:
    if mark != "category" and is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER):
        return _left_out(evidence)
    if mark not in ("individual", "subject"):
        return None
    # Under "subject" or "id", words without digits are as likely to be categories.
    labels = list(map(str, column.tally or ()))
    return _left_out(evidence) if 2 * sum(map(bool, map(_DIGIT.search, labels))) > len(labels) else None


def _among_numbers(mark: Mark, column: ColumnProfile, evidence: ColumnProfile) -> Finding | None:
    assert column.extent is not None
    low, high = int(column.extent.low), int(column.extent.high)
    is_distinct, has_many = is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER), len(column.extent.ends) > 2
    is_serial = low > 0 and SERIAL_DIGITS <= len(str(low)) == len(str(high))
    if mark == "individual" or (mark == "subject" and has_many):
        return _left_out(evidence)
    if mark in ("identifier", "code") or (is_serial and column.count >= ROWS_FOR_IDENTIFIER):
        if is_distinct or column.has_overflowed:
            return _left_out(evidence)
        return Finding(Nominal(), REPEATED if mark == "identifier" else CODES)
    if is_distinct and high - low < 2 * evidence.count:
        return _left_out(evidence)
    if (
        mark == "category"
        and has_many
        and 0 < ROWS_PER_CATEGORY * len(evidence.tally or ()) <= evidence.count
    ):
        return Finding(Nominal(), CODES)
    return None


def _left_out(evidence: ColumnProfile) -> Finding:
    if is_nearly_distinct(evidence, 0):
        return Finding(Ignore(), "an identifier: named like one, and nearly all distinct", NAMES_ROWS)
    return Finding(Ignore(), OWNERS)
