"""A left wheel's place on the body, as polynomials in its travel and the rack's position.

Each map is a change from the design position: Σ NAME_i_j travel^i rack^j. A right wheel is the mirror image, for the
opposite rack position.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tirefmu.physics.linkage import Array
from tirefmu.physics.maths import Value, where


class Map(NamedTuple):
    unit: str
    meaning: str
    rack_degrees: tuple[int, ...]
    """The highest power of the rack's position that goes with each power of the travel, from 0."""

    def powers(self, of_the_rack: bool) -> list[tuple[int, int]]:
        """Of the terms with the rack's position, or of those without."""
        every = ((i, j) for i, degree in enumerate(self.rack_degrees) for j in range(degree + 1) if i or j)
        return [(i, j) for i, j in every if bool(j) == of_the_rack]


MAPS = {
    "x": Map("m", "Wheel centre, forward", (7, 5, 4, 3, 1)),
    "y": Map("m", "Wheel centre, outward", (7, 6, 4, 3, 2)),
    "toe": Map("rad", "Toe-in", (9, 7, 5, 4, 2)),
    "camber": Map("rad", "Camber, top outward", (7, 5, 4, 3, 1)),
    "caster": Map("rad", "Turn of the carrier about the wheel's axis, top backward", (4, 3, 2, 1)),
    "spring": Map("m", "Compression of the spring, over its motion ratio at no travel", (5, 4, 3, 2, 1, 0)),
}


class Mapped(NamedTuple):
    value: Value
    per_travel: Value
    per_rack: Value


def coefficient_name(name: str, travel_power: int, rack_power: int) -> str:
    return f"{name}_{travel_power}_{rack_power}"


def evaluate(name: str, p: object, travel: Value, rack: Value, steered: Value = True, at_design: Value = 0.0) -> Mapped:
    """`at_design` plus one map, and its slopes. `p` holds the coefficients. Only if `steered` does `rack` count."""
    in_travel, slopes_in_travel = [], []
    for i, degree in enumerate(MAPS[name].rack_degrees):
        rack_powers = [0] if steered is False else range(degree + 1)
        row = [getattr(p, coefficient_name(name, i, j)) if i or j else at_design for j in rack_powers]
        value, slope = _horner(row, rack)
        in_travel.append(where(steered, value, row[0]))
        slopes_in_travel.append(slope)
    return Mapped(*_horner(in_travel, travel), _horner(slopes_in_travel, travel)[0])


def _horner(coefficients: Sequence[Value], x: Value) -> tuple[Value, Value]:
    """A polynomial, lowest power first, and its slope."""
    value, slope = coefficients[-1], 0.0
    for coefficient in reversed(coefficients[:-1]):
        value, slope = value * x + coefficient, slope * x + value
    return value, slope


def fit(travel: Array, rack: Array, motion: Mapping[str, Array]) -> tuple[dict[str, float], dict[str, float]]:
    """Least-squares coefficients, and each map's worst error. The centred rack comes first, to be the most exact."""
    found: dict[str, float] = {}
    misfit = {}
    for name, values in motion.items():
        for steering, points in ((False, rack == 0), (True, rack != 0)):
            if points.any():
                powers = MAPS[name].powers(steering)
                terms = np.stack([travel**i * rack**j for i, j in powers], axis=1)
                scales = np.abs(terms).max(axis=0)
                solution = np.linalg.lstsq(terms[points] / scales, values[points])[0] / scales
                values = values - terms @ solution
                found |= {coefficient_name(name, *ij): float(c) for ij, c in zip(powers, solution, strict=True)}
        misfit[name] = float(np.abs(values).max())
    return found, misfit
