"""The Python runtime: the loop over a model's kernels. export/shim/instance.h is its native twin."""

import math
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NoReturn

from tirefmu.core.errors import ModelError
from tirefmu.core.evaluator import Program, program_for
from tirefmu.core.kernel import Verdict
from tirefmu.core.kernels import ATTEMPTS_BETWEEN_CHECKS, MOST_ATTEMPTS
from tirefmu.core.layout import Layout, Variable
from tirefmu.core.variables import Input, Parameter

NO_SOLUTION = "the equations have no finite solution that can be followed; check the inputs and parameters"
HAS_FAILED = "an earlier call failed; reset the instance, or restore a saved state"
UNUSUAL, STALLED = float(Verdict.UNUSUAL), float(Verdict.STALLED)


class Interpreter:
    """One instance of a model: its numbers, and the loop over its kernels."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.variables = list(layout.variables.values())
        self.values = array("d", (variable.start for variable in self.variables))
        self.initialized = False
        self.outputs_stale = True
        self.has_failed = False
        """Set by a hosted slave. Nothing can then change until a state is restored."""
        self._bounds = [variable.declaration.bounds for variable in layout.inputs]
        self._bounds += [(math.inf, -math.inf)] * (len(self.variables) - len(layout.inputs))
        self._kernels = _BoundOnFirstUse(lambda name: self._program().bind(name, self.values))
        self._first_computed = len(layout.settable)
        self._derivatives = {variable.slot for variable in layout.derivatives}

    def set(self, slots: Sequence[int], numbers: Sequence[float]) -> None:
        if self.has_failed:
            raise ModelError(HAS_FAILED)
        values, bounds, n = self.values, self._bounds, 0
        self.outputs_stale = True
        for slot in slots:
            value, (lowest, highest) = numbers[n], bounds[slot]
            if not lowest <= value <= highest:
                self._admit(self.variables[slot], value)
            values[slot] = value
            n += 1  # noqa: SIM113 (enumerate would add a tenth to the call's time)

    def _admit(self, variable: Variable, value: float) -> None:
        """Anything but an input within its bounds comes here."""
        if isinstance(variable.declaration, Input):
            raise ModelError(variable.refusal(value))
        if not isinstance(variable.declaration, Parameter):
            raise ModelError(f"{variable.name} is computed, and cannot be set")
        if self.initialized and value != self.values[variable.slot]:
            raise ModelError(f"{variable.name} is a parameter, and cannot change after initialization")
        if not variable.declaration.allows(value):
            raise ModelError(variable.refusal(value))
        if value != self.values[variable.slot]:
            self._kernels.clear()

    def get(self, slots: list[int]) -> list[float]:
        if self.outputs_stale and max(slots, default=0) >= self._first_computed:
            self._refresh()
        if not self._derivatives.isdisjoint(slots):
            self._kernels["derivatives"]()
        values, found = self.values, []
        for slot in slots:  # a comprehension is a call of its own before Python 3.12
            found.append(values[slot])
        return found

    def _refresh(self) -> None:
        if not self.initialized:
            self._kernels["start"]()
        self._kernels["outputs"]()
        self.outputs_stale = False

    def check(self) -> None:
        if broken_rule := self._kernels["check"]():
            self._refuse(broken_rule)

    def initialize(self) -> None:
        if self.has_failed:
            raise ModelError(HAS_FAILED)
        self.check()
        self._refresh()
        if not all(map(math.isfinite, self.values)):
            raise ModelError(NO_SOLUTION)
        self.initialized = True

    def step(self, length: float) -> None:
        if not 0 < length < math.inf:
            raise ModelError(f"step = {length:g} must be a finite number, above 0")
        if not self.initialized or self.has_failed:
            self.initialize()
        values, layout, kernels = self.values, self.layout, self._kernels
        values[layout.step] = length
        if broken_rule := kernels["begin"]():
            self._refuse(broken_rule)
        attempts = 0
        while values[layout.remaining]:
            verdict = UNUSUAL if values[layout.unusual] else kernels["usual_attempt"]()
            if verdict == UNUSUAL:
                verdict = kernels["attempt"]()
            attempts += 1
            if verdict == STALLED or attempts > MOST_ATTEMPTS:
                raise ModelError(NO_SOLUTION)
            if not attempts % ATTEMPTS_BETWEEN_CHECKS:
                self._check_states()
        self.outputs_stale = False
        if self._has_rules_on_states:
            self._check_states()

    def _check_states(self) -> None:
        if broken_rule := self._kernels["end"]():
            self._refuse(broken_rule)

    def restore(self, values: list[float], initialized: bool, outputs_stale: bool) -> None:
        if any(values[v.slot] != self.values[v.slot] for v in self.layout.parameters):
            self._kernels.clear()
        self.values[:] = array("d", values)
        self.initialized, self.outputs_stale, self.has_failed = initialized, outputs_stale, False

    def _refuse(self, broken_rule: float) -> NoReturn:
        rule = self._program().kernels.rules[int(broken_rule) - 1]
        numbers = [f"{self.values[slot]:g}" for slot in rule.slots]
        raise ModelError("".join(piece + number for piece, number in zip(rule.pieces, [*numbers, ""], strict=True)))

    @cached_property
    def _has_rules_on_states(self) -> bool:
        return bool(self._program().kernels.rules_on_states)

    def _program(self) -> Program:
        choices = tuple((v.slot, self.values[v.slot]) for v in self.layout.parameters if v.declaration.is_integer)
        return program_for(self.layout, choices)


class _BoundOnFirstUse(dict[str, Callable[[], float]]):
    def __init__(self, bind: Callable[[str], Callable[[], float]]) -> None:
        self._bind = bind

    def __missing__(self, name: str) -> Callable[[], float]:
        return self.setdefault(name, self._bind(name))
