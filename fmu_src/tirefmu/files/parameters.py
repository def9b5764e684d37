"""A vehicle's settings: its files and flags laid over each other, as start values. See docs/parameters.md."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, layout_of
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Part
from tirefmu.files.parameter_keys import AxleCount, Keys
from tirefmu.files.presets import find_file
from tirefmu.files.suspension_tables import AXLES, SuspensionTables, take_suspensions
from tirefmu.files.suspension_values import Suspensions
from tirefmu.files.tire_files import ROLLING_FORMULA, ROLLING_TERMS, read_tire_file
from tirefmu.files.toml_files import flattened, naming, read_toml
from tirefmu.slaves.car import INPUTS_OF_A_WHEEL
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_laws import Law

_WHEEL_PORT = re.compile(r"(\w+)_(?:left|right)\[\d+\]")
_BY_FORMULA = Tire.rolling_model["magic_formula"]


class _MountedTire(NamedTuple):
    law: Law
    names: set[str]
    notes: list[str]
    lacks_rolling_terms: bool


class Settings:
    """Start values from files and flags, checked and in SI units. What is added later overrides what came before."""

    def __init__(self, own_models: Iterable[type[Slave]] = ()) -> None:
        self.keys = Keys(own_models)
        self.values: dict[str, float] = {}
        """By FMI name. A tire's own name (`radius`) is for every tire, and `tire[2].radius` for one axle's."""
        self.suspension_tables = SuspensionTables()
        self._tires: dict[int | None, _MountedTire] = {}
        """The files that choose a law, by their axle. None stands for every axle."""
        self._own_rolling: dict[str, float] = {}
        """The values of `rolling_model` that came from no such file, and so outlast it."""
        self._axles = AxleCount()

    def add_vehicle(self, file_or_preset: str | Path) -> None:
        path = find_file("vehicle", file_or_preset)
        with naming(path):
            self.add(read_toml(path), path.parent)

    def add_tire(self, file_or_preset: str | Path, axle: int | None = None, beside: Path = Path()) -> None:
        path = find_file("tire", file_or_preset, beside)
        table, law, notes, lacks_rolling_terms = read_tire_file(path)
        if law is None:
            with naming(path):
                self._add_own(flattened(table, _tire_prefix(axle)))
            return
        # A whole tire replaces the one before.
        for replaced in [key for key in self._tires if axle in (None, key)]:
            gone = self._tires.pop(replaced).names
            self.values = self._own_rolling | {name: x for name, x in self.values.items() if name not in gone}
        if lacks_rolling_terms:
            kept = self._rolling_keys_in_use(axle)
            table = {key: value for key, value in table.items() if key not in kept}
        with naming(path):
            added = self._checked(flattened(table, _tire_prefix(axle)))
        self.values = _laid_over(self.values, added)
        notes = [f"{path.name}: {note}" for note in notes]
        self._tires[axle] = _MountedTire(law, set(added), notes, lacks_rolling_terms)

    def _rolling_keys_in_use(self, axle: int | None) -> frozenset[str]:
        """Those that give the vehicle the rolling resistance that it has so far."""
        models = _rolling_models(self.values)
        if axle is not None:
            models = {"": models.get(f"tire[{axle}].rolling_model", models.get("rolling_model", 0.0))}
        if _BY_FORMULA in models.values():
            return ROLLING_FORMULA | {"rolling_model"}
        return frozenset({"rolling_model"} if any(models.values()) else ())

    def law(self, axle: int = 1) -> Law:
        tire = self._tire_of(axle)
        return tire.law if tire else Law()

    def _tire_of(self, axle: int | None) -> _MountedTire | None:
        return self._tires.get(axle) or self._tires.get(None)

    @property
    def notes(self) -> list[str]:
        """What was assumed of the files, and what of them is unused or doubtful."""
        of_tires = dict.fromkeys(note for tire in self._tires.values() for note in tire.notes)
        return [*self.suspension_tables.doubts(self.values), *of_tires]

    def add(self, table: Mapping[str, Any], beside: Path = Path()) -> set[str]:
        """Add a table of a vehicle file's form. Returns the names that it gave."""
        table = dict(table)
        if "axles" in table:
            self._axles.state(table.pop("axles"))
        tires = table.pop("tire", {})
        if isinstance(tires, list):
            self._axles.lengths["tire"] = len(tires)
        if suspensions := take_suspensions(table):
            self.suspension_tables.add(flattened(suspensions))
        entries = list(flattened(table))
        for axle, tire in enumerate(tires, 1) if isinstance(tires, list) else [(None, tires)]:
            own = dict(tire) if isinstance(tire, Mapping) else {"file": tire}
            if "file" in own:
                self.add_tire(str(own.pop("file")), axle, beside)
            entries += flattened(own, _tire_prefix(axle))
        return self._add_own(entries) | ({"suspension"} if suspensions else set())

    def _add_own(self, entries: Iterable[tuple[str, Any]]) -> set[str]:
        added = self._checked(entries)
        completed = self._completed_formulas(added)
        self.values = _laid_over(self.values, added) | completed
        self._own_rolling = _laid_over(self._own_rolling, _rolling_models(added))
        return set(added)

    def _checked(self, entries: Iterable[tuple[str, Any]]) -> dict[str, float]:
        found: dict[str, float] = {}
        for key, value in entries:
            for name, number in self.keys.scalars(key, value, self._axles):
                if name in found:
                    raise ModelError(f"{name} is given twice")
                found[name] = number
        return found

    def _completed_formulas(self, added: Mapping[str, float]) -> dict[str, float]:
        """A .tir file that is given the rolling terms that it lacks is meant to resist by them."""
        models: dict[str, float] = {}
        for prefix, dot, key in (name.rpartition(".") for name in added):
            if key not in ROLLING_TERMS or "rolling_model" in added:
                continue
            for axle in [int(prefix[len("tire[") : -1])] if dot else self._tires:
                name = f"tire[{axle}].rolling_model" if axle else "rolling_model"
                if (tire := self._tire_of(axle)) and tire.lacks_rolling_terms and name not in added:
                    models[name] = _BY_FORMULA
        return models

    @property
    def axles(self) -> int:
        """As stated, or else as many as the settings list."""
        return self._axles.agreed()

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
            if "VXLOW" in own and self._tire_of(axle):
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
        return hasattr(model, "steering_ratio") if "suspension" in names else bool(self.reached(model, names))

    def reached(self, model: type[Slave], names: Iterable[str]) -> set[str]:
        """The model's variables that these of the `values` set."""
        alone = Settings([model])
        alone.values = {name: self.values[name] for name in names}
        alone.add({"axles": self.axles})
        for axle, tire in self._tires.items():
            alone._tires[axle] = tire._replace(law=Law(tire.law.mixin, tire.law.sizes))
        axles = range(1, self.axles + 1) if issubclass(model, Tire) else [1]
        return {name for axle in axles for name in alone.configure(model, axle).start_values}


def _laid_over(earlier: Mapping[str, float], later: dict[str, float]) -> dict[str, float]:
    """A value for every tire replaces those that single axles were given before."""
    return {name: x for name, x in earlier.items() if name.rpartition(".")[2] not in later} | later


def _rolling_models(values: Mapping[str, float]) -> dict[str, float]:
    return {name: x for name, x in values.items() if name.rpartition(".")[2] == "rolling_model"}


def _tire_prefix(axle: int | None) -> str:
    return "tire." if axle is None else f"tire[{axle}]."


def _tire_name(name: str) -> str:
    """What a lone Tire calls Car's `tire[1].radius` or `road_friction_left[1]`."""
    port = _WHEEL_PORT.fullmatch(name)
    return INPUTS_OF_A_WHEEL.get(port[1], name) if port else name.rpartition(".")[2]
