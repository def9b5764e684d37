"""Tire and vehicle FMUs, written as pythonfmu classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tirefmu.slaves.car import Car
    from tirefmu.slaves.tire import Tire
    from tirefmu.slaves.vehicle import Vehicle
    from tirefmu.studies.cosimulation import cosimulate

__all__ = ["Car", "Tire", "Vehicle", "cosimulate"]

# Imported on first use, so that the command line starts without CasADi and FMPy.
_HOMES = {
    "Car": "slaves.car",
    "Tire": "slaves.tire",
    "Vehicle": "slaves.vehicle",
    "cosimulate": "studies.cosimulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # This may be pythonfmu's loader, running a user's script that only imports one of our classes.
    import_module(f"{__name__}.core.loader_faults").keep_entry_script_alive()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
