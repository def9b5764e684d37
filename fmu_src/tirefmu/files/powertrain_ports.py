"""Powertrain files: an outside FMU, and which of its ports is which of the car's. See docs/cycles.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Parameter
from tirefmu.files.quantities import number_for
from tirefmu.files.toml_files import flattened, naming, read_toml, section

_STEP = Parameter("s", "Communication step", start=0.01, above=0.0)
_KEYS = ("fmu", "step", "ports", "parameters")


class Port(NamedTuple):
    name: str
    unit: str | None = None
    """In place of the one that the FMU declares."""
    sign: float = 1.0


@dataclass(frozen=True)
class PowertrainFile:
    fmu: Path
    step: float = 0.01
    ports: Mapping[str, Port] = field(default_factory=dict)
    """By the car's signal."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Start values of the FMU's parameters and other inputs, in its own units."""


def read_powertrain(path: str | Path, ports: str | Path | None = None) -> PowertrainFile:
    """`path` is a TOML file that names its FMU; or the FMU, with its TOML file in `ports` if it needs one."""
    fmu, toml = (None, Path(path)) if Path(path).suffix.lower() == ".toml" else (Path(path), ports and Path(ports))
    if not toml:
        return PowertrainFile(Path(path))
    if ports and not fmu:
        raise ModelError(f"{path} already maps the ports, so --ports must be left out")
    with naming(toml):
        table = read_toml(toml)
        for key in table.keys() - _KEYS:
            raise unknown_name(key, f"a key of a powertrain file ({', '.join(_KEYS)})", _KEYS)
        if not fmu and not isinstance(table.get("fmu"), str):
            raise ModelError('it must name the powertrain, as in fmu = "drive.fmu"')
        return PowertrainFile(
            fmu or toml.parent / table["fmu"],
            number_for("step", _STEP, table.get("step", _STEP.start)),
            {signal: _port(signal, entry) for signal, entry in section(table, "ports").items()},
            {name: _number(name, value) for name, value in flattened(section(table, "parameters"))},
        )


def _port(signal: str, entry: object) -> Port:
    match {"name": entry} if isinstance(entry, str) else entry:
        case {"name": str(name), **rest} if rest.keys() <= {"unit", "sign"} and rest.get("sign", 1) in (1, -1):
            return Port(name, str(rest["unit"]) if "unit" in rest else None, -1.0 if rest.get("sign") == -1 else 1.0)
    raise ModelError(f'{signal} must be a port\'s name, or a table such as {{name = "n", unit = "rpm", sign = -1}}')


def _number(name: str, value: object) -> float:
    if not isinstance(value, int | float):
        raise ModelError(f"{name} = {value!r:.80} must be a number, in the FMU's own unit")
    return float(value)
