"""The build's launch and stop passes for every sound vehicle, and fails for a broken model."""

import pytest

from tirefmu import Tire, Vehicle
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings
from tirefmu.studies.proof import LaunchAndStop

HEAVY = {"mass": 40000, "radius": 0.52, "inertia": 25, "rated_load": 30000, "peak_force": 24000, "com_z": 1.2}
SOUND = {
    "kart": {"mass": 250, "radius": 0.14, "inertia": 0.03, "rated_load": 700, "peak_force": 1100, "com_y": 0.1},
    "40 t on default tires": {"mass": 40000},
    "40 t on soft carcasses": HEAVY | {"compliance": "on", "stiffness": 2e5, "count": [1, 2]},
    "ice": {"parameterization": "constant", "B": 4, "C": 2, "D": 0.1, "E": 1, "road_friction": 0.5},
    "speed drive": {"drive": "speed", "inertia": 0, "initial_velocity": 20, "slope_percent": 10},
    "racer": {"mass": 800, "downforce_area": [1.5, 2.2], "parameterization": "load_dependent", "radius_model": 2},
    "tractor": {"radius": [0.4, 0.8], "driveline_inertia": [0, 30], "com_x": -1.1, "rolling_model": "j2452"},
    "three axles": HEAVY | {"axle_x": [3, -1, -2.3], "axle_group": [1, 2, 2], "rolling_model": "constant"},
}


def failed_checks(table, *fmus):
    settings = Settings()
    settings.add(table)
    return [check.name for check in LaunchAndStop(settings).checks(*fmus) if not check.passed]


@pytest.mark.parametrize(
    "name", [name if name in ("kart", "tractor") else pytest.param(name, marks=pytest.mark.slow) for name in SOUND]
)
def test_sound_vehicles_pass(build_fmu, name):
    sizes = {"axles": 3} if "axle_group" in SOUND[name] else {}
    assert failed_checks(SOUND[name], build_fmu("Vehicle", **sizes), build_fmu("Tire")) == []
    assert failed_checks(SOUND[name], build_fmu("Car", **sizes)) == []


@pytest.mark.slow
def test_a_nose_heavy_eight_axle_vehicle_passes(build_fmu):
    table = HEAVY | {"axles": 8, "com_x": 0.45, "parameterization": "inputs"}
    assert failed_checks(table, build_fmu("Vehicle", axles=8), build_fmu("Tire")) == []


class WeakTire(Tire):
    def equations(self):
        super().equations()
        self.hub_force *= 0.97


class FlatVehicle(Vehicle):
    @property
    def wheel_height(self):
        return 0.9 * self.wheel_radius


def test_a_vehicle_with_the_wrong_load_transfer_fails(build_fmu, tmp_path):
    broken = write_native_fmu(FlatVehicle, tmp_path / "broken.fmu", targets_for("host"))
    assert failed_checks({}, broken, build_fmu("Tire")) == ["Pitch moment of the loads"]


@pytest.mark.slow
def test_a_tire_that_loses_force_fails(build_fmu, tmp_path):
    broken = write_native_fmu(WeakTire, tmp_path / "broken.fmu", targets_for("host"))
    assert failed_checks({}, build_fmu("Vehicle"), broken) == ["Speed after the launch", "Braking distance"]
