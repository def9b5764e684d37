"""The body of CorneringVehicle and HandlingCar: rigid, in the road's plane, with quasi-static wheel loads."""

from collections.abc import Iterator
from typing import NamedTuple

from tirefmu.core.variables import Parameter, State
from tirefmu.physics.axle_loads import axle_loads
from tirefmu.physics.lateral_loads import roll_shares, within_reach
from tirefmu.physics.maths import Value
from tirefmu.physics.steering import Angle, rotated
from tirefmu.slaves.turning_body import SIDES, TurningBody

TIPPING_RATE = 0.02  # rad/s
"""The roll rate, about the outer wheels, from which a body with its inner wheels in the air counts as lost."""


class Hub(NamedTuple):
    """A wheel's place, from the centre of mass."""

    x: Value
    y: Value
    steer: Angle


class PlanarBody(TurningBody):
    """A subclass brings each tire's `lateral_force`, `Mx` and `Mz`. CorneringVehicle has the equations."""

    roll_stiffness = Parameter(
        "N.m/rad", "Roll stiffness of the axle; only ratios count", start=40000.0, above=0.0, per="axles"
    )
    roll_centre_height = Parameter("m", "Roll centre of the axle, above the road", per="axles")

    lagged_roll_moment = State("N.m", "Roll moment, as the wheel loads feel it", within=1.0, relative=1e-3)
    tipping_impulse = State("N.m.s", "Impulse of the roll moment that no wheel has carried", within=1.0, relative=1e-2)

    def load_wheels(self) -> None:
        self.load_axles(-self.gravity_shares[2])
        loads, tracks = self.Fz_axle, self.tracks
        mass_shares = axle_loads(1.0, self.laden.x, self.axle_positions, self.axle_stiffness)
        shares = roll_shares(mass_shares, self.roll_stiffness, self.roll_centre_height, self.height)
        asked = [
            share * self.lagged_roll_moment - load * self.laden.y for share, load in zip(shares, loads, strict=True)
        ]
        limits = [load * track / 2 for load, track in zip(loads, tracks, strict=True)]
        moments, self.der.tipping_impulse = within_reach(asked, limits)

        for side, y_sign in SIDES.items():
            hubs = list(self.hubs(y_sign))
            forward, lateral = zip(*map(self.hub_velocities, hubs), strict=True)
            outputs = {
                "Fz": [(limit - y_sign * M) / track for limit, M, track in zip(limits, moments, tracks, strict=True)],
                "steer_angle": [hub.steer.radians for hub in hubs],
                "hub_velocity": forward,
                "hub_lateral_velocity": lateral,
                "inclination": [-y_sign * camber for camber in self.static_camber],
            }
            for port, values in outputs.items():
                setattr(self, f"{port}_{side}", values)

    def move(self) -> None:
        left, right = (self.tire_forces(side) for side in SIDES)
        X, Y, roll_moment, yaw_moment = (a + b for a, b in zip(left, right, strict=True))
        self.der.lagged_force = (X - self.lagged_force) / self.load_transfer_time
        self.der.lagged_roll_moment = (roll_moment - self.lagged_roll_moment) / self.load_transfer_time
        ay = Y / self.laden.mass + self.gravity * self.gravity_shares[1]
        self.advance(X, self.forward_acceleration(X), ay, yaw_moment / self.laden_yaw_inertia)

    def hubs(self, y_sign: float) -> Iterator[Hub]:
        steered = self.ackermann_angles[0 if y_sign > 0 else 1]
        for j, (x, track, toe) in enumerate(zip(self.axle_x, self.tracks, self.static_toe, strict=True)):
            toed = Angle.of(-y_sign * toe)
            yield Hub(x - self.laden.x, y_sign * track / 2 - self.laden.y, toed.plus(steered) if j == 0 else toed)

    def hub_velocities(self, hub: Hub) -> tuple[Value, Value]:
        return rotated(self.speed - self.yawing * hub.y, self.sway + self.yawing * hub.x, -hub.steer)

    def tire_forces(self, side: str) -> list[Value]:
        """What one side's tires do to the body: X, Y, and the moments of roll and yaw about the centre of mass."""
        ports = (getattr(self, f"{port}_{side}") for port in ("force", "Mx", "Mz"))
        each = []
        for hub, Fy, Fx, Mx, Mz in zip(self.hubs(SIDES[side]), self.lateral_forces(side), *ports, strict=True):
            X, Y = rotated(Fx, Fy, hub.steer)
            each.append((X, Y, self.height * Y + Mx * hub.steer.cos, hub.x * Y - hub.y * X + Mz))
        return [sum(parts) for parts in zip(*each, strict=True)]

    def lateral_forces(self, side: str) -> list[Value]:
        return list(getattr(self, f"lateral_force_{side}"))

    @property
    def height(self) -> Value:
        """Of the centre of mass, above the road."""
        return self.wheel_height + self.laden.z

    def check(self) -> None:
        super().check()
        tipping_inertia = self.laden.mass * (self.height**2 + self.tracks[0] ** 2 / 4)
        self.require(
            self.tipping_impulse <= TIPPING_RATE * tipping_inertia,
            "the vehicle rolls over, at {speed} m/s and {yawing} rad/s: all wheels of one side have left the road",
        )
