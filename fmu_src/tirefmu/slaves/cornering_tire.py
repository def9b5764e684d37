"""CorneringTire: a Tire with lateral force and moments."""

from dataclasses import replace

from tirefmu.core.variables import Choice, Input, Memory, Output, Parameter, State
from tirefmu.physics import coupling, force_laws
from tirefmu.physics.combined_slip import Combined, Contact, Grip, SlipAngle, similarity, weighted
from tirefmu.physics.maths import (
    Value,
    absolute,
    all_of,
    any_of,
    atan,
    choose,
    clamp,
    junction,
    maximum,
    negation,
    sign,
    usually,
    usually_zero,
    where,
)
from tirefmu.physics.relaxation import relaxed
from tirefmu.physics.slip import Softening, reference_speed, tread
from tirefmu.slaves.tire import Tire, Wheel

NUDGE = 1e-6  # of the slip angle's tangent, to find the slope of any law


class EllipseLaw:
    """adhesion ellipse"""

    combination = Choice("How slip and slip angle share the grip", "similarity", "weighted")
    lateral_B = Parameter("1", "Lateral stiffness factor (every force law but peak)", start=10.0, above=0.0)
    lateral_C = Parameter("1", "Lateral shape factor", start=1.3, above=0.0)
    lateral_D = Parameter("1", "Lateral peak friction", start=1.0, at_least=0.0)
    lateral_E = Parameter("1", "Lateral curvature factor", start=-1.0, at_most=1.0)


