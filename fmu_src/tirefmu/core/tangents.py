"""Directional derivatives of a model's equations."""

import copy

import casadi

from tirefmu.core.kernel import Kernel, Use
from tirefmu.core.kernels import Kernels
from tirefmu.core.linear import Row
from tirefmu.core.tracing import Tracer
from tirefmu.core.variables import Output


def with_tangents(kernels: Kernels) -> tuple[Tracer, dict[str, Kernel]]:
    """A tracer whose array is twice as long, with each number's tangent in the second half, and two kernels on it.

    `start_tangents` gives the tangents of the states' first values from those of the inputs. `tangents` gives those
    of the outputs and derivatives from those of the inputs and states.
    """
    layout, tracer = kernels.layout, copy.copy(kernels.tracer)
    half = len(layout.variables)
    tracer.symbols = [*tracer.symbols, *casadi.vertsplit(casadi.SX.sym("dv", half))]
    tracer.array = casadi.vertcat(*tracer.symbols)

    def forward(unknowns: Row, knowns: list[int], use: Use = Use.PLAIN) -> Kernel:
        values, seeds = ([tracer.symbols[offset + slot] for slot in knowns] for offset in (0, half))
        stacked = (casadi.vertcat(casadi.SX(0, 1), *column) for column in (unknowns.values(), values, seeds))
        f, x, dx = stacked
        df = casadi.densify(casadi.forward([f], [x], [[dx]])[0][0])
        return Kernel({half + slot: df[row] for row, slot in enumerate(unknowns)}, use=use)

    inputs, states = ([variable.slot for variable in kind] for kind in (layout.inputs, layout.states))
    return tracer, {
        "start_tangents": forward({slot: kernels.start.updates[slot] for slot in states}, inputs, Use.ONCE),
        "tangents": forward(kernels.equations.values(Output) | kernels.derivatives.updates, inputs + states),
    }
