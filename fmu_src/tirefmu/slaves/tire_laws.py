"""The force laws that a tire's file can put in place of the built-in ones, each as a mixin over the tire's class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeVar

from tirefmu.core.variables import Parameter, absent
from tirefmu.physics.combined_slip import FIALA_ROUNDING, Contact, Grip, SlipAngle, fiala_secant
from tirefmu.physics.force_laws import ForceLaw
from tirefmu.physics.magic_formula import MagicFormula
from tirefmu.physics.maths import Value, all_of, tan, where
from tirefmu.physics.measured_curves import measured_law
from tirefmu.slaves.cornering_tire import CorneringTire, EllipseLaw
from tirefmu.slaves.magic_formula_coefficients import MagicFormulaCoefficients
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.tire_coefficients import ConstantLaw, LoadDependentLaw, PeakLaw

C = TypeVar("C", bound=type)


def _replacing(*groups: type, but: str = "") -> Callable[[C], C]:
    """Drop the built-in curves and these groups of coefficients, so that the FMU has no parameter without effect."""

    def drop(law: C) -> C:
        declared = (name for group in (PeakLaw, ConstantLaw, *groups) for name in vars(group) if name[0] != "_")
        for name in ("parameterization", "road_B", "road_C", "road_D", "road_E", *declared):
            if name != but:
                setattr(law, name, absent())
        return law

    return drop


@_replacing(EllipseLaw)
class MagicFormulaLaw(MagicFormulaCoefficients):
    """Magic Formula"""

    # Tire's rolling resistance has nominal values of its own. A .tir file has one set.
    rolling_FNOMIN = property(lambda self: self.FNOMIN)
    rolling_LONGVL = property(lambda self: self.LONGVL)
    UNLOADED_RADIUS = property(lambda self: self.radius)

    def force_law(self: Any, load: Value) -> ForceLaw:
        return MagicFormula(self, load, 0.0, self.pressure, self.road_friction, self.rolling).along

    def grip(self: Any, load: Value, camber: Value, rolling: Value) -> Grip:
        tire = MagicFormula(self, load, camber, self.pressure, self.road_friction, rolling)

        def rolling_moment(Fx: Value, velocity: Value) -> Value:
            return where(self.resists_by_moment, tire.rolling_moment(Fx, velocity), 0.0)

        return Grip(tire.along, tire.across, tire.contact, rolling_moment, tire.relaxation_lengths())

    @property
    def resists_by_moment(self: Any) -> Value:
        return self.rolling_model == Tire.rolling_model["magic_formula"]

    def resistance(self: Any, v: Value, Fx: Value) -> Value:
        return where(self.resists_by_moment, 0.0, Tire.resistance(self, v, Fx))


@_replacing(EllipseLaw, LoadDependentLaw, but="FNOMIN")
class FialaLaw:
    """simplified Fiala"""

    sliding_friction = Parameter("1", "Force over load, against the sliding", start=0.85, at_least=0.0)

    def force_law(self: Any, load: Value) -> ForceLaw:
        mu = self.sliding_friction * self.road_friction
        return ForceLaw(lambda slip: slip * fiala_secant(slip**2, mu), 1.5 * mu / FIALA_ROUNDING, mu)

    def grip(self, load: Value, camber: Value, rolling: Value) -> Grip:
        along = self.force_law(load)

        def contact(slip: Value, angle: SlipAngle, direction: Value) -> Contact:
            secant = load * fiala_secant(slip**2 + angle.tangent**2, along.peak)
            return Contact(secant * slip, -secant * angle.tangent)

        return Grip(along, along._replace(friction=lambda angle: -along.friction(tan(angle))), contact)


@_replacing(LoadDependentLaw, but="FNOMIN")
class TableLaw:
    """measured tables"""

    lateral_B = lateral_C = lateral_D = lateral_E = absent()

    Fx_table_load = Parameter("N", "Loads of the longitudinal curves", start=1.0, above=0.0, per="Fx_loads")
    Fx_table_slip = Parameter("1", "Slips of their points", per="Fx_points", display="%")
    Fx_table = Parameter("N", "Fx at each slip, for one load after the other", per="Fx_cells")
    Fy_table_load = Parameter("N", "Loads of the lateral curves", start=1.0, above=0.0, per="Fy_loads")
    Fy_table_slip_angle = Parameter("rad", "Slip angles of their points", per="Fy_points", display="deg")
    Fy_table = Parameter("N", "Fy at each slip angle, for one load after the other", per="Fy_cells")
    Mz_table = Parameter("N.m", "Mz at the same points", per="Mz_cells")

    def force_law(self: Any, load: Value) -> ForceLaw:
        table = self.Fx_table_load, self.Fx_table_slip, self.Fx_table
        return measured_law(*table, load, self.road_friction, self.rolling)

    def grip(self: Any, load: Value, camber: Value, rolling: Value) -> Grip:
        def lateral(table: list[Value]) -> ForceLaw:
            return measured_law(self.Fy_table_load, self.Fy_table_slip_angle, table, load, self.road_friction, rolling)

        along, across = self.force_law(load), lateral(self.Fy_table)

        def contact(slip: Value, angle: SlipAngle, direction: Value) -> Contact:
            x, y, read_at, share = self.combined(slip, angle, along, across)
            Mz = direction * share * lateral(self.Mz_table).friction(read_at) if self.Mz_cells else 0.0
            return Contact(load * x, load * y, Mz=load * Mz)

        return Grip(along, across, contact)

    def check(self: Any) -> None:
        Tire.check(self)
        for name in ("Fx_table_load", "Fx_table_slip", "Fy_table_load", "Fy_table_slip_angle"):
            rising = all_of(*(a < b for a, b in pairwise(getattr(self, name))))
            self.require(rising, f"the elements of {name} must rise from each to the next")


@dataclass(frozen=True)
class Law:
    """What a tire's file decides at build time."""

    mixin: type | None = None
    """None for the adhesion ellipse, which is built in."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    tables: Mapping[str, float] = field(default_factory=dict)
    """The elements of its arrays, by FMI name."""

    def on(self, tire: type[Tire]) -> type[Tire]:
        """The class with this law. Tire has all that it needs of a Magic Formula already."""
        if self.mixin is None or (self.mixin is MagicFormulaLaw and not issubclass(tire, CorneringTire)):
            return tire
        return tire.extended(self.mixin, **self.sizes)


EVERY_LAW = (MagicFormulaLaw, FialaLaw, TableLaw)
