"""The coefficients of Tire's laws, one group a law. Those that a .tir file has keep its names."""

from tirefmu.core.variables import Parameter


class PeakLaw:
    """force law `peak`

    The tire of Bakker, Nyborg and Pacejka (1987), scaled to peak where it is told.
    Past z = 8 the curve keeps its shape, and the force is proportional to the load.

        z = 3 Fz/rated_load                   x = 100 slip 11.030/peak_slip_percent
        C = 1.65                              D = -21.3 z² + 1144 z
        E = -0.006 z² + 0.056 z + 0.486       B = (49.6 z² + 226 z) exp(-0.069 z)/(C D)
        Fx = peak_force/3240.3 MF(x; B, C, D, E)
    """

    rated_load = Parameter("N", "Load at which the peak is given", start=3000.0, above=0.0)
    peak_force = Parameter("N", "Highest force under the rated load", start=3500.0, above=0.0)
    peak_slip_percent = Parameter("%", "Slip at that force", start=10.0, above=0.0)


class ConstantLaw:
    """force law `constant`

    Fx = Fz MF(slip; B, C, D, E). Usual values are 10, 1.9, 1, 0.97 on a dry road; 12, 2.3, 0.82, 1 on a wet one;
    5, 2, 0.3, 1 on snow; and 4, 2, 0.1, 1 on ice.
    """

    B = Parameter("1", "Stiffness factor", start=10.0, above=0.0)
    C = Parameter("1", "Shape factor", start=1.9, above=0.0)
    D = Parameter("1", "Peak friction", start=1.0, at_least=0.0)
    E = Parameter("1", "Curvature factor", start=0.97, at_most=1.0)


class LoadDependentLaw:
    """force law `load_dependent`

    Pure longitudinal slip of Magic Formula 5.2 and 6.1. Both shifts fade out below `VXLOW`.

        dfz = Fz/(LFZO FNOMIN) - 1        dp = pressure/NOMPRES - 1        x = slip + (PHX1 + PHX2 dfz) LHX
        C = PCX1 LCX                      D = Fz (PDX1 + PDX2 dfz)(1 + PPX3 dp + PPX4 dp²) LMUX
        B = Fz (PKX1 + PKX2 dfz) exp(PKX3 dfz)(1 + PPX1 dp + PPX2 dp²) LKX/(C D)
        E = min(1, (PEX1 + PEX2 dfz + PEX3 dfz²)(1 - PEX4 sgn x) LEX)
        Fx = MF(x; B, C, D, E) + Fz (PVX1 + PVX2 dfz) LVX LMUX
    """

    FNOMIN = Parameter("N", "Nominal load, of the radius model too", start=4000.0, above=0.0)
    PCX1 = Parameter("1", "Shape factor", start=1.685, above=0.0)
    PDX1 = Parameter("1", "Peak friction at the nominal load", start=1.21)
    PDX2 = Parameter("1", "Change of peak friction with load", start=-0.037)
    PEX1 = Parameter("1", "Curvature at the nominal load", start=0.344)
    PEX2 = Parameter("1", "Change of curvature with load", start=0.095)
    PEX3 = Parameter("1", "Change of curvature with load squared", start=-0.02)
    PEX4 = Parameter("1", "Difference in curvature between driving and braking")
    PKX1 = Parameter("1", "Slip stiffness over load, at the nominal load", start=21.51, above=0.0)
    PKX2 = Parameter("1", "Change of slip stiffness with load", start=-0.163)
    PKX3 = Parameter("1", "Exponent in the change of slip stiffness with load", start=0.245)
    PHX1 = Parameter("1", "Horizontal shift at the nominal load", start=-0.002)
    PHX2 = Parameter("1", "Change of horizontal shift with load", start=0.002)
    PVX1 = Parameter("1", "Vertical shift over load, at the nominal load")
    PVX2 = Parameter("1", "Change of vertical shift with load")
    PPX1 = Parameter("1", "Change of slip stiffness with pressure")
    PPX2 = Parameter("1", "Change of slip stiffness with pressure squared")
    PPX3 = Parameter("1", "Change of peak friction with pressure")
    PPX4 = Parameter("1", "Change of peak friction with pressure squared")
    LFZO = Parameter("1", "Scale of the nominal load", start=1.0, above=0.0)
    LCX = Parameter("1", "Scale of the shape factor", start=1.0, above=0.0)
    LMUX = Parameter("1", "Scale of peak friction", start=1.0, at_least=0.0)
    LEX = Parameter("1", "Scale of curvature", start=1.0)
    LKX = Parameter("1", "Scale of slip stiffness", start=1.0, at_least=0.0)
    LHX = Parameter("1", "Scale of the horizontal shift", start=1.0)
    LVX = Parameter("1", "Scale of the vertical shift", start=1.0)


