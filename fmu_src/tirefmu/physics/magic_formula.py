"""Magic Formula 5.2 (PAC2002), 6.1 and 6.2 in steady state, without turn slip, as MFeval 4.3.1 reads them.

Symbols follow Pacejka, Tire and Vehicle Dynamics, section 4.3. `p` holds the coefficients under their .tir names.
Slip angle and camber enter as angles, and every curvature factor E is capped at 1.
"""

import math
from typing import Any

from tirefmu.physics.combined_slip import Contact, SlipAngle, similarity
from tirefmu.physics.force_laws import TINY, Curve, load_dependent_curve, nonzero, on_road
from tirefmu.physics.maths import (
    Value,
    absolute,
    atan,
    cos,
    exp,
    log,
    maximum,
    minimum,
    sign,
    sin,
    sqrt,
    tan,
    where,
)


def cosine_formula(x: Value, B: Value, C: Value, E: Value) -> Value:
    """cos(C atan(Bx - E (Bx - atan Bx)))"""
    Bx = B * x
    return cos(C * atan(Bx - minimum(E, 1.0) * (Bx - atan(Bx))))


def cos_atan(x: Value) -> Value:
    return 1 / sqrt(1 + x**2)


class MagicFormula:
    """One tire at one load, camber and pressure, on one road.

    `rolling` fades out, from 1 to 0, the forces at zero slip, which a tire that stands does not have.
    """

    def __init__(
        self, p: Any, Fz: Value, camber: Value, pressure: Value, road_friction: Value = 1.0, rolling: Value = 1.0
    ) -> None:
        self.p, self.camber, self.pressure, self.rolling = p, camber, pressure, rolling
        self.road_friction = road_friction
        self.Fz = maximum(Fz, 0.0)
        self.scaled_FNOMIN = p.LFZO * p.FNOMIN
        self.dfz, self.dp = self.Fz / self.scaled_FNOMIN - 1, pressure / p.NOMPRES - 1
        self.is_6 = p.FITTYP >= 61

        self.x = load_dependent_curve(self.Fz, pressure, p, camber_loss=p.PDX3 * (camber * p.LGAX) ** 2)
        self.y = self._lateral_curve(camber * p.LGAY)
        self.along, self.across = (on_road(curve, road_friction, rolling) for curve in (self.x, self.y))
        self.mux, self.muy = self.x.D * road_friction, self.y.D * road_friction
        self.Kx, self.Ky = (self.Fz * (curve.B * curve.C * curve.D) for curve in (self.x, self.y))

    def _lateral_curve(self, g: Value) -> Curve:
        """For a unit load. `E_driving` holds for positive slip angles."""
        p, dfz, dp, Fz = self.p, self.dfz, self.dp, maximum(self.Fz, TINY)
        C = p.PCY1 * p.LCY
        D = (p.PDY1 + p.PDY2 * dfz) * ((1 + (p.PPY3 + p.PPY4 * dp) * dp) * p.LMUY) * (1 - p.PDY3 * g**2)
        stiffest_load = self.scaled_FNOMIN * (1 + p.PPY2 * dp) * (p.PKY2 + p.PKY5 * g**2)
        most_stiffness = p.PKY1 * self.scaled_FNOMIN * (1 + p.PPY1 * dp) * p.LKY * (1 - p.PKY3 * absolute(g))
        K = most_stiffness * sin(p.PKY4 * atan(Fz / nonzero(stiffest_load))) / Fz
        camber_lift = (p.PVY3 + p.PVY4 * dfz) * g * (p.LKYC * p.LMUY)
        camber_thrust = (p.PKY6 + p.PKY7 * dfz) * ((1 + p.PPY5 * dp) * p.LKYC) * g
        camber_shift = where(
            self.is_6, (camber_thrust - self.road_friction * camber_lift) / nonzero(K), p.PHY3 * p.LKYC * g
        )
        E, even, odd = (p.PEY1 + p.PEY2 * dfz) * p.LEY, 1 + p.PEY5 * g**2, p.PEY3 + p.PEY4 * g
        return Curve(
            B=K / nonzero(C * D),
            C=C,
            D=D,
            E_driving=minimum(E * (even - odd), 1.0),
            E_braking=minimum(E * (even + odd), 1.0),
            horizontal_shift=(p.PHY1 + p.PHY2 * dfz) * p.LHY + camber_shift,
            vertical_shift=(p.PVY1 + p.PVY2 * dfz) * (p.LVY * p.LMUY) + camber_lift,
        )

    def pure_Fx(self, slip: Value) -> Value:
        return self.Fz * self.along.friction(slip)

    def pure_Fy(self, slip_angle: Value) -> Value:
        return self.Fz * self.across.friction(slip_angle)

    def contact(self, slip: Value, angle: SlipAngle, direction: Value) -> Contact:
        """Forces and moments but My. `direction` is 1 rolling forward and -1 backward, where the trail changes ends."""
        forces = self._weighted_forces(slip, angle.radians)
        if (by_ellipse := self.p.FE_METHOD == 1) is not False:
            on_ellipse = self._ellipse_forces(slip, angle.tangent)
            forces = tuple(where(by_ellipse, *pair) for pair in zip(on_ellipse, forces, strict=True))
        Fx, Fy, Fy_at_trail = forces
        Mz = direction * self._aligning_moment(slip, angle, Fy_at_trail) + self._arm_of_Fx(Fy) * Fx
        return Contact(Fx, Fy, self._overturning_moment(Fy), Mz=Mz)

    def _weighted_forces(self, k: Value, a: Value) -> tuple[Value, ...]:
        """Fx, Fy and the part of Fy that acts at the trail: each pure force, weighted by the other slip."""
        p, dfz, g = self.p, self.dfz, self.camber

        B, E = (p.RBX1 + p.RBX3 * g**2) * p.LXAL * cos_atan(p.RBX2 * k), p.REX1 + p.REX2 * dfz
        Gx = cosine_formula(a + p.RHX1, B, p.RCX1, E) / cosine_formula(p.RHX1, B, p.RCX1, E)

        B, E = (p.RBY1 + p.RBY4 * g**2) * p.LYKA * cos_atan(p.RBY2 * (a - p.RBY3)), p.REY1 + p.REY2 * dfz
        shift = p.RHY1 + p.RHY2 * dfz
        Gy = cosine_formula(k + shift, B, p.RCY1, E) / cosine_formula(shift, B, p.RCY1, E)

        most_induced = self.muy * self.Fz * (p.RVY1 + p.RVY2 * dfz + p.RVY3 * g) * p.LVYKA * self.rolling
        induced = most_induced * cos_atan(p.RVY4 * a) * sin(p.RVY5 * atan(p.RVY6 * k))
        Fy0 = self.pure_Fy(a)
        upright = self.Fz * on_road(self._lateral_curve(0.0), self.road_friction, self.rolling).friction(a)
        return Gx * self.pure_Fx(k), Gy * Fy0 + induced, Gy * where(self.is_6, where(g == 0, Fy0, upright), Fy0)

    def _ellipse_forces(self, k: Value, tan_a: Value) -> tuple[Value, ...]:
        combined = similarity(k, tan_a, self.along, self.across)
        return self.Fz * combined.x, self.Fz * combined.y, self.Fz * combined.y

    def _aligning_moment(self, k: Value, angle: SlipAngle, Fy: Value) -> Value:
        """The lateral force at the pneumatic trail, and the residual moment."""
        p, dfz, dp, g, R0 = self.p, self.dfz, self.dp, self.camber * self.p.LGAZ, self.p.UNLOADED_RADIUS
        a, LMUY = angle.radians, p.LMUY * self.road_friction
        sharpness, Ky = p.LKY / maximum(LMUY, TINY), nonzero(self.Ky)

        def with_slip(shifted: Value) -> Value:
            return atan(sqrt(tan(shifted) ** 2 + (k * self.Kx / Ky) ** 2 + TINY**2))

        at = a + p.QHZ1 + p.QHZ2 * dfz + (p.QHZ3 + p.QHZ4 * dfz) * g
        Bt = (p.QBZ1 + (p.QBZ2 + p.QBZ3 * dfz) * dfz) * (1 + p.QBZ4 * g + p.QBZ5 * absolute(g)) * sharpness
        Dt = (p.QDZ1 + p.QDZ2 * dfz) * (1 + (p.QDZ3 + p.QDZ4 * g) * g) * self.Fz
        Dt = Dt * ((1 - p.PPZ1 * dp) * R0 / p.FNOMIN * p.LTR)
        lopsided = (p.QEZ4 + p.QEZ5 * g) * (2 / math.pi) * atan(Bt * p.QCZ1 * at)
        Et = (p.QEZ1 + (p.QEZ2 + p.QEZ3 * dfz) * dfz) * (1 + lopsided)
        trail = Dt * cosine_formula(with_slip(at), Bt, p.QCZ1, Et)

        ar = a + self.y.horizontal_shift + self.Fz * self.road_friction * self.y.vertical_shift / Ky
        Br = p.QBZ9 * sharpness + p.QBZ10 * self.y.B * self.y.C / maximum(self.road_friction, TINY)
        from_camber = (p.QDZ8 + p.QDZ9 * dfz) * (1 + p.PPZ2 * dp) + (p.QDZ10 + p.QDZ11 * dfz) * absolute(g)
        Dr = self.Fz * R0 * ((p.QDZ6 + p.QDZ7 * dfz) * p.LRES + from_camber * g * p.LKZC) * LMUY
        return (Dr * cos_atan(Br * with_slip(ar)) - trail * Fy) * cos_atan(angle.tangent)

    def _arm_of_Fx(self, Fy: Value) -> Value:
        p = self.p
        arm = p.SSZ1 + p.SSZ2 / p.FNOMIN * Fy + (p.SSZ3 + p.SSZ4 * self.dfz) * self.camber * p.LGAZ
        return p.UNLOADED_RADIUS * p.LS * arm

    def _overturning_moment(self, Fy: Value) -> Value:
        p, g = self.p, self.camber
        fz, fy = self.Fz / p.FNOMIN, Fy / p.FNOMIN
        arm = p.QSX1 * p.LVMX - (p.QSX2 * (1 + p.PPMX1 * self.dp) + p.QSX12 * absolute(g)) * g + p.QSX3 * fy
        arm = arm + p.QSX10 * atan(p.QSX11 * fz) * g
        arm = arm + p.QSX4 * cos(p.QSX5 * atan((p.QSX6 * fz) ** 2)) * sin(p.QSX7 * g + p.QSX8 * atan(p.QSX9 * fy))
        return p.UNLOADED_RADIUS * p.LMX * (self.Fz * arm + Fy * (p.QSX13 + p.QSX14 * absolute(g)))

    def rolling_moment(self, Fx: Value, velocity: Value) -> Value:
        """The size of My, which opposes the rolling."""
        p, fz, speed = self.p, self.Fz / self.p.FNOMIN, absolute(velocity) / self.p.LONGVL
        q = p.QSY1 + p.QSY2 / p.FNOMIN * Fx + p.QSY3 * speed + p.QSY4 * (speed**2) ** 2
        with_camber = q + (p.QSY5 + p.QSY6 * fz) * self.camber**2
        # fz^QSY7 (p/NOMPRES)^QSY8, which costs less by logarithms
        since_6 = with_camber * exp(p.QSY7 * log(maximum(fz, TINY)) + p.QSY8 * log(self.pressure / p.NOMPRES))
        return p.UNLOADED_RADIUS * p.FNOMIN * p.LMY * where(self.is_6, since_6 * (fz > 0), q * fz)

    def relaxation_lengths(self) -> tuple[Value, Value]:
        """Longitudinal and lateral. Each is 0 where the coefficients give none."""
        p, dfz, dp, R0 = self.p, self.dfz, self.dp, self.p.UNLOADED_RADIUS
        x5 = R0 / p.FNOMIN * p.LSGKP * self.Fz * (p.PTX1 + p.PTX2 * dfz) * exp(-p.PTX3 * dfz)
        load = self.Fz / nonzero(p.PTY2 * self.scaled_FNOMIN)
        y5 = p.PTY1 * R0 * p.LFZO * p.LSGAL * 2 * load / (1 + load**2) * (1 - p.PKY3 * absolute(self.camber))
        cx = p.LONGITUDINAL_STIFFNESS * (1 + p.PCFX3 * dp) * (1 + (p.PCFX1 + p.PCFX2 * dfz) * dfz)
        cy = p.LATERAL_STIFFNESS * (1 + p.PCFY3 * dp) * (1 + (p.PCFY1 + p.PCFY2 * dfz) * dfz)
        x6, y6 = (where(c == 0, 0.0, K / nonzero(c)) for K, c in ((self.Kx, cx), (self.Ky, cy)))
        return absolute(where(self.is_6, x6, x5)), absolute(where(self.is_6, y6, y5))


def steady_state(
    p: Any,
    Fz: Value,
    slip: Value,
    slip_angle: Value,
    camber: Value,
    velocity: Value,
    pressure: Value,
    road_friction: Value = 1.0,
) -> Contact:
    tire, direction = MagicFormula(p, Fz, camber, pressure, road_friction), sign(velocity)
    contact = tire.contact(slip, SlipAngle(slip_angle, tan(slip_angle)), direction)
    return contact._replace(My=-direction * tire.rolling_moment(contact.Fx, velocity))
