"""The instructions for each NumPy operation that a formula may use."""

import math
import operator
from collections.abc import Callable

from nearkin.engine.llvm import elementary
from nearkin.engine.llvm.accumulating import add_byte_dot, add_product_in_place
from nearkin.engine.llvm.values import BOOL, F32, I32, Operand, Type
from nearkin.formula.operations import APPROXIMATED, BITWISE, INTEGER_TERMS, MAKING_NAN, Node, operations_in


def _quick_divide(above: Operand, below: Operand, reciprocal: Operand) -> Operand:
    """Multiply by the reciprocal. Markstein's correction then gives the bits of the true quotient."""
    if not above.code.target.has_fma:
        return above / below
    estimate = above * reciprocal
    return (-estimate).times_plus(below, above).times_plus(reciprocal, estimate)


INSTRUCTIONS: dict[str, Callable[..., Operand]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "quick_divide": _quick_divide,
    "negative": operator.neg,
    "absolute": abs,
    "to_single": lambda x: x.to(F32).to(x.element),
    "fmod": lambda x, y: Operand(x.code, x.code.builder.frem(x.raw, y.raw)),
    "sqrt": lambda x: x.call("sqrt"),
    "copysign": lambda x, y: x.call("copysign", y),
    "sign": lambda x: (x > 0).choose(1, (x < 0).choose(-1, abs(x))),
    "maximum": lambda x, y: x.differs(x).choose(x, x.at_least(y)),
    "minimum": lambda x, y: x.differs(x).choose(x, x.at_most(y)),
    "fmax": lambda x, y: y.differs(y).choose(x, x.at_least(y)),
    "fmin": lambda x, y: y.differs(y).choose(x, x.at_most(y)),
    "rint": elementary.nearest_integer,
    "floor": elementary.floor,
    "ceil": lambda x: -elementary.floor(-x),
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Operand.equals,
    "not_equal": Operand.differs,
    "isnan": lambda x: x.differs(x),
    "isinf": lambda x: abs(x).equals(math.inf),
    "isfinite": lambda x: abs(x) < math.inf,
    **{name: getattr(elementary, name) for name in APPROXIMATED},
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "bitwise_count": lambda x: x.call("ctpop"),
}


class Evaluator:
    """Writes the instructions for nodes, each once, given the values of their leaves."""

    def __init__(self, leaf: Callable[[Node], Operand], element: Type, lanes: int) -> None:
        self.leaf, self.element, self.lanes = leaf, element, lanes
        self.known: dict[Node, Operand] = {}

    def value(self, node: Node) -> Operand:
        if node not in self.known:
            self.known[node] = self._apply(node).spread(self.lanes)
        return self.known[node]

    def number(self, node: Node) -> Operand:
        return count_to_float(self.value(node), self.element)

    def truth(self, node: Node) -> Operand:
        value = self.value(node)
        return value if value.element == BOOL else value.differs(0)

    def _apply(self, node: Node) -> Operand:
        name, *operands = node
        if name == "where":
            return self.truth(operands[0]).choose(*map(self.number, operands[1:]))
        if name in BITWISE:
            if any(self.value(operand).is_float for operand in operands):
                raise TypeError(
                    f"{name} (& | ^ ~) cannot be compiled for numbers; use it on comparisons, such as x > 0"
                )
            return INSTRUCTIONS[name](*map(self.value, operands))
        if operation := INSTRUCTIONS.get(name):
            return operation(*map(self.number, operands))
        return self.leaf(node)

    def fold(self, how: str, total: Operand, term: Node, *, fuse: bool, is_masked: bool = False) -> Operand:
        """`total` with one more term in it. `is_masked` says that the term is under a condition."""
        name, *operands = term
        if name == "byte_dot":
            return add_byte_dot(total, *map(self.value, operands))
        if name in INTEGER_TERMS:
            return total + self.value(term)
        if how != "add":
            value = self.number(term)
            extreme = total.at_least(value) if how == "maximum" else total.at_most(value)
            steps = operations_in(term)
            may_be_nan = any(step[0] in MAKING_NAN or ("literal", "nan") in step for step in steps)
            return total.differs(total).choose(total, extreme) if may_be_nan else extreme
        if name == "where" and operands[2] == ("literal", "0.0"):
            condition = self.truth(operands[0])
            return condition.choose(self.fold(how, total, operands[1], fuse=fuse, is_masked=True), total)
        if name == "multiply" and fuse:  # only here: fusing inside a term could break its symmetry
            x, y = map(self.number, operands)
            return x.times_plus(y, total) if is_masked else add_product_in_place(total, x, y)
        if name == "absolute" and not is_masked:
            return add_product_in_place(total, self.number(term), total.like(1))
        if self.value(term).element == BOOL:
            return self.value(term).choose(total + 1, total)
        return total + self.number(term)


def count_to_float(value: Operand, element: Type) -> Operand:
    """Counts go through 32 bits, since x86 before AVX-512 cannot convert a vector of 64-bit integers."""
    is_slow_to_convert = not value.is_float and value.element != BOOL and value.code.target.vector_bytes < 64
    return (value.to(I32) if is_slow_to_convert else value).to(element)
