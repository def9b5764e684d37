"""A dry friction brake that sticks."""

from tirefmu.physics.maths import Value, absolute, sign, usually, where

STOPPING_TIME = 2e-4  # s
"""A brake that can hold its wheel takes out the last of its speed with this time constant."""

SLIPPING_SPEED = 1e-3  # rad/s
"""A wheel whose speed is imposed feels the whole brake from this speed up."""


def friction_torque(capacity: Value, holding_torque: Value) -> Value:
    """The torque that would hold the wheel, or as much of it as the brake has."""
    return where(usually(absolute(holding_torque) >= capacity), capacity * sign(holding_torque), holding_torque)


def torque_to_hold_free_wheel(other_torque: Value, wheel_speed: Value, inertia: Value) -> Value:
    """It cancels every other torque, so a held wheel neither creeps nor rings."""
    return other_torque + inertia / STOPPING_TIME * wheel_speed


def torque_to_hold_driven_wheel(road_torque: Value, wheel_speed: Value, capacity: Value) -> Value:
    """At rest it takes the road's torque off the drive; any turning meets the brake's whole capacity."""
    return road_torque + 2 * capacity / SLIPPING_SPEED * wheel_speed
