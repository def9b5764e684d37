"""Find OpenModelica's compiler, and run scripts in it."""

import os
import shutil
import subprocess
from pathlib import Path

PREFIX_VARIABLE = "TIREFMU_OPENMODELICA"


def command() -> list[str] | None:
    """What starts omc, if it is installed. From conda it finds its C compiler only through `micromamba run`."""
    if prefix := os.environ.get(PREFIX_VARIABLE):
        return ["micromamba", "run", "-p", prefix, "omc"]
    return ["omc"] if shutil.which("omc") else None


def version() -> str:
    return _omc("--version").strip()


def run(script: str, folder: Path) -> str:
    """Return what the script prints. omc exits with 0 even when a command fails, so check for its results."""
    (folder / "script.mos").write_text(script, encoding="utf-8")
    return _omc("script.mos", folder)


def _omc(argument: str, folder: Path | None = None) -> str:
    if (omc := command()) is None:
        raise FileNotFoundError(
            f"OpenModelica is missing: set {PREFIX_VARIABLE} to its conda prefix, or put omc on PATH"
        )
    return subprocess.run([*omc, argument], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
