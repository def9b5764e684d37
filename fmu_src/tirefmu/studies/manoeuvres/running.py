"""`run_manoeuvre`: a vehicle through a manoeuvre, into a table and a summary."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.core.slave import Slave
from tirefmu.files.parameters import Settings
from tirefmu.slaves.catalog import MODELS
from tirefmu.studies.driven_car import Vehicle, overridden_notes, settings_of
from tirefmu.studies.results import Result

with needing_extra("drive"):
    import pandas as pd

from tirefmu.studies.manoeuvres import signals
from tirefmu.studies.manoeuvres.catalog import manoeuvre_from
from tirefmu.studies.manoeuvres.manoeuvre import Manoeuvre, Metric, Plan, Run
from tirefmu.studies.manoeuvres.track_car import TrackCar

CARS = {name: MODELS[f"Driven{name}"] for name in ("HandlingCar", "FullCar")}


@dataclass(frozen=True, eq=False, kw_only=True)
class ManoeuvreResult(Result):
    manoeuvre: Manoeuvre = field(repr=False)
    car: TrackCar = field(repr=False)
    run: Run = field(repr=False)
    """Every step, of which the table may keep only some."""
    metrics: list[Metric] = field(repr=False)


def run_manoeuvre(manoeuvre: Any, vehicle: Vehicle = (), model: str | None = None, **options: Any) -> ManoeuvreResult:
    """Drive a vehicle through a manoeuvre. See docs/manoeuvres.md.

    Args:
        manoeuvre: A name such as `"step-steer"`; or a table of inputs, as a file, a DataFrame or a mapping.
        vehicle: A vehicle file, a preset or a table of that form; or a list of them, of which later ones win.
        model: `"HandlingCar"` or `"FullCar"`. By default FullCar, if the vehicle or the road calls for a suspension.
        options: The manoeuvre's, as numbers in SI units or as text with a unit: `speed="100 km/h"`.

    Returns:
        `.table`, `.summary` and `.write(folder)`. A run that stops early, as in a rollover, returns what it had,
        with the reason in `summary["stopped"]`.
    """
    manoeuvre, settings = manoeuvre_from(manoeuvre, **options), settings_of(vehicle)
    car = TrackCar(car_model(manoeuvre, settings, model), settings)
    plan = manoeuvre.plan(car)
    run, stopped = car.run(plan)
    run |= _derived(car, plan, run)
    metrics = [*manoeuvre.metrics(car, run), *_general_metrics(car, run)]
    name = car.model.__name__.removeprefix("Driven")
    last = len(run["time"]) - 1
    rows = np.append(np.arange(0, last, manoeuvre.steps_a_row), last)
    notes = [f"The run stopped {stopped}."] if stopped else []
    notes += overridden_notes(car.configured, plan.imposed, "manoeuvre")
    if car.is_sprung and not _has_suspension(settings):
        notes.append("The vehicle has no [[suspension]] tables, so it runs on FullCar's default springs and dampers.")
    return ManoeuvreResult(
        f"{manoeuvre.title}, {name}",
        pd.DataFrame({column: values[rows] for column, values in run.items()}),
        {"model": name, "stopped": stopped, **{metric.key: metric.reported for metric in metrics}},
        _page,
        [*notes, *manoeuvre.notes(car, run), *_speed_notes(plan, run), *settings.notes],
        manoeuvre=manoeuvre,
        car=car,
        run=run,
        metrics=metrics,
    )


def car_model(manoeuvre: Manoeuvre, settings: Settings, model: str | None = None) -> type[Slave]:
    """The car with its driver that will run."""
    model = model or ("FullCar" if manoeuvre.needs_suspension or _has_suspension(settings) else "HandlingCar")
    if model not in CARS:
        raise ModelError(f"model = {model!r} must be {' or '.join(CARS)}")
    if manoeuvre.needs_suspension and (model != "FullCar" or settings.axles != 2):
        raise ModelError("a road with heights needs the model FullCar, and so a vehicle with two axles")
    return CARS[model]


def _has_suspension(settings: Settings) -> bool:
    return bool(settings.suspension_tables.of_axle)


def _derived(car: TrackCar, plan: Plan, run: Run) -> Run:
    """The inputs that vary, and signals that the car has no port for."""
    times = run["time"]
    found = {name: np.asarray(values)[: len(times)] for name, values in plan.inputs.items() if np.ndim(values)}
    found["velocity_x"], found["velocity_y"] = signals.on_ground(run["velocity"], run["lateral_velocity"], run["yaw"])
    if car.is_sprung:
        found["vertical_acceleration"] = signals.derivative(times, run["vertical_velocity"])
    return found


def _general_metrics(car: TrackCar, run: Run) -> list[Metric]:
    peaks = {"lateral_acceleration": "m/s2", "yaw_rate": "deg/s", "sideslip": "deg", "steering_wheel_angle": "deg"}
    peaks |= {"roll": "deg", "pitch": "deg"} if car.is_sprung else {}
    signal = run | {"sideslip": signals.sideslip_in_motion(run)}
    return [
        *(Metric(f"Peak {name.replace('_', ' ')}", signals.peak(signal[name]), unit) for name, unit in peaks.items()),
        Metric("Least wheel load", car.of_wheels(run, "Fz").min(), "N"),
        Metric("Duration", run["time"][-1], "s"),
        Metric("Distance", run["position"][-1] - run["position"][0], "m"),
        Metric("Final x", run["x"][-1], "m"),
        Metric("Final y", run["y"][-1], "m"),
        Metric("Final yaw", run["yaw"][-1], "deg"),
        Metric("Final speed", run["velocity"][-1], "km/h"),
    ]


def _speed_notes(plan: Plan, run: Run) -> list[str]:
    target, follows = (run.get(name, plan.inputs.get(name, 1.0)) for name in ("target_speed", "follow_speed"))
    miss = np.abs(run["velocity"] - target) * (np.asarray(follows) > 0.5)
    if np.all(miss <= 0.5 + 0.05 * np.abs(target)):
        return []
    return [f"The speed strayed from its target by {miss.max() * 3.6:.1f} km/h, at {run['time'][miss.argmax()]:.2f} s."]


def _page(result: Any) -> str:
    from tirefmu.studies.manoeuvres.report import page  # a run that is not saved needs no plotting library

    return page(result)
