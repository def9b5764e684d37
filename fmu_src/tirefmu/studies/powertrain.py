"""An outside powertrain FMU, as a controller for `cosimulate`: it gets an axle's speed, and gives its torque."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.files.powertrain_ports import Port
from tirefmu.studies.fmu import Array, Fmu
from tirefmu.studies.systems import MASTERS
from tirefmu.studies.wired_powertrain import Wire, WiredPowertrain, open_powertrain, real_ports, wire_to

Driver: TypeAlias = Callable[[float, dict[str, float]], Mapping[str, float]]

PORTS = (("input", "axle_speed", "rad/s"), ("output", "axle_torque", "N.m"), ("output", "brake_torque", "N.m"))


class Powertrain(ExitStack):
    """Use it in a `with` block, for one run: `cosimulate(car, ..., controller=powertrain)`.

    Args:
        path: A co-simulation FMU with the input `axle_speed` and the outputs `axle_torque` and `brake_torque`.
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
            fmu = open_powertrain(path, cleanup)
            speed, *torques = (_wire(fmu, path, *port) for port in PORTS)
            self._powertrain = WiredPowertrain(fmu, parameters or {}, [speed], torques)
            self.push(cleanup.pop_all())
        self._columns = ["time", *real_ports(fmu, "output")]
        self._rows: list[list[float]] = []

    @property
    def results(self) -> dict[str, Array]:
        """`"time"` and the powertrain's Real outputs, at the start of each step."""
        return dict(zip(self._columns, np.array(self._rows).T, strict=True))

    def __call__(self, time: float, vehicle: dict[str, float]) -> dict[str, float]:
        if not self._rows:
            self._start(time, vehicle)
        else:
            # The powertrain takes each step once the vehicle has, because only then is the step's length known here.
            before = self._rows[-1][0]
            if time <= before:
                raise ModelError("a Powertrain serves one run: make a new one for the next")
            if self._vehicle_first:
                self._powertrain.feed([vehicle[self._speed]])
            self._powertrain.instance.step(before, time - before)
        self._rows.append([time, *self._powertrain.outputs().values()])
        drive, brake = self._powertrain.answers()
        if len(self._rows) > 1:
            self._feed(time, vehicle)
        return {name: share * brake for name, share in self._shares.items()} | {f"axle_torque[{self._axle}]": drive}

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
        self._powertrain.instance.exit_initialization()

    def _feed(self, time: float, vehicle: dict[str, float]) -> None:
        self._powertrain.instance.set(self._driver(time, vehicle))
        self._powertrain.feed([vehicle[self._speed]])


def _wire(fmu: Fmu, path: str | Path, causality: str, name: str, unit: str) -> Wire:
    if name not in fmu.names(causality):
        raise unknown_name(name, f"an {causality} of {path}, as a powertrain needs", fmu.names(causality))
    try:
        return wire_to(fmu, Port(name), name, unit)
    except ModelError:
        raise ModelError(f"{name} of {path} is in {fmu.unit(name)}, and must be in {unit}") from None
