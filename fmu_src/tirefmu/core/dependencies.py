"""What each output and derivative depends on directly, read off the traced equations."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import casadi

from tirefmu.core.kernels import Kernels
from tirefmu.core.layout import Layout, Variable
from tirefmu.core.linear import Row
from tirefmu.core.tracing import Tracer
from tirefmu.core.variables import Output


class Dependencies(NamedTuple):
    """From the slot of each unknown to the slots that it depends on."""

    outputs: dict[int, list[int]]
    derivatives: dict[int, list[int]]
    initial: dict[int, list[int]]


@lru_cache(maxsize=8)
def kernels_of(layout: Layout) -> Kernels:
    """The kernels for any choices that a host may make."""
    return Kernels(Tracer(layout))


def dependencies(layout: Layout) -> Dependencies:
    kernels = kernels_of(layout)
    outputs, derivatives, start = kernels.equations.values(Output), kernels.derivatives.updates, kernels.start.updates

    def on(knowns: Iterable[Variable], unknowns: Row) -> dict[int, list[int]]:
        slots = [variable.slot for variable in knowns]
        stacked = casadi.vertcat(casadi.SX(0, 1), *unknowns.values())
        pattern = casadi.jacobian_sparsity(
            stacked, casadi.vertcat(casadi.SX(0, 1), *(kernels.symbols[s] for s in slots))
        )
        found: dict[int, list[int]] = {slot: [] for slot in unknowns}
        rows = list(found.values())
        for row, column in zip(*pattern.get_triplet(), strict=True):
            rows[row].append(slots[column])
        return found

    unknowns = outputs | derivatives | {state.slot: kernels.symbols[state.slot] for state in layout.states}
    at_start = casadi.substitute(
        list(unknowns.values()), [kernels.symbols[slot] for slot in start], [casadi.SX(x) for x in start.values()]
    )
    running = layout.inputs + layout.states
    return Dependencies(
        on(running, outputs), on(running, derivatives), on(layout.settable, dict(zip(unknowns, at_start, strict=True)))
    )
