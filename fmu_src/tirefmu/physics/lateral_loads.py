"""How the axles share the moment that would roll the body. A moment is positive when it loads the right wheels."""

from collections.abc import Sequence

from tirefmu.physics.force_laws import TINY
from tirefmu.physics.maths import Value, absolute, all_of, clamp, maximum, sign, usually, where


def roll_shares(
    mass_shares: Sequence[Value], roll_stiffnesses: Sequence[Value], roll_centres: Sequence[Value], height: Value
) -> list[Value]:
    """Each axle's share of the moment of a lateral force at `height`.

    Its links take the force of its share of the mass, at its roll centre. The springs share the rest.
    """
    by_links = [share * centre / maximum(height, TINY) for share, centre in zip(mass_shares, roll_centres, strict=True)]
    by_springs = 1 - sum(by_links)
    return [own + k / sum(roll_stiffnesses) * by_springs for own, k in zip(by_links, roll_stiffnesses, strict=True)]


def within_reach(moments: Sequence[Value], limits: Sequence[Value]) -> tuple[list[Value], Value]:
    """The moments that the axles carry, and what none can. At its limit an axle lifts a wheel, and others take over."""
    wheels_down = usually(all_of(*(absolute(moment) <= limit for moment, limit in zip(moments, limits, strict=True))))
    held = [clamp(moment, -limit, limit) for moment, limit in zip(moments, limits, strict=True)]
    excess = sum(moment - own for moment, own in zip(moments, held, strict=True))
    spare = [limit - sign(excess) * own for own, limit in zip(held, limits, strict=True)]
    taken = clamp(excess / maximum(sum(spare), TINY), -1.0, 1.0)
    carried = [
        where(wheels_down, moment, own + taken * room) for moment, own, room in zip(moments, held, spare, strict=True)
    ]
    return carried, where(wheels_down, 0.0, maximum(absolute(excess) - sum(spare), 0.0))
