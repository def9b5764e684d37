"""Time every model through every interface. Prints Markdown tables; docs/performance.md has the method."""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, redirect_stdout
from functools import partial
from pathlib import Path

import fmpy
import numpy as np
from rich.console import Console

import contenders
import modelica_exports
import openmodelica
from c_host import CHost, compile_host
from cases import LAP, PERIOD, SPEED, Manoeuvre
from contenders import NATIVE, PYTHON, Contender
from fmpy_host import FmpyHost
from race import TURN
from stepping import processor
from tables import NOTHING, markdown, microseconds
from tirefmu import cosimulate
from tirefmu.slaves.catalog import MODELS

STEP = 0.01  # s
EULER_STEP = 1e-4  # s
LAPS = 10
"""In a run that begins by loading the FMU."""

STEPPING = ["native, C", "native, FMPy", "`cosimulate`", "pythonfmu, FMPy", "the class"]
EXCHANGE = ["an evaluation, C", "OpenModelica's", "10 ms in FMPy's CVODE"]


def swinging(inputs: dict[str, tuple[float, float]], outputs: tuple[str, ...], **start_values: float) -> Manoeuvre:
    """Each input is a mean and the height of a cosine."""
    times = np.linspace(0, LAP, 401)
    columns = {name: mean + swing * np.cos(2 * np.pi * times / PERIOD) for name, (mean, swing) in inputs.items()}
    return Manoeuvre(times, columns, start_values | {name: column[0] for name, column in columns.items()}, outputs)


WHEEL = {"axle_torque": (200, 400), "Fz": (3000, 500), "hub_velocity": (SPEED, 1)}
PUSH, TORQUE, TARGET = {"force_left[2]": (240, 900)}, {"axle_torque[2]": (72, 600)}, {"target_speed": (SPEED, 0.2)}
STEERING, COMMAND = {"steering_wheel_angle": (0, 0.4)}, {"steering_command": (0, 0.4)}
SIDE_FORCES = {f"lateral_force_left[{j}]": (0, 1500) for j in (1, 2)}
STRAIGHT, TURNING = ("velocity", "Fz_left[1]"), ("velocity", "Fz_left[1]", "yaw_rate")
moving = partial(swinging, initial_velocity=SPEED)
RUNS = {
    "Tire": swinging(WHEEL, ("slip", "hub_force")),
    "Vehicle": moving(PUSH, STRAIGHT),
    "Car": moving(TORQUE, STRAIGHT),
    "CorneringTire": swinging(WHEEL | {"hub_lateral_velocity": (0, 0.5)}, ("hub_force", "lateral_force")),
    "CorneringVehicle": moving(PUSH | SIDE_FORCES, TURNING),
    "HandlingCar": moving(TORQUE | STEERING, TURNING),
    "FullCar": moving(TORQUE | STEERING, TURNING),
    "Driver": swinging(TARGET | {"velocity": (SPEED, 0), "y": (0, 0.5), "follow_path": (1, 0)}, ("axle_torque[2]",)),
    "DrivenCar": moving(TARGET, STRAIGHT),
    "DrivenHandlingCar": moving(TARGET | COMMAND, TURNING),
    "DrivenFullCar": moving(TARGET | COMMAND, TURNING),
}


def seconds_a_step(action: Callable[[], object], laps: int) -> float:
    began = time.thread_time()
    action()
    return (time.thread_time() - began) / (laps * LAP / STEP)


def table_of_laps(run: Manoeuvre) -> np.ndarray:
    rows = np.tile(run.lap(STEP), (LAPS, 1))
    return np.rec.fromarrays([STEP * np.arange(len(rows)), *rows.T], names=["time", *run.inputs])


def through_cosimulate(fmu: Contender, run: Manoeuvre) -> Callable[[], object]:
    table = table_of_laps(run)
    parameters = {name: value for name, value in run.start_values.items() if name not in run.inputs}
    inputs = {name: table[name] for name in table.dtype.names}
    return partial(cosimulate, fmu.folder, stop_time=LAPS * LAP, inputs=inputs, parameters=parameters)


def through_cvode(fmu: Contender, run: Manoeuvre) -> Callable[[], object]:
    scenario = {"start_values": run.start_values, "input": table_of_laps(run), "output": run.outputs}
    options = {"fmi_type": "ModelExchange", "model_description": fmu.description, "record_events": False}

    def lap() -> None:
        with redirect_stdout(io.StringIO()):  # FMPy warns of each input that is left at its start value
            fmpy.simulate_fmu(fmu.folder, stop_time=LAP, output_interval=STEP, **scenario, **options)

    return lap


def through_the_class(name: str, run: Manoeuvre) -> Callable[[], object]:
    model, rows, inputs = MODELS[name].configured(run.start_values)(), run.lap(STEP).tolist(), run.inputs

    def lap() -> None:
        for row in rows:
            for port, value in zip(inputs, row, strict=True):
                model[port] = value
            model.do_step(0.0, STEP)
            for port in run.outputs:
                model[port]

    return lap


def timers(name: str, folder: Path, program: Path, stack: ExitStack) -> Iterator[Callable[[], float] | None]:
    """One for each column."""

    def hosted(host: CHost | FmpyHost) -> Callable[[], float]:
        return partial(stack.enter_context(closing(host)).seconds_a_step, TURN)

    run, built = RUNS[name], {fmu.name: fmu for fmu in contenders.build(name, [PYTHON], False, folder)}
    native = built[NATIVE]
    yield hosted(CHost(program, native, run, STEP))
    yield hosted(FmpyHost(native, run, STEP))
    yield partial(seconds_a_step, through_cosimulate(native, run), LAPS)
    yield hosted(FmpyHost(built[PYTHON], run, STEP))
    yield partial(seconds_a_step, through_the_class(name, run), 1)

    yield hosted(CHost(program, native, run, EULER_STEP, exchange=True))
    if name in ("Tire", "Car") and openmodelica.command():
        theirs = Contender("Euler", modelica_exports.export(name, modelica_exports.SOLVERS["Euler"]), folder)
        yield hosted(CHost(program, theirs, run, EULER_STEP, exchange=True))
    else:
        yield None
    yield partial(seconds_a_step, through_cvode(native, run), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(RUNS), default=list(RUNS))
    parser.add_argument("--rounds", type=int, default=5, help="each time is the best of this many (%(default)s)")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, Console(stderr=True).status("Compiling the host") as status:
        program = compile_host(Path(folder))
        for name in dict.fromkeys(options.models):
            status.update(name)
            with ExitStack() as stack:
                columns = list(timers(name, Path(folder, name), program, stack))
                rounds = [[timer() if timer else np.nan for timer in columns] for _ in range(options.rounds)]
            rows.append([name, *(NOTHING if np.isnan(s) else microseconds(s) for s in np.min(rounds, axis=0))])
    print(f"{processor()}; µs, best of {options.rounds} rounds.\n")
    print(markdown(["model", *STEPPING, *EXCHANGE], rows))


if __name__ == "__main__":
    main()
