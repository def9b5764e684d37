"""`measure_performance`: the figures of a road test, each from a run of the built FMU."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tirefmu.files.parameters import Settings
from tirefmu.files.powertrain_ports import PowertrainFile
from tirefmu.slaves.tire import Tire
from tirefmu.studies.driven_car import Vehicle, overridden_notes, settings_of
from tirefmu.studies.fmu import Array, Instance
from tirefmu.studies.powertrain_link import PowertrainLink
from tirefmu.studies.results import Result, data_frame
from tirefmu.studies.straight_run import AT_REST, Link, MeteredCar, friction_inputs, run_straight

KMH = 1 / 3.6
SURFACES = {"dry": 1.0, "wet": 0.82, "snow": 0.3, "ice": 0.1}
"""The usual peak frictions, as `road_friction`."""

SLIP_LIMITS = np.geomspace(0.03, 0.45, 10).tolist()
"""Tried in turn for a vehicle that gives no `slip_limit`, to find its tires' peak."""

COAST_DOWN = ("coast_down_A_N", "coast_down_B_N_s_per_m", "coast_down_C_N_s2_per_m2")
LONGEST_RUN = 1000.0  # s


def measure_performance(vehicle: Vehicle = (), *, powertrain: PowertrainFile | str | Path | None = None) -> Result:
    """0 to 100 km/h, top speed, braking distances and coast-down coefficients. The table is the gradeability.

    Args:
        vehicle: A vehicle file, a preset or a table of that form; or a list of them, of which later ones win.
        powertrain: An FMU, or a TOML file that names one and maps its ports. By default the vehicle's `max_power` and
            `max_drive_torque` limit an ideal drive.
    """
    settings = settings_of(vehicle)
    track = _Track(settings, powertrain)
    notes = [*settings.notes, *(track.powertrain.notes if track.powertrain else ())]
    notes += overridden_notes(track.model, track_values(track.axles), "road test")
    if track.model.start_values.keys() & friction_inputs(track.axles):
        notes.append("The vehicle's road_friction holds in all tests but braking, which has its own surfaces.")
    if powertrain is None and not settings.values.get("max_power"):
        notes.append("The vehicle gives no max_power, so only its tires and max_drive_torque limit the drive.")

    slip_limit = 0.0 if powertrain else max(track.slip_limits, key=track.launch_speed)
    sprint, top_speed = track.sprint(slip_limit), track.top_speed(slip_limit)
    if top_speed is None:
        notes.append(f"The speed has not settled after {LONGEST_RUN:g} s at full throttle, so there is no top speed.")
    summary = {"time_0_to_100_kmh_s": sprint, "top_speed_kmh": None if top_speed is None else top_speed / KMH}

    speeds = np.arange(10.0, min((top_speed or math.inf) / KMH, 301), 10)
    slopes = [track.steepest_slope(speed * KMH, slip_limit) for speed in speeds]
    summary["max_slope_percent"] = max(slopes, default=None)
    for surface, friction in SURFACES.items():
        stops = [track.stop(friction, slip) for slip in track.slip_limits]
        summary[f"braking_{surface}_m"] = min(filter(None, stops), default=None)
        summary[f"braking_{surface}_locked_m"] = track.stop(friction, 0.0)
    summary |= track.coast_down()
    table = data_frame({"speed_kmh": speeds, "max_slope_percent": np.array(slopes)})
    return Result("Performance", table, {**summary}, _page, notes)


def track_values(axles: int) -> dict[str, float]:
    """What every test starts from, whatever the vehicle gives."""
    by_torque = {f"tire[{j}].drive": Tire.drive["torque"] for j in range(1, axles + 1)}
    return AT_REST | {"slope_percent": 0.0} | by_torque


