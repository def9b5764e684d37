"""The built Car, against closed forms, balances, Radau and FASTSim."""

import numpy as np
import pytest
from pytest import approx

from textbook import DRAG_FACTOR, G, braked, constant_law, peak_law, radau, slip_of, worst_error
from tirefmu import cosimulate

WHEELS = [f"{side}[{j}]" for j in (1, 2) for side in ("left", "right")]
WITH_WHEELS = 1400 + 4 / 0.3**2


def wheels(run, name):
    return np.array([run[f"{name}_{wheel}"] for wheel in WHEELS])


def test_coast_down_with_rolling_resistance(fmu):
    run = cosimulate(
        fmu("Car"), stop_time=60, step=0.5, parameters={"initial_velocity": 35, "rolling_model": "constant"}
    )
    rolling = 0.015 * 1400 * G
    scale = np.sqrt(rolling / DRAG_FACTOR)
    assert run["velocity"] == approx(
        scale * np.tan(np.arctan(35 / scale) - rolling / scale / WITH_WHEELS * run["time"]), rel=2e-4
    )


def test_top_speed(fmu):
    run = cosimulate(fmu("Car"), stop_time=900, step=100, inputs={"axle_torque[2]": 450})
    assert run["velocity"][-1] == approx(np.sqrt(1500 / DRAG_FACTOR), rel=1e-5)


@pytest.mark.parametrize("step", [0.01, 1.0])
def test_braking_distance_on_locked_wheels(fmu, step):
    car = {"initial_velocity": 30, "frontal_area": 0, "parameterization": "constant", "start_rolling": "off"}
    run = cosimulate(
        fmu("Car"), stop_time=6, step=step, inputs={"brake_torque[1]": 9000, "brake_torque[2]": 9000}, parameters=car
    )
    assert run["position"][-1] == approx(30**2 / (2 * G * constant_law(1, 1)), rel=1e-3)
    assert run["velocity"][-1] == approx(0, abs=1e-9)
    assert wheels(run, "wheel_speed") == approx(0, abs=1e-9)


@pytest.mark.parametrize("step", [0.001, 0.1, 5.0])
def test_it_parks_on_a_slope_at_any_step(fmu, step):
    run = cosimulate(fmu("Car"), stop_time=5, step=step, inputs={"slope_percent": 30, "brake_torque[2]": 3000})
    assert abs(run["position"][-1]) < 0.001
    assert run["velocity"][-1] == approx(0, abs=1e-8)


def test_compliant_tires_give_way_by_their_springs_and_no_more(fmu):
    inputs = {"slope_percent": 30, "brake_torque[2]": 3000}
    rigid, soft = (
        cosimulate(fmu("Car"), stop_time=10, step=0.1, inputs=inputs, parameters={"compliance": switch})["position"][-1]
        for switch in ("off", "on")
    )
    assert rigid - soft == approx(1400 * G * np.sin(np.arctan(0.3)) / 2e6, rel=0.05)


def test_the_bare_equations_creep(fmu):
    inputs = {"slope_percent": 10, "brake_torque[1]": 3000, "brake_torque[2]": 3000}
    run = cosimulate(
        fmu("Car"), stop_time=1, inputs=inputs, parameters={"hold_at_standstill": "off", "parameterization": "constant"}
    )
    assert constant_law(-run["velocity"][-1], 1) == approx(0.1, rel=1e-4)


def test_momentum_and_energy_balance(fmu):
    inputs = {"time": [3, 3], "axle_torque[1]": [2500, 0], "brake_torque[2]": [0, 900], "road_friction_left[1]": 0.8}
    car = {"frontal_area": 0, "initial_velocity": 3, "driveline_inertia": [6, 0]}
    run = cosimulate(fmu("Car"), stop_time=5, step=0.002, inputs=inputs, parameters=car)
    v, speeds, forces = run["velocity"], wheels(run, "wheel_speed"), wheels(run, "force")[:, 1:]
    momentum = 1400 * v + (speeds.sum(0) + 6 * run["axle_speed[1]"]) / 0.3
    assert momentum[-1] - momentum[0] == approx((2500 * 3 - 900 * 2) / 0.3, rel=1e-9)
    assert 1400 * np.diff(v) == approx(forces.sum(0) * 0.002, abs=1e-7)

    def midpoints(x):
        return (x[..., 1:] + x[..., :-1]) / 2

    kinetic = (1400 * v**2 + (speeds**2).sum(0) + 6 * run["axle_speed[1]"] ** 2) / 2
    put_in = run["axle_torque[1]"][:-1] @ midpoints(run["axle_speed[1]"]) * 0.002
    in_brakes = run["brake_torque[2]"][:-1] @ midpoints(run["axle_speed[2]"]) * 0.002
    in_slip = np.sum(forces * midpoints(0.3 * speeds - v)) * 0.002
    assert in_slip > 0.01 * put_in
    assert kinetic[-1] - kinetic[0] + in_brakes + in_slip == approx(put_in, rel=1e-4)


