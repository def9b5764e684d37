"""The built HandlingCar, against CommonRoad, closed forms, Radau, Car and its own mirror image."""

import numpy as np
import pytest
from pytest import approx

from snippets import run_page
from textbook import G, magic_formula, radau, worst_error
from tirefmu import HandlingCar, ModelError, cosimulate
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings

WHEELS = [f"{side}[{j}]" for j in (1, 2) for side in ("left", "right")]
BRAKES = {"brake_torque[1]": 3000, "brake_torque[2]": 3000}
BMW_MASS, BMW_HEIGHT, BMW_TRACKS = 1093.2952, 0.574869, np.array([1.38684, 1.36398])


@pytest.fixture
def car(build_fmu):
    return build_fmu("HandlingCar")


def wheels(run, name):
    return np.array([run[f"{name}_{wheel}"] for wheel in WHEELS])


def share_of_peak(result, reference):
    return np.abs(result - reference).max() / np.abs(reference).max()


def step_steer(fmu, speed, degrees, stop_time, **parameters):
    """Both front wheels ramp from 1.0 to 1.2 s. Each step holds the ramp's value at its middle."""
    inputs = {"time": [0.995, 1.195], "steering_wheel_angle": [0, 16 * np.radians(degrees)]}
    settings = ["bmw_320i", {"initial_velocity": speed, **parameters}]
    return cosimulate(fmu, stop_time=stop_time, inputs=inputs, parameters=settings)


@pytest.mark.parametrize("degrees", [0.5, 3.0])
def test_it_follows_commonroads_runs(fmu, shared_data, degrees):
    theirs = np.genfromtxt(shared_data / "bmw_320i" / f"step_steer_{degrees}deg.csv", delimiter=",", names=True)
    run = step_steer(fmu("HandlingCar"), 20, degrees, 10)
    assert share_of_peak(run["yaw_rate"], theirs["yaw_rate_radps"]) < 0.05
    assert share_of_peak(run["lateral_acceleration"], theirs["ay_total_mps2"]) < 0.05


def commonroad_step_steer(speed, degrees, times, balanced=False):
    import multibody

    bmw = multibody.bmw()
    if balanced:
        multibody.balance(bmw)
    rate = np.radians(degrees) / 0.2
    return multibody.motion(bmw, multibody.coast(bmw, speed, lambda t: rate * (1 <= t < 1.2), times, hmax=0.02))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("speed", "degrees", "balanced"),
    [
        (15, 1, False),
        (15, -4, False),
        (20, 3.5, False),
        (25, 1.5, False),
        (30, 0.5, False),
        (30, 1.3, True),
        (40, 0.6, True),
    ],
)
def test_it_follows_commonroad_at_other_speeds_and_angles(car, speed, degrees, balanced):
    run = step_steer(car, speed, degrees, 6)
    theirs = commonroad_step_steer(speed, degrees, run["time"], balanced)
    assert share_of_peak(run["yaw_rate"], theirs.yaw_rate) < 0.05
    assert share_of_peak(run["lateral_acceleration"], theirs.lateral_acceleration) < 0.05


@pytest.mark.parametrize(("front", "rear"), [(9, 14), (12, 12), (14, 12.5)], ids=["understeer", "neutral", "oversteer"])
def test_yaw_gain_and_understeer_gradient_of_the_single_track_model(car, front, rear):
    wheelbase, steer = 2.5789128, 1e-3
    gradient = (1 / front - 1 / rear) / (1.3507 * 1.0489 * G)
    for speed in (5, 15, 30):
        run = step_steer(car, speed, np.degrees(steer), 8, lateral_B=[front, rear], ackermann=1)
        u, r, ay = (run[name][-1] for name in ("velocity", "yaw_rate", "lateral_acceleration"))
        assert r / steer == approx(u / (wheelbase + gradient * u**2), rel=0.002)
    assert (steer - wheelbase * r / u) / ay == approx(gradient, rel=0.01, abs=2e-6)


