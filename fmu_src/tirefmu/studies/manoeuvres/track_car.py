"""The car of a manoeuvre: a driven model with a vehicle's settings, and the dimensions that a course is laid out by."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import layout_of
from tirefmu.core.slave import Slave
from tirefmu.files.parameters import Settings
from tirefmu.physics.axle_loads import Mass, combined
from tirefmu.slaves.turning_body import SIDES
from tirefmu.studies.driven_car import Stopped, drive
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres.manoeuvre import Plan, Run, along_an_arc, from_origin, times_until


class TrackCar:
    def __init__(self, model: type[Slave], settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.configured = settings.configure(model)
        self.layout = layout_of(self.configured)
        self.values = {variable.name: variable.start for variable in self.layout.settable}
        self.axles = range(1, settings.axles + 1)

    def run(self, plan: Plan, outputs: Sequence[str] | None = None) -> tuple[Run, str | None]:
        """What was recorded, and why the run stopped early, if it did."""
        try:
            return drive(self.model, self.settings, plan.times, plan.inputs, outputs, plan.controller, plan.until), None
        except Stopped as stop:
            return stop.run, str(stop)

    def steering_for(self, lateral_acceleration: float, speed: float) -> float:
        """The steering wheel angle that holds this turn: the driver finds it on a circle."""
        curvature = lateral_acceleration / speed**2
        hands_off = {"steering_command": 0.0, "steering_command_rate": 0.0}
        circle = along_an_arc(curvature) | hands_off | {"initial_yaw_rate": curvature * speed}
        names = ["steering_wheel_angle", "lateral_acceleration"]
        run, stopped = self.run(Plan(times_until(20.0, 0.1), from_origin(speed) | circle), names)
        if stopped or not np.allclose(run["lateral_acceleration"][-20:], lateral_acceleration, rtol=0.03, atol=0.01):
            raise ModelError(
                f"the vehicle cannot hold {lateral_acceleration:.3g} m/s2 in a steady turn at {speed:.3g} m/s, "
                "by which the steering is scaled: give steer, or another speed"
            )
        return float(run["steering_wheel_angle"][-1])

    def understeer_angle(self, run: Run) -> Array:
        """How much more the road wheels steer than the path's curvature asks."""
        kinematic = np.arctan2(self.wheelbase * run["yaw_rate"], run["velocity"])
        return np.asarray(run["steering_wheel_angle"] / self.values["steering_ratio"] - kinematic)

    def per_axle(self, pattern: str) -> list[float]:
        return [self.values[pattern.format(j)] for j in self.axles]

    @property
    def is_sprung(self) -> bool:
        return "roll" in self.layout.variables

    @cached_property
    def laden(self) -> Mass:
        v = self.values
        payload = Mass(v["payload_mass"], v["payload_x"], 0.0, v["payload_z"])
        return combined(Mass(v["mass"], v["com_x"], v["com_y"], v["com_z"]), payload)

    @property
    def tracks(self) -> list[float]:
        return [track or self.values["track_width"] for track in self.per_axle("track[{}]")]

    @property
    def wheelbase(self) -> float:
        front, *others = self.per_axle("axle_x[{}]")
        return front - fmean(others)

    @cached_property
    def wheels(self) -> dict[str, tuple[float, float]]:
        """x and y of each wheel from the centre of mass, by the ending of its ports' names: `left[1]`."""
        return {
            f"{side}[{j}]": (x - self.laden.x, sign * track / 2 - self.laden.y)
            for j, x, track in zip(self.axles, self.per_axle("axle_x[{}]"), self.tracks, strict=True)
            for side, sign in SIDES.items()
        }

    def of_wheels(self, run: Run, port: str) -> Array:
        """A row for each wheel."""
        return np.array([run[f"{port}_{wheel}"] for wheel in self.wheels])


class ParkedCar(TrackCar):
    """For asking what a plan sets, without a run."""

    def steering_for(self, lateral_acceleration: float, speed: float) -> float:
        return 0.0