class LoadAndSpeedRadius:
    """radius model `load_and_speed`

    With cz = `VERTICAL_STIFFNESS` (1 + `PFZ1` (`pressure`/`NOMPRES` - 1)):

        r = radius (Q_RE0 + Q_V1 (ω radius/LONGVL)²) - FNOMIN/cz (DREFF atan(BREFF Fz/FNOMIN) + FREFF Fz/FNOMIN)
    """

    Q_RE0 = Parameter("1", "Free radius at rest, over radius", start=0.99, above=0.0)
    Q_V1 = Parameter("1", "Growth of the radius with speed", start=0.008, at_least=0.0)
    LONGVL = Parameter("m/s", "Nominal speed", start=17.0, above=0.0, display="km/h")
    VERTICAL_STIFFNESS = Parameter("N/m", "Vertical stiffness", start=5e5, above=0.0)
    BREFF = Parameter("1", "Stiffness of the effective radius at low load", start=8.39)
    DREFF = Parameter("1", "Peak value of the effective radius", start=0.26)
    FREFF = Parameter("1", "Stiffness of the effective radius at high load", start=0.074)
    PFZ1 = Parameter("1", "Change of vertical stiffness with pressure")


class RollingResistance:
    """rolling resistance

    A force on the hub, times tanh(4 v/`rolling_threshold`). With p = `pressure`, F0 = `rolling_FNOMIN` and
    V0 = `rolling_LONGVL`:

        constant        rolling_coefficient Fz
        j2452           p^alpha Fz^beta (A + B |v| + C v²)
        magic_formula   F0 LMY (QSY1 + QSY2 Fx/F0 + QSY3 |v/V0| + QSY4 (v/V0)⁴) (Fz/F0)^QSY7 (p/NOMPRES)^QSY8

    The `j2452` start values are those of Engee's tire block, and far above a real tire's. They are for Pa, N and
    m/s, whereas SAE J2452 states its coefficients for kPa, N and km/h.
    """

    rolling_threshold = Parameter("m/s", "Speed over which the resistance builds up", start=0.001, above=0.0)
    pressure = Parameter("Pa", "Inflation pressure", start=250000.0, above=0.0, display="bar")
    rolling_coefficient = Parameter("1", "constant: resistance over load", start=0.015, at_least=0.0)
    j2452_alpha = Parameter("1", "j2452: exponent of pressure, in Pa", start=-0.003)
    j2452_beta = Parameter("1", "j2452: exponent of load, in N", start=0.97)
    j2452_A = Parameter("1", "j2452: constant term", start=0.0084)
    j2452_B = Parameter("s/m", "j2452: term in speed", start=6.2e-4)
    j2452_C = Parameter("s2/m2", "j2452: term in speed squared", start=1.6e-4)
    rolling_FNOMIN = Parameter("N", "magic_formula: nominal load", start=4000.0, above=0.0)
    rolling_LONGVL = Parameter("m/s", "magic_formula: nominal speed", start=16.0, above=0.0, display="km/h")
    NOMPRES = Parameter(
        "Pa", "Nominal pressure, of the force law and the radius model too", start=240000.0, above=0.0, display="bar"
    )
    QSY1 = Parameter("1", "magic_formula: constant term", start=0.0082)
    QSY2 = Parameter("1", "magic_formula: term in Fx")
    QSY3 = Parameter("1", "magic_formula: term in speed", start=0.0014)
    QSY4 = Parameter("1", "magic_formula: term in speed to the fourth", start=0.001)
    QSY5 = Parameter("1", "magic_formula: term in camber squared (CorneringTire)")
    QSY6 = Parameter("1", "magic_formula: term in load and camber squared (CorneringTire)")
    QSY7 = Parameter("1", "magic_formula: exponent of load", start=1.08)
    QSY8 = Parameter("1", "magic_formula: exponent of pressure", start=-0.5)
    LMY = Parameter("1", "magic_formula: scale of the resistance", start=1.0, at_least=0.0)
