"""Vehicle: a rigid body on any number of axles."""

from functools import reduce

from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Choice, Count, Input, Output, Parameter, State
from tirefmu.physics import air, slope
from tirefmu.physics.axle_loads import SAME_PLACE, Mass, axle_loads, combined, grouped_positions
from tirefmu.physics.maths import Value, absolute, all_of, choose, maximum, minimum

MOST_AXLES = 24


class Vehicle(Slave):
    """A vehicle body on two or more axles: the tires' forces in, motion and wheel loads out.

    x points forward, y left and z up, from an origin on the centre line, in the plane of the wheel centres.
    Axle 1 is the front. The mass m and its centre include the payload, which may change during a run.
    With F the sum of the hub forces, θ = atan(slope_percent/100) and u = velocity + wind_speed:

        drag = ρ frontal_area drag_coefficient u |u| / 2
        m acceleration = F + external_force - drag - m g sin θ
        max_slope_percent = 100 tan asin((F + external_force - drag) / (m g))

    The axle loads are those of a rigid body on springs, with drag and `external_force` acting at the centre of mass:

        Fz_axle[j] = axle_stiffness[j] (c0 + c1 axle_x[j])
        Σ Fz_axle[j] = m g cos θ
        Σ Fz_axle[j] (axle_x[j] - com_x) = -(wheel_radius + com_z) F
        Fz_left[j], Fz_right[j] = Fz_axle[j] (1/2 ± com_y/track_width)

    Axles of one group act as one and share its load by stiffness. An axle that would pull carries 0. Downforce adds
    ρ `downforce_area[j]` u²/2 to its axle. The loads start at their values for F = 0, and follow F with the lag
    `load_transfer_time`, so that coupling them to tires closes no algebraic loop.
    """

    axles = 2

    force_left = Input("N", "Hub force of the left tire, positive forward", per="axles")
    force_right = Input("N", "Hub force of the right tire, positive forward", per="axles")
    slope_percent = Input("%", "Road slope, positive uphill")
    wind_speed = Input("m/s", "Wind speed, positive for a headwind", display="km/h")
    external_force = Input("N", "Any other force, positive forward: a trailer, or your own road load")
    payload_mass = Input("kg", "Mass carried at payload_x and payload_z", at_least=0.0)

    position = Output("m", "Position along the road")
    velocity = Output("m/s", "Forward speed", display="km/h")
    acceleration = Output("m/s2", "Forward acceleration")
    Fz_left = Output("N", "Load on the left wheel", per="axles")
    Fz_right = Output("N", "Load on the right wheel", per="axles")
    Fz_axle = Output("N", "Load on the axle", per="axles")
    loss_aero = Output("W", "Power spent on drag")
    loss_slope = Output("W", "Power spent on climbing")
    loss_accel = Output("W", "Power spent on accelerating the body")
    max_slope_percent = Output("%", "Slope on which the present force would just keep the speed")

    mass = Parameter("kg", "Mass without payload, wheels included", start=1400.0, above=0.0)
    frontal_area = Parameter("m2", "Frontal area", start=2.5, at_least=0.0)
    drag_coefficient = Parameter("1", "Drag coefficient", start=0.4, at_least=0.0)
    gravity = Parameter("m/s2", "Acceleration of gravity", start=9.81, above=0.0)
    initial_position = Parameter("m", "Position at the start")
    initial_velocity = Parameter("m/s", "Speed at the start", display="km/h")
    air_model = Choice("What gives the air's density", "pressure_and_temperature", "density")
    air_pressure = Parameter("Pa", "Air pressure", start=101325.0, above=0.0, display="bar")
    air_temperature = Parameter("K", "Air temperature", start=293.15, above=0.0, display="degC")
    air_density = Parameter("kg/m3", "Air density (air_model density)", start=1.165, at_least=0.0)
    com_x = Parameter("m", "Centre of mass, ahead of the origin")
    com_y = Parameter("m", "Centre of mass, left of the centre line")
    com_z = Parameter("m", "Centre of mass, above the wheel centres")
    payload_x = Parameter("m", "Payload, ahead of the origin")
    payload_z = Parameter("m", "Payload, above the wheel centres")
    wheel_radius = Parameter("m", "Height of the wheel centres above the road", start=0.3, above=0.0)
    track_width = Parameter("m", "Distance between the left and right wheels", start=1.9, above=0.0)
    axle_x = Parameter("m", "Axle, ahead of the origin", start=lambda j, n: 1.5 - 3 * (j - 1) / (n - 1), per="axles")
    axle_stiffness = Parameter(
        "1", "Stiffness of the axle's springs; only ratios count", start=1.0, above=0.0, per="axles"
    )
    axle_group = Count(
        "Axles with the same number share their load, as a tandem does", start=lambda j, n: j, per="axles"
    )
    downforce_area = Parameter("m2", "Lift coefficient times area at the axle, positive downward", per="axles")
    load_transfer_time = Parameter("s", "Lag with which the wheel loads follow the hub forces", start=0.02, above=0.0)

    distance = State("m", "Position along the road", within=1e-4)
    speed = State("m/s", "Forward speed", within=1e-5, relative=1e-6)
    lagged_force = State("N", "Sum of the hub forces, as the wheel loads feel it", within=1.0, relative=1e-3)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not 2 <= cls.axles <= MOST_AXLES:
            raise ModelError(f"axles = {cls.axles} must be from 2 to {MOST_AXLES}")

    def equations(self) -> None:
        self.load_wheels()
        self.move()

    def move(self) -> None:
        F = sum(self.force_left) + sum(self.force_right)
        a = self.forward_acceleration(F)
        self.der.distance = self.speed
        self.der.speed = a
        self.der.lagged_force = (F - self.lagged_force) / self.load_transfer_time
        self.report_motion(F, a)

    def forward_acceleration(self, F: Value) -> Value:
        return (F + self.external_force - self.drag - self.climbing) / self.laden.mass

    def report_motion(self, F: Value, a: Value) -> None:
        m, v, drag = self.laden.mass, self.speed, self.drag
        self.position, self.velocity, self.acceleration = self.distance, v, a
        self.loss_aero, self.loss_slope, self.loss_accel = drag * v, self.climbing * v, m * a * v
        self.max_slope_percent = slope.steepest_slope_percent(F + self.external_force - drag, m * self.gravity)

    def load_wheels(self) -> None:
        self.load_axles(slope.sine_and_cosine(self.slope_percent)[1])
        offset = self.laden.y / self.track_width
        self.Fz_left = [load * (0.5 + offset) for load in self.Fz_axle]
        self.Fz_right = [load * (0.5 - offset) for load in self.Fz_axle]

    def load_axles(self, share_of_weight: Value) -> None:
        """`share_of_weight` is what presses on the road: 1 on the level."""
        body = self.laden
        weight = body.mass * self.gravity * share_of_weight
        moment = weight * body.x - (self.wheel_height + body.z) * self.pitching_force
        sprung = axle_loads(weight, moment, self.axle_positions, self.axle_stiffness)
        self.Fz_axle = [maximum(load + down, 0.0) for load, down in zip(sprung, self.downforces, strict=True)]

    @property
    def pitching_force(self) -> Value:
        """The hub forces, as the axle loads feel them."""
        return self.lagged_force

    @property
    def climbing(self) -> Value:
        return self.laden.mass * self.gravity * slope.sine_and_cosine(self.slope_percent)[0]

    @property
    def drag(self) -> Value:
        return air.drag(self.density, self.frontal_area * self.drag_coefficient, self.speed + self.wind_speed)

    @property
    def downforces(self) -> list[Value]:
        return [air.downforce(self.density, area, self.speed + self.wind_speed) for area in self.downforce_area]

    @property
    def laden(self) -> Mass:
        body = Mass(self.mass, self.com_x, self.com_y, self.com_z)
        return combined(body, Mass(self.payload_mass, self.payload_x, 0.0, self.payload_z))

    @property
    def density(self) -> Value:
        return choose(self.air_model, air.dry_air_density(self.air_pressure, self.air_temperature), self.air_density)

    @property
    def wheel_height(self) -> Value:
        return self.wheel_radius

    @property
    def axle_positions(self) -> list[Value]:
        return grouped_positions(self.axle_x, self.axle_stiffness, self.axle_group)

    def start(self) -> None:
        self.distance = self.initial_position
        self.speed = self.initial_velocity

    def check(self) -> None:
        front, rear = reduce(maximum, self.axle_positions), reduce(minimum, self.axle_positions)
        between = "between the first and the last axle (axle_x; those of one axle_group count as one)"
        self.require(front - rear > SAME_PLACE, "axle_x and axle_group must leave at least two axles apart to stand on")
        self.require(
            all_of(rear <= self.com_x, self.com_x <= front), f"the centre of mass, {{com_x}}, must lie {between}"
        )
        self.require(
            absolute(self.com_y) <= self.track_width / 2,
            "the centre of mass, {com_y}, must lie between the wheels, within half of {track_width}",
        )
        self.require(self.wheel_height + self.com_z >= 0, "the centre of mass, {com_z}, must not lie below the road")
        self.require(
            all_of(rear <= self.laden.x, self.laden.x <= front),
            f"with {{payload_mass}} at {{payload_x}}, the centre of mass must still lie {between}",
        )
