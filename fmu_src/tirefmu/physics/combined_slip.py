"""Forces under slip and slip angle together, from the two pure curves alone. Forces are for a unit load."""

from collections.abc import Callable
from typing import NamedTuple

from tirefmu.physics.force_laws import TINY, ForceLaw
from tirefmu.physics.maths import Value, absolute, atan, maximum, minimum, sign, sqrt, where

FIALA_ROUNDING = 0.01
"""The total slip within which the simplified Fiala force goes to zero."""


class Contact(NamedTuple):
    """What the road puts on the tire, in ISO axes at the contact point."""

    Fx: Value
    Fy: Value
    Mx: Value = 0.0
    My: Value = 0.0
    Mz: Value = 0.0


class SlipAngle(NamedTuple):
    """Both forms, so that no law has to convert one into the other."""

    radians: Value
    tangent: Value


class Grip(NamedTuple):
    """What a cornering wheel needs to know of its tire, at the present load and camber and on the present road."""

    along: ForceLaw
    across: ForceLaw
    contact: Callable[[Value, SlipAngle, Value], Contact]
    """All but My, from the slip, the slip angle, and the direction of rolling from -1 to 1."""
    rolling_moment: Callable[[Value, Value], Value] | None = None
    """The size of My, from Fx and the velocity."""
    relaxation_lengths: tuple[Value, Value] = (0.0, 0.0)
    """0 where the law gives none."""


class Combined(NamedTuple):
    x: Value
    y: Value
    angle: Value
    """The slip angle at which the lateral curve was read."""
    lateral_share: Value
    """The share of that reading which acts, from 0 to 1."""


def similarity(slip: Value, tan_angle: Value, along: ForceLaw, across: ForceLaw) -> Combined:
    """Read both curves at one total slip, and share the readings out on the adhesion ellipse.

    Each slip is measured in units of its own peak/stiffness. `across` takes the slip angle.
    """
    kx, ky = (maximum(law.stiffness, TINY) / maximum(law.peak, TINY) for law in (along, across))
    x, y = kx * slip, ky * tan_angle
    total = sqrt(x**2 + y**2 + TINY**2)
    angle = sign(y) * atan(total / ky)
    fx, fy = along.friction(sign(x) * total / kx), across.friction(angle)

    # While the tread grips, each force follows its own stiffness. Once it slides, their sum opposes the sliding.
    gripping = (1 - minimum(slip**2 + tan_angle**2, 1.0)) ** 2
    size_x, size_y = (maximum(absolute(f), law.peak / 10 + TINY) for f, law in ((fx, along), (fy, across)))
    y = y * (gripping + (1 - gripping) * kx * size_x / (ky * size_y))
    length = sqrt(x**2 + y**2 + TINY**2)
    share_x, share_y = sign(x) * x / length, sign(y) * y / length  # unlike `absolute`, with a slope at 0

    # A curve that misses the origin keeps its offset at small slip, whichever way that slip points.
    fading = 1 / (1 + total**2)
    return Combined(
        share_x * fx + (1 - share_x) * fading * along.offset,
        share_y * fy + (1 - share_y) * fading * across.offset,
        angle,
        share_y,
    )


def weighted(slip: Value, tan_angle: Value, along: ForceLaw, across: ForceLaw) -> Combined:
    """Each pure force, times its direction's share of the total slip. It loses stiffness however small the slip."""
    total, angle = sqrt(slip**2 + tan_angle**2 + TINY**2), atan(tan_angle)
    share_x, share_y = absolute(slip) / total, absolute(tan_angle) / total
    return Combined(share_x * along.friction(slip), share_y * across.friction(angle), angle, share_y)


def fiala_secant(total_slip_squared: Value, friction: Value) -> Value:
    """Force over slip: μ/s. Near s = 0 the force is the cubic that joins μ without a corner."""
    inside = total_slip_squared / FIALA_ROUNDING**2
    return friction / FIALA_ROUNDING * where(inside < 1, (3 - inside) / 2, 1 / sqrt(maximum(inside, 1.0)))
