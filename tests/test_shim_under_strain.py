"""The shim under sanitizers, on threads and over a long drive, and what its libraries and sources are made of."""

import functools
import io
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import fmpy
import lief
import numpy as np
import pytest

from native import native_fmu, unpacked
from snippets import ROOT

HEADERS = files("fmpy") / "c-code"
SANITIZERS = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
MACH_O_MARKERS = {"_mh_dylib_header", "__dso_handle"}  # zig's linker adds these, and has no option against it

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("fmi", [2, 3])]


@functools.cache
def host(name, fmi, sanitized):
    """shim_host.c, with the FMU's sources under the sanitizers, or else with its library as shipped."""
    folder = unpacked(name, fmi)
    program = folder / f"host-{sanitized}"
    model = [*SANITIZERS, folder / f"sources/fmi{fmi}.c"] if sanitized else list(folder.glob("binaries/*/*.so"))
    options = [f"-DVERSION={fmi}", f"-I{HEADERS}", f"-I{folder / 'sources'}", "-lm", "-pthread"]
    subprocess.run(["gcc", ROOT / "tests/shim_host.c", *model, *options, "-o", program], check=True)
    return program


def run(program, command, size):
    libraries = {"LD_LIBRARY_PATH": str(next(program.parent.glob("binaries/*")))}
    done = subprocess.run([program, command, str(size)], capture_output=True, text=True, env=libraries)
    assert (done.returncode, done.stderr) == (0, "")
    return np.loadtxt(io.StringIO(done.stdout))


@pytest.mark.parametrize("name", ["Tire", "Vehicle"])
def test_random_calls_are_clean_under_the_sanitizers(fmi, name):
    succeeded, failed = run(host(name, fmi, sanitized=True), "random", 400).T
    assert succeeded.min() > 10
    assert np.count_nonzero(failed) == len(failed) - 1  # a reset never fails


def test_10000_instances_leak_nothing(fmi):
    assert run(host("Tire", fmi, sanitized=False), "cycles", 10_000) == 0
    run(host("Tire", fmi, sanitized=True), "cycles", 10_000)


def test_64_instances_on_threads_give_the_serial_results(fmi):
    alone, together = run(host("Car", fmi, sanitized=False), "threads", 64).T
    assert np.all(np.diff(alone) > 1)
    assert together.tolist() == alone.tolist()


def test_the_last_lap_of_24_hours_is_as_long_as_the_first(fmi):
    laps = np.diff(run(host("Car", fmi, sanitized=False), "laps", 24 * 30), prepend=0)
    assert len(laps) == 720
    assert laps[0] > 1000
    assert laps == pytest.approx(laps[0], rel=1e-5)


def exported(path):
    """The processor and the exported names of each library in the file."""
    if path.suffix == ".dylib":
        parts = lief.MachO.parse(path)  # named, as its parts do not keep it alive
        return [
            (part.header.cpu_type.name, {symbol.name.removeprefix("_") for symbol in part.exported_symbols})
            for part in parts
        ]
    library = lief.parse(path)
    if path.suffix == ".dll":
        return [(library.header.machine.name, {entry.name for entry in library.get_export().entries})]
    return [(library.header.machine_type.name, {symbol.name for symbol in library.exported_symbols})]


def test_every_library_exports_the_fmi_functions_and_nothing_else(fmi):
    standard = set(re.findall(r"FMI\d_Export +fmi\w+TYPE +(\w+);", (HEADERS / f"fmi{fmi}Functions.h").read_text()))
    assert len(standard) == {2: 44, 3: 75}[fmi]
    processors = {}
    for path in unpacked("Tire", fmi, "all").glob("binaries/*/*"):
        for processor, names in exported(path):
            assert names - MACH_O_MARKERS == standard, path
            processors.setdefault(path.parent.name, []).append(processor)
    assert (
        processors
        == {
            2: {"linux64": ["X86_64"], "win64": ["AMD64"], "darwin64": ["X86_64", "ARM64"]},
            3: {
                "x86_64-linux": ["X86_64"],
                "aarch64-linux": ["AARCH64"],
                "x86_64-windows": ["AMD64"],
                "x86_64-darwin": ["X86_64"],
                "aarch64-darwin": ["ARM64"],
            },
        }[fmi]
    )


def test_the_sources_compile_with_fmpys_tool(fmi, tmp_path):
    shipped, folder = native_fmu("Tire", fmi), tmp_path / "Tire"
    shutil.rmtree(Path(fmpy.extract(shipped, folder), "binaries"))
    rebuilt = shutil.make_archive(folder, "zip", folder)
    subprocess.run([sys.executable, "-m", "fmpy", "compile", rebuilt], check=True)
    inputs = {"hub_velocity": 10.0, "axle_torque": 500.0}
    ours, theirs = (fmpy.simulate_fmu(path, stop_time=0.1, start_values=inputs) for path in (shipped, rebuilt))
    assert ours["hub_force"][-1] > 1000
    assert theirs["hub_force"] == pytest.approx(ours["hub_force"], rel=1e-9)
