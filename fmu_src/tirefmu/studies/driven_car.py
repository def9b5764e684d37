"""The FMU that a study runs: compiled once for a structure, and given all its values at run time."""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import fmpy
import numpy as np

import tirefmu
from tirefmu.core.compiler import cache_folder, host_target
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.files.parameters import Settings
from tirefmu.files.writing import drafting
from tirefmu.studies.cosimulation import Controller, Parameters, settings_from
from tirefmu.studies.fmu import Array, Fmu, Instance

Vehicle: TypeAlias = Settings | Parameters | Sequence[Parameters]
"""A vehicle file, a preset or a table of that form; or a list of them, of which later ones win."""

_SOURCE_FOLDERS = ("physics", "core", "slaves", "export")


class Stopped(ModelError):
    """A run that failed on its way. `run` holds what it had recorded."""

    def __init__(self, message: str, run: dict[str, Array] | None = None) -> None:
        super().__init__(message)
        self.run = run or {}


def settings_of(vehicle: Vehicle) -> Settings:
    return vehicle if isinstance(vehicle, Settings) else settings_from(vehicle, axles=0)


def study_fmu(configured: type[Slave]) -> Path:
    """The native FMU of a model's structure, for this machine. One that is in the cache is found without tracing."""
    key = hashlib.sha256(repr((_package_digest(), _structure(configured))).encode()).hexdigest()
    path = cache_folder() / f"{configured.__name__}-{key[:32]}.fmu"
    if not path.exists():
        from tirefmu.export.native import write_native_fmu  # a study that finds its FMU saves this import

        logging.getLogger(__name__).warning("Compiling %s; later runs find it in the cache.", configured.__name__)
        with drafting(path.parent) as drafts:
            write_native_fmu(configured.extended(start_values={}), drafts / path.name, [host_target()])
    return path


def _structure(model: Any) -> object:
    """All that shapes a model's code: its classes, its sizes, and the same of its parts."""
    classes = [(cls.__module__, cls.__name__, _users_source(cls)) for cls in model.__mro__]
    members = {name: value for cls in reversed(model.__mro__) for name, value in vars(cls).items()}
    sizes = sorted((name, value) for name, value in members.items() if type(value) is int and name[0] != "_")
    parts = sorted((name, _structure(part)) for name, part in getattr(model, "part_models", {}).items())
    return list(dict.fromkeys(classes)), sizes, parts


def _users_source(cls: type) -> bytes:
    is_ours = cls.__module__.partition(".")[0] in ("tirefmu", "pythonfmu", "abc", "builtins")
    return b"" if is_ours else Path(inspect.getfile(cls)).read_bytes()


@cache
def _package_digest() -> str:
    root = Path(tirefmu.__file__).parent
    paths = sorted(path for folder in _SOURCE_FOLDERS for path in (root / folder).rglob("*.*") if path.suffix != ".pyc")
    digest = hashlib.sha256(f"{host_target()} {version('casadi')}".encode())
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def opened(configured: type[Slave]) -> Fmu:
    """It is unpacked in the cache and read once, because that takes longer than most runs."""
    path = study_fmu(configured)
    folder = path.with_suffix("")
    if not folder.exists():
        with suppress(OSError), drafting(path.parent) as drafts:  # another process may be first
            fmpy.extract(path, drafts / folder.name)
    return _read(folder)


@cache
def _read(folder: Path) -> Fmu:
    return Fmu(folder, ExitStack())


@contextmanager
def started(configured: type[Slave], values: Mapping[str, float]) -> Iterator[Instance]:
    """An initialized instance with the model's start values, and `values` over them."""
    with ExitStack() as cleanup:
        instance = opened(configured).instantiate(configured.__name__, {**configured.start_values, **values}, cleanup)
        instance.exit_initialization()
        yield instance


def drive(
    model: type[Slave],
    settings: Settings,
    times: Array,
    inputs: Mapping[str, Array | float],
    outputs: Sequence[str] | None = None,
    controller: Controller | None = None,
    until: Callable[[dict[str, float]], bool] | None = None,
) -> dict[str, Array]:
    """Run a model with one step from each of `times` to the next.

    Args:
        inputs: For an input, a value for each time. For an input or a parameter, one number, over the settings.
        outputs: What to record; by default every output.
        controller: Called before each step with the time and the recorded outputs. It returns inputs to set.
        until: Called after each step with the recorded outputs. True ends the run there.

    Returns:
        `"time"`, and each output at those times.
    """
    columns = {name: np.asarray(column) for name, column in inputs.items() if np.ndim(column)}
    first = {name: float(np.ravel(value)[0]) for name, value in inputs.items()}
    table = np.column_stack([times[:-1], np.diff(times), *(column[:-1] for column in columns.values())])
    with started(settings.configure(model), first) as car:
        names = car.fmu.names("output") if outputs is None else list(outputs)
        read, write, writers = car.reader(names), car.writer(list(columns)), cache(car.writer)
        results = np.empty((len(times), len(names)))
        results[0] = latest = read()
        done = 1

        def recorded() -> dict[str, Array]:
            return {"time": times[:done], **dict(zip(names, results[:done].T, strict=True))}

        for row in table:
            time, step, *values = row.tolist()
            write(values)
            if controller:
                commands = controller(time, dict(zip(names, latest, strict=True))) or {}
                writers(tuple(commands))(list(commands.values()))
            try:
                car.step(time, step)
            except ModelError as error:
                raise Stopped(str(error), recorded()) from None
            results[done] = latest = read()
            done += 1
            if until and until(dict(zip(names, latest, strict=True))):
                break
    return recorded()


def rates(times: Array, values: Array) -> Array:
    """The rate that takes each value to the next, and 0 after the last."""
    return np.append(np.diff(values) / np.diff(times), 0.0)


def overridden_notes(configured: type[Slave], imposed: Iterable[str], by: str) -> list[str]:
    """Of the vehicle's values that a study sets for itself."""
    unused = sorted(configured.start_values.keys() & imposed)
    return [f"The {by} decides these, so the vehicle's values are not used: {', '.join(unused)}."] if unused else []
