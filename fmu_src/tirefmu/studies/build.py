"""A whole build: pack, validate and prove in a scratch folder, and only then replace the earlier FMUs."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fmpy.ssp.ssd import read_ssd
from fmpy.validation import validate_fmu

from tirefmu.core.compiler import host_target
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.python import write_python_fmu
from tirefmu.export.ssp import write_ssp
from tirefmu.files.parameters import Settings
from tirefmu.slaves.car import Car
from tirefmu.slaves.catalog import MODELS
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import Vehicle
from tirefmu.studies.cosimulation import cosimulate
from tirefmu.studies.proof import Check, LaunchAndStop

RUNTIME_FOLDERS = {"native": "", "python": "python"}
PYTHONFMU_TARGETS = ("x86_64-linux", "x86_64-windows")
PROVED_SYSTEMS: dict[str, tuple[type[Slave], ...]] = {"Vehicle + Tires": (Vehicle, Tire), "Car": (Car,)}
MOST_TRIAL_STEPS = 10_000


@dataclass
class Build:
    files: list[Path] = field(default_factory=list)
    """Empty if a check failed."""
    checks: dict[tuple[str, str], list[Check]] = field(default_factory=dict)
    """By what was run, and in which runtime."""
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(check.passed for checks in self.checks.values() for check in checks)


def takes_settings(model: type[Slave]) -> bool:
    """Vehicle and tire files are for our models and their subclasses. A motor's `inertia` is not a wheel's."""
    return issubclass(model, tuple(MODELS.values()))


def build(
    models: Sequence[type[Slave]],
    settings: Settings,
    out: Path,
    platform: str,
    announce: Callable[[str], None],
    fmi: int = 2,
) -> Build:
    configured = {model: settings.configure(model) if takes_settings(model) else model for model in models}
    tires = _tires(settings) if Tire in models or Vehicle in models else []
    for model in (*configured.values(), *dict.fromkeys(tires)):
        model().verify()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".building-") as temporary:
        scratch = Path(temporary).absolute()
        job = _Job(settings, scratch, platform, fmi, announce)
        for model, with_values in configured.items():
            job.fmus[model] = job.pack(with_values, scratch, platform)
        packed = [path for paths in job.fmus.values() for path in paths.values()]
        if Tire in models and Vehicle in models and fmi == 2:
            packed.append(job.pack_system(configured[Vehicle], tires))
        job.prove(models)
        if job.result.passed:
            job.result.files = [out / path.relative_to(scratch) for path in packed]
            for folder in {path.parent for path in job.result.files}:
                folder.mkdir(exist_ok=True)
            for path, final in zip(packed, job.result.files, strict=True):
                path.replace(final)
    if Tire in models and len(set(tires)) > 1:
        job.result.notes.append("The axles' tires differ, and Tire.fmu starts with axle 1's values.")
    return job.result


def _tires(settings: Settings) -> list[type[Slave]]:
    """One for each axle. Axles with the same law and values get the same class."""
    distinct: dict[str, type[Slave]] = {}
    tires = (settings.configure(Tire, axle) for axle in range(1, settings.axles + 1))
    return [distinct.setdefault(repr((tire.__mro__, tire.start_values)), tire) for tire in tires]


class _Job:
    def __init__(
        self, settings: Settings, folder: Path, platform: str, fmi: int, announce: Callable[[str], None]
    ) -> None:
        self.settings, self.folder, self.platform, self.fmi, self.announce = settings, folder, platform, fmi, announce
        self.result = Build(notes=settings.notes)
        self.fmus: dict[type[Slave], dict[str, Path]] = {}
        """By model and runtime."""
        self.runnable = ["native"]
        if fmi == 2 and host_target() in PYTHONFMU_TARGETS:
            self.runnable.append("python")
        elif fmi == 2:
            self.result.notes.append("pythonfmu has no binary for this machine: its FMUs were validated but not run.")

    def pack(self, model: type[Slave], folder: Path, platform: str) -> dict[str, Path]:
        name = f"{model.__name__}.fmu"
        paths = {"native": self._compile(model, folder / name, platform)}
        if self.fmi == 2:
            self.announce(f"{model.__name__}: packing with pythonfmu")
            paths["python"] = self._validated(write_python_fmu(model, folder / RUNTIME_FOLDERS["python"] / name))
        return paths

    def pack_system(self, vehicle: type[Slave], tires: list[type[Slave]]) -> Path:
        fmus = {vehicle: self.fmus[Vehicle]["native"], tires[0]: self.fmus[Tire]["native"]}
        for axle, tire in enumerate(tires, 1):
            if tire not in fmus:
                fmus[tire] = self._compile(tire, self.folder / "parts" / f"Tire_axle{axle}.fmu", self.platform)
        path = write_ssp(self.folder / "Vehicle.ssp", vehicle, tires, fmus)
        read_ssd(path, validate=True)
        return path

    def _compile(self, model: type[Slave], path: Path, platform: str) -> Path:
        targets = targets_for(platform, self.fmi)
        self.announce(f"{path.stem}: compiling for {', '.join(targets)}")
        return self._validated(write_native_fmu(model, path, targets, self.fmi))

    def _validated(self, path: Path) -> Path:
        if problems := validate_fmu(str(path)):
            raise ModelError(f"FMPy finds {path.relative_to(self.folder)} invalid: {' '.join(problems)}")
        return path

    def prove(self, models: Sequence[type[Slave]]) -> None:
        for system, parts in PROVED_SYSTEMS.items():
            if set(parts) & set(models):
                self._launch_and_stop(system, parts)
        for model in models:
            if not any(model in parts for parts in PROVED_SYSTEMS.values()):
                self._run_default_experiment(model)

    def _launch_and_stop(self, system: str, parts: Sequence[type[Slave]]) -> None:
        for part in parts:
            if part not in self.fmus:
                self.fmus[part] = self.pack(self.settings.configure(part), self.folder / "parts", "host")
        scenario = LaunchAndStop(self.settings)
        for runtime in self.runnable:
            self.announce(f"{system}: launch and stop in FMPy, {runtime} runtime")
            self.result.checks[system, runtime] = scenario.checks(*(self.fmus[part][runtime] for part in parts))

    def _run_default_experiment(self, model: type[Slave]) -> None:
        own, usual = model.default_experiment, Slave.default_experiment
        step = own.step_size or usual.step_size
        length = min((own.stop_time or usual.stop_time) - (own.start_time or 0), MOST_TRIAL_STEPS * step)
        for runtime in self.runnable:
            self.announce(f"{model.__name__}: default experiment in FMPy, {runtime} runtime")
            try:
                cosimulate(self.fmus[model][runtime], stop_time=length, step=step)
            except ModelError as error:
                raise ModelError(f"with its inputs at their start values, the model fails: {error}") from None
        runtimes = " and ".join(self.runnable)
        self.result.notes.append(f"{model.__name__} is valid, and ran {length:g} s in FMPy ({runtimes}).")
