"""A plain Python function as the measure. It is called once for each pair."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.threads import Work, stop_if_cancelled
from nearkin.base.wording import Argument
from nearkin.engine.blocks import BlockRule
from nearkin.fitted.fitted import Fitted, Inputs, Request, Variant
from nearkin.fitted.numeric import OnNumbers
from nearkin.fitted.numeric_columns import choose_columns
from nearkin.fitted.plan import Plan
from nearkin.inputs.arrays import are_bits, as_dense, is_sparse, refuse_cells
from nearkin.inputs.rows import Rows

CALL_COST = 2e5  # a Python call, in instructions on single numbers
_PROPAGATE = Argument("missing", "propagate")


@dataclass(frozen=True, eq=False)
class FittedFunction(OnNumbers):
    """The function gets the rows as they were given, and its value is taken as it is."""

    function: Callable[..., float]
    params: dict[str, Any]
    takes_texts: bool  # each row is one string, which the function gets by itself

    measure = None

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle  # pickle alone refuses a lambda

        return {"pickled": cloudpickle.dumps(super().__getstate__())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickle.loads(state["pickled"]))

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self.accept(self.columns.matrix(_as_rows(given), label, self.missing), label)

    def accept(self, values: Any, label: str) -> Rows:
        rows = Rows(values := self.columns.narrowed(values), label, self.columns.names, "float64")
        if self.missing == "raise" and getattr(values, "dtype", np.dtype(bool)).kind == "f":
            try:
                remedy = ("with ", _PROPAGATE, " your function sees it")
                refuse_cells(values, lambda cells: ~np.isfinite(cells), "{} is not finite", remedy)
            except Fault as fault:
                raise rows.locate(fault) from None
        return rows

    def _make_plan(self, variant: Variant) -> Plan:
        def compare(x: Any, y: Any) -> Floats:
            out = np.empty((len(x), len(y)))
            x, y = (x[:, 0], y[:, 0]) if self.takes_texts else (x, y)
            if self.columns.are_yes_or_no and type(x) is type(y) is np.ndarray and x.ndim == y.ndim == 2:
                # One odd query makes floats of its whole batch, so each takes the type of the other side.
                x = [row.astype(y.dtype) if fits else row for row, fits in zip(x, are_bits(x), strict=True)]
            for i, j in np.ndindex(out.shape):
                stop_if_cancelled()  # the function may be slow
                out[i, j] = self.function(x[i], y[j], **self.params)
            return out

        return Plan(BlockRule(compare, CALL_COST, band=1), _one_row_each, "as given", is_one_piece=True)


def fit_function(inputs: Inputs, request: Request, profiling: Any) -> tuple[Fitted, list[Rows]]:
    assert callable(request.metric)
    missing = request.missing or request.usual_missing
    if missing == "skip":
        remedy = ("with ", _PROPAGATE, " your function sees the gaps")
        raise Fault(Argument("missing", missing), " needs a Measure", remedy=remedy)
    as_rows = [(label, _as_rows(given)) for label, given in inputs]
    columns, matrices = choose_columns(as_rows, request.schema, None, "a function", missing, profiling)
    fitted = FittedFunction(missing, False, columns, request.metric, request.params, _is_texts(inputs[0][1]))
    return fitted, [fitted.accept(matrix, label) for (label, _), matrix in zip(inputs, matrices, strict=True)]


def _is_texts(given: Any) -> bool:
    """A plain list of strings, which scikit-learn also hands to a function one by one."""
    is_sequence = isinstance(given, list | tuple) or getattr(given, "ndim", None) == 1
    return is_sequence and isinstance(next(iter(given), None), str)


def _as_rows(given: Any) -> Any:
    return np.array(given, object)[:, None] if _is_texts(given) else given


def _one_row_each(values: Any) -> Any:
    if not is_sparse(values):
        return as_dense(values)
    rows = np.empty((values.shape[0],), object)
    for position in range(len(rows)):
        rows[position] = values[[position]]
    return rows
