"""Bounded least squares for one traced function, with exact derivatives and a weak pull toward prior values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import casadi
import numpy as np
from numpy.typing import NDArray

from tirefmu.core.extras import needing_extra
from tirefmu.physics.maths import Value

with needing_extra("fit"):
    import scipy.optimize

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Unknowns:
    prior: Array
    spread: Array
    """How far from the prior each may plausibly be."""
    lowest: Array
    highest: Array


class Problem:
    """Find the x for which model(x, point) is nearest to what was measured at each point."""

    def __init__(
        self, model: Callable[[Value, Value], Value], unknowns: Unknowns, points: Array, measured: Array
    ) -> None:
        x, point = casadi.SX.sym("x", len(unknowns.prior)), casadi.SX.sym("point", points.shape[1])
        value = casadi.SX(model(x, point))
        row = casadi.densify(casadi.vertcat(value, casadi.gradient(value, x)))
        self._values, self._rows = (_at_points(x, point, result, points) for result in (value, row))
        self._unknowns, self._measured = unknowns, measured

    def errors(self, x: Array) -> Array:
        return self._values(x)[:, 0] - self._measured

    def solve(self, start: Array, noise: float, most_steps: int) -> tuple[Array, float]:
        """The best x near `start`, and its cost. `noise` is the scatter of the measurements."""
        unknowns = self._unknowns
        first_axis = np.eye(len(start) + 1)[0]

        # A rotation of the residuals changes no step of the solver. This one turns them onto the first axis, and
        # leaves a Jacobian with one row more than there are unknowns, however many points there are.
        def residuals(x: Array) -> Any:
            pulls = (x - unknowns.prior) / unknowns.spread
            return first_axis * np.sqrt(np.sum((self.errors(x) / noise) ** 2) + np.sum(pulls**2))

        def jacobian(x: Array) -> Any:
            return self._triangle(x, noise)[:, 1:] / unknowns.spread

        bounds = (unknowns.lowest, unknowns.highest)
        enough = 0.1 / len(self._measured)  # a gain in cost that is far below what the noise can resolve
        result = scipy.optimize.least_squares(
            residuals,
            np.clip(start, *bounds),
            jacobian,
            bounds,
            x_scale=unknowns.spread,
            ftol=enough,
            max_nfev=most_steps,
        )
        return result.x, float(result.cost)

    def identified(self, x: Array, noise: float) -> NDArray[np.bool_]:
        """Which unknowns have an effect above the noise that no earlier unknown can imitate."""
        unknowns = self._unknowns
        slopes = self._rows(x)[:, 1:] * np.maximum(unknowns.spread, np.abs(x - unknowns.prior)) / noise
        products = slopes.T @ slopes
        found = np.zeros(len(x), bool)
        for index in range(len(x)):
            found[index] = products[index, index] > 1
            if found[index]:
                products -= np.outer(products[index], products[index]) / products[index, index]
        return found

    def _triangle(self, x: Array, noise: float) -> Array:
        """R in the QR factorization of [residuals, Jacobian], with the unknowns in units of their spread."""
        rows = self._rows(x)
        rows[:, 0] -= self._measured
        scale = np.r_[1, self._unknowns.spread] / noise
        pulls = np.c_[(x - self._unknowns.prior) / self._unknowns.spread, np.eye(len(x))]
        products = rows.T @ rows * np.outer(scale, scale) + pulls.T @ pulls
        products += np.diag(1e-12 * np.diag(products) + 1e-12)  # an exact fit would make it singular
        return np.linalg.cholesky(products).T


def _at_points(x: Value, point: Value, result: Value, points: Array) -> Callable[[Array], Array]:
    """A function of x that gives `result` at every point, one row each."""
    function = casadi.Function("model", [x, point], [casadi.densify(result)], {"cse": True})
    mapped = function.map("at_points", "serial", len(points), [0], [])
    buffer, run = mapped.buffer()  # CasADi's own arrays would be copied number by number
    points = np.ascontiguousarray(points)

    def evaluate(values: Array) -> Array:
        values, out = np.ascontiguousarray(values), np.empty((len(points), result.numel()))
        buffer.set_arg(0, values.data)
        buffer.set_arg(1, points.data)
        buffer.set_res(0, out.data)
        run()
        return out

    return evaluate
