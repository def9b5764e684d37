"""From one axle's suspension table to the FMUs' parameters: the linkage is solved, or the curves are fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import degrees, tau
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.files.hard_points import POINTS, linkage_from
from tirefmu.files.suspension_tables import CURVES, DIRECT, GAINS, PARAMETERS
from tirefmu.physics import wheel_maps
from tirefmu.physics.carrier import Carrier, Design, carrier_at
from tirefmu.physics.linkage import Array, Linkage
from tirefmu.physics.maths import Value
from tirefmu.physics.wheel_maps import MAPS, coefficient_name

WORST_MISFIT = {"m": 0.001, "rad": 0.002}
"""Maps that are further than this from the linkage are refused."""

_ADVICE = "move its points, or shorten bump_travel, rebound_travel or rack_travel"

# Chebyshev's points, from -1 to 1, keep a least-squares fit close to the best one.
_TRAVELS, _RACKS = (np.sin(np.pi / 2 * np.arange(-n, n + 1) / n) for n in (6, 8))


class Stance(NamedTuple):
    """What a suspension needs to know of the rest of the car."""

    radius: float
    track: float
    static_toe: float
    static_camber: float


class Steering(NamedTuple):
    """The steer angles leave out the static toe."""

    inner: Value
    outer: Value
    ackermann: Value
    inner_camber: Value
    outer_camber: Value


@dataclass(frozen=True)
class AxleSuspension:
    parameters: SimpleNamespace
    """All those of slaves/suspension.py."""
    decided: set[str]
    """The names of those that the table gives, or that follow from it."""
    motion_ratio: float
    linkage: Linkage | None
    misfit: Mapping[str, float]
    """How far, at worst, each map is from the linkage or the table."""
    steering_ratio: float | None
    stance: Stance

    def carrier(self, travel: Value, rack: Value = 0.0) -> Carrier:
        return carrier_at(self.parameters, travel, rack, Design(self.stance.static_toe, self.stance.static_camber))

    def steering(self, rack: Value, wheelbase: float) -> Steering:
        """In a turn to the left, at no travel, with the rack this far from the centre."""
        left_turn = -np.sign(self.parameters.toe_0_1) * rack
        inside, outside = self.carrier(0.0, left_turn), self.carrier(0.0, -left_turn)
        inner, outer = self.stance.static_toe - inside.toe, outside.toe - self.stance.static_toe
        ackermann = (1 / np.tan(outer) - 1 / np.tan(inner)) * wheelbase / self.stance.track
        return Steering(inner, outer, ackermann, inside.camber, outside.camber)


def axle_suspension(table: Mapping[str, Any], stance: Stance, is_front: bool) -> AxleSuspension:
    table = {**_stops_of_curves(table), **table}
    p = {name: table.get(name, declaration.start) for name, declaration in PARAMETERS.items()}
    linkage = _linkage(table)
    has_rack = is_front and linkage is not None
    if has_rack and not p["rack_travel"]:
        raise ModelError("rack_travel is needed: how far the rack moves from the centre to full lock")
    if not has_rack and (p["rack_travel"] or "rack_per_turn" in table):
        raise ModelError("only a front axle with hard points has a rack, with rack_travel and rack_per_turn")

    maps, misfit = _linkage_maps(linkage, p, stance) if linkage else _curve_maps(table, stance)
    ratio = maps.get("spring_1_0", 1.0)
    if ratio <= 0:
        raise ModelError("the spring must be compressed as the wheel rises")
    p |= {name: x / ratio if name.startswith("spring") else x for name, x in maps.items() if name not in table}
    decided = table.keys() & p.keys()
    if linkage or table.keys() & set(DIRECT):
        decided |= {"rack_travel", *(name for name in p if name[-1].isdigit())}
    for at_wheel, at_spring in (("wheel_rate", "spring_rate"), ("wheel_damping", "damper_rate")):
        if at_spring in table:
            p[at_wheel] = table[at_spring] * ratio**2
            decided.add(at_wheel)

    parameters = SimpleNamespace(**p)
    travel = _travels(p)
    if (wheel_maps.evaluate("spring", parameters, travel, 0.0).per_travel <= 0).any():
        raise ModelError("the spring's motion ratio falls to 0 within rebound_travel and bump_travel")
    steering_ratio = tau / abs(table["rack_per_turn"] * p["toe_0_1"]) if "rack_per_turn" in table else None
    return AxleSuspension(parameters, decided, ratio, linkage, misfit, steering_ratio, stance)


def _stops_of_curves(table: Mapping[str, Any]) -> dict[str, float]:
    """A polynomial is wild outside its data, so the stops must lie within them."""
    if not table.keys() & {"travel", *CURVES}:
        return {}
    travel = table.get("travel", np.zeros(1))
    if not travel.min() < 0 < travel.max() or len(set(travel)) < len(travel):
        raise ModelError("curves need travel: a list of different values, on both sides of 0")
    ends = {"bump_travel": float(travel.max()), "rebound_travel": -float(travel.min())}
    for stop, end in ends.items():
        if table.get(stop, end) > end * (1 + 1e-9):
            raise ModelError(f"{stop} = {table[stop]:g} m lies beyond the end of travel's list, at {end:g} m")
    return ends


def _linkage(table: Mapping[str, Any]) -> Linkage | None:
    points = {name: table[name] for name in POINTS if name in table}
    if not points and not {"type", "mounted_on"} & set(table):
        return None
    if "type" not in table:
        raise ModelError("hard points need a type: macpherson, double_wishbone or five_link")
    if direct := [key for key in DIRECT if key in table]:
        raise ModelError(f"the hard points decide {direct[0]}: give either points or curves")
    return linkage_from(table["type"], table.get("mounted_on", "carrier"), points)


def _travels(p: Mapping[str, float]) -> Array:
    return np.asarray(_TRAVELS * np.where(_TRAVELS < 0, p["rebound_travel"], p["bump_travel"]))


def _linkage_maps(
    linkage: Linkage, p: Mapping[str, float], stance: Stance
) -> tuple[dict[str, float], dict[str, float]]:
    travel, rack = (grid.ravel() for grid in np.meshgrid(_travels(p), np.unique(_RACKS * p["rack_travel"])))
    motion = linkage.motion(travel, rack, stance.static_toe, stance.static_camber)
    if (locked := np.isnan(sum(motion.values()))).any():
        first = np.argmin(np.where(locked, np.hypot(travel, rack), np.inf))
        if travel[first] == rack[first] == 0:
            raise ModelError("the linkage is at a dead point as it is given: it locks, or does not hold the wheel")
        raise ModelError(f"the linkage locks before {_place(travel[first], rack[first])}; {_ADVICE}")
    maps, misfit = wheel_maps.fit(travel, rack, motion)
    for name, error in misfit.items():
        if error > WORST_MISFIT[MAPS[name].unit]:
            size = f"{1000 * error:.1f} mm" if MAPS[name].unit == "m" else f"{degrees(error):.2f}°"
            raise ModelError(f"the linkage comes so near to locking that its {name} map would be {size} off; {_ADVICE}")
    return maps, misfit


def _place(travel: float, rack: float) -> str:
    steered = f", with the rack {1000 * abs(rack):.0f} mm {'outward' if rack > 0 else 'inward'}" if rack else ""
    return f"{1000 * abs(travel):.0f} mm of {'rebound' if travel < 0 else 'bump'}{steered}"


def _curve_maps(table: Mapping[str, Any], stance: Stance) -> tuple[dict[str, float], dict[str, float]]:
    curves = {key: table[key] for key in CURVES if key in table}
    maps, misfit = _fitted_curves(table["travel"], curves) if curves else ({}, {})
    maps |= {coefficient_name(name, 1, 0): table[key] for key, name in GAINS.items() if key in table}
    if "y_change" not in table:
        # The contact patch moves at right angles to its line to the roll centre, and camber swings the hub about it.
        for power in range(1, len(MAPS["camber"].rack_degrees)):
            camber = coefficient_name("camber", power, 0)
            maps[coefficient_name("y", power, 0)] = stance.radius * maps.get(camber, 0.0)
        maps["y_1_0"] += table.get("roll_centre_height", 0.0) / (stance.track / 2)
    return maps, misfit


def _fitted_curves(travel: Array, curves: Mapping[str, Array]) -> tuple[dict[str, float], dict[str, float]]:
    maps: dict[str, float] = {}
    misfit = {}
    for key, values in curves.items():
        if len(values) != len(travel):
            raise ModelError(f"{key} must list one value for each of the {len(travel)} in travel, not {len(values)}")
        name = CURVES[key]
        curve = np.polynomial.Polynomial.fit(travel, values, min(len(MAPS[name].rack_degrees), len(travel)) - 1)
        maps |= {coefficient_name(name, i, 0): float(c) for i, c in enumerate(curve.convert().coef) if i}
        misfit[name] = float(np.abs(curve(travel) - values).max())
    return maps, misfit
