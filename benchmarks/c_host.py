"""Step an FMU from C: compile host/host.c, and talk to it."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from cases import Run, Table
from contenders import Contender

SOURCE = Path(__file__).parent / "host" / "host.c"


class HostError(RuntimeError):
    """The FMU failed, or took the host down."""


def compile_host(folder: Path) -> Path:
    program, fmi_headers = folder / "host", files("fmpy") / "c-code"
    # -rdynamic lets the FMU see the host's malloc, which counts.
    flags = ["-O2", "-rdynamic", f"-I{fmi_headers}", "-ldl"]
    subprocess.run([sys.executable, "-m", "ziglang", "cc", SOURCE, *flags, "-o", program], check=True)
    return program


class CHost:
    """One instance in a process of its own. It has run one lap, whose results are the attributes."""

    def __init__(
        self, program: Path, contender: Contender, case: Run, step: float, substeps: int = 1, exchange: bool = False
    ) -> None:
        states = len(contender.description.derivatives) if exchange else 0
        library = contender.folder / "binaries" / "linux64" / f"{contender.identifier}.so"
        resources = (contender.folder / "resources").as_uri()
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 (it lives until `close`)
        self._process = subprocess.Popen(
            [program, library, contender.description.guid, resources, str(step), str(substeps), str(states)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | (_embedded_python() if contender.needs_python else {}),
            text=True,
        )
        lap = case.lap(step)
        self._send(*_settings(contender, case), len(lap), *lap.flat)
        self.outputs = np.array([self._receive() for _ in lap])
        self.instance_bytes, self.allocations_a_step = self._receive()

    def seconds_a_step(self, duration: float) -> float:
        self._send(duration)
        return self._receive()[0]

    def seconds_of_each_step(self, laps: int) -> Table:
        """A row a lap."""
        self._send(-laps)
        return np.array([self._receive() for _ in range(laps)])

    def close(self) -> None:
        self._process.communicate()
        self._log.close()

    def _send(self, *numbers: float) -> None:
        try:
            print(*numbers, file=self._process.stdin, flush=True)
        except BrokenPipeError:
            raise self._failure() from None

    def _receive(self) -> list[float]:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return [float(word) for word in line.split()]
        raise self._failure()

    def _failure(self) -> HostError:
        status = self._process.wait()
        self._log.seek(0)
        return HostError(f"the host ended with status {status}: {self._log.read()[-2000:]}")


def _settings(contender: Contender, case: Run) -> Iterator[float]:
    """The first four lists that the host reads."""
    for kind in ("Real", "Integer"):
        names = [name for name in case.start_values if contender.variable(name).type == kind]
        yield len(names)
        for name in names:
            yield from (contender.variable(name).valueReference, case.start_values[name])
    for ports in (case.inputs, case.outputs):
        yield from (len(ports), *contender.references(ports))


def _embedded_python() -> dict[str, str]:
    """pythonfmu's binary expects Python to be in the process already. It gets this one, with its packages."""
    libpython = Path(sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("INSTSONAME"))
    return {"LD_PRELOAD": str(libpython), "PYTHONHOME": sys.base_prefix, "PYTHONPATH": os.pathsep.join(sys.path)}
