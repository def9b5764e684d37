"""Where the energy goes in a Car."""

from typing import Any

from tirefmu.core.variables import Output, State
from tirefmu.physics.maths import absolute, maximum, where


def _energy(description: str) -> State:
    return State("J", description, within=5.0, relative=0.0, stiff=False)


class EnergyMeter:
    """Each term is integrated from its own force and speed, so their sum is a check on the run."""

    wheel_torque = Output("N.m", "Drive torque less brake torque at all wheels together, positive forward")
    wheel_power = Output("W", "Power of that torque")
    kinetic_energy = Output("J", "Of the body, the wheels and the drivelines")

    energy_traction = _energy("Given to the wheels by the drive")
    energy_regeneration = _energy("Taken from the wheels by the drive")
    energy_drag = _energy("Spent on drag")
    energy_rolling = _energy("Spent on rolling resistance")
    energy_slope = _energy("Spent on climbing")
    energy_slip = _energy("Spent on the tires' slip")
    energy_brakes = _energy("Spent in the friction brakes")
    energy_external = _energy("Spent against external_force")

    def equations(self: Any) -> None:
        super().equations()  # type: ignore[misc]
        v, wheels = self.velocity, self.left + self.right
        drives = [where(wheel.torque_driven, wheel.axle_torque, wheel.reaction_torque) for wheel in wheels]
        driving = sum(torque * wheel.wheel_speed for torque, wheel in zip(drives, wheels, strict=True))
        braking = sum(wheel.brake_torque * absolute(wheel.wheel_speed) for wheel in wheels)
        rolling = v * sum(wheel.all_tires(wheel.resistance(v, wheel.hub_force / wheel.count)) for wheel in wheels)
        rim_to_hub = sum(wheel.reaction_torque * wheel.wheel_speed - wheel.hub_force * v for wheel in wheels)

        self.der.energy_traction = maximum(driving, 0.0)
        self.der.energy_regeneration = maximum(-driving, 0.0)
        self.der.energy_drag, self.der.energy_slope = self.loss_aero, self.loss_slope
        self.der.energy_rolling, self.der.energy_brakes = rolling, braking
        self.der.energy_slip = rim_to_hub - braking - rolling
        self.der.energy_external = -self.external_force * v

        # A brake that stands takes no power, and only as much torque as holds the wheel.
        self.wheel_torque = sum(
            torque - wheel.braking(wheel.wheel_speed, wheel.rolling_radius * wheel.hub_force)
            for torque, wheel in zip(drives, wheels, strict=True)
        )
        self.wheel_power = driving - braking
        spinning = sum(where(wheel.torque_driven, wheel.inertia * wheel.wheel_speed**2, 0.0) for wheel in wheels)
        for wheel, inertia, speed in zip(self.left, self.driveline_inertia, self.axle_speed, strict=True):
            spinning += where(wheel.torque_driven, inertia * speed**2, 0.0)
        self.kinetic_energy = (self.laden.mass * v**2 + spinning) / 2
