"""A bound on the work of a step, for real time.

Error control can take dozens of attempts to find a kink, such as a brake that takes hold. So where a model names a
`shortest_substep` that follows its fastest motion, error control has a budget of attempts. Once that is spent, a
sub-step of that length passes whatever its error. If it is 0.1 ms, a step of 1 ms takes at most 10 + 10 attempts.
"""

from typing import Any, NamedTuple

from tirefmu.core.integrator import STRETCH
from tirefmu.physics.maths import Value, all_of, maximum, where

ATTEMPTS_A_MILLISECOND = 10
"""A shorter communication step has as many."""

FEW = 16
"""What is left of a step is taken in shortest sub-steps if this many will do. Trying longer ones could cost more."""


class Floor(NamedTuple):
    length: Value
    """At which a sub-step passes. It is 0 within the budget."""

    def proposal(self, wanted: Value, remaining: Value) -> Value:
        least = self.length / STRETCH
        return where(remaining <= FEW * self.length, least, maximum(wanted, least))

    def passes(self, h: Value) -> Value:
        return h <= self.length * (1 + 1e-5)


def shortest_substep(model: Any) -> Value:
    """0 for a user's subclass that has its own equations and names none: it may move faster than its base."""

    def packages_defining(method: str) -> set[str]:
        owners = (base for base in type(model).__mro__ if method in vars(base))
        return {vars(owner)[method].__module__.partition(".")[0] for owner in owners}

    is_known = packages_defining("equations") <= packages_defining("shortest_substep")
    return model.shortest_substep() if is_known else 0.0


def is_spent(attempts: Value, communication_step: Value, shortest_substep: Value) -> Value:
    allowed = ATTEMPTS_A_MILLISECOND * maximum(communication_step / 1e-3, 1.0)
    return all_of(shortest_substep > 0, attempts > allowed - 0.5)
