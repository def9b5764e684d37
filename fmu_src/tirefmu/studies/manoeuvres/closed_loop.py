"""Manoeuvres in which the driver steers along a course."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirefmu.core.variables import Parameter, Switch
from tirefmu.studies.driven_car import rates
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres import signals
from tirefmu.studies.manoeuvres.manoeuvre import (
    LEAD_IN,
    Curve,
    Ground,
    Manoeuvre,
    Metric,
    Plan,
    Run,
    along_an_arc,
    from_origin,
    option,
    optional,
    sign_of,
    speed_option,
    times_until,
    turning_option,
)
from tirefmu.studies.manoeuvres.track_car import TrackCar
from tirefmu.studies.paths import PathThrough

LEVEL_STEP, HIGHEST_LEVEL = 0.5, 40.0  # m/s2
LINEAR_LEVELS = 6
CIRCLE_STEP, HELD_TIME, RAMP_TIME, LEVEL_TIME = 0.05, 2.0, 3.0, 10.0  # s
OFF_THE_CIRCLE = 2.0  # m


@dataclass(frozen=True, kw_only=True)
class ConstantRadius(Manoeuvre):
    """Drive round a circle at one steady speed after another, up to the limit (after ISO 4138)."""

    title = "Constant radius"
    steps_a_row = 2

    circle_radius: float = option(Parameter("m", "Radius of the circle", start=100.0, at_least=5.0, at_most=500.0))
    turn: float = turning_option("Which way the circle turns")

    def plan(self, car: TrackCar) -> Plan:
        levels = np.arange(LEVEL_STEP, HIGHEST_LEVEL, LEVEL_STEP)
        times = times_until(len(levels) * LEVEL_TIME, CIRCLE_STEP)
        done, within = np.divmod(times, LEVEL_TIME)
        progress = done + (1 - np.cos(np.pi * np.minimum(within / RAMP_TIME, 1.0))) / 2
        speeds = np.sqrt(LEVEL_STEP * np.maximum(progress, 1.0) * self.circle_radius)
        curvature = sign_of(self.turn) / self.circle_radius
        inputs = along_an_arc(curvature) | {"initial_yaw_rate": curvature * speeds[0]}
        targets = {"target_speed": speeds, "target_acceleration": rates(times, speeds)}
        slowest = iter(0.85 * speeds)

        def is_over(now: dict[str, float]) -> bool:
            return now["velocity"] < next(slowest) or abs(now["path_error"]) > OFF_THE_CIRCLE or self._tips(car, now)

        return Plan(times, {**from_origin(speeds[0]), **inputs, **targets}, until=is_over)

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        points = self._steady_points(run)
        ay = points["lateral_acceleration"]

        def gradient(label: str, values: Array) -> Metric:
            """On centre: the cubic term takes up the bend of the tires' curves."""
            linear = slice(LINEAR_LEVELS)
            terms = np.polynomial.polynomial.polyfit(ay[linear], values[linear], [0, 1, 3]) if len(ay) > 3 else None
            return Metric(label, math.nan if terms is None else terms[1], "deg/g")

        def held(name: str) -> float:
            return signals.highest_held(np.abs(run[name]), round(HELD_TIME / CIRCLE_STEP))

        return [
            gradient("Understeer gradient", car.understeer_angle(points)),
            gradient("Sideslip gradient", points["sideslip"]),
            *([gradient("Roll gradient", points["roll"])] if car.is_sprung else []),
            Metric("Highest steady lateral acceleration", held("lateral_acceleration"), "m/s2"),
            Metric("Highest steady speed", held("velocity"), "km/h"),
        ]

    def notes(self, car: TrackCar, run: Run) -> list[str]:
        last = {name: float(values[-1]) for name, values in run.items()}
        if self._tips(car, last):
            return ["The test ended when all the inner wheels had lifted: any faster, the vehicle rolls over."]
        grips = signals.peak(car.of_wheels(run, "slip")[:, -1]) < 0.1
        if last["throttle"] > 0.999 and grips and abs(last["path_error"]) < OFF_THE_CIRCLE:
            return ["The drive limited the speed, not the tires: a smaller circle_radius reaches their limit."]
        return []

    def curves(self, car: TrackCar, run: Run) -> list[Curve]:
        points = self._steady_points(run)
        level = "steady lateral acceleration", "m/s2", points["lateral_acceleration"]
        angles = {"understeer angle": car.understeer_angle(points), "sideslip": points["sideslip"]}
        angles |= {"roll": points["roll"]} if car.is_sprung else {}
        return [Curve(level, (label, "deg", values)) for label, values in angles.items()]

    def ground(self, car: TrackCar) -> Ground:
        angles, radius = np.linspace(0, 2 * np.pi, 361), self.circle_radius
        x, y = radius * np.sin(angles), sign_of(self.turn) * radius * (1 - np.cos(angles))
        return Ground(target=list(zip(x, y, strict=True)))

    def _tips(self, car: TrackCar, now: dict[str, float]) -> bool:
        inner = "left" if sign_of(self.turn) > 0 else "right"
        return all(now[f"Fz_{inner}[{j}]"] < 1.0 for j in car.axles)

    def _steady_points(self, run: Run) -> Run:
        """Means over the last second of each level, where the car held the circle and its speed."""
        ends = np.arange(LEVEL_TIME, run["time"][-1] + 1e-6, LEVEL_TIME)
        seconds = [slice(*np.searchsorted(run["time"], [end - 1, end])) for end in ends]
        ay, error = run["lateral_acceleration"], run["path_error"]
        held = [s for s in seconds if np.ptp(ay[s]) < 0.02 * abs(ay[s].mean()) and signals.peak(error[s]) < 0.5]
        return {name: np.array([values[s].mean() for s in held]) for name, values in run.items()}


