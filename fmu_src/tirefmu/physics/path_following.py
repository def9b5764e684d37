"""How a driver steers along a path, which near the car is an arc of a circle."""

from typing import NamedTuple

from tirefmu.physics.maths import Value, atan2, cos, sin, sqrt

YAW_RATE_GAIN = 2.0

KINEMATIC_SPEED = 10.0  # m/s
"""Well below it a car goes where its wheels point."""


class Arc(NamedTuple):
    """Through (x, y) at the heading; a positive curvature turns left, and 0 is a straight line."""

    x: Value
    y: Value
    heading: Value
    curvature: Value


def offset_and_heading(path: Arc, x: Value, y: Value) -> tuple[Value, Value]:
    """How far a point lies to the left of the arc, and the arc's heading where it is nearest."""
    dx, dy, c, s = x - path.x, y - path.y, cos(path.heading), sin(path.heading)
    along, left = c * dx + s * dy, c * dy - s * dx
    # Seen from the circle's centre, in radii. Written so, the offset stays exact as the curvature goes to 0.
    ahead, outward = path.curvature * along, 1 - path.curvature * left
    offset = (2 * left - path.curvature * (along**2 + left**2)) / (1 + sqrt(ahead**2 + outward**2))
    return offset, path.heading + atan2(ahead, outward)


def correcting_curvature(offset: Value, drift: Value, look_ahead: Value) -> Value:
    """The bend that brings the car onto the path within `look_ahead`. `drift` is the offset gained in each metre.

    From far off, the offset counts for less, so that the car heads for the path at 45°, instead of circling.
    """
    return -2 / look_ahead * (offset / sqrt(look_ahead**2 + 2 * offset**2) + drift)


def curvature_for_yaw_rate(missing_yaw_rate: Value, velocity: Value) -> Value:
    """Extra steering that makes up for understeer, and catches a car that starts to spin."""
    return YAW_RATE_GAIN * missing_yaw_rate * velocity / (velocity**2 + KINEMATIC_SPEED**2)
