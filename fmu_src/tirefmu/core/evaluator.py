"""Kernels as functions for CasADi's evaluator, which the Python runtime calls on its array of numbers."""

from array import array
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import casadi

from tirefmu.core.kernel import Kernel, Verdict
from tirefmu.core.kernels import Kernels
from tirefmu.core.layout import Layout
from tirefmu.core.tracing import Tracer
from tirefmu.physics.maths import where


class _Functions(NamedTuple):
    prepare: Any
    """From the array to all that follows from the parameters alone."""
    run: Any
    """From the array and that, to the array's part after the inputs and parameters."""


class Program:
    """A model's kernels for one set of choices. The evaluator has no branches, so choices are traced as numbers."""

    def __init__(self, layout: Layout, choices: tuple[tuple[int, float], ...]) -> None:
        self.layout, self.kernels = layout, Kernels(Tracer(layout, dict(choices)))
        self._functions: dict[str, _Functions] = {}

    def bind(self, name: str, values: "array[float]") -> Callable[[], float]:
        """A function that runs the kernel on `values`, whose parameters must not change, and gives its verdict."""
        kernel: Kernel = getattr(self.kernels, name)
        if name not in self._functions:
            self._functions[name] = self._traced(kernel)
        prepare, function = self._functions[name]
        first = len(self.layout.settable)
        prepared, result = array("d", prepare(values.tolist()).nonzeros()), values[first:]
        verdict_slot, always = self.layout.verdict - first, [slot - first for slot in kernel.always]
        buffer, evaluate = function.buffer()
        buffer.set_arg(0, memoryview(values))
        buffer.set_arg(1, memoryview(prepared))
        buffer.set_res(0, memoryview(result))

        def run(_keep_alive: object = (buffer, prepared)) -> float:
            evaluate()
            if verdict := result[verdict_slot]:
                for slot in always:
                    values[first + slot] = result[slot]
            else:
                values[first:] = result
            return verdict

        return run

    def _traced(self, kernel: Kernel) -> _Functions:
        layout, whole, old = self.layout, self.kernels.tracer.array, self.kernels.symbols
        new = dict(enumerate(old)) | kernel.updates
        new |= {slot: where(kernel.applies, value, old[slot]) for slot, value in kernel.always.items()}
        new[layout.verdict] = where(kernel.applies, kernel.verdict, float(Verdict.UNUSUAL))
        tail = casadi.cse(casadi.densify(casadi.vertcat(*list(new.values())[len(layout.settable) :])))
        # One more symbol than is needed, as the evaluator takes no empty array.
        spare = casadi.SX.sym("spare")
        parameters = casadi.vertcat(spare, *(old[variable.slot] for variable in layout.parameters))
        tail, symbols, prepared = casadi.extract_parametric(tail, parameters)
        return _Functions(
            casadi.Function("prepare", [whole], [casadi.densify(casadi.vertcat(casadi.SX(0), *prepared))]),
            casadi.Function("run", [whole, casadi.vertcat(spare, *symbols)], [tail]),
        )


program_for = lru_cache(maxsize=64)(Program)
