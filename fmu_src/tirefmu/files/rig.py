"""Measurements of a tire on a rig, in SI units and ISO axes: from tables, and from the FSAE tire consortium's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.files.matlab_runs import read_matlab_run
from tirefmu.files.row_filter import rows_where
from tirefmu.files.tables import Column, Table, read_table

Channels: TypeAlias = dict[str, NDArray[np.float64]]


class Channel(NamedTuple):
    unit: str
    other_names: tuple[str, ...]
    largest: tuple[float, float] = (0.0, np.inf)
    """Where the largest magnitude of any real test lies. Outside, the unit is wrong."""


CHANNELS = {
    "Fz": Channel("N", ("load", "vertical load", "normal load", "vertical force", "normal force"), (60.0, 5e6)),
    "slip": Channel("1", ("SL", "kappa", "slip ratio", "longitudinal slip"), (0.0, 3.0)),
    "slip_angle": Channel("rad", ("SA", "alpha"), (0.0, 1.571)),
    "camber": Channel("rad", ("IA", "gamma", "camber angle", "inclination", "inclination angle"), (0.0, 1.2)),
    "pressure": Channel("Pa", ("P", "inflation pressure"), (1e4, 3e6)),
    "velocity": Channel("m/s", ("V", "Vx", "speed"), (0.0, 150.0)),
    "Fx": Channel("N", ("longitudinal force",)),
    "Fy": Channel("N", ("lateral force", "side force")),
    "Mx": Channel("N.m", ("overturning moment",)),
    "Mz": Channel("N.m", ("aligning moment", "aligning torque")),
    "loaded_radius": Channel("m", ("RL",), (0.02, 3.0)),
}
# The channels that change sign on the way to ISO axes. The load is taken as a magnitude.
AXES = {
    "iso": (),
    "sae": ("slip_angle", "Fy", "Mz"),
    "adapted-iso": ("slip_angle", "camber"),
    "adapted-sae": ("Fy", "Mz"),
}


@dataclass(frozen=True)
class Reading:
    """What the user says about the files, where they do not say it themselves."""

    where: str | None = None
    axes: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Measurements:
    channels: Channels
    """Those of CHANNELS that some file has. NaN stands for what was not measured."""
    notes: list[str]


def read_measurements(paths: Sequence[Path], reading: Reading) -> Measurements:
    for name in (*reading.columns, *reading.units):
        if name not in CHANNELS:
            raise ModelError(f"{name!r} is not a channel: choose from {', '.join(CHANNELS)}")
    runs = [_read_run(path, reading) for path in paths]
    channels = {
        name: np.concatenate([run.channels.get(name, np.nan * run.channels["Fz"]) for run in runs])
        for name in CHANNELS
        if any(name in run.channels for run in runs)
    }
    return Measurements(channels, [note for run in runs for note in run.notes])


def _read_run(path: Path, reading: Reading) -> Measurements:
    is_matlab = path.suffix.lower() == ".mat"
    table = read_matlab_run(path) if is_matlab else read_table(path, sheet=reading.sheet, decimal=reading.decimal)
    columns = _columns(table, reading.columns)
    chosen = rows_where(table, reading.where) if reading.where else np.ones(len(table.row_numbers), bool)
    # A table with no units at all follows the project's convention, unless its names are the consortium's.
    is_si = not is_matlab and not any(column.unit for column in table.columns) and table.find("SA") is None
    channels = {name: _in_si(name, column, chosen, reading.units.get(name), is_si) for name, column in columns.items()}
    if not chosen.any():
        return Measurements(channels, [f"{table.source}: no row meets --where"])

    axes = reading.axes or ("sae" if np.median(channels["Fz"]) < 0 else "iso")
    channels["Fz"] = channels["Fz"] * np.sign(np.median(channels["Fz"]))
    channels |= {name: -channels[name] for name in AXES[axes] if name in channels}
    on_the_road = channels["Fz"] > 0
    channels = {name: values[on_the_road] for name, values in channels.items()}
    _check_signs(table, channels, axes)
    channels |= {name: 0 * channels["Fz"] for name in ("slip", "slip_angle", "camber") if name not in channels}

    note = f"{table.source}: {on_the_road.sum():,} of {len(chosen):,} rows, {axes.upper()} axes; "
    note += ", ".join(name if name == column.name else f"{name} from {column.name}" for name, column in columns.items())
    return Measurements(channels, [note + "; no units are stated, so SI is the default" * is_si])


def _columns(table: Table, chosen: Mapping[str, str]) -> dict[str, Column]:
    columns = {}
    for name, channel in CHANNELS.items():
        lookup = table.column if name in chosen or name == "Fz" else table.find
        names = (chosen[name],) if name in chosen else (name, *channel.other_names)
        if column := lookup(*names, option=f"--column {name}=HEADING"):
            columns[name] = column
    if "slip" not in columns and (ratio := table.find("SR")) and np.nanmax(np.abs(ratio.numbers(gaps=True))) > 0:
        raise ratio.error(
            "the consortium's SR rests on the loaded radius, so it is not the slip of the Magic Formula, which is SL. "
            "If this column is that slip, give --column slip=SR"
        )
    if not any(slip in columns and force in columns for slip, force in (("slip", "Fx"), ("slip_angle", "Fy"))):
        raise ModelError(
            f"{table.source} needs slip and Fx, or slip_angle and Fy. Name them with --column CHANNEL=HEADING, from "
            + ", ".join(repr(column.heading) for column in table.columns[:40])
        )
    return columns


def _in_si(name: str, column: Column, chosen: NDArray[np.bool_], unit: str | None, is_si: bool) -> NDArray[np.float64]:
    channel, option = CHANNELS[name], f"--unit {name}=UNIT"
    values = column.numbers(channel.unit, unit=unit or (channel.unit if is_si else None), option=option, gaps=True)
    missing = np.isnan(values) & chosen
    if missing.any() and name in ("Fz", "slip", "slip_angle", "camber"):
        raise column.error("the value is missing; fill it, or leave the row out with --where", int(missing.argmax()))
    sizes = np.where(chosen & ~missing, np.abs(values), -np.inf)
    if sizes.max() >= 0 and not channel.largest[0] <= sizes.max() <= channel.largest[1]:
        size = f"{sizes.max():g} {channel.unit}".removesuffix(" 1")
        raise column.error(f"a largest {name} of {size} is not plausible; see {option}", int(sizes.argmax()))
    return values[chosen]


def _check_signs(table: Table, channels: Channels, axes: str) -> None:
    """In ISO axes, Fx has the sign of the slip, and Fy opposes the slip angle."""
    for slip, force, sign in (("slip", "Fx", 1), ("slip_angle", "Fy", -1)):
        if slip in channels and force in channels:
            telling = (np.abs(channels[slip]) > 0.02) & np.isfinite(channels[force])
            wrong = sign * channels[slip][telling] * channels[force][telling] < 0
            if wrong.sum() > 0.75 * len(wrong) + 5:
                remedy = "braking slip must be negative" if sign > 0 else f"choose --axes from {', '.join(AXES)}"
                raise ModelError(f"{table.source}: in {axes.upper()} axes, {force} would aid the sliding; {remedy}")
