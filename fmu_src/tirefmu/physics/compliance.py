"""The carcass as a spring beside a damper, between the rim and the tread."""

from typing import NamedTuple

from tirefmu.physics.maths import Value, maximum

TREAD_LAG = 1e-4  # s
"""The tread gets the small mass TREAD_LAG × damping. With none, its speed has several solutions at low speed."""


class Carcass(NamedTuple):
    force: Value
    deflection_acceleration: Value


def carcass(road_force: Value, deflection: Value, deflection_rate: Value, stiffness: Value, damping: Value) -> Carcass:
    """The force that reaches the wheel and the hub, and how the tread moves under the rest."""
    damping = maximum(damping, TREAD_LAG * stiffness)  # an undamped tread would have no mass either
    force = stiffness * deflection + damping * deflection_rate
    return Carcass(force, (road_force - force) / (TREAD_LAG * damping))
