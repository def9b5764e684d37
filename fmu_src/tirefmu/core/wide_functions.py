"""atan, sin, cos, tan and exp as plain arithmetic, so that four lanes can run at once. Each is good to about 1e-15."""

import math
from collections.abc import Callable
from fractions import Fraction

import casadi

from tirefmu.physics.maths import Value, absolute, clamp, where

# Each constant in two parts, of which the first is short enough to multiply a whole number exactly.
PI_HEAD, PI_TAIL = 3.141592651605606, 1.984187159361081e-09
LN2_HEAD, LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10


def atan(x: Value) -> Value:
    """From the nearest of 0, π/4 and π/2, by the addition formula."""
    size = absolute(x)
    is_small, is_large = size < math.sqrt(2) - 1, size > math.sqrt(2) + 1
    t = where(is_small, size, where(is_large, -1.0, size - 1)) / where(is_small, 1.0, where(is_large, size, size + 1))
    series = _series(lambda n: Fraction((-1) ** (n + 1), 2 * n + 3), t * t, 0.0, 0.172, terms=10)
    angle = where(is_small, 0.0, where(is_large, math.pi / 2, math.pi / 4)) + (t + t * (t * t) * series)
    return where(x < 0, -angle, angle)


def sin(x: Value) -> Value:
    r, sign = _within_a_quarter_turn(x)
    series = _series(lambda n: Fraction((-1) ** (n + 1), math.factorial(2 * n + 3)), r * r, 0.0, 2.468, terms=8)
    return sign * r + sign * r * (r * r) * series


def cos(x: Value) -> Value:
    r, sign = _within_a_quarter_turn(x)
    series = _series(lambda n: Fraction((-1) ** (n + 1), math.factorial(2 * n + 2)), r * r, 0.0, 2.468, terms=8)
    return sign + sign * (r * r) * series


def tan(x: Value) -> Value:
    return sin(x) / cos(x)


def exp(x: Value) -> Value:
    x = clamp(x, -708.0, 709.0)
    doublings = casadi.floor(x * (1 / math.log(2)) + 0.5)
    r = x - doublings * LN2_HEAD - doublings * LN2_TAIL
    series = _series(lambda n: Fraction(1, math.factorial(n + 1)), r, -0.347, 0.347, terms=11)
    return (1 + r * series) * casadi.power(2, doublings)


FUNCTIONS = {"atan": atan, "sin": sin, "cos": cos, "tan": tan, "exp": exp}


def _within_a_quarter_turn(x: Value) -> tuple[Value, Value]:
    half_turns = casadi.floor(x * (1 / math.pi) + 0.5)
    is_even = casadi.floor(half_turns * 0.5) == half_turns * 0.5
    return x - half_turns * PI_HEAD - half_turns * PI_TAIL, where(is_even, 1.0, -1.0)


def _series(coefficient: Callable[[int], Fraction], x: Value, lowest: float, highest: float, terms: int) -> Value:
    """A power series, cut to `terms` with the least error over the range (Chebyshev economization)."""
    coefficients = [coefficient(n) for n in range(2 * terms + 4)]
    middle, reach = Fraction(highest + lowest) / 2, Fraction(highest - lowest) / 2
    chebyshev = [[Fraction(1)], [-middle / reach, 1 / reach]]
    while len(chebyshev) < len(coefficients):
        zero = Fraction(0)
        shifted = zip([zero, *chebyshev[-1]], [*chebyshev[-1], zero], [*chebyshev[-2], zero, zero], strict=True)
        chebyshev.append([2 * (up - middle * same) / reach - before for up, same, before in shifted])
    for polynomial in reversed(chebyshev[terms:]):
        share = coefficients[-1] / polynomial[-1]
        coefficients = [c - share * p for c, p in zip(coefficients[:-1], polynomial, strict=False)]

    # Estrin's scheme: pairs, then pairs of pairs, which need not wait for each other as Horner's terms do.
    values: list[Value] = [float(c) for c in coefficients]
    while len(values) > 1:
        values = [values[n] + values[n + 1] * x if n + 1 < len(values) else values[n] for n in range(0, len(values), 2)]
        x = x * x
    return values[0]
