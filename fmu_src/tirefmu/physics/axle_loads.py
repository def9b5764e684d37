"""How a rigid body on springs shares its weight among any number of axles."""

from collections.abc import Sequence
from typing import NamedTuple

from tirefmu.physics.maths import Value, all_of, maximum, usually, where

SAME_PLACE = 1e-6  # m


class Mass(NamedTuple):
    """A mass and the position of its centre."""

    mass: Value
    x: Value
    y: Value
    z: Value


def combined(a: Mass, b: Mass) -> Mass:
    total = a.mass + b.mass
    return Mass(total, *(p + b.mass / total * (q - p) for p, q in zip(a[1:], b[1:], strict=True)))


def grouped_positions(positions: Sequence[Value], stiffnesses: Sequence[Value], groups: Sequence[Value]) -> list[Value]:
    """Where each axle acts. Those of one group act as one, at their stiffness-weighted position."""
    return [
        _weighted_mean(positions, [where(other == group, k, 0.0) for other, k in zip(groups, stiffnesses, strict=True)])
        for group in groups
    ]


def axle_loads(weight: Value, moment: Value, positions: Sequence[Value], stiffnesses: Sequence[Value]) -> list[Value]:
    """Loads that sum to `weight` and have `moment` about x = 0. An axle that would pull lifts, and carries 0."""
    all_down = _spring_loads(weight, moment, positions, stiffnesses)
    loads = all_down
    for _ in positions[1:]:
        on_road = [where(load > 0, k, 0.0) for load, k in zip(loads, stiffnesses, strict=True)]
        loads = _spring_loads(weight, moment, positions, on_road)
    none_lifts = usually(all_of(*(load >= 0 for load in all_down)))
    return [where(none_lifts, down, maximum(load, 0.0)) for down, load in zip(all_down, loads, strict=True)]


def _spring_loads(weight: Value, moment: Value, positions: Sequence[Value], springs: Sequence[Value]) -> list[Value]:
    """k (c0 + c1 x): the body sinks under the weight, and pitches about the centre of the springs."""
    centre = _weighted_mean(positions, springs)
    heave_stiffness = sum(springs)
    pitch_stiffness = sum(k * (x - centre) ** 2 for x, k in zip(positions, springs, strict=True))
    # A body that stands on one axle or group has nothing to pitch against.
    pitch_compliance = where(pitch_stiffness > heave_stiffness * SAME_PLACE**2, 1 / pitch_stiffness, 0.0)
    pitch_moment = moment - weight * centre
    return [
        k / heave_stiffness * weight + k * (x - centre) * pitch_compliance * pitch_moment
        for x, k in zip(positions, springs, strict=True)
    ]


def _weighted_mean(values: Sequence[Value], weights: Sequence[Value]) -> Value:
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)
