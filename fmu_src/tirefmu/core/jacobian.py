"""The Jacobian of traced equations, for the integrator."""

from collections.abc import Container, Sequence

import casadi

from tirefmu.core.linear import Row, combination
from tirefmu.physics.maths import Junction

DRIFT = -1
"""The key of one more unknown, the time, whose column stands for all the states that are not stiff."""


def jacobian(
    expressions: Row, x: Row, rates: Row, stiff: Container[int], junctions: Sequence[Junction]
) -> dict[int, Row]:
    """Rows of the entries that are not zero, by the chain rule through the junctions."""
    cut = {DRIFT - 1 - n: junction for n, junction in enumerate(junctions)}
    directions = {i: [(state, 1.0)] for i, state in x.items() if i in stiff}
    if len(directions) < len(x):
        directions[DRIFT] = [(state, rates[i]) for i, state in x.items() if i not in stiff]
    total: dict[int, Row] = {j: {j: casadi.SX(1)} for j in directions}
    directions |= {key: [(junction.symbol, 1.0)] for key, junction in cut.items()}

    # Forward mode, unlike reverse, keeps NaN inside the branches that are not taken.
    results = {key: junction.value for key, junction in cut.items()} | expressions
    stacked = casadi.vertcat(*results.values())
    direct: dict[int, Row] = {i: {} for i in results}
    for j, direction in directions.items():
        moved, seeds = (casadi.SX(casadi.vertcat(*column)) for column in zip(*direction, strict=True))
        column = casadi.densify(casadi.forward([stacked], [moved], [[seeds]])[0][0])
        for i, entry in zip(results, casadi.vertsplit(column), strict=True):
            if not entry.is_zero():
                direct[i][j] = entry
    for key in cut:
        total[key] = combination(direct[key], total)
    return {i: combination(direct[i], total) for i in expressions} | ({DRIFT: {}} if DRIFT in directions else {})
