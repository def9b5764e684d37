"""A whole build: pack, validate and prove in a scratch folder, and only then replace the earlier FMUs."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fmpy.validation import validate_fmu

from tirefmu.core.compiler import host_target
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.python import write_python_fmu
from tirefmu.files.parameters import Settings
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import Vehicle
from tirefmu.studies.proof import Check, LaunchAndStop

RUNTIME_FOLDERS = {"native": "", "python": "python"}
PYTHONFMU_TARGETS = ("x86_64-linux", "x86_64-windows")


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


def build(
    models: Sequence[type[Slave]], settings: Settings, out: Path, platform: str, announce: Callable[[str], None]
) -> Build:
    configured = [settings.configure(model) for model in models]
    for model in configured:
        model().verify()
    if {Tire, Vehicle} & set(models):
        for axle in range(1, settings.axles + 1):
            settings.configure(Tire, axle)().verify()
    result = Build()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".building-") as temporary:
        scratch = Path(temporary)
        packed = [path for model in configured for path in _pack(model, scratch, platform, announce)]
        _prove(result, [model.__name__ for model in models], settings, scratch, announce)
        if result.passed:
            result.files = [out / path.relative_to(scratch) for path in packed]
            for folder in {path.parent for path in result.files}:
                folder.mkdir(exist_ok=True)
            for path, final in zip(packed, result.files, strict=True):
                path.replace(final)
    if Tire in models and len({str(settings.configure(Tire, j + 1).start_values) for j in range(settings.axles)}) > 1:
        result.notes.append("The axles' tires differ. Tire.fmu starts with axle 1's; set the others' in the host.")
    return result


def _pack(model: type[Slave], folder: Path, platform: str, announce: Callable[[str], None]) -> list[Path]:
    name, targets = model.__name__, targets_for(platform)
    announce(f"{name}: compiling for {', '.join(targets)}")
    native = write_native_fmu(model, folder / f"{name}.fmu", targets)
    announce(f"{name}: packing with pythonfmu, and validating")
    python = write_python_fmu(model, folder / RUNTIME_FOLDERS["python"] / f"{name}.fmu")
    for path in (native, python):
        if problems := validate_fmu(str(path)):
            raise ModelError(f"FMPy finds {path.relative_to(folder)} invalid: {' '.join(problems)}")
    return [native, python]


def _prove(result: Build, names: list[str], settings: Settings, folder: Path, announce: Callable[[str], None]) -> None:
    systems = {"Car": ["Car"]} if "Car" in names else {}
    if {"Tire", "Vehicle"} & set(names):
        systems = {"Vehicle + Tires": ["Vehicle", "Tire"]} | systems
        for partner in (Tire, Vehicle):
            if partner.__name__ not in names:
                _pack(settings.configure(partner), folder, "host", announce)
    if not systems:
        return
    scenario = LaunchAndStop(settings)
    runtimes = dict(RUNTIME_FOLDERS)
    if host_target() not in PYTHONFMU_TARGETS:
        del runtimes["python"]
        result.notes.append("pythonfmu has no binary for this machine, so its FMUs were validated but not run.")
    for system, parts in systems.items():
        for runtime, subfolder in runtimes.items():
            announce(f"{system}: launch and stop in FMPy, {runtime} runtime")
            result.checks[system, runtime] = scenario.checks(*(folder / subfolder / f"{part}.fmu" for part in parts))
