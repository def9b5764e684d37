"""`cosimulate`: its inputs, its results and its errors."""

import numpy as np
import pytest
from pytest import approx

from tirefmu import cosimulate
from tirefmu.core.errors import ModelError


def test_inputs_come_from_numbers_functions_columns_and_a_controller(build_fmu):
    inputs = {"time": [0.1, 0.3, 0.3], "wind_speed": [0, 4, 9], "slope_percent": 2, "external_force": lambda t: 10 * t}
    run = cosimulate(
        build_fmu("Car"),
        stop_time=0.45,
        step=0.1,
        inputs=inputs,
        controller=lambda time, _: {"slope_percent": 5} if time == 0.2 else None,
    )
    assert run["time"].tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.45]
    assert run["wind_speed"] == approx([0, 0, 2, 9, 9, 9])
    assert run["external_force"] == approx(10 * run["time"])
    assert run["slope_percent"].tolist() == [2, 2, 5, 5, 5, 5]


def test_vehicle_with_tires_has_the_ports_of_car_and_its_results(build_fmu):
    case = {"stop_time": 1, "step": 0.001, "parameters": ["truck", {"initial_velocity": "36 km/h"}]}
    inputs = {"axle_torque[2]": 8000, "torque_left[3]": 500, "brake_torque[1]": 900, "road_friction_right[2]": 0.6}
    car = cosimulate(build_fmu("Car", axles=3), inputs=inputs, **case)
    split = cosimulate(build_fmu("Vehicle", axles=3), build_fmu("Tire"), inputs=inputs, **case)
    for name, signal in car.items():
        # A Tire sees the hub's speed as it was one step ago, which is worth a h/v of slip.
        lag = car["acceleration"][-1] * 0.001 / 10 if name.startswith("slip") else 0
        assert split[name][-1] == approx(signal[-1], rel=2e-3, abs=lag), name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"axle_torque1": 1}}, r"the nearest is 'axle_torque\[1\]'"),
        ({"controller": lambda *_: {"slope": 1}}, "the nearest is 'slope_percent'"),
        ({"inputs": {"time": [1, 0], "wind_speed": [0, 1]}}, "must not run backward"),
        ({"inputs": {"wind_speed": [0, 1]}}, "has 2 values, and 'time' has 0"),
        ({"inputs": {"wind_speed": np.nan}}, "wind_speed = nan"),
        ({"parameters": {"com_x": 9}}, "com_x = 9"),
        ({"parameters": "truck"}, "for each of the 2 axles, not 3"),
        ({"step": 0}, "above 0"),
        ({"step": 1e-9}, "more than 10,000,000 steps"),
        ({"master": "jacoby"}, "the nearest is 'jacobi'"),
    ],
)
def test_mistakes_are_named(fmu, arguments, message):
    with pytest.raises(ModelError, match=message):
        cosimulate(fmu("Car"), stop_time=1, **arguments)
