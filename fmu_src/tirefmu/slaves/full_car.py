"""FullCar: a sprung body on four independent suspensions."""

from dataclasses import replace

from tirefmu.core.linear import SparseLU
from tirefmu.core.variables import Output, State, Switch, absent
from tirefmu.physics import sprung_body
from tirefmu.physics.maths import Value, asin, clamp, cos, maximum, usually, where
from tirefmu.physics.settling import Support, settling_step
from tirefmu.physics.sprung_body import Attitude, Slider
from tirefmu.physics.vectors import Vector, total
from tirefmu.slaves.chassis import Chassis, Corner
from tirefmu.slaves.suspension import BodyMotion
from tirefmu.slaves.turning_body import on_each_side

LEAST_UPRIGHT = 0.5
"""The cosine of the tilt, 60°, at which the car has rolled over."""

FASTEST_SPIN = 400.0  # rad/s
"""No real wheel is faster. One that a held torque spins on past this would tip the car by its gyroscopic moment."""

SETTLING_STEPS = 4


class FullCar(Chassis):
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
    The springs decide the loads, so `axle_stiffness`, `axle_group` and `load_transfer_time` have no effect.
    """

    z = Output("m", "Rise of the centre of mass from its design height")
    vertical_velocity = Output("m/s", "Rate of that rise")
    roll = Output("rad", "Roll, positive with the left side up, as in a left turn", display="deg")
    pitch = Output("rad", "Pitch, positive with the nose down", display="deg")
    travel_left, travel_right = on_each_side("m", "rise on the body from the design position")
    camber_left, camber_right = on_each_side("rad", "camber to the road, negative with the top inward", "deg")
    steering_wheel_torque = Output("N.m", "Torque that holds the steering wheel, unassisted, positive to the left")

    gyroscopic_wheels = Switch("The spinning wheels resist turning, which rolls the body outward", start=True)

    rise = State("m", "Rise of the centre of mass", within=2e-6, relative=0.0, stiff=False)
    rising = State("m/s", "Rate of that rise", within=2e-5, relative=1e-3, stiff=False)
    roll_angle = State("rad", "Roll", within=2e-5, relative=1e-3, stiff=False)
    rolling = State("rad/s", "Rate of roll", within=3e-4, relative=1e-3, stiff=False)
    pitch_angle = State("rad", "Pitch", within=2e-6, relative=1e-4, stiff=False)
    pitching = State("rad/s", "Rate of pitch", within=2e-5, relative=1e-3, stiff=False)
    # Their columns of the Jacobian would couple every state, and the wheels' hop limits the sub-step before they do.
    speed = replace(Chassis.speed, stiff=False)
    sway, yawing = (replace(state, stiff=False, within=1e-4, relative=1e-3) for state in (Chassis.sway, Chassis.yawing))
    lagged_force = absent()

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
        self.z, self.vertical_velocity = self.rise, self.rising
        self.roll, self.pitch = self.roll_angle, self.pitch_angle
        self.steering_wheel_torque = -self.steering_moment() / self.steering_ratio

    def slider(self, c: Corner) -> Slider:
        s = c.suspension
        return Slider(s.unsprung_mass, self.hub(c), s.direction.mirrored(c.side), s.travel_rate, s.travel_force)

    def spin_momentum(self) -> Vector:
        axes = ((c.suspension.carrier.axis.mirrored_turn(c.side), c.tire) for c in self.corners())
        momentum = total(
            axis * (tire.inertia * clamp(tire.wheel_speed, -FASTEST_SPIN, FASTEST_SPIN)) for axis, tire in axes
        )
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
        self.rise += rise
        self.roll_angle += roll
        self.pitch_angle += pitch
        for c, travel in zip(self.corners(), travels, strict=True):
            c.suspension.travel += travel

    def check(self) -> None:
        super().check()
        self.require(self.is_upright, "the vehicle rolls over: {roll_angle} rad and {pitch_angle} rad")


def _solve(matrix: sprung_body.Matrix, right_side: dict[int, Value]) -> list[Value]:
    return list(SparseLU(matrix, kinds={i: i for i in matrix}).solve(right_side).values())
