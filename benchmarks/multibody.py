"""The BMW 320i in CommonRoad's multi-body model (commonroad-vehicle-models): a baseline for answers and for speed."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import odeint
from vehiclemodels.init_mb import init_mb
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_mb import vehicle_dynamics_mb

from cases import Table

SPEED, YAW_RATE, ROLL, SPRUNG_SWAY, FRONT_SWAY, REAR_SWAY = 3, 5, 6, 10, 15, 20
CAMBER_AND_OFFSETS = "p_hx1 p_vx1 r_hx1 p_dy3 p_hy1 p_hy3 p_vy1 p_vy3 r_by3 r_hy1 r_vy1 r_vy3"


class Motion(NamedTuple):
    """Named and signed as our outputs are."""

    velocity: Table
    yaw_rate: Table
    lateral_acceleration: Table
    roll: Table


def bmw() -> Any:
    """With the plain constant-coefficient tire of our preset, and no limit on the rate of steering."""
    car = parameters_vehicle2()
    for name in CAMBER_AND_OFFSETS.split():
        setattr(car.tire, name, 0.0)
    car.steering.v_min, car.steering.v_max = -np.inf, np.inf
    return car


def balance(car: Any) -> None:
    """It takes yaw moments about the sprung mass's centre. Move the masses so that the whole car's centre is there."""
    car.a, car.b, unsprung = 1.1717468, 1.4071660, car.m_uf + car.m_ur
    car.m_uf, car.m_ur = (unsprung * arm / (car.a + car.b) for arm in (car.b, car.a))


def coast(car: Any, speed: float, steering_rate: Callable[[float], float], times: Table, **solver: float) -> Table:
    """Its 29 states at `times`, from straight running. The steering rate is that of the road wheels, in rad/s."""
    return odeint(
        lambda states, time: vehicle_dynamics_mb(states.tolist(), [steering_rate(time), 0.0], car),
        init_mb([0, 0, 0, speed, 0, 0, 0], car),
        times,
        **solver,
    )


def motion(car: Any, states: Table) -> Motion:
    rates = np.array([vehicle_dynamics_mb(row.tolist(), [0.0, 0.0], car) for row in states])
    swaying = rates[:, [SPRUNG_SWAY, FRONT_SWAY, REAR_SWAY]] @ [car.m_s, car.m_uf, car.m_ur] / car.m
    speed, yaw_rate = states[:, SPEED], states[:, YAW_RATE]
    # Its z points down, so a turn to the left there is one to the right here, and the body leans the other way.
    return Motion(speed, yaw_rate, swaying + speed * yaw_rate, -states[:, ROLL])
