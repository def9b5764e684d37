"""What every vehicle that turns has: steering, a banked road, and motion in the road's plane."""

from typing import Any

from tirefmu.core.variables import Input, Output, Parameter, State
from tirefmu.physics import slope
from tirefmu.physics.maths import Value, absolute, maximum, sign, sqrt, usually, where
from tirefmu.physics.steering import Angle, ackermann_angle, direction, rotated
from tirefmu.slaves.vehicle import Vehicle

SIDES = {"left": 1.0, "right": -1.0}
"""The sign of y on each side."""

STANDING_SPEED = 1e-3  # m/s: a body slower than this has no direction of travel

_ALIGNMENT: dict[str, Any] = {"display": "deg", "per": "axles", "at_least": -0.5, "at_most": 0.5}
"""The limits refuse most angles that are meant as degrees."""


def on_each_side(unit: str, description: str, display: str | None = None) -> tuple[Output, Output]:
    left, right = (Output(unit, f"{side.title()} wheel: {description}", display=display, per="axles") for side in SIDES)
    return left, right


class TurningBody(Vehicle):
    """A subclass finds the loads and speeds of the hubs in `load_wheels`, and calls `advance` in `move`."""

    steering_wheel_angle = Input("rad", "Steering wheel angle, positive to the left", display="deg")
    bank_percent = Input("%", "Road bank, positive where the road rises to the vehicle's left")

    x = Output("m", "Centre of mass, along the heading of yaw = 0")
    y = Output("m", "Centre of mass, to the left of that")
    yaw = Output("rad", "Heading, positive to the left; it counts whole turns", display="deg")
    lateral_velocity = Output("m/s", "Speed of the centre of mass to the left")
    yaw_rate = Output("rad/s", "Rate of turning, positive to the left")
    lateral_acceleration = Output("m/s2", "Acceleration of the centre of mass to the left, without gravity")
    sideslip = Output("rad", "Direction of travel, to the left of the heading; 0 at rest", display="deg")
    steer_angle_left, steer_angle_right = on_each_side("rad", "steer angle with toe, positive to the left", "deg")
    hub_velocity_left, hub_velocity_right = on_each_side("m/s", "forward speed, in its own axes", "km/h")
    hub_lateral_velocity_left, hub_lateral_velocity_right = on_each_side("m/s", "speed to its own left")
    inclination_left, inclination_right = on_each_side("rad", "the tire's camber input: top to the right", "deg")

    steering_ratio = Parameter("1", "Steering wheel angle over mean road wheel angle, on centre", start=16.0, above=0.0)
    ackermann = Parameter("1", "1 turns the front wheels about one point, 0 keeps them parallel", start=1.0)
    yaw_inertia = Parameter(
        "kg.m2", "Yaw inertia without payload, wheels included; 0 estimates it from the mass and axles", at_least=0.0
    )
    track = Parameter("m", "Distance between the axle's wheels; 0 takes track_width", at_least=0.0, per="axles")
    static_camber = Parameter("rad", "Camber of each wheel, negative with the top inward", **_ALIGNMENT)
    static_toe = Parameter("rad", "Toe of each wheel, positive for toe-in", **_ALIGNMENT)
    initial_y = Parameter("m", "y at the start; x starts at initial_position")
    initial_yaw = Parameter("rad", "Heading at the start", display="deg")
    initial_lateral_velocity = Parameter("m/s", "Speed to the left at the start")
    initial_yaw_rate = Parameter("rad/s", "Rate of turning at the start")

    sway = State("m/s", "Speed to the left", within=1e-5, relative=1e-4)
    yawing = State("rad/s", "Rate of turning", within=1e-5, relative=1e-4)
    heading = State("rad", "Heading", within=1e-5, relative=0.0, stiff=False)
    ground_x = State("m", "Position along the heading of yaw = 0", within=1e-4, relative=0.0, stiff=False)
    ground_y = State("m", "Position to the left of that", within=1e-4, relative=0.0, stiff=False)

    def advance(self, F: Value, ax: Value, ay: Value, yaw_acceleration: Value) -> None:
        """From the tires' forward force, and the accelerations of the centre of mass in the heading's axes."""
        u, v, r = self.speed, self.sway, self.yawing
        self.der.speed, self.der.sway, self.der.yawing = ax + r * v, ay - r * u, yaw_acceleration
        self.der.ground_x, self.der.ground_y = rotated(u, v, Angle.of(self.heading))
        self.der.heading = r

        moving = usually(u**2 + v**2 > STANDING_SPEED**2)
        # The odometer runs back only within 45° of straight back: a sideways slide has no sign of u to go by.
        self.der.distance = where(moving, sign(u + absolute(v)) * sqrt(u**2 + v**2), u)

        self.report_motion(F, ax)
        self.x, self.y, self.yaw = self.ground_x, self.ground_y, self.heading
        self.lateral_velocity, self.yaw_rate, self.lateral_acceleration = v, r, ay
        self.sideslip = where(moving, direction(u, v), 0.0)

    @property
    def gravity_shares(self) -> tuple[Value, Value, Value]:
        return slope.gravity_shares(self.slope_percent, self.bank_percent)

    @property
    def tracks(self) -> list[Value]:
        return [where(track > 0, track, self.track_width) for track in self.track]

    @property
    def wheelbase(self) -> Value:
        """From the steered axle to the middle of the others."""
        return self.axle_x[0] - sum(self.axle_x[1:]) / (self.axles - 1)

    @property
    def ackermann_angles(self) -> list[Angle]:
        """Of the left and the right front wheel, without toe."""
        centre = Angle.of(self.steering_wheel_angle / self.steering_ratio)
        offset = self.ackermann * self.tracks[0] / (2 * self.wheelbase)
        return [ackermann_angle(centre, side * offset) for side in SIDES.values()]

    @property
    def laden_yaw_inertia(self) -> Value:
        """The estimate is m a b, as if the mass sat on the end axles, and at least that of a square a track wide."""
        ahead, behind = self.axle_x[0] - self.com_x, self.com_x - self.axle_x[-1]
        estimate = self.mass * maximum(ahead * behind, self.tracks[0] ** 2 / 6)
        apart_squared = (self.payload_x - self.com_x) ** 2 + self.com_y**2
        of_payload = self.mass * self.payload_mass / self.laden.mass * apart_squared
        return where(self.yaw_inertia > 0, self.yaw_inertia, estimate) + of_payload

    def start(self) -> None:
        super().start()
        self.ground_x, self.ground_y, self.heading = self.initial_position, self.initial_y, self.initial_yaw
        self.sway, self.yawing = self.initial_lateral_velocity, self.initial_yaw_rate

    def check(self) -> None:
        super().check()
        self.require(self.wheelbase > 0, "axle 1 steers, so axle_x[1] must lie ahead of the other axles")
