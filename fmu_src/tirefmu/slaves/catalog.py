"""The models that can be built by name."""

from tirefmu.core.slave import Slave
from tirefmu.slaves.car import Car
from tirefmu.slaves.cornering_tire import CorneringTire
from tirefmu.slaves.cornering_vehicle import CorneringVehicle
from tirefmu.slaves.driven import with_driver
from tirefmu.slaves.driver import Driver
from tirefmu.slaves.full_car import FullCar
from tirefmu.slaves.handling_car import HandlingCar
from tirefmu.slaves.tire import Tire
from tirefmu.slaves.vehicle import Vehicle

DEFAULT_MODELS: tuple[type[Slave], ...] = (Tire, Vehicle, Car)
_CORNERING_MODELS: tuple[type[Slave], ...] = (CorneringTire, CorneringVehicle, HandlingCar, FullCar)
MODELS = {model.__name__: model for model in (*DEFAULT_MODELS, *_CORNERING_MODELS)}
_DRIVEN_CARS = [with_driver(model) for model in MODELS.values() if issubclass(model, Car)]
MODELS |= {"Driver": Driver} | {model.__name__: model for model in _DRIVEN_CARS}
