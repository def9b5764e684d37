"""`linearize` against the textbook, and against the built FMU's response to a small step."""

import numpy as np
import pytest
from scipy.linalg import expm

from snippets import run_page
from tirefmu import Car, Tire, Vehicle, cosimulate
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output, State
from tirefmu.physics.maths import absolute, cos, sign
from tirefmu.studies.linearization import linearize

DRAG = 101325 / (287.058 * 293.15) * 2.5 * 0.4 / 2  # N/(m/s)²


def test_cruising_has_the_textbooks_torque_and_slow_pole():
    linear = linearize(Car, 20, trim="axle_torque[2]")
    assert linear.point["axle_torque[2]"] == pytest.approx(DRAG * 20**2 * 0.3, rel=1e-4)
    assert linear.point["velocity"] == 20
    assert [linear.point[f"der({state})"] for state in linear.states[1:]] == pytest.approx(
        [0] * (len(linear.states) - 1), abs=1e-6
    )
    position, slowest = np.sort(np.linalg.eigvals(linear.A).real)[[-1, -2]]
    assert (position, slowest) == pytest.approx((0, -2 * DRAG * 20 / (1400 + 4 / 0.3**2)), rel=1e-3)


def test_without_trim_the_wheels_gain_speed_with_the_body():
    point = linearize(Car, 20, inputs={"axle_torque[2]": 1500}).point
    acceleration = (1500 / 0.3 - DRAG * 20**2) / (1400 + 4 / 0.3**2)
    assert point["acceleration"] == pytest.approx(acceleration, rel=1e-3)
    assert point["der(left[1].spin)"] == pytest.approx(acceleration / 0.3, rel=1e-3)


def test_a_braked_car_stands_on_a_hill_on_its_treads():
    point = linearize(Car, 0, inputs={"slope_percent": 10, "brake_torque[1]": 3000, "brake_torque[2]": 3000}).point
    assert point["lagged_force"] == pytest.approx(1400 * 9.81 * np.sin(np.arctan(0.1)))
    assert point["acceleration"] == pytest.approx(0, abs=1e-6)


def test_a_rolling_wheel_has_the_pole_of_its_slip_stiffness():
    linear = linearize(Tire, 20, parameters={"parameterization": "constant", "hold_at_standstill": "off"})
    assert linear.states == ["spin"]
    assert linear.A[0, 0] == pytest.approx(-(10 * 1.9 * 3000) * 0.3**2 / 20)


@pytest.mark.parametrize(
    ("options", "states"),
    [
        ({}, ["spin", "stuck_slip"]),
        ({"compliance": "on"}, ["spin", "stuck_slip", "twist", "twist_rate"]),
        ({"drive": "speed", "hold_at_standstill": "off"}, []),
    ],
)
def test_inactive_states_are_left_out(options, states):
    linear = linearize(Tire, 10, parameters=options)
    n, m, p = len(states), len(linear.inputs), len(linear.outputs)
    assert linear.states == states
    assert [matrix.shape for matrix in (linear.A, linear.B, linear.C, linear.D)] == [(n, n), (n, m), (p, n), (p, m)]


class Turntable(Slave):
    """It turns for ever, and its offset has a spring that is written with a sign."""

    torque = Input("N.m", "Drive", start=6.0)
    push = Input("N", "Against the spring")
    pull = Output("N", "The spring's force")
    rate = State("rad/s", "Rate of turning")
    angle = State("rad", "Angle turned")
    travel = State("m", "Of a point on the rim")
    offset = State("m", "Stretch of the spring")

    def equations(self):
        self.pull = 5 * sign(self.offset) * absolute(self.offset)
        self.der.rate, self.der.angle, self.der.travel = self.torque - 2 * self.rate, self.rate, cos(self.angle)
        self.der.offset = self.push - self.pull


def test_a_users_model_with_states_that_never_settle_and_a_hidden_slope():
    linear = linearize(Turntable)
    assert (linear.point["rate"], linear.point["angle"]) == pytest.approx((3, 0))
    assert np.diag(linear.A) == pytest.approx([-2, 0, 0, -5])


