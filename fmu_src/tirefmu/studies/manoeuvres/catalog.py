"""The manoeuvres that can be run by name."""

from pathlib import Path
from typing import Any

from tirefmu.core.layout import unknown_name
from tirefmu.studies.manoeuvres.closed_loop import ConstantRadius, DoubleLaneChange, SplitFriction
from tirefmu.studies.manoeuvres.manoeuvre import Manoeuvre
from tirefmu.studies.manoeuvres.open_loop import SineWithDwell, StepSteer, STurn
from tirefmu.studies.manoeuvres.own_inputs import OwnInputs
from tirefmu.studies.manoeuvres.ride import Bump, RoughRoad

MANOEUVRES: dict[str, type[Manoeuvre]] = {
    "s-turn": STurn,
    "step-steer": StepSteer,
    "constant-radius": ConstantRadius,
    "double-lane-change": DoubleLaneChange,
    "sine-with-dwell": SineWithDwell,
    "split-friction": SplitFriction,
    "bump": Bump,
    "rough-road": RoughRoad,
}


def kind_of(source: Any) -> type[Manoeuvre]:
    """Of a name, or of a table of inputs or its path."""
    if not isinstance(source, str | Path):
        return OwnInputs
    if (name := str(source).lower().replace("_", "-")) in MANOEUVRES:
        return MANOEUVRES[name]
    if not Path(source).is_file():
        raise unknown_name(str(source), f"a file or a manoeuvre ({', '.join(MANOEUVRES)})", MANOEUVRES)
    return OwnInputs


def manoeuvre_from(source: Any, **options: Any) -> Manoeuvre:
    if isinstance(source, Manoeuvre):
        return source.varied(**options)
    kind = kind_of(source)
    return OwnInputs.read(source, **options) if kind is OwnInputs else kind().varied(**options)
