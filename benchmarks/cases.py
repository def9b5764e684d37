"""What is timed: a model at 20 m/s under a torque that swings, and so changes at every step."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]
"""A row for each step, a column for each port."""

SPEED = 20.0  # m/s
PERIOD = 2.0  # s, of the torque
LAP = 2 * PERIOD  # s
LOAD_DEPENDENT, CONSTANT_RESISTANCE = 3, 2


@dataclass(frozen=True)
class Case:
    model: str
    name: str
    torque_port: str
    mean_torque: float
    torque_swing: float
    held_inputs: Mapping[str, float]
    outputs: tuple[str, ...]
    checked: tuple[str, ...]
    """Outputs compared with the reference. A force may be a mean over the step, so slip stands in for it."""
    parameters: Mapping[str, float] = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        """All are set at every step, as a master would."""
        return [self.torque_port, *self.held_inputs]

    @property
    def start_values(self) -> dict[str, float]:
        return {**self.parameters, **self.held_inputs}

    def lap(self, step: float) -> Table:
        """The inputs for whole periods of the torque, so that a host can repeat them without a break."""
        time = step * np.arange(round(LAP / step))
        torque = self.mean_torque + self.torque_swing * np.sin(2 * np.pi * time / PERIOD)
        return np.column_stack([torque, *(np.full_like(time, value) for value in self.held_inputs.values())])


@dataclass(frozen=True)
class Manoeuvre:
    """Inputs that are sampled over a lap."""

    times: Table
    columns: Mapping[str, Table]
    start_values: Mapping[str, float]
    outputs: tuple[str, ...] = ("yaw_rate", "velocity", "lateral_acceleration", "x", "y", "yaw")

    @property
    def inputs(self) -> list[str]:
        return list(self.columns)

    def lap(self, step: float) -> Table:
        times = step * np.arange(round(self.times[-1] / step))
        return np.column_stack([np.interp(times, self.times, column) for column in self.columns.values()])


Run = Case | Manoeuvre


def tire(name: str, inputs: Mapping[str, float], parameters: Mapping[str, float]) -> Case:
    return Case(
        model="Tire",
        name=name,
        torque_port="axle_torque",
        mean_torque=200.0,
        torque_swing=400.0,
        held_inputs={"Fz": 3000.0, "hub_velocity": SPEED, **inputs},
        outputs=("slip", "wheel_speed", "hub_force"),
        checked=("slip", "wheel_speed"),
        parameters=parameters,
    )


def car(name: str, cruising_torque: float, inputs: Mapping[str, float], parameters: Mapping[str, float]) -> Case:
    """The mean torque balances the losses, so the car keeps its speed for any number of laps."""
    checked = ("velocity", "axle_speed[2]", "slip_left[2]", "slip_right[2]", "Fz_axle[1]")
    return Case(
        model="Car",
        name=name,
        torque_port="axle_torque[2]",
        mean_torque=cruising_torque,
        torque_swing=600.0,
        held_inputs=inputs,
        outputs=(*checked, "force_left[2]"),
        checked=checked,
        parameters={"initial_velocity": SPEED, **parameters},
    )


def on_both_axles(values: Mapping[str, float]) -> dict[str, float]:
    return {name.format(axle): value for name, value in values.items() for axle in (1, 2)}


CASES = (
    tire("default", {}, {}),
    tire(
        "options",
        {"brake_torque": 100.0, "road_friction": 0.6},
        {"parameterization": LOAD_DEPENDENT, "rolling_model": CONSTANT_RESISTANCE},
    ),
    car("default", 72.0, {}, {}),
    car(
        "options",
        234.0,
        on_both_axles({"brake_torque[{}]": 50.0, "road_friction_right[{}]": 0.5}),
        on_both_axles({"tire[{}].parameterization": LOAD_DEPENDENT, "tire[{}].rolling_model": CONSTANT_RESISTANCE}),
    ),
)
