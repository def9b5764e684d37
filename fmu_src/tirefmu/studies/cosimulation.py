"""`cosimulate`: run built FMUs in FMPy, from tables or a controller, and get named arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.variables import Count, Declaration, Parameter
from tirefmu.files.own_models import values_of
from tirefmu.files.parameter_keys import Keys
from tirefmu.files.parameters import Settings
from tirefmu.slaves.catalog import MODELS
from tirefmu.studies.fmu import Array, Fmu
from tirefmu.studies.systems import MASTERS, SingleFmu, System, VehicleOnTires, axles_of

Controller: TypeAlias = Callable[[float, dict[str, float]], Mapping[str, float] | None]
Parameters: TypeAlias = str | Path | Mapping[str, Any]

MOST_STEPS = 10_000_000


def cosimulate(
    fmu: str | Path,
    tire: str | Path | None = None,
    *,
    stop_time: float,
    step: float | Sequence[float] = 0.01,
    inputs: Mapping[str, Any] | None = None,
    controller: Controller | None = None,
    parameters: Parameters | Sequence[Parameters] = (),
    master: str = "jacobi",
) -> dict[str, Array]:
    """Run a Car (or any one FMU), or a Vehicle with a `tire` at each wheel, from time 0 to `stop_time`.

    Both take Car's names for their inputs and outputs. Inputs are held over each step.

    Args:
        step: The communication step, or a sequence of steps to take in turn.
        inputs: For each name a number, a function of time, or a column to interpolate over the column `"time"`.
        controller: Called before each step with the time and the outputs. The inputs that it returns override
            `inputs`, and hold until it changes them.
        parameters: A vehicle file, a preset or a table of that form; or a list of them, of which later ones win.
        master: `"jacobi"`, or `"gauss_seidel"` to step the tires before the body.

    Returns:
        `"time"`, every output, and every input as it was set for the step that starts at that time.
    """
    if master not in MASTERS:
        raise unknown_name(master, "a master", MASTERS)
    times = _communication_points(stop_time, step)
    with ExitStack() as cleanup:
        body = Fmu(fmu, cleanup)
        fmus = [body] if tire is None else [body, Fmu(tire, cleanup)]
        settings = settings_from(parameters, axles_of(body), _own_variables(fmus))
        system: System = SingleFmu(body, settings) if tire is None else VehicleOnTires(body, fmus[1], settings, master)
        applied = _input_table(system, {} if inputs is None else dict(inputs), times)
        results = _run(system, times.tolist(), applied, controller)
    return {
        "time": times,
        **dict(zip(system.outputs, results.T, strict=True)),
        **dict(zip(system.inputs, applied.T, strict=True)),
    }


def _run(system: System, times: list[float], applied: Array, controller: Controller | None) -> Array:
    columns = {name: column for column, name in enumerate(system.inputs)}
    commands: dict[int, float] = {}
    results = np.empty((len(times), len(system.outputs)))
    results[0] = system.initialize(applied[0])
    for k, time in enumerate(times):
        row = applied[k]
        if controller and k + 1 < len(times):
            outputs = dict(zip(system.outputs, results[k].tolist(), strict=True))
            for name, value in (controller(time, outputs) or {}).items():
                if name not in columns:
                    raise unknown_name(name, "an input", columns)
                commands[columns[name]] = value
        for column, value in commands.items():
            row[column] = value
        if k + 1 < len(times):
            results[k + 1] = system.step(time, times[k + 1] - time, row)
    return results


def _communication_points(stop_time: float, step: float | Sequence[float]) -> Array:
    steps = np.atleast_1d(np.asarray(step, dtype=float))
    if not (steps.size and np.all(np.isfinite(steps) & (steps > 0)) and 0 < stop_time < math.inf):
        raise ModelError(f"stop_time = {stop_time} and step = {step} must be finite and above 0")
    rounds = math.ceil(min(stop_time / steps.sum(), MOST_STEPS + 1))
    if rounds * steps.size > MOST_STEPS:
        raise ModelError(f"stop_time = {stop_time:g} takes more than {MOST_STEPS:,} steps")
    starts = (np.arange(rounds)[:, None] * steps.sum() + (np.cumsum(steps) - steps)).ravel()
    # Rounding puts 3 × 0.1 on 0.3, where a table's jump is.
    return np.append(starts[starts < stop_time - 1e-6 * min(steps.min(), stop_time)].round(12), stop_time)


def _own_variables(fmus: Sequence[Fmu]) -> dict[str, Declaration]:
    """What can be set in users' own models, other than the keys of vehicle files."""
    keys, found = Keys().all, {}
    for fmu in (fmu for fmu in fmus if fmu.description.modelName not in MODELS):
        is_tire_or_vehicle = "hub_force" in fmu.variables or axles_of(fmu) > 0
        for name in fmu.names("parameter", "input"):
            key = name.rpartition(".")[2].partition("[")[0]
            if not (is_tire_or_vehicle and key in keys):
                variable = fmu.variables[name]
                found[name] = Count(name) if variable.type == "Integer" else Parameter(variable.unit or "1", name)
    return dict(found)


def settings_from(
    parameters: Parameters | Sequence[Parameters], axles: int, own: Mapping[str, Declaration] | None = None
) -> Settings:
    settings = Settings()
    for layer in [parameters] if isinstance(parameters, str | Path | Mapping) else parameters:
        if isinstance(layer, Mapping):
            direct = {name: values_of(name, value, own or {}) for name, value in layer.items()}
            settings.add({name: value for name, value in layer.items() if not direct[name]})
            settings.values |= {name: number for values in direct.values() for name, number in values.items()}
        else:
            settings.add_vehicle(layer)
    if axles:
        settings.add({"axles": axles})
    return settings


def _input_table(system: System, inputs: dict[str, Any], times: Array) -> Array:
    table = np.tile(list(system.inputs.values()), (len(times), 1))
    sampled_at = np.asarray(inputs.pop("time", []), dtype=float)
    if not np.all(np.isfinite(sampled_at)) or np.any(np.diff(sampled_at) < 0):
        raise ModelError("the column 'time' must be finite, and must not run backward")
    columns = dict(zip(system.inputs, table.T, strict=True))
    for name, signal in inputs.items():
        if name not in columns:
            raise unknown_name(name, "an input", columns)
        if callable(signal):
            columns[name][:] = [signal(time) for time in times.tolist()]
        elif np.ndim(signal) == 0:
            columns[name][:] = signal
        elif np.shape(signal) == sampled_at.shape and sampled_at.size:
            columns[name][:] = np.interp(times, sampled_at, signal)
        else:
            raise ModelError(f"the column {name!r} has {np.size(signal)} values, and 'time' has {sampled_at.size}")
    return table
