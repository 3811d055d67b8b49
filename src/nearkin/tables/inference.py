"""Infer each column's kind from its profile, with a reason."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from nearkin.base.faults import Fault, located
from nearkin.base.wording import quote
from nearkin.tables.column import TEMPORAL, Column
from nearkin.tables.finding import COULD_NAME_ROWS, NAMES_ROWS, Finding
from nearkin.tables.free_text import free_text_in
from nearkin.tables.headers import clue_in
from nearkin.tables.identifiers import (
    CODES,
    REPEATED,
    ROWS_FOR_IDENTIFIER,
    RUNNING,
    find_identifier,
    is_nearly_distinct,
    looks_like_years,
)
from nearkin.tables.kind import UNDECLARED, Kind
from nearkin.tables.kinds.binary import Binary, rare_value
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.kinds.interval import Interval
from nearkin.tables.kinds.nominal import Nominal
from nearkin.tables.kinds.ordinal import Ordinal
from nearkin.tables.kinds.ratio import Ratio
from nearkin.tables.levels import are_short_codes, merge_spellings, tidy
from nearkin.tables.profile import MOST_LEVELS, ColumnProfile
from nearkin.tables.remarks import announce_findings
from nearkin.tables.scales import known_scale
from nearkin.tables.schema import DECLARED, Schema, SchemaLike
from nearkin.tables.table_profile import TableProfile, profile_table
from nearkin.tables.text_profile import parsed_profiles

ROWS_FOR_FREE_TEXT = 20  # in fewer rows, categories are often distinct by chance
LONGEST_LABEL = 60  # longer text is prose, which is no name for a row
MOST_ROW_NUMBERS = 2  # a table that was exported twice has two; more running numbers are rankings
_LEADING_ZERO = re.compile(r"\s*0\d")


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
            found = Finding(kind if kind.is_declared else Ignore(), DECLARED, is_declared=True)
        elif not profile.rows and not kind.is_declared:
            found = Finding(Ratio(kind.weight), "no rows")
        else:
            found = find_kind(name, kind, columns[name], evidence[name])
        findings[name] = found._replace(reason=declared.reasons[name]) if found.is_declared else found
    for name, found in findings.items() if not for_gower else ():
        if found.reason in (REPEATED, CODES) and not found.is_declared:
            findings[name] = Finding(Ignore(), "an identifier or a code, which is no amount")
    running = [name for name, found in findings.items() if found.reason == RUNNING and not found.is_declared]
    if len(running) > MOST_ROW_NUMBERS:
        findings |= {name: Finding(Ratio(declared.get(name, UNDECLARED).weight), "ranks") for name in running}
    id_column = declared.id_column
    if id_column is None and any(found.naming for found in findings.values()):
        id_column = max(findings, key=lambda name: findings[name].naming)
    schema = Schema(
        {name: found.kind for name, found in findings.items()},
        reasons={name: found.reason for name, found in findings.items()},
        observed={name: findings[name].kind.observed(column) for name, column in columns.items()},
        gaps={name: profile.rows - _known(findings[name].kind, column) for name, column in columns.items()},
        id_column=id_column,
    )
    inferred = [name for name, found in findings.items() if not found.is_declared]
    announce_findings(schema, columns, inferred, for_gower=for_gower)
    return schema, columns


def _known(kind: Kind, column: ColumnProfile) -> int:
    """The cells that are encoded as values. A blank category is a gap to a kind that has no level for it."""
    if column.content != "categories" or not kind.weight or isinstance(kind, Nominal):
        return column.count
    blanks = {level: rows for level, rows in (column.tally or {}).items() if not tidy(level)}
    if not blanks:
        return column.count
    try:
        encoded = kind.fit(column).encode(Column("categories", np.arange(len(blanks)), list(blanks)))
    except Fault:  # fitting reports it, with the column's name
        return column.count
    return column.count - int(np.isnan(np.atleast_2d(encoded)[0]) @ np.array([*blanks.values()]))


def find_kind(name: Hashable, kind: Kind, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    """Complete a declared kind, or infer one. `evidence` is the profile that shows what is an identifier."""
    if kind.is_declared:
        with located(column=name):
            return Finding(kind.completed(column), DECLARED, is_declared=True)
    found = _infer_kind(name, column, evidence)
    reason = found.reason + ", stored as text" * bool(column.spelling and column.extent and found.kind.weight)
    weighted = found.kind if kind is UNDECLARED else found.kind.weighted(kind.weight)
    return Finding(weighted, reason, found.naming)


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
    if column.shown_order:
        return Finding(Ordinal(column.shown_order.levels), column.shown_order.reason)
    if column.has_overflowed and (column.content == "text" or clue_in(name) == "postal"):
        return Finding(
            Ignore(), f"an identifier or free text: over {MOST_LEVELS:,} distinct values", NAMES_ROWS
        )
    if clue_in(name) == "postal" and column.tally is not None:
        return Finding(Nominal(fold_case=column.content == "text"), "postal codes")
    if found := find_identifier(name, column, evidence):
        return found
    return (
        _infer_numbers(name, column) if column.content == "numbers" else _infer_text(name, column, evidence)
    )


def _binary(column: ColumnProfile, reason: str) -> Finding:
    rare = rare_value(column)
    hint = "" if rare is None else f"; {quote(rare)} is rare, so consider asymmetric"
    return Finding(Binary(), reason + hint)


def _infer_numbers(name: Hashable, column: ColumnProfile) -> Finding:
    extent = column.extent
    if extent is None:
        return Finding(Interval(), "numbers")
    if len(extent.ends) <= 2 and set(extent.ends) <= {0, 1}:
        return _binary(column, "0 or 1")
    if len(extent.ends) == 2 and column.count > 2:
        return _binary(column, "two values")
    if looks_like_years(column) and clue_in(name) == "calendar":
        return Finding(Interval(), "years")
    numbers = "whole numbers" if extent.is_whole else "numbers"
    if extent.low < 0:
        return Finding(Interval(), f"{numbers}, some negative")
    return Finding(Ratio(), numbers)


def _infer_text(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
    tally = column.tally or {}
    if column.spelling and column.spelling.holds == "booleans":
        return _binary(column, "two values")
    if is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER if clue_in(name) == "label" else ROWS_FOR_FREE_TEXT):
        is_label = max(map(len, map(str, tally))) <= LONGEST_LABEL
        return Finding(Ignore(), "names or free text: nearly all distinct", COULD_NAME_ROWS * is_label)
    if free_text := free_text_in(name, tally, column.count):
        return Finding(Ignore(), f"{free_text}, which match only where they were copied")
    are_digits = all(str(level).strip().isdecimal() for level in tally)
    if are_digits and any(isinstance(level, str) and _LEADING_ZERO.match(level) for level in tally):
        return Finding(Nominal(), "codes with leading zeros")
    fold_case = not are_short_codes(tally) or known_scale(tally) is not None
    # Two categories have few spellings, so a long tally need not be merged to be counted.
    distinct = len(tally) if len(tally) > 100 else len(merge_spellings(tally, fold_case=fold_case))
    if distinct == 2:
        return _binary(column, "two values")
    reason = "text" if fold_case else "short codes, in which case matters"
    return Finding(Nominal(fold_case=fold_case), reason)
