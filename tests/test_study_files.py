"""Study files and stored results. Nothing is compiled. Pinned values are the formats' promise to later releases."""

import json
import re
import shutil
import statistics
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from tirefmu import ModelError, read_sweep
from tirefmu.files.presets import find_file
from tirefmu.studies.sweeps.running import plan_of

STORED = Path(__file__).with_name("stored_sweep")


@pytest.fixture
def plan(tmp_path):
    def read(text, top='cycle = "udds"'):
        (tmp_path / "study.toml").write_text(f"{top}\n{text}", encoding="utf-8")
        return plan_of(tmp_path / "study.toml")

    return read


def column(plan, name):
    return [case.values[name] for case in plan.cases()]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ('mass = [1200, "1.5 t"]', [1200, 1500]),
        ('mass = {from = "1 t", to = 1500, points = 3}', [1000, 1250, 1500]),
        ('mass = {from = 100, to = 10000, points = 3, scale = "log"}', [100, 1000, 10000]),
        ("mass = {from = 1500, to = 1250, step = 100}", [1500, 1400, 1300]),
        ("slope_percent = {from = -0.3, to = 0.3, step = 0.1}", [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3]),
        ('air_temperature = {from = "0 degC", to = "20 degC", step = "1e1 degC"}', [273.15, 283.15, 293.15]),
        ('tire.pressure = ["2 bar"]', [2e5]),
        ("tire.count = {from = 1, to = 2, step = 1}", [1, 2]),
        ('"tire[2].radius" = ["31 cm"]', [0.31]),
        ('axle_x = [["120 cm", -1.5]]', [[1.2, -1.5]]),
        ('rolling_model = ["Constant"]', ["constant"]),
        ('vehicle = ["hatchback", "truck"]', ["hatchback", "truck"]),
    ],
)
def test_grids(plan, line, values):
    assert column(plan(f"[grid]\n{line}"), line.split()[0].strip('"')) == values


def test_hard_points_are_read_in_the_vehicles_unit_and_given_in_metres(plan):
    name = "suspension[1].tie_rod_outer.z"
    read = plan(
        f'[grid]\n"{name}" = {{from = -50, to = "-3 cm", step = 10}}', 'manoeuvre = "bump"\nvehicle = "road_car"'
    )
    assert column(read, name) == [-0.05, -0.04, -0.03]


def test_each_point_of_the_grid_has_the_same_samples_and_the_last_key_varies_fastest(plan):
    read = plan(
        "samples = 2\n[grid]\nmass = [1000, 2000]\ncom_z = [0.1, 0.2]\n[random]\nradius = {from = 0.3, to = 0.4}"
    )
    assert column(read, "mass") == [1000] * 4 + [2000] * 4
    assert column(read, "com_z") == [0.1, 0.1, 0.2, 0.2] * 2
    assert column(read, "radius") == column(read, "radius")[:2] * 4


def test_a_seed_gives_the_same_samples_for_good(plan):
    """`printf '7 mass 1' | sha256sum` begins with 7b3cba94eb7a."""
    line = "mass = {from = 1000, to = 2000}"
    masses = column(plan(f"samples = 2\nseed = 7\n[random]\n{line}"), "mass")
    assert masses[0] == pytest.approx(1000 + 1000 * 0x7B3CBA94EB7A / 2**48, rel=1e-11)
    assert column(plan(f"samples = 5\nseed = 7\n[random]\ncom_z = [0.1, 0.2]\n{line}"), "mass")[:2] == masses
    assert column(plan(f"samples = 2\nseed = 8\n[random]\n{line}"), "mass") != masses


