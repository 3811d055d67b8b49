"""Elementary functions as vector polynomials, good to a few units in the last place.

LLVM would call the C library once per lane. Each function here reduces its argument to a short
interval and sums a Taylor series, with as many terms as the precision needs.
"""

import math
from collections.abc import Sequence

import numpy as np

from nearkin.engine.llvm.values import F64, I32, Operand, bits_in, word_for

INF, NAN = math.inf, math.nan
# Constants in parts whose products with small integers are exact.
LN2_HIGH, LN2_LOW = 0.693359375, -2.1219444005469058e-4
PI_PARTS = (3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7)


def float_facts(x: Operand) -> np.finfo[np.floating]:
    return np.finfo(f"float{bits_in(x.element)}")


def least_safe(x: Operand) -> float:
    """The least sum of this type that cannot have lost digits to terms that underflowed."""
    return float(float_facts(x).tiny / float_facts(x).eps)


def power_of_two_below(x: Operand) -> Operand:
    """The largest power of two up to positive x, but never a subnormal one. Dividing by it is exact."""
    facts = float_facts(x)
    return (x.at_least(float(facts.tiny)).view(word_for(x.element)) & (-1 << facts.nmant)).view(x.element)


def _terms(x: Operand, in_double: int, in_single: int) -> range:
    """The terms of a series. Fewer are quicker, and lose the last digits."""
    return range(in_double if x.element == F64 else in_single)


def _polynomial(x: Operand, coefficients: Sequence[float]) -> Operand:
    total = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total.times_plus(x, coefficient)
    return total


def nearest_integer(x: Operand) -> Operand:
    """Round, with ties to even. It adds a large number, since on some CPUs `rint` is a library call."""
    large = 2.0 ** float_facts(x).nmant
    return (abs(x) < large).choose((abs(x) + large - large).call("copysign", x), x)


def floor(x: Operand) -> Operand:
    rounded = nearest_integer(x)
    return (rounded > x).choose(rounded - 1, rounded)


def _times_power_of_two(x: Operand, exponent: Operand) -> Operand:
    """x * 2**exponent, in two steps so that results near overflow and underflow are right."""
    facts = float_facts(x)
    reach = 2 * facts.maxexp - 4
    whole = exponent.at_least(-reach).at_most(reach).to(I32)
    for part in (whole >> 1, whole - (whole >> 1)):
        x = x * ((part + (facts.maxexp - 1)).to(word_for(x.element)) << facts.nmant).view(x.element)
    return x


def _small_expm1(x: Operand) -> Operand:
    """exp(x) - 1, for |x| up to ln(2) / 2."""
    return (x * x).times_plus(_polynomial(x, [1 / math.factorial(k + 2) for k in _terms(x, 12, 6)]), x)


def _reduce_by_ln2(x: Operand) -> tuple[Operand, Operand]:
    x = x.like(-2000).at_least(x.like(2000).at_most(x))  # in this order NaN passes through
    doublings = nearest_integer(x * (1 / math.log(2)))
    return doublings, doublings.times_plus(-LN2_LOW, doublings.times_plus(-LN2_HIGH, x))


def exp(x: Operand) -> Operand:
    doublings, rest = _reduce_by_ln2(x)
    return _times_power_of_two(_small_expm1(rest) + 1, doublings)


def expm1(x: Operand) -> Operand:
    doublings, rest = _reduce_by_ln2(x)
    small = _small_expm1(rest)
    return doublings.equals(0).choose(small, _times_power_of_two(small + 1, doublings) - 1)


def tanh(x: Operand) -> Operand:
    fall = expm1(abs(x) * -2)
    return (fall / (fall + 2)).call("copysign", x)


def _split(x: Operand) -> tuple[Operand, Operand]:
    """Positive x as 2**exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2)."""
    facts, word = float_facts(x), word_for(x.element)
    is_subnormal = x < float(facts.tiny)
    bits = is_subnormal.choose(x * 2.0**facts.nmant, x).view(word)
    shift = (bits - x.like(math.sqrt(0.5)).view(word)) >> facts.nmant
    exponent = (shift if x.code.target.vector_bytes == 64 else shift.to(I32)).to(x.element)
    mantissa = (bits - (shift << facts.nmant)).view(x.element)
    return is_subnormal.choose(exponent - facts.nmant, exponent), mantissa


