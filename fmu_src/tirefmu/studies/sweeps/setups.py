"""A vehicle and what it is put through, with every file read, so that a case can run on any machine."""

import copy
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Declaration, Parameter
from tirefmu.files.cycles import read_cycle, read_road
from tirefmu.files.hard_points import POINTS
from tirefmu.files.parameters import Settings
from tirefmu.files.powertrain_ports import read_powertrain
from tirefmu.files.presets import find_file
from tirefmu.files.study import dotted
from tirefmu.files.study_values import Varied
from tirefmu.files.tables import DECIMAL_MARKS
from tirefmu.studies.cycle import run_cycle
from tirefmu.studies.fmu import Fmu
from tirefmu.studies.performance import measure_performance, track_values
from tirefmu.studies.powertrain_link import PowertrainLink
from tirefmu.studies.results import Result
from tirefmu.studies.straight_run import AT_REST, MeteredCar

_TABLE_OPTIONS = ("unit", "column", "sheet", "decimal")
_FORMS: dict[str, tuple[Any, str]] = {
    "decimal": (str, '"point" or "comma"'),
    "bridge_gaps": (bool, "true or false"),
    **dict.fromkeys(("units", "columns"), (Mapping, "a table, by input")),
}
_POWERTRAIN = "powertrain."

T = TypeVar("T")


