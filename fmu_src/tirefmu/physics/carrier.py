"""A left wheel's carrier, in the body's axes: where the maps put it, and how it moves with travel and with the rack."""

from typing import NamedTuple

from tirefmu.physics import wheel_maps
from tirefmu.physics.maths import Value, cos, sin, sqrt
from tirefmu.physics.vectors import UP, Vector


class Twist(NamedTuple):
    """A motion of the carrier, for a unit of travel or of the rack."""

    shift: Vector
    """Of the wheel centre."""
    turn: Vector
    compression: Value
    """Of the spring."""

    def velocity(self, arm: Vector) -> Vector:
        """Of the point at `arm` from the wheel centre."""
        return self.shift + self.turn.cross(arm)


class Design(NamedTuple):
    """The position at no travel, with the rack centred."""

    toe: Value
    camber: Value
    centre: Vector = Vector()
    compression: Value = 0.0


class Carrier(NamedTuple):
    centre: Vector
    axis: Vector
    """The wheel's, pointing outward."""
    toe: Value
    camber: Value
    compression: Value
    per_travel: Twist
    per_rack: Twist


def carrier_at(p: object, travel: Value, rack: Value, design: Design, steered: Value = True) -> Carrier:
    """`p` holds the maps' coefficients."""
    starts = (design.centre.x, design.centre.y, design.toe, design.camber, 0.0, design.compression)
    x, y, toe_in, lean, caster, spring = (
        wheel_maps.evaluate(name, p, travel, rack, steered, start)
        for name, start in zip(wheel_maps.MAPS, starts, strict=True)
    )
    toe, camber = toe_in.value, lean.value
    forward, upright = Vector(cos(toe), -sin(toe)), cos(camber)
    axis = Vector(-forward.y * upright, forward.x * upright, -sin(camber))

    def twist(slope: int, rise: float) -> Twist:
        turn = UP * -toe_in[slope] - forward * lean[slope] - axis * caster[slope]
        return Twist(Vector(x[slope], y[slope], rise), turn, spring[slope])

    return Carrier(
        Vector(x.value, y.value, design.centre.z + travel),
        axis,
        toe,
        camber,
        spring.value,
        twist(1, 1.0),
        twist(2, 0.0),
    )


class RoadAxes(NamedTuple):
    """A wheel's axes on the road."""

    forward: Vector
    left: Vector
    down: Vector
    """From the wheel centre to the lowest point of the rim."""
    sine_of_inclination: Value
    cosine_of_inclination: Value


def road_axes(axis: Vector, up: Vector) -> RoadAxes:
    sine = axis.dot(up)
    cosine = sqrt(1 - sine**2)
    left = (axis - up * sine) * (1 / cosine)
    return RoadAxes(left.cross(up), left, left * sine - up * cosine, sine, cosine)


def _level_arm(carrier: Carrier, radius: Value) -> Vector:
    arm: Vector = road_axes(carrier.axis, UP).down * radius
    return arm


def patch_path(carrier: Carrier, radius: Value) -> Vector:
    """How a locked wheel's contact patch moves with a unit of travel, under a level body."""
    return carrier.per_travel.velocity(_level_arm(carrier, radius))


def contact_patch(carrier: Carrier, radius: Value) -> Vector:
    """Under a level body."""
    return carrier.centre + _level_arm(carrier, radius)


def roll_centre_height(carrier: Carrier, radius: Value, track: Value) -> Value:
    """Above the road, with both wheels alike: where the normal to the contact patch's path meets the centre plane."""
    path = patch_path(carrier, radius)
    return (track / 2 + contact_patch(carrier, radius).y) * path.y / path.z
