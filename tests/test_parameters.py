"""The rules of docs/parameters.md. Users' stored files depend on each of them."""

import re
import tomllib

import pytest

from tirefmu import Car, Tire, Vehicle, write_tir
from tirefmu.core.errors import ModelError
from tirefmu.files.parameters import Settings
from tirefmu.files.presets import presets
from tirefmu.files.tir import default_tire
from tirefmu.files.toml_files import LARGEST_FILE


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
        ('stiffness = "350 lb/in"', "a pound of force is lbf"),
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


@pytest.fixture
def tires(tmp_path):
    """measured.tir has rolling terms. bare.tir has none, and zeros.tir has them as fitting tools leave them."""
    write_tir(default_tire().replace(QSY1=0.02), tmp_path / "measured.tir")
    write_tir(default_tire().replace(**{f"QSY{n}": 0 for n in range(1, 9)}), tmp_path / "zeros.tir")
    (tmp_path / "bare.tir").write_text(re.sub(r"QSY.*", "", (tmp_path / "zeros.tir").read_text()))
    return tmp_path


CONSTANT = 'rolling_model = "constant"\nrolling_coefficient = 0.01'
FORMULA = 'rolling_model = "magic_formula"\nQSY1 = 0.03\nQSY3 = 0\nQSY4 = 0\nQSY7 = 1\nQSY8 = 0'


@pytest.mark.parametrize(
    ("layers", "coefficients"),
    [
        ([CONSTANT, 'tire = "bare.tir"'], [0.01, 0.01]),
        ([CONSTANT, 'tire = "zeros.tir"'], [0.01, 0.01]),
        ([FORMULA, 'tire = "bare.tir"'], [0.03, 0.03]),
        (['tire = "bare.tir"'], [0, 0]),
        ([CONSTANT, 'tire = "measured.tir"', 'tire = "bare.tir"'], [0.01, 0.01]),
        ([CONSTANT, 'tire = "measured.tir"', 'tire = "fiala"'], [0.01, 0.01]),
        ([f'{CONSTANT}\ntire = "measured.tir"', 'tire = "bare.tir"'], [0.01, 0.01]),
        ([CONSTANT, 'tire = ["measured.tir", "bare.tir"]', "QSY3 = 0\nQSY4 = 0\nQSY7 = 1\nQSY8 = 0"], [0.02, 0]),
        ([CONSTANT, 'tire = ["bare.tir", "bare.tir"]'], [0.01, 0.01]),
        ([CONSTANT, 'tire = "bare.tir"', 'rolling_model = "none"'], [0, 0]),
        ([CONSTANT, 'tire = "bare.tir"', "QSY1 = 0.04"], [0.04, 0.04]),
        ([CONSTANT, 'tire = "bare.tir"', '"tire[2].QSY1" = 0.04'], [0.01, 0.04]),
        (['[tire]\nfile = "bare.tir"\nQSY1 = 0.04'], [0.04, 0.04]),
    ],
)
def test_a_tire_that_says_nothing_of_rolling_resistance_leaves_the_vehicles(tires, layers, coefficients):
    settings = Settings()
    for layer in layers:
        settings.add(tomllib.loads(layer), tires)
    wheels = [settings.configure(Tire, axle)() for axle in (1, 2)]
    assert [wheel.resistance(10.0, 0.0) / wheel.Fz for wheel in wheels] == pytest.approx(coefficients)


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({"suspension[1].lower_arm_front.x": -400}, "lower_arm_front lies behind lower_arm_rear"),
        ({"suspension[2].link_3_inner.y": 900}, "link_3_inner lies farther out than link_3_outer"),
        ({"suspension[2].spring_rate": 62}, 'write "62 N/mm"'),
    ],
)
def test_a_doubtful_suspension_is_noted(change, doubt):
    settings = Settings()
    settings.add_vehicle("road_car")
    assert settings.notes == []
    settings.add(change)
    assert [doubt in note for note in settings.notes] == [True]


def test_a_default_track_beside_hard_points_is_noted():
    front = '"suspension[1].wheel_centre" = [0, 0.7, 0]'
    assert settings_of(front).notes == ['suspension[2]: its track is the default, 1.9 m: give "track[2]".']
    assert settings_of(front, "track_width = 1.4").notes == []


def test_the_law_of_a_tire_file(tmp_path):
    settings, path = Settings(), tmp_path / "tire.toml"
    path.write_text('law = "Fiala"')
    settings.add_tire(path)
    assert settings.law().mixin.__name__ == "FialaLaw"
    path.write_text('longitudinal = "x.csv"\nlateral = "y.csv"')
    with pytest.raises(ModelError, match='need the line law = "table"'):
        settings.add_tire(path)
    path.write_text('law = "table"\n' + path.read_text())
    (tmp_path / "x.csv").write_text("Fz [N],slip,Fx [N]\n1,0,0\n1,0.1,1\n1,0.2,1\n")
    (tmp_path / "y.csv").write_text("Fz [N],SA [rad],Fy [N],aligning\n1,0,0,0\n1,0.1,-1,1\n1,0.2,-1,0\n")
    settings.add_tire(path)
    assert settings.notes == ["tire.toml: y.csv: only Fz, slip_angle, Fy, Mz are read, and not 'aligning'."]
