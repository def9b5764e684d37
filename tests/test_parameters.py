"""The rules of docs/parameters.md. Users' stored files depend on each of them."""

import re
import tomllib

import pytest

from tirefmu import Car, Tire, Vehicle
from tirefmu.core.errors import ModelError
from tirefmu.files.parameters import LARGEST_FILE, Settings
from tirefmu.files.presets import presets


def settings_of(*layers):
    settings = Settings()
    for layer in layers:
        settings.add(tomllib.loads(layer))
    return settings


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('mass = "1.5 t"', {"mass": 1500}),
        ('pressure = "2.4 bar"', {"pressure": 240000}),
        ('initial_velocity = "−36 km/h"', {"initial_velocity": -10}),
        ('air_temperature = "20 °C"', {"air_temperature": 293.15}),
        ('inertia = "2 kg.m2"\nfrontal_area = "2 m²"', {"inertia": 2, "frontal_area": 2}),
        ('slope_percent = "10 %"\nKPUMIN = "-100 %"', {"slope_percent": 10, "KPUMIN": -1}),
        (
            'drive = "Speed"\ncompliance = true\nstart_rolling = "off"',
            {"drive": 2, "compliance": 1, "start_rolling": 0},
        ),
        ("axle_x = [1, -2]", {"axle_x[1]": 1, "axle_x[2]": -2}),
        ('"axle_x[2]" = -2', {"axle_x[2]": -2}),
        ("[tire]\nradius = [0.3, 0.4]", {"tire[1].radius": 0.3, "tire[2].radius": 0.4}),
        ("[[tire]]\nradius = 0.3\n[[tire]]\nradius = 0.4", {"tire[1].radius": 0.3, "tire[2].radius": 0.4}),
        ("brake_torque = [10, 20]", {"brake_torque[1]": 10, "brake_torque[2]": 20}),
    ],
)
def test_forms_of_a_value(text, values):
    assert settings_of(text).values == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mas = 1", "the nearest is 'mass'"),
        ("Mass = 1", "the nearest is 'mass'"),
        ("[tire]\nradus = 1", "the nearest is 'radius'"),
        ("[tire]\nmass = 1", "not a parameter or input of a tire"),
        ("[tyre]", "the nearest is 'tire'"),
        ('"tire[2]" = "repeat"', "in a list"),
        ('"tire[1].radius[2]" = 1', "two indices"),
        ('"tire.radius" = 0.3\n[tire]\nradius = 0.4', "radius is given twice"),
        ('mass = "1,5 t"', "ambiguous"),
        ('mass = "2 ton"', "ambiguous"),
        ('mass = "2 m"', "m cannot be converted to kg"),
        ('slope_percent = "10 deg"', "cannot be converted"),
        ('initial_wheel_speed = "1 Hz"', "cannot be converted"),
        ("mass = nan", "mass = nan must be a finite number, above 0"),
        ("mass = true", "must be a finite number"),
        ("count = 1.5", "must be a whole number"),
        ('drive = "sped"', "1 = torque, 2 = speed"),
        ("mass = [1, 2]", "takes one value"),
        ("axle_x = 1", "give a list"),
        ('"axle_x[0]" = 1', "count from 1"),
        ("axles = 25", "at most 24"),
        ("axles = 3\naxle_x = [1, -1]", "axle_x must list one value for each of the 3 axles, not 2"),
        ('axle_x = [1, -1]\n"tire[3].count" = 2', "names axle 3"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ModelError, match=re.escape(message)):
        settings_of(text).configure(Vehicle)


@pytest.mark.parametrize(
    ("layers", "axles"),
    [
        ([""], 2),
        (["axles = 5"], 5),
        (["axle_x = [1, 0, -1]"], 3),
        (['"tire[4].count" = 2'], 4),
        (["[tire]\ncount = [1, 2, 2]", "count = 2\naxles = 4"], 4),
    ],
)
def test_number_of_axles(layers, axles):
    assert settings_of(*layers).axles == axles


def test_one_axle_wins_within_a_file_and_a_later_layer_wins_over_both():
    first = '"tire[2].inertia" = 3\ninertia = 2'
    assert [settings_of(first).configure(Tire, j).start_values["inertia"] for j in (1, 2)] == [2, 3]
    assert settings_of(first, "inertia = 4").configure(Tire, 2).start_values["inertia"] == 4


def test_radii_follow_each_other():
    assert settings_of("radius = [0.4, 0.6]").configure(Vehicle).start_values == {"wheel_radius": 0.5}
    assert settings_of("wheel_radius = 0.4").configure(Tire).start_values == {"radius": 0.4}


def test_a_tires_input_reaches_every_wheel_of_car():
    values = settings_of('road_friction = 0.3\n"road_friction_left[2]" = 0.1').configure(Car).start_values
    assert [values[f"road_friction_{side}[{j}]"] for j in (1, 2) for side in ("left", "right")] == [0.3, 0.3, 0.1, 0.3]


def test_tire_files_lie_beside_the_vehicle_file(tmp_path):
    (tmp_path / "rear.toml").write_text("[tire]\ninertia = 2\nradius = 0.4")
    (tmp_path / "van.toml").write_text('[[tire]]\nfile = "repeat"\n[[tire]]\nfile = "rear.toml"\nradius = 0.5')
    settings = Settings()
    settings.add_vehicle(tmp_path / "van.toml")
    assert [settings.values[key] for key in ("tire[1].inertia", "tire[2].inertia", "tire[2].radius")] == [0.75, 2, 0.5]


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / "van.toml").write_bytes('# größer\r\nmass = "2 t"\r\n'.encode("utf-8-sig"))
    settings = Settings()
    settings.add_vehicle(tmp_path / "van.toml")
    assert settings.values == {"mass": 2000}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "empty"),
        ("mass = 1".encode("utf-16"), "save the file as UTF-8"),
        (b"mass = 1\nradius = 0,3", "line 2"),
        (b"#" * (LARGEST_FILE + 1), "at most 1,000,000 bytes"),
    ],
    ids=["empty", "utf-16", "decimal comma", "too large"],
)
def test_unreadable_files_are_named(tmp_path, content, message):
    (tmp_path / "van.toml").write_bytes(content)
    with pytest.raises(ModelError, match=rf"van\.toml: .*{message}"):
        Settings().add_vehicle(tmp_path / "van.toml")


@pytest.mark.parametrize("preset", presets("vehicle"))
def test_presets_stand_on_their_wheels(preset):
    settings = Settings()
    settings.add_vehicle(preset)
    body = settings.configure(Vehicle)()
    body.verify()
    assert sum(body.Fz_axle) == pytest.approx(settings.values["mass"] * 9.81)
    assert min(body.Fz_axle) > 0.2 * sum(body.Fz_axle)
