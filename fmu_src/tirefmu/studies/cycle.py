"""`run_cycle`: a vehicle follows a drive cycle, and its energy is accounted for."""

from pathlib import Path

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.files.cycles import Cycle, Road, read_cycle, read_road
from tirefmu.files.powertrain_ports import PowertrainFile
from tirefmu.studies.cosimulation import MOST_STEPS
from tirefmu.studies.driven_car import Vehicle, overridden_notes, settings_of
from tirefmu.studies.fmu import Array
from tirefmu.studies.powertrain_link import PowertrainLink
from tirefmu.studies.results import Result, data_frame
from tirefmu.studies.straight_run import AT_REST, Link, MeteredCar, RoadUnderTheCar, run_straight

LONGEST_SAMPLE = 1.0  # s
SLIP_LIMIT = 0.12
"""Unless the vehicle gives its own: a driver does not spin or lock the wheels."""

SPEED_TOLERANCE = 0.5  # km/h

SPENT = ("regeneration", "drag", "rolling", "slope", "slip", "brakes", "external")
_MOTION = ("velocity", "position", "acceleration", "throttle", "brake", "wheel_torque", "wheel_power")
_OF_EACH_AXLE = ("axle_speed", "Fz_axle", "slip_left", "slip_right")


def run_cycle(
    cycle: Cycle | str | Path,
    vehicle: Vehicle = (),
    *,
    road: Road | str | Path | None = None,
    powertrain: PowertrainFile | str | Path | None = None,
) -> Result:
    """Drive a Car through a cycle. The result's `table` has a row for each sample, and one a second at least.

    Args:
        cycle: `udds`, `hwfet`, `us06`, `wltc`, a file, or what `read_cycle` gave.
        vehicle: A vehicle file, a preset or a table of that form; or a list of them, of which later ones win.
        road: Slope and friction by distance. Its slope adds to the cycle's.
        powertrain: An FMU, or a TOML file that names one and maps its ports. By default the drive is ideal.
    """
    cycle = cycle if isinstance(cycle, Cycle) else read_cycle(cycle)
    road = read_road(road) if isinstance(road, str | Path) else road
    settings = settings_of(vehicle)
    model = settings.configure(MeteredCar)
    notes = [*cycle.notes, *(road.notes if road else ()), *settings.notes, *overridden_notes(model, AT_REST, "cycle")]
    times = _sample_times(cycle.time)
    speeds, slopes = np.interp(times, cycle.time, cycle.speed), np.interp(times, cycle.time, cycle.slope_percent)
    if cycle.slope_percent.any() and (road or cycle.by_distance):
        road, slopes = _with_slope_of(cycle, road), np.zeros_like(times)
    slopes += settings.values.get("slope_percent", 0.0)

    values = {
        "follow_speed": 1.0,
        "initial_velocity": speeds[0],
        "initial_position": cycle.distance[0],
        "slip_limit": settings.values.get("slip_limit", SLIP_LIMIT),
    }
    links: list[Link] = [RoadUnderTheCar(road, settings.axles)] if road else []
    if powertrain is not None:
        links.append(coupled := PowertrainLink(powertrain, model))
        values, notes = values | coupled.car_values | coupled.pedal_scales(), notes + coupled.notes

    per_axle = [f"{name}[{j}]" for name in _OF_EACH_AXLE for j in range(1, settings.axles + 1)]
    outputs = [*_MOTION, *per_axle, "kinetic_energy", *(f"energy_{term}" for term in ("traction", *SPENT))]
    midway = None if road else np.append((slopes[:-1] + slopes[1:]) / 2, slopes[-1])
    run = run_straight(model, values, times, outputs, speeds=speeds, slopes=midway, links=links)

    columns = {"time": times, "target_speed": speeds, "slope_percent": slopes} | run
    summary = _tracking(columns) | _energies(columns)
    notes += _lapses(columns)
    return Result(f"Cycle {cycle.name}", data_frame(columns), {"cycle": cycle.name, **summary}, _page, notes)


