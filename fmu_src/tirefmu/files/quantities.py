"""Values as people write them, such as "2.4 bar" or "on", as the numbers that an FMU takes."""

import re
from functools import cache
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.variables import Choice, Declaration, Switch

_QUANTITY = re.compile(r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf))\s*(.*)", re.IGNORECASE)
_FACTOR = r"\(?(?:[^\W\d]|[°%])+(?:(?:\^|\*\*)?-?\d)?\)?"
_UNIT = re.compile(rf"(?:1/)?{_FACTOR}(?:\s*[./*· ]\s*{_FACTOR})*")
_LONGEST_VALUE = 80


def number_for(name: str, declaration: Declaration, value: object) -> float:
    """`value` in the declaration's unit, once it is known to be within the limits."""
    number: Any = value
    if isinstance(value, str):
        words = dict(declaration.numbers) if isinstance(declaration, Choice) else {}
        words |= {"false": 0, "true": 1} if isinstance(declaration, Switch) else {}
        word = value.strip().lower()
        number = words[word] if word in words else _parse(name, value.strip(), declaration)
    is_number = hasattr(number, "real") and not isinstance(number, complex)
    is_misplaced_boolean = isinstance(number, bool) and not isinstance(declaration, Switch)
    if not is_number or is_misplaced_boolean or not declaration.allows(number):
        raise ModelError(f"{name} = {value!r:.{_LONGEST_VALUE}} must be {declaration.rule}")
    return float(number)


def _parse(name: str, text: str, declaration: Declaration) -> float | None:
    match = _QUANTITY.fullmatch(text.replace("\N{MINUS SIGN}", "-")) if len(text) <= _LONGEST_VALUE else None
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    if re.match(r"[,' ]?\d", unit):
        raise ModelError(f"{name} = {text!r} is ambiguous: write the number with a decimal point and no separators")
    try:
        return float(convert(number, unit, declaration.unit)) if unit else number
    except ModelError as error:
        raise ModelError(f"{name} = {text!r}: {error}") from None


def convert(value: Any, unit: str, to_unit: str) -> Any:
    """A number or array in another unit. Units may be spelled as in FMI (`kg.m2`) or as in pint (`kg*m^2`)."""
    registry = _registry()
    source, target = _pint_unit(unit), _pint_unit(to_unit)
    # pint takes a radian for 1, and would turn a slope of 10 deg into 17.45 %. Root units keep the radian.
    if registry.get_root_units(source)[1] != registry.get_root_units(target)[1]:
        hint = "; a pound of force is lbf" if re.search(r"\blbs?\b", unit) and "N" in to_unit else ""
        raise ModelError(f"{unit} cannot be converted to {to_unit}{hint}")
    return registry.Quantity(value, source).to(target).magnitude


def _pint_unit(unit: str) -> Any:
    if re.search(r"\btons?\b", unit):  # pint would take it for 907 kg
        raise ModelError("ton is ambiguous: write t for 1000 kg, or short_ton or long_ton")
    if unit == "1" or _UNIT.fullmatch(unit):
        spelled = re.sub(r"(?<=[A-Za-z])(-?\d)", r"**\1", unit).replace(".", "*")
        try:
            return _registry().Unit(re.sub(r"\b(k?N)m\b", r"\1*m", spelled))
        except Exception:  # pint's parser raises many kinds
            pass
    raise ModelError(f"{unit!r} is not a known unit")


@cache
def _registry() -> Any:
    import pint  # slow to load, and most files need no conversion

    return pint.UnitRegistry()
