"""How long a drive cycle takes, once its FMU is built:  python benchmarks/cycles.py"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stepping import processor
from tables import markdown
from tirefmu import measure_performance, read_cycle, run_cycle
from tirefmu.files.cycles import Cycle

REPEATS = 5


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_times(action: Callable[[], object]) -> tuple[float, float]:
    """The least CPU time and wall time, after a run that fills the caches."""
    action()
    samples = []
    for _ in range(REPEATS):
        cpu, wall = cpu_seconds(), time.perf_counter()
        action()
        samples.append((cpu_seconds() - cpu, time.perf_counter() - wall))
    return min(cpu for cpu, _ in samples), min(wall for _, wall in samples)


def laps(cycle: Cycle, count: int) -> Cycle:
    """Of a cycle with a row a second, which ends at rest."""
    speed = np.tile(cycle.speed, count)
    return replace(cycle, time=np.arange(len(speed), dtype=float), speed=speed, slope_percent=0 * speed)


def command(*arguments: str) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, "-m", "tirefmu", *arguments], check=True, capture_output=True)


def main() -> None:
    wltc = read_cycle("wltc")
    with tempfile.TemporaryDirectory() as out:
        cases = {
            '`run_cycle("wltc", "hatchback")`': lambda: run_cycle("wltc", "hatchback"),
            "10 laps of it": lambda: run_cycle(laps(wltc, 10), "hatchback"),
            "100 laps of it": lambda: run_cycle(laps(wltc, 100), "hatchback"),
            '`measure_performance("hatchback")`': lambda: measure_performance("hatchback"),
            "`tirefmu cycle wltc --vehicle hatchback --out DIR`": command(
                "cycle", "wltc", "--vehicle", "hatchback", "--out", out
            ),
            "`tirefmu --help`": command("--help"),
        }
        rows = [[name, *(f"{seconds:.3f}" for seconds in best_times(action))] for name, action in cases.items()]
    print(f"{processor()}, load {os.getloadavg()[0]:.1f}; the best of {REPEATS}\n")
    print(markdown(["", "CPU [s]", "wall [s]"], rows))


if __name__ == "__main__":
    main()
