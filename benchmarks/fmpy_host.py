"""Step an FMU from FMPy, in the loop that a user's script would have."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL
from pathlib import Path
from time import thread_time

from fmpy.fmi2 import FMU2Slave

from cases import Run
from contenders import Contender


class FmpyHost:
    """One instance in this process."""

    def __init__(self, contender: Contender, case: Run, step: float) -> None:
        self._inputs, self._outputs = contender.references(case.inputs), contender.references(case.outputs)
        self._lap, self._step, self._steps_taken = case.lap(step).tolist(), step, 0
        self._fmu = FMU2Slave(
            guid=contender.description.guid, unzipDirectory=contender.folder, modelIdentifier=contender.identifier
        )
        with _silenced():
            self._fmu.instantiate()
        self._fmu.setupExperiment()
        for name, value in case.start_values.items():
            variable = contender.variable(name)
            assign = self._fmu.setInteger if variable.type == "Integer" else self._fmu.setReal
            assign([variable.valueReference], [value])
        self._fmu.enterInitializationMode()
        self._fmu.exitInitializationMode()

    def seconds_a_step(self, duration: float) -> float:
        began, steps_before = thread_time(), self._steps_taken
        while (elapsed := thread_time() - began) < duration:
            self._run_lap()
        return elapsed / (self._steps_taken - steps_before)

    def close(self) -> None:
        self._fmu.terminate()
        self._fmu.freeInstance()

    def _run_lap(self) -> None:
        fmu, inputs, outputs, step = self._fmu, self._inputs, self._outputs, self._step
        for number, row in enumerate(self._lap, self._steps_taken):
            fmu.setReal(inputs, row)
            fmu.doStep(number * step, step)
            fmu.getReal(outputs)
        self._steps_taken += len(self._lap)


@contextmanager
def _silenced() -> Iterator[None]:
    """The CVODE exports print their settings from C, which would land among the tables."""
    standard_output = 1
    saved = os.dup(standard_output)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), standard_output)
    try:
        yield
    finally:
        CDLL(None).fflush(None)
        os.dup2(saved, standard_output)
        os.close(saved)
