"""A rigid body with a mass at each wheel that slides along a line fixed in the body, by Kane's method.

Vectors are in the body's axes, from the whole car's centre of mass at the design position. The wheels' masses keep
their design lever arms, so the mass matrix is constant. The equations conserve ½ Σ m v² exactly.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from tirefmu.physics.maths import Value, cos, sin
from tirefmu.physics.vectors import UP, Vector, total

Matrix = dict[int, dict[int, Value]]


class Attitude:
    """The body is pitched (nose down positive) from the heading's axes, and then rolled (left side up positive)."""

    def __init__(self, roll: Value, pitch: Value) -> None:
        self.sin_roll, self.cos_roll, self.sin_pitch, self.cos_pitch = sin(roll), cos(roll), sin(pitch), cos(pitch)
        self.forward = Vector(self.cos_pitch, self.sin_pitch * self.sin_roll, self.sin_pitch * self.cos_roll)
        self.left = Vector(0.0, self.cos_roll, -self.sin_roll)
        self.up = Vector(-self.sin_pitch, self.cos_pitch * self.sin_roll, self.cos_pitch * self.cos_roll)

    def to_body(self, vector: Vector) -> Vector:
        return total((self.forward * vector.x, self.left * vector.y, self.up * vector.z))

    def to_heading(self, vector: Vector) -> Vector:
        return Vector(self.forward.dot(vector), self.left.dot(vector), self.up.dot(vector))

    def angular_velocity(self, rates: Vector) -> Vector:
        """From the rates of roll, pitch and yaw."""
        return total((Vector(x=rates.x), self.left * rates.y, self.up * rates.z))

    def rates_of_rates(self, rates: Vector, angular_acceleration: Vector) -> Vector:
        (rolling, pitching, yawing), alpha = rates, angular_acceleration
        upward = alpha.y * self.sin_roll + alpha.z * self.cos_roll
        yaw = (upward + pitching * (rolling + yawing * self.sin_pitch)) / self.cos_pitch
        roll = alpha.x + yaw * self.sin_pitch + yawing * pitching * self.cos_pitch
        return Vector(roll, self.left.dot(alpha) - rolling * yawing * self.cos_pitch, yaw)


class Inertia(NamedTuple):
    """The rows of a tensor."""

    x: Vector
    y: Vector
    z: Vector

    def times(self, vector: Vector) -> Vector:
        return Vector(*(row.dot(vector) for row in self))


def inertia_of_points(points: Sequence[tuple[Value, Vector]]) -> Inertia:
    """Of masses at places."""
    axes = (Vector(x=1.0), Vector(y=1.0), UP)
    return Inertia(*(total(place.cross(axis.cross(place)) * mass for mass, place in points) for axis in axes))


class Slider(NamedTuple):
    mass: Value
    place: Vector
    direction: Vector
    """Its shift for a unit of travel."""
    speed: Value
    force: Value
    """All that drives its travel: the road's share, less the springs'."""

    @property
    def levers(self) -> list[Value]:
        """How far each of the body's three shifts and three turns carries it along its line."""
        return [*self.direction, *self.place.cross(self.direction)]

    @property
    def share(self) -> Value:
        return 1 / self.direction.dot(self.direction)

    def surplus(self, omega: Vector) -> Value:
        return self.force - self.mass * omega.cross(omega.cross(self.place)).dot(self.direction)

    def sideways_force(self, omega: Vector) -> Vector:
        """What it takes to turn the sliding momentum with the body."""
        return omega.cross(self.direction * (self.mass * self.speed))


def mass_matrix(mass: Value, inertia: Inertia, sliders: Sequence[Slider]) -> Matrix:
    """For the three shifts and then the three turns, with the wheels free to slide."""
    matrix: Matrix = {i: {i: mass} for i in range(3)} | {i: dict(enumerate(row, 3)) for i, row in enumerate(inertia, 3)}
    for slider in sliders:
        for (i, a), (j, b) in product(enumerate(slider.levers), repeat=2):
            matrix[i][j] = matrix[i].get(j, 0.0) - slider.mass * slider.share * (a * b)
    return matrix


def driving_forces(force: Vector, moment: Vector, omega: Vector, sliders: Sequence[Slider]) -> dict[int, Value]:
    """What `mass_matrix` times the accelerations equals, without gravity. `moment` includes the gyroscopic one."""
    force -= total(slider.sideways_force(omega) for slider in sliders)
    moment -= total(slider.place.cross(slider.sideways_force(omega)) for slider in sliders)
    forces = dict(enumerate((*force, *moment)))
    for slider in sliders:
        for i, lever in enumerate(slider.levers):
            forces[i] -= lever * (slider.share * slider.surplus(omega))
    return forces


def sliding_acceleration(slider: Slider, omega: Vector, accelerations: Sequence[Value]) -> Value:
    carried = sum(lever * acceleration for lever, acceleration in zip(slider.levers, accelerations, strict=True))
    return slider.share * (slider.surplus(omega) / slider.mass - carried)
