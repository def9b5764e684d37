"""The `[[suspension]]` tables of a vehicle file: their keys, and how a later one overrides. See docs/suspension.md."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, unknown_name
from tirefmu.core.variables import Parameter
from tirefmu.files.hard_points import MEMBERS, MOUNTS, POINTS, doubts_about
from tirefmu.files.quantities import number_for
from tirefmu.slaves.suspension import SteeredSuspension
from tirefmu.slaves.vehicle import Vehicle

AXLES = {1: "front", 2: "rear"}
LONGEST_CURVE = 1000
SOFTEST_SPRING = 1000.0  # N/m

PARAMETERS = {name: found for name, found in attributes(SteeredSuspension).items() if isinstance(found, Parameter)}
GAINS = {"camber_gain": "camber", "toe_gain": "toe", "motion_ratio": "spring"}
CURVES = {f"{name}_change": name for name in ("x", "y", "toe", "camber", "caster")} | {"spring_compression": "spring"}
DIRECT = (*GAINS, *CURVES, "travel", "roll_centre_height")
"""The keys that give the geometry without hard points."""

_LENGTH = Parameter("m", "", at_least=-1.0, at_most=1.0)
_ANGLE = Parameter("rad", "", at_least=-0.5, at_most=0.5)
_GAIN = Parameter("rad/m", "", at_least=-5.0, at_most=5.0)
_NUMBERS = PARAMETERS | {
    "spring_rate": Parameter("N/m", "", above=0.0),
    "damper_rate": Parameter("N.s/m", "", at_least=0.0),
    "rack_per_turn": Parameter("m", "", above=0.0, at_most=1.0),
    "motion_ratio": Parameter("1", "", above=0.0),
    "camber_gain": _GAIN,
    "toe_gain": _GAIN,
    "roll_centre_height": _LENGTH,
}
_LISTS = {"travel": _LENGTH} | {
    key: _LENGTH if name in ("x", "y", "spring") else _ANGLE for key, name in CURVES.items()
}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_WORDS = {"type": tuple(MEMBERS), "mounted_on": MOUNTS, "point_unit": tuple(_METRES)}
_EITHER = [
    ("wheel_rate", "spring_rate"),
    ("wheel_damping", "damper_rate"),
    ("camber_gain", "camber_change"),
    ("toe_gain", "toe_change"),
    ("roll_centre_height", "y_change"),
    ("motion_ratio", "spring_compression"),
]
_RIVALS = dict(_EITHER) | {b: a for a, b in _EITHER}
_KEY = re.compile(r"suspension(?:\[(?P<axle>\d{1,9})\])?\.(?P<name>.+?)(?:\.(?P<coordinate>[xyz]))?")


def take_suspensions(table: dict[str, Any]) -> dict[str, Any]:
    """Remove them from a vehicle's table. `[[suspension]]` becomes `suspension[1]` and `suspension[2]`."""
    taken = {key: table.pop(key) for key in list(table) if re.match(r"suspension\b", key)}
    if isinstance(taken.get("suspension"), list):
        listed = taken.pop("suspension")
        if len(listed) != len(AXLES) or not all(isinstance(own, Mapping) for own in listed):
            raise ModelError("give [[suspension]] twice, front and then rear, or [suspension] once for both axles")
        for axle, own in enumerate(listed, 1):
            taken |= {f"suspension[{axle}].{key}": value for key, value in own.items()}
    return taken


