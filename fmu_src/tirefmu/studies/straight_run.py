"""A Car with its Driver on a straight road: the run behind cycles and performance figures."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Protocol

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.files.cycles import Road
from tirefmu.slaves.car import Car
from tirefmu.slaves.driven import SIDES, with_driver
from tirefmu.slaves.energy_meter import EnergyMeter
from tirefmu.studies.cosimulation import MOST_STEPS
from tirefmu.studies.driven_car import rates, started
from tirefmu.studies.fmu import Array, Instance

MeteredCar = with_driver(Car).extended(EnergyMeter)

AT_REST = dict.fromkeys(("initial_position", "initial_velocity", "target_speed", "target_acceleration"), 0.0)
AT_REST |= dict.fromkeys(("follow_speed", "throttle_command", "brake_command", "torque_command"), 0.0)
"""The start and the driver's orders are the study's to give, whatever the vehicle says."""


class Link(Protocol):
    """Something outside the FMU that answers the car's motion: a road, or a powertrain."""

    longest_step: float

    def connect(self, car: Instance, cleanup: ExitStack) -> None:
        """Set the car's inputs for the first step."""

    def follow(self, time: float, length: float) -> None:
        """Take the step that the car has just taken, and set the car's inputs for the next."""

    def signals(self) -> Mapping[str, float]:
        """What to record."""


def friction_inputs(axles: int) -> list[str]:
    return [f"road_friction_{side}[{j}]" for j in range(1, axles + 1) for side in SIDES]


def run_straight(
    model: type[Slave],
    values: Mapping[str, float],
    times: Array,
    outputs: Sequence[str],
    *,
    speeds: Array | None = None,
    slopes: Array | None = None,
    links: Sequence[Link] = (),
    until: Callable[[Array], bool] | None = None,
) -> dict[str, Array]:
    """Record `outputs` at `times`. Without links the FMU is called once for each.

    Args:
        model: MeteredCar, as the vehicle's settings configure it.
        values: Parameters and inputs, over its start values.
        speeds: The target at each time.
        slopes: In percent, for the step from each time.
        until: Called with the rows so far. True ends the run.
    """
    longest = min((link.longest_step for link in links), default=math.inf)
    if (times[-1] - times[0]) / longest > MOST_STEPS:
        raise ModelError(f"{times[-1] - times[0]:g} s in steps of {longest:g} s are more than {MOST_STEPS:,} steps")
    speeds = np.zeros_like(times) if speeds is None else speeds
    inputs = {"target_speed": speeds, "target_acceleration": rates(times, speeds)}
    inputs |= {} if slopes is None else {"slope_percent": slopes}
    table = np.column_stack([times - times[0], np.diff(times, append=times[-1]), *inputs.values()])

    with ExitStack() as cleanup:
        first = {name: float(column[0]) for name, column in inputs.items()}
        car = cleanup.enter_context(started(model, {**AT_REST, **values, **first}))
        for link in links:
            link.connect(car, cleanup)
        read, write = car.reader(outputs), car.writer(list(inputs))
        names = [*outputs, *(name for link in links for name in link.signals())]
        results = np.empty((len(times), len(names)))
        for k, row in enumerate(table):
            results[k] = read() + [value for link in links for value in link.signals().values()]
            if k + 1 == len(times) or (until and until(results[: k + 1])):
                break
            start, length, speed, acceleration, *slope = row.tolist()
            pieces = max(math.ceil(length / longest - 1e-9), 1)
            for piece in range(pieces):
                elapsed = piece * length / pieces
                write([speed + acceleration * elapsed, acceleration, *slope])
                car.step(start + elapsed, length / pieces)
                for link in links:
                    link.follow(start + elapsed, length / pieces)
    return {"time": times[: k + 1], **dict(zip(names, results[: k + 1].T, strict=True))}


class RoadUnderTheCar:
    """Slope and friction by the car's position, over those that the car has. Each axle meets the friction in turn."""

    longest_step = 0.1  # s

    def __init__(self, road: Road, axles: int) -> None:
        # np.interp would copy a table's read-only columns at every call.
        self._road, self._axles = Road(road.distance.copy(), road.slope_percent.copy(), road.friction.copy()), axles

    def connect(self, car: Instance, cleanup: ExitStack) -> None:
        inputs = ["slope_percent", *friction_inputs(self._axles)]
        self._own_slope, *self._own_friction = car.reader(inputs)()
        self._wheel_x = np.repeat(car.reader([f"axle_x[{j}]" for j in range(1, self._axles + 1)])(), len(SIDES))
        self._read, self._write = car.reader(["position", "velocity"]), car.writer(inputs)
        self.follow(0.0, self.longest_step)

    def follow(self, time: float, length: float) -> None:
        road, (self._position, velocity) = self._road, self._read()
        midway = self._position + velocity * length / 2
        friction = self._own_friction * np.interp(midway + self._wheel_x, road.distance, road.friction)
        self._write([self._own_slope + np.interp(midway, road.distance, road.slope_percent), *friction.tolist()])

    def signals(self) -> Mapping[str, float]:
        road, position = self._road, self._position
        return {
            "slope_percent": self._own_slope + float(np.interp(position, road.distance, road.slope_percent)),
            "road_friction": float(np.interp(position, road.distance, road.friction)),
        }
