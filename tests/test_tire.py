"""The built Tire on a test rig, against check values, the bare equations and Radau."""

from contextlib import ExitStack

import numpy as np
import pytest
from pytest import approx

from textbook import (
    LAWS,
    braked,
    constant_law,
    load_dependent_law,
    magic_formula,
    radau,
    slip_of,
    worst_error,
)
from tirefmu import Tire, cosimulate
from tirefmu.files.parameters import Settings
from tirefmu.studies.fmu import Fmu

OUTPUTS = ["slip", "hub_force", "wheel_speed", "reaction_torque", "rolling_radius", "deflection"]


@pytest.fixture
def steady(fmu):
    """steady(slip, ...) gives the outputs of a wheel that is driven at that slip."""
    with ExitStack() as cleanup:
        tire = Fmu(fmu("Tire"), cleanup)

        def run(slip=0.0, hub_velocity=20.0, **values):
            speed = (hub_velocity + slip * abs(hub_velocity)) / 0.3
            settings = Settings()
            settings.add({"drive": "speed", "hub_velocity": hub_velocity, "drive_speed": speed} | values)
            instance = tire.instantiate("tire", settings.values)
            instance.exit_initialization()
            instance.step(0.0, 0.1)
            instance.step(0.1, 0.1)
            return dict(zip(OUTPUTS, instance.reader(OUTPUTS)(), strict=True))

        yield run


def test_check_values(steady):
    assert steady(0.1, Fz=4000, parameterization="load_dependent")["hub_force"] == approx(4642.134, abs=1e-3)
    for speed, radius in ((0, 0.293387), (60, 0.296078)):
        result = steady(Fz=4000, radius_model="load_and_speed", drive_speed=speed)
        assert result["rolling_radius"] == approx(radius, abs=1e-6)
    for model, force in (("none", 0), ("constant", 60), ("j2452", 254.800), ("magic_formula", 48.564)):
        for direction in (1, -1):
            result = steady(hub_velocity=20.0 * direction, Fz=4000, rolling_model=model)
            assert result["hub_force"] == approx(-force * direction, abs=1e-3)


@pytest.mark.parametrize("law", LAWS)
def test_force_laws_at_random_points(steady, law):
    random = np.random.default_rng(1)
    for slip, Fz, mu, v in random.uniform([-1, 100, 0.05, 1.1], [1, 8000, 1.5, 50], (15, 4)):
        for velocity in (v, -v):
            result = steady(slip**3, velocity, Fz=Fz, road_friction=mu, parameterization=law)
            assert result["slip"] == approx(slip**3, abs=1e-12)
            assert result["hub_force"] == approx(LAWS[law](slip**3, Fz, mu), rel=1e-9)
            assert result["reaction_torque"] == approx(0.3 * result["hub_force"], rel=1e-9)


def test_peak_law_peaks_where_it_is_told(steady):
    tire = {"rated_load": 20000, "Fz": 20000, "peak_force": 17000, "peak_slip_percent": 14}
    before, at, after = (steady(slip, **tire)["hub_force"] for slip in (0.139, 0.14, 0.141))
    assert before < at > after
    assert at == approx(17000, rel=1e-7)


def test_peak_law_keeps_growing_far_above_its_fitted_loads(steady):
    for slip in (0.02, 0.1, 1.0):
        forces = [steady(slip, Fz=Fz)["hub_force"] for Fz in (7999, 8001, 2e4, 6e4, 1e6)]
        assert forces[0] > 0 and np.all(np.diff(forces) > 0)


def test_inputs_law_and_asymmetric_terms(steady):
    wet = {"road_B": 12, "road_C": 2.3, "road_D": 0.82, "road_E": 1}
    assert steady(0.07, parameterization="inputs", **wet)["hub_force"] == approx(
        3000 * magic_formula(0.07, *wet.values())
    )
    for slip in (-0.2, 0.2):
        terms = {"PEX4": 0.4, "PVX1": 0.03}
        result = steady(slip, parameterization="load_dependent", road_friction=0.6, **terms)
        assert result["hub_force"] == approx(load_dependent_law(slip, 3000, 0.6, **terms))


@pytest.mark.parametrize(
    ("rim", "v"), [(0.3, 0.2), (1.2, 0.97), (-1.1, -1.03), (1.47, 0), (9, 0.5), (-1.52, 0), (-9, 3)]
)
def test_bare_slip_with_its_rounded_corners(steady, rim, v):
    assert steady(hub_velocity=v, drive_speed=rim / 0.3, hold_at_standstill="off")["slip"] == approx(slip_of(rim, v))


def test_twin_tires_share_the_load(steady):
    options = {"rolling_model": "j2452", "radius_model": "load_and_speed", "compliance": "on"}
    one, twins = steady(0.05, Fz=4000, **options), steady(0.05, Fz=8000, count=2, **options)
    assert twins["hub_force"] == approx(2 * one["hub_force"])
    assert (twins["rolling_radius"], twins["deflection"]) == approx((one["rolling_radius"], one["deflection"]))


@pytest.mark.parametrize(
    "no_grip", [{"Fz": 0}, {"Fz": -500, "compliance": "on", "rolling_model": "j2452"}, {"road_friction": 0}]
)
def test_without_load_or_friction_the_wheel_spins_freely(fmu, no_grip):
    run = cosimulate(
        fmu("Tire"), stop_time=1, inputs={"axle_torque": 30, "hub_velocity": 6}, parameters=no_grip | {"inertia": 2}
    )
    assert run["wheel_speed"] == approx(20 + 15 * run["time"])
    assert not run["hub_force"].any()


def test_shifts_do_not_push_a_tire_that_stands(steady):
    for hold in ("on", "off"):
        result = steady(hub_velocity=0.0, parameterization="load_dependent", PVX1=0.02, hold_at_standstill=hold)
        assert result["hub_force"] == 0


