"""The bump and the rough road, against a linear half car. FullCar's tests are slow, as it has to be compiled."""

import numpy as np
import pytest
from scipy import signal

from snippets import run_page
from tirefmu import run_manoeuvre
from tirefmu.studies.manoeuvres import roughness

MASS, UNSPRUNG, PITCH_INERTIA, HALF_BASE, TRACK = 1400.0, 40.0, 2000.0, 1.35, 1.6
SPRING, DAMPER, TIRE, RADIUS, COM_Z = 25_000.0, 1800.0, 200_000.0, 0.3, 0.0
SPRUNG = MASS - 4 * UNSPRUNG
CORNER = {"unsprung_mass": UNSPRUNG, "wheel_rate": SPRING, "wheel_damping": DAMPER}
CAR = {
    "mass": MASS,
    "axle_x": [HALF_BASE, -HALF_BASE],
    "com_z": COM_Z,
    "track_width": TRACK,
    "drag_coefficient": 0,
    "sprung_pitch_inertia": PITCH_INERTIA,
    "gyroscopic_wheels": "off",
    "tire": {"radius": RADIUS, "VERTICAL_STIFFNESS": TIRE},
    "suspension": [CORNER, CORNER],
}
STATIC_LOAD = MASS * 9.81 / 4


def half_car(times, front, rear):
    """One side of the car, on these road heights: the body's acceleration, and each axle's travel and load."""
    masses = np.array([SPRUNG / 2, PITCH_INERTIA / 2, UNSPRUNG, UNSPRUNG])
    travel = np.array([[-1, HALF_BASE, 1, 0], [-1, -HALF_BASE, 0, 1]])
    stiffness = SPRING * travel.T @ travel + np.diag([0, 0, TIRE, TIRE])
    a = np.block(
        [[np.zeros((4, 4)), np.eye(4)], [-np.hstack([stiffness, DAMPER * travel.T @ travel]) / masses[:, None]]]
    )
    b = np.vstack([np.zeros((6, 2)), np.eye(2) * TIRE / UNSPRUNG])
    roads = np.column_stack([front, rear])
    states = signal.lsim((a, b, np.eye(8), np.zeros((8, 2))), roads, times)[1]
    return {
        "acceleration": states @ a[4],
        "heave": states[:, 0],
        "travel": states[:, :4] @ travel.T,
        "load": STATIC_LOAD + TIRE * (roads - states[:, 2:4]),
    }


@pytest.mark.slow
def test_the_bump_gives_the_half_car_figures():
    speed, height, length = 10.0, 0.03, 3.0
    found = run_manoeuvre("bump", CAR, speed=speed, height=height, length=length).summary
    times = np.arange(0, 4.5, 1e-3)
    along = (np.clip(speed * times - behind, 0, length) for behind in (0, 2 * HALF_BASE))
    linear = half_car(times, *(height / 2 * (1 - np.cos(2 * np.pi * x / length)) for x in along))
    heave = abs(linear["heave"])
    expected = {
        "peak_vertical_acceleration_m_per_s2": abs(linear["acceleration"]).max(),
        "peak_heave_mm": 1000 * heave.max(),
        "most_bump_travel_mm": 1000 * linear["travel"].max(),
        "most_rebound_travel_mm": -1000 * linear["travel"].min(),
        "peak_wheel_load_N": linear["load"].max(),
        "least_wheel_load_N": linear["load"].min(),
        "settling_time_s": times[heave > 0.05 * heave.max()][-1] - (length + 2 * HALF_BASE) / speed,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
def test_a_bump_under_one_side_rolls_the_body_away_from_it():
    left, right = (run_manoeuvre("bump", CAR, under=side).table for side in ("left", "right"))
    assert left["roll"][left["time"] < 1.2].max() > 0.005
    assert left["roll"].to_numpy() == pytest.approx(-right["roll"].to_numpy(), abs=1e-6)


@pytest.mark.slow
def test_the_rough_road_gives_the_half_car_figures():
    result = run_manoeuvre("rough-road", CAR, road_class="b", length=300)
    run, found = result.run, result.summary
    rough = run["time"] >= 1 + (10 + 2 * HALF_BASE) / 20
    sides = [half_car(run["time"], *(run[f"road_height_{side}[{j}]"] for j in (1, 2))) for side in ("left", "right")]
    acceleration = np.mean([side["acceleration"][rough] for side in sides], axis=0)
    assert found["rms_vertical_acceleration_m_per_s2"] == pytest.approx(acceleration.std(), rel=0.02)
    frequency, density = signal.periodogram(acceleration, 1000)
    weighted = np.sqrt(np.sum(density * roughness.comfort_weighting(frequency) ** 2) * frequency[1])
    assert found["weighted_vertical_acceleration_m_per_s2"] == pytest.approx(weighted, rel=0.02)
    # Two half cars roll as if the mass sat over the wheels, which FullCar's does not.
    loads, travels = (max(side[name][rough].std(axis=0).max() for side in sides) for name in ("load", "travel"))
    assert found["dynamic_load_percent"] == pytest.approx(100 * loads / STATIC_LOAD, rel=0.05)
    assert found["rms_travel_mm"] == pytest.approx(1000 * travels, rel=0.1)
    assert np.diff(result.table["time"])[:-1] == pytest.approx(0.005)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["step-steer", "constant-radius"])