def _sample_times(times: Array) -> Array:
    """The cycle's own, with long intervals cut into equal pieces."""
    pieces = np.maximum(np.ceil(np.diff(times) / LONGEST_SAMPLE - 1e-6), 1)
    if pieces.sum() > MOST_STEPS:
        raise ModelError(f"the cycle lasts {times[-1] - times[0]:g} s, which is more than {MOST_STEPS:,} samples")
    rows = np.append(0, np.cumsum(pieces))
    return np.interp(np.arange(rows[-1] + 1), rows, times)


def _with_slope_of(cycle: Cycle, road: Road | None) -> Road:
    if road is None:
        return Road(cycle.distance, cycle.slope_percent, np.ones_like(cycle.distance))
    if cycle.speed.min() < 0:
        raise ModelError("a cycle that reverses cannot have a slope of its own on a road: give it in the road's file")
    # Just before each of the road's rows too, which keeps its steps sharp.
    places = np.unique(np.concatenate([cycle.distance, road.distance, road.distance - 1e-6]))
    slope = np.interp(places, cycle.distance, cycle.slope_percent) + np.interp(
        places, road.distance, road.slope_percent
    )
    return Road(places, slope, np.interp(places, road.distance, road.friction))


def _tracking(run: dict[str, Array]) -> dict[str, float | None]:
    times, error = run["time"], run["velocity"] - run["target_speed"]
    return {
        "duration_s": float(times[-1] - times[0]),
        "distance_m": float(run["position"][-1] - run["position"][0]),
        "target_distance_m": float(np.trapezoid(run["target_speed"], times)),
        "max_speed_error_kmh": 3.6 * float(abs(error).max()),
        "rms_speed_error_kmh": 3.6 * float(np.sqrt(np.trapezoid(error**2, times) / (times[-1] - times[0]))),
        "max_wheel_torque_Nm": float(run["wheel_torque"].max()),
        "min_wheel_torque_Nm": float(run["wheel_torque"].min()),
        "max_wheel_power_kW": float(run["wheel_power"].max()) / 1e3,
        "min_wheel_power_kW": float(run["wheel_power"].min()) / 1e3,
    }


def _energies(run: dict[str, Array]) -> dict[str, float | None]:
    traction, spent = float(run["energy_traction"][-1]), {term: float(run[f"energy_{term}"][-1]) for term in SPENT}
    spent["kinetic"] = float(run["kinetic_energy"][-1] - run["kinetic_energy"][0])
    # A descent or a fall in speed gives energy too.
    given = traction - sum(min(joules, 0.0) for joules in spent.values())
    driven = float(abs(np.diff(run["position"])).sum())
    return {
        **{f"energy_{term}_kJ": joules / 1e3 for term, joules in {"traction": traction, **spent}.items()},
        "energy_balance_error_percent": 100 * (traction - sum(spent.values())) / given
        if driven > 1 and given
        else None,
        "net_wheel_energy_Wh_per_km": (traction - spent["regeneration"]) / 3.6 / driven if driven > 1 else None,
    }


def _lapses(run: dict[str, Array]) -> list[str]:
    error = 3.6 * abs(run["velocity"] - run["target_speed"])
    if not (off := error > SPEED_TOLERANCE).any():
        return []
    seconds, worst = np.gradient(run["time"]), int(error.argmax())
    at_full = seconds[off & (run["throttle"] >= 1)].sum()
    return [
        f"The speed is over {SPEED_TOLERANCE} km/h off the target for {seconds[off].sum():.0f} s, and by "
        f"{error[worst]:.1f} km/h at {run['time'][worst]:g} s."
        + (f" For {at_full:.0f} s of that the throttle is full: the drive or the grip is too weak." if at_full else "")
    ]


def _page(result: Result) -> str:
    from tirefmu.studies.cycle_report import page  # Matplotlib is slow to load, and sweeps do not need it

    return page(result)
