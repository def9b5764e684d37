"""Drive cycles and roads, from the shipped ones or from users' tables. See docs/cycles.md."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.files.presets import find_file
from tirefmu.files.table_units import convert_spelled
from tirefmu.files.tables import Column, Table, read_table

Array: TypeAlias = NDArray[np.float64]
ByRole: TypeAlias = str | int | Mapping[str, str | int] | None
"""One value is for the speed. A mapping is by role, as in {"time": "ms", "speed": "mph"}."""

ROLES = {
    "time": ("time", "t", "test time", "elapsed time", "cycle time", "seconds", "secs", "sec", "cycSecs"),
    "speed": ("speed", "v", "velocity", "target speed", "vehicle speed", "cycMps", "speed_meters_per_second"),
    "distance": ("distance", "position", "dist", "odometer", "station"),
    "slope": ("slope", "grade", "gradient", "grad", "incline", "road slope", "road grade", "cycGrade"),
    "elevation": ("elevation", "altitude", "height"),
    "friction": ("friction", "road friction", "mu"),
}
"""The headings that each column is known by."""

UNITS_IN_NAMES = {"cycMps": "m/s", "speed_meters_per_second": "m/s", "cycGrade": "1"}
"""FASTSim's headings."""

FASTEST = 200.0  # m/s
"""No road vehicle is faster, so a speed above it has the wrong unit."""


@dataclass(frozen=True, eq=False)
class Road:
    """Linear between its rows, and constant beyond its ends."""

    distance: Array
    slope_percent: Array
    friction: Array


@dataclass(frozen=True, eq=False)
class Cycle:
    """In s, m/s and m. The acceleration is constant between rows."""

    name: str
    time: Array
    speed: Array
    distance: Array
    slope_percent: Array
    by_distance: bool = False
    """Whether the slope belongs to the place, rather than to the time."""


def read_cycle(
    path: str | Path,
    unit: ByRole = None,
    sheet: str | None = None,
    column: ByRole = None,
    *,
    decimal: str | None = None,
    bridge_gaps: bool = False,
) -> Cycle:
    """A cycle by time or by distance, from a CSV, text or xlsx file, or by the name of a shipped one.

    Args:
        unit: The speed's, where the file states none. A mapping gives those of other columns: `{"slope": "%"}`.
        sheet: The workbook's sheet, where several hold numbers.
        column: The speed's heading, or its number from 1. A mapping chooses other columns: `{"time": 2}`.
        decimal: `"point"` or `"comma"`, where the numbers leave that open.
        bridge_gaps: Interpolate where rows are missing from evenly spaced times.
    """
    path = find_file("cycle", path)
    columns = _Columns(read_table(path, sheet=sheet, decimal=decimal), unit, column)
    time, distance = columns.time(), None
    if time is None:
        distance = columns.need("distance", "time or distance")
    speed_column = columns.speed(beside=time or distance)
    if "speed" in columns.chosen:
        columns.rows = speed_column.cells.last_valid_index()  # cycles that share a table differ in length
    speed = columns.numbers("speed", speed_column, "m/s")
    if len(speed) < 2:
        raise speed_column.error("a cycle needs two rows or more")
    _refuse(speed_column, abs(speed) > FASTEST, f"the speed is above {3.6 * FASTEST:g} km/h; is its unit right?")

    if distance is not None:
        metres = columns.rising("distance", distance, "m")
        _refuse(speed_column, speed < 0, "a cycle by distance cannot reverse")
        mean_speed = (speed[1:] + speed[:-1]) / 2
        _refuse(
            speed_column,
            np.append(False, mean_speed == 0),
            "it is 0 here and in the row before, so the way takes forever",
        )
        seconds = np.append(0.0, np.cumsum(np.diff(metres) / mean_speed))
    elif time is not None:
        seconds = columns.rising("time", time, "s", unstated="s")
        metres = np.append(0.0, np.cumsum(np.diff(seconds) * (speed[1:] + speed[:-1]) / 2))
        if not bridge_gaps:
            _refuse_gaps(time, seconds)
    slope = columns.slope(metres)
    name = f"{path.stem}, {speed_column.heading}" if "speed" in columns.chosen else path.stem
    return Cycle(name, seconds, speed, metres, np.zeros_like(speed) if slope is None else slope, time is None)


def read_road(
    path: str | Path,
    unit: ByRole = None,
    sheet: str | None = None,
    column: ByRole = None,
    *,
    decimal: str | None = None,
) -> Road:
    """Slope or elevation, friction, or both, by distance. A distance given twice makes a step."""
    columns = _Columns(read_table(path, sheet=sheet, decimal=decimal), unit, column, options="--road-")
    distance = columns.need("distance", "distance")
    metres = columns.numbers("distance", distance, "m")
    _refuse(distance, np.diff(metres, prepend=metres[0]) < 0, "the distance runs backward")
    slope, friction = columns.slope(metres), np.ones_like(metres)
    if (found := columns.find("friction")) is not None:
        friction = columns.numbers("friction", found, "1")
        _refuse(found, friction < 0, "the friction must be at least 0")
    elif slope is None:
        columns.need("slope", "slope, elevation or friction")
    return Road(metres, np.zeros_like(metres) if slope is None else slope, friction)


