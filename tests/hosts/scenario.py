"""What a host is asked to do. It needs the standard library alone, because other hosts' Pythons import it."""

from typing import NamedTuple

STEP = 0.01


class Phase(NamedTuple):
    start: float
    end: float
    inputs: dict
    """Every input that the scenario ever changes."""


class Scenario(NamedTuple):
    model: str
    parameters: dict
    """An int is set as an Integer, and a float as a Real."""
    changes: list
    """For each phase, the time at which it ends and the inputs that change as it begins. They start at 0."""
    outputs: list
    """A host returns these at the end of each phase."""

    @property
    def phases(self):
        phases, start, inputs = [], 0.0, {name: 0.0 for _, changed in self.changes for name in changed}
        for end, changed in self.changes:
            inputs = inputs | {name: float(value) for name, value in changed.items()}
            phases.append(Phase(start, end, inputs))
            start = end
        return phases

    @property
    def stop_time(self):
        return self.changes[-1][0]


def steps(start, end):
    return round((end - start) / STEP)
