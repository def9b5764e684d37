"""Drive cycles and roads, from the shipped ones or from users' tables. See docs/cycles.md."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tirefmu.files.cycle_columns import Array, ByRole, Columns, clock_in_seconds, refuse
from tirefmu.files.presets import find_file
from tirefmu.files.tables import Column, read_table

FASTEST = 200.0  # m/s
"""No road vehicle is faster, so a speed above it has the wrong unit."""


@dataclass(frozen=True, eq=False)
class Road:
    """Linear between its rows, and constant beyond its ends."""

    distance: Array
    slope_percent: Array
    friction: Array
    notes: tuple[str, ...] = ()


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
    notes: tuple[str, ...] = ()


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
    columns = Columns(read_table(path, sheet=sheet, decimal=decimal), unit, column)
    time, distance = columns.time(), None
    if time is None:
        distance = columns.distance("time or distance", "time=... or distance=...")
    speed_column = columns.speed(beside=time or distance)
    if speed_column is time:
        raise time.error("it cannot be both the speed and the time; choose the time with --column time=...")
    if "speed" in columns.chosen:
        columns.rows = speed_column.cells.last_valid_index()  # cycles that share a table differ in length
    speed = columns.numbers("speed", speed_column, "m/s")
    if len(speed) < 2:
        raise speed_column.error("a cycle needs two rows or more")
    refuse(speed_column, abs(speed) > FASTEST, f"the speed is above {3.6 * FASTEST:g} km/h; is its unit right?")

    if distance is not None:
        metres = columns.rising("distance", distance, "m")
        refuse(speed_column, speed < 0, "a cycle by distance cannot reverse")
        mean_speed = (speed[1:] + speed[:-1]) / 2
        never_left = np.append(False, mean_speed == 0)
        refuse(speed_column, never_left, "it is 0 here and in the row before, so the way takes forever")
        seconds = np.append(0.0, np.cumsum(np.diff(metres) / mean_speed))
    elif time is not None:
        seconds = columns.rising("time", clock_in_seconds(time), "s", unstated="s")
        metres = np.append(0.0, np.cumsum(np.diff(seconds) * (speed[1:] + speed[:-1]) / 2))
        if not bridge_gaps:
            _refuse_gaps(time, seconds)
    slope = columns.slope(metres)
    slope = np.zeros_like(speed) if slope is None else slope
    name = f"{path.stem}, {speed_column.heading}" if "speed" in columns.chosen else path.stem
    return Cycle(name, seconds, speed, metres, slope, time is None, columns.notes)


def read_road(
    path: str | Path,
    unit: ByRole = None,
    sheet: str | None = None,
    column: ByRole = None,
    *,
    decimal: str | None = None,
) -> Road:
    """Slope or elevation, friction, or both, by distance. A distance given twice makes a step."""
    columns = Columns(read_table(path, sheet=sheet, decimal=decimal), unit, column, options="--road-")
    distance = columns.distance("distance", "distance=...")
    metres = columns.numbers("distance", distance, "m")
    refuse(distance, np.diff(metres, prepend=metres[0]) < 0, "the distance runs backward")
    slope, friction = columns.slope(metres), np.ones_like(metres)
    if (found := columns.find("friction")) is not None:
        friction = columns.numbers("friction", found, "1")
        refuse(found, friction < 0, "the friction must be at least 0")
    elif slope is None:
        columns.only([], "slope, elevation or friction", "slope=... or friction=...")
    return Road(metres, np.zeros_like(metres) if slope is None else slope, friction, columns.notes)


def _refuse_gaps(column: Column, times: Array) -> None:
    """Uneven times are a cycle's corners. In even ones, a longer step means that rows were lost."""
    steps = np.diff(times)
    usual = float(np.median(steps))
    if len(steps) >= 20 and np.mean(abs(steps - usual) < 0.1 * usual) > 0.9:
        problem = f"there is a gap before it, in times that are {usual:g} s apart; --bridge-gaps interpolates over it"
        refuse(column, np.append(False, steps > 1.5 * usual), problem)
