"""The operations that a traced formula is made of. Most have the name of a NumPy function."""

import functools
import math
from typing import Any

# An operation's name followed by its operands, or a leaf such as ("x", 0).
Node = tuple[Any, ...]

ARITHMETIC = {
    *("add", "subtract", "multiply", "divide", "quick_divide", "negative", "absolute", "fmod", "sqrt"),
    *("copysign", "sign", "maximum", "minimum", "fmax", "fmin", "rint", "floor", "ceil", "to_single"),
    *("less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "isnan", "isinf", "isfinite"),
}
# These round more than once, so a larger operand may give a result that is smaller in the last place.
APPROXIMATED = {
    *("exp", "expm1", "log", "log1p", "power", "power_of_size", "root", "tanh", "sin", "cos", "arcsin"),
}
BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert", "bitwise_count"}
MAKING_NAN = {"divide", "sqrt", "fmod", *APPROXIMATED}  # these can give NaN from finite operands
INTEGER_TERMS = ("bitwise_count", "byte_dot")  # these are summed as integers
IDENTITY = {"add": 0.0, "maximum": -math.inf, "minimum": math.inf}  # what each fold starts from


@functools.lru_cache(1024)
def operations_in(node: Node) -> frozenset[Node]:
    """The distinct nodes of a tree, without its leaves."""
    below = [operations_in(operand) for operand in node[1:] if isinstance(operand, tuple)]
    return frozenset([node]).union(*below) if below else frozenset()


def cost_of(node: Node) -> int:
    """About how many additions take as long. It sizes tasks and tiles, and never changes a result."""
    names = [operation[0] for operation in operations_in(node)]
    return sum(40 if name in APPROXIMATED else 12 if name in ("divide", "sqrt") else 1 for name in names)