@pytest.mark.parametrize(
    ("torque", "brake", "damping", "driveline"),
    [(1800, 0, 0, 0), (1800, 0, 20, 4), (1800, 0, 1e5, 0), (0, 1500, 0, 0)],
    ids=["open wheelspin", "limited slip", "locked", "lock-up"],
)
def test_split_friction_follows_radau(fmu, torque, brake, damping, driveline):
    frictions = [0.4, 1, 1, 1]
    inertias = np.eye(4)
    inertias[:2, :2] += driveline / 4

    def rates(_, state):
        v, lagged, *speeds = state
        Fz = [(1400 * G * 1.5 + sign * 0.5 * lagged) / 3 / 2 for sign in (-1, -1, 1, 1)]
        Fx = [peak_law(slip_of(0.3 * w, v), load, mu) for w, load, mu in zip(speeds, Fz, frictions, strict=True)]
        passed = damping * (speeds[0] - speeds[1])
        torques = np.array([torque / 2 - passed, torque / 2 + passed, 0, 0]) - 0.3 * np.array(Fx)
        torques[:2] = [braked(t, brake / 2, w) for t, w in zip(torques[:2], speeds[:2], strict=True)]
        return [(sum(Fx) - DRAG_FACTOR * v**2) / 1400, (sum(Fx) - lagged) / 0.02, *np.linalg.solve(inertias, torques)]

    v, _, *speeds = radau(rates, [12, 0, 40, 40, 40, 40], np.linspace(0, 1, 101))
    car = {
        "initial_velocity": 12,
        "com_z": 0.2,
        "differential_damping": [damping, 0],
        "driveline_inertia": [driveline, 0],
    }
    inputs = {"axle_torque[1]": torque, "brake_torque[1]": brake, "road_friction_left[1]": 0.4}
    for every in (1, 10):
        run = cosimulate(fmu("Car"), stop_time=1, step=every / 100, inputs=inputs, parameters=car)
        assert worst_error(run["velocity"], v[::every]) < 0.005
        for result, reference in zip(wheels(run, "wheel_speed"), speeds, strict=True):
            assert worst_error(result, reference[::every]) < 0.005


def test_each_wheel_takes_its_own_inputs(fmu):
    inputs = {"axle_torque[1]": 200, "torque_right[1]": 70, "brake_torque[2]": 40, "brake_torque_left[2]": 30}
    run = cosimulate(fmu("Car"), stop_time=1, inputs=inputs, parameters={"initial_velocity": 20, "inertia": 1e-4})
    assert 0.3 * wheels(run, "force")[:, -1] == approx([100, 170, -50, -20], rel=1e-4)


def test_speed_drive_on_one_axle(fmu):
    inputs = {"drive_speed_left[2]": 50, "drive_speed_right[2]": 50}
    run = cosimulate(
        fmu("Car"), stop_time=20, step=0.5, inputs=inputs, parameters={"tire[2].drive": "speed", "tire[2].inertia": 0}
    )
    end = {name: column[-1] for name, column in run.items()}
    assert end["reaction_torque_left[2]"] == approx(0.3 * DRAG_FACTOR * end["velocity"] ** 2 / 2, rel=1e-4)
    assert peak_law(15 / end["velocity"] - 1, end["Fz_left[2]"]) == approx(end["force_left[2]"], rel=1e-4)


def test_the_truck_accelerates_as_its_mass_and_wheels_say(fmu):
    inputs = {"axle_torque[2]": 6000, "axle_torque[3]": 6000}
    run = cosimulate(fmu("Car", axles=3), stop_time=2, inputs=inputs, parameters=["truck", {"frontal_area": 0}])
    force, mass = 12000 / 0.52 - 0.006 * 18000 * G, 18000 + 2 * (14 + 26 + 26) / 0.52**2
    assert run["acceleration"][-1] == approx(force / mass, rel=1e-3)
    assert run["Fz_axle[2]"] == approx(run["Fz_axle[3]"])


def test_udds_energies_match_fastsim(fmu, shared_data):
    """FASTSim 3.1.0 gives 1283.9 kJ of drag and 5283.1 kJ of positive traction for its 2012 Ford Fusion."""
    seconds, speeds = np.loadtxt(shared_data / "cycles" / "udds.csv", delimiter=",", skiprows=1).T
    mass, r, step = 1644.27, 0.326, 0.1
    body = {"mass": mass, "drag_coefficient": 0.393, "frontal_area": 2.12, "gravity": 9.8}
    air = {"air_model": "density", "air_density": 1.17285}
    tire = {"radius": r, "inertia": 0.82, "rolling_model": "constant", "rolling_coefficient": 0.007}

    def driver(time, car):
        v, target = car["velocity"], np.interp(time + step, seconds, speeds)
        road_load = 1.17285 * 0.393 * 2.12 / 2 * v**2 + 0.007 * mass * 9.8
        torque = r * ((mass + 4 * 0.82 / r**2) * (target - v) / step + road_load) if target > 0 else -2000
        return {"axle_torque[1]": max(torque, 0), "brake_torque[1]": max(-torque, 0)}

    run = cosimulate(fmu("Car"), stop_time=seconds[-1], step=step, controller=driver, parameters=body | air | tire)
    assert np.abs(run["velocity"] - np.interp(run["time"], seconds, speeds)).max() < 0.1
    assert np.trapezoid(run["loss_aero"], run["time"]) == approx(1283.9e3, rel=0.002)
    turned = (run["axle_speed[1]"][1:] + run["axle_speed[1]"][:-1]) / 2 * step
    assert run["axle_torque[1]"][:-1] @ turned == approx(5283.1e3, rel=0.015)
