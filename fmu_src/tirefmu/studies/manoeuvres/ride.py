"""Manoeuvres on a straight road that is not flat."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tirefmu.core.variables import Choice, Count, Parameter
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres import roughness, signals
from tirefmu.studies.manoeuvres.manoeuvre import (
    Curve,
    Manoeuvre,
    Metric,
    Plan,
    Run,
    along_an_arc,
    from_origin,
    option,
    speed_option,
    times_until,
)
from tirefmu.studies.manoeuvres.track_car import TrackCar

RIDE_STEP = 0.001  # s
FLAT_TIME = 1.0  # s
FADE_IN = 10.0  # m

Profile = Callable[[str, Array], Array]
"""The heights on one side, by distance from where the flat road ends."""


@dataclass(frozen=True, kw_only=True)
class Ride(Manoeuvre):
    steps_a_row = 5

    speed: float

    @property
    def needs_suspension(self) -> bool:
        return True

    def over(self, car: TrackCar, profile: Profile, duration: float) -> Plan:
        times = times_until(FLAT_TIME + duration, RIDE_STEP)
        # An input holds for a step, so it takes the height in the step's middle.
        front = self.speed * (times + RIDE_STEP / 2 - FLAT_TIME)
        heights = {
            f"road_height_{wheel}": profile(wheel.partition("[")[0], front + x - car.wheels["left[1]"][0])
            for wheel, (x, _) in car.wheels.items()
        }
        return Plan(times, {**from_origin(self.speed), **along_an_arc(), **heights})

    def curves(self, car: TrackCar, run: Run) -> list[Curve]:
        time = "time", "s", run["time"]
        return [
            Curve(time, ("road, front left", "mm", run["road_height_left[1]"])),
            Curve(time, ("road, front right", "mm", run["road_height_right[1]"])),
            Curve(time, ("vertical acceleration", "m/s2", run["vertical_acceleration"])),
        ]


@dataclass(frozen=True, kw_only=True)
class Bump(Ride):
    """Drive over one smooth bump or dip, at constant speed."""

    title = "Bump"

    speed: float = speed_option(30)
    height: float = option(
        Parameter("m", "Height; a dip if negative", start=0.05, at_least=-0.5, at_most=0.5, display="mm")
    )
    length: float = option(Parameter("m", "Length of the bump, a cosine wave", start=2.0, at_least=0.2))
    under: float = option(Choice("Which wheels meet it", "both", "left", "right"))

    def plan(self, car: TrackCar) -> Plan:
        def profile(side: str, distance: Array) -> Array:
            is_met = self.under in (1, {"left": 2, "right": 3}[side])
            return np.asarray(is_met * self.height * np.sin(np.pi * np.clip(distance / self.length, 0, 1)) ** 2)

        return self.over(car, profile, self._crossing_time(car) + 4.0)

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        times, heave, travel = run["time"], np.abs(run["z"] - run["z"][-1]), car.of_wheels(run, "travel")
        left_behind = FLAT_TIME + self._crossing_time(car)
        last_swing = times[heave > 0.05 * heave.max()].max(initial=left_behind)
        return [
            Metric("Peak vertical acceleration", signals.peak(run["vertical_acceleration"]), "m/s2"),
            Metric("Peak heave", signals.peak(run["z"] - run["z"][0]), "mm"),
            Metric("Most bump travel", travel.max(), "mm"),
            Metric("Most rebound travel", -travel.min(), "mm"),
            Metric("Peak wheel load", car.of_wheels(run, "Fz").max(), "N"),
            Metric("Settling time", last_swing - left_behind if last_swing < times[-1] - 1 else math.nan, "s"),
        ]

    def _crossing_time(self, car: TrackCar) -> float:
        return (self.length + car.wheelbase) / self.speed


@dataclass(frozen=True, kw_only=True)
class RoughRoad(Ride):
    """Drive along a random road of an ISO 8608 class, at constant speed."""

    title = "Rough road"

    speed: float = speed_option(72)
    road_class: float = option(Choice("From very good to very poor", *"abcdefgh"), default=3)
    length: float = option(Parameter("m", "Length of the road", start=400.0, at_least=20.0, at_most=20_000.0))
    seed: float = option(Count("The same seed gives the same road", at_least=0))

    def plan(self, car: TrackCar) -> Plan:
        density = roughness.CLASS_A * 4 ** (self.road_class - 1)
        stations, left, right = roughness.wheel_tracks(density, self.length, car.tracks[0], int(self.seed))

        def profile(side: str, distance: Array) -> Array:
            heights = np.interp(distance, stations, left if side == "left" else right, period=stations[-1])
            return np.asarray(heights * np.sin(np.pi / 2 * np.clip(distance / FADE_IN, 0, 1)) ** 2)

        return self.over(car, profile, self._fading_time(car) + self.length / self.speed)

    def metrics(self, car: TrackCar, run: Run) -> list[Metric]:
        rough = run["time"] >= FLAT_TIME + self._fading_time(car)
        acceleration = run["vertical_acceleration"][rough]
        static = car.of_wheels(run, "Fz")[:, 0]
        loads, travels = (car.of_wheels(run, port)[:, rough] for port in ("Fz", "travel"))
        return [
            Metric("RMS vertical acceleration", signals.rms(acceleration), "m/s2"),
            Metric("Weighted vertical acceleration", signals.rms(roughness.weighted(acceleration, RIDE_STEP)), "m/s2"),
            Metric("RMS travel", travels.std(axis=1).max() if rough.any() else math.nan, "mm"),
            Metric("Dynamic load", (loads.std(axis=1) / static).max() if rough.any() else math.nan, "%"),
        ]

    def _fading_time(self, car: TrackCar) -> float:
        return (FADE_IN + car.wheelbase) / self.speed
