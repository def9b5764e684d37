"""A CorneringTire's law in steady rolling: slips in, forces out. It is what `forces` evaluates."""

from functools import cache
from typing import Any

from tirefmu.core.variables import Input, Output
from tirefmu.physics.combined_slip import SlipAngle
from tirefmu.physics.maths import absolute, sign, tan
from tirefmu.physics.radius import free_rolling_speed
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_laws import Law


class SteadyRig:
    slip = Input("1", "Longitudinal slip")
    slip_angle = Input("rad", "Slip angle")
    velocity = Input("m/s", "Forward speed")
    pressure = Input("Pa", "Inflation pressure", start=Tire.pressure.start, above=0.0)

    Fx = Output("N", "Longitudinal force")
    Fy = Output("N", "Lateral force")
    Re = Output("m", "Effective rolling radius")

    rolling = 1.0

    def equations(self: Any) -> None:
        v, direction = self.velocity, sign(self.velocity)
        grip = self.grip(self.tire_load, self.camber, self.rolling)
        angle = SlipAngle(self.slip_angle, tan(self.slip_angle))
        self.Fx, self.Fy, self.Mx, _, self.Mz = grip.contact(self.slip, angle, direction)
        self.My = -direction * grip.rolling_moment(self.Fx, v) if grip.rolling_moment else 0.0
        self.Re = self.radius_at(free_rolling_speed(v + self.slip * absolute(v), self.radius_at))


def steady_rig(law: Law) -> type[Tire]:
    return _rig(law.mixin, tuple(law.sizes.items()))


@cache
def _rig(mixin: type | None, sizes: tuple[tuple[str, int], ...]) -> type[Tire]:
    """One class for all the tires of a law, so that they share what is traced and compiled."""
    return Law(mixin, dict(sizes)).on(CorneringTire).extended(SteadyRig)
