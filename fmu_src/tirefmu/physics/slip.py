"""Slip, with a tread that sticks at standstill.

    slip = clamp(slip velocity / V + q)          τ q' = keep × slip - q          keep = 1 - (1 - sticking) V0/V

While the tire rolls, V = V0 = |v| and keep = 0: this is the textbook slip. At rest keep = 1 and q integrates the
slip velocity: the tread is a spring beside a damper, and does not creep. V > V0 softens both for a coupled
simulation (see coupling.py), and leaves steady forces as they are. The tangent of the slip angle works alike.
"""

from typing import NamedTuple, Protocol

from tirefmu.physics.force_laws import TINY, ForceLaw
from tirefmu.physics.maths import Value, absolute, clamp, maximum, near_zero, smooth_clamp, smooth_maximum, where

SHORTEST_MEMORY = 0.02  # s
"""τ of an unsoftened tread. With VXLOW = 1 m/s it stands for a relaxation length of 2 cm."""


class SlipLimits(Protocol):
    VXLOW: Value
    KPUMIN: Value
    KPUMAX: Value
    velocity_threshold: Value


class Softening(NamedTuple):
    """The least V and τ that the tread may have."""

    active: Value = False
    speed: Value = 0.0
    memory: Value = 0.0
    winds_up: Value = 1.0
    """0 leaves the damper alone, without the spring."""


class Tread(NamedTuple):
    slip: Value
    stuck_slip_rate: Value


def sticking(velocity: Value, rim_speed: Value, p: SlipLimits) -> Value:
    """1 when hub and wheel stand, 0 once either has reached VXLOW."""
    return near_zero(velocity, p.VXLOW) * where(absolute(rim_speed) < p.VXLOW, (1 - (rim_speed / p.VXLOW) ** 2) ** 2, 0)


def reference_speed(velocity: Value, p: SlipLimits) -> Value:
    """V0"""
    return smooth_maximum(absolute(velocity), p.VXLOW, p.velocity_threshold)


def tread(
    slip_velocity: Value,
    velocity: Value,
    stuck_slip: Value,
    sticks: Value,
    law: ForceLaw,
    soft: Softening,
    p: SlipLimits,
    clamped: bool = True,
) -> Tread:
    V0 = reference_speed(velocity, p)
    V = where(soft.active, maximum(V0, soft.speed), V0)
    slip = slip_velocity / V + stuck_slip
    if clamped:
        slip = smooth_clamp(slip, p.KPUMIN, p.KPUMAX, p.velocity_threshold)

    keep = where(soft.active, soft.winds_up * (1 - (1 - sticks) * V0 / V), sticks)
    # A stuck tread winds up no further than the force's peak: beyond that it slides.
    peak_slip = 3 * law.peak / maximum(law.stiffness, TINY)
    remembered = slip + sticks * (clamp(slip, -peak_slip, peak_slip) - slip)
    return Tread(slip, (keep * remembered - stuck_slip) / maximum(SHORTEST_MEMORY, soft.memory))
