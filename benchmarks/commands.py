"""Time the commands and the studies' Python functions, once their FMUs are compiled:  python benchmarks/commands.py"""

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
from tirefmu import Car, FullCar, linearize, measure_performance, read_cycle, run_cycle, run_manoeuvre
from tirefmu.files.cycles import Cycle

REPEATS = 3
COMMANDS = (
    "--help",
    "build",
    "build FullCar --vehicle road_car --platform host",
    "cycle wltc --vehicle hatchback --out out",
    "performance --vehicle hatchback --out out",
    "drive s-turn --vehicle road_car --out out",
    "drive rough-road --vehicle road_car --length 5000 --out out",
    "suspension formula_student",
    "tire show ellipse fiala",
)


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


def command(line: str, folder: str) -> Callable[[], object]:
    words = [sys.executable, "-m", "tirefmu", *line.split()]
    return lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)


def main() -> None:
    wltc = read_cycle("wltc")
    cases = {
        '`run_cycle("wltc", "hatchback")`': lambda: run_cycle("wltc", "hatchback"),
        "100 laps of it": lambda: run_cycle(laps(wltc, 100), "hatchback"),
        '`measure_performance("hatchback")`': lambda: measure_performance("hatchback"),
        '`run_manoeuvre("s-turn", "road_car")`': lambda: run_manoeuvre("s-turn", "road_car"),
        '`run_manoeuvre("constant-radius", "road_car")`': lambda: run_manoeuvre("constant-radius", "road_car"),
        "`linearize(Car, speed=20)`": lambda: linearize(Car, speed=20),
        "`linearize(FullCar, speed=20)`": lambda: linearize(FullCar, speed=20),
    }
    with tempfile.TemporaryDirectory() as folder:
        cases |= {f"`tirefmu {line}`": command(line, folder) for line in COMMANDS}
        rows = [[name, *(f"{seconds:.2f}" for seconds in best_times(action))] for name, action in cases.items()]
    print(f"{processor()}, load {os.getloadavg()[0]:.1f}; the best of {REPEATS}\n")
    print(markdown(["", "CPU, s", "wall, s"], rows))


if __name__ == "__main__":
    main()
