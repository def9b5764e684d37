"""What a set of measurements covers, and so which coefficients it can speak for."""

import numpy as np
from numpy.typing import NDArray

from tirefmu.files.rig import Channels
from tirefmu.files.tir import MagicFormulaTire
from tirefmu.studies.fitting.stages import Stage, Term

SMALL_SLIP = 0.01
"""Below this, a slip or slip angle counts as none."""
_FEWEST_POINTS = 8


def at_rows(data: Channels, rows: NDArray[np.bool_ | np.int64]) -> Channels:
    return {name: values[rows] for name, values in data.items()}


def sample(data: Channels, count: int) -> Channels:
    size = len(data["Fz"])
    return at_rows(data, np.random.default_rng(0).choice(size, count, replace=False)) if size > count else data


def near_zero(data: Channels, slip: str | None) -> Channels:
    """The points without that slip or, where they are few, the tenth that has least of it."""
    if slip is None:
        return data
    size = np.abs(data[slip])
    return at_rows(data, size <= max(SMALL_SLIP, np.quantile(size, 0.1)))


def levels(values: NDArray[np.float64], gap: float) -> list[float]:
    """Values that lie at least `gap` apart. A rig's jitter and a few strays make no level."""
    found: list[float] = []
    for value in np.quantile(values, np.linspace(0.01, 0.99, 50), method="nearest"):
        if not found or value >= found[-1] + gap:
            found.append(value)
    return found


def level_gaps(data: Channels, tire: MagicFormulaTire) -> dict[str, float]:
    """By condition: the least difference that tells more than a rig's jitter."""
    return {"Fz": 0.2 * np.median(data["Fz"]), "camber": np.radians(0.7), "pressure": 0.07 * tire.nominal_pressure}


def _swept_points(stage: Stage, data: Channels) -> Channels:
    return at_rows(data, np.all([np.abs(data[slip]) > SMALL_SLIP for slip in stage.swept], axis=0))


def is_covered(stage: Stage, data: Channels) -> bool:
    swept = _swept_points(stage, data)
    if len(swept["Fz"]) < max(_FEWEST_POINTS, 0.005 * len(data["Fz"])):
        return False
    return stage.combined or len(levels(swept[stage.swept[0]], SMALL_SLIP)) >= 2


def supported_terms(stage: Stage, data: Channels, tire: MagicFormulaTire) -> dict[str, Term]:
    swept = _swept_points(stage, data)
    loads, cambers, pressures = (len(levels(swept[name], gap)) for name, gap in level_gaps(swept, tire).items())
    return {
        name: term
        for name, term in stage.terms.items()
        if term.loads <= loads and term.cambers <= cambers and term.pressures <= pressures
    }