class SuspensionTables:
    def __init__(self) -> None:
        self.of_axle: dict[int, dict[str, Any]] = {}
        """What was given, in SI units. Points and curves are arrays."""

    def add(self, entries: Iterable[tuple[str, Any]]) -> None:
        """Add the flattened keys of one file or flag, such as `suspension[1].tie_rod_outer.z`."""
        given: dict[int | None, dict[tuple[str, str | None], Any]] = {None: {}, 1: {}, 2: {}}
        for key, value in entries:
            parts = _KEY.fullmatch(key)
            if not parts:
                raise ModelError(f"{key} must be a table: [[suspension]] for the front axle, and again for the rear")
            axle = int(parts["axle"]) if parts["axle"] else None
            if axle not in given:
                raise ModelError(f"{key}: suspensions are for two axles, 1 at the front and 2 at the rear")
            if (place := (parts["name"], parts["coordinate"])) in given[axle]:
                raise ModelError(f"{key} is given twice")
            given[axle][place] = value
        for axle in AXLES:
            for own in filter(None, (given[None], given[axle])):
                _update(self.of_axle.setdefault(axle, {}), own, f"suspension[{axle}].")

    def doubts(self, values: Mapping[str, float]) -> list[str]:
        """What can be solved, but is unlikely to be meant. `values` are the vehicle's other settings."""
        found = []
        has_points = any("wheel_centre" in table for table in self.of_axle.values())
        for axle in AXLES:
            table = self.of_axle.get(axle, {})
            doubts = list(doubts_about(table))
            doubts += [
                f'{key} is only {table[key]:g} N/m. A bare number is in SI units: write "{table[key]:g} N/mm" for that'
                for key in ("wheel_rate", "spring_rate")
                if table.get(key, SOFTEST_SPRING) < SOFTEST_SPRING
            ]
            if has_points and "wheel_centre" not in table and not values.keys() & {"track_width", f"track[{axle}]"}:
                doubts.append(f'its track is the default, {Vehicle.track_width.start:g} m: give "track[{axle}]"')
            found += [f"suspension[{axle}]: {doubt}." for doubt in doubts]
        return found

    def declaration(self, key: str) -> tuple[Parameter | None, set[str]]:
        """That of a key's numbers, or None for a word; and for a hard point, the point_unit of each axle it is on."""
        parts, known = _KEY.fullmatch(key), _NUMBERS | _LISTS | dict.fromkeys(_WORDS)
        if parts and parts["name"] in POINTS:
            axles = [int(parts["axle"])] if parts["axle"] else AXLES
            return Parameter("m", ""), {self.of_axle.get(axle, {}).get("point_unit", "m") for axle in axles}
        if not parts or parts["name"] not in known:
            raise unknown_name(parts["name"] if parts else key, "a key of a suspension", [*known, *POINTS])
        return known[parts["name"]], set()


def _update(table: dict[str, Any], given: dict[tuple[str, str | None], Any], prefix: str) -> None:
    names = {name for name, _ in given}
    # Words come first, as point_unit is needed to read the points; and whole points before single coordinates.
    for name, coordinate in sorted(given, key=lambda place: (place[0] not in _WORDS, place[1] is not None)):
        key, value = prefix + name, given[name, coordinate]
        if coordinate and name not in POINTS:
            raise unknown_name(name, "a hard point", POINTS)
        if _RIVALS.get(name) in names:
            raise ModelError(f"{key} and {_RIVALS[name]} say the same thing: give one of them")
        table.pop(_RIVALS.get(name, ""), None)
        if name in _WORDS:
            table[name] = _word(key, value, _WORDS[name])
        elif coordinate:
            point = table.setdefault(name, np.full(3, np.nan))
            point["xyz".index(coordinate)] = _coordinate(f"{key}.{coordinate}", value, table.get("point_unit", "m"))
        elif name in POINTS:
            coordinates = _list(key, value, 3, 3, "three coordinates, as [x, y, z]")
            table[name] = np.array([_coordinate(key, x, table.get("point_unit", "m")) for x in coordinates])
        elif name in _LISTS:
            values = _list(key, value, 2, LONGEST_CURVE, f"from 2 to {LONGEST_CURVE} values")
            table[name] = np.array([number_for(key, _LISTS[name], x) for x in values])
        elif name in _NUMBERS:
            table[name] = number_for(key, _NUMBERS[name], value)
        else:
            raise unknown_name(name, "a key of a suspension", [*_NUMBERS, *_LISTS, *_WORDS, *POINTS])


def _word(key: str, value: Any, words: tuple[str, ...]) -> str:
    word = re.sub(r"[ -]", "_", str(value).strip().lower())
    if word not in words:
        raise ModelError(f"{key} = {value!r:.80} must be one of {', '.join(words)}")
    return word


def _list(key: str, value: Any, fewest: int, most: int, what: str) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray) or not fewest <= len(value) <= most:
        raise ModelError(f"{key} must list {what}")
    return list(value)


def _coordinate(key: str, value: Any, point_unit: str) -> float:
    return number_for(key, Parameter(point_unit, ""), value) * _METRES[point_unit]
