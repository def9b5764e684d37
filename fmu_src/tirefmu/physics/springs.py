"""The forces of a suspension, as they act along the wheel's travel. Each is positive when it pushes the wheel down."""

from tirefmu.physics.maths import Value, absolute, clamp, where

STOP_DEPTH = 0.01  # m


def damper(speed: Value, damping: Value, rebound_factor: Value) -> Value:
    return damping * where(speed < 0, rebound_factor, 1.0) * speed


def stops(travel: Value, bump_travel: Value, rebound_travel: Value, stiffness: Value) -> tuple[Value, Value]:
    """Progressive rubber: its force, and its rate, which grows from 0 and is `stiffness` at STOP_DEPTH."""
    depth = travel - clamp(travel, -rebound_travel, bump_travel)
    rate = stiffness / STOP_DEPTH * absolute(depth)
    return rate * depth / 2, rate


def axle_roll_stiffness(wheel_rate: Value, anti_roll_stiffness: Value, tire_stiffness: Value, track: Value) -> Value:
    """Springs and bar side by side, in series with the tires."""
    suspension, tires = wheel_rate * track**2 / 2 + anti_roll_stiffness, tire_stiffness * track**2 / 2
    return suspension * tires / (suspension + tires)
