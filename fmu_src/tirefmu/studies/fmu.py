"""One FMI 2 co-simulation FMU in FMPy, with variables by name and failures as readable errors."""

import ctypes
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import fmpy
from fmpy import fmi2
from fmpy.fmi1 import FMICallException

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name


class Fmu:
    """An unpacked FMU. It and its instances last until `cleanup` closes."""

    def __init__(self, path: str | Path, cleanup: ExitStack) -> None:
        if not Path(path).is_file():
            raise ModelError(f"there is no FMU at {path}; `tirefmu build` writes them")
        self._cleanup = cleanup
        self.description = fmpy.read_model_description(path, validate=False)
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        fmpy.extract(path, self.folder)

    def names(self, *causalities: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.causality in causalities]

    def instantiate(self, name: str, start_values: Mapping[str, float]) -> "Instance":
        instance = Instance(self, name)
        self._cleanup.callback(instance.slave.freeInstance)
        instance.set(start_values)
        instance.slave.setupExperiment()
        instance.slave.enterInitializationMode()
        return instance


class Instance:
    def __init__(self, fmu: Fmu, name: str) -> None:
        self.fmu, self.name = fmu, name
        self._errors: list[str] = []
        self.slave = fmi2.FMU2Slave(
            guid=fmu.description.guid,
            modelIdentifier=fmu.description.coSimulation.modelIdentifier,
            unzipDirectory=fmu.folder,
            instanceName=name,
        )
        callbacks = fmi2.fmi2CallbackFunctions.from_buffer_copy(fmi2.defaultCallbacks)
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(self._log)
        self.slave.instantiate(callbacks=callbacks, loggingOn=True)  # pythonfmu says nothing otherwise

    def _log(self, _environment: object, _name: bytes, status: int, _category: bytes, message: bytes) -> None:
        if status >= fmi2.fmi2Discard:
            self._errors.append(message.decode(errors="replace").replace("%%", "%"))

    def failure(self, error: FMICallException) -> ModelError:
        return ModelError(f"{self.name}: {self._errors[0] if self._errors else error}")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except FMICallException as error:
            raise self.failure(error) from None

    def set(self, values: Mapping[str, float]) -> None:
        with self.explaining():
            for name, value in values.items():
                variable = self._variable(name)
                if variable.type == "Integer":
                    self.slave.setInteger([variable.valueReference], [int(value)])
                else:
                    self.slave.setReal([variable.valueReference], [value])

    def exit_initialization(self) -> None:
        with self.explaining():
            self.slave.exitInitializationMode()

    def step(self, time: float, length: float) -> None:
        try:
            self.slave.fmi2DoStep(self.slave.component, time, length, True)
        except FMICallException as error:
            raise ModelError(f"at {time:g} s, {self.failure(error)}") from None

    def reader(self, names: Sequence[str]) -> Callable[[], list[float]]:
        """A function that gets these Real variables. Its arrays are made once, which saves most of FMPy's time."""
        arguments = self._arguments(names)
        get, values = self.slave.fmi2GetReal, arguments[-1]

        def read() -> list[float]:
            get(*arguments)
            return values[:]  # type: ignore[no-any-return]

        return read

    def writer(self, names: Sequence[str]) -> Callable[[Sequence[float]], None]:
        arguments = self._arguments(names)
        put, values = self.slave.fmi2SetReal, arguments[-1]

        def write(new: Sequence[float]) -> None:
            values[:] = new
            try:
                put(*arguments)
            except FMICallException as error:
                raise self.failure(error) from None

        return write

    def _arguments(self, names: Sequence[str]) -> tuple[Any, ...]:
        references = (ctypes.c_uint * len(names))(*(self._variable(name).valueReference for name in names))
        return self.slave.component, references, len(names), (ctypes.c_double * len(names))()

    def _variable(self, name: str) -> Any:
        if name not in self.fmu.variables:
            raise unknown_name(name, f"a variable of {self.fmu.description.modelName}", self.fmu.variables)
        return self.fmu.variables[name]