def test_brake_sticks_until_its_torque_is_exceeded(fmu):
    inputs = {"Fz": 0, "brake_torque": 100, "time": [1, 1, 2, 2], "axle_torque": [99, -101, -101, 0]}
    run = cosimulate(fmu("Tire"), stop_time=3, inputs=inputs)
    assert not run["wheel_speed"][:101].any()
    assert run["reaction_torque"][50] == approx(99)
    assert run["wheel_speed"][200] == approx(-1, rel=5e-3)
    assert run["wheel_speed"][203:] == approx(0, abs=1e-9)


def test_brake_under_speed_drive(steady):
    assert steady(brake_torque=400, inertia=0)["reaction_torque"] == approx(400)
    assert steady(hub_velocity=-5.0, brake_torque=400)["reaction_torque"] == approx(-400)
    assert steady(hub_velocity=0.0, brake_torque=400)["reaction_torque"] == 0


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [({}, 50), ({"start_rolling": "off"}, 0), ({"initial_wheel_speed": 7}, 7), ({"radius": 0.5}, 30)],
)
def test_initial_wheel_speed(fmu, parameters, expected):
    assert cosimulate(fmu("Tire"), stop_time=0.01, inputs={"hub_velocity": 15}, parameters=parameters)["wheel_speed"][
        0
    ] == approx(expected)


def test_a_wheel_whose_radius_grows_starts_without_slip(fmu):
    run = cosimulate(
        fmu("Tire"), stop_time=0.01, inputs={"hub_velocity": 80}, parameters={"radius_model": "load_and_speed"}
    )
    assert run["slip"] == approx(0, abs=1e-12)


@pytest.mark.parametrize("late_steps", [0, 1])
def test_it_starts_rolling_when_the_host_gives_the_speed_late(fmu, late_steps):
    run = cosimulate(
        fmu("Tire"), stop_time=0.05, controller=lambda t, _: {"hub_velocity": 21 * (t >= 0.01 * late_steps)}
    )
    assert run["wheel_speed"][-1] == approx(70)
    assert run["hub_force"] == approx(0, abs=1e-6)


def test_compliance_lags_the_force_by_its_time_constant(fmu):
    tire = {"drive": "speed", "parameterization": "constant", "compliance": "on", "stiffness": 2e5}
    run = cosimulate(
        fmu("Tire"),
        stop_time=0.1,
        step=0.001,
        inputs={"hub_velocity": 10, "drive_speed": 10.001 / 0.3},
        parameters=tire,
    )
    slip_stiffness = 3000 * 19
    expected = slip_stiffness * 1e-4 / 2e5 * (1 - np.exp(-run["time"] / ((1000 + slip_stiffness / 10) / 2e5)))
    assert worst_error(run["deflection"], expected) < 0.005


TRANSIENTS = {
    "wheelspin": ({"axle_torque": 1100, "hub_velocity": 10}, 1.0),
    "slow wheelspin, just past the peak": ({"axle_torque": 1065, "hub_velocity": 20}, 1.0),
    "wheelspin at walking pace": ({"axle_torque": 1200, "hub_velocity": 1.5}, 0.5),
    "wheelspin on ice": ({"axle_torque": 120, "hub_velocity": 5, "road_friction": 0.1}, 1.0),
    "lock-up": ({"brake_torque": 1150, "hub_velocity": 25}, 1.0),
    "hard lock-up in reverse": ({"brake_torque": 3000, "hub_velocity": -15}, 0.3),
    "touchdown": ({"hub_velocity": 30, "start_rolling": 0}, 0.3),
}


@pytest.mark.parametrize("law", ["peak", "constant"])
@pytest.mark.parametrize("case", TRANSIENTS)
def test_transients_follow_radau_at_any_step(fmu, case, law):
    values, stop_time = TRANSIENTS[case]
    v, mu = values["hub_velocity"], values.get("road_friction", 1)

    def rate(_, state):
        torque = values.get("axle_torque", 0) - 0.3 * LAWS[law](slip_of(0.3 * state[0], v), 3000, mu)
        return [braked(torque, values.get("brake_torque", 0), state[0])]

    times = np.linspace(0, stop_time, round(stop_time * 1000) + 1)
    (reference,) = radau(rate, [v / 0.3 * values.get("start_rolling", 1)], times)
    for every in (1, 10, 100):
        run = cosimulate(
            fmu("Tire"), stop_time=stop_time, step=every / 1000, parameters=values | {"parameterization": law}
        )
        assert worst_error(run["wheel_speed"], reference[::every]) < 0.005
        assert worst_error(run["slip"], np.array([slip_of(0.3 * w, v) for w in reference[::every]])) < 0.005


def test_means_balance_the_wheel_s_momentum_at_uneven_steps(fmu):
    random = np.random.default_rng(2)
    inputs = {"hub_velocity": 12, "axle_torque": lambda _: random.uniform(-1400, 1400)}
    run = cosimulate(
        fmu("Tire"), stop_time=2, step=10 ** random.uniform(-4, -1, 50), inputs=inputs, parameters={"inertia": 1.7}
    )
    impulses = (run["axle_torque"][:-1] - 0.3 * run["hub_force"][1:]) * np.diff(run["time"])
    assert 1.7 * np.diff(run["wheel_speed"]) == approx(impulses, abs=1e-9)


def test_the_class_is_a_plain_object_too():
    tire = Tire()
    tire.parameterization, tire.hub_velocity, tire.axle_torque = "constant", 20.0, 450.0
    tire.do_step(0.0, 1.0)
    assert constant_law(tire.slip, 3000) == approx(1500, rel=1e-4)
