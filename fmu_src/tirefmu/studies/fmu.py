"""One co-simulation FMU in FMPy, with variables by name and failures as readable errors.

FMI 3 looks like FMI 2 from here: an array goes by its elements, as in `Fz_left[1]`, and types are Real and Integer.
"""

import copy
import ctypes
import math
import re
import tempfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import fmpy
import numpy as np
from fmpy import fmi2, fmi3
from fmpy.fmi1 import FMICallException
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name

Array: TypeAlias = NDArray[np.float64]
Writer: TypeAlias = Callable[[Sequence[float] | Array], None]

_FMI2_TYPES = {"Float64": "Real", "Int32": "Integer"}

_PYTHONFMU_PREFACE = re.compile(r"^Fatal py exception encountered: .*\n")


class Fmu:
    """An FMU, or the folder of an unpacked one. It and its instances last until `cleanup` closes."""

    def __init__(self, path: str | Path, cleanup: ExitStack) -> None:
        is_unpacked = Path(path, "modelDescription.xml").is_file()
        if not (is_unpacked or Path(path).is_file()):
            raise ModelError(f"there is no FMU at {path}; `tirefmu build` writes them")
        self._cleanup = cleanup
        try:
            self.description = fmpy.read_model_description(path, validate=False)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise ModelError(f"{path} is not an FMU: {error}") from None
        elements = [found for variable in self.description.modelVariables for found in enumerate(_elements(variable))]
        self.variables = {element.name: element for _, element in elements}
        self.positions = {element.name: position for position, element in elements}
        """Of each element in its array, from 0."""
        self.folder = str(path)
        if not is_unpacked:
            self.folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            fmpy.extract(path, self.folder)

    def names(self, *causalities: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.causality in causalities]

    def unit(self, name: str) -> str | None:
        """As the variable declares it, or else its type."""
        variable = self.variables[name]
        return variable.unit or getattr(variable.declaredType, "unit", None)

    def instantiate(self, name: str, start_values: Mapping[str, float], cleanup: ExitStack | None = None) -> "Instance":
        """With a `cleanup` of its own, the instance is freed before the FMU."""
        instance = (Fmi2Instance if self.description.fmiVersion == "2.0" else Fmi3Instance)(self, name)
        (cleanup or self._cleanup).callback(instance.slave.freeInstance)
        instance.set(start_values)
        instance.enter_initialization()
        return instance


def _length(variable: Any) -> int:
    return math.prod(variable.shape or ())


def _elements(variable: Any) -> Iterator[Any]:
    for position in range(_length(variable)):
        element = copy.copy(variable)
        element.type = _FMI2_TYPES.get(variable.type, variable.type)
        if variable.shape:
            element.name = re.sub(r"\)?$", rf"[{position + 1}]\g<0>", variable.name, count=1)
            element.start = variable.start and variable.start.split()[position]
        yield element


class Instance(ABC):
    slave: Any

    def __init__(self, fmu: Fmu, name: str) -> None:
        self.fmu, self.name = fmu, name
        self._errors: list[str] = []
        self._instantiate(
            guid=fmu.description.guid,
            modelIdentifier=fmu.description.coSimulation.modelIdentifier,
            unzipDirectory=fmu.folder,
            instanceName=name,
        )

    @abstractmethod
    def _instantiate(self, **identity: str) -> None: ...

    @abstractmethod
    def _set(self, variable: Any, value: float) -> None: ...

    @abstractmethod
    def _do_step(self, time: float, length: float) -> None: ...

    @abstractmethod
    def array_reader(self, names: Sequence[str]) -> Callable[[], Array]:
        """A function that gets these Real variables. It reuses its array, which saves most of FMPy's time."""

    @abstractmethod
    def writer(self, names: Sequence[str]) -> Writer: ...

    def reader(self, names: Sequence[str]) -> Callable[[], list[float]]:
        read = self.array_reader(names)
        return lambda: read().tolist()

    def _log(self, status: int, message: bytes) -> None:
        if status >= fmi2.fmi2Discard:  # FMI 3 numbers them alike
            self._errors.append(_PYTHONFMU_PREFACE.sub("", message.decode(errors="replace")))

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
                self._set(self._variable(name), value)

    def enter_initialization(self) -> None:
        with self.explaining():
            self.slave.enterInitializationMode()

    def exit_initialization(self) -> None:
        with self.explaining():
            self.slave.exitInitializationMode()

    def step(self, time: float, length: float) -> None:
        try:
            self._do_step(time, length)
        except FMICallException as error:
            raise ModelError(f"at {time:g} s, {self.failure(error)}") from None

    def _variable(self, name: str) -> Any:
        if name not in self.fmu.variables:
            raise unknown_name(name, f"a variable of {self.fmu.description.modelName}", self.fmu.variables)
        return self.fmu.variables[name]


