"""Tell the user what was decided about a table's columns."""

from collections.abc import Hashable, Mapping

from nearkin.base.faults import announce
from nearkin.base.wording import Declaration, column_listing
from nearkin.tables.identifiers import OWNERS
from nearkin.tables.kind import Remark
from nearkin.tables.profile import ColumnProfile
from nearkin.tables.schema import Schema

MOST_REMARKS = 5  # on one topic; of more, only the first is made in full


def announce_findings(
    schema: Schema, columns: Mapping[Hashable, ColumnProfile], inferred: list[Hashable], *, for_gower: bool
) -> None:
    """Issue the notices for a schema in which these columns were inferred."""
    left_out: dict[str, list[Hashable]] = {}
    for name in (name for name in inferred if not schema[name].weight):
        left_out.setdefault(schema.reasons[name], []).append(name)
    for reason, group in left_out.items():
        column, which = columns[group[0]], "it" if len(group) == 1 else "the first"
        kind = "interval" if column.extent and reason != OWNERS else "nominal"
        remedy = (f"to compare {which}, ", Declaration(kind, group[0]))
        can_be_compared = column.count and column.content != "objects"
        finding = f"left out {column_listing(group, len(group))} ({reason})"
        announce(finding, remedy=remedy if can_be_compared else ())
    topics: dict[str, dict[Hashable, Remark]] = {}
    were_inferred = set(inferred)
    for name, column in columns.items():
        is_read_so = schema[name].weight and not (column.extent and schema[name].takes == "labels")
        remarks = [Remark("text", column.notice)] * bool(column.notice and is_read_so)
        remarks += schema[name].remarks(column, name in were_inferred) if for_gower else ()
        for remark in remarks:
            topics.setdefault(remark.topic, {})[name] = remark
    for by_column in topics.values():
        names = list(by_column)
        others = f" (likewise {column_listing(names[1:])})" * (len(names) > MOST_REMARKS)
        for name in names[:1] if others else names:
            announce(by_column[name].finding, others, remedy=by_column[name].remedy, column=name)
