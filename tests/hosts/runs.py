"""A scenario in each host. A function takes it, its FMU and an empty folder, and returns the outputs by time."""

import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import fmpy
import numpy as np

from hosts.modelica import Workspace, value_at
from hosts.scenario import STEP, steps
from snippets import blocks

HERE = Path(__file__).parent


def in_fmpy(scenario, fmu, folder, kind="CoSimulation"):
    phases = scenario.phases
    rows = [(time, *inputs.values()) for start, end, inputs in phases for time in (start, end)]
    table = np.array(rows, dtype=[(name, float) for name in ("time", *phases[0].inputs)])
    run = {"stop_time": scenario.stop_time, "output_interval": STEP, "start_values": scenario.parameters}
    result = fmpy.simulate_fmu(str(fmu), fmi_type=kind, input=table, output=scenario.outputs, **run)
    return _at_phase_ends(scenario, result, str)


def in_pyfmi(scenario, fmu, folder, kind="CS"):
    assert "TIREFMU_PYFMI" in os.environ, "PyFMI is missing: set TIREFMU_PYFMI to its conda prefix, as .ci/run does"
    python = Path(os.environ["TIREFMU_PYFMI"], "bin", "python")
    return _printed(scenario, _run(folder, python, "-E", HERE / "in_pyfmi.py", fmu, kind, stdin=json.dumps(scenario)))


def in_libcosimpy(scenario, fmu, folder):
    return _printed(scenario, _run(folder, sys.executable, HERE / "in_libcosim.py", fmu, stdin=json.dumps(scenario)))


def in_omsimulator(scenario, fmu, folder):
    return wired_in_omsimulator(scenario, {"it": fmu}, [], folder, prefix="it.")


def wired_in_omsimulator(scenario, fmus, wires, folder, prefix=""):
    """In an empty environment, so nothing is preloaded. Names are those of `fmus`, a dot, and the variable's."""
    _write_lua(scenario, fmus, wires, folder, prefix)
    log = Workspace(folder, []).shell('env -i "$(command -v OMSimulator)" run.lua 2>&1')
    assert "loop" not in log.lower() and "error" not in log, log
    return _printed(scenario, log)


def in_omsimulator_with_python(scenario, fmu, folder):
    _write_lua(scenario, {"it": fmu}, [], folder, prefix="it.")
    (recipe,) = (code for _, code in blocks("docs/hosts.md") if "LD_PRELOAD" in code)
    return _printed(scenario, Workspace(folder, []).shell(recipe))


def _write_lua(scenario, fmus, wires, folder, prefix):
    def setting(values):
        kinds = {name: "Integer" if isinstance(value, int) else "Real" for name, value in values.items()}
        return [f'oms_set{kinds[name]}("m.root.{prefix}{name}", {value})' for name, value in values.items()]

    lines = [
        'oms_newModel("m")',
        'oms_addSystem("m.root", oms_system_wc)',
        *(f'oms_addSubModel("m.root.{name}", "{fmu}")' for name, fmu in fmus.items()),
        *(f'oms_addConnection("m.root.{source}", "m.root.{target}")' for source, target in wires),
        f'oms_setFixedStepSize("m.root", {STEP})',
        f'oms_setStopTime("m", {scenario.stop_time})',
        'oms_instantiate("m")',
        *setting(scenario.parameters | scenario.phases[0].inputs),
        'oms_initialize("m")',
    ]
    for _, end, inputs in scenario.phases:
        lines += [*setting(inputs), f'oms_stepUntil("m", {end - STEP / 2})']
        lines += [f'print("\\noutputs", (oms_getReal("m.root.{prefix}{name}")))' for name in scenario.outputs]
    (folder / "run.lua").write_text("\n".join([*lines, 'oms_terminate("m")', 'oms_delete("m")']))


def in_omc(scenario, fmu, folder):
    """The class that importFMU writes, with nothing of ours around it. It needs a value for every input."""

    def imported(name):
        return name.translate(str.maketrans("[].", "___"))

    *earlier, (_, _, last) = scenario.phases
    values = {v.name: v.start for v in fmpy.read_model_description(fmu).modelVariables if v.causality == "input"}
    values |= scenario.parameters
    for name, value in last.items():
        values[name] = "".join(f"if time < {end} then {inputs[name]} else " for _, end, inputs in earlier) + str(value)
    modifiers = ", ".join(f"{imported(name)} = {value}" for name, value in values.items())
    source = f"model Run {scenario.model}_me_FMU it({modifiers}); end Run;"
    load = f"""setCommandLineOptions("--allowNonStandardModelica=reinitInAlgorithms");
        loadFile(importFMU("{fmu}", generateInputConnectors=false, generateOutputConnectors=false));"""
    result = Workspace(folder, []).simulate("Run", scenario.stop_time, source, load)
    return _at_phase_ends(scenario, result, lambda name: f"it.{imported(name)}")


def in_c(scenario, fmu, folder):
    return _in_bare_host(scenario, fmu, folder, ["gcc", "-Wl,-rpath,."], "linux64/{}.so", ["./host.exe"])


def in_wine(scenario, fmu, folder):
    """Runs in folders side by side share wine's prefix, which takes seconds to make."""
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]
    # No Mono or Gecko, which wine would offer to download.
    wine = ["env", f"WINEPREFIX={folder.parent / 'wine'}", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "wine"]
    return _in_bare_host(scenario, fmu, folder, compiler, "win64/{}.dll", [*wine, "host.exe"])


def _in_bare_host(scenario, fmu, folder, compiler, library, host):
    library = Path(fmpy.extract(fmu, folder / "fmu"), "binaries", library.format(scenario.model))
    library.rename(folder / library.name)
    _run(folder, *compiler, f"-I{files('fmpy') / 'c-code'}", HERE / "bare_host.c", library.name, "-o", "host.exe")

    description = fmpy.read_model_description(fmu)
    references = {variable.name: variable.valueReference for variable in description.modelVariables}

    def setting(values):
        return [f"{'i' if isinstance(value, int) else 'r'} {references[n]} {value}" for n, value in values.items()]

    commands = setting(scenario.parameters)
    for start, end, inputs in scenario.phases:
        commands += [*setting(inputs), f"s {steps(start, end)} {STEP}"]
        commands += [f"g {references[name]} 0" for name in scenario.outputs]
    return _printed(scenario, _run(folder, *host, description.guid, stdin="\n".join(commands)))


def _run(folder, *command, stdin=""):
    run = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def _at_phase_ends(scenario, table, column):
    return {end: {name: value_at(table, column(name), end) for name in scenario.outputs} for end, _ in scenario.changes}


def _printed(scenario, text):
    numbers = [float(word) for line in text.splitlines() if line.startswith("outputs") for word in line.split()[1:]]
    assert len(numbers) == len(scenario.changes) * len(scenario.outputs), text
    return {end: {name: numbers.pop(0) for name in scenario.outputs} for end, _ in scenario.changes}
