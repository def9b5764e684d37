"""An outside powertrain FMU with its ports wired to a car's signals, in the car's units and signs."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import fmpy

from tirefmu.core.errors import ModelError
from tirefmu.files.powertrain_ports import Port
from tirefmu.files.table_units import convert_spelled
from tirefmu.studies.fmu import Fmu

BRAKES = ("powertrain_brake_torque", "brake_torque")
"""How the names of the car's brake inputs begin."""

UNDERSHOOT = 1.0  # N.m
"""A solver lets a brake torque that decays to 0 pass it a little. More than this is a wrong sign, and is refused."""


class Wire(NamedTuple):
    """car's signal = factor × port + offset"""

    signal: str
    port: str
    factor: float
    offset: float


def open_powertrain(path: str | Path, cleanup: ExitStack) -> Fmu:
    fmu = Fmu(path, cleanup)
    if not fmu.description.coSimulation or fmu.description.fmiVersion == "1.0":
        raise ModelError(f"{path} must be exported as FMI 2 or 3, for co-simulation")
    platform = fmpy.platform if fmu.description.fmiVersion == "2.0" else fmpy.platform_tuple
    if not Path(fmu.folder, "binaries", platform).is_dir():
        raise ModelError(f"{path} has no binary for this machine ({platform})")
    return fmu


def real_ports(fmu: Fmu, causality: str) -> list[str]:
    return [name for name in fmu.names(causality) if fmu.variables[name].type == "Real"]


def wire_to(fmu: Fmu, port: Port, signal: str, our_unit: str) -> Wire:
    """A port that states no unit is taken to be in ours."""
    unit = port.unit or fmu.unit(port.name) or our_unit
    at_0, at_1 = (float(convert_spelled(x, unit, our_unit)) for x in (0.0, 1.0))
    return Wire(signal, port.name, port.sign * (at_1 - at_0), at_0)


class WiredPowertrain:
    """One run of it. `feed` it, then end its `instance`'s initialization or step that, and pass on its `answers`."""

    def __init__(self, fmu: Fmu, parameters: Mapping[str, float], fed: Sequence[Wire], answering: Sequence[Wire]):
        self.instance = fmu.instantiate(fmu.description.modelName, parameters)
        self._fed, self._answering, self._outputs = fed, answering, real_ports(fmu, "output")
        self._write = self.instance.writer([wire.port for wire in fed])
        self._read = self.instance.reader([wire.port for wire in answering])
        self._read_all = self.instance.reader(self._outputs)
        self._are_brakes = [wire.signal.startswith(BRAKES) for wire in answering]

    def feed(self, signals: Sequence[float]) -> None:
        self._write([(x - wire.offset) / wire.factor for wire, x in zip(self._fed, signals, strict=True)])

    def answers(self) -> list[float]:
        values = (wire.factor * x + wire.offset for wire, x in zip(self._answering, self._read(), strict=True))
        return [0.0 if brake and -UNDERSHOOT < x < 0 else x for brake, x in zip(self._are_brakes, values, strict=True)]

    def outputs(self) -> dict[str, float]:
        """All its Real outputs, in its own units."""
        return dict(zip(self._outputs, self._read_all(), strict=True))
