"""The bare equations in plain Python, sharing no code with the package, and a tight solver for them."""

from math import atan, exp, sin

import numpy as np
from scipy.integrate import solve_ivp

G = 9.81
AIR_DENSITY = 101325 * 0.0289644 / (8.31447 * 293.15)
DRAG_FACTOR = AIR_DENSITY * 2.5 * 0.4 / 2


def magic_formula(x, B, C, D, E):
    return D * sin(C * atan(B * x - E * (B * x - atan(B * x))))


def peak_law(slip, Fz, mu=1.0, rated_load=3000, peak_force=3500, peak_slip_percent=10):
    z = 3 * Fz / rated_load
    D = -21.3 * z**2 + 1144 * z
    B = (49.6 * z**2 + 226 * z) * exp(-0.069 * z) / (1.65 * D)
    E = -0.006 * z**2 + 0.056 * z + 0.486
    return peak_force / 3240.3 * magic_formula(100 * slip * 11.030 / peak_slip_percent, B / mu, 1.65, mu * D, E)


def constant_law(slip, Fz, mu=1.0):
    return Fz * magic_formula(slip, 10 / mu, 1.9, mu, 0.97)


def load_dependent_law(slip, Fz, mu=1.0, PEX4=0.0, PVX1=0.0):
    dfz = Fz / 4000 - 1
    x = slip - 0.002 + 0.002 * dfz
    D = (1.21 - 0.037 * dfz) * mu * Fz
    B = Fz * (21.51 - 0.163 * dfz) * exp(0.245 * dfz) / (1.685 * D)
    E = min(1, (0.344 + 0.095 * dfz - 0.02 * dfz**2) * (1 - PEX4 * np.sign(x)))
    return magic_formula(x, B, 1.685, D, E) + Fz * PVX1 * mu


LAWS = {"peak": peak_law, "constant": constant_law, "load_dependent": load_dependent_law}


def rounded_maximum(x, floor, width=0.1):
    return max(x, floor) if abs(x - floor) >= width / 2 else floor + width * ((x - floor) / width + 0.5) ** 2 / 2


def slip_of(tread_speed, v):
    raw = (tread_speed - v) / rounded_maximum(abs(v), 1.0)
    return -rounded_maximum(-rounded_maximum(raw, -1.5), -1.5)


def braked(torque, brake, omega):
    """What is left of `torque` under dry friction, as a steep ramp through zero speed."""
    return torque - brake * min(1, max(-1, omega / 1e-4))


def radau(rates, start, times):
    solution = solve_ivp(rates, (times[0], times[-1]), start, "Radau", t_eval=times, rtol=1e-8, atol=1e-9)
    assert solution.success
    return solution.y


def worst_error(result, reference):
    """As a share of the reference's range."""
    return np.abs(result - reference).max() / np.ptp(reference)