def _small_log1p(x: Operand) -> Operand:
    """ln(1 + x) as 2 atanh(x / (2 + x)), for 1 + x between sqrt(1/2) and sqrt(2)."""
    ratio = x / (x + 2)
    square = ratio * ratio
    tail = _polynomial(square, [2 / (2 * k + 3) for k in _terms(x, 9, 4)])
    return ratio.times_plus(square.times_plus(tail, -x), x)


def _assemble_log(x: Operand, exponent: Operand, excess: Operand) -> Operand:
    result = exponent.times_plus(math.log(2), _small_log1p(excess))
    return (x > 0).choose((x < INF).choose(result, INF), x.equals(0).choose(x.like(-INF), NAN))


def log(x: Operand) -> Operand:
    exponent, mantissa = _split(x)
    return _assemble_log(x, exponent, mantissa - 1)


def log1p(x: Operand) -> Operand:
    exponent, mantissa = _split(whole := x + 1)
    return _assemble_log(whole, exponent, exponent.equals(0).choose(x, mantissa - 1))


def _leading_half(x: Operand) -> Operand:
    return (x.view(word_for(x.element)) & (-1 << (float_facts(x).nmant // 2 + 1))).view(x.element)


def _positive_power(x: Operand, high: Operand, low: Operand) -> Operand:
    """x ** (high + low) for x >= 0. `high` is short, so its product with x's exponent is exact."""
    exponent, mantissa = _split(x)
    exact = high * exponent
    rest = (high + low).times_plus(_small_log1p(mantissa - 1) * (1 / math.log(2)), low * exponent)
    doublings = nearest_integer(exact + rest)
    rest = x.like(-1).at_least(x.like(1).at_most(exact - doublings + rest))  # larger only far out of range
    result = _times_power_of_two(_small_expm1(rest * math.log(2)) + 1, doublings)
    at_the_ends = (high + low > 0).choose(x, x.equals(0).choose(INF, (x > 0).choose(0, x)))
    return ((x > 0) & (x < INF)).choose(result, at_the_ends)


def power_of_size(x: Operand, exponent: Operand) -> Operand:
    """x ** exponent, where x is known not to be negative."""
    high = _leading_half(exponent)
    return exponent.equals(0).choose(1, _positive_power(x, high, exponent - high))


def power(x: Operand, exponent: Operand) -> Operand:
    result = power_of_size(abs(x), exponent)
    is_whole = nearest_integer(exponent).equals(exponent)
    is_even = nearest_integer(exponent * 0.5).equals(exponent * 0.5)
    signed = is_even.choose(result, result.call("copysign", x))
    return is_whole.choose(signed, (x < 0).choose(NAN, result))


def root(x: Operand, degree: Operand) -> Operand:
    """x ** (1 / degree), without the error of rounding 1 / degree."""
    high, head = _leading_half(1 / degree), _leading_half(degree)
    return _positive_power(x, high, (1 - high * head - high * (degree - head)) / degree)


def _wave(angle: Operand, phase: float) -> Operand:
    """sin(angle + phase * pi), in float64 for the sake of large angles. NaN if too large even for that."""
    x = angle.to(F64)
    half_turns = nearest_integer(x * (1 / math.pi) + phase)
    for part in PI_PARTS:
        x = (half_turns - phase).times_plus(-part, x)
    square = x * x
    series = [(-1) ** (k + 1) / math.factorial(2 * k + 3) for k in range(10)]
    result = (x * square).times_plus(_polynomial(square, series), x)
    is_even = nearest_integer(half_turns * 0.5).equals(half_turns * 0.5)
    return (abs(angle) < 2.0**45).choose(is_even.choose(result, -result).to(angle.element), NAN)


def sin(x: Operand) -> Operand:
    return _wave(x, 0)


def cos(x: Operand) -> Operand:
    return _wave(x, 0.5)


def arcsin(x: Operand) -> Operand:
    size = abs(x)
    is_large = size > 0.5
    square = is_large.choose((1 - size) * 0.5, size * size)
    small = is_large.choose(square.call("sqrt"), size)
    series = [math.comb(2 * k + 2, k + 1) / 4 ** (k + 1) / (2 * k + 3) for k in _terms(x, 23, 9)]
    angle = (small * square).times_plus(_polynomial(square, series), small)
    return is_large.choose(angle.times_plus(-2, math.pi / 2), angle).call("copysign", x)
