"""What a tire keeps from step to step, to stay stable with its body in another FMU. See physics/coupling.py."""

from typing import Any

from tirefmu.core.variables import Memory
from tirefmu.physics import coupling
from tirefmu.physics.maths import Value, absolute, all_of, any_of, maximum, negation, usually, where
from tirefmu.physics.slip import Softening


class CoupledTire:
    """Inside a composite, and in Model Exchange, these keep their start values and have no effect."""

    steps_taken = Memory("Communication steps so far")
    last_step = Memory("The step before")
    last_hub_velocity = Memory("hub_velocity in the step before")
    was_unloaded = Memory("1 if Fz was 0 in the step before")
    hub_responds = Memory("1 once the hub's speed has changed: it is a body, not a test rig")
    longest_step = Memory("The longest recent step")
    coupling_step = Memory("H: that step if the hub responds, else 0")
    holding = Memory("From 0 for a wheel that follows its hub to 1 for one that holds it")
    arriving = Memory("1 while the brake is bringing the hub to rest")
    earlier_share = Memory("The share of H that lies before this step")
    earlier_force = Memory("hub_force of the step before")

    def softening(self, slip_stiffness: Value) -> Softening:
        is_soft = negation(usually(self.holding == 0))
        return coupling.softening(is_soft, self.holding, self.arriving, slip_stiffness, self.coupling_step)

    def least_damping(self, carcass_stiffness: Value, sticks: Value) -> Value:
        return coupling.least_carcass_damping(carcass_stiffness, maximum(self.holding, sticks), self.coupling_step)

    def for_the_body(self, force: Value) -> Value:
        return force + self.earlier_share * (self.earlier_force - force)

    def before_step(self: Any, step: Value) -> None:
        v = self.hub_velocity
        # Some masters pass the hub's speed only after initialization, or only after the first step.
        leaps = any_of(self.was_unloaded == 1, absolute(v) > 2 * coupling.GRAVITY * step)
        leaps_from_rest = all_of(self.last_hub_velocity == 0, self.spin == 0, leaps)
        self.was_unloaded = self.Fz <= 0
        starting = any_of(self.steps_taken == 0, all_of(self.steps_taken == 1, leaps_from_rest))
        self.spin = where(all_of(starting, self.starts_rolling), self.rolling_spin, self.spin)
        last_v = where(starting, v, self.last_hub_velocity)

        self.hub_responds = any_of(self.hub_responds == 1, v != last_v)
        self.longest_step = coupling.longest_recent_step(self.longest_step, step)
        # A hub that has only stood may be either. Under speed drive, a tire that waited to find out would kick it.
        may_respond = all_of(self.hold_at_standstill == 1, any_of(self.hub_responds, v == 0))
        coupled = all_of(may_respond, any_of(self.hub_responds, negation(self.torque_driven)))
        H = self.coupling_step = where(coupled, self.longest_step, 0.0)
        self.earlier_share = where(may_respond, coupling.share_before(step, self.longest_step), 0.0)
        self.earlier_force = self.hub_force

        slowing = coupling.is_slowing(v, last_v, self.last_step, H)
        self.arriving = all_of(self.torque_driven, slowing, any_of(self.arriving == 1, self.holding == 0))
        held = where(all_of(coupled, self.Fz > 0), where(self.torque_driven, self._braked_to_rest(H), 1.0), 0.0)
        heavy = coupling.too_heavy_to_follow(self.inertia / self.radius**2, self.Fz)
        self.holding = where(coupled, maximum(held, heavy), 0.0)
        self.steps_taken, self.last_step, self.last_hub_velocity = self.steps_taken + 1, step, v
        self._refuse_long_step(step, held)

    def _braked_to_rest(self: Any, H: Value) -> Value:
        brake_friction = self.brake_torque / (self.radius * self.Fz)
        return coupling.braked_to_rest(self.hub_velocity, brake_friction, self.force_law(self.tire_load).peak, H)

    def _refuse_long_step(self: Any, step: Value, held: Value) -> None:
        speed = absolute(self.hub_velocity)
        braked_and_slow = all_of(self.hold_at_standstill == 1, self.Fz > 0, self.brake_torque > 0, speed < self.VXLOW)
        must_hold = all_of(speed > coupling.RESTING_SPEED, any_of(held > 0, braked_and_slow))
        self.require(
            where(step <= coupling.LONGEST_HOLDING_STEP, True, negation(must_hold)),
            "{step} s is too long for a Tire to hold a moving hub ({hub_velocity} m/s): take steps of at most "
            f"{coupling.LONGEST_HOLDING_STEP} s, or use Car, which takes any step",
        )
