"""A turning body on CorneringTires: the wiring that HandlingCar and FullCar share."""

import math
from collections.abc import Iterator
from functools import reduce

from tirefmu.core.variables import Part, repeated
from tirefmu.physics import brake
from tirefmu.physics.maths import Value, maximum, where
from tirefmu.slaves import cornering_tire  # not the class: pythonfmu would take it for a car's model
from tirefmu.slaves.car import Car
from tirefmu.slaves.turning_body import SIDES, TurningBody

# The body's name for each port that CorneringTire adds, before _left[j] or _right[j].
MOTION_OF_A_HUB = {
    "hub_velocity": "hub_velocity",
    "hub_lateral_velocity": "hub_lateral_velocity",
    "inclination": "camber",
}
CORNERING_OUTPUTS = ("slip_angle", "lateral_force", "Mx", "Mz")


def _wheels(side: str) -> Part:
    model = cornering_tire.CorneringTire
    return Part(model, per="axles", parameters="tire", fixed={"side": model.side[side]})


class CorneringCar(Car, TurningBody):
    """A subclass brings the body: `load_wheels`, and a `move` that begins with `read_wheels`."""

    slip_angle_left = repeated(cornering_tire.CorneringTire.slip_angle, "axles", "Left wheel")
    slip_angle_right = repeated(cornering_tire.CorneringTire.slip_angle, "axles", "Right wheel")
    lateral_force_left = repeated(cornering_tire.CorneringTire.lateral_force, "axles", "Left wheel")
    lateral_force_right = repeated(cornering_tire.CorneringTire.lateral_force, "axles", "Right wheel")
    Mx_left = repeated(cornering_tire.CorneringTire.Mx, "axles", "Left wheel")
    Mx_right = repeated(cornering_tire.CorneringTire.Mx, "axles", "Right wheel")
    Mz_left = repeated(cornering_tire.CorneringTire.Mz, "axles", "Left wheel")
    Mz_right = repeated(cornering_tire.CorneringTire.Mz, "axles", "Right wheel")

    left = _wheels("left")
    right = _wheels("right")

    def connect_wheels(self) -> None:
        super().connect_wheels()
        for side in SIDES:
            for port, own in MOTION_OF_A_HUB.items():
                for wheel, value in zip(getattr(self, side), getattr(self, f"{port}_{side}"), strict=True):
                    setattr(wheel, own, value)

    def shortest_substep(self) -> Value:
        return 1 / reduce(maximum, self.fastest_rates())

    def fastest_rates(self) -> Iterator[Value]:
        """What a sub-step must follow, in 1/s. A sub-step may last half as long again as the time constant of slip."""
        yield 2 / brake.STOPPING_TIME
        load = self.laden.mass * self.gravity / self.axles  # with one side in the air
        for wheel, locking in zip(self.left, self.differential_damping, strict=True):
            slip_damping = wheel.radius**2 * load * wheel.force_law(load / wheel.count).stiffness / wheel.VXLOW
            yield where(wheel.torque_driven, (slip_damping + 2 * locking) / wheel.inertia / 1.5, 0.0)
            yield where(wheel.compliance == 1, math.inf, 0.0)

    def read_wheels(self) -> None:
        for side in SIDES:
            for port in CORNERING_OUTPUTS:
                setattr(self, f"{port}_{side}", [getattr(wheel, port) for wheel in getattr(self, side)])
