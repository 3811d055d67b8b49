"""The accumulating instructions that LLVM would not choose by itself."""

from collections.abc import Callable

from llvmlite import ir

from nearkin.engine.llvm.values import F64, I8, I16, I32, Operand, bits_in, vector


def _register_lanes(value: Operand) -> int:
    return 8 * value.code.target.vector_bytes // bits_in(value.element)


def _by_register(operation: Callable[..., Operand], *values: Operand) -> Operand:
    """Apply an operation to each register's worth of lanes, and join the results."""
    lanes = _register_lanes(values[0])
    parts = [
        operation(*(value.shuffle(range(start, start + lanes)) for value in values))
        for start in range(0, values[0].lanes, lanes)
    ]
    while len(parts) > 1:
        parts = [a.shuffle(range(2 * a.lanes), b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def add_product_in_place(total: Operand, x: Operand, y: Operand) -> Operand:
    """The same bits as `x.times_plus(y, total)`, but up to a fifth faster.

    LLVM would put the result in a factor's register, and then have to move every total. And it would turn
    a product with 1 back into an addition, which leaves the multipliers of AMD's cores idle.
    """
    code = total.code
    if not (code.target.is_x86 and code.target.has_fma) or total.lanes < _register_lanes(total):
        return x.times_plus(y, total)
    instruction = f"vfmadd231p{'d' if total.element == F64 else 's'} $2, $1, $0"

    def in_one_register(*operands: Operand) -> Operand:
        signature = ir.FunctionType(kind := operands[0].raw.type, [kind] * 3)
        raws = [operand.raw for operand in operands]
        return Operand(code, code.builder.asm(signature, instruction, "=v,v,v,0", raws, side_effect=False))

    return _by_register(in_one_register, x, y, total)


def add_byte_dot(total: Operand, unsigned: Operand, signed: Operand) -> Operand:
    """Add, in each lane, the four products of its unsigned and signed bytes."""
    code, lanes = total.code, _register_lanes(total)

    def in_one_register(total: Operand, unsigned: Operand, signed: Operand) -> Operand:
        if code.target.has("avx512vnni") or (code.target.has("avxvnni") and lanes == 8):
            name = f"x86.avx512.vpdpbusd.{32 * lanes}"
            return code.intrinsic(name, vector(I32, lanes), total, unsigned, signed)
        if code.target.has("i8mm"):
            name = "aarch64.neon.usdot.v4i32.v16i8"
            return code.intrinsic(name, vector(I32, lanes), total, unsigned.view(I8), signed.view(I8))
        x, y = unsigned.view(I16), signed.view(I16)
        for left, right in ((x & 255, (y << 8) >> 8), ((x >> 8) & 255, y >> 8)):
            products = left.to(I32) * right.to(I32)  # LLVM recognises this as a 16-bit dot product
            total += products.shuffle(range(0, 2 * lanes, 2)) + products.shuffle(range(1, 2 * lanes, 2))
        return total

    return _by_register(in_one_register, total, unsigned, signed)
