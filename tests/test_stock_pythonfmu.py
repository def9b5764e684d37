"""The classes work with pythonfmu's own command. Each FMU runs in a process of its own, in case the loader crashes."""

import subprocess
import sys

import pytest

from snippets import ROOT
from tirefmu.core.compiler import host_target
from tirefmu.studies.build import PYTHONFMU_TARGETS

pytestmark = pytest.mark.skipif(host_target() not in PYTHONFMU_TARGETS, reason="pythonfmu has no binary here")

SLAVES = ROOT / "fmu_src" / "tirefmu" / "slaves"
SCRIPTS = {
    "subclass": "from tirefmu import Tire\n\nclass Wheel(Tire):\n    start_values = {'radius': 0.5}\n",
    "import": "from tirefmu import Tire\n",
    "import_from_module": "from tirefmu.slaves.tire import Tire\n",
}
HUNDRED_RUNS = """
import gc, os, sys, fmpy
from fmpy.validation import validate_fmu
path, output = sys.argv[1:]
assert validate_fmu(path) == []
description, folder = fmpy.read_model_description(path), fmpy.extract(path, os.path.abspath("unpacked"))
results = set()
for _ in range(100):
    results.add(fmpy.simulate_fmu(folder, model_description=description, stop_time=0.02)[output][-1])
    gc.collect(1)
print(*results)
"""


@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("import", "rolling_radius", 0.3),
        pytest.param("subclass", "rolling_radius", 0.5, marks=pytest.mark.slow),
        pytest.param("import_from_module", "rolling_radius", 0.3, marks=pytest.mark.slow),
        pytest.param("tire", "rolling_radius", 0.3, marks=pytest.mark.slow),
        pytest.param("vehicle", "Fz_axle[1]", 6867, marks=pytest.mark.slow),
        pytest.param("car", "Fz_axle[1]", 6867, marks=pytest.mark.slow),
    ],
)
def test_a_hundred_instances(tmp_path, name, output, expected):
    script = tmp_path / "script.py" if name in SCRIPTS else SLAVES / f"{name}.py"
    if name in SCRIPTS:
        script.write_text(SCRIPTS[name])
    subprocess.run([sys.executable, "-m", "pythonfmu", "build", "-f", script, "-d", tmp_path], check=True)
    (fmu,) = tmp_path.glob("*.fmu")
    runs = [sys.executable, "-c", HUNDRED_RUNS, fmu, output]
    assert float(
        subprocess.run(runs, cwd=tmp_path, check=True, stdout=subprocess.PIPE, timeout=300).stdout
    ) == pytest.approx(expected)
