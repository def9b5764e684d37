"""The manoeuvres on a flat road. Each figure is held against a closed form or the linear single-track model."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from tirefmu import ModelError, run_manoeuvre
from tirefmu.cli import main
from tirefmu.files.parameter_keys import Keys
from tirefmu.studies.manoeuvres.catalog import MANOEUVRES

G, MASS, YAW_INERTIA, A, B, RATIO, RADIUS, SPIN_INERTIA = 9.81, 1400.0, 2400.0, 1.2, 1.5, 15.0, 0.3, 1.0
FRONT, REAR = 10.0 * 1.3, 16.0 * 1.3  # cornering stiffness over load: B C D
CAR = {
    "mass": MASS,
    "yaw_inertia": YAW_INERTIA,
    "axle_x": [A, -B],
    "com_z": 0.1,
    "track_width": 1.6,
    "steering_ratio": RATIO,
    "drag_coefficient": 0,
    "tire": {
        "radius": RADIUS,
        "inertia": SPIN_INERTIA,
        "parameterization": "constant",
        "B": 10.0,
        "C": 1.6,
        "D": 1.0,
        "E": 0.0,
        "lateral_B": [10.0, 16.0],
        "lateral_C": 1.3,
        "lateral_D": 1.0,
        "lateral_E": 0.0,
        "relaxation_length_x": 0,
        "relaxation_length_y": 0,
    },
}
UNDERSTEER = np.degrees(1 / FRONT - 1 / REAR)  # deg/g
TALL = [CAR, {"com_z": 0.9}]


def single_track(speed, times, steering_wheel):
    """Sideways speed, yaw rate and lateral acceleration."""
    front, rear = FRONT * MASS * G * B / (A + B), REAR * MASS * G * A / (A + B)
    force = np.array([-(front + rear), B * rear - A * front]) / speed
    moment = np.array([B * rear - A * front, -(A**2 * front + B**2 * rear)]) / speed
    system = (
        [force / MASS - [0, speed], moment / YAW_INERTIA],
        [[front / MASS], [A * front / YAW_INERTIA]],
        [[1, 0], [0, 1], force / MASS],
        [[0], [0], [front / MASS]],
    )
    return signal.lsim(system, steering_wheel / RATIO, times)[1].T


@pytest.mark.parametrize(("speed", "steer"), [(30.0, 0.02), (40.0, -0.015)])
def test_step_steer_gives_the_single_track_figures(speed, steer):
    found = run_manoeuvre("step-steer", CAR, speed=speed, steer=steer).summary
    times = np.arange(0, 6, 1e-3)
    sway, yaw_rate, ay = single_track(speed, times, steer * np.minimum(times / 0.1, 1))
    assert found["understeer_gradient_deg_per_g"] == pytest.approx(UNDERSTEER, rel=0.01)
    assert found["yaw_rate_gain_per_s"] == pytest.approx(yaw_rate[-1] / steer, rel=0.005)
    assert found["steady_sideslip_deg"] == pytest.approx(np.degrees(sway[-1] / speed), rel=0.01)
    assert found["steady_lateral_acceleration_m_per_s2"] == pytest.approx(ay[-1], rel=0.005)
    assert found["peak_lateral_acceleration_m_per_s2"] == pytest.approx(abs(ay).max(), rel=0.005)
    for name, share in (("yaw_rate", yaw_rate / yaw_rate[-1]), ("lateral", ay / ay[-1])):
        assert found[f"{name}_response_time_s"] == pytest.approx(times[share >= 0.9][0] - 0.05, abs=0.004)
        assert found[f"{name}_peak_time_s"] == pytest.approx(times[share.argmax()] - 0.05, abs=0.015)
        assert found[f"{name}_overshoot_percent"] == pytest.approx(100 * share.max() - 100, abs=0.3)


def test_step_steer_finds_the_angle_for_a_lateral_acceleration():
    found = run_manoeuvre("step-steer", CAR, lateral_acceleration=-3).summary
    assert found["steady_lateral_acceleration_m_per_s2"] == pytest.approx(-3, rel=0.005)
    with pytest.raises(ModelError, match=r"cannot hold 12 m/s2.*give steer"):
        run_manoeuvre("step-steer", CAR, lateral_acceleration=12)


@pytest.mark.parametrize("steer", [0.0, 1.0])
def test_a_step_with_no_steady_turn_has_no_steady_figures(steer):
    result = run_manoeuvre("step-steer", [CAR, {"lateral_D": [1.0, 0.6]}], steer=steer, hold_time=2)
    assert result.summary["understeer_gradient_deg_per_g"] is result.summary["yaw_rate_response_time_s"] is None
    assert any("did not end in a steady turn" in note for note in result.notes)


@pytest.mark.parametrize(("radius", "turn"), [(100, "left"), (40, "right")])
def test_constant_radius_gives_the_gradients_and_the_limit(radius, turn):
    result = run_manoeuvre("constant-radius", [CAR, {"lateral_D": 0.6}], circle_radius=radius, turn=turn)
    found = result.summary
    assert found["understeer_gradient_deg_per_g"] == pytest.approx(UNDERSTEER / 0.6, rel=0.05)
    assert found["sideslip_gradient_deg_per_g"] == pytest.approx(-np.degrees(1 / (0.6 * REAR)), rel=0.05)
    limit = found["highest_steady_lateral_acceleration_m_per_s2"]
    assert 0.95 * 0.6 * G < limit < 0.6 * G
    assert found["highest_steady_speed_kmh"] / 3.6 == pytest.approx(np.sqrt(0.6 * G * radius), rel=0.03)
    assert (result.table["y"].mean() > 0) == (turn == "left")


def test_constant_radius_is_within_one_percent_of_the_linear_gradient():
    found = run_manoeuvre("constant-radius", CAR).summary
    assert found["understeer_gradient_deg_per_g"] == pytest.approx(UNDERSTEER, rel=0.01)


def test_constant_radius_says_what_ended_it():
    tall = run_manoeuvre("constant-radius", TALL)
    tipping = G * 0.8 / (0.9 + RADIUS)
    assert tipping - 0.6 < tall.summary["highest_steady_lateral_acceleration_m_per_s2"] < tipping
    assert any("inner wheels had lifted" in note for note in tall.notes)
    weak = run_manoeuvre("constant-radius", [CAR, {"max_power": 6000}])
    assert any("drive limited the speed" in note for note in weak.notes)
    icy = run_manoeuvre("constant-radius", [CAR, {"road_friction": 0.1}])
    assert not any("drive limited the speed" in note for note in icy.notes)


def test_sine_with_dwell_gives_the_single_track_figures():
    speed, steer = 60.0, -0.01  # so fast that the yaw rate still swings a second later
    result = run_manoeuvre("sine-with-dwell", CAR, speed=speed, steer=steer)
    times, period = np.arange(0, 5, 1e-3), 1 / 0.7
    phase = np.where(times < 0.75 * period, times, np.clip(times - 0.5, 0.75 * period, period)) * 2 * np.pi / period
    _, yaw_rate, ay = single_track(speed, times, abs(steer) * np.sin(phase))
    crest = yaw_rate[signal.argrelmin(yaw_rate)[0][0]]
    found = result.summary
    assert found["yaw_rate_after_reversal_deg_per_s"] == pytest.approx(-np.degrees(crest), rel=0.01)
    for delay in (1000, 1750):
        ratio = np.interp(period + 0.5 + delay / 1000, times, yaw_rate) / crest
        assert found[f"yaw_rate_ratio_at_{delay}_ms_percent"] == pytest.approx(100 * ratio, abs=0.2)
    assert found["lateral_displacement_m"] == pytest.approx(ay.cumsum().cumsum()[1070] * 1e-6, rel=0.01)
    assert (found["stable"], found["responsive"]) == (True, False)


def test_sine_with_dwell_fails_a_car_that_spins():
    found = run_manoeuvre("sine-with-dwell", [CAR, {"lateral_D": [1.0, 0.8]}], steer_factor=6).summary
    assert (found["stable"], found["responsive"]) == (False, True)
    assert found["peak_sideslip_deg"] > 30


def test_the_s_turn_follows_its_torques_and_mirrors():
    left, right = (run_manoeuvre("s-turn", CAR, steer=f"{degrees} deg") for degrees in (135, -135))
    steering = np.degrees(left.table["steering_wheel_angle"])
    assert [steering.max(), steering.min(), steering.iloc[-1]] == pytest.approx([135, -135, 0])
    assert steering.idxmax() < steering.idxmin()
    assert left.table["y"].to_numpy() == pytest.approx(-right.table["y"].to_numpy(), abs=1e-6)
    for axis in "xy":
        speed = np.gradient(left.table[axis], left.table["time"])
        assert left.summary[f"peak_speed_along_{axis}_m_per_s"] == pytest.approx(abs(speed).max(), rel=0.002)

    straight = run_manoeuvre("s-turn", CAR, steer=0).summary
    share = MASS / (MASS + 4 * SPIN_INERTIA / RADIUS**2)
    top = 5 * 2.0 * share
    assert straight["peak_speed_along_x_m_per_s"] == pytest.approx(top, rel=0.002)
    assert straight["distance_m"] == pytest.approx(top * 5 / 2 + top**2 / (2 * 3.0 * share), rel=0.005)
    assert straight["final_speed_kmh"] == pytest.approx(0, abs=1e-3)


def test_the_lane_change_measures_its_clearance_to_the_cones():
    result = run_manoeuvre("double-lane-change", CAR, speed=15, body_width=2.0)
    x, y, yaw = (result.table[name].to_numpy() for name in ("x", "y", "yaw"))
    corners = np.concatenate([x + 1j * y + np.exp(1j * yaw) * (a + 1j * b) for a in (A, -B) for b in (1, -1)])
    lanes = [(40, 55, -1.225, 1.225), (85, 110, 2.275, 4.925), (135, 165, -1.225, 1.625)]
    gaps = [
        np.minimum(corners.imag - right, left - corners.imag)[(corners.real >= start) & (corners.real <= end)].min()
        for start, end, right, left in lanes
    ]
    assert result.summary["least_clearance_m"] == pytest.approx(min(gaps), abs=1e-6)
    assert result.summary["passed"] is True
    sharpest = 2 * np.pi * 3.4 / (25 + 16) ** 2
    assert result.summary["peak_lateral_acceleration_m_per_s2"] == pytest.approx(15**2 * sharpest, rel=0.1)
    mirrored = run_manoeuvre("double-lane-change", CAR, speed=15, body_width=2.0, turn="right")
    assert mirrored.summary["least_clearance_m"] == pytest.approx(min(gaps), abs=1e-6)
    assert run_manoeuvre("double-lane-change", CAR, speed="130 km/h").summary["passed"] is False


def test_gentle_braking_stops_as_its_torque_says():
    found = run_manoeuvre("split-friction", CAR, speed=20, pedal=0.1).summary
    deceleration = 0.15 * G * MASS / (MASS + 4 * SPIN_INERTIA / RADIUS**2)
    assert found["stopping_distance_m"] == pytest.approx(20**2 / (2 * deceleration) + 20 * 0.105, rel=0.002)
    assert found["stopping_time_s"] == pytest.approx(20 / deceleration + 0.105, abs=0.03)
    assert found["mean_deceleration_m_per_s2"] == pytest.approx(20**2 / (2 * found["stopping_distance_m"]), rel=1e-4)


def test_locked_wheels_slide_on_the_mean_friction_and_turn_to_the_side_that_grips():
    locked = {"speed": 20, "anti_lock": "off", "steering": "off"}
    even = run_manoeuvre("split-friction", CAR, left_friction=0.3, **locked).summary
    sliding = 0.3 * G * np.sin(1.6 * np.arctan(10.0 / 0.3))
    assert even["stopping_distance_m"] == pytest.approx(20**2 / (2 * sliding), rel=0.02)
    assert even["peak_yaw_deg"] < 1e-6
    split = run_manoeuvre("split-friction", CAR, **locked)
    assert split.summary["final_yaw_deg"] > 90
    assert split.summary["peak_lateral_deviation_m"] == abs(split.table["y"]).max()


def test_the_driver_holds_the_line_on_split_friction():
    found = run_manoeuvre("split-friction", CAR, speed=20).summary
    assert 20**2 / (2 * 0.65 * G) < found["stopping_distance_m"] < 20**2 / (2 * 0.3 * G)
    assert found["peak_lateral_deviation_m"] < 0.5


@pytest.mark.parametrize("name", ["s-turn", "step-steer", "double-lane-change", "sine-with-dwell"])
def test_a_run_that_rolls_over_has_the_same_keys(name):
    hard = {"speed": 30} | ({} if name == "double-lane-change" else {"steer": 2.0})
    rolled, upright = run_manoeuvre(name, TALL, **hard).summary, run_manoeuvre(name, CAR).summary
    assert "rolls over" in rolled["stopped"]
    assert upright["stopped"] is None
    assert list(rolled) == list(upright)


def test_the_command_writes_what_it_had_after_a_rollover(tmp_path, capsys):
    tall = ["--vehicle", "hatchback", "--set", "com_z=0.9"]
    assert main(["drive", "step_steer", *tall, "--steer", "90 deg", "--out", str(tmp_path)]) == 1
    assert "rolls over" in capsys.readouterr().err
    summary, table = json.loads((tmp_path / "summary.json").read_text()), pd.read_csv(tmp_path / "result.csv")
    assert summary["stopped"].startswith(f"at {table['time'].iloc[-1]:g} s")
    assert (summary["understeer_gradient_deg_per_g"], summary["least_wheel_load_N"]) == (None, 0)
    assert "rolls over" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["step-stear"], "the nearest is 'step-steer'"),
        (["step-steer", "--steer", "30"], "steer = '30' must be a finite number, at least -19"),
        (["step-steer", "--speed", "3 kg"], "kg cannot be converted to m/s"),
        (["step-steer", "--steer", "0.1", "--hold-time", "1e9"], "the limit is 5000 s"),
        (["step-steer", "--set", "sprung_roll_inertia=300"], "would not use it"),
        (["bump", "--model", "HandlingCar"], "needs the model FullCar"),
        (["rough-road", "--vehicle", "truck"], "two axles"),
        (["rough-road", "--road-class", "z"], "1 = a"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, tmp_path, capsys):
    assert main(["drive", *arguments, "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_no_option_has_the_name_of_a_vehicle_key():
    assert not {name for kind in MANOEUVRES.values() for name in kind.options()} & Keys().all.keys()


STEP_TABLES = {
    "time [s],steering_wheel_angle [deg],speed [km/h]\n0,0,72\n2,0,72\n2.1,30,72\n8.1,30,72\n": {},
    "Run 4\n\nTime;Steering;Speed\nms;deg;m/s\n500;0;20,0\n2500;0;20\n2600;30;20\n8600;30;20\n": {},
    "0 0\n2 0\n2.1 30\n8.1 30\n": {
        "columns": {"time": "1", "steering": "2"},
        "units": {"time": "s", "steering": "deg"},
        "speed": 20,
    },
}


@pytest.mark.parametrize(("text", "options"), STEP_TABLES.items())
def test_a_table_of_a_step_gives_the_step_steer(text, options, tmp_path):
    (tmp_path / "step.csv").write_text(text)
    own = run_manoeuvre(tmp_path / "step.csv", CAR, **options).table
    standard = run_manoeuvre("step-steer", CAR, speed=20, steer="30 deg").table
    assert own[["x", "y", "yaw_rate"]].to_numpy() == pytest.approx(standard[["x", "y", "yaw_rate"]], abs=1e-4)


def test_a_data_frame_gives_any_input_in_si_units():
    frame = pd.DataFrame({"time": [0, 2], "axle_torque[2]": [0, 600], "slope_percent [%]": 0, "<b>remark": "dry"})
    result = run_manoeuvre(frame, CAR, speed=10)
    gained = 600 / RADIUS / (MASS + 4 * SPIN_INERTIA / RADIUS**2)
    assert result.table["velocity"].iloc[-1] - 10 == pytest.approx(gained, rel=0.005)
    assert result.notes == ["These columns name no input, and were not used: '<b>remark'."]
    page = result.report(result)
    assert "&lt;b&gt;remark" in page
    assert "<b>remark" not in page


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time [s],steer\n0,0\n1,5\n", "its unit is not stated.*--unit steering_command=UNIT"),
        ("time [s],brake\n0,0\n1,50\n", "row 3, column 'brake': brake_command = 50 must be"),
        ("time [s],brake\n0,0\n2,0\n1,0\n", "row 4.*time must grow"),
        ("time [s],brake\n0,0\n", "two rows or more"),
        ("time [s],brake\n0,0\n1e7,0\n", "the limit is 5000 s"),
        ("when [s],brake\n0,0\n1,0\n", "no column 'time'.*--column time=HEADING"),
        ("time [s],wheel [deg]\n0,0\n1,0\n", "no column of steering_wheel_angle"),
        ("time [s],speed [m/s],throttle\n0,0,0\n1,1,1\n", "both a speed to follow and throttle_command"),
    ],
)
def test_a_bad_table_is_explained(text, message, tmp_path):
    (tmp_path / "inputs.csv").write_text(text)
    with pytest.raises(ModelError, match=message):
        run_manoeuvre(tmp_path / "inputs.csv", CAR)


def test_the_command_keeps_a_table_that_it_would_overwrite(tmp_path, capsys):
    (tmp_path / "result.csv").write_text("time [s],brake\n0,0\n1,0\n")
    assert main(["drive", str(tmp_path / "result.csv"), "--out", str(tmp_path)]) == 1
    assert "would overwrite" in capsys.readouterr().err


def test_steering_alone_says_why_nothing_moved():
    assert "stood still" in run_manoeuvre({"time": [0, 1], "steering": [0, 1]}, CAR).notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("rise", [10, -10])
def test_a_moved_tie_rod_changes_the_s_turn_as_theory_says(rise):
    """Bump steer times the roll's travel adds to the steer angle, and the heading grows in that proportion."""
    coasting = {"speed": 15, "steer": "30 deg", "drive_level": 0, "brake_level": 0}
    cars = (["road_car", {"suspension[1].tie_rod_inner.z": z}] for z in (-40, -40 + rise))
    results = [run_manoeuvre("s-turn", car, **coasting) for car in cars]
    (base, moved), ratios = (r.table for r in results), [r.car.values["steering_ratio"] for r in results]
    gain = rise / 380 / 0.135  # the rod's added slope, over the steering arm
    travel, steer = (
        [(run[f"{port}_right[1]"] + sign * run[f"{port}_left[1]"]) / 2 for run in (base, moved)]
        for port, sign in (("travel", -1), ("steer_angle", 1))
    )
    added = gain * travel[1] + np.radians(-4.1) * (travel[1] - travel[0])  # the second is the bump steer as built
    added += steer[0] * (ratios[0] / ratios[1] - 1)  # a tilted rod has another lever about the inclined kingpin
    for in_each_turn in (490, 740):
        assert (steer[1] - steer[0])[in_each_turn] == pytest.approx(added[in_each_turn], rel=0.05)
    first = slice(500)
    share = added[first].sum() / steer[0][first].sum()
    assert moved["yaw"][500] - base["yaw"][500] == pytest.approx(share * base["yaw"][500], rel=0.1)
    assert share * rise > 0.4


@pytest.mark.slow
def test_a_sprung_car_has_stopped_before_its_body_rocks_back():
    sprung, rigid = (run_manoeuvre("split-friction", "bmw_320i", model).summary for model in ("FullCar", "HandlingCar"))
    assert sprung["stopping_time_s"] == pytest.approx(rigid["stopping_time_s"], abs=0.03)


def test_the_vehicles_own_steering_does_not_bias_the_angle_that_is_found():
    result = run_manoeuvre("step-steer", [CAR, {"steering_command": 0.1, "steering_command_rate": 1}])
    assert result.summary == run_manoeuvre("step-steer", CAR).summary
    assert result.notes[0].endswith("not used: steering_command, steering_command_rate.")
