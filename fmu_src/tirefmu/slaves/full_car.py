"""FullCar: a sprung body on four independent suspensions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.linear import SparseLU
from tirefmu.core.variables import Input, Output, Parameter, Part, State, Switch, absent
from tirefmu.physics import sprung_body
from tirefmu.physics.maths import Value, asin, cos, maximum, sign, usually, where
from tirefmu.physics.settling import Support, settling_step
from tirefmu.physics.sprung_body import Attitude, Inertia, Slider
from tirefmu.physics.vectors import Vector, total
from tirefmu.slaves.cornering_car import CorneringCar
from tirefmu.slaves.suspension import BodyMotion, Seat, SteeredSuspension, Suspension
from tirefmu.slaves.turning_body import SIDES, on_each_side

LEAST_UPRIGHT = 0.5
"""The cosine of the tilt, 60°, at which the car has rolled over."""

SETTLING_STEPS = 4
ROLL_GYRATION, PITCH_OVER_YAW = 0.37, 0.9
"""Typical of a car's sprung body: its radius of gyration in roll over the track, and a ratio of its inertias."""


class Corner(NamedTuple):
    axle: int
    side: Value
    suspension: Any
    opposite: Any
    tire: Any
    road_height: Value


class FullCar(CorneringCar):
    """A sprung body with six degrees of freedom, on four independent suspensions with travel and spin.

    It has Car's ports, with the steering and the outputs of HandlingCar. Each suspension is a set of polynomial maps
    of its travel and the rack's position, such as

        camber = static_camber + Σ camber_i_j travel^i rack^j

    `tirefmu` fits them to the hard points in a vehicle file. The tire's forces reach the travel and the rack by virtual
    work through the maps, which gives roll centres, jacking, anti-dive, anti-squat and the steering wheel's torque.

        Fz = max(0, static load + VERTICAL_STIFFNESS (road_height - height of the tire's lowest point))
        spring and damper = preload + wheel_rate compression + wheel_damping d(compression)/dt
        anti-roll bar = anti_roll_stiffness (travel_left - travel_right)/track²

    The preload holds the unladen car at the design position. A run starts settled under the first payload, downforce,
    steering and road heights. Heights and angles are measured from the road's plane. A tilt of 60° stops the run.
    """

    road_height_left = Input("m", "Left wheel: height of the road under it", per="axles")
    road_height_right = Input("m", "Right wheel: height of the road under it", per="axles")

    z = Output("m", "Rise of the centre of mass from its design height")
    vertical_velocity = Output("m/s", "Rate of that rise")
    roll = Output("rad", "Roll, positive with the left side up, as in a left turn", display="deg")
    pitch = Output("rad", "Pitch, positive with the nose down", display="deg")
    travel_left, travel_right = on_each_side("m", "rise on the body from the design position")
    camber_left, camber_right = on_each_side("rad", "camber to the road, negative with the top inward", "deg")
    steering_wheel_torque = Output("N.m", "Torque that holds the steering wheel, unassisted, positive to the left")

    sprung_roll_inertia = Parameter("kg.m2", "Of the sprung body about its own centre; 0 estimates it", at_least=0.0)
    sprung_pitch_inertia = Parameter("kg.m2", "Of the sprung body about its own centre; 0 estimates it", at_least=0.0)
    gyroscopic_wheels = Switch("The spinning wheels resist turning, which rolls the body outward", start=True)
    load_transfer_time = absent()

    rise = State("m", "Rise of the centre of mass", within=2e-6, relative=0.0, stiff=False)
    rising = State("m/s", "Rate of that rise", within=2e-5, relative=1e-3, stiff=False)
    roll_angle = State("rad", "Roll", within=2e-6, relative=1e-4, stiff=False)
    rolling = State("rad/s", "Rate of roll", within=5e-5, relative=1e-3, stiff=False)
    pitch_angle = State("rad", "Pitch", within=2e-6, relative=1e-4, stiff=False)
    pitching = State("rad/s", "Rate of pitch", within=2e-5, relative=1e-3, stiff=False)
    # Their columns of the Jacobian would couple every state, and the wheels' hop limits the sub-step before they do.
    speed, sway, yawing = (replace(getattr(CorneringCar, name), stiff=False) for name in ("speed", "sway", "yawing"))
    lagged_force = absent()

    suspension_left = Part(Suspension, per="axles", parameters="suspension")
    suspension_right = Part(Suspension, per="axles", parameters="suspension")
    part_models: ClassVar = {"suspension[1]": SteeredSuspension}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.axles != 2:
            raise ModelError(f"FullCar has two axles, not {cls.axles}; HandlingCar takes more")

    def load_wheels(self) -> None:
        self.attitude = Attitude(self.roll_angle, self.pitch_angle)
        velocity = self.attitude.to_body(Vector(self.speed, self.sway, self.rising))
        self.omega = self.attitude.angular_velocity(self.angle_rates)
        body = BodyMotion(velocity, self.omega, self.attitude.up, self.wheel_height + self.laden.z + self.rise)

        front = self.suspension_left[0]
        rack = front.rack_position(self.steering_wheel_angle / self.steering_ratio)
        unracked = [where(front.has_rack, 0.0, angle.radians) for angle in self.ackermann_angles]
        for c, steer in zip(self.corners(), [*unracked, 0.0, 0.0], strict=True):
            c.suspension.place(self.seat(c), body.mirrored(c.side), c.road_height, c.side * rack, c.side * steer)

        for name, side in self.sides.items():
            of_side = getattr(self, f"suspension_{name}")
            ports = {
                "Fz": [maximum(s.tire_spring, 0.0) for s in of_side],
                "hub_velocity": [s.patch_velocity.dot(s.axes.forward) for s in of_side],
                "hub_lateral_velocity": [side * s.patch_velocity.dot(s.axes.left) for s in of_side],
                "inclination": [side * asin(s.axes.sine_of_inclination) for s in of_side],
                "camber": [-asin(s.axes.sine_of_inclination) for s in of_side],
                "steer_angle": [-side * s.carrier.toe for s in of_side],
                "travel": [s.travel for s in of_side],
            }
            for port, values in ports.items():
                setattr(self, f"{port}_{name}", values)
        self.Fz_axle = [left + right for left, right in zip(self.Fz_left, self.Fz_right, strict=True)]

    def move(self) -> None:
        self.read_wheels()
        for c in self.corners():
            tire, axes, up = c.tire, c.suspension.axes, self.attitude.up.mirrored(c.side)
            force = axes.forward * tire.hub_force + axes.left * (c.side * tire.lateral_force) + up * tire.Fz
            moment = axes.forward * (c.side * tire.Mx) + axes.left * tire.My + up * (c.side * tire.Mz)
            shaft_torque = where(tire.torque_driven, tire.axle_torque, tire.reaction_torque)
            c.suspension.bear(force, moment, shaft_torque, self.anti_roll_force(c))
        road, moment = self.road_loads()
        force = road + self.attitude.to_body(Vector(self.external_force - self.drag, 0.0, -sum(self.downforces)))
        inertia, omega = self.inertia, self.omega
        moment += self.downforce_moment() - omega.cross(inertia.times(omega) + self.spin_momentum())

        sliders = [self.slider(c) for c in self.corners()]
        driving = sprung_body.driving_forces(force, moment, omega, sliders)
        solved = _solve(sprung_body.mass_matrix(self.laden.mass, inertia, sliders), driving)
        acceleration = self.attitude.to_heading(Vector(*solved[:3])) + Vector(*self.gravity_shares) * self.gravity
        turning = self.attitude.rates_of_rates(self.angle_rates, Vector(*solved[3:]))

        for c, slider in zip(self.corners(), sliders, strict=True):
            c.suspension.der.travel = slider.speed
            c.suspension.der.travel_rate = sprung_body.sliding_acceleration(slider, omega, solved)
        self.der.rise, self.der.rising = self.rising, acceleration.z
        # The angles stop at a rollover, so that a long step cannot carry the car onto its roof and back.
        self.der.roll_angle, self.der.pitch_angle, self.der.rolling, self.der.pitching = (
            where(usually(self.is_upright), rate, 0.0) for rate in (self.rolling, self.pitching, turning.x, turning.y)
        )
        self.advance(self.attitude.forward.dot(road), acceleration.x, acceleration.y, turning.z)
        self.z, self.vertical_velocity, self.roll, self.pitch = (
            self.rise,
            self.rising,
            self.roll_angle,
            self.pitch_angle,
        )
        self.steering_wheel_torque = -self.steering_moment() / self.steering_ratio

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

    def slider(self, c: Corner) -> Slider:
        s = c.suspension
        return Slider(s.unsprung_mass, self.hub(c), s.direction.mirrored(c.side), s.travel_rate, s.travel_force)

    def spin_momentum(self) -> Vector:
        axes = ((c.suspension.carrier.axis.mirrored_turn(c.side), c.tire) for c in self.corners())
        momentum = total(axis * (tire.inertia * tire.wheel_speed) for axis, tire in axes)
        return Vector(*(where(self.gyroscopic_wheels == 1, part, 0.0) for part in momentum))

    def anti_roll_force(self, c: Corner) -> Value:
        return self.anti_roll_rate(c) * (c.suspension.travel - c.opposite.travel)

    def anti_roll_rate(self, c: Corner) -> Value:
        return c.suspension.anti_roll_stiffness / self.tracks[c.axle] ** 2

    def road_loads(self) -> tuple[Vector, Vector]:
        force = total(c.suspension.force.mirrored(c.side) for c in self.corners())
        return force, total(c.suspension.moment.mirrored_turn(c.side) for c in self.corners())

    def downforce_moment(self) -> Vector:
        places = (Vector(x - self.laden.x, -self.laden.y) for x in self.axle_x)
        return self.attitude.up.cross(total(place * load for place, load in zip(places, self.downforces, strict=True)))

    def steering_moment(self) -> Value:
        """What the road and the springs do for a unit of steer to the left."""
        left, right = self.suspension_left[0], self.suspension_right[0]
        through_rack = (left.rack_force - right.rack_force) * left.rack_per_steer
        return where(left.has_rack, through_rack, self.Mz_left[0] + self.Mz_right[0])

    @property
    def angle_rates(self) -> Vector:
        return Vector(self.rolling, self.pitching, self.yawing)

    @property
    def is_upright(self) -> Value:
        return cos(self.roll_angle) * cos(self.pitch_angle) > LEAST_UPRIGHT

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

    def start(self) -> None:
        super().start()
        front, rear = zip(self.road_height_left, self.road_height_right, strict=True)
        self.pitch_angle = (sum(rear) - sum(front)) / (2 * self.wheelbase)
        self.roll_angle = (sum(self.road_height_left) - sum(self.road_height_right)) / sum(self.tracks)
        self.rise = sum(front) / 2 + self.pitch_angle * (self.axle_x[0] - self.laden.x)
        self.rising = self.rolling = self.pitching = 0.0
        for c in self.corners():
            c.suspension.travel = c.suspension.travel_rate = 0.0
        for _ in range(SETTLING_STEPS):
            self.settle()
        self.connect_wheels()
        for c in self.corners():
            c.tire.start()

    def settle(self) -> None:
        """A step toward rest on the springs, with no force along the road, as Car's loads start."""
        self.load_wheels()
        up, gravity = self.attitude.up, -self.gravity_shares[2] * self.gravity
        supports = []
        for c in self.corners():
            s = c.suspension
            s.bear(up.mirrored(c.side) * s.tire_spring, Vector(), 0.0, self.anti_roll_force(c))
            surplus = s.travel_force - s.unsprung_mass * gravity * up.mirrored(c.side).dot(s.direction)
            supports.append(Support(self.hub(c), s.seat.tire_stiffness, s.stiffness, self.anti_roll_rate(c), surplus))
        force, moment = self.road_loads()
        weight = self.laden.mass * gravity + sum(self.downforces)
        toppling = self.sprung_mass * gravity * (self.wheel_height + self.laden.z)
        matrix, surplus = settling_step(supports, up.dot(force) - weight, moment + self.downforce_moment(), toppling)
        rise, roll, pitch, *travels = _solve(matrix, surplus)
        self.rise, self.roll_angle, self.pitch_angle = (
            self.rise + rise,
            self.roll_angle + roll,
            self.pitch_angle + pitch,
        )
        for c, travel in zip(self.corners(), travels, strict=True):
            c.suspension.travel += travel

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

    def before_step(self, step: Value) -> None:
        self.require(self.is_upright, "the vehicle rolls over: {roll_angle} rad and {pitch_angle} rad")


def _solve(matrix: sprung_body.Matrix, right_side: dict[int, Value]) -> list[Value]:
    return list(SparseLU(matrix, kinds={i: i for i in matrix}).solve(right_side).values())