def test_a_hard_lane_change_under_power_follows_radau(fmu):
    """The seven degrees of freedom written out again, on the `weighted` tire, whose formula is short."""
    m, Iz, h, R, xs, ys = 1400, 2100, 0.55, 0.3, np.array([1.1, 1.1, -1.5, -1.5]), np.array([0.8, -0.8, 0.75, -0.75])
    mf = np.vectorize(magic_formula)

    def rates(_, state, centre):
        (u, v, r, yaw, _, _, X_lag, Y_lag), spins = state[:8], state[8:]
        steer = np.arctan(2.6 * np.tan(centre) / (2.6 - ys * np.tan(centre))) * [1, 1, 0, 0]
        c, s, forward, lateral = np.cos(steer), np.sin(steer), u - r * ys, v + r * xs
        vx, vy = c * forward + s * lateral, c * lateral - s * forward
        Fz = (m * G * np.abs(xs[::-1]) - np.sign(xs) * h * X_lag) / 5.2 - [0.6, 0.6, 0.4, 0.4] * (h * Y_lag / (2 * ys))
        k, tangent = R * spins / vx - 1, vy / vx
        total = np.hypot(k, tangent) + 1e-12
        Fx = Fz * mf(k, 10, 1.9, 1, 0.97) * abs(k) / total
        Fy = -Fz * mf(np.arctan(tangent), 10, 1.3, 1, -1) * abs(tangent) / total
        X, Y = c * Fx - s * Fy, s * Fx + c * Fy
        ground = np.exp(1j * yaw) * (u + 1j * v)
        body = [X.sum() / m + r * v, Y.sum() / m - r * u, (xs @ Y - ys @ X) / Iz, r, ground.real, ground.imag]
        return [*body, (X.sum() - X_lag) / 0.02, (Y.sum() - Y_lag) / 0.02, *([0, 0, 250, 250] - R * Fx)]

    state, reference, steering = [20, *[0] * 7, *[20 / R] * 4], [], [0.07, -0.09, 0.02]
    for centre in steering:
        *_, state = leg = radau(lambda t, x, centre=centre: rates(t, x, centre), state, np.linspace(0, 0.6, 7)).T
        reference += list(leg[1:])
    body = {"yaw_inertia": Iz, "axle_x": [1.1, -1.5], "track": [1.6, 1.5], "com_z": h - R, "roll_stiffness": [3, 2]}
    tire = {
        "parameterization": "constant",
        "combination": "weighted",
        "relaxation_length_x": 0,
        "relaxation_length_y": 0,
    }
    inputs = {"axle_torque[2]": 500, "steering_wheel_angle": lambda t: 16 * steering[min(int(t / 0.599), 2)]}
    parameters = body | tire | {"initial_velocity": 20, "frontal_area": 0}
    run = cosimulate(fmu("HandlingCar"), stop_time=1.8, step=0.1, inputs=inputs, parameters=parameters)
    assert np.abs(run["lateral_acceleration"]).max() > 6
    names = ("velocity", "lateral_velocity", "yaw_rate", "yaw", "x", "y")
    for name, column in zip(names, np.transpose(reference), strict=False):
        assert worst_error(run[name][1:], column) < 0.002, name


def test_on_a_straight_road_it_is_car(car, build_fmu):
    inputs = {"time": [4, 4], "axle_torque[1]": [1500, 0], "brake_torque[1]": [0, 1800], "brake_torque[2]": [0, 500]}
    inputs |= {"slope_percent": 4, "wind_speed": 5, "payload_mass": 200, "external_force": -100}
    parameters = ["hatchback", {"peak_slip_percent": 10, "relaxation_length_x": 0, "downforce_area": [0.2, 0.4]}]
    ours, plain = (cosimulate(f, stop_time=8, inputs=inputs, parameters=parameters) for f in (car, build_fmu("Car")))
    for name in plain.keys() - inputs.keys():
        assert ours[name] == approx(plain[name], abs=2e-3 * np.ptp(plain[name]) + 1e-9), name
    assert ours["x"] == approx(plain["position"], abs=1e-3)
    assert ours["y"] == approx(0, abs=1e-12)


