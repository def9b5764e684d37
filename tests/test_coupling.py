"""Vehicle and four Tires, as five FMUs with default settings, under masters that we do not choose."""

import numpy as np
import pytest
from pytest import approx

from coupled_drive import STEPS, drive, figures, follow_wheel_speed, launch_through_shaft
from tirefmu import cosimulate
from tirefmu.core.errors import ModelError

BRAKES_ON = {"brake_torque[1]": 5000, "brake_torque[2]": 5000}


@pytest.fixture
def five(build_fmu):
    return build_fmu("Vehicle"), build_fmu("Tire")


def assert_holds(result):
    assert result.creep < 1e-3
    assert result.shake < 1e-3


@pytest.mark.parametrize(
    ("mass", "slope", "direction"),
    [
        (250, 15, 1),
        (20000, 15, -1),
        pytest.param(250, -15, -1, marks=pytest.mark.slow),
        pytest.param(1400, 0, 1, marks=pytest.mark.slow),
        pytest.param(1400, 8, -1, marks=pytest.mark.slow),
        pytest.param(20000, -15, 1, marks=pytest.mark.slow),
    ],
)
def test_hold_launch_coast_stop_hold(five, mass, slope, direction):
    case = {"mass": mass, "slope": slope, "direction": direction}
    results = {name: figures(drive(five, step, **case)) for name, step in STEPS.items()}
    for name, result in results.items():
        assert_holds(result)
        assert result.distance == approx(results["1 ms"].distance, rel=0.005 if name == "10 ms" else 0.04)
        assert result.sag < (0.005 if name == "10 ms" else 0.16)
        assert result.rebound < 0.16


def test_the_python_runtime_couples_too(fmu):
    result = figures(drive((fmu("Vehicle"), fmu("Tire")), 0.05, slope=15))
    assert_holds(result)
    assert result.distance == approx(figures(drive([fmu("Car")], 0.05, slope=15)).distance, rel=0.005)


@pytest.mark.parametrize("step", ["10 ms", "100 ms", "uneven"])
@pytest.mark.parametrize(
    "case",
    [
        {"master": "gauss_seidel", "slope": 15},
        {"braked": (2,), "braking": 1.0, "slope": 15},
        {"braking": 15.0},
        {"slope": -15, "parameters": [{"rolling_model": "magic_formula", "compliance": "on"}]},
        {"slope": 15, "parameters": [{"parameterization": "load_dependent", "radius_model": "load_and_speed"}]},
        {"slope": 5, "parameters": [{"inertia": 60}]},
    ],
    ids=["Gauss-Seidel", "handbrake", "locked wheels", "compliance", "shifts", "wheels heavier than the body"],
)
def test_other_conditions(five, build_fmu, case, step):
    result = figures(drive(five, STEPS[step], **case))
    assert_holds(result)
    assert result.distance == approx(figures(drive([build_fmu("Car")], STEPS[step], **case)).distance, rel=0.04)


@pytest.mark.parametrize("compliance", ["off", "on"])
def test_a_heavy_vehicle_at_a_step_between_the_usual_ones(five, compliance):
    assert_holds(
        figures(drive(five, 0.004, mass=20000, slope=15, braking=1.0, parameters=[{"compliance": compliance}]))
    )


@pytest.mark.parametrize("step", ["10 ms", "100 ms", "uneven"])
@pytest.mark.parametrize("master", ["jacobi", "gauss_seidel"])
def test_speed_drive(five, build_fmu, step, master):
    result = figures(follow_wheel_speed(five, STEPS[step], master=master))
    assert_holds(result)
    assert result.distance == approx(figures(follow_wheel_speed([build_fmu("Car")], 0.01)).distance, rel=0.005)


@pytest.mark.parametrize("step", [0.001, 0.005])
def test_a_powertrain_with_a_shaft_spring(five, build_fmu, step):
    run, alone = launch_through_shaft(five, step), launch_through_shaft([build_fmu("Car")], 0.001)
    assert run["velocity"][-1] == approx(alone["velocity"][-1], rel=0.005)
    assert np.ptp(run["axle_torque[1]"][run["time"] > 4]) < 0.01 * run["axle_torque[1]"][-1]


@pytest.mark.parametrize("step", [0.01, 0.1])
@pytest.mark.parametrize(("friction", "slides"), [(0.149, True), (0.16, False)])
def test_it_slides_only_when_the_slope_beats_the_grip(five, step, friction, slides):
    tire = {"parameterization": "constant", "D": friction}
    run = cosimulate(*five, stop_time=30, step=step, inputs=BRAKES_ON | {"slope_percent": 15}, parameters=tire)
    assert run["velocity"][-1] < -0.2 if slides else abs(run["velocity"][-1]) < 1e-3


@pytest.mark.parametrize("start", [0.0, 0.909, 1.009])
def test_the_body_gets_the_wheels_impulse_at_alternating_steps(five, start):
    run = cosimulate(
        *five,
        stop_time=10,
        step=[0.1, 0.001],
        inputs={"axle_torque[1]": lambda time: 900 * (start - 1e-4 < time < start + 4.0399)},
        parameters={"frontal_area": 0, "inertia": 10},
    )
    assert run["velocity"][-1] == approx(900 / 0.3 * 4.04 / (1400 + 40 / 0.09), rel=2e-3)


@pytest.mark.parametrize("step", [0.2, 1.0])
def test_a_step_too_long_to_hold_fails_and_points_to_car(fmu, step):
    with pytest.raises(ModelError, match=rf"step = {step:g} s is too long.*use Car"):
        cosimulate(fmu("Vehicle"), fmu("Tire"), stop_time=5, step=step, inputs=BRAKES_ON | {"slope_percent": 10})


def test_long_steps_are_fine_while_nothing_has_to_be_held(five):
    parked = cosimulate(*five, stop_time=5, step=1.0, inputs=BRAKES_ON)
    assert not parked["position"].any()
    rolling = cosimulate(*five, stop_time=20, step=1.0, parameters={"initial_velocity": 20, "frontal_area": 0})
    assert rolling["velocity"] == approx(20)
