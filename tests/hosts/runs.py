"""The scenario in each host. A function takes Car.fmu and an empty folder, and returns the outputs of both phases."""

import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import fmpy
import numpy as np

from hosts.modelica import Workspace, value_at
from hosts.scenario import OUTPUTS, PARAMETERS, PHASES, STEP, steps
from snippets import blocks

HERE = Path(__file__).parent


def in_fmpy(fmu, folder, kind="CoSimulation"):
    rows = [(time, *inputs.values()) for start, end, inputs in PHASES for time in (start, end)]
    table = np.array(rows, dtype=[(name, float) for name in ("time", *PHASES[0][2])])
    run = {"stop_time": rows[-1][0], "output_interval": STEP, "start_values": PARAMETERS, "input": table}
    result = fmpy.simulate_fmu(str(fmu), fmi_type=kind, output=OUTPUTS, **run)
    return [value_at(result, name, end) for _, end, _ in PHASES for name in OUTPUTS]


def in_pyfmi(fmu, folder, kind="CS"):
    assert "TIREFMU_PYFMI" in os.environ, "PyFMI is missing: set TIREFMU_PYFMI to its conda prefix, as .ci/run does"
    python = Path(os.environ["TIREFMU_PYFMI"], "bin", "python")
    return _printed(_run(folder, python, "-E", HERE / "in_pyfmi.py", fmu, kind))


def in_libcosimpy(fmu, folder):
    return _printed(_run(folder, sys.executable, HERE / "in_libcosim.py", fmu))


def in_omsimulator(fmu, folder):
    """In an empty environment, so nothing is preloaded."""
    _write_lua(folder, "models/fmu/Car.fmu")
    return _printed(Workspace(folder, [fmu]).shell('env -i "$(command -v OMSimulator)" car.lua'))


def in_omsimulator_with_python(fmu, folder):
    _write_lua(folder, "models/fmu/python/Car.fmu")
    (recipe,) = (code for _, code in blocks("docs/hosts.md") if "LD_PRELOAD" in code)
    return _printed(Workspace(folder, [], [fmu]).shell(recipe))


def _write_lua(folder, fmu):
    def setting(values):
        kinds = {name: "Integer" if isinstance(value, int) else "Real" for name, value in values.items()}
        return [f'oms_set{kinds[name]}("m.root.car.{name}", {value})' for name, value in values.items()]

    lines = [
        'oms_newModel("m")',
        'oms_addSystem("m.root", oms_system_wc)',
        f'oms_addSubModel("m.root.car", "{fmu}")',
        f'oms_setFixedStepSize("m.root", {STEP})',
        f'oms_setStopTime("m", {PHASES[-1][1]})',
        'oms_instantiate("m")',
        *setting(PARAMETERS),
        'oms_initialize("m")',
    ]
    for _, end, inputs in PHASES:
        lines += [*setting(inputs), f'oms_stepUntil("m", {end - STEP / 2})']
        lines += [f'print("outputs", (oms_getReal("m.root.car.{name}")))' for name in OUTPUTS]
    (folder / "car.lua").write_text("\n".join([*lines, 'oms_terminate("m")', 'oms_delete("m")']))


def in_omc(fmu, folder):
    """The class that importFMU writes, with nothing of ours around it. It needs a value for every input."""

    def imported(name):
        return name.translate(str.maketrans("[].", "___"))

    (_, switch, before), (_, stop, after) = PHASES
    values = {v.name: v.start for v in fmpy.read_model_description(fmu).modelVariables if v.causality == "input"}
    values |= PARAMETERS | {name: f"if time < {switch} then {before[name]} else {after[name]}" for name in before}
    source = f"model Run Car_me_FMU car({', '.join(f'{imported(n)} = {v}' for n, v in values.items())}); end Run;"
    load = """setCommandLineOptions("--allowNonStandardModelica=reinitInAlgorithms");
        loadFile(importFMU("models/fmu/Car.fmu", generateInputConnectors=false, generateOutputConnectors=false));"""
    result = Workspace(folder, [fmu]).simulate("Run", round(stop), source, load)
    return [value_at(result, f"car.{imported(name)}", end) for _, end, _ in PHASES for name in OUTPUTS]


def in_c(fmu, folder):
    return _in_bare_host(fmu, folder, ["gcc", "-Wl,-rpath,."], "linux64/Car.so", ["./host.exe"])


def in_wine(fmu, folder):
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]
    # No Mono or Gecko, which wine would offer to download.
    wine = ["env", f"WINEPREFIX={folder / 'wine'}", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "wine"]
    return _in_bare_host(fmu, folder, compiler, "win64/Car.dll", [*wine, "host.exe"])


def _in_bare_host(fmu, folder, compiler, library, host):
    library = Path(fmpy.extract(fmu, folder / "fmu"), "binaries", library)
    library.rename(folder / library.name)
    _run(folder, *compiler, f"-I{files('fmpy') / 'c-code'}", HERE / "bare_host.c", library.name, "-o", "host.exe")

    description = fmpy.read_model_description(fmu)
    references = {variable.name: variable.valueReference for variable in description.modelVariables}

    def setting(values):
        return [f"{'i' if isinstance(value, int) else 'r'} {references[n]} {value}" for n, value in values.items()]

    commands = setting(PARAMETERS)
    for start, end, inputs in PHASES:
        commands += [*setting(inputs), f"s {steps(start, end)} {STEP}", *(f"g {references[n]} 0" for n in OUTPUTS)]
    return _printed(_run(folder, *host, description.guid, stdin="\n".join(commands)))


def _run(folder, *command, stdin=""):
    run = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def _printed(text):
    numbers = [float(word) for line in text.splitlines() if line.startswith("outputs") for word in line.split()[1:]]
    assert len(numbers) == len(PHASES) * len(OUTPUTS), text
    return numbers
