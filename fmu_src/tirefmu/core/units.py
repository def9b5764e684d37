"""Units as FMI spells them (`kg.m2`, `m/s2`), in terms of the SI base units."""

import math
import re
from collections import Counter

from tirefmu.core.errors import ModelError

BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")

_DERIVED = {
    "N": "kg.m/s2",
    "Pa": "N/m2",
    "J": "N.m",
    "W": "J/s",
    "Hz": "1/s",
    "C": "A.s",
    "V": "W/A",
    "Ohm": "V/A",
    "Wb": "V.s",
    "H": "Wb/A",
    "F": "C/V",
}

DISPLAY_UNITS = {
    # name: (the unit that it shows, factor, offset), where shown = factor × value + offset
    "%": ("1", 100.0, 0.0),
    "km/h": ("m/s", 3.6, 0.0),
    "rpm": ("rad/s", 30 / math.pi, 0.0),
    "deg": ("rad", 180 / math.pi, 0.0),
    "bar": ("Pa", 1e-5, 0.0),
    "degC": ("K", 1.0, -273.15),
}


def factors(unit: str) -> list[tuple[str, int]]:
    """Each symbol in `unit`, with its exponent."""
    above, _, below = unit.partition("/")
    found = []
    for product, direction in ((above, 1), (below.strip("()"), -1)):
        for factor in product.split("."):
            if match := re.fullmatch(r"([A-Za-z%]+)(-?\d+)?", factor):
                found.append((match[1], direction * int(match[2] or 1)))
            elif factor not in ("", "1"):
                raise ModelError(f"the unit {unit!r} is not in FMI's spelling, as N.m, kg.m2 and m/s2 are")
    return found


def base_unit(unit: str) -> dict[str, float]:
    """The attributes of FMI's BaseUnit element."""
    if unit == "%":
        return {"factor": 0.01}
    exponents: Counter[str] = Counter()
    for symbol, exponent in factors(unit):
        if symbol not in BASE_UNITS and symbol not in _DERIVED:
            raise ModelError(f"the unit {unit!r} is not made of SI units: {', '.join([*BASE_UNITS, *_DERIVED])}")
        for base, power in ({symbol: 1} if symbol in BASE_UNITS else base_unit(_DERIVED[symbol])).items():
            exponents[base] += int(power) * exponent
    # OpenModelica writes rad as 1, and OMSimulator refuses to connect its rad/s to one that differs in this.
    return {base: exponents[base] for base in BASE_UNITS if exponents[base] and base != "rad"}
