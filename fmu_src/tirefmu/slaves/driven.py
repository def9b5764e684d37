"""Any of the cars with the Driver inside, in one FMU."""

from typing import Any

from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Memory, Output, Parameter, State, Switch
from tirefmu.physics.maths import Value, maximum, minimum, sign, where
from tirefmu.physics.speed_control import slip_relief
from tirefmu.slaves.driver_controls import Pedals, Steering

SIDES = ("left", "right")

DESCRIPTION = """{car} with its Driver, in one FMU: targets in, motion out. It takes any step.

    The equations, signs and names of {car} and of Driver hold here. The driver's torques add to the car's own inputs.
    In co-simulation a target moves on at its rate through each step, so one step for each sample of a cycle is enough.

    With `slip_limit`, traction control eases an axle's drive and anti-lock eases a wheel's brake: from all of the
    torque at 0.8 times that slip to none at 1.2 times. The limit scales with the wheel's `road_friction`.
    """


class Driven(Pedals):
    """Traction control, and what drives the wheels."""

    powertrain_torque = Input("N.m", "An outside powertrain's drive torque, at all wheels together")
    powertrain_brake_torque = Input("N.m", "Its friction brake torque, at all wheels together", at_least=0.0)
    powertrain_speed = Output("rad/s", "Speed of the driven axles, as a powertrain sees it", display="rpm")

    driver_drives = Switch("The driver's drive torque goes to the wheels; off for an outside powertrain", start=True)
    driver_brakes = Switch("The driver's brake torque goes to the wheels", start=True)
    slip_limit = Parameter("1", "Slip that traction control and anti-lock keep; 0 is off", at_least=0.0, display="%")
    select_low = Parameter(
        "1", "1 brakes both wheels as the slipping one allows; 0 each alone", at_least=0.0, at_most=1.0, per="axles"
    )

    elapsed = State("s", "Time since the step began, in co-simulation")
    stepping = Memory("1 in co-simulation")

    def equations(self: Any) -> None:
        # The driver reads outputs that depend on states alone. Of this first pass, the trace keeps only those.
        super().equations()  # type: ignore[misc]
        target = self.target_speed + self.target_acceleration * self.elapsed
        mass, radius = self.laden.mass, self.wheel_height
        self.powertrain_speed = sum(s * speed for s, speed in zip(self.drive_shares, self.axle_speed, strict=True))
        self.work_pedals(target, mass, radius, self.powertrain_speed)
        self.learn_speed(target, self._drive_wheels(), self._brake_wheels(), mass * radius)
        self.der.elapsed = self.stepping
        super().equations()  # type: ignore[misc]

    def _drive_wheels(self: Any) -> Value:
        """Returns what traction control leaves of the driver's demand."""
        demand, drives, shares = self.drive_torque_demand, self.driver_drives == 1, self.drive_shares
        eased = [demand * share * self._traction(j, sign(demand)) for j, share in enumerate(shares)]
        own = [where(drives, torque, 0.0) for torque in eased]
        self._add("axle_torque", own)
        self._add("axle_torque", [share * self.powertrain_torque for share in shares])
        for side in SIDES:
            self._add(f"drive_speed_{side}", [where(drives, self.wheel_speed_demand, 0.0)] * self.axles)
        return sum(eased)

    def _brake_wheels(self: Any) -> Value:
        """Returns what anti-lock leaves of the driver's demand."""
        # The friction brakes make up whatever an outside drive does not take of the braking.
        asked, given = (maximum(-self.direction * x, 0.0) for x in (self.drive_torque_demand, self.powertrain_torque))
        own = maximum(self.brake_torque_demand + where(self.driver_drives == 1, 0.0, asked - given), 0.0)
        torque = where(self.driver_brakes == 1, own, 0.0) + self.powertrain_brake_torque
        kept = 0.0
        for side in SIDES:
            shares = [s / 2 * self._anti_lock(side, j) for j, s in enumerate(self.brake_shares)]
            self._add(f"brake_torque_{side}", [share * torque for share in shares])
            kept += sum(shares)
        return kept * self.brake_torque_demand

    def _add(self, name: str, values: list[Value]) -> None:
        setattr(self, name, [own + value for own, value in zip(getattr(self, name), values, strict=True)])

    def _anti_lock(self: Any, side: str, axle: int) -> Value:
        own, lower = self._relief(side, axle, -sign(self.velocity)), self._traction(axle, -sign(self.velocity))
        return own + self.select_low[axle] * (lower - own)

    def _traction(self, axle: int, direction: Value) -> Value:
        return minimum(*(self._relief(side, axle, direction) for side in SIDES))

    def _relief(self, side: str, axle: int, direction: Value) -> Value:
        slip, friction = getattr(self, f"slip_{side}")[axle], getattr(self, f"road_friction_{side}")[axle]
        return where(self.slip_limit > 0, slip_relief(direction * slip, self.slip_limit * friction), 1.0)

    def shortest_substep(self: Any) -> Value:
        """Traction control and anti-lock can be faster than anything in the car."""
        own = super().shortest_substep()  # type: ignore[misc]
        return own if isinstance(own, float) else where(self.slip_limit > 0, 0.0, own)

    def before_step(self, step: Value) -> None:
        super().before_step(step)  # type: ignore[misc]
        self.elapsed, self.stepping = 0.0, 1.0


class DrivenAndSteered(Steering, Driven):
    """The same for a car that turns."""

    steering_command_rate = Input("rad/s", "Rate of steering_command")

    def equations(self) -> None:
        self._turn_the_wheel()
        super().equations()
        self.follow_the_path()

    def start(self) -> None:
        self.hands = self.elapsed = 0.0
        self._turn_the_wheel()
        super().start()  # type: ignore[misc]

    def check(self) -> None:
        self._turn_the_wheel()
        super().check()  # type: ignore[misc]

    def _turn_the_wheel(self) -> None:
        self.steering_wheel_angle = self.steering_command + self.steering_command_rate * self.elapsed + self.hands


def with_driver(car: type[Slave]) -> type[Slave]:
    """`with_driver(Car)` is the model DrivenCar."""
    mixin = DrivenAndSteered if hasattr(car, "steering_wheel_angle") else Driven
    driven = car.extended(mixin, __doc__=DESCRIPTION.format(car=car.__name__))
    driven.__name__ = f"Driven{car.__name__}"
    return driven
