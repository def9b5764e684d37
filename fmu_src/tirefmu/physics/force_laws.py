"""Tire force against pure slip: the Magic Formula, and the ways to find its coefficients.

Forces are for a unit load (Fx/Fz), which keeps every law regular as the load goes to zero.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

from tirefmu.physics.maths import Value, absolute, all_of, atan, choose, exp, maximum, minimum, sin, where

TINY = 1e-9
"""Stands in for a divisor of zero where the force is zero anyway."""


def nonzero(divisor: Value) -> Value:
    return where(divisor == 0, TINY, divisor)


def magic_formula(x: Value, B: Value, C: Value, D: Value, E: Value) -> Value:
    """D sin(C atan(Bx - E (Bx - atan Bx)))"""
    Bx = B * x
    return D * sin(C * atan(Bx - E * (Bx - atan(Bx))))


class ForceLaw(NamedTuple):
    """What a wheel needs to know of its tire, at the present load and on the present road."""

    friction: Callable[[Value], Value]
    """Fx/Fz at a slip."""
    stiffness: Value
    """The slope of `friction` at zero slip."""
    peak: Value
    """The highest value of `friction`."""
    offset: Value = 0.0
    """`friction` at zero slip."""


class Curve(NamedTuple):
    """The coefficients of one Magic Formula curve, at one load, on a road of friction 1."""

    B: Value
    C: Value
    D: Value
    E_driving: Value
    E_braking: Value
    horizontal_shift: Value = 0.0
    vertical_shift: Value = 0.0


def choose_curve(choice: Value, *curves: Curve) -> Curve:
    return Curve(*(choose(choice, *coefficient) for coefficient in zip(*curves, strict=True)))


def on_road(curve: Curve, road_friction: Value, shift_weight: Value = 1.0) -> ForceLaw:
    """The curve on a real road: friction scales the peak and keeps the slip stiffness.

    `shift_weight` fades the shifts out at standstill, where they would push the car.
    """
    B, D = curve.B / maximum(road_friction, TINY), curve.D * road_friction

    def friction(slip: Value) -> Value:
        x = slip + shift_weight * curve.horizontal_shift
        E = where(x < 0, curve.E_braking, curve.E_driving)
        return magic_formula(x, B, curve.C, D, E) + shift_weight * road_friction * curve.vertical_shift

    offset = where(all_of(curve.horizontal_shift == 0, curve.vertical_shift == 0), 0.0, friction(0.0))
    return ForceLaw(friction, absolute(curve.B * curve.C * curve.D), absolute(D), offset)


def constant_curve(B: Value, C: Value, D: Value, E: Value) -> Curve:
    return Curve(B, C, D, E, E)


REFERENCE_LOAD = 3.0  # kN
REFERENCE_PEAK_FORCE = 3240.3  # N, at that load
REFERENCE_PEAK_SLIP = 11.030  # %, at that load
HIGHEST_FITTED_LOAD = 8.0  # kN


def peak_curve(load: Value, rated_load: Value, peak_force: Value, peak_slip_percent: Value) -> Curve:
    """The tire of Bakker, Nyborg and Pacejka (1987), scaled to peak at a given force and slip under its rated load."""
    z, force_scale = _as_reference_tire(load, rated_load, peak_force)
    C = 1.65
    D_over_z = -21.3 * z + 1144
    BCD_over_z = (49.6 * z + 226) * exp(-0.069 * z)
    E = (-0.006 * z + 0.056) * z + 0.486
    slip_scale = 100 * REFERENCE_PEAK_SLIP / peak_slip_percent
    return constant_curve(slip_scale / C * BCD_over_z / D_over_z, C, force_scale * D_over_z, E)


def lateral_peak_curve(load: Value, rated_load: Value, peak_force: Value) -> Curve:
    """The same tire's lateral force against slip angle, with the same scales of load and force."""
    z, force_scale = _as_reference_tire(maximum(load, TINY), rated_load, peak_force)
    C = 1.3
    D_over_z = -22.1 * z + 1011
    BCD_over_z = 1078 * sin(1.82 * atan(0.208 * z)) / z  # per degree
    return constant_curve(-math.degrees(1) / C * BCD_over_z / D_over_z, C, force_scale * D_over_z, -0.354 * z + 0.707)


def _as_reference_tire(load: Value, rated_load: Value, peak_force: Value) -> tuple[Value, Value]:
    """The reference tire's load z in kN, and what turns its force over z into this tire's force over load."""
    kilonewtons_per_newton = REFERENCE_LOAD / rated_load
    # Past the fitted loads the polynomials turn over, so the shape stays and the force grows with the load.
    z = minimum(load * kilonewtons_per_newton, HIGHEST_FITTED_LOAD)
    return z, peak_force / REFERENCE_PEAK_FORCE * kilonewtons_per_newton


class LoadDependentCoefficients(Protocol):
    """Pure longitudinal slip coefficients, named as in a .tir file."""

    FNOMIN: Value
    PCX1: Value
    PDX1: Value
    PDX2: Value
    PEX1: Value
    PEX2: Value
    PEX3: Value
    PEX4: Value
    PKX1: Value
    PKX2: Value
    PKX3: Value
    PHX1: Value
    PHX2: Value
    PVX1: Value
    PVX2: Value
    NOMPRES: Value
    PPX1: Value
    PPX2: Value
    PPX3: Value
    PPX4: Value
    LFZO: Value
    LCX: Value
    LMUX: Value
    LEX: Value
    LKX: Value
    LHX: Value
    LVX: Value


def load_dependent_curve(load: Value, pressure: Value, p: LoadDependentCoefficients, camber_loss: Value = 0.0) -> Curve:
    """Pure longitudinal slip of Magic Formula 5.2 and 6.x. `camber_loss` is the share of the peak that camber takes."""
    dfz, dp = load / (p.LFZO * p.FNOMIN) - 1, pressure / p.NOMPRES - 1
    C = p.PCX1 * p.LCX
    D = (p.PDX1 + p.PDX2 * dfz) * ((1 + (p.PPX3 + p.PPX4 * dp) * dp) * p.LMUX) * (1 - camber_loss)
    stiffness = (p.PKX1 + p.PKX2 * dfz) * exp(p.PKX3 * dfz) * ((1 + (p.PPX1 + p.PPX2 * dp) * dp) * p.LKX)
    E = (p.PEX1 + (p.PEX2 + p.PEX3 * dfz) * dfz) * p.LEX
    return Curve(
        B=stiffness / nonzero(C * D),
        C=C,
        D=D,
        E_driving=minimum(E * (1 - p.PEX4), 1.0),
        E_braking=minimum(E * (1 + p.PEX4), 1.0),
        horizontal_shift=(p.PHX1 + p.PHX2 * dfz) * p.LHX,
        vertical_shift=(p.PVX1 + p.PVX2 * dfz) * (p.LVX * p.LMUX),
    )
