"""`linearize`: a model's state-space matrices at a trimmed point, from the exact derivatives of its equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any

import casadi
import numpy as np

from tirefmu.core.dependencies import kernels_of
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import Layout, Variable, layout_of, unknown_name
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Output
from tirefmu.slaves.vehicle import Vehicle
from tirefmu.studies.cosimulation import Parameters, settings_from
from tirefmu.studies.fmu import Array
from tirefmu.studies.trim import Point, trimmed

NUDGE = 0.01
"""Slopes are taken this share of each state's tolerance off the point: at slip = 0, sign(slip) f(|slip|) shows none."""

_CLASSES: dict[tuple[object, ...], type[Slave]] = {}


@dataclass(frozen=True)
class LinearModel:
    """dx/dt = A x + B u and y = C x + D u, where x, u and y are departures from `point`, in SI units."""

    A: Array
    B: Array
    C: Array
    D: Array
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    point: dict[str, float]
    """Every input, output and state there, and each state's rate, as `der(speed)`."""


def linearize(
    model: type[Slave],
    speed: float | None = None,
    *,
    inputs: Mapping[str, float] | None = None,
    trim: str | Sequence[str] = (),
    parameters: Parameters | Sequence[Parameters] = (),
) -> LinearModel:
    """Linearize `model`, such as `Car`, once its wheels and loads have settled.

    Args:
        speed: Of the body, or of a lone tire's hub, in m/s. By default, the model's start value.
        inputs: By name. The others keep their start values.
        trim: An input to adjust until the speed is steady, or several, which then change by equal amounts.
            Without it the body may be gaining or losing speed.
        parameters: As for `cosimulate`.
    """
    if not (isinstance(model, type) and issubclass(model, Slave)):
        raise ModelError(f"linearize takes a model's class, such as tirefmu.Car, and not {model!r}")
    instance = _instance(model, parameters)
    layout = layout_of(type(instance))
    input_names = [variable.name for variable in layout.inputs]
    trimming = [trim] if isinstance(trim, str) else list(dict.fromkeys(trim))
    for name in (*(inputs or {}), *trimming):
        if name not in input_names:
            raise unknown_name(name, f"an input of {model.__name__}", input_names)
    for name, value in {**(inputs or {}), **_speed_setting(layout, speed)}.items():
        instance[name] = value
    instance.verify()

    start = np.array([instance[name] for name in layout.variables], dtype=float)
    equations = _Equations(layout, start)
    body = layout.variables["speed"] if issubclass(model, Vehicle) else None
    if trimming and not body:
        raise ModelError(f"trim holds a vehicle's speed steady, and {model.__name__} has none")
    settling = [state for state in equations.feeding_back() if state != body]
    point = trimmed(equations.at, start, settling, body, [layout.variables[name] for name in trimming])
    for name in trimming:
        variable = layout.variables[name]
        if not variable.declaration.allows(point.values[variable.slot]):
            raise ModelError(f"at a steady speed, {variable.refusal(point.values[variable.slot])}")

    x, u, y = ([variable.slot for variable in kind] for kind in (equations.states, layout.inputs, layout.outputs))
    nudged = point.values.copy()
    nudged[x] += [NUDGE * state.declaration.within for state in equations.states]
    slopes = equations.at(nudged)
    rates = [layout.variables[f"der({state.name})"].slot for state in equations.states]
    shown = sorted([*u, *y, *rates, *x])
    return LinearModel(
        A=slopes.rate_jacobian[np.ix_(x, x)],
        B=slopes.rate_jacobian[np.ix_(x, u)],
        C=slopes.jacobian[np.ix_(y, x)],
        D=slopes.jacobian[np.ix_(y, u)],
        states=[state.name for state in equations.states],
        inputs=input_names,
        outputs=[variable.name for variable in layout.outputs],
        point={layout.public[slot].name: float(point.values[slot]) for slot in shown},
    )


