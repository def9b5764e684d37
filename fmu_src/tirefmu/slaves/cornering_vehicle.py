"""CorneringVehicle: a rigid body that surges, sways and yaws, for tires in other FMUs."""

from tirefmu.core.variables import Input, Memory, State, Switch
from tirefmu.physics.coupling import GRAVITY
from tirefmu.physics.late_force import LateForce, caught_up, sustained
from tirefmu.physics.maths import Value, absolute, atan, clamp, maximum, where
from tirefmu.physics.relaxation import relaxed
from tirefmu.physics.slip import Softening
from tirefmu.slaves.planar_body import PlanarBody
from tirefmu.slaves.turning_body import SIDES

STIFF_TIRE = 60.0  # 1/rad
"""Cornering stiffness over load. Below the speed at which such a tire stops a slide in one step, a lead would ring."""

SLOWEST_HUB = 0.1  # m/s: the least speed by which a slip angle is divided


def _from_each_tire(unit: str, description: str) -> tuple[Input, Input]:
    left, right = (Input(unit, f"{side.title()} tire, optional: {description}", per="axles") for side in SIDES)
    return left, right


class CorneringVehicle(PlanarBody):
    """A vehicle body that turns: the tires' forces in, motion and each hub's load and velocities out.

    It has Vehicle's ports, parameters and axle loads. Axle 1 steers. Forces and hub velocities are in each wheel's own
    axes; slope, bank, wind and `external_force` are in the body's, so they turn with it. With u = `velocity`,
    v = `lateral_velocity`, r = `yaw_rate`, the tires' forces X and Y, and their moment N about the centre of mass:

        m (du/dt - r v) = m acceleration = X + external_force - drag + m gx
        m (dv/dt + r u) = m lateral_acceleration = Y + m gy
        yaw_inertia dr/dt = N
        cot steer_angle = cot(steering_wheel_angle/steering_ratio) ∓ ackermann track[1]/(2 wheelbase), before toe

    With h the height of the centre of mass, the axles share the roll moment h Y + Σ Mx, after the lag
    `load_transfer_time`. Each takes its part of Y at its `roll_centre_height`, and the rest by `roll_stiffness`.
    An axle that has lifted a wheel passes what it cannot carry to the others. When all have, the vehicle rolls over,
    and the run stops with a message.

    In co-simulation, a tire's answer reaches the body up to two steps late. With `look_ahead`, the hubs' lateral
    velocities make up for most of that: they include what the last step's changes of motion and steering will add.
    And where a tire also gives its curve around its force, the body moves that force to the hub's present slip angle α:

        Fy ≈ lateral_force - cornering_stiffness (α - relaxed_slip_angle), levelling off at ±lateral_grip

    Here α lags over `relaxation_length`, as the tire's does. Such tires also get the axles' load transfer ahead.
    Steady values are the same without `look_ahead`.
    """

    lateral_force_left = Input("N", "Lateral force of the left tire, positive to its left", per="axles")
    lateral_force_right = Input("N", "Lateral force of the right tire, positive to its left", per="axles")
    Mx_left = Input("N.m", "Overturning moment of the left tire", per="axles")
    Mx_right = Input("N.m", "Overturning moment of the right tire", per="axles")
    Mz_left = Input("N.m", "Aligning moment of the left tire", per="axles")
    Mz_right = Input("N.m", "Aligning moment of the right tire", per="axles")
    relaxed_slip_angle_left, relaxed_slip_angle_right = _from_each_tire("rad", "the slip angle of its lateral force")
    cornering_stiffness_left, cornering_stiffness_right = _from_each_tire("N/rad", "fall of that force with that angle")
    lateral_grip_left, lateral_grip_right = _from_each_tire("N", "peak of that force")
    relaxation_length_left, relaxation_length_right = _from_each_tire("m", "distance by which that angle lags")

    look_ahead = Switch("In co-simulation, make up for the delay of the tires' lateral forces", start=True)

    relaxed_slip_left = State("1", "Left wheel: tan α, after relaxation", within=2e-5, relative=1e-3, per="axles")
    relaxed_slip_right = State("1", "Right wheel: tan α, after relaxation", within=2e-5, relative=1e-3, per="axles")

    leading = Memory("1 from the first step on, with look_ahead")
    lead = Memory("Steps by which the body's motion is carried forward: 1, and 0 at low speed")
    load_lead = Memory("The same for the load transfer between the axles")
    earlier_force = Memory("lagged_force at the start of the step")
    earlier_sway = Memory("sway at the start of the step")
    earlier_yawing = Memory("yawing at the start of the step")
    held_steering = Memory("steering_wheel_angle in the step")
    coming_steering = Memory("The same, carried forward")
    last_turn = Memory("Its change at the start of the step")

    def load_wheels(self) -> None:
        super().load_wheels()
        sway, yawing = self.lead * (self.sway - self.earlier_sway), self.lead * (self.yawing - self.earlier_yawing)
        steer = self.leading * (self.coming_steering - self.steering_wheel_angle) / self.steering_ratio
        for side, y_sign in SIDES.items():
            port = f"hub_lateral_velocity_{side}"
            now = zip(getattr(self, port), self.hubs(y_sign), strict=True)
            coming = [velocity + (sway + yawing * hub.x) * hub.steer.cos for velocity, hub in now]
            coming[0] -= steer * getattr(self, f"hub_velocity_{side}")[0]
            setattr(self, port, coming)

    @property
    def pitching_force(self) -> Value:
        return self.lagged_force + self.load_lead * (self.lagged_force - self.earlier_force)

    def lateral_forces(self, side: str) -> list[Value]:
        names = ("relaxed_slip", "relaxation_length", "lateral_force", "relaxed_slip_angle", "cornering_stiffness")
        ports = (getattr(self, f"{name}_{side}") for name in (*names, "lateral_grip"))
        forces, rates = [], []
        for hub, lagging, length, *late in zip(self.hubs(SIDES[side]), *ports, strict=True):
            forward, lateral = self.hub_velocities(hub)
            speed, tire = maximum(absolute(forward), SLOWEST_HUB), LateForce(*late)
            tangent, rate = relaxed(lateral / speed, lagging, length, speed, 1.0, Softening())
            forces.append(where(self.leading * tire.grip > 0, caught_up(tire, atan(tangent)), tire.force))
            rates.append(rate)
        setattr(self.der, f"relaxed_slip_{side}", rates)
        return forces

    def before_step(self, step: Value) -> None:
        fast = clamp(absolute(self.speed) / (STIFF_TIRE * GRAVITY * step) - 1, 0.0, 1.0)
        self.lead = where(self.look_ahead == 1, fast, 0.0)
        turned = where(self.leading == 1, self.steering_wheel_angle - self.held_steering, 0.0)
        # Tires that give their curves need no excess to make up for a jump, and it would take them far along those.
        has_curves = self.lateral_grip_left[0] + self.lateral_grip_right[0] > 0
        turning, self.last_turn = where(has_curves, sustained(turned, self.last_turn), turned), turned
        # Steering is half a step later still than the motion, as it was held over the step that gave the velocities.
        self.coming_steering = self.steering_wheel_angle + (self.lead + 0.5) * turning
        # A torque's load transfer reaches the tires 2.5 steps late under a Jacobi master, and 0.5 if they step first.
        self.load_lead = where(has_curves, 1.5 * self.lead, 0.0)
        self.earlier_force, self.earlier_sway, self.earlier_yawing = self.lagged_force, self.sway, self.yawing
        self.leading, self.held_steering = self.look_ahead, self.steering_wheel_angle
