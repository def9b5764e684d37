"""A path through points, as a controller that gives the Driver the arc nearest to the car."""

import numpy as np
from numpy.typing import ArrayLike

from tirefmu.core.errors import ModelError

_SEARCHED = 30.0  # m
"""How far from its last place the car is looked for, so that a path may cross itself."""


class PathThrough:
    """For one run from the first point. Points should be close enough, about a metre, to show the curvature."""

    def __init__(self, x: ArrayLike, y: ArrayLike) -> None:
        self.x, self.y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        steps = np.hypot(np.diff(self.x), np.diff(self.y))
        if len(steps) < 2 or not np.all(np.isfinite(steps) & (steps > 0)):
            raise ModelError("a path needs three finite points or more, each apart from the one before")
        self.station = np.append(0.0, np.cumsum(steps))
        dx, dy = (np.gradient(coordinate, self.station, edge_order=2) for coordinate in (self.x, self.y))
        self.heading = np.unwrap(np.arctan2(dy, dx))
        self.curvature = np.gradient(self.heading, self.station)
        self._nearest = 0

    def __call__(self, _time: float, car: dict[str, float]) -> dict[str, float]:
        """`car` holds the outputs `x`, `y` and `preview_distance`."""
        first, last = np.searchsorted(self.station, self.station[self._nearest] + np.array([-_SEARCHED, _SEARCHED]))
        near = slice(first, last + 1)
        k = self._nearest = int(first + np.hypot(self.x[near] - car["x"], self.y[near] - car["y"]).argmin())
        preview = car["preview_distance"]
        change = np.interp(self.station[k] + preview, self.station, self.curvature) - self.curvature[k]
        return {
            "follow_path": 1.0,
            "path_x": self.x[k],
            "path_y": self.y[k],
            "path_heading": self.heading[k],
            "path_curvature": self.curvature[k],
            "path_curvature_rate": float(change / preview) if preview else 0.0,
        }
