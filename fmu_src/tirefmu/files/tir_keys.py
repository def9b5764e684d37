"""What the keys of a .tir file mean: their units, sections and versions, and what holds where they are absent."""

import re

from tirefmu.slaves.magic_formula_coefficients import COEFFICIENTS

UNITS = {name: declaration.unit for name, declaration in COEFFICIENTS.items()} | {
    "UNLOADED_RADIUS": "m",
    "INFLPRES": "Pa",
    "VXLOW": "m/s",
    "TYRESIDE": "1",
}
"""Of the keys that the equations use."""

DETAILS = {
    **dict.fromkeys(["WIDTH", "RIM_RADIUS", "RIM_WIDTH"], "m"),
    **dict.fromkeys(["ASPECT_RATIO", "KPUMIN", "KPUMAX"], "1"),
    **dict.fromkeys(["ALPMIN", "ALPMAX", "CAMMIN", "CAMMAX"], "rad"),
    **dict.fromkeys(["FZMIN", "FZMAX"], "N"),
    **dict.fromkeys(["PRESMIN", "PRESMAX"], "Pa"),
    "VERTICAL_DAMPING": "N.s/m",
}
"""The units of the keys that describe the tire and the range of its measurements. No force depends on them."""

ASSUMED = {
    "UNLOADED_RADIUS": 0.3,
    "LONGVL": 16.7,
    "VXLOW": 1.0,
    "NOMPRES": 220000.0,
    "INFLPRES": 220000.0,
    "VERTICAL_STIFFNESS": 2e5,
    "Q_RE0": 1.0,
}
"""For keys that cannot be 0, where a file has 0 or nothing."""

SCALE_FACTORS = {name for name, unit in UNITS.items() if name[0] == "L" and unit == "1"}
NEUTRAL = dict.fromkeys(UNITS, 0.0) | dict.fromkeys([*SCALE_FACTORS, "QSY7", "TYRESIDE"], 1.0) | {"PKY4": 2.0} | ASSUMED
"""What an absent key stands for."""

PAC2002_NAMES = {
    "IP": "INFLPRES",
    "IP_NOM": "NOMPRES",
    "LKG": "LKYC",
    "QPX1": "PPMX1",
    "QPZ1": "PPZ1",
    "QPZ2": "PPZ2",
    "QPFZ1": "PFZ1",
    "QRE0": "Q_RE0",
    "QV1": "Q_V1",
}
"""PAC2002's own names for keys that 6.1 has too."""


def _matching(pattern: str) -> frozenset[str]:
    return frozenset(name for name in UNITS if re.fullmatch(pattern, name))


ONLY_5 = _matching(r"PHY3|PT[XY]\d|LSG..|LGA.")
ONLY_6 = _matching(r"PKY[4-7]|PEY5|PPY5|RBX3|RBY4|LK.C|QDZ1[01]|QSX1[2-4]|QSY[5-8]|PCF..|L\w+_STIFFNESS")
PRESSURE_TERMS = _matching(r"PP\w+|PFZ1")

SECTIONS = {
    "MODEL": r"FITTYP|FE_METHOD|TYRESIDE|LONGVL|VXLOW",
    "DIMENSION": r"UNLOADED_RADIUS|WIDTH|ASPECT_RATIO|RIM_\w+",
    "OPERATING_CONDITIONS": r"INFLPRES|NOMPRES",
    "TIRE_CONDITIONS": r"IP|IP_NOM",
    "VERTICAL": r"FNOMIN|VERTICAL_\w+|.REFF|Q_\w+|Q?PFZ1|QRE0|QV1",
    "STRUCTURAL": r"\w+_STIFFNESS|PCF..",
    "INFLATION_PRESSURE_RANGE": r"PRESM..",
    "VERTICAL_FORCE_RANGE": r"FZM..",
    "LONG_SLIP_RANGE": r"KPUM..",
    "SLIP_ANGLE_RANGE": r"ALPM..",
    "INCLINATION_ANGLE_RANGE": r"CAMM..",
    "SCALING_COEFFICIENTS": r"L\w+",
    "LONGITUDINAL_COEFFICIENTS": r"[PR].X\d",
    "OVERTURNING_COEFFICIENTS": r"QSX\d+|PPMX1|QPX1",
    "LATERAL_COEFFICIENTS": r"[PR].Y\d",
    "ROLLING_COEFFICIENTS": r"QSY\d",
    "ALIGNING_COEFFICIENTS": r"..Z\d+",
}


def section_of(key: str) -> str:
    return next(section for section, pattern in SECTIONS.items() if re.fullmatch(pattern, key))