def test_the_roll_gradient_is_that_of_the_springs_and_tires(name):
    height = RADIUS + COM_Z
    rate = 1 / (1 / SPRING + 1 / TIRE) * TRACK**2
    expected = np.degrees(MASS * 9.81 * height / (rate - MASS * 9.81 * height))
    assert run_manoeuvre(name, CAR).summary["roll_gradient_deg_per_g"] == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
def test_a_table_with_road_heights_takes_full_car():
    table = {"time": [0, 1, 4], **{f"road_height_{s}[{j}]": [0, 0.1, 0.1] for s in ("left", "right") for j in (1, 2)}}
    result = run_manoeuvre(table, "hatchback")
    assert result.table["z"].iloc[-1] == pytest.approx(0.1, abs=1e-4)
    assert any("default springs" in note for note in result.notes)


def test_a_road_has_its_class_s_spectrum_and_its_tracks_part_at_short_waves():
    stations, left, right = roughness.wheel_tracks(256e-6, 20_000.0, 1.5, seed=1)
    options = {"fs": 1 / stations[1], "nperseg": 2**14}
    n, cross = signal.csd(left, right, **options)
    for low, high in ((0.05, 0.1), (0.1, 0.5), (0.5, 2.5)):
        band = (n > low) & (n < high)
        iso = 256e-6 * (n[band] / 0.1) ** -2
        for track in (left, right):
            assert np.mean(signal.welch(track, **options)[1][band] / iso) == pytest.approx(1, rel=0.03)
        assert np.mean(cross.real[band] / iso) == pytest.approx(np.exp(-4 * 1.5 * n[band]).mean(), abs=0.04)


def test_a_seed_decides_the_road():
    first, again, other = (roughness.wheel_tracks(16e-6, 200.0, 1.5, seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_the_weighting_has_the_tabled_values_of_wk():
    table = {0.5: 0.418, 1.0: 0.482, 2.0: 0.531, 4.0: 0.967, 8.0: 1.036, 16.0: 0.768, 31.5: 0.405, 63.0: 0.186}
    assert roughness.comfort_weighting(np.array(list(table))) == pytest.approx(list(table.values()), rel=0.01)


@pytest.mark.slow
def test_the_manual_s_examples_run(tmp_path):
    assert "400 kg: " in run_page("docs/manoeuvres.md", tmp_path).printed
    assert sorted(path.parent.name for path in tmp_path.glob("*/report.html")) == ["circle", "s-turn", "slalom"]
