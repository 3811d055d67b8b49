"""Turn a fitted measure and its rows into JSON and arrays, and back. Reading runs no code from the file.

A value that JSON lacks is an object with one key, which names its type.
"""

import datetime as dt
import math
from collections.abc import Callable, Iterator
from dataclasses import fields
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.catalogue import registry
from nearkin.catalogue.measure import Measure
from nearkin.fitted.function import FittedFunction
from nearkin.fitted.mixed import FittedMixed
from nearkin.fitted.numeric import FittedNumeric
from nearkin.fitted.numeric_columns import NumericColumns
from nearkin.inputs.arrays import is_sparse
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import is_on_disk
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.fitted_table import FittedTable
from nearkin.tables.kind import Kind
from nearkin.tables.kind_names import KINDS
from nearkin.tables.schema import Schema
from nearkin.tables.text.spelling import Spelling


def _with_subclasses(cls: Any) -> Iterator[Any]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _with_subclasses(subclass)


# The names of these classes and of their fields are part of the file format.
_RECORDS: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(FittedMixed, FittedNumeric, FittedFunction, NumericColumns, FittedTable, Spelling),
        *KINDS.values(),
        *_with_subclasses(FittedColumn),
    )
}
_SIMPLE: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "range": lambda ends: range(*ends),
    "float": float,
    "fraction": Fraction,
    "bytes": bytes.fromhex,
    "datetime": dt.datetime.fromisoformat,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": lambda parts: dt.timedelta(*parts),
    "ticks": lambda parts: np.array(parts[1], np.int64).astype(parts[0])[()],
    "objects": lambda parts: np.fromiter(parts[1], object, len(parts[1])).reshape(parts[0]),
    "bits": lambda parts: Bits(*parts),
    "measure": registry.measure,
    "schema": lambda parts: Schema(**parts),
}
_PLAIN = {type(None), bool, int, str}


class Encoder:
    """Collects the arrays that it meets, and refers to them by number."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []

    def encode(self, value: Any, *, as_label: bool = False) -> Any:
        """A label of a type that the file cannot hold is kept as its text, by which it is also looked up."""
        if type(value) in _PLAIN or (type(value) is float and math.isfinite(value)):
            return value
        if isinstance(value, list):
            is_plain = _PLAIN.issuperset(map(type, value))
            return value if is_plain else [self.encode(item, as_label=as_label) for item in value]
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return self.encode(value.item())
        if tagged := self._tagged(value):
            tag, content = tagged
            return {tag: self.encode(content, as_label=as_label or isinstance(value, Kind | FittedColumn))}
        if as_label:
            return str(value)
        raise TypeError(
            f"a saved index cannot hold {value!r:.60}, which is a {type(value).__name__}; "
            "use numbers, text, dates and arrays as parameters, cells and column names"
        )

    def _tagged(self, value: Any) -> tuple[str, Any] | None:
        match value:
            case tuple():
                return "tuple", list(value)
            case dict():
                return "dict", list(map(list, value.items()))
            case range():
                return "range", [value.start, value.stop, value.step]
            case float():
                return "float", repr(value)
            case Fraction():
                return "fraction", str(value)
            case bytes():
                return "bytes", value.hex()
            case dt.datetime() | dt.timedelta() if _has_nanoseconds(value):
                return None
            case dt.datetime():
                return "datetime", value.isoformat()
            case dt.date() | dt.time():
                return type(value).__name__, value.isoformat()
            case dt.timedelta():
                return "timedelta", [value.days, value.seconds, value.microseconds]
            case np.datetime64() | np.timedelta64():
                return "ticks", [value.dtype.name, int(value.astype(np.int64))]
            case np.ndarray() if value.dtype == object:
                return "objects", [list(value.shape), value.ravel().tolist()]
            case np.ndarray():
                self.arrays.append(value)
                return "mapped" if is_on_disk(value) else "array", len(self.arrays) - 1
            case Bits():
                return "bits", [value.packed, value.n_bits]
            case Measure() if value in registry.measures():
                return "measure", value.name
            case Measure():
                return "own", value.name
            case Schema():
                about = {name: getattr(value, name) for name in ("reasons", "observed", "gaps", "id_column")}
                return "schema", {"kinds": dict(value), **about}
        if is_sparse(value):
            return "sparse", [value.data, value.indices, value.indptr, value.shape]
        if _RECORDS.get(name := type(value).__name__) is type(value):
            state = {each.name: getattr(value, each.name) for each in fields(value)}
            return name, state | ({"function": value.name} if isinstance(value, FittedFunction) else {})
        return self._tagged(np.asarray(value)) if hasattr(value, "__array__") else None


def _has_nanoseconds(value: Any) -> bool:
    """Whether a date or duration of pandas is finer than the standard library's."""
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))


def decoder(read_array: Callable[[int, bool], NDArray[Any]], metric: Any) -> Callable[[dict[str, Any]], Any]:
    """The `object_hook` for JSON. `metric` takes the place of a user's own measure or function."""

    def decode(tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        if tag in ("array", "mapped"):
            return read_array(content, tag == "mapped")
        if tag == "own":
            return metric
        if tag == "sparse":
            from scipy.sparse import csr_array

            matrix = csr_array(tuple(content[:3]), shape=content[3])
            matrix.check_format()
            return matrix
        if tag == "FittedFunction":
            content["function"] = metric
        return _RECORDS[tag](**content) if tag in _RECORDS else _SIMPLE[tag](content)

    return decode