class CorneringTire(EllipseLaw, Tire):
    """A Tire that also corners: lateral velocity and camber in, lateral force and moments out.

    The wheel, brake, standstill and rolling resistance are Tire's. Axes are ISO's: x forward, y left, z up.

        slip_angle = atan(hub_lateral_velocity / max(|hub_velocity|, VXLOW))
        relaxation length × d(relaxed slip)/dt = max(|hub_velocity|, VXLOW) (slip - relaxed slip), in each direction

    A positive slip angle gives a negative lateral force, forward and in reverse. At rest the tread sticks in both
    directions. On the other `side` than `TYRESIDE`, the tire is its own mirror image.

    The force law is chosen when the FMU is built, by the tire's file: the adhesion ellipse (the default), the Magic
    Formula of a .tir file, simplified Fiala, or measured tables. A .tir file's rolling resistance is the moment `My` on
    the wheel. Every other is a force on the hub, and `My` is 0.

    In co-simulation, the forces and moments are means over the step just taken. The last four outputs describe the
    lateral curve around that force. A CorneringVehicle that is given them makes up for the step's delay.
    """

    hub_lateral_velocity = Input("m/s", "Speed of the wheel centre to the wheel's left")
    camber = Input("rad", "Inclination about the forward axis, positive with the top to the right", display="deg")

    slip_angle = Output("rad", "Slip angle, positive when the wheel slides to its left", display="deg")
    lateral_force = Output("N", "Force on the body, positive to the left", mean=True, within=2.0)
    Mx = Output("N.m", "Overturning moment", mean=True)
    My = Output("N.m", "Rolling moment, negative when rolling forward; reaction_torque includes it", mean=True)
    Mz = Output("N.m", "Aligning moment", mean=True)
    relaxed_slip_angle = Output("rad", "The slip angle that lateral_force answers to", display="deg", mean=True)
    cornering_stiffness = Output("N/rad", "Fall of lateral_force with that angle, there; it fades to 0 at standstill")
    lateral_grip = Output("N", "Peak of lateral_force, under this load and on this road")
    relaxation_length = Output("m", "Lateral relaxation length in use")

    side = Choice("The side of the vehicle that the tire is on", "left", "right")
    TYRESIDE = Choice("The side that the tire's data are for", "left", "right")
    relaxation_length_x = Parameter("m", "Longitudinal, where the law gives none", start=0.1, at_least=0.0)
    relaxation_length_y = Parameter("m", "Lateral, where the law gives none", start=0.3, at_least=0.0)
    peak_force = replace(Tire.peak_force, start=force_laws.REFERENCE_PEAK_FORCE)
    peak_slip_percent = replace(Tire.peak_slip_percent, start=force_laws.REFERENCE_PEAK_SLIP)

    relaxed_slip = State("1", "Slip, after relaxation", within=2e-5, relative=1e-3)
    relaxed_lateral_slip = State("1", "Tangent of the slip angle, after relaxation", within=2e-5, relative=1e-3)
    stuck_lateral_slip = State(
        "1", "Lateral slip that the sticking tread holds as a spring", within=2e-5, relative=1e-3
    )

    last_lateral_velocity = Memory("hub_lateral_velocity in the step before")
    skidding = Memory("1 while a sideways slide is coming to rest")
    earlier_lateral_force = Memory("lateral_force of the step before")
    earlier_slip_angle = Memory("relaxed_slip_angle of the step before")

    def equations(self) -> None:
        v, wheel, rolling = self.hub_velocity, self.wheel(), self.rolling
        mirror = where(self.side == self.TYRESIDE, 1.0, -1.0)
        grip = self.grip(self.tire_load, mirror * self.camber, rolling)
        V0 = reference_speed(v, self)

        own_x, own_y = grip.relaxation_lengths
        self.slip = self.tread_slip(wheel, grip.along)
        length, soft = where(own_x > 0, own_x, self.relaxation_length_x), self.softening(grip.along.stiffness)
        slip, self.der.relaxed_slip = relaxed(self.slip, self.relaxed_slip, length, V0, rolling, soft)

        length, soft = where(own_y > 0, own_y, self.relaxation_length_y), self.lateral_softening(grip, V0)
        vy, stuck = self.hub_lateral_velocity, usually_zero(self.stuck_lateral_slip)
        tangent, self.der.stuck_lateral_slip = tread(vy, v, stuck, wheel.sticks, grip.across, soft, self, clamped=False)
        self.slip_angle = atan(tangent)
        tangent, self.der.relaxed_lateral_slip = relaxed(tangent, self.relaxed_lateral_slip, length, V0, rolling, soft)

        def contact_at(slip: Value, tangent: Value) -> Contact:
            return grip.contact(slip, SlipAngle(atan(tangent), tangent), sign(v) * rolling)

        slip, tangent = junction(slip), junction(mirror * tangent)
        contact = Contact(*map(junction, contact_at(slip, tangent)))
        My = self.moment_against_rolling(grip, wheel, contact.Fx)
        self.turn(wheel, contact.Fx, My)
        Fy, self.Mx, self.Mz = (self.all_tires(mirror * own) for own in (contact.Fy, contact.Mx, contact.Mz))
        self.lateral_force = Fy + self.earlier_share * (self.earlier_lateral_force - Fy)
        self.My = self.all_tires(My)

        slope = (contact.Fy - contact_at(slip, tangent + NUDGE).Fy) / NUDGE * (1 + tangent**2)
        self.report_curve(mirror * atan(tangent), slope, grip.across.peak, length)

    def report_curve(self, angle: Value, slope: Value, peak_friction: Value, length: Value) -> None:
        """What lets a body in another FMU bring the lateral force up to date. See physics/late_force.py."""
        self.relaxed_slip_angle = angle + self.earlier_share * (self.earlier_slip_angle - angle)
        # Near VXLOW the slip angle is no longer the hub's direction of travel, which is all that the body knows.
        is_free = clamp((absolute(self.hub_velocity) - self.velocity_threshold) / self.VXLOW - 1, 0.0, 1.0)
        self.cornering_stiffness = is_free * self.all_tires(slope)
        self.lateral_grip, self.relaxation_length = self.all_tires(self.tire_load * peak_friction), length

    def grip(self, load: Value, camber: Value, rolling: Value) -> Grip:
        """One tire's forces under `load`, before mirroring. Override this to try a law of your own."""
        lateral_curve = force_laws.choose_curve(
            self.parameterization,
            force_laws.lateral_peak_curve(load, self.rated_load, self.peak_force),
            force_laws.constant_curve(-self.lateral_B, self.lateral_C, self.lateral_D, self.lateral_E),
        )
        along, across = self.force_law(load), force_laws.on_road(lateral_curve, self.road_friction)

        def contact(slip: Value, angle: SlipAngle, direction: Value) -> Contact:
            combined = self.combined(slip, angle, along, across)
            return Contact(load * combined.x, load * combined.y)

        return Grip(along, across, contact)

    def combined(self, slip: Value, angle: SlipAngle, *laws: force_laws.ForceLaw) -> Combined:
        options = zip(similarity(slip, angle.tangent, *laws), weighted(slip, angle.tangent, *laws), strict=True)
        return Combined(*(choose(self.combination, *pair) for pair in options))

    def moment_against_rolling(self, grip: Grip, wheel: Wheel, Fx: Value) -> Value:
        if grip.rolling_moment is None:
            return 0.0
        size = grip.rolling_moment(Fx, self.hub_velocity)
        coefficient = size / maximum(wheel.r * self.tire_load, force_laws.TINY)
        return -size * self.rolling_direction(wheel.r * wheel.omega, coefficient)

    def lateral_softening(self, grip: Grip, V0: Value) -> Softening:
        """No wheel turns sideways, so in that direction a tire always holds its hub."""
        soft = coupling.softening(True, 1.0, self.skidding, grip.across.stiffness, self.coupling_step)
        return soft._replace(active=negation(usually(2 * soft.speed <= V0)))

    def before_step(self, step: Value) -> None:
        vy = self.hub_lateral_velocity
        # A lateral velocity that changes at a constant forward speed is a test rig's sweep, unless the tire stands.
        stands = all_of(absolute(self.hub_velocity) < self.VXLOW, self.steps_taken > 0)
        self.hub_responds = any_of(self.hub_responds == 1, all_of(stands, vy != self.last_lateral_velocity))
        last_step = self.last_step
        super().before_step(step)

        H, peak = self.coupling_step, self.force_law(self.tire_load).peak
        slides = absolute(vy) > coupling.skidding_speed(peak, H)
        slowing = coupling.is_slowing(vy, self.last_lateral_velocity, last_step, H)
        self.skidding = where(stands, any_of(slides, all_of(self.skidding == 1, slowing)), False)
        self.last_lateral_velocity, self.earlier_lateral_force = vy, self.lateral_force
        self.earlier_slip_angle = self.relaxed_slip_angle

        must_hold = all_of(stands, self.hold_at_standstill == 1, self.Fz > 0, absolute(vy) > coupling.RESTING_SPEED)
        self.require(
            any_of(step <= coupling.LONGEST_HOLDING_STEP, negation(must_hold)),
            "{step} s is too long for a CorneringTire to hold a hub that slides ({hub_lateral_velocity} m/s): "
            f"take steps of at most {coupling.LONGEST_HOLDING_STEP} s",
        )
