"""An outside powertrain FMU between the Driver's pedals and the car's wheels, with its ports mapped and converted."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.slave import Slave
from tirefmu.files.powertrain_ports import Port, PowertrainFile, read_powertrain
from tirefmu.studies.driven_car import opened
from tirefmu.studies.fmu import Array, Fmu, Instance
from tirefmu.studies.straight_run import run_straight
from tirefmu.studies.wired_powertrain import BRAKES, Wire, WiredPowertrain, open_powertrain, real_ports, wire_to

ALIASES = {
    "axle_speed": "powertrain_speed",
    "axle_torque": "powertrain_torque",
    "brake_torque": "powertrain_brake_torque",
}
"""Without an index, these stand for all axles together."""

COMMANDS = ("throttle", "torque_demand", "drive_torque_demand", "target_speed", "wheel_speed_demand")
_DRIVES = ("powertrain_torque", "axle_torque[", "torque_left[", "torque_right[", "drive_speed_")
_SPEEDS = ("powertrain_speed", "axle_speed[", "wheel_speed_left[", "wheel_speed_right[", "velocity", "reaction_torque_")


class PowertrainLink:
    """The powertrain steps after the car, with the car's new speed: Gauss-Seidel, which takes the longer steps."""

    def __init__(self, powertrain: PowertrainFile | str | Path, car: type[Slave]) -> None:
        file = powertrain if isinstance(powertrain, PowertrainFile) else read_powertrain(powertrain)
        self.file, self.longest_step, self.notes = file, file.step, list[str]()
        with ExitStack() as cleanup:
            self._fmu = open_powertrain(file.fmu, cleanup)
        self._model, self._car = car, opened(car)
        self._inputs, self._outputs = real_ports(self._fmu, "input"), real_ports(self._fmu, "output")
        self._wire()

    @property
    def car_values(self) -> dict[str, float]:
        """The parameters that leave to the powertrain what it does, and the rest to the driver."""
        commands = {wire.signal for wire in self._to} & {*COMMANDS, "brake", "brake_torque_demand"}
        return {"driver_drives": 0.0, "driver_brakes": float(not (self._brakes and commands - {"throttle"}))}

    @property
    def _brakes(self) -> list[str]:
        return [wire.signal for wire in self._from if wire.signal.startswith(BRAKES)]

    @property
    def imposed(self) -> set[str]:
        """The car's values that it takes over, the scales of its pedals among them."""
        pedals = {wire.signal for wire in self._to}
        scales = {"max_drive_torque", "max_power"} if "throttle" in pedals else set()
        scales |= {"max_brake_torque"} if "brake" in pedals and self._brakes else set()
        return {*self.car_values, *(wire.signal for wire in self._from), *scales}

    def pedal_scales(self) -> dict[str, float]:
        """What the full pedals give, found by trying each, so that the driver knows how far to press them."""
        scales = {}
        if "max_power" in self.imposed:
            run = self._try_pedal({"throttle_command": 1, "initial_velocity": 0}, 20, ["wheel_torque", "wheel_power"])
            # Not the very highest, which is the jolt of a clutch.
            torque, power = (float(np.percentile(signal, 95)) for signal in run)
            if min(torque, power) <= 0:
                raise ModelError(f"{self.file.fmu} does not drive the car forward at full throttle; is a sign wrong?")
            scales = {"max_drive_torque": torque, "max_power": power}
        if "max_brake_torque" in self.imposed:
            pressed = {"brake_command": 1, "initial_velocity": 20}
            drive, *brakes = self._try_pedal(pressed, 1, ["powertrain_torque", *self._brakes])
            scales["max_brake_torque"] = max(float(sum(brake[-1] for brake in brakes) - drive[-1]), 0.0)
        return scales

    def _try_pedal(self, values: Mapping[str, float], seconds: int, signals: list[str]) -> list[Array]:
        level = {"follow_speed": 0, "slope_percent": 0, "slip_limit": 0.1}
        times = np.linspace(0, seconds, 20 * seconds + 1)
        run = run_straight(self._model, {**self.car_values, **level, **values}, times, signals, links=[self])
        return [run[signal] for signal in signals]

    def _wire(self) -> None:
        ours, mapped = self._car.variables, self.file.ports
        taken = {port.name for port in mapped.values()} | self.file.parameters.keys()
        # A port with the name of one of the car's signals needs no line in the file.
        readable = {*self._car.names("output", "input"), "axle_speed"}
        alike = [name for name in self._inputs if name in readable]
        alike += [name for name in self._outputs if ALIASES.get(name, name).startswith(_DRIVES + BRAKES)]
        ports = {name: Port(name) for name in alike if name not in taken and ALIASES.get(name, name) in ours}
        known = [*ALIASES, *self._car.names("input", "output")]

        self._to: list[Wire] = []
        self._from: list[Wire] = []
        for key, port in {**ports, **mapped}.items():
            if key not in known:
                raise unknown_name(key, "an input or output of the car", known)
            signal = ALIASES.get(key, key)
            is_driven = ours[signal].causality == "input" and port.name not in self._inputs
            if port.name not in (self._outputs if is_driven else self._inputs):
                raise self._missing(f"Real {'output' if is_driven else 'input'} {port.name!r}, for {key}")
            (self._from if is_driven else self._to).append(self._converted(signal, port))

        if not any(wire.signal.startswith(_DRIVES) for wire in self._from):
            raise self._missing("output for axle_torque")
        if not any(wire.signal in COMMANDS for wire in self._to):
            raise self._missing(f"input for any of {', '.join(COMMANDS)}")
        given = {wire.port for wire in self._to} | self.file.parameters.keys()
        if loose := [name for name in self._inputs if name not in given]:
            if not any(wire.signal.startswith(_SPEEDS) for wire in self._to):
                raise self._missing("input for axle_speed")
            self.notes.append(f"These inputs of the powertrain keep their start values: {', '.join(loose)}.")

    def _missing(self, what: str) -> ModelError:
        inputs, outputs = (", ".join(names) or "none" for names in (self._inputs, self._outputs))
        return ModelError(
            f"{self.file.fmu} has no {what}. Its inputs are: {inputs}. Its outputs are: {outputs}. "
            'Map them in a TOML file, under [ports], in lines such as axle_torque = "NAME"'
        )

    def _converted(self, signal: str, port: Port) -> Wire:
        our_unit = self._car.unit(signal) or "1"
        if not (port.unit or self._fmu.unit(port.name)):
            self.notes.append(f"The powertrain's {port.name} states no unit, and is taken to be in {our_unit}.")
        try:
            return wire_to(self._fmu, port, signal, our_unit)
        except ModelError as error:
            hint = f'state its unit under [ports], as in {{name = "{port.name}", unit = "rpm"}}'
            raise ModelError(f"{port.name} of {self.file.fmu}: {error}; {hint}") from None

    def connect(self, car: Instance, cleanup: ExitStack) -> None:
        self._powertrain = WiredPowertrain(Fmu(self.file.fmu, cleanup), self.file.parameters, self._to, self._from)
        self._read_car = car.reader([wire.signal for wire in self._to])
        self._write_car = car.writer([wire.signal for wire in self._from])
        self._powertrain.feed(self._read_car())
        self._powertrain.instance.exit_initialization()
        self._write_car(self._powertrain.answers())

    def follow(self, time: float, length: float) -> None:
        self._powertrain.feed(self._read_car())
        self._powertrain.instance.step(time, length)
        self._write_car(self._powertrain.answers())

    def signals(self) -> Mapping[str, float]:
        return {f"powertrain.{name}": value for name, value in self._powertrain.outputs().items()}
