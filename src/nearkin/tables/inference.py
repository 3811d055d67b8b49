"""Infer each column's kind from its profile, with a reason."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from nearkin.base.faults import located
from nearkin.base.wording import quote
from nearkin.tables.column import TEMPORAL
from nearkin.tables.headers import clue_in
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.kinds.binary import Binary, rare_value
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.kinds.nominal import Nominal
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.kinds.ratio import Ratio
from nearkin.tables.levels import are_short_codes, merge_spellings
from nearkin.tables.profile import MOST_LEVELS, ColumnProfile
from nearkin.tables.remarks import announce_findings
from nearkin.tables.scales import known_scale
from nearkin.tables.schema import DECLARED, Schema, SchemaLike
from nearkin.tables.table_profile import TableProfile, profile_table
from nearkin.tables.text_profile import parsed_profiles

# Fewer rows than these are no evidence of an identifier, or of free text.
ROWS_FOR_IDENTIFIER = 10
ROWS_FOR_FREE_TEXT = 20
NEARLY_ALL = 0.9  # a lower share would catch ids with more repeats, and drop more real categories
LONGEST_LABEL = 60  # longer text is prose, which is no name for a row
_LEADING_ZERO = re.compile(r"\s*0\d")


class Finding(NamedTuple):
    kind: Kind
    reason: str
    # How well the column names the rows: 2 for an identifier, 1 for short distinct text.
    naming: int = 0
    is_declared: bool = False


def infer_schema(table: Any, overrides: SchemaLike = None) -> Schema:
    """Work out how each column of a table should be compared.

    Parameters
    ----------
    table : dataframe, dict of columns or 2-D array
    overrides : dict, Schema or path, optional
        Kinds for some of the columns. The others are inferred.

    Returns
    -------
    Schema
        A column that inference leaves out is announced with a `Notice` warning.

    Examples
    --------
    >>> infer_schema({"mass": [3.5, 4.1, 5.0], "risk": ["low", "high", "medium"], "zip": [2134, 90210, 2134]})
    ... # doctest: +ELLIPSIS +NORMALIZE_WHITESPACE
    column  kind                     reason
    mass    Ratio()                  numbers
    risk    Ordinal(levels=(...))    words of a well-known scale
    zip     Nominal()                postal codes
    """
    return schema_from_profile(profile_table(table, overrides))[0]


def schema_from_profile(
    profile: TableProfile, *, for_gower: bool = True
) -> tuple[Schema, Mapping[Hashable, ColumnProfile]]:
    """Complete the declared kinds, and announce what the user should know. Also gives the parsed profiles."""
    declared, columns = profile.declared, parsed_profiles(profile.columns, profile.declared)
    evidence = parsed_profiles(profile.largest.columns, declared) if profile.largest else columns
    findings = {}
    for name in profile.names:
        kind = declared.get(name, UNDECLARED)
        if name not in columns:
            naming = 2 * (clue_in(name) == "identifier" and kind.takes == "nothing")
            found = Finding(kind if kind.is_declared else Ignore(), DECLARED, naming, is_declared=True)
        elif not profile.rows and not kind.is_declared:
            found = Finding(Ratio(kind.weight), "no rows")
        else:
            found = find_kind(name, kind, columns[name], evidence[name])
        findings[name] = found._replace(reason=declared.reasons[name]) if found.is_declared else found
    id_column = declared.id_column
    if id_column is None and any(found.naming for found in findings.values()):
        id_column = max(findings, key=lambda name: findings[name].naming)
    schema = Schema(
        {name: found.kind for name, found in findings.items()},
        reasons={name: found.reason for name, found in findings.items()},
        observed={name: findings[name].kind.observed(column) for name, column in columns.items()},
        gaps={name: profile.rows - column.count for name, column in columns.items()},
        id_column=id_column,
    )
    inferred = [name for name, found in findings.items() if not found.is_declared]
    announce_findings(schema, columns, inferred, for_gower=for_gower)
    return schema, columns


def find_kind(name: Hashable, kind: Kind, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    """Complete a declared kind, or infer one. `evidence` is the profile that shows what is an identifier."""
    if kind.is_declared:
        with located(column=name):
            return Finding(kind.completed(column), DECLARED, is_declared=True)
    found = _infer_kind(name, column, evidence)
    reason = found.reason + ", stored as text" * bool(column.spelling and column.extent and found.kind.weight)
    return found._replace(kind=found.kind.weighted(kind.weight), reason=reason)


def _infer_kind(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    if not column.count:
        return Finding(Ignore(), "empty")
    if column.content == "objects":
        return Finding(Ignore(), "lists or other objects that cannot be compared")
    if column.ordered_levels:
        return Finding(Ordinal(column.ordered_levels), "ordered categories")
    if column.content == "booleans":
        return _binary(column, "true or false")
    if column.content == "categories":
        is_pair = len(column.tally or ()) == 2
        return _binary(column, "two categories") if is_pair else Finding(Nominal(), "a categorical dtype")
    if column.content in TEMPORAL:
        return Finding(Ratio() if column.content == "durations" else Interval(), column.content)
    if column.has_overflowed:
        return Finding(Ignore(), f"an identifier or free text: over {MOST_LEVELS:,} distinct values", 2)
    if clue_in(name) == "postal" and column.tally is not None:
        return Finding(Nominal(fold_case=column.content == "text"), "postal codes")
    if clue_in(name) == "identifier" and _is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER):
        return Finding(Ignore(), "an identifier: named like one, and nearly all distinct", 2)
    return (_infer_numbers if column.content == "numbers" else _infer_text)(name, column, evidence)


def _is_nearly_distinct(column: ColumnProfile, least_rows: int) -> bool:
    return column.count >= least_rows and len(column.tally or ()) >= NEARLY_ALL * column.count


def _binary(column: ColumnProfile, reason: str) -> Finding:
    rare = rare_value(column)
    hint = "" if rare is None else f"; {quote(rare)} is rare, so consider asymmetric"
    return Finding(Binary(), reason + hint)


def _infer_numbers(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    extent = column.extent
    if extent is None:
        return Finding(Interval(), "numbers")
    is_calendar = clue_in(name) == "calendar"
    looks_like_years = extent.is_whole and 1800 <= extent.low <= extent.high <= 2100
    is_running = evidence.is_running and evidence.count >= ROWS_FOR_IDENTIFIER
    if is_running and not (is_calendar or looks_like_years):
        return Finding(Ignore(), "an identifier: a running number", 2)
    if set(extent.ends) <= {0, 1}:
        return _binary(column, "0 or 1")
    if len(extent.ends) == 2 and column.count > 2:
        return _binary(column, "two values")
    if is_calendar and looks_like_years:
        return Finding(Interval(), "years")
    numbers = "whole numbers" if extent.is_whole else "numbers"
    if extent.low < 0:
        return Finding(Interval(), f"{numbers}, some negative")
    return Finding(Ratio(), numbers)


def _infer_text(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    tally = column.tally or {}
    if column.spelling and column.spelling.holds == "booleans":
        return _binary(column, "two values")
    if _is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER if clue_in(name) == "label" else ROWS_FOR_FREE_TEXT):
        is_label = all(len(str(level)) <= LONGEST_LABEL for level in tally)
        return Finding(Ignore(), "names or free text: nearly all distinct", is_label)
    has_zero = any(isinstance(level, str) and _LEADING_ZERO.match(level) for level in tally)
    if has_zero and all(str(level).strip().isdecimal() for level in tally):
        return Finding(Nominal(), "codes with leading zeros")
    scale = known_scale(tally)
    fold_case = scale is not None or not are_short_codes(tally)
    # Two categories have few spellings, so a long tally need not be merged to be counted.
    distinct = len(tally) if len(tally) > 100 else len(merge_spellings(tally, fold_case=fold_case))
    if distinct == 2:
        return _binary(column, "two values")
    if scale and distinct > 2:
        return Finding(Ordinal(scale), "words of a well-known scale")
    reason = "text" if fold_case else "short codes, in which case matters"
    return Finding(Nominal(fold_case=fold_case), reason)
