"""Time HandlingCar and FullCar from C, on two tires, beside CommonRoad's multi-body model. Prints Markdown tables.

docs/performance.md has the method.
"""

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

import numpy as np
from rich.console import Console

import multibody
from c_host import CHost, compile_host
from cases import SPEED, Manoeuvre
from contenders import NATIVE, Contender
from race import REFERENCE_STEP, TURN
from stepping import processor
from tables import NOTHING, markdown
from tirefmu import write_tir
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings
from tirefmu.files.tir import default_tire
from tirefmu.slaves.catalog import MODELS

CARS = ("HandlingCar", "FullCar")
TIRES = ("constant", "mf61")
STEPS = (0.001, 0.01)  # s
TOLERANCE = 0.005
STEERING_RATIO = 16.0
STEER = math.radians(1.4)  # of the road wheels: it takes the car some 3.7 m to the side
PERIOD, EACH_WAY = 2.5, 4.0  # s
LAPS_IN_A_MILLION = 50


def steering_rate(time: float) -> float:
    """Of the road wheels: a sine to the next lane, and one back."""
    way, since = divmod(time, EACH_WAY)
    return (-1) ** way * STEER * 2 * math.pi / PERIOD * math.cos(2 * math.pi * since / PERIOD) * (since < PERIOD)


def lane_change() -> Manoeuvre:
    """Drag and a steady torque keep the speed near 20 m/s for any number of laps."""
    times = np.linspace(0, 2 * EACH_WAY, 8001)
    turns = [steering_rate(middle) * times[1] for middle in times[1:] - times[1] / 2]
    steering, torque = STEERING_RATIO * np.cumsum([0.0, *turns]), np.full_like(times, 100.0)
    start_values = {"initial_velocity": SPEED, "drag_coefficient": 0.35}
    return Manoeuvre(times, {"steering_wheel_angle": steering, "axle_torque[2]": torque}, start_values)


def launch_and_lock_up() -> Manoeuvre:
    """20 s: from rest, a launch, a turn, a skid on locked wheels, and rest again."""
    times = np.array([0, 1, 1.001, 9, 9.001, 10, 11, 11.001, 19, 20])
    brake = np.array([1, 1, 0, 0, 0, 0, 0, 1, 1, 1]) * 4000.0
    columns = {
        "axle_torque[2]": np.array([0, 0, 1, 1, 0, 0, 0, 0, 0, 0]) * 1000.0,
        "steering_wheel_angle": np.array([0, 0, 0, 0, 0, 1, 1, 1, 0, 0]) * STEERING_RATIO * STEER,
    }
    return Manoeuvre(times, columns | {"brake_torque[1]": brake, "brake_torque[2]": brake}, {})


def build(car: str, tire: str, folder: Path) -> Contender:
    """The BMW, for this machine."""
    folder.mkdir()
    settings = Settings()
    settings.add_vehicle("bmw_320i")
    if tire == "mf61":
        write_tir(default_tire(), folder / "generic.tir")
        settings.add_tire(folder / "generic.tir")
    path = write_native_fmu(settings.configure(MODELS[car]), folder / f"{car}.fmu", targets_for("host"))
    return Contender(NATIVE, path, folder)


def commonroad_pace() -> float:
    """Times real time, in the same lane change, with SciPy's odeint as its own examples use it."""
    times = np.linspace(0, 2 * EACH_WAY, 801)
    car, began = multibody.bmw(), time.thread_time()
    multibody.coast(car, SPEED, steering_rate, times, rtol=1e-4, atol=1e-6)
    return times[-1] / (time.thread_time() - began)


def yaw_rate_error(program: Path, fmu: Contender, host: CHost, step: float) -> float:
    """The largest, over the peak, against the same held inputs in steps of REFERENCE_STEP."""
    with closing(CHost(program, fmu, lane_change(), step, substeps=round(step / REFERENCE_STEP))) as fine:
        return float(np.abs(host.outputs[:, 0] - fine.outputs[:, 0]).max() / np.abs(fine.outputs[:, 0]).max())


def slowest_steps(program: Path, fmu: Contender) -> Iterator[float]:
    """The median step; the slowest; and the slowest by its median over the laps, which leaves out interrupts."""
    with closing(CHost(program, fmu, launch_and_lock_up(), STEPS[0])) as host:
        seconds = host.seconds_of_each_step(LAPS_IN_A_MILLION)
    yield from (np.median(seconds), seconds.max(), np.median(seconds, axis=0).max())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cars", nargs="+", choices=CARS, default=CARS)
    parser.add_argument("--tires", nargs="+", choices=TIRES, default=TIRES)
    parser.add_argument("--rounds", type=int, default=15, help="each time is the best of this many (%(default)s)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if sys.platform != "linux":
        parser.error("the C host runs on Linux only")
    return options


def main() -> None:
    options = parse_arguments()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        status = stack.enter_context(Console(stderr=True).status("Compiling the host"))
        program = compile_host(folder)
        hosts, errors, step_rows = {}, {}, []
        for car, tire in dict.fromkeys(product(options.cars, options.tires)):
            status.update(f"{car} on the {tire} tire")
            fmu = build(car, tire, folder / f"{car}-{tire}")
            for step in STEPS:
                host = hosts[car, tire, step] = stack.enter_context(closing(CHost(program, fmu, lane_change(), step)))
                errors[car, tire, step] = yaw_rate_error(program, fmu, host, step)
            step_rows.append([car, tire, *(f"{1e6 * s:.1f}" for s in slowest_steps(program, fmu))])

        status.update("Timing")
        theirs, paces = 0.0, dict.fromkeys(hosts, 0.0)
        for _ in range(options.rounds):
            theirs = max(theirs, commonroad_pace())
            for key, host in hosts.items():
                paces[key] = max(paces[key], key[-1] / host.seconds_a_step(TURN))

    pace_rows = [
        [
            car,
            tire,
            f"{1000 * step:g} ms",
            f"{pace:,.0f}",
            f"{pace / theirs:.1f}x",
            f"{100 * errors[car, tire, step]:.3f}",
        ]
        for (car, tire, step), pace in paces.items()
    ]
    pace_rows.append(["CommonRoad", "constant", "adaptive", f"{theirs:,.0f}", "1x", NOTHING])
    print(f"{processor()}; best of {options.rounds} rounds.\n\n### A lane change\n")
    print(markdown(["model", "tire", "step", "times real time", "over CommonRoad", "yaw rate error, %"], pace_rows))
    print("\n### A million 1 ms steps through lock-up and standstill, µs\n")
    print(markdown(["model", "tire", "median", "slowest", "slowest, less interrupts"], step_rows))
    if max(errors.values()) > TOLERANCE:
        sys.exit(f"A yaw rate is more than {TOLERANCE:.1%} from the converged run, so its time does not count.")


if __name__ == "__main__":
    main()
