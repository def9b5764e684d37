"""Tire and vehicle FMUs, written as pythonfmu classes."""

from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tirefmu.core.errors import ModelError
    from tirefmu.core.slave import Slave
    from tirefmu.core.variables import Choice, Count, Input, Memory, Output, Parameter, State, Switch
    from tirefmu.files.cycles import read_cycle, read_road
    from tirefmu.files.tir import write_tir
    from tirefmu.files.tires import read_tire
    from tirefmu.physics import maths
    from tirefmu.physics.force_laws import ForceLaw
    from tirefmu.slaves.car import Car
    from tirefmu.slaves.cornering_tire import CorneringTire
    from tirefmu.slaves.cornering_vehicle import CorneringVehicle
    from tirefmu.slaves.driven import with_driver
    from tirefmu.slaves.driver import Driver
    from tirefmu.slaves.full_car import FullCar
    from tirefmu.slaves.handling_car import HandlingCar
    from tirefmu.slaves.tire import Tire
    from tirefmu.slaves.vehicle import Vehicle
    from tirefmu.studies.cosimulation import cosimulate
    from tirefmu.studies.cycle import run_cycle
    from tirefmu.studies.linearization import linearize
    from tirefmu.studies.manoeuvres.running import run_manoeuvre
    from tirefmu.studies.performance import measure_performance
    from tirefmu.studies.powertrain import Powertrain
    from tirefmu.studies.sweeps.running import run_sweep
    from tirefmu.studies.sweeps.table import read_sweep

# Imported on first use, so that the command line starts without CasADi and FMPy.
_EXPORTS = {
    "core.errors": ["ModelError"],
    "core.slave": ["Slave"],
    "core.variables": ["Choice", "Count", "Input", "Memory", "Output", "Parameter", "State", "Switch"],
    "files.cycles": ["read_cycle", "read_road"],
    "files.tir": ["write_tir"],
    "files.tires": ["read_tire"],
    "physics": ["maths"],
    "physics.force_laws": ["ForceLaw"],
    "slaves.car": ["Car"],
    "slaves.cornering_tire": ["CorneringTire"],
    "slaves.cornering_vehicle": ["CorneringVehicle"],
    "slaves.driven": ["with_driver"],
    "slaves.driver": ["Driver"],
    "slaves.full_car": ["FullCar"],
    "slaves.handling_car": ["HandlingCar"],
    "slaves.tire": ["Tire"],
    "slaves.vehicle": ["Vehicle"],
    "studies.cosimulation": ["cosimulate"],
    "studies.linearization": ["linearize"],
    "studies.cycle": ["run_cycle"],
    "studies.performance": ["measure_performance"],
    "studies.manoeuvres.running": ["run_manoeuvre"],
    "studies.powertrain": ["Powertrain"],
    "studies.sweeps.running": ["run_sweep"],
    "studies.sweeps.table": ["read_sweep"],
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names}
__all__ = [
    "Car",
    "Choice",
    "CorneringTire",
    "CorneringVehicle",
    "Count",
    "Driver",
    "ForceLaw",
    "FullCar",
    "HandlingCar",
    "Input",
    "Memory",
    "ModelError",
    "Output",
    "Parameter",
    "Powertrain",
    "Slave",
    "State",
    "Switch",
    "Tire",
    "Vehicle",
    "cosimulate",
    "linearize",
    "maths",
    "measure_performance",
    "read_cycle",
    "read_road",
    "read_sweep",
    "read_tire",
    "run_cycle",
    "run_manoeuvre",
    "run_sweep",
    "with_driver",
    "write_tir",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
