"""What FullCar is made of: its four corners, where they sit, and its masses."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.variables import Input, Parameter, Part
from tirefmu.physics import sprung_body
from tirefmu.physics.maths import Value, cos, maximum, sign, sqrt, where
from tirefmu.physics.sprung_body import Inertia
from tirefmu.physics.vectors import Vector, total
from tirefmu.slaves.cornering_car import CorneringCar
from tirefmu.slaves.suspension import Seat, SteeredSuspension, Suspension
from tirefmu.slaves.turning_body import SIDES

ROLL_GYRATION, PITCH_OVER_YAW = 0.37, 0.9
"""Typical of a car's sprung body: its radius of gyration in roll over the track, and a ratio of its inertias."""


class Corner(NamedTuple):
    axle: int
    side: Value
    suspension: Any
    opposite: Any
    tire: Any
    road_height: Value


class Chassis(CorneringCar):
    """Places are in the body's axes, from the laden centre of mass at the design position."""

    road_height_left = Input("m", "Left wheel: height of the road under it", per="axles")
    road_height_right = Input("m", "Right wheel: height of the road under it", per="axles")

    sprung_roll_inertia = Parameter("kg.m2", "Of the sprung body about its own centre; 0 estimates it", at_least=0.0)
    sprung_pitch_inertia = Parameter("kg.m2", "Of the sprung body about its own centre; 0 estimates it", at_least=0.0)

    suspension_left = Part(Suspension, per="axles", parameters="suspension")
    suspension_right = Part(Suspension, per="axles", parameters="suspension")
    part_models: ClassVar = {"suspension[1]": SteeredSuspension}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.axles != 2:
            raise ModelError(f"FullCar has two axles, not {cls.axles}; HandlingCar takes more")

    @property
    def sides(self) -> dict[str, Value]:
        """±1, as data and not as constants: all four corners then do the same operations, and run side by side."""
        return {name: sign(side * self.mass) for name, side in SIDES.items()}

    def corners(self) -> Iterator[Corner]:
        for j, (left, right) in enumerate(zip(self.suspension_left, self.suspension_right, strict=True)):
            yield Corner(j, self.sides["left"], left, right, self.left[j], self.road_height_left[j])
            yield Corner(j, self.sides["right"], right, left, self.right[j], self.road_height_right[j])

    def hub(self, c: Corner) -> Vector:
        """The wheel centre's design position, from the centre of mass."""
        height = c.tire.radius * cos(self.static_camber[c.axle]) - self.wheel_height
        return Vector(self.axle_x[c.axle], c.side * self.tracks[c.axle] / 2, height) - Vector(*self.laden[1:])

    def seat(self, c: Corner) -> Seat:
        j = c.axle
        other_x = self.axle_x[1 - j]
        share = (self.com_x - other_x) / (self.axle_x[j] - other_x) * (0.5 + c.side * self.com_y / self.tracks[j])
        load, stiffness = self.mass * self.gravity * share, c.tire.count * c.tire.VERTICAL_STIFFNESS
        hub = self.hub(c).mirrored(c.side)
        return Seat(hub, c.tire.radius, self.static_toe[j], self.static_camber[j], load, stiffness, self.gravity)

    @property
    def sprung_mass(self) -> Value:
        return self.mass - sum(c.suspension.unsprung_mass for c in self.corners())

    @property
    def point_inertia(self) -> Inertia:
        """Of the wheels, the payload and the sprung body, each as a point."""
        points = [(c.suspension.unsprung_mass, self.hub(c)) for c in self.corners()]
        points.append((self.payload_mass, Vector(self.payload_x, 0.0, self.payload_z) - Vector(*self.laden[1:])))
        sprung_centre = total(place * mass for mass, place in points) * (-1 / self.sprung_mass)
        return sprung_body.inertia_of_points([*points, (self.sprung_mass, sprung_centre)])

    @property
    def inertia(self) -> Inertia:
        """Of the whole car, about its centre of mass."""
        points = self.point_inertia
        yaw = self.laden_yaw_inertia - points.z.z
        usual_roll = self.sprung_mass * (ROLL_GYRATION * sum(self.tracks) / 2) ** 2
        roll = where(self.sprung_roll_inertia > 0, self.sprung_roll_inertia, usual_roll)
        pitch = where(self.sprung_pitch_inertia > 0, self.sprung_pitch_inertia, PITCH_OVER_YAW * yaw)
        return Inertia(points.x + Vector(x=roll), points.y + Vector(y=pitch), points.z + Vector(z=yaw))

    def fastest_rates(self) -> Iterator[Value]:
        """These motions are integrated explicitly, so a sub-step must be well within them."""
        yield from super().fastest_rates()
        for wheel, s in zip(self.left, self.suspension_left, strict=True):
            stiffness = wheel.count * wheel.VERTICAL_STIFFNESS + s.wheel_rate + 10 * s.stop_stiffness
            yield 3 * sqrt(stiffness / s.unsprung_mass)
            yield 3 * s.wheel_damping * maximum(s.rebound_factor, 1.0) / s.unsprung_mass
            yield 3 * self.gravity * wheel.force_law(self.mass * self.gravity / 4).stiffness / wheel.VXLOW

    def check(self) -> None:
        super().check()
        self.require(self.sprung_mass > 0, "{mass} must be more than the four wheels' suspension[j].unsprung_mass")
        self.require(
            self.laden_yaw_inertia > self.point_inertia.z.z,
            "{yaw_inertia} is that of the whole car, so it must be more than the wheels' unsprung_mass alone gives",
        )
        front = self.suspension_left[0]
        self.require(
            where(front.has_rack, front.toe_0_1 != 0, True),
            "suspension[1].rack_travel is above 0, but the rack does not steer: suspension[1].toe_0_1 is 0",
        )
