"""Native FMUs of either FMI version, and one way to call both in FMPy."""

import ctypes
import functools
import tempfile
from pathlib import Path

import fmpy
from fmpy import fmi2, fmi3

from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.slaves.catalog import MODELS

_FOLDER = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


@functools.cache
def native_fmu(name, fmi, platform="host"):
    path = Path(_FOLDER.name, f"{name}-{fmi}-{platform}.fmu")
    return write_native_fmu(MODELS[name], path, targets_for(platform, fmi), fmi)


@functools.cache
def unpacked(name, fmi, platform="host"):
    path = native_fmu(name, fmi, platform)
    return Path(fmpy.extract(path, path.with_suffix("")))


class Host:
    """An instance, with what it has logged. What this class lacks is looked up in FMPy's."""

    def __init__(self, name, fmi, exchange=False, guid=None, **options):
        self.fmi, self.log = fmi, []
        description = fmpy.read_model_description(unpacked(name, fmi), validate=False)
        self.variables = {variable.name: variable for variable in description.modelVariables}
        self.states = [unknown.variable.derivative.name for unknown in description.derivatives]
        kinds = {2: (fmi2.FMU2Slave, fmi2.FMU2Model), 3: (fmi3.FMU3Slave, fmi3.FMU3Model)}
        self.fmu = kinds[fmi][exchange](
            guid=guid or description.guid, modelIdentifier=name, unzipDirectory=unpacked(name, fmi), instanceName=name
        )
        if fmi == 2:
            callbacks = fmi2.fmi2CallbackFunctions.from_buffer_copy(fmi2.defaultCallbacks)
            callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(self._log)
            options["callbacks"] = callbacks
        else:
            options["logMessage"] = self._log
        try:
            self.fmu.instantiate(**options)
        except Exception as error:
            raise RuntimeError(self.log) from error

    def _log(self, *arguments):
        status, category, text = arguments[-3:]
        self.log.append((status, category.decode(), text.decode()))

    def __getattr__(self, name):
        return getattr(self.fmu, name)

    def references(self, names):
        return [self.variables[name].valueReference for name in names]

    def set(self, **values):
        setters = {"Real": "setReal", "Integer": "setInteger", "Float64": "setFloat64", "Int32": "setInt32"}
        for name, value in values.items():
            getattr(self, setters[self.variables[name].type])(self.references([name]), [value])

    def read(self, references):
        return (self.getReal if self.fmi == 2 else self.getFloat64)(references)

    def __getitem__(self, name):
        return self.read(self.references([name]))[0]

    def begin(self, stop_time=None):
        if self.fmi == 2:
            self.setupExperiment(stopTime=stop_time)
            self.enterInitializationMode()
        else:
            self.enterInitializationMode(stopTime=stop_time)

    def initialize(self, stop_time=None):
        self.begin(stop_time)
        self.exitInitializationMode()
        return self

    def array(self, values):
        return (ctypes.c_double * len(values))(*values), len(values)

    def continuous_states(self):
        values, count = self.array([0] * len(self.states))
        self.getContinuousStates(values, count)
        return values[:]

    def save(self):
        return self.getFMUstate() if self.fmi == 2 else self.getFMUState()

    def restore(self, state):
        return self.setFMUstate(state) if self.fmi == 2 else self.setFMUState(state)

    def to_bytes(self):
        return (self.serializeFMUstate if self.fmi == 2 else self.serializeFMUState)(self.save())
