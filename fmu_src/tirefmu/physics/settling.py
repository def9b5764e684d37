"""The linear stiffness of a car on its tires and springs, with which Newton's method finds where it rests."""

from collections.abc import Sequence
from typing import NamedTuple

from tirefmu.physics.maths import Value
from tirefmu.physics.sprung_body import Matrix
from tirefmu.physics.vectors import Vector


class Support(NamedTuple):
    hub: Vector
    tire_rate: Value
    wheel_rate: Value
    anti_roll_rate: Value
    surplus: Value
    """The force on its travel that is not yet balanced."""


def settling_step(
    supports: Sequence[Support], lift: Value, moment: Vector, toppling: Value
) -> tuple[Matrix, dict[int, Value]]:
    """The stiffness and the unbalanced forces for heave, roll, pitch and then each travel, left before right.

    `toppling` is the moment by which the weight adds to a unit of tilt.
    """
    forces = dict(enumerate([lift, moment.x, moment.y, *(support.surplus for support in supports)]))
    stiffness: Matrix = {i: {i: -toppling if i in (1, 2) else 0.0} for i in forces}
    for n, support in enumerate(supports):
        travel, opposite = 3 + n, 3 + (n ^ 1)
        rises = {0: 1.0, 1: support.hub.y, 2: -support.hub.x, travel: 1.0}
        for i, a in rises.items():
            for j, b in rises.items():
                stiffness[i][j] = stiffness[i].get(j, 0.0) + support.tire_rate * a * b
        stiffness[travel][travel] += support.wheel_rate + support.anti_roll_rate
        stiffness[travel][opposite] = -support.anti_roll_rate
    return stiffness, forces
