"""Tire: one wheel, with its brake, on a Magic Formula tire."""

from typing import NamedTuple

from tirefmu.core.slave import Slave
from tirefmu.core.variables import Choice, Count, Input, Output, Parameter, State, Switch
from tirefmu.physics import brake, coupling, force_laws, rolling_resistance
from tirefmu.physics.compliance import carcass
from tirefmu.physics.maths import (
    Value,
    all_of,
    any_of,
    choose,
    junction,
    maximum,
    near_zero,
    negation,
    usually,
    usually_zero,
    where,
)
from tirefmu.physics.radius import effective_radius, free_rolling_speed
from tirefmu.physics.slip import sticking, tread
from tirefmu.slaves.tire_coefficients import (
    ConstantLaw,
    LoadAndSpeedRadius,
    LoadDependentLaw,
    PeakLaw,
    RollingResistance,
)
from tirefmu.slaves.tire_coupling import CoupledTire


class Wheel(NamedTuple):
    omega: Value
    r: Value
    sticks: Value
    """1 when hub and wheel stand, 0 once either moves."""
    rigid: Value


class Tire(PeakLaw, ConstantLaw, LoadDependentLaw, LoadAndSpeedRadius, RollingResistance, CoupledTire, Slave):
    """A wheel on a Magic Formula tire: load and axle torque in, slip and hub force out.

    x points forward. Speeds, torques and forces are positive forward, and slip is positive when driving.

        slip = clamp((r ω - v) / max(|v|, VXLOW), KPUMIN, KPUMAX)
        MF(x; B, C, D, E) = D sin(C atan(B x - E (B x - atan(B x))))
        Fx = MF(slip; ...), with the coefficients of the force law
        inertia dω/dt = axle_torque - r Fx - brake
        hub_force = Fx - rolling resistance
        reaction_torque = r Fx + brake

    The brake is dry friction: it opposes ω with `brake_torque`, and holds the wheel until that is exceeded.
    Below `VXLOW` the tread sticks to the road until the friction limit is passed, so a braked car does not creep.
    `road_friction` scales the peak force and keeps the slip stiffness. With `Fz` ≤ 0 the wheel spins freely.

    With `compliance`, a spring beside a damper lies between the rim and the tread:

        tread speed = r ω - d(deflection)/dt
        Fx = stiffness deflection + damping d(deflection)/dt

    In co-simulation, `hub_force` and `reaction_torque` are means over the step just taken, so that the FMU that gets
    them gets the right impulse. At uneven steps, `hub_force` is the mean over the longest recent one. A Tire can hold
    a vehicle in another FMU at steps of up to 0.125 s; Car takes any step.
    """

    Fz = Input("N", "Vertical load, positive when it presses the tire on the road", start=3000.0)
    axle_torque = Input("N.m", "Drive torque, positive forward (torque drive)")
    hub_velocity = Input("m/s", "Forward speed of the wheel centre", display="km/h")
    brake_torque = Input("N.m", "Torque that the brake can give, against the wheel's turning", at_least=0.0)
    road_friction = Input(
        "1", "Scale of the peak force: 1 on the road that the tire is given for", start=1.0, at_least=0.0
    )
    drive_speed = Input("rad/s", "Wheel speed (speed drive)", display="rpm")
    road_B = Input("1", "Stiffness factor (force law inputs)", start=10.0, at_least=0.0)
    road_C = Input("1", "Shape factor (force law inputs)", start=1.9, at_least=0.0)
    road_D = Input("1", "Peak friction (force law inputs)", start=1.0, at_least=0.0)
    road_E = Input("1", "Curvature factor (force law inputs)", start=0.97, at_most=1.0)

    slip = Output("1", "Longitudinal slip, -1 for a locked wheel", display="%")
    hub_force = Output("N", "Force on the body, positive forward", mean=True, within=2.0)
    wheel_speed = Output("rad/s", "Wheel speed, positive rolling forward", display="rpm")
    reaction_torque = Output("N.m", "Torque that the road and the brake take from the axle", mean=True)
    rolling_radius = Output("m", "Effective rolling radius")
    deflection = Output("m", "Twist of the carcass at the tread, positive when driving (compliance)")

    drive = Choice("What the host gives: torque, or the speed of a massless wheel", "torque", "speed")
    parameterization = Choice("Force law", "peak", "constant", "load_dependent", "inputs")
    radius_model = Choice("Rolling radius", "constant", "load_and_speed")
    rolling_model = Choice("Rolling resistance", "none", "constant", "j2452", "magic_formula")
    radius = Parameter("m", "Rolling radius, or the unloaded one with load_and_speed", start=0.3, above=0.0)
    inertia = Parameter("kg.m2", "Inertia of all that turns with the hub", start=1.0, at_least=0.0)
    count = Count("Tires on the hub, which share its load: 2 for twins", start=1, at_least=1)
    initial_wheel_speed = Parameter("rad/s", "Wheel speed at the start", display="rpm")
    start_rolling = Switch("Start at the hub's speed where initial_wheel_speed is 0", start=True)
    hold_at_standstill = Switch("Stick below VXLOW; off gives the bare slip equation, which creeps", start=True)
    compliance = Switch("A spring and a damper between the rim and the tread")
    stiffness = Parameter("N/m", "Longitudinal stiffness of one tire (compliance)", start=1e6, above=0.0)
    damping = Parameter("N.s/m", "Longitudinal damping of one tire (compliance)", start=1000.0, at_least=0.0)
    VXLOW = Parameter("m/s", "Lowest speed by which slip is divided", start=1.0, above=0.0)
    KPUMIN = Parameter("1", "Lowest slip", start=-1.5, display="%")
    KPUMAX = Parameter("1", "Highest slip", start=1.5, display="%")
    velocity_threshold = Parameter(
        "m/s", "Width of the rounded corners at VXLOW and, as slip, at its limits", start=0.1, above=0.0
    )

    spin = State("rad/s", "Wheel speed under torque drive", within=2e-4, relative=2e-5)
    stuck_slip = State("1", "Slip that the sticking tread holds as a spring", within=2e-5, relative=1e-3)
    twist = State("m", "Deflection of the carcass", within=1e-6, relative=1e-4)
    twist_rate = State("m/s", "Rate of that deflection", within=1e-3, relative=1e-3)

    def equations(self) -> None:
        wheel, law = self.wheel(), self.force_law(self.tire_load)
        self.slip = self.tread_slip(wheel, law)
        self.turn(wheel, junction(self.tire_load * law.friction(junction(self.slip))))

    def wheel(self) -> Wheel:
        omega = where(self.torque_driven, self.spin, self.drive_speed)
        r = self.radius_at(omega)
        sticks = where(self.hold_at_standstill == 1, sticking(self.hub_velocity, r * omega, self), 0.0)
        return Wheel(omega, r, sticks, rigid=usually(self.compliance == 0))

    def tread_slip(self, wheel: Wheel, law: force_laws.ForceLaw) -> Value:
        v, soft = self.hub_velocity, self.softening(law.stiffness)
        slip_velocity = wheel.r * wheel.omega - where(wheel.rigid, 0.0, self.twist_rate) - v
        stuck = usually_zero(self.stuck_slip)
        slip, self.der.stuck_slip = tread(slip_velocity, v, stuck, wheel.sticks, law, soft, self)
        return slip

    def turn(self, wheel: Wheel, road_force: Value, My: Value = 0.0) -> None:
        """Pass one tire's force, and its rolling moment, through the carcass to the hub and the axle."""
        omega, r, sticks, rigid = wheel
        damping = maximum(self.damping, self.least_damping(self.stiffness, sticks))
        sprung_force, twist_acceleration = carcass(road_force, self.twist, self.twist_rate, self.stiffness, damping)
        self.der.twist = where(rigid, 0.0, self.twist_rate)
        self.der.twist_rate = where(rigid, 0.0, twist_acceleration)

        one_tire = where(rigid, road_force, sprung_force)
        Fx = self.all_tires(one_tire)
        self.hub_force = self.for_the_body(Fx - self.all_tires(self.resistance(self.hub_velocity, one_tire)))
        road_torque = r * Fx - self.count * My
        self.reaction_torque = road_torque + self.braking(omega, road_torque)
        self.der.spin = where(self.torque_driven, (self.axle_torque - self.reaction_torque) / self.inertia, 0.0)

        self.wheel_speed = omega
        self.rolling_radius = r
        self.deflection = self.twist

    def all_tires(self, of_one: Value) -> Value:
        return where(usually(self.Fz > 0), self.count * of_one, 0.0)

    @property
    def torque_driven(self) -> Value:
        return usually(self.drive == Tire.drive["torque"])

    @property
    def tire_load(self) -> Value:
        """The load on one of the hub's tires."""
        return where(usually(self.Fz > 0), self.Fz / self.count, 0.0)

    @property
    def rolling(self) -> Value:
        """From 0 at rest to 1 at VXLOW. It fades out the forces at zero slip, which would push a car that stands."""
        return 1 - near_zero(self.hub_velocity, self.VXLOW)

    def force_law(self, load: Value) -> force_laws.ForceLaw:
        """One tire's force against slip, under `load`. Override this to try a law of your own."""
        curve = force_laws.choose_curve(
            self.parameterization,
            force_laws.peak_curve(load, self.rated_load, self.peak_force, self.peak_slip_percent),
            force_laws.constant_curve(self.B, self.C, self.D, self.E),
            force_laws.load_dependent_curve(load, self.pressure, self),
            force_laws.constant_curve(self.road_B, self.road_C, self.road_D, self.road_E),
        )
        return force_laws.on_road(curve, self.road_friction, shift_weight=self.rolling)

    def radius_at(self, omega: Value) -> Value:
        load = self.tire_load
        return choose(self.radius_model, self.radius, effective_radius(self.radius, load, omega, self.pressure, self))

    def resistance(self, v: Value, Fx: Value) -> Value:
        """One tire's rolling resistance, positive backward."""
        load = self.tire_load
        size = choose(
            self.rolling_model,
            0.0,
            self.rolling_coefficient * load,
            rolling_resistance.j2452_resistance(load, v, self.pressure, self),
            rolling_resistance.magic_formula_resistance(load, v, Fx, self.pressure, self),
        )
        return size * self.rolling_direction(v, size / load)

    def rolling_direction(self, v: Value, rolling_coefficient: Value) -> Value:
        widened = coupling.widest_rolling_threshold(rolling_coefficient, self.coupling_step) * near_zero(v, self.VXLOW)
        return rolling_resistance.rolling_direction(v, maximum(self.rolling_threshold, widened))

    def braking(self, omega: Value, tire_torque: Value) -> Value:
        """The brake's torque, positive against forward turning."""
        holding_torque = where(
            self.torque_driven,
            brake.torque_to_hold_free_wheel(self.axle_torque - tire_torque, omega, self.inertia),
            brake.torque_to_hold_driven_wheel(-tire_torque, omega, self.brake_torque),
        )
        return brake.friction_torque(self.brake_torque, holding_torque)

    def start(self) -> None:
        self.spin = where(self.starts_rolling, self.rolling_spin, self.initial_wheel_speed)

    @property
    def starts_rolling(self) -> Value:
        return all_of(self.start_rolling == 1, self.initial_wheel_speed == 0)

    @property
    def rolling_spin(self) -> Value:
        return free_rolling_speed(self.hub_velocity, self.radius_at)

    def check(self) -> None:
        self.require(self.KPUMIN < self.KPUMAX, "{KPUMIN} must be below {KPUMAX}")
        self.require(
            maximum(self.KPUMIN, -self.KPUMAX) <= -self.velocity_threshold / 2,
            "{KPUMIN} and {KPUMAX} must lie on either side of 0, by at least half of {velocity_threshold}",
        )
        self.require(
            any_of(self.inertia > 0, negation(self.torque_driven)),
            "{inertia} must be above 0 under torque drive; for a massless wheel choose speed drive (drive = 2)",
        )