OVERLAP = 8.0  # m
"""How far a change of lane reaches into the lanes at its ends, where the car has room to spare."""


class Lane(NamedTuple):
    start: float
    end: float
    centre: float
    width: float


@dataclass(frozen=True, kw_only=True)
class DoubleLaneChange(Manoeuvre):
    """Change lane and come back between cones, at constant speed (after ISO 3888-1)."""

    title = "Double lane change"

    speed: float = speed_option(80)
    turn: float = turning_option("To which side the second lane lies")
    body_width: float | None = optional(
        Parameter("m", "Width of the vehicle; by default its widest track and 0.25 m", above=0.0, at_most=5.0)
    )

    def plan(self, car: TrackCar) -> Plan:
        lanes = self._lanes(car)
        finish = lanes[-1].end + 20.0
        return Plan(
            times_until(1.5 * finish / self.speed),
            from_origin(self.speed) | along_an_arc(),
            PathThrough(*self._path(lanes)),
            until=lambda now: now["x"] > finish,
        )

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        lanes, half = self._lanes(car), self._width(car) / 2
        margins = []
        for x, y in car.wheels.values():
            dx, dy = signals.on_ground(x, math.copysign(half, y) - car.laden.y, run["yaw"])
            for lane in lanes:
                inside = (lane.start <= run["x"] + dx) & (run["x"] + dx <= lane.end)
                margins.append(lane.width / 2 - np.abs(run["y"] + dy - lane.centre)[inside])
        clearance = float(np.concatenate(margins).min(initial=math.inf))
        finished = bool(run["x"].max() > lanes[-1].end)
        return [
            Metric("Passed", finished and clearance >= 0),
            Metric("Least clearance", clearance, "m"),
            Metric("Peak path error", signals.peak(run["path_error"]), "m"),
        ]

    def ground(self, car: TrackCar) -> Ground:
        lanes = self._lanes(car)
        cones = [
            (x, lane.centre + side * lane.width / 2)
            for lane in lanes
            for x in np.linspace(lane.start, lane.end, 5)
            for side in (-1, 1)
        ]
        return Ground(list(zip(*self._path(lanes), strict=True)), cones)

    def _width(self, car: TrackCar) -> float:
        return self.body_width or max(car.tracks) + 0.25

    def _lanes(self, car: TrackCar) -> list[Lane]:
        """The first and the last share their outer edge. That of the second is 3.5 m from it."""
        widths = [factor * self._width(car) + 0.25 for factor in (1.1, 1.2, 1.3)]
        approach = LEAD_IN * self.speed + 10.0
        return [
            Lane(approach + start, approach + end, sign_of(self.turn) * (offset + (width - widths[0]) / 2), width)
            for (start, end, offset), width in zip([(0, 15, 0.0), (45, 70, 3.5), (95, 125, 0.0)], widths, strict=True)
        ]

    def _path(self, lanes: list[Lane]) -> tuple[Array, Array]:
        """Lane centres, joined with no step in curvature."""
        x = np.arange(0.0, lanes[-1].end + 30.0, 0.5)
        y = np.zeros_like(x)
        for old, new in ((lanes[0], lanes[1]), (lanes[1], lanes[2])):
            share = np.interp(x, [old.end - OVERLAP, new.start + OVERLAP], [0.0, 1.0])
            y += (new.centre - old.centre) * (share - np.sin(2 * np.pi * share) / (2 * np.pi))
        return x, y


