"""Fit a measure once, over all partitions."""

from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any

from nearkin.base.threads import Work
from nearkin.catalogue.histograms import Histogram, merged
from nearkin.distributed.blocks import ONE_THREAD, Block
from nearkin.distributed.graph import Graph
from nearkin.distributed.sides import Side
from nearkin.distributed.tables import DaskTable, count_rows_of
from nearkin.fitted.fit import Survey, fit
from nearkin.fitted.fitted import Fitted, Request
from nearkin.fitted.mixed import FittedMixed
from nearkin.fitted.plan import announce_constant_rows
from nearkin.inputs.rows import Rows
from nearkin.tables.frames import Columns, is_table, read_columns
from nearkin.tables.schema import Schema
from nearkin.tables.table_profile import TableProfile, profile_table


class _PartitionSurvey(Survey):
    """Lets `fit`, which is given only the tables' heads, learn from all their rows."""

    def __init__(self, graph: Graph, tables: list[DaskTable]) -> None:
        self.graph, self.tables = graph, tables
        self.by_label, self.profiles = {table.label: table for table in tables}, self._profiles

    def _profiles(self, tables: Sequence[tuple[str, Columns]], declared: Schema) -> list[TableProfile]:
        graph, wholes = self.graph, []
        for label, head in tables:
            own = {name: kind for name, kind in declared.items() if name in head}
            kinds = graph.share(Schema(own, reasons=declared.reasons, id_column=declared.id_column))
            partitions = self.by_label[label].partitions
            parts = [graph.add(_profile, part, label, tuple(head), kinds) for part in partitions]
            wholes.append(graph.reduce(reduce, parts, TableProfile.merge))
        return count_rows_of(graph, self.tables, wholes)

    def numbers(self, fitted: Fitted, rows: list[Rows]) -> list[Any]:
        count_rows_of(self.graph, self.tables)
        shared = self.graph.share(fitted)
        return [Side(self.graph, self.by_label[each.label], fitted, shared) for each in rows]

    def histograms(self, fitted: FittedMixed, rows: Rows, work: Work) -> dict[int, Histogram]:
        positions = [at for at, name in enumerate(rows.names) if fitted.table.schema.gaps[name]]
        if not positions:
            return {}
        graph, (side,) = self.graph, self.numbers(fitted, [rows])
        parts = [graph.add(_histograms, side.shared, part, tuple(positions)) for part in side.parts]
        whole: dict[int, Histogram] = graph.compute([graph.reduce(_merge_histograms, parts)])[0]
        return whole


def _histograms(fitted: FittedMixed, block: Block, positions: Sequence[int]) -> dict[int, Histogram]:
    return fitted.histograms(block.rows, ONE_THREAD, positions)


def _merge_histograms(parts: list[dict[int, Histogram]]) -> dict[int, Histogram]:
    return {position: merged([part[position] for part in parts]) for position in parts[0]}


def read_sides(
    graph: Graph,
    learned_from: list[DaskTable],
    others: list[DaskTable],
    request: Request,
    *,
    with_ids: bool = False,
) -> list[Side]:
    """Fit on the tables `learned_from`, and return a side for each of them and then of the `others`."""
    tables, heads = [*learned_from, *others], [(table.label, table.head) for table in learned_from]
    fitted = fit(heads, request, ONE_THREAD, _PartitionSurvey(graph, tables))[0]
    count_rows_of(graph, tables)
    shared, id_column = graph.share(fitted), fitted.schema.id_column if with_ids and fitted.schema else None
    sides = {
        table: Side(graph, table, fitted, shared, id_column if _has_column(table, id_column) else None)
        for table in dict.fromkeys(tables)
    }
    announce_constant_rows(fitted.name, *(side.check() for side in sides.values()))
    return [sides[table] for table in tables]


def _has_column(table: DaskTable, name: Hashable) -> bool:
    return is_table(table.head) and name in read_columns(table.head)


def _profile(partition: Any, label: str, names: Sequence[Hashable], declared: Schema) -> TableProfile:
    return profile_table(read_columns(partition, label).named_like(names, label), declared)
