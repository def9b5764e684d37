"""Suspension: one corner of FullCar, between the body and a tire."""

from typing import Any, NamedTuple

from tirefmu.core.variables import Parameter, State
from tirefmu.physics import springs, wheel_maps
from tirefmu.physics.carrier import Design, Twist, carrier_at, patch_path, road_axes
from tirefmu.physics.maths import Value, clamp, where
from tirefmu.physics.vectors import Vector


def _coefficients(of_the_rack: bool) -> dict[str, Parameter]:
    """Those of physics/wheel_maps.py. As they start, the wheel slides straight up on its spring."""
    found = {}
    for name, shape in wheel_maps.MAPS.items():
        for i, j in shape.powers(of_the_rack):
            above, power = ("1", i + j - 1) if shape.unit == "m" else (shape.unit, i + j)
            found[wheel_maps.coefficient_name(name, i, j)] = Parameter(
                above + {0: "", 1: "/m"}.get(power, f"/m{power}"),
                f"{shape.meaning}: the factor of travel^{i} rack^{j}",
                start=float((name, i, j) == ("spring", 1, 0)),
            )
    return found


TravelMaps: Any = type("TravelMaps", (), _coefficients(of_the_rack=False))
RackMaps: Any = type("RackMaps", (), _coefficients(of_the_rack=True))


class BodyMotion(NamedTuple):
    """Of the centre of mass, in the body's axes."""

    velocity: Vector
    omega: Vector
    up: Vector
    height: Value

    def mirrored(self, side: Value) -> "BodyMotion":
        return BodyMotion(
            self.velocity.mirrored(side), self.omega.mirrored_turn(side), self.up.mirrored(side), self.height
        )


class Seat(NamedTuple):
    """How the corner is built into the car."""

    hub: Vector
    """The wheel centre's design position, from the centre of mass."""
    radius: Value
    toe: Value
    camber: Value
    load: Value
    """On the road, at the design position."""
    tire_stiffness: Value
    gravity: Value


class Suspension(TravelMaps):  # type: ignore[misc]
    """A left corner. A right one is shown the mirror image of the body's motion, and its forces are mirrored back."""

    unsprung_mass = Parameter("kg", "Mass that travels with one wheel; part of mass", start=40.0, above=0.0)
    wheel_rate = Parameter("N/m", "Spring rate times the motion ratio squared", start=28000.0, above=0.0)
    wheel_damping = Parameter("N.s/m", "Damper rate in bump times the motion ratio squared", start=2000.0, at_least=0.0)
    rebound_factor = Parameter("1", "Damping in rebound over that in bump", start=1.0, at_least=0.0)
    anti_roll_stiffness = Parameter("N.m/rad", "Roll stiffness of the anti-roll bar alone", at_least=0.0)
    bump_travel = Parameter("m", "Travel upward at which the bump stop touches", start=0.1, above=0.0, at_most=1.0)
    rebound_travel = Parameter("m", "Travel downward at which its stop touches", start=0.1, above=0.0, at_most=1.0)
    stop_stiffness = Parameter("N/m", "Rate of a stop at the wheel, 10 mm into it", start=5e5, above=0.0)

    travel = State("m", "Rise of the wheel centre on the body", within=1e-5, relative=1e-3, stiff=False)
    travel_rate = State("m/s", "Rate of that rise", within=1e-3, relative=1e-3, stiff=False)

    has_rack: Value = False

    def place(self, seat: Seat, body: BodyMotion, road_height: Value, rack: Value, steer: Value) -> None:
        """Find the contact patch and its motion. `steer` turns a wheel that has no rack."""
        self.seat = seat
        design = Design(seat.toe - steer, seat.camber, seat.hub, self.preload / self.wheel_rate)
        self.carrier = carrier_at(self, self.travel, rack, design, self.has_rack)
        self.axes = road_axes(self.carrier.axis, body.up)
        self.arm = self.axes.down * seat.radius
        self.patch = self.carrier.centre + self.arm
        sliding = self.carrier.per_travel.velocity(self.arm) * self.travel_rate
        self.patch_velocity = body.velocity + body.omega.cross(self.patch) + sliding
        self.tire_spring = seat.load + seat.tire_stiffness * (road_height - body.height - body.up.dot(self.patch))
        """The wheel's load, where it is positive."""

    def bear(self, force: Vector, moment: Vector, shaft_torque: Value, anti_roll_force: Value) -> None:
        """Take the road's force and moment at the patch, and the drive shaft's torque on the wheel."""
        speed = self.carrier.per_travel.compression * self.travel_rate
        spring = self.wheel_rate * self.carrier.compression
        spring += springs.damper(speed, self.wheel_damping, self.rebound_factor)

        def work(twist: Twist) -> Value:
            torque = moment + self.carrier.axis * shaft_torque
            return force.dot(twist.velocity(self.arm)) + torque.dot(twist.turn) - spring * twist.compression

        stops, stops_rate = springs.stops(self.travel, self.bump_travel, self.rebound_travel, self.stop_stiffness)
        self.travel_force = work(self.carrier.per_travel) - stops - anti_roll_force
        self.stiffness = self.wheel_rate * self.carrier.per_travel.compression**2 + stops_rate
        self.rack_force = work(self.carrier.per_rack)
        self.force, self.moment = force, moment + self.patch.cross(force)

    @property
    def direction(self) -> Vector:
        """The wheel centre's path at the design position, along which its mass slides."""
        return Vector(self.x_1_0, self.y_1_0, 1.0)

    @property
    def preload(self) -> Value:
        """What holds the unladen car at the design position."""
        seat = self.seat
        design = carrier_at(self, 0.0, 0.0, Design(seat.toe, seat.camber), steered=False)
        rise = patch_path(design, seat.radius).z
        return (seat.load * rise - self.unsprung_mass * seat.gravity) / design.per_travel.compression


class SteeredSuspension(Suspension, RackMaps):  # type: ignore[misc]
    rack_travel = Parameter(
        "m", "From the centre to full lock; 0 steers by ackermann, without a rack", at_least=0.0, at_most=1.0
    )

    @property
    def has_rack(self) -> Value:
        return self.rack_travel > 0

    @property
    def rack_per_steer(self) -> Value:
        """The rack's movement to the left, for a unit of steer to the left on centre."""
        return where(self.has_rack, -1 / self.toe_0_1, 0.0)

    def rack_position(self, steer: Value) -> Value:
        return clamp(steer * self.rack_per_steer, -self.rack_travel, self.rack_travel)
