"""The one step from a call's arguments and its data to a `Fitted`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from nearkin.base.faults import Fault, TypeFault
from nearkin.base.threads import Work
from nearkin.base.wording import Argument, Phrase
from nearkin.catalogue import registry
from nearkin.catalogue.measure import Measure, Trait
from nearkin.fitted.fitted import Fitted, Inputs
from nearkin.fitted.function import fit_function
from nearkin.fitted.mixed import FittedMixed, as_table
from nearkin.fitted.numeric import FittedNumeric
from nearkin.fitted.numeric_columns import NumericColumns, choose_columns
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import Rows
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.frames import Columns, is_table
from nearkin.tables.schema import Schema, SchemaLike
from nearkin.tables.table_profile import TableProfile, in_memory, read_together

Metric: TypeAlias = str | Measure | Callable[..., float]
MISSING = (None, "raise", "skip", "propagate")


class Request(NamedTuple):
    """How the user asked for rows to be compared."""

    metric: Metric | None  # None for the one that suits the input
    params: dict[str, Any]
    schema: SchemaLike = None
    missing: str | None = None
    as_similarity: bool = False
    usual_missing: str = "raise"  # this call's default, where the measure has none of its own


class Survey:
    """How fitting sees the whole of its inputs. Dask's survey reads partitions, and the inputs are heads."""

    def profiles(self, tables: Sequence[tuple[str, Columns]], declared: Schema) -> list[TableProfile]:
        return in_memory(tables, declared)

    def numbers(self, fitted: Fitted, rows: list[Rows]) -> list[Any]:
        """Each input's numbers, for a measure that learns from them."""
        return [each.values for each in rows]


IN_MEMORY = Survey()


def fit(
    inputs: Inputs, request: Request, work: Work, survey: Survey = IN_MEMORY
) -> tuple[Fitted, list[Rows]]:
    """Learn from all the inputs whatever the measure needs, and read each of them."""
    metric, params, schema, missing, as_similarity, usual = request
    if missing not in MISSING:
        raise Fault(Argument("missing", missing), ': choose "raise", "skip" or "propagate"')
    measure = measure_of(default_metric(inputs[0][1], schema) if metric is None else metric)
    if measure is None:
        return fit_function(inputs, metric, params, schema, missing or usual, survey.profiles)
    if measure.on_columns:
        if params:
            remedy = ("weights and ranges belong to the columns, as in ", Phrase.COLUMN_WEIGHT)
            raise TypeFault(f"{measure.name} has no parameter {next(iter(params))!r}", remedy=remedy)
        tables = read_together([(label, as_table(given, label)) for label, given in inputs])
        mixed = FittedMixed(
            missing or "skip", as_similarity, measure, FittedTable.fit(tables, schema, survey.profiles)
        )
        pairs = zip(inputs, tables, strict=True)
        return mixed, [
            mixed.read(given, label, work, partial=False, cells=cells) for (label, given), (_, cells) in pairs
        ]

    rule, params = missing or ("skip" if measure.has(Trait.SKIPS_GAPS) else usual), dict(params)
    columns, matrices = choose_columns(
        inputs, schema, params.pop("w", None), measure.name, rule, survey.profiles
    )
    is_reusable = columns.is_plain and all(
        type(value) in (int, float, type(None)) for value in params.values()
    )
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
