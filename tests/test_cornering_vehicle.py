"""The built CorneringVehicle: alone against statics, and on four CorneringTires against HandlingCar."""

import numpy as np
import pytest
from pytest import approx

from textbook import G, worst_error
from tirefmu import CorneringTire, CorneringVehicle, ModelError, cosimulate
from tirefmu.export.native import targets_for, write_native_fmu

WHEELS = [f"{side}[{j}]" for j in (1, 2) for side in ("left", "right")]
BRAKES = {"brake_torque[1]": 3000, "brake_torque[2]": 3000}


@pytest.fixture
def apart(build_fmu):
    return build_fmu("CorneringVehicle"), build_fmu("CorneringTire")


def test_forces_and_moments_move_the_body_and_shift_its_loads(fmu):
    inputs = {"lateral_force_left[1]": 2000, "lateral_force_right[2]": 1500, "force_right[2]": 700}
    inputs |= {"Mz_left[1]": -60, "Mx_right[1]": 90, "bank_percent": -10, "payload_mass": 100}
    body = {"frontal_area": 0, "yaw_inertia": 2000, "track": [1.6, 1.4], "com_z": 0.2, "payload_z": 0.2}
    body |= {"payload_x": -0.75, "roll_stiffness": [3e4, 1e4], "roll_centre_height": [0.05, 0.15]}
    run = cosimulate(fmu("CorneringVehicle"), stop_time=0.5, inputs=inputs, parameters=body)
    end = {name: column[-1] for name, column in run.items()}
    sine, cosine = np.array([0.1, 1]) / np.hypot(1, 0.1)
    assert (end["acceleration"], end["lateral_acceleration"]) == approx((700 / 1500, 3500 / 1500 + G * sine))
    inertia = 2000 + 1400 * 0.05**2 + 100 * 0.7**2
    assert end["yaw_rate"] == approx(0.5 * (2000 * 1.55 - 1500 * 1.45 + 700 * 0.7 - 60) / inertia)

    loads = (1500 * G * cosine * np.array([1.45, 1.55]) + 0.5 * 700 * np.array([-1, 1])) / 3
    by_links = np.array([1.45, 1.55]) / 3 * [0.05, 0.15] / 0.5
    shift = (by_links + np.array([0.75, 0.25]) * (1 - by_links.sum())) * (0.5 * 3500 + 90) / [1.6, 1.4]
    assert [end["Fz_left[1]"], end["Fz_left[2]"]] == approx(loads / 2 - shift)
    assert [end["Fz_right[1]"], end["Fz_right[2]"]] == approx(loads / 2 + shift)


def test_each_hub_has_its_own_velocities_toe_and_camber():
    body = CorneringVehicle()
    body.initial_velocity, body.initial_lateral_velocity, body.initial_yaw_rate = 10, 1, 0.5
    body.steering_wheel_angle, body.ackermann, body.static_toe, body.static_camber = 1.6, 0, (0.01, 0.02), (-0.03, 0)
    assert body.steer_angle_left + body.steer_angle_right == approx((0.09, -0.02, 0.11, 0.02))
    assert (body.inclination_left[0], body.inclination_right[0]) == (0.03, -0.03)
    hub = (10 + 1j + 0.5j * (1.5 - 0.95j)) * np.exp(-0.11j)
    assert (body.hub_velocity_right[0], body.hub_lateral_velocity_right[0]) == approx((hub.real, hub.imag))


def test_three_axles_lift_their_wheels_one_after_the_other():
    def inner_loads(force):
        body = CorneringVehicle.configured(axles=3)()
        body.roll_stiffness, body.com_z, body.lateral_force_right = (6, 3, 1), 0.7, (0, force, 0)
        body.do_step(0, 1)
        assert (sum(body.Fz_right) - sum(body.Fz_left)) * 0.95 == approx(force, rel=1e-4)
        return np.array(body.Fz_left)

    assert list(inner_loads(9000) > 0) == [False, True, True]
    assert list(inner_loads(12900) < 100) == [True, True, True]


def test_a_steered_axle_at_the_rear_is_refused():
    with pytest.raises(ModelError, match=r"axle_x\[1\] must lie ahead"):
        CorneringVehicle.configured({"axle_x[1]": -1.5, "axle_x[2]": 1.5})().verify()


def test_a_tire_without_lateral_force_is_refused(build_fmu):
    with pytest.raises(ModelError, match="needs a CorneringTire"):
        cosimulate(build_fmu("CorneringVehicle"), build_fmu("Tire"), stop_time=1)


def lane_change(time):
    return 0.6 * np.sin(np.pi * np.clip(time - 0.5, 0, 2))


def ramp(degrees, duration):
    return lambda time: 16 * np.radians(degrees) * np.clip((time - 0.5) / duration, 0, 1)


MOTION = ("x", "y", "yaw", "yaw_rate", "lateral_velocity")
STEERING = [(25, lane_change), (12, lane_change), (3, lane_change), (-8, lane_change)]
STEERING += [(20, ramp(3, 0.2)), (10, ramp(6, 0.2)), (35, ramp(1, 0.2)), (20, ramp(1, 1e-3))]


@pytest.mark.parametrize("vehicle", ["bmw_320i", "hatchback"])
@pytest.mark.parametrize("master", ["jacobi", "gauss_seidel"])
def test_apart_it_changes_lane_as_handling_car_does(apart, build_fmu, vehicle, master):
    run = {"stop_time": 4, "parameters": [vehicle, {"initial_velocity": 25}]}
    run["inputs"] = {"steering_wheel_angle": lane_change, "axle_torque[2]": 300}
    split, whole = cosimulate(*apart, master=master, **run), cosimulate(build_fmu("HandlingCar"), **run)
    for name in ("velocity", *MOTION):
        assert worst_error(split[name], whole[name]) < 0.01, name


