"""The effective rolling radius."""

from collections.abc import Callable
from typing import Protocol

from tirefmu.physics.maths import Value, atan, maximum

FLAT_TIRE = 0.1
"""The smallest radius, as a share of the unloaded one: no overload can turn the wheel inside out."""


class RadiusCoefficients(Protocol):
    FNOMIN: Value
    LONGVL: Value
    VERTICAL_STIFFNESS: Value
    Q_RE0: Value
    Q_V1: Value
    BREFF: Value
    DREFF: Value
    FREFF: Value
    NOMPRES: Value
    PFZ1: Value


def effective_radius(
    unloaded_radius: Value, load: Value, wheel_speed: Value, pressure: Value, p: RadiusCoefficients
) -> Value:
    """Magic Formula 6.1: the tire grows with speed and flattens under load."""
    grown = unloaded_radius * (p.Q_RE0 + p.Q_V1 * (wheel_speed * (unloaded_radius / p.LONGVL)) ** 2)
    relative_load = load / p.FNOMIN
    stiffness = p.VERTICAL_STIFFNESS * (1 + p.PFZ1 * (pressure / p.NOMPRES - 1))
    flattening = p.FNOMIN / stiffness * (p.DREFF * atan(p.BREFF * relative_load) + p.FREFF * relative_load)
    return maximum(grown - flattening, FLAT_TIRE * unloaded_radius)


def free_rolling_speed(velocity: Value, radius_at: Callable[[Value], Value]) -> Value:
    """The wheel speed ω at which r(ω) ω = v, by Newton's method, for a radius that grows with ω²."""
    at_rest = radius_at(0.0)
    speed = velocity / at_rest
    for _ in range(6):
        radius = radius_at(speed)
        speed -= (radius * speed - velocity) / (3 * radius - 2 * at_rest)
    return speed
