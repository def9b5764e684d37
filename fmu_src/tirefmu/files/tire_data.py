"""A tire as its file has it, with its forces on NumPy arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tirefmu.physics.maths import Value


class Forces(NamedTuple):
    """In N, N.m and m, in ISO axes. `Re` is the effective rolling radius."""

    Fx: Value
    Fy: Value
    Mx: Value
    My: Value
    Mz: Value
    Re: Value


class TireData:
    @property
    def nominal_velocity(self) -> float:
        raise NotImplementedError

    @property
    def nominal_pressure(self) -> float:
        raise NotImplementedError

    def steady_state(self, *point: Value) -> Forces:
        raise NotImplementedError

    def forces(
        self,
        Fz: ArrayLike,
        slip: ArrayLike,
        slip_angle: ArrayLike,
        camber: ArrayLike = 0.0,
        velocity: ArrayLike | None = None,
        pressure: ArrayLike | None = None,
        road_friction: ArrayLike = 1.0,
    ) -> Forces:
        """Steady forces, without mirroring. Arguments are in SI units, and broadcast against each other."""
        velocity = self.nominal_velocity if velocity is None else velocity
        pressure = self.nominal_pressure if pressure is None else pressure
        point = (Fz, slip, slip_angle, camber, velocity, pressure, road_friction)
        return self.steady_state(*np.broadcast_arrays(*(np.asarray(x, dtype=float) for x in point)))
