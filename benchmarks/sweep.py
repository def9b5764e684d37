"""A sweep's compiles, its gain from a second core, and its memory: python benchmarks/sweep.py [CYCLE]. Linux only.

Each sweep is the whole command, held to its cores. The first has an empty cache.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

STUDY = """
cycle = "{cycle}"
vehicle = "hatchback"
samples = {samples}

[random]
mass = {{from = 1100, to = 1600}}
drag_coefficient = {{mean = 0.3, deviation = 0.02}}
"""


def sweep(folder, cycle, samples, cores):
    """The time, and the peak memory in MB of the command's own process and of its largest worker."""
    study = folder / f"{samples}-on-{cores}.toml"
    study.write_text(STUDY.format(cycle=cycle, samples=samples))
    chosen, start, peaks = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter(), {}
    command = psutil.Popen(
        [sys.executable, "-m", "tirefmu", "sweep", study],
        env=os.environ | {"TIREFMU_CACHE": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, chosen),
    )
    while command.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, IndexError):
            for process in (command, *command.children()):
                peaks[process.pid] = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        time.sleep(0.05)
    assert command.returncode == 0, f"tirefmu sweep failed for the cycle {cycle}"
    return time.perf_counter() - start, peaks.pop(command.pid) / 1024, max(peaks.values()) / 1024


def main(cycle="wltc"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sweep(folder, cycle, 2, 2)
        runs = {case: sweep(folder, cycle, *case) for case in ((100, 2), (1000, 2), (1000, 1))}
        compiles = len(list(folder.glob("cache/*.so")))
    print(f"{'cases':>6} {'cores':>6} {'s':>7} {'command MB':>11} {'worker MB':>10}")
    for (samples, cores), (seconds, own, worker) in runs.items():
        print(f"{samples:6} {cores:6} {seconds:7.1f} {own:11.1f} {worker:10.1f}")
    few, many = (own + 2 * worker for _, own, worker in (runs[100, 2], runs[1000, 2]))
    print(f"libraries compiled for all these sweeps: {compiles}")
    print(f"two cores are {runs[1000, 1][0] / runs[1000, 2][0]:.2f} times as fast as one")
    print(f"1,000 cases take {many / few:.3f} times the memory of 100")


if __name__ == "__main__":
    main(*sys.argv[1:])
