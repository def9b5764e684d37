"""Car: a Vehicle on its Tires, in one FMU."""

from tirefmu.core.variables import Input, Output, Parameter, Part, absent, repeated
from tirefmu.physics import differential
from tirefmu.physics.maths import Value, junction, where
from tirefmu.slaves import tire  # not the class: pythonfmu would take it for this file's model
from tirefmu.slaves.vehicle import Vehicle


class Car(Vehicle):
    """A vehicle on its tires, in one FMU: torques in, motion and wheel speeds out. It takes any step.

    The body is Vehicle and each wheel is a Tire; their equations, signs and names hold here. The tires of axle j have
    the parameters `tire[j].radius` and so on, and the body's wheel radius is the mean of those radii.

    Each axle is a differential. With ωl and ωr its wheels' speeds, each wheel of a torque-driven axle gets

        axle_torque[j]/2 + its own torque - driveline_inertia[j] (dωl/dt + dωr/dt)/4 ∓ differential_damping[j] (ωl - ωr)

    and brakes with `brake_torque[j]`/2 + its own brake torque. Where `tire[j].drive` is speed, the host gives each
    wheel's speed and owns its inertia and differential.
    """

    axle_torque = Input("N.m", "Drive torque of the axle, shared equally, positive forward", per="axles")
    brake_torque = Input("N.m", "Brake torque of the axle, shared equally", at_least=0.0, per="axles")
    torque_left = repeated(tire.Tire.axle_torque, "axles", "Left wheel")
    torque_right = repeated(tire.Tire.axle_torque, "axles", "Right wheel")
    brake_torque_left = repeated(tire.Tire.brake_torque, "axles", "Left wheel")
    brake_torque_right = repeated(tire.Tire.brake_torque, "axles", "Right wheel")
    road_friction_left = repeated(tire.Tire.road_friction, "axles", "Left wheel")
    road_friction_right = repeated(tire.Tire.road_friction, "axles", "Right wheel")
    drive_speed_left = repeated(tire.Tire.drive_speed, "axles", "Left wheel")
    drive_speed_right = repeated(tire.Tire.drive_speed, "axles", "Right wheel")

    axle_speed = Output("rad/s", "Mean speed of the axle's wheels", display="rpm", per="axles")
    wheel_speed_left = repeated(tire.Tire.wheel_speed, "axles", "Left wheel")
    wheel_speed_right = repeated(tire.Tire.wheel_speed, "axles", "Right wheel")
    slip_left = repeated(tire.Tire.slip, "axles", "Left wheel")
    slip_right = repeated(tire.Tire.slip, "axles", "Right wheel")
    force_left = repeated(tire.Tire.hub_force, "axles", "Left wheel")
    force_right = repeated(tire.Tire.hub_force, "axles", "Right wheel")
    reaction_torque_left = repeated(tire.Tire.reaction_torque, "axles", "Left wheel")
    reaction_torque_right = repeated(tire.Tire.reaction_torque, "axles", "Right wheel")

    driveline_inertia = Parameter("kg.m2", "Inertia that turns at the axle's mean speed", at_least=0.0, per="axles")
    differential_damping = Parameter(
        "N.m.s/rad", "Torque against the wheels' difference in speed: 0 is open, 1e5 locked", at_least=0.0, per="axles"
    )
    wheel_radius = absent()

    left = Part(tire.Tire, per="axles", parameters="tire")
    right = Part(tire.Tire, per="axles", parameters="tire")

    def equations(self) -> None:
        self.connect_wheels()
        for left, right, inertia in zip(self.left, self.right, self.driveline_inertia, strict=True):
            left.equations()
            right.equations()
            alone = left.der.spin, right.der.spin
            for wheel, (own, other) in ((left, alone), (right, alone[::-1])):
                coupled = differential.with_driveline(own, other, wheel.inertia, inertia)
                wheel.der.spin = where(wheel.torque_driven, coupled, 0.0)

        for side in ("left", "right"):
            for port, own in OUTPUTS_OF_A_WHEEL.items():
                setattr(self, f"{port}_{side}", [getattr(wheel, own) for wheel in getattr(self, side)])
        self.axle_speed = [(a + b) / 2 for a, b in zip(self.wheel_speed_left, self.wheel_speed_right, strict=True)]
        self.move()

    def connect_wheels(self) -> None:
        self.load_wheels()
        for j, (left, right) in enumerate(zip(self.left, self.right, strict=True)):
            for side, wheel, other in (("left", left, right), ("right", right, left)):
                for port, own in INPUTS_OF_A_WHEEL.items():
                    setattr(wheel, own, junction(getattr(self, f"{port}_{side}")[j]))
                wheel.hub_velocity = self.speed
                wheel.brake_torque += self.brake_torque[j] / 2
                locking = differential.locking_torque(wheel.spin, other.spin, self.differential_damping[j])
                wheel.axle_torque += self.axle_torque[j] / 2 + locking

    @property
    def wheel_height(self) -> Value:
        return sum(wheel.radius for wheel in self.left) / self.axles

    def start(self) -> None:
        super().start()
        self.connect_wheels()
        for wheel in self.left + self.right:
            wheel.start()

    def check(self) -> None:
        super().check()
        for wheel in self.left:
            wheel.check()
            if wheel.parameterization is not None:  # a law from a tire's file has none
                wheel.require(
                    wheel.parameterization != tire.Tire.parameterization["inputs"],
                    "{parameterization} (inputs) is refused, as Car has no road_B to road_E: choose constant (2), "
                    "and vary road_friction_left and road_friction_right",
                )


# Car's name for each port of a Tire, before _left[j] or _right[j].
INPUTS_OF_A_WHEEL = {
    "Fz": "Fz",
    "torque": "axle_torque",
    "brake_torque": "brake_torque",
    "road_friction": "road_friction",
    "drive_speed": "drive_speed",
}
OUTPUTS_OF_A_WHEEL = {
    "wheel_speed": "wheel_speed",
    "slip": "slip",
    "force": "hub_force",
    "reaction_torque": "reaction_torque",
}
