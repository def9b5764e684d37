"""Rolling resistance: the size of the force on the hub, and its direction."""

from typing import Protocol

from tirefmu.physics.maths import Value, absolute, power, sign, tanh, usually, where


class J2452Coefficients(Protocol):
    j2452_alpha: Value
    j2452_beta: Value
    j2452_A: Value
    j2452_B: Value
    j2452_C: Value


def j2452_resistance(load: Value, velocity: Value, pressure: Value, p: J2452Coefficients) -> Value:
    """The form of SAE J2452, p^α Fz^β (A + B |v| + C v²), in Pa, N and m/s."""
    with_speed = p.j2452_A + p.j2452_B * absolute(velocity) + p.j2452_C * velocity**2
    return power(pressure, p.j2452_alpha) * power(load, p.j2452_beta) * with_speed


class MagicFormulaCoefficients(Protocol):
    rolling_FNOMIN: Value
    rolling_LONGVL: Value
    NOMPRES: Value
    QSY1: Value
    QSY2: Value
    QSY3: Value
    QSY4: Value
    QSY7: Value
    QSY8: Value
    LMY: Value


def magic_formula_resistance(
    load: Value, velocity: Value, Fx: Value, pressure: Value, p: MagicFormulaCoefficients
) -> Value:
    """The rolling moment of Magic Formula 6.1 without camber, as a force."""
    F0, speed = p.rolling_FNOMIN, absolute(velocity) / p.rolling_LONGVL
    coefficient = p.QSY1 + p.QSY2 * Fx / F0 + p.QSY3 * speed + p.QSY4 * speed**4
    return F0 * p.LMY * power(pressure / p.NOMPRES, p.QSY8) * coefficient * power(load / F0, p.QSY7)


def rolling_direction(velocity: Value, threshold: Value) -> Value:
    """tanh(4 v/threshold), which is ±1 to the last digit from five thresholds up."""
    return where(usually(absolute(velocity) > 5 * threshold), sign(velocity), tanh(4 * velocity / threshold))
