"""Performance figures against a point mass, worked out here."""

import json

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq

from tirefmu import measure_performance
from tirefmu.cli import main

M, G, R, POWER, ROLLING, DRAG = 1500, 9.81, 0.3, 80e3, 0.012, 1.2 * 2.0 * 0.3 / 2
FRONT, REAR, HEIGHT = 1.2, 1.5, 0.55
CAR = {
    "mass": M,
    "frontal_area": 2.0,
    "drag_coefficient": 0.3,
    "air_model": "density",
    "air_density": 1.2,
    "axle_x": [FRONT, -REAR],
    "com_z": HEIGHT - R,
    "max_power": POWER,
    "drive_share": [1, 0],
    "tire": {"parameterization": "constant", "rolling_model": "constant", "rolling_coefficient": ROLLING},
}
V100 = 100 / 3.6


def load(v):
    return ROLLING * M * G + DRAG * v**2


@pytest.fixture(scope="module")
def result():
    return measure_performance(CAR)


def test_top_speed_and_sprint(result):
    assert result.summary["top_speed_kmh"] / 3.6 == pytest.approx(
        brentq(lambda v: load(v) * v - POWER, 1, 99), rel=5e-3
    )
    slow = measure_performance([CAR, {"max_drive_torque": 900, "drive_share": [1, 1]}]).summary
    seconds, _ = quad(lambda v: (M + 4 / R**2) / (min(900 / R, POWER / v) - load(v)), 0, V100)
    assert slow["time_0_to_100_kmh_s"] == pytest.approx(seconds, rel=2e-3)
    assert result.summary["time_0_to_100_kmh_s"] < 0.7 * seconds


def test_gradeability_is_set_by_grip_and_then_by_power(result):
    slopes = result.table.set_index("speed_kmh")["max_slope_percent"]
    front_share_limit = (REAR - ROLLING * (FRONT + REAR)) / (FRONT + REAR + HEIGHT)  # at a peak friction of 1
    assert slopes[10] == pytest.approx(100 * front_share_limit, rel=0.01)
    v = 120 / 3.6
    assert slopes[120] == pytest.approx(100 * np.tan(np.arcsin((POWER / v - load(v)) / (M * G))), rel=0.025)
    assert slopes.is_monotonic_decreasing


@pytest.mark.parametrize(("surface", "mu"), [("dry", 1), ("wet", 0.82), ("snow", 0.3), ("ice", 0.1)])
def test_braking_distances(result, surface, mu):
    def distance(friction):
        return quad(lambda v: M * v / (friction * M * G + load(v)), 0, V100)[0]

    x = 10 / mu
    sliding = mu * np.sin(1.9 * np.arctan(x - 0.97 * (x - np.arctan(x))))
    assert result.summary[f"braking_{surface}_m"] == pytest.approx(distance(mu), rel=0.01)
    assert result.summary[f"braking_{surface}_locked_m"] == pytest.approx(distance(sliding), rel=0.015)


def test_coast_down_finds_the_road_load(result):
    A, B, C = (value for name, value in result.summary.items() if name.startswith("coast_down"))
    assert pytest.approx((ROLLING * M * G, DRAG), rel=1e-3) == (A, C)
    assert abs(B) < 0.01


def test_figures_that_do_not_exist_are_none(tmp_path, capsys):
    assert main(["performance", "--vehicle", "hatchback", "--set", "max_power=5 kW", "--out", str(tmp_path)]) == 0
    assert "none" in capsys.readouterr().out
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["time_0_to_100_kmh_s"] is None
    assert 60 < summary["top_speed_kmh"] < 70
    assert "<img" in (tmp_path / "report.html").read_text()

    endless = measure_performance({"drag_coefficient": 0, "max_power": 50e3})
    assert endless.summary["top_speed_kmh"] is None
    assert "no top speed" in endless.notes[0]
