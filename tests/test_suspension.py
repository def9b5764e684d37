"""Linkages and their maps against MuJoCo and against drawing-board constructions, and the rules of the file."""

import tomllib

import numpy as np
import pytest

from mujoco_corner import MujocoCorner
from snippets import run_page
from tirefmu import ModelError
from tirefmu.cli import main
from tirefmu.files.parameters import Settings
from tirefmu.files.presets import presets
from tirefmu.physics.carrier import roll_centre_height
from tirefmu.slaves.car import Car
from tirefmu.slaves.full_car import FullCar
from tirefmu.slaves.handling_car import HandlingCar
from tirefmu.studies.suspension_report import figures, travel_curves

CORNERS = [(vehicle, axle) for vehicle in ("road_car", "formula_student") for axle in (1, 2)]


def preset(name):
    return tomllib.loads(presets("vehicle")[name].read_text(encoding="utf-8"))


def settings(*tables):
    found = Settings()
    for table in tables:
        found.add(preset(table) if isinstance(table, str) else table)
    return found


def suspension(axle, *tables):
    return settings(*tables).suspensions().axles[axle]


@pytest.mark.parametrize("seed", [None, 1, 2])
@pytest.mark.parametrize(("name", "axle"), CORNERS)
def test_maps_agree_with_mujoco(name, axle, seed):
    vehicle = preset(name)
    table = vehicle["suspension"][axle - 1]
    if seed:
        random = np.random.default_rng(seed)
        table |= {key: (x + random.uniform(-6, 6, 3)).tolist() for key, x in table.items() if isinstance(x, list)}
        if table.get("mounted_on") == "link_1":  # off the link's line, its free spin would count
            table["spring_moving"] = np.average([table["link_1_inner"], table["link_1_outer"]], 0, [1, 2]).tolist()
    ours, theirs = suspension(axle, vehicle), MujocoCorner(table)
    p, (_, _, toe, camber) = ours.parameters, ours.stance
    design_axis = np.array([np.sin(toe) * np.cos(camber), np.cos(toe) * np.cos(camber), -np.sin(camber)])
    for travel in np.linspace(-p.rebound_travel, p.bump_travel, 6):
        for rack in np.unique(np.linspace(-1, 1, 7) * p.rack_travel):
            shift, rotation, compression = theirs.settle(travel, rack)
            carrier, axis = ours.carrier(travel, rack), rotation @ design_axis
            assert [*carrier.centre] == pytest.approx(shift, abs=1e-4)
            assert carrier.compression * ours.motion_ratio == pytest.approx(compression, abs=1e-4)
            angles = np.arctan2(axis[0], axis[1]), -np.arcsin(axis[2])
            assert (carrier.toe, carrier.camber) == pytest.approx(angles, abs=np.radians(0.02))