class Setup(ABC):
    """Its attributes are all that decides a case's result, beside the case's own values. It can be pickled."""

    takes: ClassVar[tuple[str, ...]]
    """Which of a study's sources it has a use for, beside the vehicle and the tire."""
    usual_plots: ClassVar[tuple[str, ...]] = ()

    def __init__(self, sources: Mapping[str, Any], fixed: Mapping[str, Any], beside: Path) -> None:
        for key in sources.keys() - {"vehicle", "tire", *self.takes}:
            raise ModelError(f"{key} has no use in a study of a {self.takes[0]}")
        settings = Settings()
        if "vehicle" in sources:
            settings.add_vehicle(find_file("vehicle", _file("vehicle", sources["vehicle"])[0], beside))
        if "tire" in sources:
            settings.add({"tire": sources["tire"]}, beside)
        self._read(sources, beside)
        own, of_vehicle = self._parted(fixed)
        self._take(own)
        settings.add(of_vehicle, beside)
        # The rest are declarations, which every process has.
        self._vehicle = {name: value for name, value in vars(settings).items() if name != "keys"}

    @abstractmethod
    def _read(self, sources: Mapping[str, Any], beside: Path) -> None: ...

    @abstractmethod
    def options(self) -> Mapping[str, Declaration]:
        """What can be varied that is not the vehicle's."""

    @abstractmethod
    def _parted(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options among the values, and the rest."""

    @abstractmethod
    def _take(self, options: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def model(self, settings: Settings) -> type[Slave]: ...

    @abstractmethod
    def _run(self, settings: Settings) -> Result: ...

    @abstractmethod
    def _imposed(self, model: type[Slave], settings: Settings) -> dict[str, str]:
        """The model's variables whose values in the vehicle do not count, each with the reason."""

    def _imposed_options(self) -> dict[str, str]:
        return {}

    def settings(self, values: Mapping[str, Any] | None = None) -> Settings:
        settings = copy.copy(_declared())
        vars(settings).update(copy.deepcopy(self._vehicle))
        settings.add({name: _in_metres(name, value) for name, value in self._parted(values or {})[1].items()})
        return settings

    def varied(self, name: str) -> Varied:
        if name in (options := self.options()):
            return Varied(name, options[name])
        if name == "axles":
            raise ModelError("to vary the number of axles, list a vehicle for each: vehicle = [...] under [grid]")
        settings = self.settings()
        if name.startswith("suspension"):
            declaration, point_units = settings.suspension_tables.declaration(name)
            if len(point_units) > 1:
                raise ModelError(f"{name} cannot be varied for both axles, as they differ in point_unit")
            return Varied(name, declaration, *point_units)
        known = settings.keys.all
        if (bare := re.sub(r"^tire(\[\d+\])?\.|\[\d+\]$", "", name)) not in known:
            raise unknown_name(name, "a parameter that can be varied", [*known, *options])
        return Varied(name, known[bare])

    def why_unused(self, name: str, values: Mapping[str, Any]) -> str | None:
        """Why that one of a case's `values` has no effect, if it is known to have none."""
        if name in self.options():
            return self._with_options(values)._imposed_options().get(name)
        model, settings = self.model(self.settings(values)), self.settings()
        given = settings.add({name: _in_metres(name, values[name])})
        if not settings.reaches(model, given):
            return f"on {model.__name__.removeprefix('Driven')}, which this study runs"
        if "suspension" in given:
            return None
        reached = settings.reached(model, given)
        try:
            imposed = self._with_options(values)._imposed(model, self.settings(values))
        except ModelError:  # the case will record it, and the others may be sound
            return None
        return imposed[min(reached)] if reached <= imposed.keys() else None

    def _with_options(self, values: Mapping[str, Any]) -> Self:
        case = copy.copy(self)
        case._take(self._parted(values)[0])
        return case

    def run(self, values: Mapping[str, Any]) -> Result:
        return self._with_options(values)._run(self.settings(values))


class PerformanceSetup(Setup):
    takes: ClassVar[tuple[str, ...]] = ("performance", "powertrain")

    def _read(self, sources: Mapping[str, Any], beside: Path) -> None:
        self._powertrain, self._archive, self._units = None, b"", {}
        if "powertrain" in sources:
            name, options = _file("powertrain", sources["powertrain"], "ports")
            file = read_powertrain(beside / name, beside / str(options["ports"]) if options else None)
            with ExitStack() as cleanup:
                fmu = Fmu(file.fmu, cleanup)
            self._units = {_POWERTRAIN + name: fmu.unit(name) or "1" for name in fmu.names("parameter", "input")}
            self._powertrain, self._archive = replace(file, fmu=Path(file.fmu.name)), file.fmu.read_bytes()

    def options(self) -> Mapping[str, Declaration]:
        return {name: Parameter(unit, "") for name, unit in self._units.items()}

    def _parted(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        rest = dict(values)
        if isinstance(rest.get("powertrain"), Mapping):
            rest |= dotted(rest.pop("powertrain"), _POWERTRAIN)
        return {name: rest.pop(name) for name in list(rest) if name.startswith(_POWERTRAIN)}, rest

    def _take(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if self._powertrain is None or name not in self._units:
                raise unknown_name(name, "a parameter of the study's powertrain", self._units)
            own = {name.removeprefix(_POWERTRAIN): Varied(name, Parameter(self._units[name], "")).number(value)}
            self._powertrain = replace(self._powertrain, parameters={**self._powertrain.parameters, **own})

    def model(self, settings: Settings) -> type[Slave]:
        return MeteredCar

    def _run(self, settings: Settings) -> Result:
        return self._with_powertrain(measure_performance, settings)

    def _imposed(self, model: type[Slave], settings: Settings) -> dict[str, str]:
        imposed = dict.fromkeys(track_values(settings.axles), "here, as each road test decides it")
        imposed["regen_fraction"] = "here, as the braking tests use the friction brakes alone"
        imposed["speed_response_time"] = "here, as no road test follows a speed"
        # The braking tests leave the powertrain out.
        taken = self._taken_by_powertrain(model, settings)
        return imposed | {name: reason for name, reason in taken.items() if "brake" not in name}

    def _taken_by_powertrain(self, model: type[Slave], settings: Settings) -> dict[str, str]:
        taken = self._with_powertrain(PowertrainLink, car=settings.configure(model)).imposed if self._powertrain else ()
        return dict.fromkeys(taken, "here, as the powertrain decides it: vary that, by powertrain.NAME")

    def _with_powertrain(self, study: Callable[..., T], *arguments: Any, **options: Any) -> T:
        if self._powertrain is None:
            return study(*arguments, **options)
        with tempfile.TemporaryDirectory() as folder:
            (path := folder / self._powertrain.fmu).write_bytes(self._archive)
            return study(*arguments, powertrain=replace(self._powertrain, fmu=path), **options)


class CycleSetup(PerformanceSetup):
    takes = ("cycle", "road", "powertrain")
    usual_plots = ("net_wheel_energy_Wh_per_km", "max_wheel_power_kW", "max_speed_error_kmh")

    def _read(self, sources: Mapping[str, Any], beside: Path) -> None:
        super()._read(sources, beside)
        name, options = _file("cycle", sources["cycle"], *_TABLE_OPTIONS, "bridge_gaps")
        self._cycle, self._road = read_cycle(find_file("cycle", name, beside), **options), None
        if "road" in sources:
            name, options = _file("road", sources["road"], *_TABLE_OPTIONS)
            self._road = read_road(beside / name, **options)

    def _run(self, settings: Settings) -> Result:
        return self._with_powertrain(run_cycle, self._cycle, settings, road=self._road)

    def _imposed(self, model: type[Slave], settings: Settings) -> dict[str, str]:
        reason = "here, as the cycle decides where and how fast the car starts, and the driver follows its speed"
        return dict.fromkeys(AT_REST, reason) | self._taken_by_powertrain(model, settings)


class ManoeuvreSetup(Setup):
    takes = ("manoeuvre", "model")

    def _read(self, sources: Mapping[str, Any], beside: Path) -> None:
        from tirefmu.studies.manoeuvres.catalog import manoeuvre_from  # a cycle's workers start sooner without

        name, options = _file("manoeuvre", sources["manoeuvre"], "units", "columns", "sheet", "decimal")
        self._manoeuvre = manoeuvre_from(beside / name if (beside / name).is_file() else name, **options)
        self._model = str(sources["model"]) if "model" in sources else None

    def options(self) -> Mapping[str, Declaration]:
        return self._manoeuvre.options()

    def _parted(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        rest = dict(values)
        return {name: rest.pop(name) for name in self.options() if name in rest}, rest

    def _take(self, options: Mapping[str, Any]) -> None:
        self._manoeuvre = self._manoeuvre.varied(**options)

    def model(self, settings: Settings) -> type[Slave]:
        from tirefmu.studies.manoeuvres.running import car_model

        return car_model(self._manoeuvre, settings, self._model)

    def _run(self, settings: Settings) -> Result:
        from tirefmu.studies.manoeuvres.running import run_manoeuvre

        return run_manoeuvre(self._manoeuvre, settings, self._model)

    def _imposed(self, model: type[Slave], settings: Settings) -> dict[str, str]:
        from tirefmu.studies.manoeuvres.track_car import ParkedCar

        reason = f"here, as the manoeuvre decides it. Its options can be varied: {', '.join(self.options())}"
        return dict.fromkeys(self._manoeuvre.plan(ParkedCar(model, settings)).imposed, reason)

    def _imposed_options(self) -> dict[str, str]:
        return {name: f"while {other} is given" for name, other in self._manoeuvre.outranked.items()}


def setup_from(sources: Mapping[str, Any], fixed: Mapping[str, Any], beside: Path) -> Setup:
    kind = next(kind for kind in (CycleSetup, ManoeuvreSetup, PerformanceSetup) if kind.takes[0] in sources)
    try:
        return kind(sources, fixed, beside)
    except ModelError as error:
        if flag := re.search(r"--(?:road-)?(unit|column|sheet|decimal|bridge-gaps)\b", str(error)):
            key = flag[1].replace("-", "_") + "s" * (kind is ManoeuvreSetup and flag[1] in ("unit", "column"))
            raise ModelError(f'{error}. In a study, write the file as {{file = "NAME", {key} = ...}}') from None
        raise


@cache
def _declared() -> Settings:
    """Gathering the models' keys would take a quarter of a short case."""
    return Settings()


def _file(key: str, given: Any, *known: str) -> tuple[str, dict[str, Any]]:
    """A name, or a table that holds it as `file`, with options for reading it."""
    options = dict(given) if isinstance(given, Mapping) else {"file": given}
    if not isinstance(name := options.pop("file", None), str | Path):
        raise ModelError(f'{key} must be one name in quotes, as in {key} = "NAME"; a list of them goes under [grid]')
    for option in options.keys() - {*known}:
        raise unknown_name(option, f"a key of {key}", ["file", *known])
    for option, value in options.items():
        kinds, words = _FORMS.get(option, (str | int | Mapping, "text, a number or a table"))
        if not isinstance(value, kinds) or (option == "decimal" and value not in DECIMAL_MARKS):
            raise ModelError(f"{key}: {option} = {value!r:.80} must be {words}")
    return str(name), options


def _in_metres(name: str, value: Any) -> Any:
    """A vehicle would take a hard point's bare number to be in its own point_unit."""
    if isinstance(value, list):
        return [_in_metres(name, element) for element in value]
    return f"{value} m" if name.startswith("suspension") and {*POINTS} & {*name.split(".")} else value
