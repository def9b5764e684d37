"""Arithmetic that works alike on numbers, NumPy arrays and traced symbols.

Equations are traced once and then compiled, so they cannot use `if`, `max` or `math.sin` on a variable.
They use `where`, `maximum` and `sin` from here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import casadi
import numpy as np

Value: TypeAlias = Any
"""A float, a NumPy array or a traced symbol."""


def _is_traced(*values: Value) -> bool:
    return any(isinstance(value, casadi.SX) for value in values)


def _is_known(condition: Value) -> bool:
    return isinstance(condition, bool | np.bool_)


def _elementwise(traced: Callable[..., Value], numeric: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: traced(*values) if _is_traced(*values) else numeric(*values)


absolute = _elementwise(casadi.fabs, np.abs)
asin = _elementwise(casadi.asin, np.arcsin)
atan = _elementwise(casadi.atan, np.arctan)
atan2 = _elementwise(casadi.atan2, np.arctan2)
ceil = _elementwise(casadi.ceil, np.ceil)
cos = _elementwise(casadi.cos, np.cos)
exp = _elementwise(casadi.exp, np.exp)
log = _elementwise(casadi.log, np.log)
negation = _elementwise(casadi.logic_not, np.logical_not)
power = _elementwise(casadi.power, np.power)
sin = _elementwise(casadi.sin, np.sin)
sqrt = _elementwise(casadi.sqrt, np.sqrt)
tan = _elementwise(casadi.tan, np.tan)
tanh = _elementwise(casadi.tanh, np.tanh)


def where(condition: Value, then: Value, otherwise: Value) -> Value:
    """`then` if `condition` holds, else `otherwise`. A native FMU computes only the side that it takes."""
    if _is_known(condition):
        return then if condition else otherwise
    if _is_traced(condition):
        return casadi.if_else(condition, then, otherwise)
    return np.where(condition, then, otherwise)


def choose(choice: Value, *options: Value) -> Value:
    """The option whose number, counted from 1, is `choice`."""
    chosen = options[-1]
    for number in range(len(options) - 1, 0, -1):
        chosen = where(choice == number, options[number - 1], chosen)
    return chosen


def all_of(*conditions: Value) -> Value:
    unknown = [condition for condition in conditions if not _is_known(condition)]
    holds = all(condition for condition in conditions if _is_known(condition))
    return reduce(_elementwise(casadi.logic_and, np.logical_and), unknown) if holds and unknown else holds


def any_of(*conditions: Value) -> Value:
    unknown = [condition for condition in conditions if not _is_known(condition)]
    holds = any(condition for condition in conditions if _is_known(condition))
    return reduce(_elementwise(casadi.logic_or, np.logical_or), unknown) if unknown and not holds else holds


class Junction(NamedTuple):
    symbol: Value
    value: Value


class Marks(NamedTuple):
    """What `usually` and `junction` were given during one trace."""

    assume_the_usual: bool
    conditions: list[Value]
    junctions: list[Junction]


_marks: ContextVar[Marks | None] = ContextVar("marks", default=None)


def usually(condition: Value) -> Value:
    """`condition`, marked as true in ordinary running. It changes no result.

    A second, shorter step is traced with every such condition taken as true, and runs whenever they all are.
    """
    marks = _marks.get()
    if marks is None or not _is_traced(condition):
        return condition
    marks.conditions.append(condition)
    return marks.assume_the_usual or condition


def usually_zero(x: Value) -> Value:
    """`x`, marked as 0 in ordinary running."""
    return 0.0 if usually(x == 0) is True else x


def junction(x: Value) -> Value:
    """`x`, marked as a value through which many states act on much arithmetic. It changes no result.

    What follows is then differentiated once, by `x`, and not again for each of those states. `x` must be finite.
    """
    marks = _marks.get()
    if marks is None or not _is_traced(x) or x.is_leaf():
        return x
    marks.junctions.append(Junction(casadi.SX.sym("junction"), x))
    return marks.junctions[-1].symbol


@contextmanager
def following_marks(assume_the_usual: bool) -> Iterator[Marks]:
    marks = Marks(assume_the_usual, [], [])
    token = _marks.set(marks)
    try:
        yield marks
    finally:
        _marks.reset(token)


def maximum(a: Value, b: Value) -> Value:
    return where(a < b, b, a)


def minimum(a: Value, b: Value) -> Value:
    return where(b < a, b, a)


def clamp(x: Value, lowest: Value, highest: Value) -> Value:
    return minimum(maximum(x, lowest), highest)


def sign(x: Value) -> Value:
    """-1 below zero, else 1."""
    return where(x < 0, -1.0, 1.0)


def smooth_maximum(x: Value, floor: Value, width: Value) -> Value:
    """max(x, floor), with the corner rounded by a parabola over a zone of `width`, and exact outside it."""
    across = maximum((x - floor) / width + 0.5, 0.0)
    return where(usually(x >= floor + width / 2), x, floor + width * across**2 / 2)


def smooth_clamp(x: Value, lowest: Value, highest: Value, width: Value) -> Value:
    return -smooth_maximum(-smooth_maximum(x, lowest, width), -highest, width)


def near_zero(x: Value, reach: Value) -> Value:
    """A smooth weight: 1 at x = 0, falling to 0 at |x| = reach and beyond."""
    return where(usually(absolute(x) >= reach), 0.0, (1 - (x / reach) ** 2) ** 2)
