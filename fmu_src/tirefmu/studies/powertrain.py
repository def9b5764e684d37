"""An outside powertrain FMU, as a controller for `cosimulate`: it gets an axle's speed, and gives its torque."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.studies.cosimulation import Array
from tirefmu.studies.fmu import Fmu
from tirefmu.studies.systems import MASTERS

Driver: TypeAlias = Callable[[float, dict[str, float]], Mapping[str, float]]

PORTS = (("input", "axle_speed", "rad/s"), ("output", "axle_torque", "N.m"), ("output", "brake_torque", "N.m"))

UNDERSHOOT = 1.0  # N.m
"""A solver lets a brake torque that decays to 0 pass it a little. More than this is a wrong sign, and is refused."""


class Powertrain(ExitStack):
    """Use it in a `with` block, for one run: `cosimulate(car, ..., controller=powertrain)`.

    Args:
        path: An FMI 2.0 co-simulation FMU with the input `axle_speed` and the outputs `axle_torque` and `brake_torque`.
        driver: Called before each step with the time and the vehicle's outputs. It returns the powertrain's other
            inputs, such as `throttle` and `brake`.
        axle: The driven axle, from 1.
        brake_shares: Each axle's share of `brake_torque`; only their ratios count. By default they are equal.
        parameters: The powertrain's start values.
        master: `"jacobi"`, or `"gauss_seidel"` to step the powertrain after the vehicle, with its new axle speed.
    """

    def __init__(
        self,
        path: str | Path,
        driver: Driver,
        *,
        axle: int = 1,
        brake_shares: Sequence[float] | None = None,
        parameters: Mapping[str, float] | None = None,
        master: str = "jacobi",
    ) -> None:
        super().__init__()
        if master not in MASTERS:
            raise unknown_name(master, "a master", MASTERS)
        self._driver, self._axle, self._given_shares = driver, axle, brake_shares
        self._vehicle_first = master == "gauss_seidel"
        with ExitStack() as cleanup:
            fmu = Fmu(path, cleanup)
            _check_ports(fmu, path)
            self._instance = fmu.instantiate(fmu.description.modelName, parameters or {})
            self.push(cleanup.pop_all())
        self._outputs = [name for name in fmu.names("output") if fmu.variables[name].type == "Real"]
        self._read, self._write_speed = self._instance.reader(self._outputs), self._instance.writer(["axle_speed"])
        self._rows: list[list[float]] = []

    @property
    def results(self) -> dict[str, Array]:
        """`"time"` and the powertrain's Real outputs, at the start of each step."""
        return dict(zip(["time", *self._outputs], np.array(self._rows).T, strict=True))

    def __call__(self, time: float, vehicle: dict[str, float]) -> dict[str, float]:
        if not self._rows:
            self._start(time, vehicle)
        else:
            # The powertrain takes each step once the vehicle has, because only then is the step's length known here.
            before = self._rows[-1][0]
            if time <= before:
                raise ModelError("a Powertrain serves one run: make a new one for the next")
            if self._vehicle_first:
                self._write_speed([vehicle[self._speed]])
            self._instance.step(before, time - before)
        self._rows.append([time, *(values := self._read())])
        if len(self._rows) > 1:
            self._feed(time, vehicle)

        outputs = dict(zip(self._outputs, values, strict=True))
        brake = 0.0 if -UNDERSHOOT < outputs["brake_torque"] < 0 else outputs["brake_torque"]
        torques = {name: share * brake for name, share in self._shares.items()}
        return torques | {f"axle_torque[{self._axle}]": outputs["axle_torque"]}

    def _start(self, time: float, vehicle: dict[str, float]) -> None:
        axles = sum(name.startswith("axle_speed[") for name in vehicle)
        self._speed = f"axle_speed[{self._axle}]"
        if self._speed not in vehicle:
            raise ModelError(f"axle = {self._axle} cannot be driven: the vehicle has {axles} axles with tires")
        shares = [1.0] * axles if self._given_shares is None else self._given_shares
        if len(shares) != axles or not all(0 <= share < np.inf for share in shares) or not any(shares):
            raise ModelError(f"brake_shares = {shares} must be {axles} numbers, at least 0 and not all 0")
        self._shares = {f"brake_torque[{j}]": share / sum(shares) for j, share in enumerate(shares, 1)}
        self._feed(time, vehicle)
        self._instance.exit_initialization()

    def _feed(self, time: float, vehicle: dict[str, float]) -> None:
        self._instance.set(self._driver(time, vehicle))
        self._write_speed([vehicle[self._speed]])


def _check_ports(fmu: Fmu, path: str | Path) -> None:
    if fmu.description.fmiVersion != "2.0" or not fmu.description.coSimulation:
        raise ModelError(f"{path} must be exported as FMI 2.0 for co-simulation")
    for causality, name, unit in PORTS:
        if name not in fmu.names(causality):
            raise unknown_name(name, f"an {causality} of {path}, as a powertrain needs", fmu.names(causality))
        variable = fmu.variables[name]
        declared = variable.unit or getattr(variable.declaredType, "unit", None)
        # Tools spell N.m as Nm or N*m too.
        if declared and declared.translate(str.maketrans("", "", ".* ")) != unit.replace(".", ""):
            raise ModelError(f"{name} of {path} is in {declared}, and must be in {unit}")
