"""What `cosimulate` steps: one FMU, or a Vehicle wired to its Tires. The second has Car's ports, so they swap."""

from collections.abc import Sequence
from typing import Protocol

from tirefmu.core.errors import ModelError
from tirefmu.files.parameters import Settings
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.wheels import Wheel, wheels_of
from tirefmu.studies.fmu import Array, Fmu, Instance

MASTERS = ("jacobi", "gauss_seidel")


class System(Protocol):
    inputs: dict[str, float]
    """Their start values."""
    outputs: list[str]

    def initialize(self, inputs: Array) -> Array | list[float]: ...
    def step(self, time: float, length: float, inputs: Array) -> Array | list[float]: ...


def _instantiate(fmu: Fmu, name: str, settings: Settings, axle: int = 1, tire_radius: float = 0.3) -> Instance:
    return fmu.instantiate(name, settings.start_values(fmu.names("parameter", "input"), axle, tire_radius))


def axles_of(fmu: Fmu) -> int:
    return sum(name.startswith("Fz_axle[") for name in fmu.variables)


class SingleFmu:
    def __init__(self, fmu: Fmu, settings: Settings) -> None:
        self._instance = _instantiate(fmu, fmu.description.modelName, settings)
        names, self.outputs = fmu.names("input"), fmu.names("output")
        self.inputs = dict(zip(names, self._instance.reader(names)(), strict=True))
        self._write, self._read = self._instance.writer(names), self._instance.array_reader(self.outputs)

    def initialize(self, inputs: Array) -> Array:
        self._write(inputs)
        self._instance.exit_initialization()
        return self._read()

    def step(self, time: float, length: float, inputs: Array) -> Array:
        self._write(inputs)
        self._instance.step(time, length)
        return self._read()


class VehicleOnTires:
    """Jacobi: all step from the same instant's values. Gauss-Seidel: the tires step first, then the body."""

    def __init__(self, vehicle: Fmu, tire: Fmu, settings: Settings, master: str) -> None:
        if "force_left[1]" not in vehicle.names("input") or "hub_force" not in tire.names("output"):
            names = f"{vehicle.description.modelName} and {tire.description.modelName}"
            raise ModelError(f"a Vehicle FMU and a Tire FMU are needed, in that order, not {names}")
        if "lateral_force_left[1]" in vehicle.variables and "lateral_force" not in tire.variables:
            raise ModelError(f"{vehicle.description.modelName} needs a CorneringTire, which has a lateral force")
        self._tires_first = master == "gauss_seidel"
        axles = range(1, axles_of(vehicle) + 1)
        wheels = wheels_of(len(axles))
        self._body = _instantiate(vehicle, "Vehicle", settings, tire_radius=float(tire.variables["radius"].start))
        self._tires = [_instantiate(tire, f"Tire {side}[{axle}]", settings, axle) for side, axle in wheels]
        if "side" in tire.variables:
            for wheel, instance in zip(wheels, self._tires, strict=True):
                instance.set({"side": CorneringTire.side[wheel.side]})

        body_outputs, tire_outputs = vehicle.names("output"), tire.names("output")

        def source(wheel: Wheel, tire_input: str) -> str:
            """On a body that does not turn, every hub has the body's speed."""
            port = wheel.port(tire_input)
            return "velocity" if tire_input == "hub_velocity" and port not in body_outputs else port

        wired = [name for name in tire.names("input") if source(wheels[0], name) in body_outputs]
        returned = [name for name in tire_outputs if wheels[0].port(name) in vehicle.names("input")]
        forces = [wheel.port(name) for wheel in wheels for name in returned]
        body_inputs = [name for name in vehicle.names("input") if name not in forces]
        shared = ["axle_torque", "brake_torque"]
        tire_inputs = shared + [name for name in tire.names("input") if name not in wired + shared]

        self.inputs = dict(zip(body_inputs, self._body.reader(body_inputs)(), strict=True))
        self.inputs |= {f"{name}[{axle}]": 0.0 for axle in axles for name in shared}
        for wheel, instance in zip(wheels, self._tires, strict=True):
            self.inputs |= zip(map(wheel.port, tire_inputs), instance.reader(tire_inputs)(), strict=True)
        self.inputs |= {name: value for name, value in settings.values.items() if name in self.inputs}
        self.outputs = body_outputs + [wheel.port(name) for wheel in wheels for name in tire_outputs]
        self.outputs += [f"axle_speed[{axle}]" for axle in axles]

        inputs, outputs = list(self.inputs), self.outputs
        self._body_input_count, self._tire_input_count = len(body_inputs), len(tire_inputs)
        self._wiring = [
            (
                [outputs.index(source(wheel, name)) for name in wired],
                inputs.index(f"axle_torque[{wheel.axle}]"),
                inputs.index(wheel.port("axle_torque")),
                instance.writer(wired + tire_inputs),
            )
            for wheel, instance in zip(wheels, self._tires, strict=True)
        ]
        self._forces = [tire_outputs.index(name) for name in returned]
        self._wheel_speed = tire_outputs.index("wheel_speed")
        self._write_body, self._read_body = self._body.writer(forces + body_inputs), self._body.reader(body_outputs)
        self._tire_readers = [instance.reader(tire_outputs) for instance in self._tires]
        self._from_body: list[float] = []
        self._from_tires: list[list[float]] = [[0.0] * len(tire_outputs) for _ in wheels]

    def initialize(self, inputs: Array) -> list[float]:
        values = inputs.tolist()
        self._feed_body(values)
        self._from_body = self._read_body()
        self._feed_tires(values)
        for instance in self._tires:
            instance.exit_initialization()
        self._from_tires = [read() for read in self._tire_readers]
        self._feed_body(values)
        self._body.exit_initialization()
        return self._collect()

    def step(self, time: float, length: float, inputs: Array) -> list[float]:
        values = inputs.tolist()
        if not self._tires_first:
            self._feed_body(values)
        self._feed_tires(values)
        for instance in self._tires:
            instance.step(time, length)
        self._from_tires = [read() for read in self._tire_readers]
        if self._tires_first:
            self._feed_body(values)
        self._body.step(time, length)
        return self._collect()

    def _feed_body(self, inputs: Sequence[float]) -> None:
        forces = [outputs[i] for outputs in self._from_tires for i in self._forces]
        self._write_body([*forces, *inputs[: self._body_input_count]])

    def _feed_tires(self, inputs: Sequence[float]) -> None:
        for sources, of_axle, first, write in self._wiring:
            torque, brake, *others = inputs[first : first + self._tire_input_count]
            torque, brake = torque + inputs[of_axle] / 2, brake + inputs[of_axle + 1] / 2
            write([*(self._from_body[i] for i in sources), torque, brake, *others])

    def _collect(self) -> list[float]:
        self._from_body = self._read_body()
        speeds = [outputs[self._wheel_speed] for outputs in self._from_tires]
        axle_speeds = [(left + right) / 2 for left, right in zip(speeds[::2], speeds[1::2], strict=True)]
        return self._from_body + [value for outputs in self._from_tires for value in outputs] + axle_speeds
