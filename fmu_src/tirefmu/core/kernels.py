"""The few kernels that make up a running model. Both runtimes call the same ones, in the same order."""

from functools import cached_property

import casadi

from tirefmu.core.attempts import attempt_kernel
from tirefmu.core.kernel import Kernel
from tirefmu.core.layout import element_names
from tirefmu.core.linear import Row
from tirefmu.core.tracing import Rule, Trace, Tracer
from tirefmu.core.variables import Memory, Output, State
from tirefmu.physics.maths import Value, absolute, where

MOST_ATTEMPTS = 10_000_000
ATTEMPTS_BETWEEN_CHECKS = 1024
"""A model that has broken a rule on its states, as a car does by rolling over, is not followed to the step's end."""

LONGEST_SUBSTEP = 1e9  # s

NEGLIGIBLE = 1e-7
"""A state under this share of its tolerance becomes 0, so that a decay ends instead of reaching slow denormals."""


class Kernels:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.layout, self.symbols = tracer, tracer.layout, tracer.symbols
        self.equations = tracer.run("equations")
        self._before_step = self._trace_before_step()
        self._checks = tracer.run("check").rules
        self.rules = self._checks + self._before_step.rules

    @cached_property
    def start(self) -> Kernel:
        """Give the states their first values."""
        cleared = {variable.slot: variable.start for variable in self.layout.states + self.layout.memory}
        assigned = self._changed(self.tracer.run("start").values(State))
        return Kernel(cleared | assigned | {self.layout.opening: LONGEST_SUBSTEP})

    @cached_property
    def check(self) -> Kernel:
        return Kernel({}, self._first_broken(self._checks))

    @cached_property
    def outputs(self) -> Kernel:
        """Outputs from the present states and inputs. Once a step has been taken, means stay as it left them."""
        outputs, stepped = self.equations.values(Output), self.symbols[self.layout.step] > 0
        return Kernel(outputs | {i: where(stepped, self.symbols[i], outputs[i]) for i in self.layout.means})

    @cached_property
    def derivatives(self) -> Kernel:
        slots = (variable.slot for variable in self.layout.derivatives)
        return Kernel(dict(zip(slots, self.equations.rates().values(), strict=True)))

    @cached_property
    def begin(self) -> Kernel:
        """Open a communication step, whose length the runtime has stored."""
        on_inputs = [rule for rule in self._checks if self.tracer.depends(rule.holds, self.layout.inputs)]
        updates = self._changed(self._before_step.values(Memory))
        for variable, value in zip(self.layout.states, self._before_step.values(State).values(), strict=True):
            updates[variable.slot] = where(absolute(value) < NEGLIGIBLE * variable.declaration.within, 0.0, value)
        updates |= dict.fromkeys([*self.layout.means, self.layout.attempts], 0.0)
        updates[self.layout.remaining] = self.symbols[self.layout.step]
        # Inputs jump at each step's start, so its first sub-step is most like the first of the step before.
        updates[self.layout.substep] = self.symbols[self.layout.opening]
        return Kernel(updates, self._first_broken(on_inputs + self._before_step.rules))

    @cached_property
    def end(self) -> Kernel:
        """Close a communication step."""
        return Kernel({}, self._first_broken(self.rules_on_states))

    @cached_property
    def rules_on_states(self) -> list[Rule]:
        return [rule for rule in self._checks if self.tracer.depends(rule.holds, self.layout.states)]

    @cached_property
    def usual_attempt(self) -> Kernel:
        """A sub-step for ordinary running, where all that the equations mark with `usually` holds."""
        return attempt_kernel(self.tracer, assume_the_usual=True)

    @cached_property
    def attempt(self) -> Kernel:
        """A sub-step for every case."""
        return attempt_kernel(self.tracer, assume_the_usual=False)

    def _trace_before_step(self) -> Trace:
        """There the outputs read as the last step left them."""
        trace = Trace(self.tracer)
        for declaration in {variable.declaration for variable in self.layout.outputs}:
            values = [self.tracer.value(name) for name in element_names(self.layout.model, declaration)]
            setattr(trace.model, declaration.name, values if declaration.per else values[0])
        trace.model.before_step(self.symbols[self.layout.step])
        return trace

    def _changed(self, values: Row) -> Row:
        return {slot: value for slot, value in values.items() if not casadi.is_equal(value, self.symbols[slot])}

    def _first_broken(self, rules: list[Rule]) -> Value:
        verdict: Value = 0.0
        for rule in reversed(rules):
            number = next(n for n, candidate in enumerate(self.rules, 1) if candidate is rule)
            verdict = where(rule.holds, verdict, number)
        return verdict