@pytest.mark.parametrize("vehicle", ["bmw_320i", "hatchback"])
@pytest.mark.parametrize(("speed", "steering"), STEERING)
def test_apart_its_transients_are_those_of_handling_car(apart, build_fmu, vehicle, speed, steering):
    run = {"stop_time": 3, "parameters": [vehicle, {"initial_velocity": speed}]}
    run["inputs"] = {"steering_wheel_angle": steering}
    split, whole = cosimulate(*apart, **run), cosimulate(build_fmu("HandlingCar"), **run)
    for name in (*MOTION, "lateral_acceleration", "Fz_left[1]", "Fz_right[2]"):
        assert split[name] == approx(whole[name], abs=0.01 * abs(whole[name]).max()), name


@pytest.mark.parametrize("master", ["jacobi", "gauss_seidel"])
def test_apart_it_yaws_as_handling_car_does_when_braked_in_a_turn(apart, build_fmu, master):
    inputs = {"time": [1.5, 1.8], "brake_torque[1]": [0, 1000], "brake_torque[2]": [0, 300]}
    run = {"stop_time": 3.5, "parameters": ["bmw_320i", {"initial_velocity": 20}]}
    run["inputs"] = inputs | {"steering_wheel_angle": ramp(1.5, 0.2)}
    split, whole = cosimulate(*apart, master=master, **run), cosimulate(build_fmu("HandlingCar"), **run)
    for name in ("y", "yaw_rate", "lateral_acceleration", "Fz_left[1]"):
        assert split[name] == approx(whole[name], abs=0.01 * abs(whole[name]).max()), name


def test_a_jump_of_the_steering_on_ice_finds_no_more_grip_than_there_is(apart):
    inputs = {"steering_wheel_angle": ramp(20, 1e-3)} | {f"road_friction_{wheel}": 0.1 for wheel in WHEELS}
    run = cosimulate(*apart, stop_time=1, inputs=inputs, parameters=["bmw_320i", {"initial_velocity": 20}])
    assert 0.04 * G < run["lateral_acceleration"].max() < 0.105 * G


@pytest.mark.slow
def test_on_tires_that_give_no_curve_it_still_looks_ahead(apart, build_fmu, tmp_path):
    ports = ("relaxed_slip_angle", "cornering_stiffness", "lateral_grip", "relaxation_length")
    plain = CorneringTire.extended(**dict.fromkeys(ports, 0.0))
    tire = write_native_fmu(plain, tmp_path / "Plain.fmu", targets_for("host"))
    run = {"stop_time": 4, "inputs": {"steering_wheel_angle": lane_change}}
    car = ["bmw_320i", {"initial_velocity": 25}]
    whole = cosimulate(build_fmu("HandlingCar"), parameters=car, **run)["yaw_rate"]
    on, off = (cosimulate(apart[0], tire, parameters=[*car, {"look_ahead": n}], **run)["yaw_rate"] for n in (1, 0))
    assert worst_error(on, whole) < 0.01 < worst_error(off, whole)


@pytest.mark.parametrize("speed", [3, 10, 30])
def test_apart_it_settles_in_the_same_turn(apart, build_fmu, speed):
    run = {"stop_time": 4, "parameters": ["hatchback", {"initial_velocity": speed}]}
    run["inputs"] = {"time": [0, 1], "steering_wheel_angle": [0, min(200 / speed**2, 8)]}
    split, whole = cosimulate(*apart, **run), cosimulate(build_fmu("HandlingCar"), **run)
    for name in ("velocity", "yaw_rate", "lateral_acceleration", "lateral_force_right[1]", "lateral_force_left[2]"):
        assert split[name][-100:] == approx(whole[name][-100:], rel=0.01), name


@pytest.mark.parametrize("heading", [0, 50, 90, 200])
def test_apart_it_parks_on_a_slope(apart, heading):
    uphill = 20 * np.exp(1j * np.radians(heading))
    inputs = BRAKES | {"slope_percent": uphill.real, "bank_percent": uphill.imag}
    run = cosimulate(*apart, stop_time=5, inputs=inputs, parameters="bmw_320i")
    assert np.hypot(run["x"], run["y"]).max() < 0.005
    assert np.ptp(run["x"][-100:]) + np.ptp(run["y"][-100:]) < 1e-6
    assert max(np.ptp(run[f"lateral_force_{wheel}"][-100:]) for wheel in WHEELS) < 0.1


def test_apart_it_brakes_to_rest_in_a_turn(apart, build_fmu):
    inputs = {"steering_wheel_angle": 2, "brake_torque[1]": 900, "brake_torque[2]": 400, "bank_percent": 5}
    run = {"stop_time": 6, "inputs": inputs, "parameters": ["hatchback", {"initial_velocity": 10}]}
    split, whole = cosimulate(*apart, **run), cosimulate(build_fmu("HandlingCar"), **run)
    for name in ("x", "y", "yaw"):
        assert split[name][-1] == approx(whole[name][-1], rel=0.01), name
        assert np.ptp(split[name][-100:]) < 1e-5, name


@pytest.mark.slow
def test_apart_both_runtimes_agree(apart, build_fmu):
    run = {"stop_time": 3, "inputs": {"steering_wheel_angle": lane_change}, "parameters": {"initial_velocity": 15}}
    python = cosimulate(build_fmu("CorneringVehicle", "python"), build_fmu("CorneringTire", "python"), **run)
    for name, column in cosimulate(*apart, **run).items():
        assert python[name] == approx(column, abs=1e-9 * np.ptp(column) + 1e-12), name
