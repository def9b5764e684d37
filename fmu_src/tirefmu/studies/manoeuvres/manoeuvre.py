"""What a manoeuvre is: options, a plan of inputs, the figures that it is run for, and the ground that it is run on."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name
from tirefmu.core.units import DISPLAY_UNITS
from tirefmu.core.variables import Choice, Declaration, Parameter
from tirefmu.files.quantities import number_for
from tirefmu.studies.cosimulation import Controller
from tirefmu.studies.driven_car import rates
from tirefmu.studies.fmu import Array

if TYPE_CHECKING:
    from tirefmu.studies.manoeuvres.track_car import TrackCar

Run = dict[str, Array]

G = 9.81  # m/s2
KMH = 1 / 3.6
STEP = 0.01  # s
MOST_STEPS = 500_000
LEAD_IN = 2.0  # s
"""Straight running, in which the driver learns the throttle that holds the speed."""

PEDALS = ("throttle_command", "brake_command", "torque_command")
_OF_FOLLOWING = ("target_acceleration", "speed_response_time")

_FACTORS = {name: factor for name, (_, factor, _) in DISPLAY_UNITS.items()} | {
    "deg/s": math.degrees(1),
    "deg/g": math.degrees(G),
    "mm": 1000.0,
    "mm/s": 1000.0,
}


class Metric(NamedTuple):
    """A figure of the summary."""

    label: str
    value: float | bool
    """In SI units. NaN where the run does not define it."""
    unit: str = ""
    """The unit that it is reported in."""

    @property
    def key(self) -> str:
        unit = self.unit.replace("%", "percent").replace("km/h", "kmh").replace("1/", "/").replace("/", " per ")
        return re.sub(r"\W+", "_", f"{self.label.lower()} {unit}".strip())

    @property
    def reported(self) -> float | bool | None:
        if isinstance(self.value, bool):
            return self.value
        return float(in_unit(self.value, self.unit)) if math.isfinite(self.value) else None


def in_unit(value: Any, unit: str) -> Any:
    """From SI."""
    return value * _FACTORS.get(unit, 1.0)


def as_text(declaration: Declaration, value: float) -> str:
    """As a user would write it."""
    if isinstance(declaration, Choice):
        return next(word for word, number in declaration.numbers.items() if number == value)
    unit = declaration.display or declaration.unit
    return f"{in_unit(value, unit):.10g} {unit}".removesuffix(" 1")


@dataclass(frozen=True)
class Plan:
    """The arguments of `drive`. `inputs` has the first values of those that the controller sets, too."""

    times: Array
    inputs: Mapping[str, Array | float]
    controller: Controller | None = None
    until: Callable[[dict[str, float]], bool] | None = None
    from_vehicle: Sequence[str] = ()
    """Those of `inputs` that follow the vehicle's own value."""

    @property
    def imposed(self) -> set[str]:
        """The variables whose value in the vehicle does not count."""
        imposed = {*self.inputs} - {*self.from_vehicle}
        if "follow_speed" in self.inputs:
            follows = np.asarray(self.inputs["follow_speed"]) > 0.5
            imposed |= {*PEDALS} if follows.all() else set() if follows.any() else {*_OF_FOLLOWING}
        return imposed


@dataclass(frozen=True)
class Ground:
    """What the plots and the replay show of the course."""

    target: Sequence[tuple[float, float]] = ()
    cones: Sequence[tuple[float, float]] = ()
    slippery_side: int = 0
    """The sign of y where the friction is lower."""


class Curve(NamedTuple):
    """A plot that is particular to a manoeuvre. An axis is a label, a unit, and values in SI."""

    x: tuple[str, str, Array]
    y: tuple[str, str, Array]


def option(declaration: Declaration, default: float | None = None) -> Any:
    return field(default=default or declaration.start, metadata={"declaration": declaration})


def optional(declaration: Declaration) -> Any:
    return field(default=None, metadata={"declaration": declaration})


def speed_option(kmh: float, description: str = "Speed") -> Any:
    return option(Parameter("m/s", description, start=kmh * KMH, at_least=0.5, at_most=150.0, display="km/h"))


def steering(description: str, degrees: float = 0.0) -> Parameter:
    return Parameter("rad", description, start=math.radians(degrees), at_least=-19.0, at_most=19.0, display="deg")


def turning_option(description: str) -> Any:
    return option(Choice(description, "left", "right"))


def sign_of(turning: float) -> float:
    """Of y, for the value of a `turning_option`."""
    return 1.0 if turning == 1 else -1.0


@dataclass(frozen=True, kw_only=True)
class Manoeuvre:
    """A subclass declares its options as fields. The first line of its docstring is its help."""

    title: ClassVar[str]
    steps_a_row: ClassVar[int] = 1
    """Figures come from every step. The table keeps one in this many."""

    def __post_init__(self) -> None:
        for name, declaration in self.options().items():
            if getattr(self, name) is not None or getattr(type(self), name) is not None:
                object.__setattr__(self, name, number_for(name, declaration, getattr(self, name)))

    @classmethod
    def options(cls) -> dict[str, Declaration]:
        return {item.name: item.metadata["declaration"] for item in fields(cls) if item.metadata}

    @classmethod
    def option_help(cls) -> dict[str, str]:
        return {
            name: x.description + ("" if (usual := getattr(cls, name)) is None else f" (default: {as_text(x, usual)})")
            for name, x in cls.options().items()
        }

    def varied(self, **options: Any) -> Self:
        for name in options.keys() - self.options().keys():
            raise unknown_name(name, f"an option of {self.title!r}", self.options())
        return replace(self, **options)

    @property
    def outranked(self) -> dict[str, str]:
        """For each option that does not count, the one that is given in its place."""
        return {}

    @property
    def needs_suspension(self) -> bool:
        return False

    def plan(self, car: "TrackCar") -> Plan:
        raise NotImplementedError

    def metrics(self, car: "TrackCar", run: Run) -> list[Metric]:
        """The same ones for every run, even one that stopped early."""
        return []

    def notes(self, car: "TrackCar", run: Run) -> list[str]:
        return []

    def curves(self, car: "TrackCar", run: Run) -> list[Curve]:
        return []

    def ground(self, car: "TrackCar") -> Ground:
        return Ground()


def times_until(end: float, step: float = STEP) -> Array:
    if end > MOST_STEPS * step:
        raise ModelError(f"this run would last {end:.0f} s; the limit is {MOST_STEPS * step:.0f} s")
    return np.arange(math.ceil(end / step - 1e-9) + 1, dtype=np.float64) * step


def from_origin(speed: float) -> dict[str, float]:
    """A course lies at the origin, wherever the vehicle's file would start."""
    still = ("position", "y", "yaw", "lateral_velocity", "yaw_rate")
    return {f"initial_{name}": 0.0 for name in still} | {"initial_velocity": speed, "target_speed": speed}


def along_an_arc(curvature: float = 0.0) -> dict[str, float]:
    """The driver follows a path from the origin."""
    level = dict.fromkeys(("path_x", "path_y", "path_heading", "path_curvature_rate"), 0.0)
    return {"follow_path": 1.0, "path_curvature": curvature, **level}


def steered(times: Array, angles: Array) -> dict[str, Array]:
    return {"steering_command": angles, "steering_command_rate": rates(times, angles)}