def _instance(model: type[Slave], parameters: Parameters | Sequence[Parameters]) -> Slave:
    """Models that differ only in their values share a class, which is then traced once."""
    axles = getattr(model, "axles", Vehicle.axles)
    own = settings_from(parameters, 0 if axles == Vehicle.axles else axles).configure(model) if parameters else model
    layout = layout_of(own)
    instance = _CLASSES.setdefault((model, *layout.variables), own)()
    for variable in layout.settable:
        instance[variable.name] = variable.start
    return instance


def _speed_setting(layout: Layout, speed: float | None) -> dict[str, float]:
    if speed is None:
        return {}
    for name in ("initial_velocity", "hub_velocity"):
        if name in layout.variables:
            return {name: speed}
    raise ModelError(f"{layout.model.__name__} is neither a vehicle nor a tire, so it takes no speed")


@lru_cache(maxsize=8)
def _values_and_slopes(layout: Layout) -> tuple[list[int], Any]:
    """The slots of the outputs and rates; and a function for those, and for their Jacobian by inputs and states."""
    kernels = kernels_of(layout)
    computed = kernels.equations.values(Output) | kernels.derivatives.updates
    array, stacked = kernels.tracer.array, casadi.densify(casadi.vertcat(casadi.SX(0, 1), *computed.values()))
    knowns = array[[variable.slot for variable in layout.inputs + layout.states]]
    # Forward mode, unlike reverse, keeps NaN inside the branches that are not taken.
    slopes = casadi.jacobian(stacked, knowns, {"allow_reverse": False})
    return list(computed), casadi.Function("equations", [array], [stacked, slopes])


class _Equations:
    """A model's equations and their derivatives, with the parameters and memory that `start` holds."""

    def __init__(self, layout: Layout, start: Array) -> None:
        kernels = kernels_of(layout)
        self._layout, self._symbols = layout, kernels.symbols
        fixed = [variable.slot for variable in layout.parameters + layout.memory]
        rates = casadi.substitute(
            casadi.vertcat(casadi.SX(0, 1), *kernels.derivatives.updates.values()),
            kernels.tracer.array[fixed],
            casadi.SX(start[fixed]),
        )
        # A state is inactive if it stays at its start, whatever the inputs and the other states do.
        self.states = [
            state
            for row, state in enumerate(layout.states)
            if not casadi.substitute(rates[row], self._symbols[state.slot], casadi.SX(start[state.slot])).is_zero()
        ]
        self._rates = rates
        self._computed, self._function = _values_and_slopes(layout)
        self._knowns = [variable.slot for variable in layout.inputs + layout.states]
        self._inactive = [state.slot for state in layout.states if state not in self.states]

    def feeding_back(self) -> list[Variable]:
        """Without states such as position and heading, which only add up what the others do, and never settle."""
        states, count = self.states, None
        while len(states) != count:
            rates, count = self._rates[[self._layout.states.index(state) for state in states]], len(states)
            symbols = casadi.vertcat(casadi.SX(0, 1), *(self._symbols[state.slot] for state in states))
            states = list(compress(states, casadi.which_depends(rates, symbols, 1, False))) if states else []
        return states

    def at(self, values: Array) -> Point:
        computed, slopes = self._function(values.tolist())
        values, jacobian = values.copy(), np.zeros((len(values), len(values)))
        values[self._computed] = computed.nonzeros()
        jacobian[np.ix_(self._computed, self._knowns)] = slopes.full()
        jacobian[:, self._inactive] = 0
        is_finite = np.isfinite(values) & np.isfinite(jacobian).all(axis=1)
        for variable in self._layout.public:
            if not is_finite[variable.slot]:
                raise ModelError(f"{variable.name} has no finite value or slope at this speed and these inputs")
        # Each derivative's slot is this far before its state's.
        shift = len(self._layout.states)
        return Point(values, jacobian, np.roll(values, shift), np.roll(jacobian, shift, axis=0))
