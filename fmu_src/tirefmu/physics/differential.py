"""An axle's differential: what couples its two wheels. Each function is for one wheel, given the other."""

from tirefmu.physics.maths import Value


def locking_torque(speed: Value, other_speed: Value, damping: Value) -> Value:
    """The torque that the wheel gets from the other."""
    return damping * (other_speed - speed)


def with_driveline(alone: Value, other_alone: Value, wheel_inertia: Value, driveline_inertia: Value) -> Value:
    """The wheel's acceleration, from those that the two would have alone. The driveline turns at their mean speed."""
    held_back = driveline_inertia / (2 * wheel_inertia + driveline_inertia) / 2
    return (1 - held_back) * alone - held_back * other_alone
