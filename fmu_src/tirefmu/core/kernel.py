"""A kernel: a traced function that reads a model's array of numbers, writes some of them, and returns a verdict."""

from dataclasses import dataclass, field
from enum import IntEnum

import casadi

from tirefmu.core.linear import Row
from tirefmu.physics.maths import Value

_COSTLY = "acos acosh asin asinh atan atan2 atanh cos cosh erf exp expm1 hypot log log1p pow sin sinh tan tanh"
COSTLY_OPERATIONS = {getattr(casadi, f"OP_{name.upper()}"): name for name in _COSTLY.split()}
COSTLY_OPERATIONS[casadi.OP_CONSTPOW] = "pow"


class Verdict(IntEnum):
    """Of an attempt at a sub-step. `check`, `begin` and `end` return 0, or the number of the broken rule, from 1."""

    ACCEPTED = 0
    REJECTED = 1
    UNUSUAL = 2
    STALLED = 3


class Use(IntEnum):
    """How much of a run's time a kernel may take, and so how much compiling it is worth."""

    ONCE = 0
    PLAIN = 1
    SOME_STEPS = 2
    MOST_STEPS = 3


@dataclass
class Kernel:
    updates: Row
    """Written where the verdict is 0."""
    verdict: Value = 0.0
    always: Row = field(default_factory=dict)
    """Written whatever the verdict."""
    applies: Value = True
    """Where this is false, nothing is written and the verdict is UNUSUAL."""
    recurring: list[tuple[Value, Value]] = field(default_factory=list)
    """Pairs of costly calls. The first mostly has the argument that the second had in the call before."""
    use: Use = Use.PLAIN
