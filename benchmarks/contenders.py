"""The FMUs that race: ours in both runtimes, and the baselines. Each is built and unpacked here."""

import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import fmpy
from fmpy.model_description import ModelVariable

import modelica_exports
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.python import write_python_fmu
from tirefmu.slaves.catalog import MODELS

NATIVE, PYTHON, PLAIN = "native", "pythonfmu", "plain pythonfmu"
PLAIN_TIRE = Path(__file__).parent / "baselines" / "plain_tire.py"


class Contender:
    """An unpacked FMU."""

    def __init__(self, name: str, fmu: Path, folder: Path) -> None:
        self.name = name
        self.folder = Path(fmpy.extract(fmu, folder / name.replace(" ", "_")))
        self.description = fmpy.read_model_description(self.folder, validate=False)
        self.identifier: str = self.description.coSimulation.modelIdentifier
        self._variables = {variable.name: variable for variable in self.description.modelVariables}

    @property
    def needs_python(self) -> bool:
        return self.name in (PYTHON, PLAIN)

    def variable(self, name: str) -> ModelVariable:
        """By our name for it. The Modelica models have `tire.radius` and `axle[1].tire.radius`."""
        in_modelica = name.replace("tire[", "axle[").replace("].", "].tire.") if "." in name else f"tire.{name}"
        return self._variables.get(in_modelica) or self._variables[name]

    def references(self, names: Iterable[str]) -> list[int]:
        return [self.variable(name).valueReference for name in names]


def build(model: str, runtimes: Collection[str], with_modelica: bool, folder: Path) -> Iterator[Contender]:
    """The native FMU is always among them, as the reference comes from it."""
    folder.mkdir()
    slave = MODELS[model]
    yield Contender(NATIVE, write_native_fmu(slave, folder / "native.fmu", targets_for("host")), folder)
    if NATIVE in runtimes and with_modelica:
        for name, solver in modelica_exports.SOLVERS.items():
            yield Contender(name, modelica_exports.export(model, solver), folder)
    if PYTHON in runtimes:
        yield Contender(PYTHON, write_python_fmu(slave, folder / "python.fmu"), folder)
        if model == "Tire":
            yield Contender(PLAIN, _pack_plain_tire(folder), folder)


def _pack_plain_tire(folder: Path) -> Path:
    command = [sys.executable, "-m", "pythonfmu", "build", "--file", PLAIN_TIRE, "--dest", folder]
    subprocess.run(command, check=True)
    return folder / "PlainTire.fmu"
