"""A tire as its file has it, with its forces on NumPy arrays."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from numpy.typing import ArrayLike

from tirefmu.core.pointwise import Pointwise
from tirefmu.physics.maths import Value
from tirefmu.slaves.steady_rig import steady_rig
from tirefmu.slaves.tire_laws import Law


class Forces(NamedTuple):
    """In N, N.m and m, in ISO axes. `Re` is the effective rolling radius."""

    Fx: Value
    Fy: Value
    Mx: Value
    My: Value
    Mz: Value
    Re: Value


class TireData:
    """A law with its parameters. `notes` lists all that was assumed of the file, and all of it that is unused."""

    law: Law
    parameters: Mapping[str, float]
    """By the FMUs' names."""
    notes: tuple[str, ...]

    @property
    def description(self) -> str:
        return (self.law.mixin and self.law.mixin.__doc__) or "adhesion ellipse"

    @property
    def nominal_load(self) -> float:
        values = self._rig.values
        if loads := [load for name, load in values.items() if name.startswith("Fy_table_load[")]:
            return loads[len(loads) // 2]
        return values.get("rated_load") or values["FNOMIN"] * values.get("LFZO", 1.0)

    @property
    def nominal_pressure(self) -> float:
        return self._rig.values["pressure"]

    @cached_property
    def _rig(self) -> Pointwise:
        return Pointwise(steady_rig(self.law), {**self.parameters, **self.law.tables, "count": 1})

    def forces(
        self,
        Fz: ArrayLike,
        slip: ArrayLike = 0.0,
        slip_angle: ArrayLike = 0.0,
        camber: ArrayLike = 0.0,
        velocity: ArrayLike | None = None,
        pressure: ArrayLike | None = None,
        road_friction: ArrayLike = 1.0,
    ) -> Forces:
        """One tire's steady forces, without mirroring. Arguments are in SI units, and broadcast against each other.

        `velocity` and `pressure` default to the file's.
        """
        rig = self._rig
        inputs = {
            "Fz": Fz,
            "slip": slip,
            "slip_angle": slip_angle,
            "camber": camber,
            "velocity": rig.values["LONGVL"] if velocity is None else velocity,
            "pressure": self.nominal_pressure if pressure is None else pressure,
            "road_friction": road_friction,
        }
        return Forces(*rig(inputs, Forces._fields))
