"""Parameter files: TOML, keyed by the FMUs' own names. One vehicle file serves every model. See docs/parameters.md."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, layout_of, unknown_name
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Count, Declaration, Input, Parameter
from tirefmu.files.presets import find_file
from tirefmu.files.quantities import number_for
from tirefmu.slaves.catalog import MODELS
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import MOST_AXLES, Vehicle

LARGEST_FILE = 1_000_000  # bytes

_AXLES = Count("Number of axles", at_least=2, at_most=MOST_AXLES)
_KEY = re.compile(r"(?P<tire>tire(?:\[(?P<axle>\d{1,9})\])?\.)?(?P<name>\w+)(?:\[(?P<element>\d{1,9})\])?")


class Settings:
    """Start values from files and flags, checked and in SI units. What is added later overrides what came before."""

    def __init__(self) -> None:
        self.values: dict[str, float] = {}
        """By FMI name. A tire's own name (`radius`) is for every tire, and `tire[2].radius` for one axle's."""
        self._axles: int | None = None
        self._lengths: dict[str, int] = {}
        self._indices: dict[str, int] = {}

    def add_vehicle(self, file_or_preset: str | Path) -> None:
        path = find_file("vehicle", file_or_preset)
        with _naming(path):
            self.add(_read_toml(path), path.parent)

    def add_tire(self, file_or_preset: str | Path, axle: int | None = None, beside: Path = Path()) -> None:
        path = find_file("tire", file_or_preset, beside)
        with _naming(path):
            table = _read_toml(path)
            self._add_entries(_flattened(table, "tire." if axle is None else f"tire[{axle}]."))

    def add(self, table: Mapping[str, Any], beside: Path = Path()) -> set[str]:
        """Add a table of a vehicle file's form. Returns the names that it gave."""
        table = dict(table)
        if "axles" in table:
            self._axles = int(number_for("axles", _AXLES, table.pop("axles")))
        tires = table.pop("tire", {})
        if isinstance(tires, list):
            self._lengths["tire"] = len(tires)
        for axle, tire in enumerate(tires, 1) if isinstance(tires, list) else [(None, tires)]:
            own = dict(tire) if isinstance(tire, Mapping) else {"file": tire}
            if "file" in own:
                self.add_tire(str(own.pop("file")), axle, beside)
            table |= {f"tire.{key}" if axle is None else f"tire[{axle}].{key}": value for key, value in own.items()}
        return self._add_entries(_flattened(table))

    def _add_entries(self, entries: Iterator[tuple[str, Any]]) -> set[str]:
        added: dict[str, float] = {}
        for key, value in entries:
            for name, number in self._scalars(key, value):
                if name in added:
                    raise ModelError(f"{name} is given twice")
                added[name] = number
        # A value for every tire replaces those that single axles were given before.
        self.values = {name: x for name, x in self.values.items() if name.rpartition(".")[2] not in added} | added
        return set(added)

    def _scalars(self, key: str, value: Any) -> Iterator[tuple[str, float]]:
        parts = _KEY.fullmatch(key)
        name = parts["name"] if parts else key
        tire, body = _settable(of_tires=True), _settable(of_tires=False)
        is_list = isinstance(value, list | tuple)
        if parts and parts["tire"] and name not in tire:
            raise unknown_name(name, "a parameter or input of a tire", tire)
        if not parts or name not in tire | body:
            raise unknown_name(name, "a parameter or input of any model", [*tire, *body, "axles", "tire"])
        index = parts["axle"] or parts["element"]
        for_tire = bool(parts["tire"]) or name not in body or (name in tire and not index and not is_list)
        declaration = tire[name] if for_tire else body[name]
        pattern = f"tire[{{}}].{name}" if for_tire else f"{name}[{{}}]"
        has_elements = isinstance(declaration, Parameter) if for_tire else bool(declaration.per)

        if (index or is_list) and (not has_elements or (index and is_list)):
            raise ModelError(f"{key} takes one value, not a list" if is_list else f"{name} has no index")
        if is_list:
            self._lengths[key] = len(value)
            yield from (
                (pattern.format(j), number_for(pattern.format(j), declaration, x)) for j, x in enumerate(value, 1)
            )
        elif index:
            if int(index) == 0:
                raise ModelError(f"{key}: axles count from 1, at the front")
            self._indices[key] = int(index)
            yield pattern.format(int(index)), number_for(key, declaration, value)
        elif has_elements and not for_tire:
            raise ModelError(f"{name} has a value for each axle: give a list, or one axle's as {name}[1]")
        else:
            yield name, number_for(key, declaration, value)

    @property
    def axles(self) -> int:
        """As stated, or else as many as the settings list."""
        count = self._axles or next(iter(self._lengths.values()), max([Vehicle.axles, *self._indices.values()]))
        for key, length in self._lengths.items():
            if length != count:
                raise ModelError(f"{key} lists {length} values, but the vehicle has {count} axles")
        for key, index in self._indices.items():
            if index > count:
                raise ModelError(f"{key} names axle {index}, but the vehicle has {count}")
        return int(number_for("axles", _AXLES, count))

    def start_values(self, names: Iterable[str], axle: int = 1, tire_radius: float = 0.3) -> dict[str, float]:
        """The values for an FMU with these variables. A lone tire takes those of `axle`.

        The body's `wheel_radius` and the tires' `radius` follow each other where only one is given.
        """
        values = dict(self.values)
        radii = [values.get(f"tire[{j}].radius", values.get("radius")) for j in range(1, self.axles + 1)]
        if any(radii):
            values.setdefault("wheel_radius", fmean(radius or tire_radius for radius in radii))
        elif "wheel_radius" in values:
            values["radius"] = values["wheel_radius"]
        found = {}
        for name in names:
            keys = [key for key in (f"tire[{axle}].{name}", name, name.rpartition(".")[2]) if key in values]
            if keys:
                found[name] = values[keys[0]]
        return found

    def configure(self, model: type[Slave], axle: int = 1) -> type[Slave]:
        """The model with these start values and this many axles."""
        sizes = {"axles": self.axles} if hasattr(model, "axles") else {}
        settable = [variable.name for variable in layout_of(model.configured(None, **sizes)).settable]
        return model.configured(self.start_values(settable, axle), **sizes)

    def reaches(self, model: type[Slave], names: Iterable[str]) -> bool:
        """Whether any of these settings changes the model."""
        alone = Settings()
        alone.add({name: self.values[name] for name in names} | {"axles": MOST_AXLES})
        return bool(alone.configure(model).start_values)


@cache
def _settable(of_tires: bool) -> dict[str, Declaration]:
    models = [model for model in MODELS.values() if issubclass(model, Tire) == of_tires]
    declared = (item for model in models for item in attributes(model).items())
    return {name: found for name, found in declared if isinstance(found, Input | Parameter)}


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_FILE:
        raise ModelError(f"a parameter file may hold at most {LARGEST_FILE:,} bytes")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ModelError(f"byte {error.start} is not UTF-8, which TOML must be: save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"not valid TOML: {error}") from None


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
