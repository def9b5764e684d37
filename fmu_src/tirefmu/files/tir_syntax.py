"""The lines of a .tir file, and its numbers in SI units. What they mean is in tir.py."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.units import factors

LARGEST_FILE = 10_000_000  # bytes
MOST_LINES = 100_000

_PSI = 6894.757293168361
_UNIT_SIZES = {
    "LENGTH": {"m meter metre": 1.0, "mm millimeter millimetre": 1e-3, "cm centimeter centimetre": 1e-2}
    | {"km kilometer": 1e3, "in inch inches": 0.0254, "ft foot feet": 0.3048, "mile": 1609.344},
    "FORCE": {"n newton": 1.0, "kn knewton kilonewton": 1e3, "dan dekanewton": 10.0, "kg_force kilogram_force": 9.80665}
    | {"lbf pound_force": 4.4482216152605, "kpound_force": 4448.2216152605},
    "ANGLE": {"rad radian": 1.0, "deg degree": math.pi / 180},
    "TIME": {"s sec second": 1.0, "ms millisecond": 1e-3, "min minute": 60.0, "h hour": 3600.0},
    "PRESSURE": {"pa pascal": 1.0, "kpa kilopascal": 1e3, "mpa megapascal": 1e6, "bar": 1e5, "psi": _PSI},
}
_QUANTITIES = {"m": "LENGTH", "N": "FORCE", "rad": "ANGLE", "s": "TIME", "Pa": "PRESSURE"}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[ED][-+]?\d+)?", re.ASCII)
_HIGHEST_PRESSURE = 1e8  # Pa: far above any tire's


class Line(NamedTuple):
    """`KEY = value`, or with an empty key any other text, such as a row of a table."""

    number: int
    section: str
    key: str
    text: str

    @property
    def word(self) -> str:
        return self.text.strip("'\"‘’“” \t").upper()

    def error(self, reason: str) -> ModelError:
        return ModelError(f"line {self.number}: {self.key} = {self.text[:40]!r} {reason}")

    def value(self) -> float:
        word = self.word.replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(word) or not math.isfinite(value := float(word.replace("D", "E"))):
            raise self.error("is not a finite number" + (": write it with a decimal point" if "," in word else ""))
        return value


def read_lines(path: Path) -> list[Line]:
    """Without comments, blank lines and keys that have no value."""
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise ModelError(f"a .tir file may hold at most {LARGEST_FILE:,} bytes")
    if b"\0" in content:
        raise ModelError("it is binary, encrypted or UTF-16: save it as plain text in UTF-8")
    lines = list(islice(_parse(content), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise ModelError(f"a .tir file may hold at most {MOST_LINES:,} lines besides its comments")
    return lines


def _parse(content: bytes) -> Iterator[Line]:
    section = ""
    for number, raw in enumerate(content.splitlines(), 1):
        text = raw.partition(b"$")[0].partition(b"!")[0].decode(errors="replace").replace("\ufeff", "").strip()
        key, equals, value = (part.strip() for part in text.partition("="))
        if text.startswith("["):
            section = text[1:].partition("]")[0].strip().upper()
        elif not equals and text:
            yield Line(number, section, "", text)
        elif value.strip("'\" "):
            yield Line(number, section, key.upper(), value)


class Units:
    """The sizes of a file's units, from its [UNITS]. What that does not name is SI."""

    def __init__(self, lines: list[Line]) -> None:
        self.sizes: dict[str, float] = {}
        for line in lines:
            if line.section == "UNITS" and line.key in _UNIT_SIZES:
                known = {name: size for names, size in _UNIT_SIZES[line.key].items() for name in names.split()}
                size = known.get(line.word.lower()) or known.get(line.word.lower().removesuffix("s"))
                if size is None:
                    raise line.error(f"is none of {', '.join(known)}")
                if self.sizes.setdefault(line.key, size) != size:
                    raise line.error("contradicts an earlier line")

    @property
    def are_si(self) -> bool:
        return all(size == 1 for size in self.sizes.values())

    def to_si(self, value: float, unit: str) -> float:
        if unit == "Pa" and "PRESSURE" not in self.sizes:
            # Files in mm give pressures in N/mm² or in Pa, and only one of the two readings can be a tire's.
            derived = self.to_si(value, "N/m2")
            return derived if derived < _HIGHEST_PRESSURE else value
        return value * math.prod(self.sizes.get(_QUANTITIES[symbol], 1.0) ** power for symbol, power in factors(unit))