class _Track:
    """Level and dry, unless a test says otherwise. The vehicle's payload and wind stay."""

    def __init__(self, settings: Settings, powertrain: PowertrainFile | str | Path | None) -> None:
        self.model, self.axles = settings.configure(MeteredCar), settings.axles
        self.powertrain = None if powertrain is None else PowertrainLink(powertrain, self.model)
        self.slip_limits = [settings.values["slip_limit"]] if settings.values.get("slip_limit") else SLIP_LIMITS

    def _run(
        self,
        values: Mapping[str, float],
        step: float,
        until: Callable[[Array], bool],
        outputs: Sequence[str] = ("velocity", "position"),
        links: Sequence[Link] = (),
    ) -> dict[str, Array]:
        times = np.arange(0.0, LONGEST_RUN + step / 2, step)
        return run_straight(self.model, track_values(self.axles) | {**values}, times, outputs, links=links, until=until)

    def _flat_out(
        self,
        slip_limit: float,
        step: float,
        until: Callable[[Array], bool],
        start: float = 0.0,
        hill: Sequence[Link] = (),
    ) -> dict[str, Array]:
        values = {"throttle_command": 1.0, "slip_limit": slip_limit, "initial_velocity": start}
        if self.powertrain:
            return self._run(values | self.powertrain.car_values, step, until, links=[*hill, self.powertrain])
        return self._run(values, step, until, links=hill)

    def launch_speed(self, slip_limit: float) -> float:
        return float(self._flat_out(slip_limit, 3.0, lambda rows: len(rows) > 1)["velocity"][-1])

    def sprint(self, slip_limit: float) -> float | None:
        """The time to 100 km/h."""
        run = self._flat_out(slip_limit, 0.1, lambda rows: rows[-1, 0] >= 100 * KMH or _settled(rows, 0.1))
        reached = run["velocity"][-1] >= 100 * KMH
        return float(np.interp(100 * KMH, run["velocity"][-2:], run["time"][-2:])) if reached else None

    def top_speed(self, slip_limit: float) -> float | None:
        run = self._flat_out(slip_limit, 1.0, lambda rows: _settled(rows, 1.0))
        return float(run["velocity"][-1]) if run["time"][-1] < LONGEST_RUN else None

    def steepest_slope(self, speed: float, slip_limit: float) -> float:
        run = self._flat_out(slip_limit, 1.0, lambda rows: len(rows) > 8, speed, [_Hill(speed)])
        return float(run["slope_percent"][-1])

    def stop(self, friction: float, slip_limit: float) -> float | None:
        """The distance from 100 km/h, with the pedal fully down at once."""
        road = dict.fromkeys(friction_inputs(self.axles), friction)
        values = {"brake_command": 1.0, "regen_fraction": 0.0, "slip_limit": slip_limit, "initial_velocity": 100 * KMH}
        run = self._run(values | road, 1.0, lambda rows: rows[-1, 0] < 0.01)
        return float(run["position"][-1]) if run["time"][-1] < LONGEST_RUN else None

    def coast_down(self) -> dict[str, float]:
        """A + B v + C v², fitted to the force that slows the vehicle and all that turns, from 130 to 15 km/h."""
        outputs = ("velocity", "acceleration", "kinetic_energy")
        run = self._run({"initial_velocity": 132 * KMH}, 0.5, lambda rows: rows[-1, 0] < 15 * KMH, outputs)
        v, a, energy = (run[name][1:-1] for name in outputs)
        if len(v) < 3 or np.ptp(v) < KMH:
            return dict.fromkeys(COAST_DOWN, 0.0)
        force = -2 * energy / v**2 * a
        return dict(zip(COAST_DOWN, np.polynomial.polynomial.polyfit(v, force, 2).tolist(), strict=True))


def _settled(rows: Array, step: float) -> bool:
    """Whether the speed has gained under 1 mm/s in 10 s, which is longer than a gear shift's dip."""
    earlier = round(10 / step) + 1
    return len(rows) >= earlier and bool(rows[-earlier:, 0].max() - rows[-earlier, 0] < 1e-3)


class _Hill:
    """It steepens until the vehicle just keeps its speed, so load transfer and slip are those of the climb."""

    longest_step = 0.05  # s

    def __init__(self, speed: float) -> None:
        self._speed, self._angle = speed, 0.0

    def connect(self, car: Instance, cleanup: ExitStack) -> None:
        self._read, self._write = car.reader(["velocity", "acceleration", "gravity"]), car.writer(["slope_percent"])

    def follow(self, time: float, length: float) -> None:
        velocity, acceleration, gravity = self._read()
        surplus = acceleration + 1.5 * (velocity - self._speed)
        self._angle = float(np.clip(self._angle + 6 * length * surplus / gravity, -1.5, 1.5))
        self._write([self.signals()["slope_percent"]])

    def signals(self) -> Mapping[str, float]:
        return {"slope_percent": 100 * math.tan(self._angle)}


def _page(result: Result) -> str:
    from tirefmu.studies.performance_report import page  # Matplotlib is slow to load, and sweeps do not need it

    return page(result)