@pytest.mark.parametrize(("name", "axle"), CORNERS)
def test_the_carrier_turns_as_in_mujoco(name, axle):
    """This turn decides anti-dive and the steering wheel's torque."""
    ours, theirs = suspension(axle, name), MujocoCorner(preset(name)["suspension"][axle - 1])
    at = np.array([0.5 * ours.parameters.bump_travel, 0.5 * ours.parameters.rack_travel])
    carrier = ours.carrier(*at)
    for twist, nudge in [(carrier.per_travel, [1e-3, 0]), (carrier.per_rack, [0, 1e-3])][: 3 - axle]:
        turn = theirs.settle(*(at + nudge))[1] @ theirs.settle(*(at - nudge))[1].T
        expected = (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / 4e-3
        assert [*twist.turn] == pytest.approx(expected, abs=0.01)


PLANAR = {
    "type": "double_wishbone",
    "wheel_centre": [0, 0.75, 0],
    **{f"lower_arm_{end}": [x, 0.3, -0.1] for end, x in (("front", 0.2), ("rear", -0.2))},
    **{f"upper_arm_{end}": [x, 0.4, 0.12] for end, x in (("front", 0.2), ("rear", -0.2))},
    "lower_arm_outer": [0, 0.7, -0.1],
    "upper_arm_outer": [0, 0.7, 0.15],
    "tie_rod_inner": [-0.15, 0.3, -0.1],
    "tie_rod_outer": [-0.15, 0.7, -0.1],
    "mounted_on": "lower_arm",
    "spring_moving": [0, 0.6, -0.1],
    "spring_fixed": [0, 0.6, 0.3],
    "bump_travel": 0.05,
    "rebound_travel": 0.05,
}


def test_a_planar_linkage_turns_about_where_its_arms_meet():
    rear = suspension(2, {"suspension[2]": PLANAR})
    pole_y, pole_z = 0.7 - 0.25 / 0.1, -0.1
    swing_arm, carrier = 0.75 - pole_y, rear.carrier(0.0)
    assert rear.parameters.camber_1_0 == pytest.approx(-1 / swing_arm, rel=1e-3)
    assert roll_centre_height(carrier, 0.3, 1.5) == pytest.approx((pole_z + 0.3) * 0.75 / swing_arm, abs=1e-4)
    assert rear.motion_ratio == pytest.approx(0.3 / 0.4 * (0.7 - pole_y) / swing_arm, rel=1e-4)
    assert rear.carrier(0.05).toe == pytest.approx(0, abs=1e-9)


def test_raising_a_tie_rod_end_adds_the_bump_steer_of_its_slope():
    before, after = (
        suspension(2, {"suspension[2]": PLANAR}, {"suspension[2].tie_rod_inner.z": z}) for z in (-0.1, -0.09)
    )
    joint_rise = 2.5 / 2.55
    assert after.parameters.toe_1_0 - before.parameters.toe_1_0 == pytest.approx(
        joint_rise * 0.01 / 0.4 / 0.15, rel=0.01
    )


def test_the_steering_axis_runs_through_the_ball_joints():
    found = figures(suspension(1, "formula_student", {"static_camber": [0, 0], "static_toe": [0, 0]}), 1.55)
    lower, upper = np.array([5, 575, -90]), np.array([-9, 555, 85])
    axis = (upper - lower) / (upper - lower)[2]
    on_road = lower + axis * (-225 - lower[2])
    expected = [*np.degrees(np.arctan(-axis[:2])), on_road[0], 610 - on_road[1]]
    names = ("caster (°)", "kingpin inclination (°)", "trail (mm)", "scrub radius (mm)")
    assert [float(found[name]) for name in names] == pytest.approx(expected, abs=0.1)


def test_curves_given_directly():
    travel = np.linspace(-0.06, 0.06, 7)
    table = {
        "travel": [f"{1000 * x:g} mm" for x in travel],
        "camber_change": (-0.4 * travel - 3 * travel**2).tolist(),
        "toe_gain": "2 deg/m",
        "roll_centre_height": "80 mm",
        "motion_ratio": 0.7,
        "spring_rate": "50 N/mm",
    }
    axle = suspension(1, {"suspension": table})
    curves = travel_curves(axle, travel)
    assert curves["camber (°)"] == pytest.approx(np.degrees(table["camber_change"]))
    assert curves["toe-in (°)"] == pytest.approx(2 * travel)
    assert curves["roll centre height (mm)"][3] == pytest.approx(80)
    assert curves["motion ratio"] == pytest.approx(0.7)
    assert axle.parameters.bump_travel == pytest.approx(0.06)
    assert axle.parameters.wheel_rate == pytest.approx(50e3 * 0.49)


def test_points_mean_the_same_in_any_unit_and_from_any_origin():
    moved = {key: (np.add(x, [2, 0, 0.3]) / 0.0254).tolist() for key, x in PLANAR.items() if isinstance(x, list)}
    moved["lower_arm_outer"] = {"x": "2 m", "y": "700 mm", "z": "20 cm"}
    a, b = (suspension(2, {"suspension[2]": t}) for t in (PLANAR, PLANAR | moved | {"point_unit": "in"}))
    assert [*b.carrier(0.04).centre, b.carrier(0.04).camber] == pytest.approx(
        [*a.carrier(0.04).centre, a.carrier(0.04).camber]
    )


def test_one_file_serves_every_car():
    car, handling, full = (settings("road_car").configure(model).start_values for model in (Car, HandlingCar, FullCar))
    assert car["track_width"] == pytest.approx(1.56)
    assert handling["track[1]"] == full["track[1]"] == pytest.approx(1.55)
    assert handling["steering_ratio"] == full["steering_ratio"] == pytest.approx(16.5, abs=0.1)
    assert handling["roll_centre_height[2]"] == pytest.approx(0.114, abs=1e-3)
    assert settings("road_car", {"steering_ratio": 12}).configure(FullCar).start_values["steering_ratio"] == 12
    bmw = settings("bmw_320i")
    derived = bmw.suspensions().start_values()
    assert [derived[f"roll_stiffness[{j}]"] for j in (1, 2)] == pytest.approx([25361, 18309], abs=1)


def test_one_key_changes_one_parameter():
    assert settings({"suspension[2].bump_travel": 0.07}).configure(FullCar).start_values == {
        "suspension[2].bump_travel": 0.07
    }


def test_a_later_rate_replaces_its_rival():
    assert suspension(1, "road_car", {"suspension.wheel_rate": 2e4}).parameters.wheel_rate == 2e4


@pytest.mark.parametrize(
    ("vehicle", "change", "message"),
    [
        ("road_car", {"suspension[1].rack_travel": 0.15}, "the front left and right corners: the linkage locks before"),
        ("road_car", {"suspension[2].bump_travel": 0.4}, r"suspension\[2\], the rear .* locks before \d+ mm of bump"),
        ("formula_student", {"suspension[1].bump_travel": 0.12}, "front .* locks before"),
        ("road_car", {"suspension[1].rack_travel": 0.085}, "so near to locking"),
        ({}, {"suspension[2]": PLANAR | {"tie_rod_outer": [0, 0.7, 0]}}, "dead point"),
        ("road_car", {"suspension[1].lower_arm_rear": [15, 375, -112]}, "at the same place"),
        ("road_car", {"suspension[2].spring_fixed.z": -400}, "must be compressed as the wheel rises"),
        ("road_car", {"suspension[1].wheel_centre.y": -775}, "give the left corner"),
        ("road_car", {"suspension[1].strut_top.z": 5600}, "strut_top is 5.6"),
        ("road_car", {"suspension[1].type": "double wishbone"}, "a double_wishbone has no strut_top"),
        ("road_car", {"suspension[1].pushrod_outer": [0, 700, 0]}, "needs spring_fixed"),
        ("road_car", {"suspension[1].mounted_on": "upper_arm"}, "no such member"),
        ("road_car", {"suspension[1].camber_gain": -0.3}, "either points or curves"),
        ("road_car", {"suspension[2].rack_travel": 0.01}, "only a front axle"),
        ("road_car", {"suspension[1].tierod_inner": [0, 0, 0]}, "the nearest is 'tie_rod_inner'"),
        ("road_car", {"suspension[1].strut_top": [1, 2]}, "three coordinates"),
        ("road_car", {"suspension[1].strut_top": [1, 2, float("nan")]}, "finite"),
        ("road_car", {"suspension[3].wheel_rate": 1}, "two axles"),
        ("road_car", {"suspension": {"wheel_rate": 1, "spring_rate": 1}}, "give one of them"),
        ("truck", {"suspension": {"wheel_rate": 1e5}}, "two axles"),
        ({}, {"suspension": [{}]}, "twice, front and then rear"),
        ({}, {"suspension": {"travel": [-0.1, 0.1], "x_change": [0, 0], "bump_travel": 0.2}}, "beyond the end"),
        ({}, {"suspension": 3}, "must be a table"),
        ({}, {"suspension[1]": PLANAR}, "rack_travel is needed"),
        ({}, {"suspension[2]": PLANAR | {"wheel_centre": [0, 750, 0]}}, 'point_unit = "mm"'),
        ({}, {"suspension[2]": PLANAR | {"spring_fixed": {"x": 0}}}, "all of x, y and z"),
        ({}, {"suspension": {"camber_change": [0, -0.01]}}, "need travel"),
        ({}, {"suspension": {"travel": [0, 0.1], "camber_change": [0, -2]}}, "at least -0.5"),
        ({}, {"suspension": {"travel": [-0.1, 0.1], "toe_change": [0, 0, 0]}}, "one value for each"),
    ],
)
def test_refusals(vehicle, change, message):
    with pytest.raises(ModelError, match=message):
        settings(vehicle, change).suspensions()


@pytest.mark.parametrize(("vehicle", "pictures"), [("formula_student", 4), ("bmw_320i", 1)])
def test_the_command(vehicle, pictures, tmp_path, capsys):
    assert main(["suspension", vehicle, "--out", str(tmp_path / "s.html")]) == 0
    assert (tmp_path / "s.html").read_text(encoding="utf-8").count("<img") == pictures
    assert "roll centre height" in capsys.readouterr().out


def test_the_command_needs_suspensions(tmp_path, capsys):
    assert main(["suspension", "truck", "--out", str(tmp_path / "s.html")]) == 1
    assert "[[suspension]]" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("page", ["suspension", "full-car"])
def test_the_manual(page, tmp_path):
    printed = run_page(f"docs/{page}.md", tmp_path).printed
    assert {"suspension": "camber gain", "full-car": "-30 mm: "}[page] in printed
