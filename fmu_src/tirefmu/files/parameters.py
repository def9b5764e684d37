"""Parameter files: TOML, keyed by the FMUs' own names. One vehicle file serves every model. See docs/parameters.md."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, layout_of, unknown_name
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Count, Declaration, Input, Parameter, Part
from tirefmu.files.presets import find_file
from tirefmu.files.quantities import number_for
from tirefmu.files.suspension_tables import AXLES, SuspensionTables, take_suspensions
from tirefmu.files.suspension_values import Suspensions
from tirefmu.files.tir import is_tir, read_tir
from tirefmu.files.tire_tables import read_table_law
from tirefmu.slaves.car import INPUTS_OF_A_WHEEL
from tirefmu.slaves.catalog import MODELS
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_laws import EVERY_LAW, FialaLaw, Law
from tirefmu.slaves.vehicle import MOST_AXLES, Vehicle

LARGEST_FILE = 1_000_000  # bytes

_AXLES = Count("Number of axles", at_least=2, at_most=MOST_AXLES)
_KEY = re.compile(r"(?P<tire>tire(?:\[(?P<axle>\d{1,9})\])?\.)?(?P<name>\w+)(?:\[(?P<element>\d{1,9})\])?")
_TABLE_KEYS = ("longitudinal", "lateral")
_WHEEL_PORT = re.compile(r"(\w+)_(?:left|right)\[\d+\]")


class _TireFile(NamedTuple):
    law: Law
    names: set[str]
    notes: list[str]


class Settings:
    """Start values from files and flags, checked and in SI units. What is added later overrides what came before."""

    def __init__(self, own_models: Iterable[type[Slave]] = ()) -> None:
        """The keys are the parameters and inputs of our models, and of users' subclasses of them."""
        of_laws = (item for mixin in EVERY_LAW for item in attributes(mixin).items())
        self.tire_keys: dict[str, Declaration] = {
            key: x for key, x in of_laws if isinstance(x, Parameter) and not x.per
        }
        self.body_keys: dict[str, Declaration] = {}
        for model in (*MODELS.values(), *own_models):
            settable = {name: x for name, x in attributes(model).items() if isinstance(x, Input | Parameter)}
            (self.tire_keys if issubclass(model, Tire) else self.body_keys).update(settable)
        self.values: dict[str, float] = {}
        """By FMI name. A tire's own name (`radius`) is for every tire, and `tire[2].radius` for one axle's."""
        self._tire_files: dict[int | None, _TireFile] = {}
        """Those that choose a law, by their axle. None stands for every axle."""
        self.suspension_tables = SuspensionTables()
        self._axles: int | None = None
        self._lengths: dict[str, int] = {}
        self._indices: dict[str, int] = {}

    def add_vehicle(self, file_or_preset: str | Path) -> None:
        path = find_file("vehicle", file_or_preset)
        with naming(path):
            self.add(read_toml(path), path.parent)

    def add_tire(self, file_or_preset: str | Path, axle: int | None = None, beside: Path = Path()) -> None:
        path = find_file("tire", file_or_preset, beside)
        table, law, notes = _read_tir(path) if is_tir(path) else _read_toml_tire(path)
        if law is not None:
            # A whole tire replaces the one before. A file without a law only changes some values.
            for replaced in [key for key in self._tire_files if axle in (None, key)]:
                gone = self._tire_files.pop(replaced).names
                self.values = {name: x for name, x in self.values.items() if name not in gone}
        with naming(path):
            names = self._add_entries(_flattened(table, _tire_prefix(axle)))
        if law is not None:
            self._tire_files[axle] = _TireFile(law, names, [f"{path.name}: {note}" for note in notes])

    def law(self, axle: int = 1) -> Law:
        file = self._tire_files.get(axle) or self._tire_files.get(None)
        return file.law if file else Law()

    @property
    def notes(self) -> list[str]:
        """What was assumed of the tires' files, and what of them is unused."""
        return list(dict.fromkeys(note for file in self._tire_files.values() for note in file.notes))

    def add(self, table: Mapping[str, Any], beside: Path = Path()) -> set[str]:
        """Add a table of a vehicle file's form. Returns the names that it gave."""
        table = dict(table)
        if "axles" in table:
            self._axles = int(number_for("axles", _AXLES, table.pop("axles")))
        tires = table.pop("tire", {})
        if isinstance(tires, list):
            self._lengths["tire"] = len(tires)
        if suspensions := take_suspensions(table):
            self.suspension_tables.add(_flattened(suspensions))
        entries = list(_flattened(table))
        for axle, tire in enumerate(tires, 1) if isinstance(tires, list) else [(None, tires)]:
            own = dict(tire) if isinstance(tire, Mapping) else {"file": tire}
            if "file" in own:
                self.add_tire(str(own.pop("file")), axle, beside)
            entries += _flattened(own, _tire_prefix(axle))
        return self._add_entries(entries) | ({"suspension"} if suspensions else set())

    def _add_entries(self, entries: Iterable[tuple[str, Any]]) -> set[str]:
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
        tire, body = self.tire_keys, self.body_keys
        if name == "tire":
            raise ModelError(f'{key} is no key: give each axle\'s tire in a list, as in tire = ["repeat", "repeat"]')
        is_list = isinstance(value, list | tuple)
        if parts and parts["tire"] and name not in tire:
            raise unknown_name(name, "a parameter or input of a tire", tire)
        if not parts or name not in tire | body:
            raise unknown_name(name, "a parameter or input of any model", [*tire, *body, "axles", "tire", "suspension"])
        if parts["axle"] and parts["element"]:
            raise ModelError(f"{key} has two indices")
        index = parts["axle"] or parts["element"]
        for_tire = bool(parts["tire"]) or name not in body or (name in tire and not index and not is_list)
        declaration = tire[name] if for_tire else body[name]
        pattern = f"tire[{{}}].{name}" if for_tire else f"{name}[{{}}]"
        has_elements = isinstance(declaration, Parameter) if for_tire else bool(declaration.per)

        if (index or is_list) and (not has_elements or (index and is_list)):
            raise ModelError(f"{key} takes one value, not a list" if is_list else f"{name} has no index")
        if is_list:
            self._lengths[name] = len(value)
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
            self._lengths.pop(name, None)
            yield name, number_for(key, declaration, value)

    @property
    def axles(self) -> int:
        """As stated, or else as many as the settings list."""
        count = self._axles or max([Vehicle.axles, *(self._lengths or self._indices).values()])
        for key, length in self._lengths.items():
            if length != count:
                raise ModelError(f"{key} must list one value for each of the {count} axles, not {length}")
        for key, index in self._indices.items():
            if index > count:
                raise ModelError(f"{key} names axle {index}, but the vehicle has {count}")
        return int(number_for("axles", _AXLES, count))

    def start_values(self, names: Iterable[str], axle: int = 1, tire_radius: float = 0.3) -> dict[str, float]:
        """The values for an FMU with these variables. A lone tire takes those of `axle`.

        The body's `wheel_radius` and the tires' `radius` follow each other where only one is given.
        """
        names, values = list(names), dict(self.values)
        self._refuse_other_laws(set(names), axle)
        radii = [values.get(f"tire[{j}].radius", values.get("radius")) for j in range(1, self.axles + 1)]
        if any(radii):
            values.setdefault("wheel_radius", fmean(radius or tire_radius for radius in radii))
        elif "wheel_radius" in values:
            values["radius"] = values["wheel_radius"]
        if self.suspension_tables.of_axle and "track_width" in names:
            values = self.suspensions().start_values() | values
        values |= self.law(axle).tables
        for j in range(1, self.axles + 1):
            values |= {f"tire[{j}].{name}": x for name, x in self.law(j).tables.items()}
        found = {}
        for name in names:
            if keys := [key for key in (f"tire[{axle}].{name}", name, _tire_name(name)) if key in values]:
                found[name] = values[keys[0]]
        return found

    def suspensions(self) -> Suspensions:
        if not self.suspension_tables.of_axle or self.axles != len(AXLES):
            raise ModelError("suspensions need a vehicle with two axles, and a [[suspension]] table for each")
        names = [f"tire[{j}].radius" for j in AXLES]
        return Suspensions(self.suspension_tables, self.values | self.start_values(names))

    def _refuse_other_laws(self, names: set[str], lone_axle: int) -> None:
        for prefix, axle in {"": lone_axle, **{f"tire[{j}].": j for j in range(1, self.axles + 1)}}.items():
            own = {name.removeprefix(prefix) for name in names if name.startswith(prefix)}
            if "VXLOW" in own and self._tire_files.keys() & {axle, None}:
                law = self.law(axle)
                needed = {v.name for v in layout_of(law.on(CorneringTire if "TYRESIDE" in own else Tire)).parameters}
                if needed - own - {"side"} or any("_table" in name for name in own - needed):
                    raise ModelError(f"axle {axle}'s tire has another law than the FMU: build the FMU with that tire")

    def configure(self, model: type[Slave], axle: int = 1) -> type[Slave]:
        """The model with these start values and this many axles, and with each axle's tire law."""
        if issubclass(model, Tire):
            model = self.law(axle).on(model)
        if hasattr(model, "axles"):
            model = model.configured(None, axles=self.axles)
        for part in attributes(model).values():
            if isinstance(part, Part) and issubclass(part.model, Tire):
                tires = {f"{part.parameters}[{j}]": self.law(j).on(part.model) for j in part.models(model)}
                model = model.extended(part_models={**model.part_models, **tires})
        return model.configured(self.start_values([variable.name for variable in layout_of(model).settable], axle))

    def reaches(self, model: type[Slave], names: Iterable[str]) -> bool:
        """Whether any of these settings changes the model."""
        if "suspension" in names:
            return hasattr(model, "steering_ratio")
        alone = Settings([model])
        alone.values = {name: self.values[name] for name in names}
        alone.add({"axles": self.axles})
        for axle, file in self._tire_files.items():
            alone._tire_files[axle] = file._replace(law=Law(file.law.mixin, file.law.sizes))
        if issubclass(model, Tire):
            return any(alone.configure(model, axle).start_values for axle in range(1, self.axles + 1))
        return bool(alone.configure(model).start_values)


