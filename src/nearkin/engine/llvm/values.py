"""Numbers, vectors and pointers whose Python operators write LLVM instructions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir

from nearkin.engine.llvm.target import Target

Type: TypeAlias = Any
Operator: TypeAlias = "Callable[[Operand, Any], Operand]"
BOOL, I8, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
F32, F64, ADDRESS = ir.FloatType(), ir.DoubleType(), ir.PointerType()
TYPES = {"float32": F32, "float64": F64, "int32": I32, "int64": I64}


def bits_in(element: Type) -> int:
    return 64 if element == F64 else 32 if element == F32 else int(element.width)


def word_for(element: Type) -> Type:
    """The integer type as wide as `element`."""
    return ir.IntType(bits_in(element))


def vector(element: Type, lanes: int) -> Type:
    return ir.VectorType(element, lanes) if lanes > 1 else element


class Writer:
    """The function that operands write their instructions into. `Routine` adds control flow to it."""

    module: Any
    builder: Any
    target: Target

    def constant(self, number: float, element: Type) -> Operand:
        if isinstance(element, ir.IntType):
            return Operand(self, element(int(number)))
        with np.errstate(over="ignore"):
            return Operand(self, element(float(np.dtype(f"float{bits_in(element)}").type(number))))

    def integer(self, number: Operand | int) -> Operand:
        return number.to(I64) if isinstance(number, Operand) else self.constant(number, I64)

    def intrinsic(self, name: str, result: Type | None, *arguments: Operand | Pointer) -> Operand:
        raws = [argument.raw for argument in arguments]
        signature = ir.FunctionType(result or ir.VoidType(), [raw.type for raw in raws])
        name = f"llvm.{name}"
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return Operand(self, self.builder.call(function, raws))


def _operator(on_floats: str, on_integers: str, *, reflected: bool = False) -> Operator:
    def apply(self: Operand, other: Any) -> Operand:
        left, right = self.pair(other)[:: -1 if reflected else 1]
        instruction = getattr(self.code.builder, on_floats if self.is_float else on_integers)
        return Operand(self.code, instruction(left.raw, right.raw))

    return apply


def _comparison(sign: str) -> Operator:
    def apply(self: Operand, other: Any) -> Operand:
        left, right = self.pair(other)
        builder = self.code.builder
        on_floats = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        compare = on_floats if self.is_float else builder.icmp_signed
        return Operand(self.code, compare(sign, left.raw, right.raw))

    return apply


class Operand:
    """A scalar, or a vector of any length, which LLVM splits over as many registers as it needs."""

    def __init__(self, code: Writer, raw: Any) -> None:
        self.code, self.raw = code, raw
        is_vector = isinstance(raw.type, ir.VectorType)
        self.lanes: int = raw.type.count if is_vector else 1
        self.element: Type = raw.type.element if is_vector else raw.type
        self.is_float = not isinstance(self.element, ir.IntType)

    __add__, __radd__ = _operator("fadd", "add"), _operator("fadd", "add", reflected=True)
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", reflected=True)
    __mul__, __rmul__ = _operator("fmul", "mul"), _operator("fmul", "mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", reflected=True)
    __floordiv__ = _operator("", "sdiv")
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __lshift__, __rlshift__ = _operator("", "shl"), _operator("", "shl", reflected=True)
    __rshift__ = _operator("", "ashr")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    equals, differs = _comparison("=="), _comparison("!=")

    def __neg__(self) -> Operand:
        return Operand(self.code, self.code.builder.fneg(self.raw)) if self.is_float else 0 - self

    def __invert__(self) -> Operand:
        return self ^ -1

    def __abs__(self) -> Operand:
        return self.call("fabs")

    def __bool__(self) -> bool:
        raise TypeError("an Operand is known only at run time; use Routine.when or Operand.choose")

    def like(self, other: Operand | float) -> Operand:
        """`other` with as many lanes as this value, and with its type if `other` is a Python number."""
        value = other if isinstance(other, Operand) else self.code.constant(other, self.element)
        return value.spread(self.lanes)

    def pair(self, other: Operand | float) -> tuple[Operand, Operand]:
        right = self.like(other)
        return self.spread(right.lanes), right

    def spread(self, lanes: int) -> Operand:
        """A scalar repeated in every lane. A vector stays as it is."""
        if self.lanes > 1 or lanes == 1:
            return self
        empty = vector(self.element, lanes)(ir.Undefined)
        first = self.code.builder.insert_element(empty, self.raw, I32(0))
        return Operand(self.code, self.code.builder.shuffle_vector(first, empty, vector(I32, lanes)(None)))

    def shuffle(self, picks: Sequence[int], other: Operand | None = None) -> Operand:
        """Pick lanes by number. Those of `other` are numbered after this vector's."""
        second = self.raw if other is None else other.raw
        order = vector(I32, len(picks))(list(picks))
        return Operand(self.code, self.code.builder.shuffle_vector(self.raw, second, order))

    def to(self, element: Type) -> Operand:
        """The same number in another type. Integers are signed; true is 1."""
        if element == self.element:
            return self
        grows = bits_in(element) > bits_in(self.element)
        if not isinstance(element, ir.IntType):
            from_integer = "uitofp" if self.element == BOOL else "sitofp"
            name = ("fpext" if grows else "fptrunc") if self.is_float else from_integer
        else:
            widen = "zext" if self.element == BOOL else "sext"
            name = "fptosi" if self.is_float else widen if grows else "trunc"
        return Operand(self.code, getattr(self.code.builder, name)(self.raw, vector(element, self.lanes)))

    def view(self, element: Type) -> Operand:
        """The same bits as another type."""
        lanes = self.lanes * bits_in(self.element) // bits_in(element)
        return Operand(self.code, self.code.builder.bitcast(self.raw, vector(element, lanes)))

    def call(self, intrinsic: str, *others: Operand | float) -> Operand:
        """A lane-by-lane LLVM intrinsic, such as sqrt."""
        return self.code.intrinsic(f"{intrinsic}.{self.suffix}", self.raw.type, self, *map(self.like, others))

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}" * (self.lanes > 1) + str(self.element.intrinsic_name)

    def choose(self, if_true: Operand | float, if_false: Operand | float) -> Operand:
        """Like `numpy.where`, with this value as the condition."""
        if isinstance(if_true, Operand):
            yes, no = if_true.spread(self.lanes).pair(if_false)
        else:
            assert isinstance(if_false, Operand)
            no, yes = if_false.spread(self.lanes).pair(if_true)
        return Operand(self.code, self.code.builder.select(self.raw, yes.raw, no.raw))

    # These two give `other` when either is NaN, which makes each a single instruction.
    def at_least(self, other: Operand | float) -> Operand:
        return (self > (bound := self.like(other))).choose(self, bound)

    def at_most(self, other: Operand | float) -> Operand:
        return (self < (bound := self.like(other))).choose(self, bound)

    def times_plus(self, factor: Operand | float, addend: Operand | float) -> Operand:
        """self * factor + addend, fused wherever the CPU can, so that every kernel rounds alike."""
        return self.call("fma", factor, addend) if self.code.target.has_fma else self * factor + addend

    def reduce(self, fold: Operator) -> Operand:
        """Fold the lanes into one, by halves."""
        if self.lanes == 2:
            return fold(self.lane(0), self.lane(1))
        half = self.lanes // 2
        return fold(self.shuffle(range(half)), self.shuffle(range(half, self.lanes))).reduce(fold)

    def lane(self, position: int) -> Operand:
        return Operand(self.code, self.code.builder.extract_element(self.raw, I32(position)))

    def as_bits(self) -> Operand:
        """Up to 64 truth values as the bits of one integer."""
        packed = self.view(ir.IntType(self.lanes))
        return Operand(self.code, self.code.builder.zext(packed.raw, I64))

    def as_lanes(self, lanes: int) -> Operand:
        """The inverse of `as_bits`."""
        return self.to(ir.IntType(lanes)).view(BOOL)

    def any(self) -> Operand:
        return self.as_bits().differs(0)

    def lowest_bit(self) -> Operand:
        return self.call("cttz", self.code.constant(0, BOOL))


