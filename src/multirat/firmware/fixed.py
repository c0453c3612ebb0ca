"""Real numbers as the integers that the C module works in."""

import math

LIMIT = 2**30  # no amount passes this, so three add up within 32 bits
MANTISSA_BITS, MOST_SHIFT = 26, 63
QUICK_BITS = 16  # `scaled` is quicker with a mantissa this short
FUZZ = 1e-13  # a product that is whole but for floating-point rounding stays whole


def up(value: float) -> int:
    return min(math.ceil(min(value, LIMIT) * (1 - FUZZ)), LIMIT)


def down(value: float) -> int:
    return min(math.floor(min(value, LIMIT) * (1 + FUZZ)), LIMIT)


def factor(value: float, round_up: bool = True, bits: int = MANTISSA_BITS) -> str:
    """A constant for `scaled`: a mantissa and a right shift. Costs round up, and divisors down."""
    if value <= 0:
        return "FACTOR(0, 0)"
    shift = min(max(bits - 1 - math.frexp(value)[1], 0), MOST_SHIFT)
    mantissa = min((up if round_up else down)(value * 2.0**shift), 2**MANTISSA_BITS - 1)
    while shift and not mantissa % 2:
        mantissa, shift = mantissa // 2, shift - 1
    return f"FACTOR({mantissa}, {shift})"