def test_a_preset_brings_its_axles_and_trims_share_equally():
    point = linearize(Car, 20, parameters="truck", trim=["axle_torque[2]", "axle_torque[3]"]).point
    assert point["axle_torque[2]"] == point["axle_torque[3]"] > 100
    assert point["acceleration"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("stepped", "size", "options"),
    [
        ("axle_torque[2]", 2.0, {}),
        ("axle_torque[2]", 2.0, {"compliance": "on", "rolling_model": "j2452", "driveline_inertia": [0, 5]}),
        ("brake_torque_left[1]", 2.0, {}),
        ("slope_percent", 0.05, {}),
    ],
)
def test_the_fmu_answers_a_small_step_as_predicted(build_fmu, stepped, size, options):
    linear = linearize(Car, 15, inputs={"slope_percent": 8}, trim="axle_torque[2]", parameters=options)
    held, h, settling, samples = {name: linear.point[name] for name in linear.inputs}, 0.001, 1000, 500

    def run(change):
        inputs = held | {stepped: lambda time: held[stepped] + change * (time > (settling - 0.5) * h)}
        parameters = [options, {"initial_velocity": 15}]
        return cosimulate(
            build_fmu("Car"), stop_time=(settling + samples) * h, step=h, inputs=inputs, parameters=parameters
        )

    before, after = run(0), run(size)
    n, column = len(linear.states), linear.inputs.index(stepped)
    one_step = expm(h * np.block([[linear.A, linear.B[:, [column]]], [np.zeros((1, n + 1))]]))
    state, predicted = np.append(np.zeros(n), size), []
    for _ in range(samples):
        state = one_step @ state
        predicted.append(np.column_stack([linear.C, linear.D[:, column]]) @ state)
    for name in ("velocity", "acceleration", "slip_left[1]", "wheel_speed_right[2]", "Fz_axle[1]"):
        response = (after[name] - before[name])[settling + 1 :]
        expected = np.array(predicted)[:, linear.outputs.index(name)]
        assert before[name][settling] == pytest.approx(linear.point[name], rel=1e-3, abs=1e-3)
        assert response == pytest.approx(expected, abs=0.01 * abs(response).max()), name


@pytest.mark.parametrize(
    ("model", "arguments", "words"),
    [
        (Tire, {"inputs": {"axle_torque": 5000}}, "spin does not settle"),
        (Tire, {"inputs": {"axel_torque": 1}}, "the nearest is 'axle_torque'"),
        (Tire, {"inputs": {"brake_torque": -1}}, "at least 0"),
        (Tire, {"trim": "axle_torque"}, "Tire has none"),
        (Tire, {"parameters": {"inertia": 0}}, "inertia = 0 must be above 0"),
        (Vehicle, {"trim": "mass"}, "not an input of Vehicle"),
        (Car, {"trim": "brake_torque[1]"}, r"at a steady speed, brake_torque\[1\] = -72"),
        (Car, {"trim": "drive_speed_left[1]"}, "no value of drive_speed_left"),
        ("Car.fmu", {}, "takes a model's class"),
    ],
)
def test_what_cannot_be_linearized_says_why(model, arguments, words):
    with pytest.raises(ModelError, match=words):
        linearize(model, 20, **arguments)


def test_the_docs_example(tmp_path):
    assert run_page("docs/linearize.md", tmp_path).printed.split() == ["72.2", "60.0"]


def test_one_call_leaves_no_values_for_the_next():
    def drag_pole(parameters):
        return np.sort(np.linalg.eigvals(linearize(Car, speed=20, parameters=parameters).A).real)[-2]

    plain, draggy, again = (drag_pole(values) for values in ((), {"drag_coefficient": 2 * Car().drag_coefficient}, ()))
    assert draggy == pytest.approx(2 * plain, rel=0.01) and again == plain
