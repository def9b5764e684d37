"""An axle's differential: what couples its two wheels."""

from tirefmu.physics.maths import Value


def locking_torque(left_speed: Value, right_speed: Value, damping: Value) -> Value:
    """The torque that passes from the left wheel to the right one."""
    return damping * (left_speed - right_speed)


def with_driveline(left: Value, right: Value, wheel_inertia: Value, driveline_inertia: Value) -> tuple[Value, Value]:
    """The wheels' accelerations, from those that they would have alone. The driveline turns at their mean speed."""
    held_back = driveline_inertia / (2 * wheel_inertia + driveline_inertia) / 2 * (left + right)
    return left - held_back, right - held_back
