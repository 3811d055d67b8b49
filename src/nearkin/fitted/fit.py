"""The one step from a call's arguments and its data to a `Fitted`."""

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.base.faults import Fault
from nearkin.base.threads import Work
from nearkin.base.wording import Argument
from nearkin.catalogue import registry
from nearkin.catalogue.measure import Measure, Trait
from nearkin.fitted.fitted import Fitted, Inputs, Request
from nearkin.fitted.numeric import FittedNumeric
from nearkin.fitted.numeric_columns import NumericColumns, choose_columns
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows
from nearkin.tables.frames import is_table

if TYPE_CHECKING:
    from nearkin.catalogue.histograms import Histogram
    from nearkin.fitted.mixed import FittedMixed

MISSING = (None, "raise", "skip", "propagate", "average")
_HASHABLE = {int, float, type(None)}


class Survey:
    """How fitting sees the whole of its inputs. Dask's survey reads partitions, and the inputs are heads."""

    profiles: Any = None  # a `Profiling`, where the tables are not in memory

    def numbers(self, fitted: Fitted, rows: list[Rows]) -> list[Any]:
        """Each input's numbers, for a measure that learns from them."""
        return [each.values for each in rows]

    def histograms(self, fitted: "FittedMixed", rows: Rows, work: Work) -> "dict[int, Histogram]":
        """The known values of each column in which the reference has gaps."""
        return fitted.histograms(rows, work)


IN_MEMORY = Survey()


def fit(
    inputs: Inputs, request: Request, work: Work, survey: Survey = IN_MEMORY
) -> tuple[Fitted, list[Rows]]:
    """Learn from all the inputs whatever the measure needs, and read each of them."""
    metric, params, schema, missing, as_similarity, usual, is_search = request
    if missing not in MISSING:
        raise Fault(Argument("missing", missing), ': choose "raise", "skip", "propagate" or "average"')
    measure = measure_of(default_metric(inputs[0][1], schema) if metric is None else metric)
    if missing == "average" and not (is_search and measure and measure.on_columns):
        problem = (
            " is for searching by gower, since a matrix or a clustering must treat both rows of a pair alike"
        )
        raise Fault(
            Argument("missing", missing),
            problem if not is_search else " is only for gower",
            remedy=("pass ", Argument("missing", "skip")),
        )
    if measure is None:
        from nearkin.fitted.function import fit_function

        return fit_function(inputs, request, survey.profiles)
    if measure.on_columns:
        from nearkin.fitted.mixed import fit_mixed  # a call on arrays need not load the code for tables

        mixed, rows = fit_mixed(inputs, measure, request, survey.profiles)
        known = mixed.missing == "average" and survey.histograms(mixed, rows[0], work)
        return replace(mixed, known=known) if known else mixed, rows

    rule, params = missing or ("skip" if measure.has(Trait.SKIPS_GAPS) else usual), dict(params)
    weights = params.pop("w", None)
    columns, matrices = choose_columns(inputs, schema, weights, measure.name, rule, survey.profiles)
    # A user's formula is traced anew, since it may read variables that have changed.
    is_fixed = measure.family != "user" and _HASHABLE.issuperset(map(type, params.values()))
    is_reusable = is_fixed and columns.is_plain
    fitted = (_reused if is_reusable else _numeric)(rule, as_similarity, columns, measure, **params)
    # One matrix under SciPy's default need not look for gaps, if they reach the result by themselves.
    checks_gaps = missing is not None or rule != "propagate" or not fitted.passes_gaps_on
    rows = [fitted.accept(matrix, inputs[at][0], work, checks_gaps) for at, matrix in enumerate(matrices)]
    return fitted.learning(survey.numbers(fitted, rows)) if fitted.learns_from_data else fitted, rows


def _numeric(
    missing: str, as_similarity: bool, columns: NumericColumns, measure: Measure, /, **params: Any
) -> FittedNumeric:
    return FittedNumeric(missing, as_similarity, columns, measure, params)


_reused = functools.lru_cache(64, typed=True)(_numeric)  # tracing takes far longer than a small matrix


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


def reads_kinds(metric: Any) -> bool:
    """Whether the measure compares each column by its kind, so that even an array is a table to it."""
    return bool((measure := measure_of(metric)) and measure.on_columns)
