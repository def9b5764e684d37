"""One attempt at a sub-step of a stiff system x' = f(x), written once and traced with the model.

The method is linearly implicit, with J = ∂f/∂x at the start and W = (1 - γ h J)⁻¹:

    k1 = W f      k2 = W k1      k3 = W k2      k4 = W k3      x1 = x + h (a1 k1 + a2 k2 + a3 k3 + a4 k4)

It is L-stable, of second order, and keeps linear invariants such as momentum. Its two free numbers are chosen so that
it follows a decaying mode of any speed to within 1 % of its amplitude: a wheel's answer to a new torque takes one
sub-step. It needs f only at the two ends, and the far end is where the outputs are wanted anyway.
The error has two parts: what W leaves of the linear solution, and how far f(x1) is from its linear prediction.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import casadi

from tirefmu.core.jacobian import DRIFT
from tirefmu.core.linear import Row, SparseLU, dot
from tirefmu.core.variables import Output, State
from tirefmu.physics.maths import Value, absolute, all_of, ceil, maximum, sqrt, where

GAMMA, A4 = 0.34, -0.6
A3 = 1 / (2 * GAMMA) - 2 + GAMMA - 2 * A4
WEIGHTS = (GAMMA, 1 - GAMMA - A3 - A4, A3, A4)

LINEAR_ERROR = tuple(0.375 * weight for weight in (-0.2, 1.4, -2.2, 1.0))
"""h W times this sum of the k is close to the true error, for a decaying mode of any speed."""

SMALLEST_PIVOT = 0.3
"""A pivot of 1 - γ h J under this means that a growing mode outruns the step, and W would damp it."""

NEARLY_LINEAR = 0.06
"""An error, as a share of its state's change. A sub-step that runs into a force's peak errs by three times as much."""

RELATIVE_IN_A_MEAN = 2e-3
MOST_GROWTH, MOST_SHRINKING, SAFETY = 4.1, 0.1, 0.85

SURELY_STABLE, QUIET = 0.45, 1e-4
"""An error, as a share of the change, up to which an explicit state is stable; and a share of its tolerance."""

STRETCH = 1.1
"""A sub-step may be this much longer than proposed, to save one. Under 1/SAFETY, so that a retry is shorter."""


class Substep(NamedTuple):
    length: Value
    left_after: Value
    """Of the communication step."""
    communication_step: Value


class Finish(NamedTuple):
    states: Row
    error_squared: Value
    """At most 1 where the tolerances are met."""
    unrest_squared: Value
    """Over 1 where the sub-step is too long for the states that are not stiff to come to rest."""


def substep_length(remaining: Value, proposal: Value) -> Value:
    """Equal pieces of what remains, none much longer than `proposal`."""
    longest = STRETCH * proposal
    return where(longest >= remaining, remaining, remaining / ceil(remaining / longest - 1e-6))


def next_proposal(proposal: Value, h: Value, error_squared: Value) -> Value:
    fourth_root = sqrt(sqrt(error_squared))
    cube_root_of_error = sqrt(fourth_root * sqrt(fourth_root))  # near enough, and much cheaper than a power
    return where(
        error_squared < (SAFETY / MOST_GROWTH) ** (16 / 3),
        maximum(proposal, MOST_GROWTH * h),
        h * where(cube_root_of_error < SAFETY / MOST_SHRINKING, SAFETY / cube_root_of_error, MOST_SHRINKING),
    )


class Attempt:
    """Advances `x`, whose rates are `f`. `J` has their rows, and those of the outputs that are `means`."""

    def __init__(
        self,
        x: Row,
        f: Row,
        means: Row,
        J: Mapping[int, Row],
        substep: Substep,
        declarations: Mapping[int, State | Output],
    ) -> None:
        self._x, self._means, self._J, self._substep, self._declarations = x, means, J, substep, declarations
        if DRIFT in J:
            f = f | {DRIFT: casadi.SX(1)}
        g = self._g = 1 / (GAMMA * substep.length)
        matrix = {i: {j: -entry for j, entry in J[i].items()} | {i: g - J[i].get(i, 0.0)} for i in f}
        self._lu = SparseLU(matrix, declarations)
        # (g - J)⁻¹ is W/g, so u_n = k_n/gⁿ. The powers of g go into the weights, which all states share.
        self._u, self._powers = [self._lu.solve(f)], [g]
        for _ in WEIGHTS[1:]:
            self._u.append(self._lu.solve(self._u[-1]))
            self._powers.append(self._powers[-1] * g)
        self._change = self._sum_of_k(WEIGHTS, substep.length)
        self.states = {i: x[i] + self._change[i] for i in x}

    def integrals(self) -> Row:
        """Of the means, over the sub-step. They balance the change of momentum exactly."""
        h = self._substep.length
        # This is the integral of x - x(0) for which J × it = change - h f.
        swept = self._sum_of_k([sum(WEIGHTS[n:]) for n in range(len(WEIGHTS))], GAMMA * h**2)
        return {i: h * mean + dot(self._J[i], swept) for i, mean in self._means.items()}

    def finish(self, at_end: Row, stiff: Container[int]) -> Finish:
        """From the rates and the means at `states`."""
        # The error is h W (linear part + (f1 - f - J change)/3). J k_n is g (k_n - k_(n-1)), so J is not needed.
        steps_down = [a - following for a, following in zip(WEIGHTS, (*WEIGHTS[1:], 0.0), strict=True)]
        linear = self._sum_of_k([3 * e - down / GAMMA for e, down in zip(LINEAR_ERROR, steps_down, strict=True)], 1.0)
        errors = self._lu.solve(dict.fromkeys(linear, 0.0) | {i: at_end[i] + linear[i] for i in self._x})  # times 3γ

        shares = [*self._state_errors(errors), *self._mean_errors(at_end)]
        total, g = sum_in_pairs([share**2 for share in shares]), self._g
        trusted = all_of(*(pivot > SMALLEST_PIVOT * g for pivot in self._lu.pivots if not casadi.is_equal(pivot, g)))
        # States that are not stiff take their error as a third-order term. Without it, an oscillation would grow.
        third_order = {i: errors[i] / (3 * GAMMA) for i in self.states if i not in stiff}
        states = self.states | {i: self.states[i] + term for i, term in third_order.items()}
        return Finish(states, where(trusted, total, maximum(total, 100.0)), self._unrest_squared(third_order))

    def _unrest_squared(self, errors: Row) -> Value:
        """Tolerances alone would lengthen sub-steps until a fast mode shakes at their size, for ever."""
        scales = {i: 1 / cast(State, self._declarations[i]).within for i in errors}
        error = sum_in_pairs([(scales[i] * errors[i]) ** 2 for i in errors])
        change = sum_in_pairs([(scales[i] * (self._change[i] + errors[i])) ** 2 for i in errors])
        return error / (SURELY_STABLE**2 * change + QUIET**2)

    def _state_errors(self, errors: Row) -> Iterator[Value]:
        damped = self._lu.solve(errors)
        for i, value in self._x.items():
            state = cast(State, self._declarations[i])
            # What the next sub-step will damp is forgiven, while the state is close to linear.
            nearly_linear = absolute(errors[i]) < 3 * GAMMA * NEARLY_LINEAR * absolute(self._change[i])
            forgiven = where(nearly_linear, self._g * damped[i], errors[i])
            error = where(self._substep.left_after > 0, forgiven, errors[i])
            yield error / (3 * GAMMA * state.within + 3 * GAMMA * state.relative * absolute(value))

    def _mean_errors(self, at_end: Row) -> Iterator[Value]:
        share_of_step = self._substep.length / self._substep.communication_step
        for i, mean in self._means.items():
            if within := self._declarations[i].within:
                remainder = at_end[i] - mean - dot(self._J[i], self._change)
                yield remainder * (share_of_step / 3) / (within + RELATIVE_IN_A_MEAN * absolute(mean))

    def _sum_of_k(self, weights: Sequence[float], scale: Value) -> Row:
        factors = [weight * scale * power for weight, power in zip(weights, self._powers, strict=True)]
        return {i: sum(factor * u[i] for factor, u in zip(factors, self._u, strict=True)) for i in self._u[0]}


def sum_in_pairs(terms: Sequence[Value]) -> Value:
    """A sum whose additions need not wait for each other."""
    half = len(terms) // 2
    return sum_in_pairs(terms[:half]) + sum_in_pairs(terms[half:]) if half else casadi.SX(sum(terms))