class _Columns:
    """A table's columns by role, with what the user said of them."""

    def __init__(self, table: Table, unit: ByRole, column: ByRole, options: str = "--") -> None:
        columns = (replace(found, unit=found.unit or UNITS_IN_NAMES.get(found.heading)) for found in table.columns)
        table = replace(table, columns=tuple(columns))
        self.table, self.units, self.chosen, self.options = table, _by_role(unit), _by_role(column), options
        self.rows: int | None = None
        """The last row to read, if not the table's."""

    def _option(self, kind: str, role: str) -> str:
        return f"{self.options}{kind}" + ("" if role == "speed" else f" {role}=...")

    def find(self, role: str) -> Column | None:
        option = self._option("column", role)
        if role in self.chosen:
            return None if self.chosen[role] == "none" else self.table.column(self.chosen[role], option=option)
        return self.table.find(*ROLES[role], option=option)

    def need(self, role: str, words: str) -> Column:
        return self.find(role) or self._only(role, words, [])

    def _only(self, role: str, words: str, candidates: list[Column]) -> Column:
        if len(candidates) == 1:
            return candidates[0]
        headings = ", ".join(repr(column.heading) for column in (candidates or self.table.columns)[:40])
        problem = f"several columns could be the {words}" if candidates else f"no column is known as the {words}"
        raise ModelError(f"{self.table.source}: {problem}; choose with {self._option('column', role)} from {headings}")

    def time(self) -> Column | None:
        if "distance" in self.chosen and "time" not in self.chosen:
            return None
        if (named := self.find("time")) is not None:
            return named
        if timed := self._in_units_of("s"):
            return self._only("time", "time", timed)
        first, *others = self.table.columns
        return first if first.heading == "1" and others else None  # without headings, time comes first

    def speed(self, beside: Column | None) -> Column:
        if "speed" in self.chosen:
            return self.need("speed", "speed")
        named, in_speed_units = self.find("speed"), self._in_units_of("m/s")
        if named is not None or in_speed_units:
            return self._only("speed", "speed", in_speed_units if named is None else [named])
        known = {id(beside), *(id(self.find(role)) for role in ROLES)}
        unknown = [column for column in self.table.columns if id(column) not in known and not column.unit]
        return self._only("speed", "speed", unknown)

    def _in_units_of(self, unit: str) -> list[Column]:
        return [column for column in self.table.columns if _converts(column.unit, unit)]

    def numbers(self, role: str, column: Column, to_unit: str | None, unstated: str | None = None) -> Array:
        """`unstated` is the unit of a column for which neither the file nor the user gives one."""
        column = replace(column, cells=column.cells.loc[: self.rows])
        given = self.units.get(role) or (None if column.stated_unit else unstated)
        return column.numbers(to_unit, unit=given, option=self._option("unit", role))

    def rising(self, role: str, column: Column, to_unit: str, unstated: str | None = None) -> Array:
        values = self.numbers(role, column, to_unit, unstated)
        steps = np.diff(values, prepend=-np.inf)
        _refuse(column, steps < 0, f"the {role} runs backward")
        _refuse(column, steps == 0, f"the {role} is the same as in the row before")
        return values

    def slope(self, distance: Array) -> Array | None:
        """In percent, from a column of slopes or else of elevations."""
        if (slope := self.find("slope")) is not None:
            if not self.numbers("slope", slope, None).any():
                return None  # level in any unit
            if _converts(slope.stated_unit or self.units.get("slope"), "rad"):
                angle = self.numbers("slope", slope, "rad")
                _refuse(slope, abs(angle) >= np.pi / 2, "the slope must be under 90 degrees")
                return 100 * np.tan(angle)
            return self.numbers("slope", slope, "%")
        if (elevation := self.find("elevation")) is None:
            return None
        places, rows = np.unique(distance, return_index=True)
        if len(places) < 2:
            return None
        sine = np.interp(distance, places, np.gradient(self.numbers("elevation", elevation, "m")[rows], places))
        problem = f"it changes by more than the distance driven; {self.options}column elevation=none leaves it out"
        _refuse(elevation, abs(sine) >= 1, problem)
        return np.asarray(100 * np.tan(np.arcsin(sine)))


def _by_role(given: ByRole) -> dict[str, str]:
    by_role = {} if given is None else given if isinstance(given, Mapping) else {"speed": given}
    for role in by_role.keys() - ROLES.keys():
        raise unknown_name(role, f"the role of a column ({', '.join(ROLES)})", ROLES)
    return {role: str(value) for role, value in by_role.items()}


def _converts(unit: str | None, to_unit: str) -> bool:
    with suppress(ModelError):
        return unit is not None and bool(convert_spelled(1.0, unit, to_unit))
    return False


def _refuse(column: Column, wrong: NDArray[np.bool_], problem: str) -> None:
    if wrong.any():
        raise column.error(problem, int(wrong.argmax()))


def _refuse_gaps(column: Column, times: Array) -> None:
    """Uneven times are a cycle's corners. In even ones, a longer step means that rows were lost."""
    steps = np.diff(times)
    usual = float(np.median(steps))
    if len(steps) >= 20 and np.mean(abs(steps - usual) < 0.1 * usual) > 0.9:
        problem = f"there is a gap before it, in times that are {usual:g} s apart; --bridge-gaps interpolates over it"
        _refuse(column, np.append(False, steps > 1.5 * usual), problem)
