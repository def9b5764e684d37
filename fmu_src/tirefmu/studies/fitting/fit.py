"""The staged fit. For each force or moment: the pure slip, then the combined slip, then both together on all points."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.extras import needing_extra
from tirefmu.files import tir_keys
from tirefmu.files.rig import Channels
from tirefmu.files.tir import MagicFormulaTire, default_tire
from tirefmu.physics.magic_formula import steady_state
from tirefmu.physics.maths import Value
from tirefmu.studies.fitting.coverage import at_rows, is_covered, near_zero, sample, supported_terms
from tirefmu.studies.fitting.least_squares import Array, Problem, Unknowns
from tirefmu.studies.fitting.stages import COMBINED_FX, COMBINED_FY, MX_SHAPES, STAGES, Stage, Term

with needing_extra("fit"):
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

Plan: TypeAlias = dict[Stage, dict[str, Term]]

CONDITIONS = ("Fz", "slip", "slip_angle", "camber", "pressure")
# Minima are sought on a few points, and only the best is refined on many.
_SEARCH_POINTS, _JOINT_POINTS, _FINAL_POINTS = 800, 2500, 50_000
_SEARCH_NOISE, _LEAST_NOISE = 0.007, 0.001  # of the peak


@dataclass(frozen=True)
class Fit:
    tire: MagicFormulaTire
    data: Channels
    fitted: Mapping[str, tuple[str, ...]]
    """By stage: the coefficients that come from the data."""
    kept: Mapping[str, tuple[str, ...]]
    """By stage: those that the data cannot identify."""
    notes: tuple[str, ...]

    @property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys(stage.output for stage in STAGES if self.fitted[stage.title]))

    def predicted(self, output: str, points: Mapping[str, Value]) -> Array:
        return np.asarray(getattr(self.tire.forces(**{name: points[name] for name in CONDITIONS}), output))


def fit_tire(
    data: Channels,
    base: MagicFormulaTire | None = None,
    *,
    radius: float | None = None,
    version: str = "6.1",
    progress: Callable[[str, float], None] = lambda task, share_done: None,
) -> Fit:
    """Fit the Magic Formula to measurements in SI units and ISO axes, which have the channels of files/rig.py.

    The result has the version of `base` or, without one, `version`: "5.2" or "6.1".
    """
    if not len(data["Fz"]):
        raise ModelError("there are no rows to fit")
    tire, notes = _starting_tire(data, base, radius)
    if base is None and version == "5.2":
        tire = tire.replace(FITTYP=6, **{name: tir_keys.NEUTRAL[name] for name in tir_keys.ONLY_6})
    data = data | {"pressure": np.nan_to_num(data.get("pressure", np.nan * data["Fz"]), nan=tire.nominal_pressure)}
    is_6 = tire.coefficients["FITTYP"] >= 61
    unused = tir_keys.ONLY_5 if is_6 else tir_keys.ONLY_6 | tir_keys.PRESSURE_TERMS

    measured = {s.output: at_rows(data, np.isfinite(data[s.output])) for s in STAGES if s.output in data}
    plan = _plan(measured, tire, unused, has_base=base is not None)
    tire, filled = _with_gaps_filled(tire, plan)
    if base is not None and filled:
        notes.append(f"The base lacks these, so they start from the defaults: {', '.join(filled)}.")

    found: set[str] = set()
    for output, group in groupby(plan, lambda stage: stage.output):
        stages = {stage: plan[stage] for stage in group}
        progress(f"Fitting {output}", list(plan).index(next(iter(stages))) / len(plan))
        with threadpool_limits(1):  # on matrices this small, threads mostly wait for each other
            values = _fit_output(tire, stages, measured[output])
        tire = tire.replace(**values)
        found |= values.keys()
    progress("Fitted", 1.0)
    fitted = {stage.title: tuple(name for name in stage.terms if name in found) for stage in STAGES}
    kept = {stage.title: tuple(sorted(stage.terms.keys() - found - unused)) for stage in STAGES}
    return Fit(tire, data, fitted, kept, tuple(notes))


def _plan(measured: Mapping[str, Channels], tire: MagicFormulaTire, unused: frozenset[str], has_base: bool) -> Plan:
    """The stages that the data covers, each with the terms that it has enough levels for."""
    plan: Plan = {}
    for stage in STAGES:
        # Without the right pure curve, the coefficients of combined slip would only make up for its errors.
        has_basis = not stage.combined or has_base or any(other.output == stage.output for other in plan)
        if stage.output in measured and has_basis and is_covered(stage, measured[stage.output]):
            terms = supported_terms(stage, measured[stage.output], tire)
            plan[stage] = {name: term for name, term in terms.items() if name not in unused}
    if not plan:
        raise ModelError("the data sweeps neither the slip nor the slip angle, or has too few rows to fit")
    return plan


def _with_gaps_filled(tire: MagicFormulaTire, plan: Plan) -> tuple[MagicFormulaTire, list[str]]:
    """A tire may lack a whole curve, or the R coefficients. Those that the plan needs come from the generic one."""
    generic = {**default_tire().coefficients, **MX_SHAPES}
    never_zero = {name for terms in plan.values() for name, term in terms.items() if term.lowest * term.highest > 0}
    lacking = {name for name in never_zero if not tire.coefficients[name]}
    if tire.coefficients["FE_METHOD"] and (COMBINED_FX in plan or COMBINED_FY in plan):
        lacking |= {"FE_METHOD", *COMBINED_FX.terms, *COMBINED_FY.terms}
    return tire.replace(**{name: generic[name] for name in lacking}), sorted(lacking)


def _starting_tire(
    data: Channels, base: MagicFormulaTire | None, radius: float | None
) -> tuple[MagicFormulaTire, list[str]]:
    """The base, or the generic tire at the size, load, pressure and speed of the measured one."""
    if base is not None:
        return base.replace(UNLOADED_RADIUS=radius) if radius else base, []
    tire = default_tire()
    generic = tire.coefficients
    values = {"FNOMIN": _rounded(np.mean(np.quantile(data["Fz"], [0.02, 0.98])))}
    for channel, names in (("pressure", ("NOMPRES", "INFLPRES")), ("velocity", ("LONGVL",))):
        if np.any(np.abs(data.get(channel, 0.0)) > 0):
            values |= dict.fromkeys(names, _rounded(np.nanmedian(np.abs(data[channel]))) or generic[names[0]])

    # Radii grow with about the fourth root of the load, from karts to trucks. The relative deflection stays.
    load = values["FNOMIN"] / generic["FNOMIN"]
    values["UNLOADED_RADIUS"] = generic["UNLOADED_RADIUS"] * load**0.25
    values["VERTICAL_STIFFNESS"] = _rounded(generic["VERTICAL_STIFFNESS"] * load**0.75)
    notes = [f"UNLOADED_RADIUS = {values['UNLOADED_RADIUS']:.3g} m suits the load: give the true one with --radius."]
    known = at_rows(data, np.isfinite(data.get("loaded_radius", np.nan * data["Fz"])))
    if len(known["Fz"]) and np.std(known["Fz"]) > 0.1 * values["FNOMIN"]:
        slope, unloaded = np.polyfit(known["Fz"], known["loaded_radius"], 1)
        if slope * values["FNOMIN"] < -1e-4:
            values |= {"UNLOADED_RADIUS": unloaded, "VERTICAL_STIFFNESS": _rounded(-1 / slope)}
            notes = ["UNLOADED_RADIUS and VERTICAL_STIFFNESS come from a line through loaded radius against load."]
    values["UNLOADED_RADIUS"] = radius or _rounded(values["UNLOADED_RADIUS"])
    return tire.replace(**values), [] if radius else notes


def _rounded(value: Value) -> float:
    return float(f"{value:.3g}")


def _fit_output(tire: MagicFormulaTire, stages: Plan, data: Channels) -> dict[str, float]:
    """The values of those coefficients of one force or moment that the data identifies."""
    output = next(iter(stages)).output
    terms = {name: term for group in stages.values() for name, term in group.items()}
    peak = float(np.max(np.abs(data[output])))
    if peak == 0:
        return {}
    prior = dict(tire.coefficients)
    values = dict(prior)

    def problem(free: Mapping[str, Term], points: Channels) -> Problem:
        def model(x: Value, point: Value) -> Value:
            p = SimpleNamespace(**values | {name: x[index] for index, name in enumerate(free)})
            conditions = {name: point[index] for index, name in enumerate(CONDITIONS)}
            return getattr(steady_state(p, velocity=p.LONGVL, **conditions), output)

        conditions = np.column_stack([points[name] for name in CONDITIONS])
        return Problem(model, _unknowns(free, prior), conditions, points[output])

    def current(free: Mapping[str, Term], start: Mapping[str, float] = {}) -> Array:
        return np.array([start.get(name, values[name]) for name in free])

    for stage, free in stages.items():
        search = problem(free, sample(near_zero(data, stage.without), _SEARCH_POINTS))
        starts = [current(free, start) for start in ({}, *stage.starts)]
        best, _ = min((search.solve(x, _SEARCH_NOISE * peak, 25) for x in starts), key=lambda result: result[1])
        values |= dict(zip(free, best, strict=True))

    points = sample(data, _FINAL_POINTS)
    joint, everything = problem(terms, sample(data, _JOINT_POINTS)), problem(terms, points)
    x, _ = joint.solve(current(terms), _SEARCH_NOISE * peak, 40)
    values |= dict(zip(terms, x, strict=True))
    retries = (current(terms, retry) for stage in stages for retry in stage.retries)
    rivals = (joint.solve(start, _SEARCH_NOISE * peak, 20)[0] for start in retries)
    x = min([x, *rivals], key=lambda candidate: np.linalg.norm(everything.errors(candidate)))
    noise = max(float(np.sqrt(np.mean(everything.errors(x) ** 2))), _LEAST_NOISE * peak)
    free = {name: terms[name] for name, known in zip(terms, everything.identified(x, noise), strict=True) if known}
    values = prior | {name: value for name, value in zip(terms, x, strict=True) if name in free}
    if not free:
        return {}
    x, _ = problem(free, points).solve(current(free), noise, 15)
    return dict(zip(free, map(float, x), strict=True))


def _unknowns(terms: Mapping[str, Term], prior: Mapping[str, float]) -> Unknowns:
    centre = np.array([prior[name] for name in terms])
    spread, lowest, highest = np.array([(term.spread, term.lowest, term.highest) for term in terms.values()]).T
    # Some files have a negative peak or slope factor, which gives the same curve. The bounds follow that sign.
    negated = (lowest >= 0) & (centre < 0)
    lowest, highest = np.where(negated, -highest, lowest), np.where(negated, -lowest, highest)
    return Unknowns(centre, spread, np.minimum(lowest, centre), np.maximum(highest, centre))
