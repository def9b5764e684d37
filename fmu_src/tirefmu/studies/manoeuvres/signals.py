"""Readings from recorded signals. Each is NaN where the record does not reach that far."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tirefmu.studies.fmu import Array


def peak(values: Array) -> float:
    """The largest size."""
    return float(np.abs(values).max()) if values.size else math.nan


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) if values.size else math.nan


def highest_held(values: Array, samples: int) -> float:
    """The highest level that so many samples in a row reach."""
    return float(sliding_window_view(values, samples).min(axis=1).max()) if len(values) >= samples else math.nan


def value_at(times: Array, values: Array, time: float) -> float:
    return float(np.interp(time, times, values, right=math.nan))


def first_reaching(times: Array, values: Array, level: float) -> float:
    """The time at which the values first rise to the level."""
    k = int(np.argmax(values >= level))
    return float(np.interp(level, values[k - 1 : k + 1], times[k - 1 : k + 1])) if k else math.nan


def first_crest(values: Array) -> float:
    """The first positive local maximum, or the last value of one that still grows."""
    crests = np.flatnonzero((values > 0) & (np.diff(values, append=-math.inf) < 0))
    return float(values[crests[0]]) if crests.size else math.nan


def derivative(times: Array, values: Array) -> Array:
    return np.asarray(np.gradient(values, times)) if len(times) > 1 else np.full(1, math.nan)


def on_ground(x: Array | float, y: Array | float, yaw: Array) -> tuple[Array, Array]:
    """A vector in the heading's axes, in those of the ground."""
    return x * np.cos(yaw) - y * np.sin(yaw), x * np.sin(yaw) + y * np.cos(yaw)


def sideslip_in_motion(run: dict[str, Array]) -> Array:
    """0 where the car hardly moves, since a body that rocks at rest has a sideslip of 180°."""
    return np.where(np.hypot(run["velocity"], run["lateral_velocity"]) > 0.5, run["sideslip"], 0.0)