def test_distributions():
    random = {
        "mass": {"mean": "1.5 t", "deviation": 50},
        "drag_coefficient": {"mean": 0, "deviation": 0.1},
        "frontal_area": {"from": 0.1, "to": 10, "scale": "log"},
        "tire.count": {"from": 1, "to": 3},
        "com_z": np.array([0.1, 0.2]),
    }
    cases = [case.values for case in plan_of({"cycle": "udds", "samples": 3000, "random": random}).cases()]
    mass, drag, area, count, height = np.array([list(values.values()) for values in cases]).T
    assert (mass.mean(), mass.std()) == pytest.approx((1500, 50), abs=3)
    assert drag.min() >= 0, "a normal distribution ends at the parameter's limits"
    assert drag.mean() == pytest.approx(0.1 * np.sqrt(2 / np.pi), rel=0.05)
    assert np.median(area) == pytest.approx(1, abs=0.1)
    assert np.bincount(count.astype(int)) == pytest.approx([0, 1000, 1000, 1000], abs=80)
    assert np.mean(height == 0.1) == pytest.approx(0.5, abs=0.03)
    assert abs(statistics.correlation(mass, drag)) < 0.06


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing is varied"),
        ("format = 2\n[future]", "needs a later release"),
        ("mass = 1500", r"Parameters go under \[set\]"),
        ('manoeuvre = "bump"\n[grid]\nmass = [1]', "exactly one of"),
        ('model = "FullCar"\n[grid]\nmass = [1]', "model has no use in a study of a cycle"),
        ('vehicle = ["truck"]\n[grid]\nmass = [1]', r"a list of them goes under \[grid\]"),
        ("[grid]\nmas = [1]", "the nearest is 'mass'"),
        ("[grid]\nmass = 1500", "needs a list of values"),
        ("[grid]\nmass = []", "needs a list of values"),
        ("[grid]\nmass = [1500, -1]", "mass = -1 must be"),
        ('[grid]\nmass = ["1 m"]', "cannot be converted to kg"),
        ('[grid]\nmass = ["1,5 t"]', "ambiguous"),
        ("[grid]\nyaw_inertia = [1000]", "has no effect on Car"),
        ("[grid]\naxle_x = [1.2, 1.3]", "has a value for each axle"),
        ('[grid]\n"axle_x[3]" = [-2]\n[set]\naxles = 2', "names axle 3"),
        ("[grid]\nmass = {from = 1, to = 2}", "either points or step"),
        ("[grid]\nmass = {from = 1, to = 2, pionts = 2}", "the nearest is 'points'"),
        ("[grid]\nmass = {from = 1, to = 2, step = 0}", "must not be 0"),
        ("[grid]\nmass = {from = 1, to = 2, step = 1e-300}", "more than 1,000,000"),
        ("[grid]\nmass = {from = 1, to = 2, points = 2000}\ncom_z = {from = 0, to = 1, points = 2000}", "4,000,000"),
        ('[grid]\ncom_z = {from = 0, to = 2, points = 2, scale = "log"}', "above 0"),
        ("[grid]\ntire.count = {from = 1, to = 2, points = 3}", "whole number"),
        ("[grid]\nrolling_model = {from = 1, to = 2, step = 1}", "takes a list"),
        ("[grid]\nmass = [1]\n[set]\nmass = 2", "given twice"),
        ("samples = 2\n[grid]\nradius = [0.3]\n[random]\ntire.radius = [0.4]", "given twice"),
        ("[grid]\npowertrain.ratio = [1]", "not a parameter"),
        ("[random]\nmass = [1]", "needs a line such as samples"),
        ("[random]\nsamples = 2\nmass = [1]", "samples belongs at the top"),
        ("samples = 2\n[random]\nseed = 1\nmass = [1]", "seed belongs at the top"),
        ("samples = 2\n[grid]\nmass = [1]", "need parameters under"),
        ("samples = 2\n[random]\nmass = {from = 2, to = 1}", "must not be above"),
        ("samples = 2\n[random]\nmass = {mean = 2}", "mean and deviation"),
    ],
)
def test_mistakes_are_named_before_anything_runs(plan, text, message):
    with pytest.raises(ModelError, match=f"study.toml: .*{message}"):
        plan(text)


