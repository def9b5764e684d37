"""The values that a study gives one parameter: a list, a range or a distribution."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Choice, Count, Declaration, Parameter
from tirefmu.files.quantities import number_for

MOST_CASES = 1_000_000

_OF_A_GRID = ("from", "to", "points", "step", "scale")
_OF_A_DISTRIBUTION = ("from", "to", "scale", "mean", "deviation")
RANGE_KEYS = {*_OF_A_GRID, *_OF_A_DISTRIBUTION}


@dataclass(frozen=True)
class Varied:
    name: str
    declaration: Declaration | None = None
    """None for a file or a word, which is passed on as it is."""
    bare_unit: str = ""
    """Of a number without a unit, if that is not the declaration's."""

    def read(self, value: Any) -> Any:
        """In the declaration's unit. A choice is its word, and a list has a value for each axle or coordinate."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if self.declaration is None:
            return value
        if isinstance(value, list | tuple):
            return [self._tidy(self.number(element)) for element in value]
        return self._tidy(self.number(value))

    def number(self, value: Any) -> float:
        assert self.declaration
        is_bare = self.bare_unit and not isinstance(value, str)
        return number_for(self.name, self.declaration, f"{value} {self.bare_unit}" if is_bare else value)

    def difference(self, key: str, value: Any) -> float:
        """Less a zero of the same unit, as a step of 10 degC is not 283 K."""
        assert self.declaration
        free = Varied(f"{self.name}: {key}", Parameter(self.declaration.unit, ""), self.bare_unit)
        unit = value.strip().lstrip("+-0123456789.") if isinstance(value, str) else ""
        size = abs(free.number(value) - (free.number(f"0{unit}") if unit else 0.0))
        if not size:
            raise ModelError(f"{self.name}: {key} must not be 0")
        return size

    def _tidy(self, number: float) -> Any:
        """Twelve digits, so that 0.1 + 0.2 is 0.3 and every machine agrees."""
        assert self.declaration
        if isinstance(self.declaration, Choice):
            return next(word for word, value in self.declaration.numbers.items() if value == number)
        return round(number) if self.declaration.is_integer else float(f"{number:.12g}")

    def grid(self, given: Any) -> list[Any]:
        if not isinstance(given, Mapping):
            return self._listed(given, "{from = 1, to = 2, points = 5}")
        self._check(given, _OF_A_GRID)
        if given.keys() - {"scale"} not in ({"from", "to", "points"}, {"from", "to", "step"}):
            raise ModelError(f"{self.name} needs from and to, and either points or step")
        first, last = self.number(given["from"]), self.number(given["to"])
        if "step" in given:
            if given.get("scale") == "log":
                raise ModelError(f'{self.name}: scale = "log" takes points, not a step')
            step = math.copysign(self.difference("step", given["step"]), last - first)
            if (steps := (last - first) / step + 1e-9) >= MOST_CASES:
                raise ModelError(f"{self.name}: that step makes more than {MOST_CASES:,} cases")
            numbers = [first + k * step for k in range(int(steps) + 1)]
        else:
            points = int(number_for(f"{self.name}: points", Count("", at_least=2, at_most=MOST_CASES), given["points"]))
            between = self._between(given, first, last)
            numbers = [between(k / (points - 1)) for k in range(points)]
        # What is left of a sum that should be 0 has no digits worth keeping.
        noise = 0.0 if given.get("scale") == "log" else 1e-13 * abs(last - first)
        return [self.read_number(x if abs(x) > noise else 0.0) for x in numbers]

    def read_number(self, number: float) -> Any:
        assert self.declaration
        return self._tidy(number_for(self.name, self.declaration, float(f"{number:.12g}")))

    def distribution(self, given: Any) -> Callable[[float], Any]:
        """The value for each probability between 0 and 1."""
        if not isinstance(given, Mapping):
            values = self._listed(given, "{from = 1, to = 2} or {mean = 1, deviation = 0.1}")
            return lambda share: values[int(share * len(values))]
        declaration = self._check(given, _OF_A_DISTRIBUTION)
        is_normal = given.keys() - {"from", "to"} == {"mean", "deviation"}
        if not is_normal and given.keys() - {"scale"} != {"from", "to"}:
            raise ModelError(f"{self.name} needs from and to, or mean and deviation")
        ends = zip(("from", "to"), declaration.bounds, strict=True)
        low, high = (self.number(given[key]) if key in given else limit for key, limit in ends)
        if low > high:
            raise ModelError(f"{self.name}: from must not be above to")
        margin = 0.5 * declaration.is_integer  # so that rounding gives the ends their full share
        if is_normal:
            normal = NormalDist(self.number(given["mean"]), self.difference("deviation", given["deviation"]))
            if not low <= normal.mean <= high:
                raise ModelError(f"{self.name}: mean must be between from and to")
            below, within = normal.cdf(low - margin), normal.cdf(high + margin) - normal.cdf(low - margin)
            return lambda share: self._tidy(min(max(normal.inv_cdf(below + share * within), low), high))
        between = self._between(given, low - margin, high + margin)
        return lambda share: self._tidy(between(share))

    def _listed(self, given: Any, ranges: str) -> list[Any]:
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if not values:
            raise ModelError(f"{self.name} needs a list of values, or {ranges}; one value goes under [set]")
        return [self.read(value) for value in values]

    def _check(self, given: Mapping[str, Any], keys: tuple[str, ...]) -> Declaration:
        declaration: Declaration | None = self.declaration
        if declaration is None or isinstance(declaration, Choice):
            raise ModelError(f"{self.name} takes a list, not a range")
        for key in (key for key in given if key not in keys):
            raise unknown_name(key, f"a key of {self.name}'s range here ({', '.join(keys)})", keys)
        if given.get("scale", "linear") not in ("linear", "log"):
            raise ModelError(f'{self.name}: scale must be "linear" or "log"')
        return declaration

    def _between(self, given: Mapping[str, Any], first: float, last: float) -> Callable[[float], float]:
        if given.get("scale") != "log":
            return lambda share: first + share * (last - first)
        if min(first, last) <= 0:
            raise ModelError(f'{self.name}: scale = "log" needs from and to above 0')
        return lambda share: first * math.pow(last / first, share)


def probability(seed: int, name: str, sample: int) -> float:
    """Uniform between 0 and 1. No library's generator is used, as those may change from release to release."""
    digest = hashlib.sha256(f"{seed} {name} {sample}".encode()).digest()
    return (int.from_bytes(digest[:6], "big") + 0.5) / 2**48
