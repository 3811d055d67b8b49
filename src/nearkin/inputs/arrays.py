"""Check what was passed as rows of numbers."""

import math
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nearkin.base.arrays import LARGEST_EXACT_INTEGER, Floats, spans
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument, Item, Words, quote
from nearkin.engine.records import in_row_order
from nearkin.inputs.bits import Bits
from nearkin.inputs.rows import is_on_disk

CELLS_PER_BLOCK = 2**18  # more need fewer NumPy calls, until a block outgrows the cache


def is_sparse(values: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and not isinstance(values, np.ndarray) and bool(sparse.issparse(values))


def as_matrix(given: Any, label: str) -> Any:
    """A 2-D array of any dtype, Bits, or a CSR array without duplicates."""
    if type(given) is not np.ndarray and not isinstance(given, Bits) and not is_sparse(given):
        if isinstance(given, list | tuple) and given and is_sparse(given[0]):
            raise ValueError(f"{label} is a list of sparse rows; join them with scipy.sparse.vstack")
        try:
            given = given if is_on_disk(given) else _as_array(given)
        except ValueError:
            lengths = sorted({np.size(row) for row in given})
            problem = f"the rows of {label} differ in length: {lengths[0]} and {lengths[-1]}"
            raise ValueError(problem) from None
    if len(given.shape) != 2:
        one_row = "row.reshape(1, -1)" if is_sparse(given) else "[row]"
        hint = f"for two vectors use nearkin.distance(u, v), and for a single row pass {one_row}"
        found = f"is {len(given.shape)}-D" if given.shape else "is not an array or a table"
        raise ValueError(f"{label} {found}, but must be 2-D with one record per row; {hint}")
    if not given.shape[1]:
        raise ValueError(f"{label} has no columns to compare")
    if is_sparse(given):
        from scipy.sparse import csr_array

        given = csr_array(given)
        if not given.has_canonical_format:
            given = given.copy()
            given.sum_duplicates()
    return given


def _as_array(given: Any) -> NDArray[Any]:
    """Masked cells become gaps. If a common dtype would change any cell, the array holds objects."""
    is_list, masked = isinstance(given, list | tuple), sys.modules.get("numpy.ma")
    if masked and any(isinstance(part, masked.MaskedArray) for part in (given if is_list else [given])):
        whole = masked.array(given)
        is_exact = whole.dtype.kind not in "iu" or not np.any(_is_inexact(whole.filled(0)))
        cells = whole.data if is_exact else whole.data.astype(object)
        return np.where(masked.getmaskarray(whole), np.nan, cells)
    array = np.asarray(given)
    may_be_rounded = is_list and array.dtype == np.float64 and (abs(array) >= LARGEST_EXACT_INTEGER).any()
    return np.array(given, object) if may_be_rounded or (is_list and array.dtype.kind == "U") else array


def as_numbers(values: Any, measure: str, *, must_be_exact: bool) -> Any:
    """The same rows, if they hold real numbers that float64 can tell apart."""
    kind = "b" if isinstance(values, Bits) else values.dtype.kind
    if kind in "bf":
        return values
    if kind == "O":
        problem = f"{{}} is not a number, which {measure} needs"
        refuse_cells(values, np.vectorize(_is_no_number, [bool]), problem)
    if kind in "iuO":
        if must_be_exact and values.dtype.itemsize == 8:
            problem = "{} is too large for float64 to hold exactly"
            refuse_cells(values, _is_inexact, problem, "subtract an offset")
        return values.astype(np.float64) if kind == "O" else values
    if not values.shape[0]:
        return values.astype(np.float64)
    by_gower = (Argument("metric", "gower"), " compares text and dates")
    problem = f"{quote(as_dense(values[:1])[0, 0].item())} is not a real number, which {measure} needs"
    raise Fault(problem, remedy="split it into real columns" if kind == "c" else by_gower, row=0, column=0)


def _is_no_number(cell: Any) -> bool:
    return cell is not None and (isinstance(cell, str | bytes | complex) or not hasattr(cell, "__float__"))


def _is_rounded(cell: Any) -> bool:
    if isinstance(cell, Decimal | Fraction):
        return LARGEST_EXACT_INTEGER <= abs(rounded := float(cell)) < math.inf and rounded != cell
    return isinstance(cell, Integral) and (int(cell).bit_length() > 1023 or int(float(cell)) != int(cell))


def _is_inexact(cells: NDArray[Any]) -> NDArray[np.bool_] | bool:
    if cells.dtype == object:
        return np.asarray(np.vectorize(_is_rounded, [bool])(cells))
    if 0 <= int(np.bitwise_or.reduce(cells, axis=None)) <= LARGEST_EXACT_INTEGER:  # one pass, for most input
        return False
    if max(int(cells.max()), -int(cells.min())) <= LARGEST_EXACT_INTEGER:
        return False
    with np.errstate(invalid="ignore"):
        rounded = cells.astype(np.float64)
        overflows = rounded > np.iinfo(cells.dtype).max - 1023  # rounded up, out of the integers' range
        return np.asarray((rounded.astype(cells.dtype) != cells) | overflows)


def refuse_cells(
    values: Any, is_bad: Callable[[NDArray[Any]], Any], problem: str, remedy: Words = ()
) -> None:
    """Raise a fault for the first bad cell, with its column as a position. `problem` has {} for its value."""
    for span, block in blocks(values):
        cells = block.data if is_sparse(block) else block
        if np.any(flags := is_bad(cells)):
            first = int(np.argmax(flags))
            if is_sparse(block):
                row = int(np.searchsorted(block.indptr, first, "right")) - 1
                column = int(block.indices[first])
            else:
                row, column = divmod(first, block.shape[1])
            value = quote(cells.flat[first : first + 1].item())
            raise Fault(problem.format(value), remedy=remedy, row=span.start + row, column=column)


def blocks(values: Any, *, to_densify: bool = False) -> Iterator[tuple[slice, Any]]:
    """The rows, a few at a time, so that work on them stays in the cache and a memory map is not loaded."""
    rows, columns = values.shape
    if is_sparse(values) and not to_densify:
        yield slice(0, rows), values
        return
    for span in spans(rows, max(1, CELLS_PER_BLOCK // columns)):
        yield span, values[span]


def as_dense(values: Any) -> NDArray[Any]:
    return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())


def as_floats(values: Any, dtype: DTypeLike) -> NDArray[Any]:
    return in_row_order(values if type(values) is np.ndarray else as_dense(values), dtype)


def as_sparse(values: Any) -> Any:
    """A CSR array of float64."""
    from scipy.sparse import csr_array

    if is_sparse(values):
        return values.astype(np.float64, copy=False)
    return csr_array(as_floats(values, np.float64))


def are_bits(cells: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows hold only zeros and ones."""
    return np.asarray(((cells == 0) | (cells == 1)).all(axis=1))


def may_be_packed(values: Any) -> bool:
    """Whether these are bytes other than 0 and 1, as `numpy.packbits` gives. The first block shows that."""
    if not isinstance(values, np.ndarray) or values.dtype.char not in "bB":
        return False
    return bool(values[: 1 + CELLS_PER_BLOCK // values.shape[1]].view(np.uint8).max(initial=0) > 1)


def form_of(values: Any) -> str:
    if isinstance(values, np.ndarray):
        return {"?": "bits", "f": "float32"}.get(values.dtype.char, "float64")
    return "bits" if isinstance(values, Bits) else "sparse"


def per_column(name: str, value: Any, columns: int, *, may_be_infinite: bool = False) -> Floats:
    """Check an argument that must hold one number, 0 or more, for each column."""
    try:
        numbers = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must hold one number for each column, not {value!r}") from None
    if numbers.shape != (columns,):
        raise ValueError(
            f"{name} has shape {numbers.shape}, but must hold one number for each of {columns} columns"
        )
    if (is_bad := ~((numbers >= 0) & (may_be_infinite | (numbers < math.inf)))).any():
        first = int(is_bad.argmax())
        raise Fault(
            Item(name, first), f" is {numbers[first]}, but must be a finite number that is not negative"
        )
    return numbers