def test_mirrored_inputs_give_mirrored_results(car):
    def run(sign, side):
        inputs = {"steering_wheel_angle": lambda t: sign * np.sin(3 * t), "bank_percent": sign * 8}
        inputs |= {f"road_friction_{side}[1]": 0.6, f"brake_torque_{side}[2]": 300, "axle_torque[1]": 600}
        body = {
            "initial_velocity": 20,
            "com_y": sign * 0.05,
            "static_toe": [0.002, 0.004],
            "roll_centre_height": [0.05, 0.1],
        }
        return cosimulate(car, stop_time=3, inputs=inputs, parameters=["hatchback", body])

    one, other = run(1, "left"), run(-1, "right")
    for name in ("y", "yaw", "yaw_rate", "lateral_velocity", "lateral_acceleration", "sideslip"):
        assert one[name] == approx(-other[name], abs=1e-7), name
    for name, sign in {
        "Fz": 1,
        "force": 1,
        "slip": 1,
        "lateral_force": -1,
        "slip_angle": -1,
        "steer_angle": -1,
    }.items():
        assert wheels(one, name) == approx(sign * wheels(other, name)[[1, 0, 3, 2]], rel=1e-6, abs=1e-6), name


@pytest.mark.parametrize("native", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_runs_straight_on_an_asymmetric_tire(shared_data, tmp_path, native):
    settings = Settings()
    settings.add({"tire": str(shared_data / "tir" / "mfeval_mf61.tir"), "initial_velocity": 25})
    settings.add({"static_camber": [-0.02, -0.03], "static_toe": [0.001, 0.002], "axle_torque": [0, 400]})
    model = settings.configure(HandlingCar)
    if native:
        run = cosimulate(write_native_fmu(model, tmp_path / "car.fmu", targets_for("host")), stop_time=5)
        end = {name: column[-1] for name, column in run.items()}
    else:
        end = model()
        end.do_step(0, 5)
    assert abs(end["lateral_force_left[2]"]) > 100
    assert end["x"] > 120
    assert (end["y"], end["yaw"]) == approx((0, 0), abs=1e-9)


def test_ackermann_steering_rolls_round_one_point(car):
    inputs = {"steering_wheel_angle": 16 * 0.5}
    run = cosimulate(car, stop_time=4, inputs=inputs, parameters={"initial_velocity": 0.3, "axle_x": [1, -1.6]})
    radius = 2.6 / np.tan(0.5)
    assert wheels(run, "steer_angle")[:, -1] == approx([*np.arctan(2.6 / (radius + np.array([-0.95, 0.95]))), 0, 0])
    assert run["velocity"][-1] / run["yaw_rate"][-1] == approx(radius, rel=1e-3)
    assert run["sideslip"][-1] == approx(np.arctan(1.6 / radius), rel=2e-3)
    assert run["position"][-1] == approx(np.hypot(np.diff(run["x"]), np.diff(run["y"])).sum(), rel=1e-4)


@pytest.mark.parametrize("step", [0.01, 2.0])
@pytest.mark.parametrize("heading", [0, 50, 90, 135, 180, 250])
def test_it_parks_on_a_slope_at_any_heading(car, heading, step):
    uphill = 20 * np.exp(1j * np.radians(heading))
    inputs = BRAKES | {"slope_percent": uphill.real, "bank_percent": uphill.imag, "steering_wheel_angle": 3}
    run = cosimulate(car, stop_time=10, step=step, inputs=inputs, parameters="bmw_320i")
    assert np.hypot(run["x"], run["y"]).max() < 0.001
    assert [run[name][-1] for name in ("velocity", "lateral_velocity", "yaw_rate")] == approx([0, 0, 0], abs=1e-8)
    assert wheels(run, "Fz")[:, -1].sum() == approx(BMW_MASS * G * np.cos(np.arctan(0.2)))


def test_it_slides_down_a_bank_that_is_steeper_than_its_grip(car):
    inputs = BRAKES | {"bank_percent": 20} | {f"road_friction_{wheel}": 0.1 for wheel in WHEELS}
    run = cosimulate(car, stop_time=3, inputs=inputs, parameters={"tire": {"parameterization": "constant"}})
    sliding = magic_formula(np.arctan(-run["lateral_velocity"][-1]), 100, 1.3, 0.1, -1)
    assert run["lateral_acceleration"][-1] == approx(-G * (0.2 - sliding) / np.hypot(1, 0.2), rel=1e-3)


def test_it_reverses_round_a_corner(car):
    inputs = {"time": [2, 2], "axle_torque[2]": [-500, 0], "steering_wheel_angle": 16 * 0.1}
    run = cosimulate(car, stop_time=5, inputs=inputs, parameters="bmw_320i")
    assert run["velocity"][-1] < -2
    assert run["position"][-1] < -8
    assert run["sideslip"][-1] == approx(np.arctan(1.4072 * np.tan(0.1) / 2.5789) - np.pi, abs=0.005)
    assert run["yaw_rate"][-1] == approx(run["velocity"][-1] * np.tan(0.1) / 2.5789, rel=0.01)


def kinetic_energy(run):
    body = BMW_MASS * (run["velocity"] ** 2 + run["lateral_velocity"] ** 2) + 1791.5995 * run["yaw_rate"] ** 2
    return (body + 1.7 * (wheels(run, "wheel_speed") ** 2).sum(0)) / 2


@pytest.mark.parametrize("relaxation", [0, 0.3])
@pytest.mark.parametrize("brake", [0, 3000], ids=["rolling", "handbrake"])
def test_a_full_spin_gains_no_energy(car, brake, relaxation):
    inputs = {"brake_torque[2]": brake} | {f"road_friction_{wheel}": 0.4 for wheel in WHEELS}
    start = {"initial_velocity": 30, "initial_yaw_rate": 5, "relaxation_length_y": relaxation}
    fine, coarse = (
        cosimulate(car, stop_time=14, step=h, inputs=inputs, parameters=["bmw_320i", start]) for h in (0.01, 1)
    )
    energy = kinetic_energy(fine)
    assert fine["yaw"].max() > 2 * np.pi
    # Tires give back what they hold as springs: a stuck tread over 2 cm, and a carcass over its relaxation length.
    held = np.abs(wheels(fine, "lateral_force")).max() * (0.02 + relaxation) / 2
    assert (energy - np.minimum.accumulate(energy)).max() < held
    assert all(np.isfinite(column).all() for column in fine.values())
    assert worst_error(coarse["yaw"], fine["yaw"][::100]) < 0.005


def test_a_lifted_wheel_passes_its_share_to_the_other_axle(car):
    run = step_steer(car, 20, 3, 4, roll_stiffness=[9, 1])
    loads = wheels(run, "Fz")
    lifted = loads[0] == 0
    assert lifted[200:300].all()
    assert loads.min() == 0
    assert loads.sum(0) == approx(BMW_MASS * G)
    moment = (loads[1::2] - loads[::2]).T @ BMW_TRACKS / 2
    assert moment[250] == approx(BMW_MASS * run["lateral_acceleration"][250] * BMW_HEIGHT, rel=2e-3)
    assert np.diff(kinetic_energy(run)).max() < 1e-6


@pytest.mark.parametrize("step", [0.01, 4.0])
def test_a_rollover_stops_the_run(fmu, step):
    van = ["bmw_320i", {"com_z": 0.6, "initial_velocity": 25}]
    with pytest.raises(ModelError, match="rolls over"):
        cosimulate(fmu("HandlingCar"), stop_time=4, step=step, inputs={"steering_wheel_angle": 1.5}, parameters=van)


def test_both_runtimes_agree(car, build_fmu):
    inputs = {"steering_wheel_angle": lambda t: np.sin(4 * t), "brake_torque[1]": lambda t: 4000 * (t > 1)}
    native, python = (
        cosimulate(fmu, stop_time=4, inputs=inputs, parameters=["hatchback", {"initial_velocity": 12}])
        for fmu in (car, build_fmu("HandlingCar", "python"))
    )
    for name, column in native.items():
        assert python[name] == approx(column, abs=1e-9 * np.ptp(column) + 1e-12), name


@pytest.mark.slow
def test_the_docs_example_turns_as_a_neutral_car_does(tmp_path):
    yaw_rate = float(run_page("docs/handling.md", tmp_path).printed.splitlines()[-1].split()[0])
    assert yaw_rate == approx(2 * 19.6 / 2.5789, rel=0.02)
