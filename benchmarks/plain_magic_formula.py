"""Magic Formula 5.2 and 6.x in plain NumPy, line by line as they are printed. It shares no code with the package."""

from types import SimpleNamespace

import numpy as np
from numpy import abs, cos, exp, sin, tan
from numpy import arctan as atan


def sgn(x):
    return np.where(x < 0, -1.0, 1.0)


def angle(x, B, C, E):
    return C * atan(B * x - np.minimum(E, 1) * (B * x - atan(B * x)))


def forces(coefficients, Fz, k, a, g, Vx, pressure):
    """Fx, Fy, Mx, My, Mz and Re, rolling forward."""
    p = SimpleNamespace(**coefficients)
    six, F0, R0 = p.FITTYP >= 61, p.FNOMIN, p.UNLOADED_RADIUS
    F0s = p.LFZO * F0
    dfz, dp = Fz / F0s - 1, pressure / p.NOMPRES - 1

    Dx = Fz * (p.PDX1 + p.PDX2 * dfz) * (1 + p.PPX3 * dp + p.PPX4 * dp**2) * (1 - p.PDX3 * g**2) * p.LMUX
    Kx = Fz * (p.PKX1 + p.PKX2 * dfz) * exp(p.PKX3 * dfz) * (1 + p.PPX1 * dp + p.PPX2 * dp**2) * p.LKX
    x, Cx = k + (p.PHX1 + p.PHX2 * dfz) * p.LHX, p.PCX1 * p.LCX
    Ex = (p.PEX1 + p.PEX2 * dfz + p.PEX3 * dfz**2) * (1 - p.PEX4 * sgn(x)) * p.LEX
    Fx0 = Dx * sin(angle(x, Kx / (Cx * Dx + 1e-6), Cx, Ex)) + Fz * (p.PVX1 + p.PVX2 * dfz) * p.LVX * p.LMUX
    B, E = (p.RBX1 + p.RBX3 * g**2) * cos(atan(p.RBX2 * k)) * p.LXAL, p.REX1 + p.REX2 * dfz
    Fx = Fx0 * cos(angle(a + p.RHX1, B, p.RCX1, E)) / cos(angle(p.RHX1, B, p.RCX1, E))

    def pure_lateral(g):
        Dy = Fz * (p.PDY1 + p.PDY2 * dfz) * (1 + p.PPY3 * dp + p.PPY4 * dp**2) * (1 - p.PDY3 * g**2) * p.LMUY
        shape = sin(p.PKY4 * atan(Fz / (F0s * (p.PKY2 + p.PKY5 * g**2) * (1 + p.PPY2 * dp))))
        Ky = p.PKY1 * F0s * (1 + p.PPY1 * dp) * (1 - p.PKY3 * abs(g)) * shape * p.LKY
        SVg = Fz * (p.PVY3 + p.PVY4 * dfz) * g * p.LKYC * p.LMUY
        SVy = Fz * (p.PVY1 + p.PVY2 * dfz) * p.LVY * p.LMUY + SVg
        Kg = Fz * (p.PKY6 + p.PKY7 * dfz) * (1 + p.PPY5 * dp) * p.LKYC
        SHy = (p.PHY1 + p.PHY2 * dfz) * p.LHY + ((Kg * g - SVg) / Ky if six else p.PHY3 * g * p.LKYC)
        Ey = (p.PEY1 + p.PEY2 * dfz) * (1 + p.PEY5 * g**2 - (p.PEY3 + p.PEY4 * g) * sgn(a + SHy)) * p.LEY
        By = Ky / (p.PCY1 * p.LCY * Dy)
        return Dy * sin(angle(a + SHy, By, p.PCY1 * p.LCY, Ey)) + SVy, Dy, By, Ky, SHy, SVy

    Fy0, Dy, By, Ky, SHy, SVy = pure_lateral(g)
    SH, E = p.RHY1 + p.RHY2 * dfz, p.REY1 + p.REY2 * dfz
    B = (p.RBY1 + p.RBY4 * g**2) * cos(atan(p.RBY2 * (a - p.RBY3))) * p.LYKA
    Gy = cos(angle(k + SH, B, p.RCY1, E)) / cos(angle(SH, B, p.RCY1, E))
    SVk = Dy * (p.RVY1 + p.RVY2 * dfz + p.RVY3 * g) * cos(atan(p.RVY4 * a)) * sin(p.RVY5 * atan(p.RVY6 * k)) * p.LVYKA
    Fy = Gy * Fy0 + SVk

    def equivalent(x):
        return sgn(x) * atan(np.hypot(tan(x), k * Kx / Ky))

    at, ar = a + p.QHZ1 + p.QHZ2 * dfz + (p.QHZ3 + p.QHZ4 * dfz) * g, a + SHy + SVy / Ky
    Bt = (p.QBZ1 + p.QBZ2 * dfz + p.QBZ3 * dfz**2) * (1 + p.QBZ4 * g + p.QBZ5 * abs(g)) * p.LKY / p.LMUY
    Dt = (p.QDZ1 + p.QDZ2 * dfz) * (1 - p.PPZ1 * dp) * (1 + p.QDZ3 * g + p.QDZ4 * g**2) * Fz * R0 / F0s * p.LTR
    Et = (p.QEZ1 + p.QEZ2 * dfz + p.QEZ3 * dfz**2) * (1 + (p.QEZ4 + p.QEZ5 * g) * 2 / np.pi * atan(Bt * p.QCZ1 * at))
    t = Dt * cos(angle(equivalent(at), Bt, p.QCZ1, Et)) * cos(a) * p.LFZO
    cambered = ((p.QDZ8 + p.QDZ9 * dfz) * (1 + p.PPZ2 * dp) + (p.QDZ10 + p.QDZ11 * dfz) * abs(g)) * g * p.LKZC
    Dr = Fz * R0 * ((p.QDZ6 + p.QDZ7 * dfz) * p.LRES + cambered) * p.LMUY * cos(a)
    Br = p.QBZ9 * p.LKY / p.LMUY + p.QBZ10 * By * p.PCY1 * p.LCY
    s = R0 * (p.SSZ1 + p.SSZ2 * Fy / F0 + (p.SSZ3 + p.SSZ4 * dfz) * g) * p.LS
    Mz = -t * Gy * (pure_lateral(0.0)[0] if six else Fy0) + Dr * cos(atan(Br * equivalent(ar))) + s * Fx

    mixed = p.QSX4 * cos(p.QSX5 * atan((p.QSX6 * Fz / F0) ** 2)) * sin(p.QSX7 * g + p.QSX8 * atan(p.QSX9 * Fy / F0))
    arm = p.QSX1 * p.LVMX - p.QSX2 * g * (1 + p.PPMX1 * dp) + p.QSX3 * Fy / F0 - p.QSX12 * g * abs(g)
    arm = arm + p.QSX10 * atan(p.QSX11 * Fz / F0) * g + mixed
    Mx = R0 * p.LMX * (Fz * arm + Fy * (p.QSX13 + p.QSX14 * abs(g)))
    q = p.QSY1 + p.QSY2 * Fx / F0 + p.QSY3 * abs(Vx / p.LONGVL) + p.QSY4 * (Vx / p.LONGVL) ** 4
    if six:
        My = -R0 * F0 * p.LMY * (q + (p.QSY5 + p.QSY6 * Fz / F0) * g**2) * (Fz / F0) ** p.QSY7 * (1 + dp) ** p.QSY8
    else:
        My = -R0 * Fz * p.LMY * q

    drop = F0 / (p.VERTICAL_STIFFNESS * (1 + p.PFZ1 * dp)) * (p.DREFF * atan(p.BREFF * Fz / F0) + p.FREFF * Fz / F0)
    Re = R0
    for _ in range(5):
        Re = R0 * (p.Q_RE0 + p.Q_V1 * ((1 + k) * Vx / Re * R0 / p.LONGVL) ** 2) - drop
    return Fx, Fy, Mx, My, Mz, Re