def _tire_prefix(axle: int | None) -> str:
    return "tire." if axle is None else f"tire[{axle}]."


def _tire_name(name: str) -> str:
    """What a lone Tire calls Car's `tire[1].radius` or `road_friction_left[1]`."""
    port = _WHEEL_PORT.fullmatch(name)
    return INPUTS_OF_A_WHEEL.get(port[1], name) if port else name.rpartition(".")[2]


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_tir(path: Path) -> tuple[Mapping[str, Any], Law | None, Sequence[str]]:
    tire = read_tir(path)
    if not tire.coefficients["PKX1"]:
        raise ModelError(f"{path}: PKX1 is 0 or absent: with no longitudinal force, a wheel could not roll")
    return tire.parameters, tire.law, tire.notes


def _read_toml_tire(path: Path) -> tuple[Mapping[str, Any], Law | None, Sequence[str]]:
    with naming(path):
        table = read_toml(path)
        if list(table) == ["tire"] and isinstance(table["tire"], dict):
            table = table["tire"]  # cut from a vehicle file, with its heading
        notes: list[str] = []
        match table.pop("law", None):
            case None:
                return table, None, notes
            case "ellipse":
                law = Law()
            case "fiala":
                law = Law(FialaLaw)
            case "table":
                if not all(isinstance(table.get(key), str) for key in _TABLE_KEYS):
                    raise ModelError(
                        'the table law needs two files: longitudinal = "NAME.csv" and lateral = "NAME.csv"'
                    )
                longitudinal, lateral = (path.parent / table.pop(key) for key in _TABLE_KEYS)
                law = read_table_law(longitudinal, lateral, notes)
            case other:
                raise ModelError(f'law = {other!r:.40} must be "ellipse", "fiala" or "table"; or give a .tir file')
        known, ours = attributes(CorneringTire), attributes(law.on(CorneringTire))
        for key in table.keys() & known.keys() - ours.keys():
            raise ModelError(f"{key} has no effect with this law")
        return table, law, notes


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_FILE:
        raise ModelError(f"a parameter file may hold at most {LARGEST_FILE:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise ModelError(f"byte {error.start} is not UTF-8, which TOML must be: save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"not valid TOML: {error}") from None
    if not text.strip():
        raise ModelError("the file is empty")
    return table


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
