"""Vectors in space, whose components may be numbers, arrays or traced symbols."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

from tirefmu.physics.maths import Value


@dataclass(frozen=True)
class Vector:
    x: Value = 0.0
    y: Value = 0.0
    z: Value = 0.0

    def __iter__(self) -> Iterator[Value]:
        return iter((self.x, self.y, self.z))

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: Value) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: "Vector") -> Value:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: "Vector") -> "Vector":
        x, y, z = other
        return Vector(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    def mirrored(self, side: Value) -> "Vector":
        """A position, velocity or force. `side` is 1 to keep it, and -1 for its image in the centre plane."""
        return Vector(self.x, side * self.y, self.z)

    def mirrored_turn(self, side: Value) -> "Vector":
        """The same for an angular velocity or a moment."""
        return Vector(side * self.x, self.y, side * self.z)


UP = Vector(z=1.0)


def total(vectors: Iterable[Vector]) -> Vector:
    return reduce(Vector.__add__, vectors)
