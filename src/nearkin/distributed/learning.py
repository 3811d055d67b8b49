"""Learn kinds, ranges, levels and covariances once, over all partitions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from nearkin.catalogue import registry
from nearkin.catalogue.measure import Measure, keywords_of
from nearkin.distributed.blocks import ONE_THREAD
from nearkin.distributed.graph import Graph, Pending
from nearkin.distributed.sides import Side
from nearkin.distributed.tables import Table, measure_tables
from nearkin.fitted.choose import MISSING, learn, measure_of
from nearkin.fitted.comparer import Comparer
from nearkin.fitted.plan import announce_flat_rows
from nearkin.fitted.uniform import UniformComparer
from nearkin.inputs.columns import ColumnChoice
from nearkin.pairwise.calls import Metric
from nearkin.tables.encoding import NumericEncoder, TableEncoder
from nearkin.tables.frames import is_table, read_columns
from nearkin.tables.profile import TableProfile, profile_table, profile_together, read_together
from nearkin.tables.schema import Schema


class Request(NamedTuple):
    """How the user asked for rows to be compared."""

    metric: Metric | None
    schema: Any
    missing: str | None
    params: dict[str, Any]
    as_similarity: bool = False


def read_sides(
    graph: Graph, learned_from: list[Table], others: list[Table], request: Request, *, with_ids: bool = False
) -> list[Side]:
    """A side for each table, on the scales learned from some of them."""
    tables, measure = [*learned_from, *others], measure_of(request.metric)
    profiled = [table for table in learned_from if is_table(table.head)]
    if measure is registry.GOWER or (request.schema is not None and not profiled):
        profiled = learned_from
    if profiles := measure_tables(graph, tables, _profiles(graph, profiled, request.schema)):
        request = request._replace(schema=_encoder(reduce(TableProfile.pool, profiles), measure))
    comparer = _comparer(graph, learned_from, measure, request)
    shared, id_column = (
        graph.share(comparer),
        comparer.schema.id_column if with_ids and comparer.schema else None,
    )
    sides = {
        table: Side(graph, table, comparer, shared, id_column if _has_column(table, id_column) else None)
        for table in dict.fromkeys(tables)
    }
    announce_flat_rows(comparer.name, *(side.check() for side in sides.values()))
    return [sides[table] for table in tables]


def _has_column(table: Table, name: Hashable) -> bool:
    return is_table(table.head) and name in read_columns(table.head)


def _profiles(graph: Graph, tables: list[Table], schema: Any) -> list[Pending]:
    if not tables:
        return []
    heads = read_together([table.head for table in tables], [table.label for table in tables])
    declared = profile_together(heads, schema).declared
    merged = []
    for table, (_, head) in zip(tables, heads, strict=True):
        own = {name: kind for name, kind in declared.items() if name in head}
        kinds = graph.share(Schema(own, reasons=declared.reasons, id_column=declared.id_column))
        parts = [graph.add(_profile, part, table.label, tuple(head), kinds) for part in table.partitions]
        merged.append(graph.reduce(_merge_profiles, parts))
    return merged


def _profile(partition: Any, label: str, names: Sequence[Hashable], declared: Schema) -> TableProfile:
    return profile_table(read_columns(partition, label).named_like(names, label), declared)


def _merge_profiles(*parts: TableProfile) -> TableProfile:
    return reduce(TableProfile.merge, parts)


def _encoder(profile: TableProfile, measure: Measure | None) -> TableEncoder | NumericEncoder:
    if measure is registry.GOWER:
        return TableEncoder.from_profile(profile)
    return NumericEncoder.from_profile(profile, measure=measure.name if measure else "a function")


def _comparer(graph: Graph, tables: list[Table], measure: Measure | None, request: Request) -> Comparer:
    metric, schema, missing, params, as_similarity = request
    heads, params = [(table.label, table.head) for table in tables], dict(params)
    if measure is None or "data" not in keywords_of(measure.configure) or missing not in MISSING:
        options = {"schema": schema, "missing": missing, "as_similarity": as_similarity}
        return learn(heads, metric, params, ONE_THREAD, **options)[0]
    missing = missing or "raise"
    choice, _ = ColumnChoice.of(heads, schema, params.pop("w", None), measure.name, missing)
    reader, comparer = (UniformComparer(measure, choice, params, as_similarity, missing) for _ in range(2))
    shared = graph.share(reader)
    comparer.configure(data=[Side(graph, table, reader, shared) for table in tables])
    return comparer
