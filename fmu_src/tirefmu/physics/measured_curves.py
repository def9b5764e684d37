"""Curves through measured points: cubic in slip without overshoot, and cubic in load. Values are for a unit load."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise

from tirefmu.physics.force_laws import TINY, ForceLaw, nonzero
from tirefmu.physics.maths import Value, absolute, clamp, maximum, where

STIFFNESS_SLIP = 0.005
"""The stiffness is the slope between this slip and its negative."""


def _secants(knots: Sequence[Value], values: Sequence[Value]) -> list[tuple[Value, Value]]:
    """The width and the slope of each interval."""
    return [(b - a, (end - start) / (b - a)) for (a, start), (b, end) in pairwise(zip(knots, values, strict=True))]


def monotone_slopes(knots: Sequence[Value], values: Sequence[Value]) -> list[Value]:
    """Fritsch and Butland's harmonic mean of the secants: the curve has no peak that the points do not have."""
    secants = _secants(knots, values)
    inner = [
        where(s * t > 0, 3 * (g + h) * s * t / nonzero((g + 2 * h) * t + (2 * g + h) * s), 0.0)
        for (g, s), (h, t) in pairwise(secants)
    ]
    return [secants[0][1], *inner, secants[-1][1]]


def _parabolic_slopes(knots: Sequence[Value], values: Sequence[Value]) -> list[Value]:
    secants = _secants(knots, values)
    inner = [(h * s + g * t) / (g + h) for (g, s), (h, t) in pairwise(secants)]
    first, last = secants[0][1], secants[-1][1]
    return [2 * first - inner[0], *inner, 2 * last - inner[-1]] if inner else [first, last]


def cubic(knots: Sequence[Value], points: Sequence[tuple[Value, Value]], x: Value) -> Value:
    """The Hermite curve with a value and a slope at each knot. Beyond the ends it stays level."""
    return _blend(knots, [points], [1.0], x)


def _blend(
    knots: Sequence[Value], curves: Sequence[Sequence[tuple[Value, Value]]], weights: list[Value], x: Value
) -> Value:
    def interval(first: int, last: int) -> list[Value]:
        """By bisection: the knots on either side of x, then each curve's values and slopes there."""
        if last == first + 1:
            return [knots[first], knots[last], *(n for curve in curves for n in (*curve[first], *curve[last]))]
        middle = (first + last) // 2
        is_below = x < knots[middle]
        return [where(is_below, *pair) for pair in zip(interval(first, middle), interval(middle, last), strict=True)]

    a, b, *numbers = interval(0, len(knots) - 1)
    y0, d0, y1, d1 = (sum(w * n for w, n in zip(weights, numbers[k::4], strict=True)) for k in range(4))
    t = clamp((x - a) / (b - a), 0.0, 1.0)
    return y0 + (y1 - y0) * t**2 * (3 - 2 * t) + (b - a) * t * (1 - t) * (d0 * (1 - t) - d1 * t)


def _load_weights(loads: Sequence[Value], load: Value) -> list[Value]:
    """Each measured load's share in the curve at `load`."""
    if len(loads) == 1:
        return [1.0]
    alone = ([float(i == j) for i in range(len(loads))] for j in range(len(loads)))
    return [cubic(loads, list(zip(one, _parabolic_slopes(loads, one), strict=True)), load) for one in alone]


def measured_law(
    loads: Sequence[Value],
    slips: Sequence[Value],
    table: Sequence[Value],
    load: Value,
    road_friction: Value,
    rolling: Value,
) -> ForceLaw:
    """`table` lists one load's curve after the other. Road friction scales the peak and keeps the stiffness."""
    rows = [[value / Fz for value in table[j * len(slips) : (j + 1) * len(slips)]] for j, Fz in enumerate(loads)]
    curves = [list(zip(row, monotone_slopes(slips, row), strict=True)) for row in rows]
    weights = _load_weights(loads, load)

    def on_test_road(slip: Value) -> Value:
        return _blend(slips, curves, weights, slip)

    def friction(slip: Value) -> Value:
        return road_friction * (on_test_road(slip / maximum(road_friction, TINY)) - (1 - rolling) * offset)

    def across_loads(of_curve: Callable[[list[tuple[Value, Value]]], Value]) -> Value:
        return sum(weight * of_curve(curve) for weight, curve in zip(weights, curves, strict=True))

    offset = across_loads(lambda curve: cubic(slips, curve, 0.0))
    rise = across_loads(lambda curve: cubic(slips, curve, STIFFNESS_SLIP) - cubic(slips, curve, -STIFFNESS_SLIP))
    peak = across_loads(lambda curve: reduce(maximum, (absolute(value) for value, _ in curve)))
    return ForceLaw(friction, absolute(rise) / (2 * STIFFNESS_SLIP), road_friction * peak, friction(0.0))
