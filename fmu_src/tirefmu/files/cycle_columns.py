"""Which column of a cycle's or a road's table is which, and its numbers in SI units."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.core.layout import unknown_name
from tirefmu.files.table_units import convert_spelled
from tirefmu.files.tables import Column, Table

with needing_extra("studies"):
    import pandas as pd

Array: TypeAlias = NDArray[np.float64]
ByRole: TypeAlias = str | int | Mapping[str, str | int] | None
"""One value is for the speed. A mapping is by role, as in {"time": "ms", "speed": "mph"}."""

ROLES = {
    "time": ("time", "t", "test time", "elapsed time", "cycle time", "seconds", "secs", "sec", "cycSecs"),
    "speed": ("speed", "v", "velocity", "target speed", "vehicle speed", "cycMps"),
    "distance": ("distance", "position", "dist", "odometer", "station"),
    "slope": ("slope", "grade", "gradient", "grad", "incline", "road slope", "road grade", "cycGrade"),
    "elevation": ("elevation", "altitude", "height"),
    "friction": ("friction", "road friction", "mu"),
}
"""The headings that each column is known by."""

UNITS_IN_NAMES = {"cycmps": "m/s", "cycgrade": "1"} | {unit: unit for unit in ("km/h", "kph", "mph", "m/s")}
"""Headings that state a unit in themselves. The first two are FASTSim's."""


class Columns:
    """A table's columns by role, with what the user said of them."""

    def __init__(self, table: Table, unit: ByRole, column: ByRole, options: str = "--") -> None:
        columns = (
            replace(found, unit=found.unit or UNITS_IN_NAMES.get(found.heading.lower())) for found in table.columns
        )
        table = replace(table, columns=tuple(columns))
        self.table, self.units, self.chosen, self.options = table, _by_role(unit), _by_role(column), options
        self._used: set[str] = set()
        self.rows: int | None = None
        """The last row to read, if not the table's."""

    def _option(self, kind: str, role: str) -> str:
        return f"{self.options}{kind}" + ("" if role == "speed" else f" {role}=...")

    def find(self, role: str) -> Column | None:
        option = self._option("column", role)
        if role in self.chosen:
            return None if self.chosen[role] == "none" else self.table.column(self.chosen[role], option=option)
        found = self.table.find(*ROLES[role], option=option)
        return None if found is None or found.cells.isna().all() else found

    def only(self, candidates: list[Column], words: str, choice: str) -> Column:
        if len(candidates) == 1:
            return candidates[0]
        headings = ", ".join(repr(column.heading) for column in (candidates or self.table.columns)[:40])
        problem = f"several columns could be the {words}" if candidates else f"no column is known as the {words}"
        raise ModelError(f"{self.table.source}: {problem}; choose with {self.options}column {choice} from {headings}")

    def time(self) -> Column | None:
        if "distance" in self.chosen and "time" not in self.chosen:
            return None
        if (named := self.find("time")) is not None:
            return named
        if timed := self._in_units_of("s"):
            return self.only(timed, "time", "time=...")
        first, *others = self.table.columns
        return first if first.heading == "1" and others else None  # without headings, time comes first

    def speed(self, beside: Column | None) -> Column:
        if (named := self.find("speed")) is not None:
            return named
        known = {id(beside), *(id(self.find(role)) for role in ROLES)}
        unknown = [column for column in self.table.columns if id(column) not in known and not column.unit]
        return self.only(self._in_units_of("m/s") or unknown, "speed", "NAME")

    def distance(self, words: str, choice: str) -> Column:
        if (named := self.find("distance")) is not None:
            return named
        elevation = self.find("elevation")
        return self.only([column for column in self._in_units_of("m") if column is not elevation], words, choice)

    @property
    def notes(self) -> tuple[str, ...]:
        """A column that was meant to count, but is not known by its heading, must not be dropped in silence."""
        unused = [repr(column.heading) for column in self.table.columns if column.heading not in self._used]
        return (f"{self.table.source}: not used: {', '.join(unused[:40])}.",) if unused else ()

    def _in_units_of(self, unit: str) -> list[Column]:
        return [column for column in self.table.columns if _converts(column.unit, unit)]

    def numbers(self, role: str, column: Column, to_unit: str | None, unstated: str | None = None) -> Array:
        """`unstated` is the unit of a column for which neither the file nor the user gives one."""
        self._used.add(column.heading)
        column = replace(column, cells=column.cells.loc[: self.rows])
        given = self.units.get(role) or (None if column.stated_unit else unstated)
        return column.numbers(to_unit, unit=given, option=self._option("unit", role))

    def rising(self, role: str, column: Column, to_unit: str, unstated: str | None = None) -> Array:
        values = self.numbers(role, column, to_unit, unstated)
        steps = np.diff(values, prepend=-np.inf)
        refuse(column, steps < 0, f"the {role} runs backward")
        refuse(column, steps == 0, f"the {role} is the same as in the row before")
        return values

    def slope(self, distance: Array) -> Array | None:
        """In percent, from a column of slopes or else of elevations."""
        if (slope := self.find("slope")) is not None:
            if not self.numbers("slope", slope, None).any():
                return None  # level in any unit
            if _converts(slope.stated_unit or self.units.get("slope"), "rad"):
                angle = self.numbers("slope", slope, "rad")
                refuse(slope, abs(angle) >= np.pi / 2, "the slope must be under 90 degrees")
                return 100 * np.tan(angle)
            return self.numbers("slope", slope, "%")
        if (elevation := self.find("elevation")) is None:
            return None
        places, rows = np.unique(distance, return_index=True)
        if len(places) < 2:
            return None
        sine = np.interp(distance, places, np.gradient(self.numbers("elevation", elevation, "m")[rows], places))
        problem = f"it changes by more than the distance driven; {self.options}column elevation=none leaves it out"
        refuse(elevation, abs(sine) >= 1, problem)
        return np.asarray(100 * np.tan(np.arcsin(sine)))


def _by_role(given: ByRole) -> dict[str, str]:
    by_role = {} if given is None else given if isinstance(given, Mapping) else {"speed": given}
    for role in by_role.keys() - ROLES.keys():
        raise unknown_name(role, f"the role of a column ({', '.join(ROLES)})", ROLES)
    return {role: str(value) for role, value in by_role.items()}


def clock_in_seconds(time: Column) -> Column:
    """Times such as 0:01:30 or 2024-05-01T08:00:00, as seconds from the first. Other columns stay as they are."""
    first = str(time.cells.iloc[0])
    if first.count(":") < 2:
        return time
    if re.match(r"\d{4}-", first):
        clock = pd.to_datetime(time.cells, format="ISO8601", utc=True, errors="coerce")
    else:
        clock = pd.to_timedelta(time.cells, errors="coerce")
    refuse(time, (clock.isna() & time.cells.notna()).to_numpy(), "it is neither H:MM:SS nor an ISO 8601 date and time")
    return replace(time, cells=(clock - clock.iloc[0]).dt.total_seconds(), unit="s")


def _converts(unit: str | None, to_unit: str) -> bool:
    with suppress(ModelError):
        return unit is not None and bool(convert_spelled(1.0, unit, to_unit))
    return False


def refuse(column: Column, wrong: NDArray[np.bool_], problem: str) -> None:
    if wrong.any():
        raise column.error(problem, int(wrong.argmax()))
