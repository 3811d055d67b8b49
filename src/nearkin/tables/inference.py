"""Infer each column's kind from its profile, with a reason."""

import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from nearkin.base.wording import declare, quote
from nearkin.tables.column import TEMPORAL
from nearkin.tables.headers import clue_in
from nearkin.tables.kinds import (
    UNDECLARED,
    Binary,
    Ignore,
    Inferred,
    Interval,
    Kind,
    Nominal,
    Ordinal,
    Ratio,
)
from nearkin.tables.levels import are_short_codes, as_number, merge_spellings
from nearkin.tables.parsing import is_gap_word
from nearkin.tables.profile import MOST_LEVELS, ColumnProfile, TableProfile, profile_table
from nearkin.tables.remarks import announce_findings, observed, rare_value
from nearkin.tables.scales import known_scale
from nearkin.tables.schema import Schema, SchemaLike

# Fewer rows than these are no evidence of an identifier, or of free text.
ROWS_FOR_IDENTIFIER = 10
ROWS_FOR_FREE_TEXT = 20
NEARLY_ALL = 0.9
LONGEST_LABEL = 60
_ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?\s*")
_LEADING_ZERO = re.compile(r"\s*0\d")


class Finding(NamedTuple):
    kind: Kind
    reason: str
    # How well the column names the rows: 2 for an identifier, 1 for short distinct text.
    naming: int = 0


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
    return schema_from_profile(profile_table(table, overrides))


def schema_from_profile(profile: TableProfile, *, for_gower: bool = True) -> Schema:
    """Complete the declared kinds, and announce what the user should know."""
    declared, evidence = profile.declared, (profile.largest or profile).columns
    findings, inferred = {}, []
    for name in profile.names:
        kind, column = declared.get(name, UNDECLARED), profile.columns.get(name)
        if column is None:
            naming = 2 * (clue_in(name) == "identifier" and isinstance(kind, Ignore))
            findings[name] = Finding(
                Ignore() if isinstance(kind, Inferred) else kind, declared.reasons[name], naming
            )
        elif isinstance(kind, Inferred):
            found = infer_kind(name, column, evidence[name]) if profile.rows else Finding(Ratio(), "no rows")
            findings[name] = (
                found._replace(kind=found.kind.weighted(kind.weight)) if name in declared else found
            )
            inferred.append(name)
        else:
            findings[name] = Finding(with_known_levels(name, kind, column), declared.reasons[name])
    id_column = declared.id_column
    if id_column is None and any(found.naming for found in findings.values()):
        id_column = max(findings, key=lambda name: findings[name].naming)
    schema = Schema(
        {name: found.kind for name, found in findings.items()},
        reasons={name: found.reason for name, found in findings.items()},
        observed={name: observed(column, findings[name].kind) for name, column in profile.columns.items()},
        gaps={name: profile.rows - column.count for name, column in profile.columns.items()},
        id_column=id_column,
    )
    announce_findings(schema, profile, inferred, for_gower=for_gower)
    return schema


def with_known_levels(name: Hashable, kind: Kind, column: ColumnProfile) -> Kind:
    """Fill in the levels of an ordinal column of text. Numbers and dates bring their own order."""
    if not isinstance(kind, Ordinal) or kind.levels is not None or not column.tally:
        return kind
    if column.ordered_levels is None and all(not isinstance(level, str) for level in column.tally):
        return kind
    if column.ordered_levels is None and None not in map(as_number, column.tally):
        return kind
    levels = column.ordered_levels or known_scale(column.tally)
    if levels is None:
        example = ",".join(map(str, islice(column.tally, 5)))
        raise ValueError(
            f"column {quote(name)} cannot be ordinal, because its text has no known order; "
            f"{declare(name, f'ordinal:{example}')} with all the levels from lowest to highest"
        )
    return replace(kind, levels=levels)


def infer_kind(name: Hashable, column: ColumnProfile, evidence: ColumnProfile) -> Finding:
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
    if (
        evidence.is_running
        and evidence.count >= ROWS_FOR_IDENTIFIER
        and not (is_calendar or looks_like_years)
    ):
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
    if spelled := _spelled_quantities(tally):
        return spelled
    if _is_nearly_distinct(evidence, ROWS_FOR_IDENTIFIER if clue_in(name) == "label" else ROWS_FOR_FREE_TEXT):
        is_label = all(len(str(level)) <= LONGEST_LABEL for level in tally)
        return Finding(Ignore(), "names or free text: nearly all distinct", is_label)
    if any(isinstance(level, str) and _LEADING_ZERO.match(level) for level in tally) and _are_digits(tally):
        return Finding(Nominal(), "codes with leading zeros")
    scale = known_scale(tally)
    fold_case = scale is not None or not are_short_codes(tally)
    # Two categories have few spellings, so a long tally need not be merged to be counted.
    distinct = len(tally) if len(tally) > 100 else len(merge_spellings(tally, fold_case=fold_case))
    if distinct == 2:
        return _binary(column, "two values")
    if scale and distinct > 2:
        return Finding(Ordinal(scale), "words of a well-known scale")
    if _are_digits(tally):
        return Finding(Nominal(), "digits stored as text")
    return Finding(
        Nominal(fold_case=fold_case), "text" if fold_case else "short codes, in which case matters"
    )


def _are_digits(tally: dict[Any, int]) -> bool:
    return all(str(level).strip().isdecimal() for level in tally)


def _spelled_quantities(tally: dict[Any, int]) -> Finding | None:
    """Recognise dates or numbers that a dataframe holds as text.

    Whole numbers alone stay categories, because that is why people convert them to text. A few stray
    words do not make a column text: encoding reports them.
    """
    sample = [level for level in islice(tally, 50) if not is_gap_word(level)]
    if sample and all(_ISO_DATE.fullmatch(str(level)) for level in sample[:3]):
        return Finding(Interval(), "dates stored as text")
    if all(as_number(level) is None for level in sample):
        return None
    gaps = [level for level in tally if is_gap_word(level)]
    numbers = [level for level in tally if as_number(level) is not None]
    total = sum(tally.values()) - sum(map(tally.__getitem__, gaps))
    if sum(map(tally.__getitem__, numbers)) < NEARLY_ALL * total:
        return None
    if any(isinstance(level, str) and _LEADING_ZERO.match(level) for level in numbers):
        return None
    if gaps or any(not isinstance(level, str) or "." in level for level in numbers):
        return Finding(Interval(), "numbers stored as text")
    return None