class Fmi2Instance(Instance):
    def _instantiate(self, **identity: str) -> None:
        self.slave = fmi2.FMU2Slave(**identity)
        callbacks = fmi2.fmi2CallbackFunctions.from_buffer_copy(fmi2.defaultCallbacks)
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(
            lambda _environment, _name, status, _category, message: self._log(status, message.replace(b"%%", b"%"))
        )
        self.slave.instantiate(callbacks=callbacks, loggingOn=True)  # pythonfmu says nothing otherwise
        self.slave.setupExperiment()

    def _set(self, variable: Any, value: float) -> None:
        if variable.type == "Integer":
            self.slave.setInteger([variable.valueReference], [int(value)])
        else:
            self.slave.setReal([variable.valueReference], [value])

    def _do_step(self, time: float, length: float) -> None:
        self.slave.fmi2DoStep(self.slave.component, time, length, True)

    def array_reader(self, names: Sequence[str]) -> Callable[[], Array]:
        arguments = self._arguments(names)
        get, values = self.slave.fmi2GetReal, np.asarray(arguments[-1])

        def read() -> Array:
            get(*arguments)
            return values

        return read

    def writer(self, names: Sequence[str]) -> Writer:
        arguments = self._arguments(names)
        put, values = self.slave.fmi2SetReal, np.asarray(arguments[-1])

        def write(new: Sequence[float] | Array) -> None:
            values[:] = new
            try:
                put(*arguments)
            except FMICallException as error:
                raise self.failure(error) from None

        return write

    def _arguments(self, names: Sequence[str]) -> tuple[Any, ...]:
        references = (ctypes.c_uint * len(names))(*(self._variable(name).valueReference for name in names))
        return self.slave.component, references, len(names), (ctypes.c_double * len(names))()


class Fmi3Instance(Instance):
    """An array is only set whole, so the elements that stay are read first."""

    def _instantiate(self, **identity: str) -> None:
        self.slave = fmi3.FMU3Slave(**identity)
        self.slave.instantiate(logMessage=lambda _environment, status, _category, message: self._log(status, message))

    def _set(self, variable: Any, value: float) -> None:
        slave, reference, is_integer = self.slave, [variable.valueReference], variable.type == "Integer"
        get, put = (slave.getInt32, slave.setInt32) if is_integer else (slave.getFloat64, slave.setFloat64)
        values = get(reference, _length(variable))
        values[self.fmu.positions[variable.name]] = int(value) if is_integer else value
        put(reference, values)

    def _do_step(self, time: float, length: float) -> None:
        self.slave.doStep(time, length)

    def array_reader(self, names: Sequence[str]) -> Callable[[], Array]:
        arguments, values, places = self._arguments(names)

        def read() -> Array:
            self.slave.fmi3GetFloat64(*arguments)
            return values[places]

        return read

    def writer(self, names: Sequence[str]) -> Writer:
        arguments, values, places = self._arguments(names)

        def write(new: Sequence[float] | Array) -> None:
            with self.explaining():
                if len(places) < len(values):
                    self.slave.fmi3GetFloat64(*arguments)
                values[places] = new
                self.slave.fmi3SetFloat64(*arguments)

        return write

    def _arguments(self, names: Sequence[str]) -> tuple[tuple[Any, ...], Array, NDArray[np.intp]]:
        """Those of a get or set, the buffer among them, and where each name lies in it."""
        variables, count = [self._variable(name) for name in names], 0
        firsts: dict[int, int] = {}
        for variable in variables:
            if variable.valueReference not in firsts:
                firsts[variable.valueReference], count = count, count + _length(variable)
        references, values = (ctypes.c_uint32 * len(firsts))(*firsts), (ctypes.c_double * count)()
        places = [firsts[variable.valueReference] + self.fmu.positions[variable.name] for variable in variables]
        arguments = self.slave.component, references, len(firsts), values, count
        return arguments, np.asarray(values), np.array(places, np.intp)
