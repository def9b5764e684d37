"""One attempt at a sub-step of a stiff system x' = f(x), written once and traced with the model.

The method is linearly implicit, with J = ∂f/∂x at the start and W = (1 - γ h J)⁻¹:

    k1 = W f      k2 = W k1      k3 = W k2      x1 = x + h (a1 k1 + a2 k2 + a3 k3)

It is L-stable, of third order for linear equations and of second order otherwise, and it keeps linear invariants
such as momentum. It needs f only at the two ends, and the far end is where the outputs are wanted anyway.
The error has two parts: what W leaves of the linear solution, and how far f(x1) is from its linear prediction.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import casadi

from tirefmu.core.linear import Row, SparseLU, dot
from tirefmu.core.variables import Output, State
from tirefmu.physics.maths import Value, absolute, all_of, ceil, maximum, sqrt, where

GAMMA = 0.435866521508459  # the root of 6γ³ - 18γ² + 9γ - 1 that makes the method A-stable
A1 = GAMMA
A3 = 1 / (2 * GAMMA) - 2 + GAMMA
A2 = 1 - A1 - A3
LINEAR_ERROR = 0.5
"""Scales W (k1 - 2 k2 + k3) to the true error for a decaying mode of any speed."""

SMALLEST_PIVOT = 0.3
"""A pivot of 1 - γ h J under this means that a growing mode outruns the step, and W would damp it."""

MOST_GROWTH, MOST_SHRINKING, SAFETY = 4.1, 0.1, 0.85


class Attempt(NamedTuple):
    states: Row
    integrals: Row
    """Of the mean outputs, over the sub-step."""
    error_squared: Value
    """At most 1 where the tolerances are met."""


def substep_length(remaining: Value, proposal: Value) -> Value:
    """Equal pieces of what remains, none much longer than `proposal`."""
    return where(proposal >= remaining, remaining, remaining / ceil(remaining / proposal - 1e-6))


def next_proposal(proposal: Value, h: Value, error_squared: Value) -> Value:
    fourth_root = sqrt(sqrt(error_squared))
    cube_root_of_error = sqrt(fourth_root * sqrt(fourth_root))  # near enough, and much cheaper than a power
    return where(
        error_squared < (SAFETY / MOST_GROWTH) ** (16 / 3),
        maximum(proposal, MOST_GROWTH * h),
        h * where(cube_root_of_error < SAFETY / MOST_SHRINKING, SAFETY / cube_root_of_error, MOST_SHRINKING),
    )


def attempt(
    x: Row,
    f: Row,
    means: Row,
    h: Value,
    step: Value,
    declarations: Mapping[int, State | Output],
    at: Callable[[Row], tuple[Row, Row]],
) -> Attempt:
    """Advance the states `x`, whose rates are `f`, by `h`. `at` gives `f` and `means` at other states."""
    J = _jacobian(f | means, x)
    g = 1 / (GAMMA * h)
    # (g - J)⁻¹ is W/g, so u_n = k_n/gⁿ. The powers of g go into the weights, which all states share.
    lu = SparseLU({i: {j: -entry for j, entry in J[i].items()} | {i: g - J[i].get(i, 0.0)} for i in x})
    u1 = lu.solve(f)
    u2 = lu.solve(u1)
    u3 = lu.solve(u2)

    def combine(w1: float, w2: float, w3: float, scale: Value) -> Row:
        c1, c2, c3 = w1 * scale * g, w2 * scale * g**2, w3 * scale * g**2 * g
        return {i: c1 * u1[i] + c2 * u2[i] + c3 * u3[i] for i in x}

    change = combine(A1, A2, A3, h)
    x1 = {i: x[i] + change[i] for i in x}
    f1, means1 = at(x1)

    # The integral of x - x(0) for which J × it = change - h f, so that means balance the change of momentum exactly.
    swept = combine(1.0, A2 + A3, A3, GAMMA * h**2)
    integrals = {i: h * mean + dot(J[i], swept) for i, mean in means.items()}

    # f1 - f - J change is the nonlinear remainder. As J k_n = g (k_n - k_(n-1)), it needs no product with J.
    linear = combine(
        3 * LINEAR_ERROR - (A1 - A2) / GAMMA, -6 * LINEAR_ERROR - (A2 - A3) / GAMMA, 3 * LINEAR_ERROR - A3 / GAMMA, 1.0
    )
    errors = lu.solve({i: f1[i] + linear[i] for i in x})
    error_squared = 0.0
    for i, declaration in declarations.items():
        if isinstance(declaration, State) and i in x:
            tolerance = 3 * GAMMA * declaration.within + 3 * GAMMA * declaration.relative * absolute(x[i])
            error_squared += (errors[i] / tolerance) ** 2
        elif i in means and declaration.within:
            remainder = means1[i] - means[i] - dot(J[i], change)
            error_squared += (remainder * (h / step / (3 * declaration.within))) ** 2

    trusted = all_of(*(pivot > SMALLEST_PIVOT * g for pivot in lu.pivots if not casadi.is_equal(pivot, g)))
    return Attempt(x1, integrals, where(trusted, error_squared, maximum(error_squared, 100.0)))


def _jacobian(expressions: Row, states: Row) -> dict[int, Row]:
    """Rows of the entries that are not zero. Forward mode, unlike reverse, keeps NaN inside untaken branches."""
    stacked = casadi.vertcat(*expressions.values())
    rows: dict[int, Row] = {i: {} for i in expressions}
    for j, state in states.items():
        column = casadi.forward([stacked], [state], [[casadi.SX(1)]])[0][0]
        for i, entry in zip(expressions, casadi.vertsplit(casadi.densify(column)), strict=True):
            if not entry.is_zero():
                rows[i][j] = entry
    return rows
