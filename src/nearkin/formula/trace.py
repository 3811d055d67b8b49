"""Record what a formula does, by running it on symbols in place of arrays."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nearkin.formula.operations import APPROXIMATED, ARITHMETIC, BITWISE, Node

Value: TypeAlias = Any  # an array, or a symbol that stands for one
# Powers up to this are multiplied out. Higher spares more logarithms, but compiles a kernel for each power.
LARGEST_UNROLLED_POWER = 8


class Symbol(NDArrayOperatorsMixin):
    """Stands for an array. NumPy operations on it build a tree of nodes."""

    def __init__(self, *node: Any) -> None:
        self.node: Node = node

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        options.pop("out", None)  # `x += y` rebinds x, which is all that a symbol needs
        if method != "__call__" or options:
            refuse(f"numpy.{ufunc.__name__}" + (f" with {', '.join(options)}=" if options else f".{method}"))
        return _dispatch(ufunc.__name__, operands)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, operands: Any, options: Any
    ) -> Any:
        return _clip(*operands, **options) if function is np.clip else _dispatch(function.__name__, operands)

    def __bool__(self) -> NoReturn:
        refuse("a Python condition (if, and, or, min, max)")

    def __float__(self) -> NoReturn:
        refuse("a function of the math module, or float()")

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        refuse("making an array of the values")

    def __getitem__(self, position: Any) -> NoReturn:
        refuse("indexing (a term sees one column at a time)")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"the method .{name}")


def symbols(name: str, count: int) -> tuple[Symbol, ...]:
    return tuple(Symbol(name, position) for position in range(count))


def node_of(value: Any) -> Node:
    if isinstance(value, Symbol):
        return value.node
    if not isinstance(value, Real | np.bool_ | np.ndarray) or getattr(value, "shape", None):
        refuse(f"a value of type {type(value).__name__}")
    return ("number", repr(float(value)))  # as text, because NaN is unequal to itself


def apply(name: str, *operands: Any) -> Symbol:
    return Symbol(name, *map(node_of, operands))


def _power(base: Any, exponent: Any) -> Any:
    amount = float(exponent) if isinstance(exponent, Real) else math.inf
    if abs(amount) <= LARGEST_UNROLLED_POWER and (2 * amount) % 1 == 0:
        if amount <= 0:
            return 1 / _power(base, -amount) if amount else 1.0
        if amount <= 1:
            return base if amount == 1 else np.sqrt(base)
        if amount % 2 == 0:
            return (half := _power(base, amount / 2)) * half
        return _power(base, amount - (amount % 1 or 1)) * _power(base, amount % 1 or 1)
    return apply("power_of_size" if node_of(base)[0] == "absolute" else "power", base, exponent)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    a = a if low is None else np.where(a < low, low, a)
    return a if high is None else np.where(a > high, high, a)


def _hypot(x: Any, y: Any) -> Any:
    most, least = np.maximum(abs(x), abs(y)), np.minimum(abs(x), abs(y))
    return np.where(most == 0, 0, most * np.sqrt(1 + (least / most) ** 2))


def _remainder(x: Any, y: Any) -> Any:
    rest = np.fmod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


_REWRITTEN: dict[str, Callable[..., Any]] = {
    "power": _power,
    "float_power": _power,
    "clip": _clip,
    "square": lambda x: x * x,
    "positive": lambda x: x,
    "fabs": abs,
    "reciprocal": lambda x: 1 / x,
    "hypot": _hypot,
    "exp2": lambda x: _power(2.0, x),
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "floor_divide": lambda x, y: np.rint((x - _remainder(x, y)) / y),
    "remainder": _remainder,
    "logical_and": lambda x, y: np.not_equal(x, 0) & np.not_equal(y, 0),
    "logical_or": lambda x, y: np.not_equal(x, 0) | np.not_equal(y, 0),
    "logical_xor": lambda x, y: np.not_equal(x, 0) ^ np.not_equal(y, 0),
    "logical_not": lambda x: np.equal(x, 0),
}
_NUMPY_NAMES = sorted(
    name for name in {*ARITHMETIC, *APPROXIMATED, *BITWISE, *_REWRITTEN, "where"} if hasattr(np, name)
)


def _dispatch(name: str, operands: tuple[Any, ...]) -> Any:
    if name not in _NUMPY_NAMES:
        refuse(f"numpy.{name}")
    return _REWRITTEN[name](*operands) if name in _REWRITTEN else apply(name, *operands)


def refuse(operation: str) -> NoReturn:
    raise TypeError(
        f"{operation} cannot be compiled. A formula may use Python's arithmetic and comparison operators, "
        f"abs, and these NumPy functions: {', '.join(_NUMPY_NAMES)}"
    )


# Formulas call these on symbols and on arrays alike.


def root(value: Any, degree: float) -> Any:
    """value ** (1 / degree)"""
    if isinstance(value, Symbol) and degree not in (0.5, 1, 2):
        return apply("root", value, degree)
    return value ** (1 / degree)


def share_of(part: Any, whole: float) -> Any:
    """part / whole for a finite part. A kernel gets the same bits by multiplying, which is quicker."""
    if isinstance(part, Symbol) and whole == int(whole) < 2**24:  # exact in float32 too
        is_exact = math.frexp(whole)[0] == 0.5
        return part * (1 / whole) if is_exact else apply("quick_divide", part, whole, 1 / whole)
    return part / whole


def larger(x: Any, y: Any) -> Any:
    """`numpy.maximum` in one instruction, for values that are not NaN."""
    return np.where(x > y, x, y)


def smaller(x: Any, y: Any) -> Any:
    return np.where(x < y, x, y)


def one_minus(value: Any) -> Any:
    """1 - a / b as (b - a) / b, so that 1 - 7/10 is 0.3 and not 0.30000000000000004."""
    if isinstance(value, Symbol) and value.node[0] == "divide":
        above, below = (Symbol(*node) for node in value.node[1:])
        return (below - above) / below
    return 1 - value


def to_single(value: Any) -> Any:
    """The value rounded to float32, but still held as float64."""
    if isinstance(value, Symbol):
        return apply("to_single", value)
    with np.errstate(over="ignore"):
        return np.asarray(value, np.float32).astype(np.float64)


def snap_to_one(value: Any, tolerance: float) -> Any:
    """Round values within `tolerance` of 1 to exactly 1. This never reverses the order of two values."""
    return np.where(abs(value - 1) <= tolerance, 1, value)


def is_symmetric(node: Node) -> bool:
    """Whether swapping x and y provably changes no bit of the result."""

    def canonical(node: Node, swap: dict[str, str], *, sign_matters: bool = True) -> Node:
        name, *operands = node
        if not isinstance(operands[0], tuple):
            return (swap.get(name, name), *operands)
        loses_sign = name == "absolute" or (name == "multiply" and operands[0] == operands[1])
        operands = [canonical(operand, swap, sign_matters=not loses_sign) for operand in operands]
        commutes = name in _COMMUTATIVE or (name == "subtract" and not sign_matters)
        return (name, *(sorted(operands, key=repr) if commutes else operands))

    return canonical(node, {}) == canonical(node, {"x": "y", "y": "x"})


_COMMUTATIVE = {
    *("add", "multiply", "maximum", "minimum", "fmax", "fmin", "equal", "not_equal"),
    *("bitwise_and", "bitwise_or", "bitwise_xor"),
}
