"""The built Vehicle under given forces, against closed forms."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

from textbook import AIR_DENSITY, DRAG_FACTOR, G
from tirefmu import cosimulate

WEIGHT = 1400 * G


def final(path, stop_time=0.5, force=0.0, **values):
    run = cosimulate(path, stop_time=stop_time, step=stop_time, inputs={"force_left[1]": force}, parameters=values)
    return {name: column[-1] for name, column in run.items()}


def loads(result, axles):
    return np.array([result[f"Fz_axle[{j}]"] for j in range(1, axles + 1)])


@pytest.mark.parametrize("step", [0.01, 1.0, 60.0])
@pytest.mark.parametrize("v0", [40, -15])
def test_coast_down(fmu, step, v0):
    run = cosimulate(
        fmu("Vehicle"), stop_time=60, step=step, parameters={"initial_velocity": v0, "initial_position": 5}
    )
    slowing = 1 + DRAG_FACTOR * abs(v0) * run["time"] / 1400
    assert run["velocity"] == approx(v0 / slowing, rel=1e-4)
    assert run["position"] == approx(5 + np.sign(v0) * 1400 / DRAG_FACTOR * np.log(slowing), rel=1e-4)


def test_top_speed_with_wind_slope_payload_and_trailer(fmu):
    conditions = {"wind_speed": 6, "slope_percent": 4, "payload_mass": 300, "external_force": -200}
    end = final(fmu("Vehicle"), 2000, 2500, air_model="density", **conditions)
    climbing = 1700 * G * np.sin(np.arctan(0.04))
    assert end["velocity"] == approx(np.sqrt((2300 - climbing) / (1.165 * 2.5 * 0.4 / 2)) - 6, rel=1e-6)
    assert end["max_slope_percent"] == approx(4, rel=1e-5)
    assert end["loss_slope"] == approx(climbing * end["velocity"])


def test_losses_add_up_to_the_power_put_in(fmu):
    end = final(fmu("Vehicle"), 3, 4000, slope_percent=-7, initial_velocity=20, air_temperature="0 degC")
    assert end["loss_aero"] == approx(DRAG_FACTOR * 293.15 / 273.15 * end["velocity"] ** 3)
    assert end["loss_aero"] + end["loss_slope"] + end["loss_accel"] == approx(4000 * end["velocity"])


def test_max_slope_stays_finite(fmu):
    assert 1e4 < final(fmu("Vehicle"), 0.01, 1e6)["max_slope_percent"] < 1e7


def test_static_and_dynamic_loads_on_two_axles(fmu):
    body = {"axle_x": [1.1, -1.6], "com_x": 0.1, "com_y": 0.095, "com_z": 0.25, "slope_percent": 20}
    run = cosimulate(fmu("Vehicle"), stop_time=0.2, inputs={"force_right[2]": 5000}, parameters=body)
    weight = WEIGHT * np.cos(np.arctan(0.2))
    front = weight * 1.7 / 2.7 - 5000 * (1 - np.exp(-run["time"] / 0.02)) * 0.55 / 2.7
    assert run["Fz_axle[1]"] == approx(front, abs=1.0)
    assert run["Fz_axle[2]"] == approx(weight - front, abs=1.0)
    assert run["Fz_left[1]"] == approx(0.55 * run["Fz_axle[1]"])
    assert run["Fz_right[2]"] == approx(0.45 * run["Fz_axle[2]"])


def test_payload_moves_the_centre_of_mass_during_a_run(fmu):
    inputs = {"time": [1, 1], "payload_mass": [0, 600], "force_left[1]": 3000}
    run = cosimulate(
        fmu("Vehicle"), stop_time=2, inputs=inputs, parameters={"payload_x": -1, "payload_z": 0.5, "frontal_area": 0}
    )
    assert run["velocity"][-1] == approx(3000 / 1400 + 3000 / 2000)
    assert run["Fz_axle[1]"][-1] == approx((2000 * G * (1.5 - 0.3) - 3000 * (0.3 + 0.15)) / 3)


def test_downforce_adds_to_its_axle(fmu):
    end = final(fmu("Vehicle"), downforce_area=[0.5, 2], frontal_area=0, initial_velocity=40, wind_speed=10)
    assert loads(end, 2) == approx(WEIGHT / 2 + AIR_DENSITY * np.array([0.5, 2]) * 50**2 / 2)


def test_a_tandem_acts_as_one_axle(fmu):
    end = final(fmu("Vehicle", axles=3), axle_x=[2, -1, -2.5], axle_group=[1, 2, 2], axle_stiffness=[5, 2, 1])
    assert loads(end, 3) == approx(WEIGHT / 3.5 * np.array([1.5, 2 * 2 / 3, 2 / 3]))


@pytest.mark.parametrize("seed", range(8))
def test_loads_on_five_axles_store_the_least_energy(fmu, seed):
    """The springs' loads, lifted axles included, are those that balance the body with the least strain energy."""
    random = np.random.default_rng(seed)
    x, k = np.array([3, 1.5, 0.2, -1, -3]) + random.uniform(-0.3, 0.3, 5), random.uniform(0.5, 3, 5)
    com_x, force = random.uniform(-2.2, 2.2), random.uniform(-4000, 4000)
    end = final(fmu("Vehicle", axles=5), 1.0, force, axle_x=list(x), axle_stiffness=list(k), com_x=com_x, com_z=1)
    balance = {"type": "eq", "fun": lambda f: [f.sum() - 1, f @ (x - com_x) + 1.3 * force / WEIGHT]}
    least = minimize(lambda f: f**2 @ (1 / k), np.full(5, 0.2), bounds=[(0, 1)] * 5, constraints=balance, tol=1e-14)
    assert loads(end, 5) / WEIGHT == approx(least.x, abs=1e-5)


@pytest.mark.parametrize("axles", [2, 3])
def test_a_wheelie_puts_all_the_weight_on_the_last_axle(fmu, axles):
    end = final(fmu("Vehicle", axles=axles), force=30000, com_z=1)
    assert loads(end, axles) == approx([0] * (axles - 1) + [WEIGHT])
