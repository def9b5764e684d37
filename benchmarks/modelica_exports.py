"""baselines/Baseline.mo as co-simulation FMUs, one for each solver. An export is slow, so it is cached."""

import hashlib
import tempfile
from pathlib import Path
from typing import NamedTuple

import openmodelica
from tirefmu.core.compiler import cache_folder

SOURCE = Path(__file__).parent / "baselines" / "Baseline.mo"

# The export takes its tolerance from the annotation of the model at the top.
# With fmuType "cs", every step would also compute the derivatives of all outputs; "me_cs" leaves them out.
# The C flags let the compiler inline across the runtime's files, which the stock release build does not.
SCRIPT = """\
loadFile("Baseline.mo");
loadString("model {model} extends Baseline.{model}; annotation(experiment(Tolerance = {tolerance})); end {model};");
setEnvironmentVar("CFLAGS", "-O3 -flto -fno-semantic-interposition -fno-math-errno");
setCommandLineOptions("--fmiFlags=s:{method}");
buildModelFMU({model}, version = "2.0", fmuType = "me_cs", fileNamePrefix = "{model}", platforms = {{"static"}});
getErrorString();
"""


class Solver(NamedTuple):
    method: str
    tolerance: float = 1e-6


SOLVERS = {
    "Euler": Solver("euler"),
    "CVODE 1e-6": Solver("cvode"),
    "CVODE 1e-4": Solver("cvode", 1e-4),
    "CVODE 1e-3": Solver("cvode", 1e-3),
}


def export(model: str, solver: Solver) -> Path:
    source, script = SOURCE.read_text(encoding="utf-8"), SCRIPT.format(model=model, **solver._asdict())
    key = hashlib.sha256(repr((openmodelica.version(), source, script)).encode()).hexdigest()[:16]
    fmu = cache_folder() / "benchmarks" / f"{model}-{key}.fmu"
    if not fmu.exists():
        fmu.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=fmu.parent) as folder:
            Path(folder, SOURCE.name).write_text(source, encoding="utf-8")
            messages = openmodelica.run(script, Path(folder))
            exported = Path(folder, f"{model}.fmu")
            if not exported.exists():
                raise RuntimeError(f"OpenModelica did not export {model}:\n{messages}")
            exported.replace(fmu)
    return fmu
