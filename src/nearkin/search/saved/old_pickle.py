"""Migrate an `Index` that nearkin 0.1.0 pickled. This is the only code that knows its classes."""

import io
import pickle
from collections import namedtuple
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.atomic import PathLike
from nearkin.base.faults import Fault
from nearkin.catalogue.gower import GOWER
from nearkin.catalogue.measure import Measure
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.function import FittedFunction
from nearkin.fitted.mixed import FittedMixed
from nearkin.fitted.numeric import FittedNumeric
from nearkin.fitted.numeric_columns import NumericColumns
from nearkin.inputs.rows import Rows
from nearkin.search.reference import Reference, Saved
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.kind_names import KINDS
from nearkin.tables.kinds.asymmetric import Presences
from nearkin.tables.kinds.interval import Quantities
from nearkin.tables.kinds.nominal import Categories
from nearkin.tables.kinds.ordinal import Steps
from nearkin.tables.kinds.ratio import Logarithms
from nearkin.tables.schema import Schema
from nearkin.tables.text.spelling import Spelling

# The classes of these modules are gone. Their objects are read as plain attributes, and then converted.
_GONE = ("nearkin.search", "nearkin.reference", "nearkin.plans", "nearkin.columns", "nearkin.inputs.columns")
_MOVED = {"nearkin.engine.trace": "nearkin.formula.trace"}


class _Old:
    """An old object, with its attributes and whatever its class was called with."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


_OldRows = namedtuple("_OldRows", "values label names form has_gaps is_single owner")


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "nearkin.columns.kinds":
            return KINDS[name.lower()]
        if (module, name) == ("nearkin.inputs.rows", "Rows"):
            return _OldRows
        if module.startswith(_GONE) or (module, name) == ("nearkin.catalogue.measure", "_rebuild"):
            return type(name, (_Old,), {})
        return super().find_class(_MOVED.get(module, module), name)


def is_pickle(path: PathLike) -> bool:
    """Whether a file starts as a pickle of any protocol does."""
    with Path(path).expanduser().open("rb") as file:
        return file.read(9).startswith((b"\x80", b"ccopy_reg", b"ccopyreg"))


def read_old_pickle(path: PathLike) -> Saved:
    try:
        with Path(path).expanduser().open("rb") as file:
            index = _Unpickler(file).load()
        comparer, old_rows, min_overlap = index._reference.arguments
        rows = Rows(**old_rows._asdict())
        if type(comparer).__name__ == "GowerComparer":
            fitted, rows = _mixed(comparer, rows)
        else:
            fitted = (_function if type(comparer).__name__ == "CallableComparer" else _numeric)(comparer)
    except (pickle.UnpicklingError, EOFError, AttributeError, LookupError, TypeError, ValueError) as error:
        remedy = "if a later version pickled it, open it with pickle.load in that version, and call its save"
        raise Fault(
            f"{path} is not a whole pickle of an Index of nearkin 0.1.0 ({error})", remedy=remedy
        ) from error
    return Saved(Reference(fitted, rows, min_overlap), index._ids, index._library)


def _mixed(comparer: Any, rows: Rows) -> tuple[Fitted, Rows]:
    """The old record has each column's slot, and then the second slots of Podani's columns."""
    layout, table = comparer.layout, _table(comparer.encoder)
    fitted, slots = FittedMixed(comparer.missing, False, GOWER, table), []
    columns = zip(comparer.encoder.columns, table.columns.values(), strict=True)
    for (old, new), slot in zip(columns, np.argsort(layout.order), strict=True):
        rescaling = new.unit / old.unit if isinstance(new, Quantities) else 1
        slots.append(rows.values[:, slot] * (layout.units[slot] / rescaling))
        slots += [rows.values[:, slot + layout.ranked]] if _rule(old) == "podani" else []
    return fitted, rows._replace(values=fitted.mean.records(np.array(slots).T))


def _rule(column: Any) -> str:
    return str(getattr(column, "rule", "match"))


def _table(encoder: Any) -> FittedTable:
    about = dict(vars(encoder.schema))
    schema = Schema(about.pop("_kinds"), **about)
    return FittedTable(schema, {column.name: _column(column) for column in encoder.columns})


def _column(old: Any) -> FittedColumn:
    span = old.span if _rule(old) in ("difference", "podani") else 0
    if type(old).__name__ == "QuantityColumn":
        spelling = Spelling("nothing" if old.is_empty else old.content)
        scale = {name: getattr(old, name) for name in ("content", "is_whole", "origin", "unit")}
        cls = Logarithms if old.is_log else Quantities
        return cls(span=span, spelling=spelling, **scale).with_moderate_span()
    fold_case = old.index._spell.__name__ == "folded"
    labels = {"levels": tuple(old.index.levels), "scores": old.scores, "fold_case": fold_case}
    if type(old).__name__ == "OrdinalColumn":
        return Steps(span=span, ties=old._ties if _rule(old) == "podani" else None, **labels)
    if type(old).__name__ == "PresenceColumn":
        return Presences(is_named=old.present is not None, **labels)
    return Categories(is_boolean=old.is_boolean, **labels)


def _columns(choice: Any) -> NumericColumns:
    weights = np.zeros(choice.given_columns)
    weights[choice.kept] = 1 if choice.weights is None else choice.weights
    table = choice._encoder and _table(choice._encoder)
    return NumericColumns(len(weights), weights if choice.is_weighted else None, choice.headers, table)


def _measure(old: Any) -> Any:
    """A user's own measure is a pickle of its fields, which may hold other measures."""
    if not isinstance(old, _Old):
        return old
    state = _Unpickler(io.BytesIO(old.arguments[0])).load()
    return Measure(**{name: _measure(value) for name, value in state.items()})


def _numeric(comparer: Any) -> Fitted:
    measure, context = _measure(comparer.measure), comparer.context
    params = {name: context[name] for name in measure.parameters}
    fitted = FittedNumeric(comparer.missing, False, _columns(comparer.choice), measure, params)
    learned = {name: value for name, value in context.items() if name not in fitted.setting.context}
    return replace(fitted, learned=learned) if comparer.learns_from_data else fitted


def _function(comparer: Any) -> Fitted:
    """The function was kept with its parameters bound, and for rows of text inside a wrapper."""
    bound = _Unpickler(io.BytesIO(comparer.function)).load()
    function = partial(bound.func, *bound.args) if bound.args else bound.func
    if takes_texts := getattr(getattr(bound.func, "func", None), "__name__", "") == "_of_only_cells":
        function = bound.func.args[0]
    columns = _columns(comparer.choice)
    return FittedFunction(comparer.missing, False, columns, function, bound.keywords, takes_texts)
