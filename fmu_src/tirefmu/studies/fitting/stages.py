"""What is fitted, in which order and within which bounds.

Within a stage, a coefficient that only imitates earlier ones is kept as it was, so the plainer ones come first.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Term:
    spread: float
    """How far real tires lie from the default."""
    lowest: float = -inf
    highest: float = inf
    loads: int = 1
    """This and the next two: at how many distinct levels the tire must have been measured."""
    cambers: int = 1
    pressures: int = 1


@dataclass(frozen=True, eq=False)
class Stage:
    title: str
    output: str
    terms: Mapping[str, Term]
    swept: tuple[str, ...]
    """The slips that the data must vary."""
    without: str | None = None
    """The slip that should be near zero."""
    starts: tuple[Mapping[str, float], ...] = ()
    """Other shapes of the curve to start from, since each may lead to another minimum."""
    retries: tuple[Mapping[str, float], ...] = ()
    """Changes to try on the finished curve. E is a product, so a descent seldom corrects the signs of its factors."""

    @property
    def combined(self) -> bool:
        return len(self.swept) > 1


PURE_FX = Stage(
    "pure Fx",
    "Fx",
    swept=("slip",),
    without="slip_angle",
    starts=({"PCX1": 1.3, "PEX1": -1, "PKX1": 40},),
    retries=tuple({"PCX1": 1.3, "PEX1": -0.5, "PEX2": 0, "PEX3": -1, "PEX4": side} for side in (-1, 1)),
    terms={
        "PDX1": Term(1, 0.01, 5),
        "PKX1": Term(30, 0.5, 300),
        "PCX1": Term(0.3, 1, 2),
        "PEX1": Term(1, -20, 1),
        "PHX1": Term(0.01, -0.1, 0.1),
        "PVX1": Term(0.05, -0.5, 0.5),
        "PDX2": Term(0.3, loads=2),
        "PKX2": Term(15, loads=2),
        "PEX2": Term(1, loads=2),
        "PHX2": Term(0.005, loads=2),
        "PVX2": Term(0.05, loads=2),
        "PKX3": Term(0.5, -3, 3, loads=3),
        "PEX3": Term(1, loads=3),
        "PEX4": Term(1),
        "PDX3": Term(10, cambers=2),
        "PPX1": Term(1, pressures=2),
        "PPX3": Term(0.5, pressures=2),
        "PPX2": Term(1, pressures=3),
        "PPX4": Term(1, pressures=3),
    },
)
PURE_FY = Stage(
    "pure Fy",
    "Fy",
    swept=("slip_angle",),
    without="slip",
    starts=({"PCY1": 1.8, "PEY1": 0.5, "PKY1": -30, "PKY2": 5}, {"PCY1": 1.2, "PEY1": -2, "PKY1": -40}),
    retries=tuple({"PEY1": E, "PEY2": 0, "PEY3": 0, "PEY4": 0, "PEY5": 0} for E in (-1.5, 0.6)),
    terms={
        "PDY1": Term(1, 0.01, 5),
        "PKY1": Term(30, -300, -0.5),
        "PCY1": Term(0.3, 1, 2),
        "PEY1": Term(1, -20, 1),
        "PHY1": Term(0.01, -0.1, 0.1),
        "PVY1": Term(0.05, -0.5, 0.5),
        "PDY2": Term(0.3, loads=2),
        "PKY2": Term(3, 0.2, 20, loads=2),
        "PEY2": Term(1, loads=2),
        "PEY3": Term(0.5),
        "PHY2": Term(0.005, loads=2),
        "PVY2": Term(0.05, loads=2),
        "PKY4": Term(0.5, 1, 3, loads=3),
        "PKY6": Term(2, cambers=2),
        "PHY3": Term(0.1, cambers=2),
        "PVY3": Term(1, cambers=2),
        "PDY3": Term(10, cambers=2),
        "PKY3": Term(2, cambers=2),
        "PEY4": Term(15, cambers=2),
        "PKY7": Term(1, loads=2, cambers=2),
        "PVY4": Term(1, loads=2, cambers=2),
        "PEY5": Term(50, cambers=3),
        "PKY5": Term(50, loads=2, cambers=3),
        "PPY1": Term(1, pressures=2),
        "PPY3": Term(0.5, pressures=2),
        "PPY2": Term(1, -1, 2, loads=2, pressures=2),
        "PPY5": Term(1, cambers=2, pressures=2),
        "PPY4": Term(1, pressures=3),
    },
)
COMBINED_FX = Stage(
    "combined Fx",
    "Fx",
    swept=("slip", "slip_angle"),
    starts=({"RBX1": 20, "RBX2": 20, "REX1": -1.5},),
    terms={
        "RBX1": Term(10, 0.1, 100),
        "RBX2": Term(10, 0, 100),
        "RCX1": Term(0.2, 0.3, 1.5),
        "REX1": Term(2, -20, 1),
        "RHX1": Term(0.01, -0.1, 0.1),
        "REX2": Term(2, loads=2),
        "RBX3": Term(500, cambers=2),
    },
)
COMBINED_FY = Stage(
    "combined Fy",
    "Fy",
    swept=("slip", "slip_angle"),
    starts=({"RBY1": 20, "RBY2": 15, "RVY4": 70, "RVY6": 25}, {"RBY1": 6, "RBY2": 4, "REY1": -1, "RVY4": 5}),
    terms={
        "RBY1": Term(10, 0.1, 100),
        "RBY2": Term(10, 0, 100),
        "RCY1": Term(0.2, 0.3, 1.5),
        "REY1": Term(1, -20, 1),
        "RBY3": Term(0.05, -0.3, 0.3),
        "RHY1": Term(0.02, -0.1, 0.1),
        "RVY1": Term(0.05),
        "REY2": Term(1, loads=2),
        "RHY2": Term(0.01, loads=2),
        "RVY2": Term(0.05, loads=2),
        "RBY4": Term(1000, cambers=2),
        "RVY3": Term(1, cambers=2),
        "RVY4": Term(50, 0, 300),
        "RVY6": Term(15, 1, 100),
        "RVY5": Term(0.3, 0.5, 3),
    },
)
PURE_MZ = Stage(
    "pure Mz",
    "Mz",
    swept=("slip_angle",),
    without="slip",
    starts=({"QBZ1": 6, "QCZ1": 1.6, "QEZ1": 0}, {"QBZ1": 14, "QEZ1": -3, "QBZ9": 80}),
    terms={
        "QDZ1": Term(0.1, 0, 1),
        "QBZ1": Term(5, 0.5, 60),
        "QCZ1": Term(0.3, 0.8, 2.5),
        "QEZ1": Term(2, -20, 1),
        "QHZ1": Term(0.01, -0.1, 0.1),
        "QDZ6": Term(0.01),
        "QDZ2": Term(0.05, loads=2),
        "QBZ2": Term(3, loads=2),
        "QEZ2": Term(2, loads=2),
        "QHZ2": Term(0.005, loads=2),
        "QDZ7": Term(0.005, loads=2),
        "QBZ3": Term(2, loads=3),
        "QEZ3": Term(2, loads=3),
        "QEZ4": Term(1),
        "QDZ8": Term(0.5, cambers=2),
        "QHZ3": Term(0.3, cambers=2),
        "QDZ4": Term(20, cambers=2),
        "QBZ5": Term(2, cambers=2),
        "QEZ5": Term(20, cambers=2),
        "QDZ9": Term(0.5, loads=2, cambers=2),
        "QHZ4": Term(0.3, loads=2, cambers=2),
        "QDZ3": Term(1, cambers=3),
        "QBZ4": Term(1, cambers=3),
        "QDZ10": Term(2, cambers=3),
        "QDZ11": Term(3, loads=2, cambers=3),
        "QBZ9": Term(50, 0, 500),
        "QBZ10": Term(5),
        "PPZ1": Term(1, pressures=2),
        "PPZ2": Term(1, cambers=2, pressures=2),
    },
)
COMBINED_MZ = Stage(
    "combined Mz",
    "Mz",
    swept=("slip", "slip_angle"),
    terms={
        "SSZ1": Term(0.03),
        "SSZ2": Term(0.05),
        "SSZ3": Term(1, cambers=2),
        "SSZ4": Term(1, loads=2, cambers=2),
    },
)
MX = Stage(
    "Mx",
    "Mx",
    swept=("slip_angle",),
    starts=({"QSX4": 1, "QSX7": -1, "QSX9": 0.3}, {"QSX4": -1, "QSX7": -1, "QSX9": 0.3}),
    terms={
        "QSX1": Term(0.05),
        "QSX3": Term(0.5),
        "QSX13": Term(0.1, loads=2),
        "QSX2": Term(5, cambers=2),
        "QSX14": Term(0.5, cambers=2),
        "QSX10": Term(2, loads=2, cambers=2),
        "QSX11": Term(1, 0.1, 10, loads=3, cambers=2),
        "QSX4": Term(3, loads=3),
        "QSX7": Term(3, loads=3, cambers=2),
        "QSX5": Term(1, 0.05, 3, loads=3),
        "QSX6": Term(3, 0.1, 20, loads=3),
        "QSX9": Term(1, 0.01, 10, loads=3),
        "QSX8": Term(1, 0.1, 10, loads=3),
        "QSX12": Term(3, cambers=3),
        "PPMX1": Term(1, cambers=2, pressures=2),
    },
)

# The generic tire has no Mx. These shapes have no effect until QSX4 and QSX10 give them a size.
MX_SHAPES = {"QSX5": 0.5, "QSX6": 1.0, "QSX8": 1.0, "QSX9": 0.5, "QSX11": 1.0}

# The moments are computed from the forces, so they come last.
STAGES = (PURE_FX, COMBINED_FX, PURE_FY, COMBINED_FY, PURE_MZ, COMBINED_MZ, MX)
