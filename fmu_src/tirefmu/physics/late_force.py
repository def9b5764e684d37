"""A tire in another FMU answers to a slip angle that is up to two steps old. The body can make up the difference."""

from typing import NamedTuple

from tirefmu.physics.maths import Value, absolute, clamp, maximum, tanh, where

NEAREST_TO_THE_PEAK = 0.98


class LateForce(NamedTuple):
    """A lateral force, and the tire's curve around it."""

    force: Value
    slip_angle: Value
    stiffness: Value
    grip: Value


def caught_up(late: LateForce, slip_angle: Value) -> Value:
    """The force at the present slip angle, on the curve peak × tanh that has the late force and its slope."""
    peak = maximum(late.grip, absolute(late.force) / NEAREST_TO_THE_PEAK)
    used = late.force / peak
    added = tanh(maximum(late.stiffness, 0.0) * (late.slip_angle - slip_angle) / (peak * (1 - used**2)))
    return peak * (used + added) / (1 + used * added)  # the addition formula of tanh


def sustained(change: Value, change_before: Value) -> Value:
    """As much of a change as there also was in the step before: all of a ramp, and none of a jump."""
    return where(change * change_before > 0, clamp(change, -absolute(change_before), absolute(change_before)), 0.0)
