"""Finding the point at which a model's fast states have settled, while its body is held at a speed.

Where the body gains speed, a settled wheel gains speed with it. With v the body's speed, x the other states and A the
Jacobian, those states follow v with the slope dx/dv = -A_xx⁻¹ A_xv, so the condition is x' = (dx/dv) v'.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import Variable
from tirefmu.studies.fmu import Array

MOST_ROUNDS, MOST_STEPS = 40, 400
FIRST_STEP, LONGEST_STEP = 1e-4, 1e6  # s
ROUGH, FINE = 1e3, 1e-5
"""In units of each state's own tolerance: the error allowed on the way, and the movement that counts as none."""


class Point(NamedTuple):
    """Everything is indexed by slot."""

    values: Array
    jacobian: Array
    rates: Array
    """At a state's slot, its rate."""
    rate_jacobian: Array


def trimmed(
    at: Callable[[Array], Point], start: Array, states: list[Variable], body: Variable | None, trim: list[Variable]
) -> Point:
    """Settle `states`, and change the inputs in `trim` by equal amounts until the rate of `body` is 0."""
    x, u = [state.slot for state in states], [variable.slot for variable in trim]
    point = at(start)
    if body is None:
        return _settled(at, point, states, np.eye(len(start))[x])
    v = body.slot
    for _ in range(MOST_ROUNDS):
        before, A = point, point.rate_jacobian
        condition = np.eye(len(start))[x]
        condition[:, v] = np.linalg.lstsq(A[np.ix_(x, x)], A[x, v])[0]
        point = _settled(at, point, states, condition)
        steady = not trim or abs(point.rates[v]) < 1e-10
        if steady and np.all(abs(point.values - before.values)[x] <= FINE * _tolerances(states, point)):
            return point
        if not steady:
            A, b = point.rate_jacobian, point.rate_jacobian[:, u].sum(axis=1)
            gain = b[v] - A[v, x] @ np.linalg.lstsq(condition @ A[:, x], condition @ b)[0]
            if abs(gain) < 1e-12:
                break
            values = point.values.copy()
            values[u] -= point.rates[v] / gain
            point = at(values)
    names = " and ".join(variable.name for variable in trim)
    raise ModelError(f"no value of {names} holds this speed" if trim else "the states do not settle at these inputs")


def _settled(at: Callable[[Array], Point], point: Point, states: list[Variable], condition: Array) -> Point:
    """Where `condition @ rates` is 0. Implicit Euler steps follow the motion, so they end on the side of the tire's
    peak that a run would; as they lengthen they turn into Newton's method."""
    x, h = [state.slot for state in states], FIRST_STEP
    for _ in range(MOST_STEPS):
        A, residual = condition @ point.rate_jacobian[:, x], condition @ point.rates
        h = min(h, 0.5 / max([*np.linalg.eigvals(A).real, 0.5 / LONGEST_STEP]))
        inverse = np.linalg.inv(np.eye(len(x)) / h - A)
        change, values = inverse @ residual, point.values.copy()
        values[x] += change
        tolerances = _tolerances(states, point)
        if h >= 1 and np.all(abs(change) <= FINE * tolerances):
            return at(values)
        moved = at(values)
        error = inverse @ (condition @ moved.rates - residual - A @ change)
        point, h = (moved, 4 * h) if np.all(abs(error) <= ROUGH * tolerances) else (point, h / 3)
    worst = states[np.argmax(abs(residual) / tolerances)]
    raise ModelError(f"{worst.name} does not settle at these inputs; is a torque more than its tire can take?")


def _tolerances(states: list[Variable], point: Point) -> Array:
    return np.array([s.declaration.within + s.declaration.relative * abs(point.values[s.slot]) for s in states])
