"""A user's own table of inputs against time, as a manoeuvre."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Declaration, Input, Parameter
from tirefmu.files.table_units import split_heading
from tirefmu.files.tables import Column, Table, read_table
from tirefmu.slaves.driver_controls import Pedals, Steering
from tirefmu.studies.driven_car import rates
from tirefmu.studies.fmu import Array
from tirefmu.studies.manoeuvres.manoeuvre import PEDALS, STEP, Manoeuvre, Plan, Run, optional, steered, times_until
from tirefmu.studies.manoeuvres.ride import RIDE_STEP
from tirefmu.studies.manoeuvres.track_car import TrackCar

TIME = Input("s", "Time")
CONTROLS = {
    # What a table calls the driver's inputs, beside their own names.
    "time": ("t",),
    Steering.steering_command.name: ("steering_wheel_angle", "steering wheel", "steering", "steer", "swa"),
    Pedals.target_speed.name: ("speed", "velocity"),
    Pedals.throttle_command.name: ("throttle",),
    Pedals.brake_command.name: ("brake",),
    Pedals.torque_command.name: ("torque",),
}
IN_MEMORY = "the table of inputs"


@dataclass(frozen=True, kw_only=True)
class OwnInputs(Manoeuvre):
    """Follow your own table of inputs against time."""

    title = "Table of inputs"

    table: Table = field(repr=False)
    columns: Mapping[str, str] = field(default_factory=dict)
    """For an input, the heading of its column, where that is not the input's name."""
    units: Mapping[str, str] = field(default_factory=dict)
    """For an input, the unit of its column, where the table states none."""
    speed: float | None = optional(
        Parameter("m/s", "Speed at the start, held unless the table drives or brakes", display="km/h")
    )

    @classmethod
    def read(
        cls,
        source: Any,
        *,
        sheet: str | None = None,
        decimal: str | None = None,
        columns: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Manoeuvre:
        """From a file; or from a DataFrame or a mapping of columns, in SI units unless a heading says otherwise."""
        is_file = isinstance(source, str | Path)
        table = read_table(source, sheet=sheet, decimal=decimal) if is_file else _table_of(source)
        return cls(table=table, columns=_by_port(columns or {}), units=_by_port(units or {})).varied(**options)

    @property
    def needs_suspension(self) -> bool:
        names = [*self.columns, *(column.name.lower().replace(" ", "_") for column in self.table.columns)]
        return any(name.startswith("road_height") for name in names)

    def plan(self, car: TrackCar) -> Plan:
        ports, found = self._ports(car), self._found(car)
        given = {name: self._numbers(name, column, ports[name]) for name, column in found.items()}
        stamps = given.pop("time")
        if len(stamps) < 2:
            raise found["time"].error("a run needs two rows or more")
        if (backward := np.flatnonzero(np.diff(stamps) <= 0)).size:
            raise found["time"].error("time must grow from row to row", int(backward[0]) + 1)
        stamps = stamps - stamps[0]
        times = times_until(stamps[-1], RIDE_STEP if self.needs_suspension else STEP)
        inputs: dict[str, Array | float] = {}
        for name, values in given.items():
            sampled = np.interp(times, stamps, values)
            if name == "steering_command":
                inputs |= steered(times, sampled)
            elif name == "target_speed":
                inputs |= {name: sampled, "target_acceleration": rates(times, sampled)}
            else:
                inputs[name] = np.interp(times + times[1] / 2, stamps, values)  # it holds for a step
        has_speed = self.speed is not None or "target_speed" in given
        return Plan(
            times, self._speed_control(car, given) | inputs, from_vehicle=() if has_speed else ["initial_velocity"]
        )

    def notes(self, car: TrackCar, run: Run) -> list[str]:
        used = [column.heading for column in self._found(car).values()]
        unused = [repr(column.heading) for column in self.table.columns if column.heading not in used]
        notes = [f"These columns name no input, and were not used: {', '.join(unused)}."] if unused else []
        if np.abs(run["velocity"]).max() < 0.01:
            notes.append("The vehicle stood still: give --speed, or a column of speed, throttle or torque.")
        return notes

    def _ports(self, car: TrackCar) -> dict[str, Declaration]:
        return {"time": TIME} | {variable.name: variable.declaration for variable in car.layout.inputs}

    def _found(self, car: TrackCar) -> dict[str, Column]:
        ports = self._ports(car)
        for name in (self.columns.keys() | self.units.keys()) - ports.keys():
            raise unknown_name(name, "an input of the car", ports)
        found = {name: self.table.column(heading) for name, heading in self.columns.items()}
        chosen = [column.heading for column in found.values()]
        others = Table(self.table.source, tuple(c for c in self.table.columns if c.heading not in chosen))
        for name in (name for name in ports if name not in found):
            look = others.column if name == "time" else others.find
            if column := look(name, *CONTROLS.get(name, ()), option=f"--column {name}=HEADING"):
                found[name] = column
        if len(found) == 1:
            raise ModelError(
                f"{self.table.source} has no column of steering_wheel_angle, speed, throttle, brake, torque or another "
                "input of the car; name one with --column INPUT=HEADING"
            )
        return found

    def _numbers(self, name: str, column: Column, port: Declaration) -> Array:
        usual = port.unit if self.table.source == IN_MEMORY and not column.unit else None
        values = column.numbers(port.unit, unit=self.units.get(name, usual), option=f"--unit {name}=UNIT")
        lowest, highest = port.bounds
        if (outside := np.flatnonzero((values < lowest) | (values > highest))).size:
            raise column.error(f"{name} = {values[outside[0]]:g} must be {port.rule}", int(outside[0]))
        return values

    def _speed_control(self, car: TrackCar, given: Mapping[str, Array]) -> dict[str, float]:
        pedals = [name for name in given if name in PEDALS]
        if "target_speed" in given and "follow_speed" not in given and pedals:
            raise ModelError(
                f"{self.table.source} gives both a speed to follow and {pedals[0]}: keep one of them, "
                "or add a column follow_speed (1 or 0) that says which holds when"
            )
        usual = given["target_speed"][0] if "target_speed" in given else car.values["initial_velocity"]
        speed = usual if self.speed is None else self.speed
        has_torques = bool(pedals) or any("torque" in name or "drive_speed" in name for name in given)
        follows = "target_speed" in given or not has_torques
        return {"initial_velocity": speed, "target_speed": speed, "follow_speed": float(follows)}


def _by_port(entries: Mapping[str, str]) -> dict[str, str]:
    ports = {alias: name for name, aliases in CONTROLS.items() for alias in aliases}
    return {ports.get(name, name): value for name, value in entries.items()}


def _table_of(columns: Any) -> Table:
    try:
        frame = pd.DataFrame(columns)
    except ValueError as error:
        raise ModelError(f"{IN_MEMORY}: {error}") from None
    return Table(IN_MEMORY, tuple(Column(IN_MEMORY, str(h), *split_heading(str(h)), x) for h, x in frame.items()))
