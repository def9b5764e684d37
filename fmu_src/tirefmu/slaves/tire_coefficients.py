"""The coefficients of Tire's laws, one group a law. Those that a .tir file has keep its names."""

from tirefmu.core.variables import Parameter


class PeakLaw:
    """force law `peak`"""

    rated_load = Parameter("N", "Load at which the peak is given", start=3000.0, above=0.0)
    peak_force = Parameter("N", "Highest force under the rated load", start=3500.0, above=0.0)
    peak_slip_percent = Parameter("%", "Slip at that force", start=10.0, above=0.0)


class ConstantLaw:
    """force law `constant`"""

    B = Parameter("1", "Stiffness factor", start=10.0, above=0.0)
    C = Parameter("1", "Shape factor", start=1.9, above=0.0)
    D = Parameter("1", "Peak friction", start=1.0, at_least=0.0)
    E = Parameter("1", "Curvature factor", start=0.97, at_most=1.0)


class LoadDependentLaw:
    """force law `load_dependent`"""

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
    """radius model `load_and_speed`"""

    Q_RE0 = Parameter("1", "Free radius at rest, over radius", start=0.99, above=0.0)
    Q_V1 = Parameter("1", "Growth of the radius with speed", start=0.008, at_least=0.0)
    LONGVL = Parameter("m/s", "Nominal speed", start=17.0, above=0.0, display="km/h")
    VERTICAL_STIFFNESS = Parameter("N/m", "Vertical stiffness", start=5e5, above=0.0)
    BREFF = Parameter("1", "Stiffness of the effective radius at low load", start=8.39)
    DREFF = Parameter("1", "Peak value of the effective radius", start=0.26)
    FREFF = Parameter("1", "Stiffness of the effective radius at high load", start=0.074)
    PFZ1 = Parameter("1", "Change of vertical stiffness with pressure")


class RollingResistance:
    """rolling resistance"""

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
