"""CorneringVehicle: a rigid body that surges, sways and yaws, for tires in other FMUs."""

from tirefmu.core.variables import Input, Memory, Switch
from tirefmu.physics.coupling import GRAVITY
from tirefmu.physics.maths import Value, absolute, clamp, where
from tirefmu.slaves.planar_body import PlanarBody
from tirefmu.slaves.turning_body import SIDES

STIFF_TIRE = 60.0  # 1/rad
"""Cornering stiffness over load. Below the speed at which such a tire stops a slide in one step, a lead would ring."""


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
    Steady values are the same without it.
    """

    lateral_force_left = Input("N", "Lateral force of the left tire, positive to its left", per="axles")
    lateral_force_right = Input("N", "Lateral force of the right tire, positive to its left", per="axles")
    Mx_left = Input("N.m", "Overturning moment of the left tire", per="axles")
    Mx_right = Input("N.m", "Overturning moment of the right tire", per="axles")
    Mz_left = Input("N.m", "Aligning moment of the left tire", per="axles")
    Mz_right = Input("N.m", "Aligning moment of the right tire", per="axles")

    look_ahead = Switch("In co-simulation, give the hubs' lateral velocities a step ahead", start=True)

    leading = Memory("1 from the first step on, with look_ahead")
    lead = Memory("Steps by which the body's motion is carried forward: 1, and 0 at low speed")
    earlier_sway = Memory("sway at the start of the step")
    earlier_yawing = Memory("yawing at the start of the step")
    held_steering = Memory("steering_wheel_angle in the step")
    coming_steering = Memory("The same, carried forward")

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

    def before_step(self, step: Value) -> None:
        fast = clamp(absolute(self.speed) / (STIFF_TIRE * GRAVITY * step) - 1, 0.0, 1.0)
        self.lead = where(self.look_ahead == 1, fast, 0.0)
        turned = where(self.leading == 1, self.steering_wheel_angle - self.held_steering, 0.0)
        # Steering is half a step later still than the motion, as it was held over the step that gave the velocities.
        self.coming_steering = self.steering_wheel_angle + (self.lead + 0.5) * turned
        self.earlier_sway, self.earlier_yawing = self.sway, self.yawing
        self.leading, self.held_steering = self.look_ahead, self.steering_wheel_angle
