"""Units as the headings of tables spell them."""

import re
from contextlib import suppress
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.files.quantities import convert

_MEANINGS = {
    "1": ("-", "none", "ratio", "unitless"),
    "%": ("pct", "percent"),
    "s": ("sec", "secs", "seconds"),
    "ms": (),
    "min": (),
    "m": ("meters", "metres"),
    "km": (),
    "m/s": ("mps", "m/sec", "meters per second", "meters_per_second", "metres per second"),
    "km/h": ("kph", "kmh", "kmph", "km/hr", "km_h", "km per hour"),
    "mph": ("mi/h", "miles per hour"),
    "rpm": ("rev/min", "r/min"),
    "deg": ("°", "degrees"),
    "rad": (),
    "N": (),
    "kN": (),
    "lbf": ("lb", "lbs"),
    "N.m": ("nm", "n-m"),
    "ft.lbf": ("ft-lb", "ft-lbs", "ft-lbf", "lb-ft", "lbf-ft", "ftlb", "lbft", "ft lb", "lb ft"),
    "Pa": (),
    "kPa": (),
    "bar": (),
    "psi": (),
    "degC": ("deg c",),
    "degF": ("deg f",),
}
_SPELLINGS = {spelling.lower(): unit for unit, others in _MEANINGS.items() for spelling in (unit, *others)}
_BRACKETED = re.compile(r"(.*?\S)\s*(?:\[(.*)]|\((.*)\))")


def split_heading(heading: str) -> tuple[str, str | None]:
    """The name and the unit in "speed [km/h]", "speed (km/h)", "speed, km/h", "speed in km/h" or "speed_kph"."""
    is_array_element = re.fullmatch(r"\S+\[\d+]", heading)
    if (match := _BRACKETED.fullmatch(heading)) and not is_array_element:
        return match[1], (match[2] or match[3] or "").strip() or None
    for start in re.finditer(r",\s*|\s+in\s+|\s*/\s*|[\s_]+", heading):
        unit = heading[start.end() :]
        if unit.lower() in _SPELLINGS and unit.lower() not in ("1", "ratio", "min") and start.start():
            return heading[: start.start()], unit
    return heading, None


def is_unit(text: str) -> bool:
    with suppress(ModelError):
        return text.lower() in _SPELLINGS or bool(convert(1.0, text, text))
    return False


def convert_spelled(values: Any, unit: str, to_unit: str) -> Any:
    """`convert`, which also takes "lb" for a force, "KPH" for a speed, and the like."""
    usual = _SPELLINGS.get(unit.lower(), unit)
    if to_unit in (unit, usual):
        return values
    with suppress(ModelError):
        return convert(values, unit, to_unit)
    return convert(values, usual, to_unit)