@pytest.mark.parametrize(
    ("top", "name", "reason"),
    [
        ('cycle = "udds"', "initial_velocity", "the cycle decides"),
        ('cycle = "udds"', "throttle_command", "the driver follows its speed"),
        ("performance = true", "slope_percent", "each road test decides"),
        ("performance = true", "regen_fraction", "friction brakes alone"),
        ('manoeuvre = "step-steer"', "initial_velocity", "Its options can be varied: speed, steer"),
        ('manoeuvre = "step-steer"\nset.steer = 0.3', "lateral_acceleration", "while steer is given"),
        ('manoeuvre = "sine-with-dwell"\nset.steer = 0.3', "steer_factor", "while steer is given"),
        ('manoeuvre = "s-turn"', "speed_response_time", "the manoeuvre decides"),
        ('manoeuvre = "double-lane-change"', "path_y", "the manoeuvre decides"),
        ('manoeuvre = "split-friction"', "road_friction", "left_friction, right_friction"),
        ('manoeuvre = "split-friction"', "select_low[1]", "front_select_low"),
        ('manoeuvre = "bump"', "road_height_left[1]", "the manoeuvre decides"),
        ('manoeuvre = "speed.csv"', "initial_velocity", "the manoeuvre decides"),
        ('cycle = "udds"', "slope_percent", None),
        ('cycle = "udds"\nset.initial_velocity = 3', "mass", None),
        ('manoeuvre = "step-steer"', "road_friction", None),
        ('manoeuvre = "split-friction"', "slip_limit", None),
        ('manoeuvre = "steering.csv"', "initial_velocity", None),
    ],
)
def test_what_the_run_itself_decides_cannot_be_varied(plan, tmp_path, top, name, reason):
    (tmp_path / "speed.csv").write_text("time [s],speed [m/s]\n0,1\n1,2\n")
    (tmp_path / "steering.csv").write_text("time [s],steering [rad]\n0,1\n1,2\n")
    with pytest.raises(ModelError, match=f"{re.escape(name)} has no effect .*{reason}") if reason else nullcontext():
        assert plan(f'[grid]\n"{name}" = [0.1, 0.2]', top).size == 2


def test_a_cycles_table_takes_its_options_in_the_study(plan, tmp_path):
    (tmp_path / "bare.csv").write_text("0,0\n10,36\n")
    grid = "[grid]\nmass = [1000]"
    with pytest.raises(ModelError, match=r'write the file as \{file = "NAME", unit = '):
        plan(grid, 'cycle = "bare.csv"')
    with pytest.raises(ModelError, match='must be "point" or "comma"'):
        plan(grid, 'cycle = {file = "bare.csv", decimal = ","}')
    in_kmh = plan(grid, 'cycle = {file = "bare.csv", unit = "km/h"}').fingerprint()
    assert in_kmh != plan(grid, 'cycle = {file = "bare.csv", unit = "mph"}').fingerprint()


def test_the_fingerprint_follows_every_file_that_is_read_but_not_its_layout_or_place(tmp_path):
    home = tmp_path / "home"
    shutil.copytree(find_file("tire", "table").parent, home)
    (home / "car.toml").write_text('mass = 1500\ntire = "table.toml"')
    (home / "cycle.csv").write_text("time (s),speed (m/s)\n0,0\n10,5\n")
    (home / "road.csv").write_text("distance (m),slope (%)\n0,0\n10,5\n")
    (home / "study.toml").write_text('cycle="cycle.csv"\nroad="road.csv"\nvehicle="car.toml"\n[grid]\ncom_z=[0.3]')
    first = plan_of(home / "study.toml").fingerprint()

    def changed(name, old, new):
        copy = shutil.copytree(home, tmp_path / "copy", dirs_exist_ok=True)
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(new.join(text.rsplit(old, 1)))
        return plan_of(copy / "study.toml").fingerprint() != first

    assert not changed("car.toml", "1500", '"1.5 t"  # the same')
    assert not changed("study.toml", "[grid]", 'plot = "distance_m"\n\n[grid]')
    assert changed("car.toml", "1500", "1501")
    assert changed("study.toml", "0.3", "0.4")
    assert changed("cycle.csv", "5", "6")
    assert changed("road.csv", "5", "6")
    last_row = (home / "table_longitudinal.csv").read_text().split()[-1]
    assert changed("table_longitudinal.csv", last_row, last_row + "1")


def test_results_of_the_first_format_open():
    """Never change the stored files. They hold a failure, a line cut by a kill, and a case that was retried."""
    table = read_sweep(STORED)
    assert list(table) == ["case", "mass", "axle_x", "distance_m", "result.mass", "notes", "error"]
    assert table["mass"].tolist() == [1000, 1200, 1400]
    assert table["distance_m"].tolist() == pytest.approx([10.5, 11.5, np.nan], nan_ok=True)
    assert table["notes"].tolist() == ["One. Two.", "", ""]
    assert table["error"].tolist() == ["", "", "no"]
    assert table.attrs["units"] == {"mass": "kg", "axle_x": "m"}


def test_results_that_cannot_be_read_say_why(tmp_path):
    with pytest.raises(ModelError, match="holds no results"):
        read_sweep(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ModelError, match="later release"):
        read_sweep(tmp_path)
