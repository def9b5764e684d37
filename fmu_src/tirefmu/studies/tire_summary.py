"""A tire's main figures, and what is implausible about it. All are read off its forces, so any law will do."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tirefmu.files.tire_data import TireData

SLIPS = np.linspace(0, 1, 2001)
SLIP_ANGLES = np.radians(np.linspace(0, 45, 2251))
_STEP = 1e-4


def stiffnesses(tire: TireData, load: Any) -> tuple[Any, Any]:
    """The slopes at zero slip of Fx, and of -Fy against the slip angle in radians. Both should be positive."""
    return (
        (tire.forces(load, _STEP, 0).Fx - tire.forces(load, -_STEP, 0).Fx) / (2 * _STEP),
        (tire.forces(load, 0, -_STEP).Fy - tire.forces(load, 0, _STEP).Fy) / (2 * _STEP),
    )


def peak_frictions(tire: TireData, load: Any) -> tuple[Any, Any]:
    """Longitudinal and lateral, each as the mean of both directions."""
    loads = np.asarray(load)[..., None]
    Fx = tire.forces(loads, np.r_[-SLIPS[::5], SLIPS[::5]], 0).Fx
    Fy = tire.forces(loads, 0, np.r_[-SLIP_ANGLES[::5], SLIP_ANGLES[::5]]).Fy
    return np.ptp(Fx, axis=-1) / (2 * load), np.ptp(Fy, axis=-1) / (2 * load)


def _trail(tire: TireData, load: float) -> float:
    forces = tire.forces(load, 0, [-_STEP, _STEP])
    return float(-np.diff(forces.Mz)[0] / (np.diff(forces.Fy)[0] or 1)) + 0


def figures(tire: TireData, load: float) -> dict[str, str]:
    def peak(forces: Any, slips: Any, unit: str) -> str:
        index = np.argmax(forces >= np.max(forces) - 1e-9 * load)
        return f"{forces[index] / load + 0:.3f}" + (f" at {slips[index]:.1f}{unit}" if index < len(slips) - 1 else "")

    slip_stiffness, cornering_stiffness = stiffnesses(tire, load)
    rolling, cambered = tire.forces(load, 0, 0), tire.forces(load, 0, 0, [-_STEP, _STEP])
    return {
        "law": tire.description,
        "load": f"{load:.0f} N",
        "pressure": f"{tire.nominal_pressure / 1e3:.0f} kPa",
        "peak friction, driving": peak(tire.forces(load, SLIPS, 0).Fx, 100 * SLIPS, " %"),
        "peak friction, braking": peak(-tire.forces(load, -SLIPS, 0).Fx, 100 * SLIPS, " %"),
        "peak friction, angle > 0": peak(-tire.forces(load, 0, SLIP_ANGLES).Fy, np.degrees(SLIP_ANGLES), "°"),
        "peak friction, angle < 0": peak(tire.forces(load, 0, -SLIP_ANGLES).Fy, np.degrees(SLIP_ANGLES), "°"),
        "friction, locked": f"{0 - tire.forces(load, -1, 0).Fx / load:.3f}",
        "slip stiffness": f"{slip_stiffness / 100:.0f} N/%",
        "cornering stiffness": f"{np.radians(cornering_stiffness):.0f} N/°",
        "camber stiffness": f"{np.radians(0 - np.diff(cambered.Fy)[0] / (2 * _STEP)):.0f} N/°",
        "pneumatic trail": f"{1e3 * _trail(tire, load):.1f} mm",
        "rolling radius": f"{1e3 * rolling.Re:.1f} mm",
        "rolling resistance, My": f"{0 - rolling.My / (load * rolling.Re):.4f}",
    }


def doubts(tire: TireData) -> list[str]:
    """What no real tire does, each with the first of a few loads at which this one does it."""
    found: dict[str, str] = {}
    for load in tire.nominal_load * np.array([1, 0.5, 1.5, 0.25, 2]):
        for topic, problem in _doubts_at(tire, load):
            found.setdefault(topic, f"At {load:.0f} N, {topic} {problem}.")
    return list(found.values())


def _doubts_at(tire: TireData, load: float) -> Iterator[tuple[str, str]]:
    slips, angles = np.r_[-SLIPS[::50], SLIPS[::50]][:, None], np.r_[-SLIP_ANGLES[::50], SLIP_ANGLES[::50]]
    grid, rolling = tire.forces(load, slips, angles), tire.forces(load, 0, 0)
    if not all(np.isfinite(values).all() for values in grid):
        yield "a force or moment", "is not finite"
        return
    frictions = peak_frictions(tire, load)
    sliding = tire.forces(load, [-1, 1], 0).Fx * [-1, 1], tire.forces(load, 0, [-0.7, 0.7]).Fy * [1, -1]
    for axis, (name, offset) in enumerate((("longitudinal", rolling.Fx), ("lateral", rolling.Fy))):
        if not 0.3 <= frictions[axis] <= 3.5:
            yield f"the {name} peak friction", f"is {frictions[axis]:.2f}, outside 0.3 to 3.5"
        if (stiffness := stiffnesses(tire, load)[axis] / load) < 1:
            yield f"the {name} stiffness", f"is {stiffness:.2g} times the load, and should be well above 1"
        if sliding[axis].min() < 0:
            yield f"the {name} force", "changes sign at large slip, and aids the sliding"
        if abs(offset) > 0.15 * load * frictions[axis]:
            yield f"the {name} force without slip", f"is {offset:.0f} N"
    if min(frictions) > 0 and (reach := np.hypot(grid.Fx / frictions[0], grid.Fy / frictions[1]).max() / load) > 1.3:
        yield "the combined force", f"reaches {reach:.2f} times the adhesion ellipse"
    if not -1e-3 <= (trail := _trail(tire, load)) <= 0.5 * rolling.Re:
        yield "the pneumatic trail", f"is {1e3 * trail:.0f} mm"
    if not 0 <= (resistance := 0 - rolling.My / (load * rolling.Re)) <= 0.1:
        yield "the rolling resistance", f"is {resistance:.3f} times the load"
    if not 0.05 <= rolling.Re <= 2.5:
        yield "the rolling radius", f"is {rolling.Re:.3g} m"
