"""Relaxation: the force follows the slip over a distance σ rolled, as the carcass deflects.

    σ s' = V0 (slip - s)          the force law reads s + bypass (slip - s)

A relaxed tire is a spring, whose damping comes from rolling alone. So the lag is bypassed at standstill, where the
sticking tread is spring and damper, and where a coupled simulation's step is too long to carry the spring.
"""

from typing import NamedTuple

from tirefmu.physics.force_laws import TINY
from tirefmu.physics.maths import Value, clamp, maximum, where
from tirefmu.physics.slip import SHORTEST_MEMORY, Softening

SHORTEST_LENGTH = 1e-3  # m: the Magic Formula's own lengths go to zero with the load


class Relaxed(NamedTuple):
    slip: Value
    rate: Value


def relaxed(slip: Value, lagging: Value, length: Value, V0: Value, rolling: Value, soft: Softening) -> Relaxed:
    """`lagging` is the state s. The bypass for a long step opens from twice the speed at which the tread softens."""
    lags = where(soft.active, rolling * clamp(V0 / maximum(soft.speed, TINY) - 1, 0.0, 1.0), rolling)
    # While bypassed, s keeps up with the slip. Otherwise an old force would come back as the tire rolls off.
    pace = V0 / maximum(length, SHORTEST_LENGTH) + (1 - lags) / SHORTEST_MEMORY
    with_lag = Relaxed(lags * lagging + (1 - lags) * slip, pace * (slip - lagging))
    return Relaxed(where(length > 0, with_lag.slip, slip), where(length > 0, with_lag.rate, 0.0))
