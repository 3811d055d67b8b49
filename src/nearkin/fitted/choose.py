"""From a call's arguments to the comparer that serves them."""

from __future__ import annotations

from typing import Any

import numpy as np

from nearkin.base.threads import Work
from nearkin.catalogue import registry
from nearkin.catalogue.measure import Measure, Trait
from nearkin.fitted.callables import CallableComparer
from nearkin.fitted.comparer import Comparer, Inputs
from nearkin.fitted.uniform import UniformComparer
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows
from nearkin.tables.frames import is_table

MISSING = (None, "raise", "skip", "propagate")


def default_metric(rows: Any, schema: Any = None) -> str:
    if schema is not None or is_table(rows):
        return "gower"
    if isinstance(rows, list | tuple) and np.asarray(rows[:1]).dtype == bool:
        rows = np.asarray(rows)
    return "jaccard" if isinstance(rows, Bits) or getattr(rows, "dtype", None) == np.bool_ else "euclidean"


def measure_of(metric: Any) -> Measure | None:
    """None for a plain function."""
    if isinstance(metric, Measure):
        return metric
    if not callable(metric):
        return registry.measure(metric)
    is_scipys = getattr(metric, "__module__", None) == "scipy.spatial.distance"
    return registry.measure(metric.__name__) if is_scipys else None  # as SciPy treats its own functions


def learn(
    inputs: Inputs,
    metric: Any,
    params: dict[str, Any],
    work: Work,
    *,
    schema: Any = None,
    missing: str | None = None,
    usual_missing: str = "raise",
    as_similarity: bool = False,
) -> tuple[Comparer, list[Rows]]:
    """Check the inputs, and learn from all of them whatever the measure needs."""
    if missing not in MISSING:
        raise ValueError(f'missing={missing!r}: choose "raise", "skip" or "propagate"')
    if (measure := measure_of(metric)) is None:
        return CallableComparer.learn(metric, inputs, schema, params, missing or usual_missing)
    if measure is registry.GOWER:
        from nearkin.fitted.mixed import GowerComparer

        return GowerComparer.learn(inputs, schema, params, as_similarity=as_similarity, missing=missing)
    usual_missing = "skip" if measure.has(Trait.SKIPS_GAPS) else usual_missing
    is_hasty = missing is None and usual_missing == "propagate"
    options: dict[str, Any] = {"missing": missing or usual_missing, "is_hasty": is_hasty}
    return UniformComparer.learn(
        measure, inputs, schema, params, work, as_similarity=as_similarity, **options
    )