STANDSTILL, ROCKING = 0.01, 0.3  # m/s


def _has_stopped(now: dict[str, float]) -> bool:
    """A sprung body passes through standstill within a step, and then rocks back on its stopped wheels."""
    motion = math.hypot(now["velocity"], now["lateral_velocity"], now["yaw_rate"])
    return motion < (STANDSTILL if now["velocity"] > 0 else ROCKING)


@dataclass(frozen=True, kw_only=True)
class SplitFriction(Manoeuvre):
    """Brake to a stop astride the line between two surfaces (after ISO 14512)."""

    title = "Braking on split friction"

    speed: float = speed_option(80, "Speed at the start of braking")
    left_friction: float = option(Parameter("1", "road_friction left of the line", start=1.0, at_least=0.02))
    right_friction: float = option(Parameter("1", "road_friction right of the line", start=0.3, at_least=0.02))
    pedal: float = option(Parameter("1", "Brake pedal, reached in 0.2 s", start=1.0, above=0.0, at_most=1.0))
    anti_lock: float = option(Switch("Keep each wheel near the vehicle's slip_limit, or else 10 % slip", start=True))
    front_select_low: float = option(Parameter("1", "select_low of axle 1", start=0.5, at_least=0.0, at_most=1.0))
    rear_select_low: float = option(Parameter("1", "select_low of the others", start=1.0, at_least=0.0, at_most=1.0))
    steering: float = option(Switch("The driver steers to stay on the line; off holds the wheel", start=True))

    def plan(self, car: TrackCar) -> Plan:
        times = times_until(LEAD_IN + 180.0)
        inputs: dict[str, Array | float] = {
            "follow_speed": (times < LEAD_IN).astype(float),
            "brake_command": np.interp(times, [LEAD_IN, LEAD_IN + 0.2], [0.0, self.pedal]),
            "follow_path": self.steering,
            "slip_limit": self.anti_lock * (car.values["slip_limit"] or 0.1),
            **{f"select_low[{j}]": self.front_select_low if j == 1 else self.rear_select_low for j in car.axles},
        }
        left, right = self.left_friction, self.right_friction

        def surfaces(_time: float, now: dict[str, float]) -> dict[str, float]:
            sine, cosine = math.sin(now["yaw"]), math.cos(now["yaw"])
            return {
                f"road_friction_{wheel}": left if now["y"] + x * sine + y * cosine > 0 else right
                for wheel, (x, y) in car.wheels.items()
            }

        start = from_origin(self.speed) | along_an_arc() | surfaces(0.0, {"y": 0.0, "yaw": 0.0})
        return Plan(times, start | inputs, surfaces, _has_stopped, from_vehicle=["slip_limit"])

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        times, speed = run["time"], np.hypot(run["velocity"], run["lateral_velocity"])
        braking = times >= LEAD_IN
        stopped = _has_stopped({name: values[-1] for name, values in run.items()})
        distance = float(np.trapezoid(speed[braking], times[braking])) if stopped else math.nan
        return [
            Metric("Stopping distance", distance, "m"),
            Metric("Stopping time", times[-1] - LEAD_IN if stopped else math.nan, "s"),
            Metric("Mean deceleration", signals.value_at(times, speed, LEAD_IN) ** 2 / (2 * distance), "m/s2"),
            Metric("Peak lateral deviation", signals.peak(run["y"]), "m"),
            Metric("Peak yaw", signals.peak(run["yaw"]), "deg"),
        ]

    def ground(self, car: TrackCar) -> Ground:
        return Ground(slippery_side=int(np.sign(self.right_friction - self.left_friction)))
