"""OpenModelica as its users run it: `omc` and `OMSimulator` on the path, in a folder that holds models/."""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np

import openmodelica
from snippets import ROOT, run_page, run_shell


class Workspace:
    """A copy of models/ with the given FMUs in models/fmu."""

    def __init__(self, folder, fmus, python_fmus=()):
        self.folder = folder
        shutil.copytree(ROOT / "models", folder / "models", ignore=shutil.ignore_patterns("fmu"))
        for place, paths in (("models/fmu", fmus), ("models/fmu/python", python_fmus)):
            (folder / place).mkdir()
            for path in paths:
                shutil.copy(path, folder / place)
        self._environment = {"PATH": f"{_write_launchers(folder / 'bin')}{os.pathsep}{os.environ['PATH']}"}

    def shell(self, commands):
        return run_shell(commands, self.folder, self._environment)

    def run_page(self, page):
        return run_page(page, self.folder, self._environment)

    def omc(self, script):
        """What the script prints. omc exits with 0 whatever fails."""
        (self.folder / "script.mos").write_text(script, encoding="utf-8")
        return self.shell("omc script.mos")

    def simulate(self, model, stop_time=10, source="", load='runScript("models/modelica/load.mos");'):
        """The result by name, of a run that gave no warning. `source` is Modelica text to load as well."""
        (self.folder / "source.mo").write_text(source, encoding="utf-8")
        options = f'stopTime={stop_time}, numberOfIntervals={round(100 * stop_time)}, outputFormat="csv"'
        log = self.omc(f'{load} loadFile("source.mo"); simulate({model}, {options}); getErrorString();')
        assert "simulation finished successfully" in log and not re.search("warning|error", log, re.I), log
        with (self.folder / f"{model}_res.csv").open() as table:
            names = re.findall('"(.*?)"', table.readline())
            return dict(zip(names, np.loadtxt(table, delimiter=",").T, strict=True))


def value_at(result, name, time):
    """Where the time is an event's, the value before it."""
    return result[name][np.searchsorted(result["time"], time - 1e-9)]


def _write_launchers(folder):
    """omc gets no network, because it answers an unknown class name by trying to download libraries."""
    omc = openmodelica.command()
    assert omc, f"OpenModelica is missing: set {openmodelica.PREFIX_VARIABLE}, as .ci/run does"
    prefix = os.environ.get(openmodelica.PREFIX_VARIABLE)
    commands = {"omc": ["unshare", "-n" if os.geteuid() == 0 else "-rn", shutil.which(omc[0]), *omc[1:]]}
    if prefix:
        commands["OMSimulator"] = [str(Path(prefix, "bin", "OMSimulator"))]
    folder.mkdir()
    for name, command in commands.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (folder / name).chmod(0o755)
    return folder
