"""Steer angles, and vectors between the body's axes and a steered wheel's."""

from typing import NamedTuple

from tirefmu.physics.maths import Value, atan, atan2, cos, sin, sqrt, where


class Angle(NamedTuple):
    """An angle with its cosine and sine, so that they are computed once."""

    radians: Value
    cos: Value
    sin: Value

    @classmethod
    def of(cls, radians: Value) -> "Angle":
        return cls(radians, cos(radians), sin(radians))

    def __neg__(self) -> "Angle":
        return Angle(-self.radians, self.cos, -self.sin)

    def plus(self, other: "Angle") -> "Angle":
        return Angle(self.radians + other.radians, *rotated(self.cos, self.sin, other))


def rotated(x: Value, y: Value, by: Angle) -> tuple[Value, Value]:
    """The vector turned to the left. By a steer angle, this takes it from the wheel's axes to the body's."""
    return x * by.cos - y * by.sin, x * by.sin + y * by.cos


def direction(x: Value, y: Value) -> Value:
    """The vector's angle to the left of the x axis. Where it points forward, atan is the cheaper way to it."""
    return where(x > 0, atan(y / x), atan2(y, x))


def ackermann_angle(centre: Angle, offset: Value) -> Angle:
    """The wheel that turns about the same point as one on the centre line: cot δ = cot centre - offset.

    `offset` is its distance to the left of that line, over the wheelbase.
    """
    along = centre.cos - offset * centre.sin
    length = sqrt(along**2 + centre.sin**2)
    return Angle(direction(along, centre.sin), along / length, centre.sin / length)