class Pointer:
    """The address of a run of numbers. Vectors may start at any of them."""

    def __init__(self, code: Writer, raw: Any, element: Type) -> None:
        self.code, self.raw, self.element = code, raw, element

    def __add__(self, offset: Operand | int) -> Pointer:
        steps = [self.code.integer(offset).raw]
        moved = self.code.builder.gep(self.raw, steps, source_etype=self.element)
        moved.type = ADDRESS
        return Pointer(self.code, moved, self.element)

    def __getitem__(self, offset: Operand | int) -> Operand:
        return (self + offset).load()

    def __setitem__(self, offset: Operand | int, value: Operand) -> None:
        (self + offset).store(value)

    def view(self, element: Type) -> Pointer:
        return Pointer(self.code, self.raw, element)

    def plus_bytes(self, count: Operand | int) -> Pointer:
        return (self.view(I8) + count).view(self.element)

    def aligned(self) -> Pointer:
        """The next address that starts a cache line."""
        return self.plus_bytes(-Operand(self.code, self.code.builder.ptrtoint(self.raw, I64)) & 63)

    def load(self, lanes: int = 1, mask: Operand | None = None) -> Operand:
        """Lanes outside `mask` are not read, and come back as zero."""
        if mask is None:
            loaded = self.code.builder.load(self.raw, typ=vector(self.element, lanes), align=1)
            return Operand(self.code, loaded)
        zeros = self.code.constant(0, self.element).spread(lanes)
        name = f"masked.load.{zeros.suffix}.p0"
        return self.code.intrinsic(name, zeros.raw.type, self, self.code.constant(1, I32), mask, zeros)

    def store(self, value: Operand, mask: Operand | None = None) -> None:
        assert value.element == self.element
        if mask is None:
            self.code.builder.store(value.raw, self.raw, align=1)
        else:
            name = f"masked.store.{value.suffix}.p0"
            self.code.intrinsic(name, None, value, self, self.code.constant(1, I32), mask)

    def follow(self, element: Type) -> Pointer:
        """The pointer that is stored at this address."""
        return Pointer(self.code, self.code.builder.load(self.raw, typ=ADDRESS), element)


class Array:
    """A NumPy array passed to a kernel. Its last axis is contiguous."""

    def __init__(self, header: Pointer, element: Type, dimensions: int) -> None:
        # The fields that NumPy's C interface fixes: data, ndim, shape, strides.
        fields = header.plus_bytes(object.__basicsize__).view(I64)
        shape = (fields + 2).follow(I64)
        self.data = fields.follow(element)
        self.length, self.width = shape[0], shape[dimensions - 1]
        self.row_bytes = (fields + 3).follow(I64)[0]

    def row(self, position: Operand | int) -> Pointer:
        return self.data.plus_bytes(self.row_bytes * position)

    def __getitem__(self, position: Operand | int) -> Operand:
        return self.data[position]
