"""Compares rows by a plain Python function, one pair at a time."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.threads import Work, stop_if_cancelled
from nearkin.engine.blocks import BlockRule
from nearkin.fitted.comparer import Inputs, NumericComparer, Variant
from nearkin.fitted.plan import Plan
from nearkin.inputs.arrays import as_dense, is_sparse, refuse_cells
from nearkin.inputs.columns import ColumnChoice
from nearkin.inputs.rows import BadCell, Rows

CALL_COST = 2e5


class CallableComparer(NumericComparer):
    """The function gets the rows as they were given, and its value is taken as it is."""

    is_symmetric = False

    def __init__(
        self, function: Callable[..., float], choice: ColumnChoice, params: dict[str, Any], missing: str
    ) -> None:
        super().__init__()
        self.name = getattr(function, "__name__", type(function).__name__)
        self.function, self.choice, self.missing = functools.partial(function, **params), choice, missing

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle  # pickle alone refuses a lambda

        return super().__getstate__() | {"function": cloudpickle.dumps(self.function)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, function=pickle.loads(state["function"]))

    @classmethod
    def learn(
        cls, function: Callable[..., float], inputs: Inputs, schema: Any, params: dict[str, Any], missing: str
    ) -> tuple[CallableComparer, list[Rows]]:
        if missing == "skip":
            raise ValueError(
                'missing="skip" needs a Measure; with missing="propagate" your function sees the gaps'
            )
        if _is_texts(inputs[0][1]):
            function = functools.update_wrapper(functools.partial(_of_only_cells, function), function)
        inputs = [(label, _as_rows(given)) for label, given in inputs]
        choice, matrices = ColumnChoice.of(inputs, schema, None, "a function", missing)
        comparer = cls(function, choice, params, missing)
        return comparer, [
            comparer._rows(matrix, label) for (label, _), matrix in zip(inputs, matrices, strict=True)
        ]

    def read(self, given: Any, label: str, work: Work) -> Rows:
        return self._rows(self.choice.matrix(_as_rows(given), label, self.missing), label)

    def _rows(self, values: Any, label: str) -> Rows:
        rows = Rows(values, label, self.choice.names, "float64")
        if self.missing == "raise" and getattr(values, "dtype", np.dtype(bool)).kind == "f":
            try:
                problem = '{} is not finite; with missing="propagate" your function sees it'
                refuse_cells(values, lambda cells: ~np.isfinite(cells), problem)
            except BadCell as fault:
                raise rows.locate(fault) from None
        return rows

    def _make_plan(self, variant: Variant) -> Plan:
        def compare(x: Any, y: Any) -> Floats:
            out = np.empty((len(x), len(y)))
            for i, j in np.ndindex(out.shape):
                stop_if_cancelled()  # the function may be slow
                out[i, j] = self.function(x[i], y[j])
            return out

        return Plan(BlockRule(compare, CALL_COST, band=1), _one_row_each, "as given")

    def terms(self, x: Rows, y: Rows) -> None:
        return None


def _is_texts(given: Any) -> bool:
    """A plain list of strings, which scikit-learn also hands to a function one by one."""
    is_sequence = isinstance(given, list | tuple) or getattr(given, "ndim", None) == 1
    return is_sequence and isinstance(next(iter(given), None), str)


def _as_rows(given: Any) -> Any:
    return np.array(given, object)[:, None] if _is_texts(given) else given


def _of_only_cells(function: Callable[..., float], u: Any, v: Any, **params: Any) -> float:
    return function(u[0], v[0], **params)


def _one_row_each(values: Any) -> Any:
    if not is_sparse(values):
        return as_dense(values)
    rows = np.empty((values.shape[0],), object)
    for position in range(len(rows)):
        rows[position] = values[[position]]
    return rows
