"""The built CorneringTire on a rig and under a mass, and tire files in the longitudinal models."""

from contextlib import ExitStack
from functools import cache

import casadi
import numpy as np
import pytest
from fmpy import read_model_description, simulate_fmu
from fmpy.validation import validate_fmu
from pytest import approx

from snippets import run_page
from tirefmu import Car, CorneringTire, ModelError, Tire, cosimulate, read_tire, write_tir
from tirefmu.cli import main
from tirefmu.core.compiler import host_target
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.export.python import write_python_fmu
from tirefmu.files.parameters import Settings
from tirefmu.files.tir import default_tire
from tirefmu.physics.combined_slip import similarity
from tirefmu.physics.force_laws import constant_curve, on_road
from tirefmu.studies.build import PYTHONFMU_TARGETS
from tirefmu.studies.fmu import Fmu

FORCES = ["hub_force", "lateral_force", "Mx", "My", "Mz", "rolling_radius"]
LAWS = [
    "lopsided",
    "ellipse",
    pytest.param("fiala", marks=pytest.mark.slow),
    pytest.param("table", marks=pytest.mark.slow),
]
LOPSIDED = default_tire().replace(
    PHY1=0.004, PVY1=0.03, PVX1=0.02, QDZ6=0.003, QSX1=0.01, QSX2=0.5, PPX1=-0.5, PPX3=0.2
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    path = tmp_path_factory.mktemp("tires") / "lopsided.tir"
    write_tir(LOPSIDED.replace(PFZ1=0.7, INFLPRES=2e5), path)
    return lambda law: str(path) if law == "lopsided" else law


@pytest.fixture(scope="module")
def built(tmp_path_factory, files):
    @cache
    def build(law, runtime="native", model=CorneringTire):
        if runtime == "python" and host_target() not in PYTHONFMU_TARGETS:
            pytest.skip("pythonfmu has no binary for this machine")
        path, configured = tmp_path_factory.mktemp("fmu") / "tire.fmu", settings_of(tire=files(law)).configure(model)
        if runtime == "python":
            return write_python_fmu(configured, path)
        return write_native_fmu(configured, path, targets_for("host"))

    return build


@pytest.fixture
def unpacked():
    with ExitStack() as cleanup:
        yield cache(lambda path: Fmu(path, cleanup))


def settings_of(**table):
    settings = Settings()
    settings.add(table)
    return settings


def steady(fmu, tire, Fz, slip, angle, camber, v, outputs=FORCES, **values):
    """The outputs after eight seconds on a rig."""
    radius = tire.forces(Fz, slip, velocity=v, pressure=values.get("pressure")).Re
    inputs = {"Fz": Fz, "hub_velocity": v, "drive_speed": (v + slip * abs(v)) / radius, "drive": 2}
    inputs |= {"hub_lateral_velocity": abs(v) * np.tan(angle), "camber": camber} if "camber" in fmu.variables else {}
    instance = fmu.instantiate("tire", inputs | values)
    instance.exit_initialization()
    for second in range(8):
        instance.step(second, 1.0)
    return np.array(instance.reader(outputs)())


def under_a_mass(fmu, steps, pull=(0, 0), velocity=(0, 0), **values):
    """Times and positions of 400 kg on the tire, under a Jacobi master. `pull` is in units of the load."""
    mass, load, v, x, force = 400, 400 * 9.81, np.array(velocity, float), np.zeros(2), np.zeros(2)
    speeds = ["hub_velocity", "hub_lateral_velocity"]
    tire = fmu.instantiate("tire", {"Fz": load, "brake_torque": 3000, **dict(zip(speeds, v, strict=True)), **values})
    tire.exit_initialization()
    write, read = tire.writer(speeds), tire.reader(FORCES[:2])
    rows = [(0.0, *x)]
    while (time := rows[-1][0]) < max(3, 250 * max(steps)):
        h = steps[len(rows) % len(steps)]
        write(v.tolist())
        tire.step(time, h)
        a = (force + load * np.array(pull)) / mass
        x, v, force = x + v * h + a * h**2 / 2, v + a * h, np.array(read())
        rows.append((time + h, *x))
    return np.array(rows)[:, 0], np.array(rows)[:, 1:]


@pytest.mark.parametrize("name", ["mf52", "mf52_scaled", "mf61", "mf61_scaled", "mf62"])
def test_golden_in_steady_rolling(shared_data, built, unpacked, name):
    golden = np.genfromtxt(shared_data / "golden" / f"mfeval_{name}.csv", delimiter=",", names=True)
    path, fmu = shared_data / "tir" / f"mfeval_{name}.tir", unpacked(built("lopsided"))
    tire, values = read_tire(path), settings_of(tire=str(path)).start_values(fmu.names("parameter"))
    values["side"] = values["TYRESIDE"]
    expected = np.array([golden[column] for column in ("Fx", "Fy", "Mx", "My", "Mz", "Re")]).T
    peaks = np.abs(expected).max(axis=0)
    for row, forces in zip(golden[::5], expected[::5], strict=True):
        point = (row[column] for column in ("Fz", "kappa", "alpha", "gamma", "Vx"))
        result = steady(fmu, tire, *point, **values | {"pressure": row["pressure"], "drive_speed": row["omega"]})
        assert (result - forces) / peaks == approx(0, abs=1e-6)


@pytest.mark.parametrize("law", LAWS)
def test_steady_forces_are_those_of_python_forward_and_in_reverse(built, files, unpacked, law, runtime):
    path, tire = built(law, runtime), read_tire(files(law))
    assert validate_fmu(str(path)) == []
    points = np.random.default_rng(1).uniform([500, -0.5, -0.5, -0.1, 8, 0.2], [8000, 0.5, 0.5, 0.1, 40, 1.3], (4, 6))
    for (*point, v, friction), direction in zip(points, (1, -1, 1, -1), strict=True):
        result = steady(unpacked(path), tire, *point, v * direction, road_friction=friction)
        assert result == approx(tire.forces(*point, v * direction, road_friction=friction), rel=1e-7, abs=1e-7)


@pytest.mark.parametrize("law", LAWS)
def test_it_gives_its_lateral_curve_around_the_force(built, files, unpacked, law):
    fmu, tire = unpacked(built(law)), read_tire(files(law))
    ports = ["relaxed_slip_angle", "cornering_stiffness", "lateral_grip"]
    angle, stiffness, grip = steady(fmu, tire, 4000, 0.002, 0.006, 0, 20, ports)
    assert angle == approx(0.006)
    assert stiffness == approx(-np.diff(tire.forces(4000, 0.002, [0.00599, 0.00601]).Fy)[0] / 2e-5, rel=1e-3)
    assert grip == approx(np.ptp(tire.forces(4000, 0, np.linspace(-1, 1, 999)).Fy) / 2, rel=0.02)
    assert steady(fmu, tire, 4000, 0.002, -0.006, 0, 20, ports, side=2) == approx([-angle, stiffness, grip])
    assert steady(fmu, tire, 4000, 0, 0, 0, 0.5, ports)[1] == 0


def test_mirroring_twins_and_a_lifted_wheel(built, files, unpacked):
    fmu, tire = unpacked(built("lopsided")), read_tire(files("lopsided"))
    left = steady(fmu, tire, 4000, 0.03, 0.04, 0.05, 20)
    assert steady(fmu, tire, 4000, 0.03, -0.04, -0.05, 20, side=2) == approx(left * [1, -1, -1, 1, -1, 1])
    assert steady(fmu, tire, 4000, 0.03, 0.04, 0.05, 20, side=2, TYRESIDE=2) == approx(left)
    twins = steady(fmu, tire, 8000, 0.03, 0.04, 0.05, 20, count=2, drive_speed=20 * 1.03 / left[-1])
    assert twins == approx(left * [2, 2, 2, 2, 2, 1])
    assert steady(fmu, tire, -50, 0.03, 0.04, 0.05, 20)[:5] == approx(0)
    assert steady(fmu, tire, 4000, 0, 0, 0.05, 0)[:5] == approx([0, 0, 0.3 * 4000 * (0.01 - 0.5 * 0.05), 0, 0])


def test_rolling_resistance_acts_once(built):
    def free_wheel(**parameters):
        inputs = {"Fz": 4000, "hub_velocity": 20}
        run = cosimulate(built("lopsided"), stop_time=2, inputs=inputs, parameters=parameters)
        return [run[name][-1] for name in ("hub_force", "My", "rolling_radius", "reaction_torque")]

    force, My, radius, torque = free_wheel()
    assert My < -10 and force == approx(My / radius) and torque == approx(0, abs=1e-6)
    assert free_wheel(rolling_model="constant")[:2] == approx([-0.015 * 4000, 0])


@pytest.mark.parametrize(
    ("law", "parameters", "lengths"),
    [
        ("ellipse", {}, (0.1, 0.3)),
        ("lopsided", {"relaxation_length_x": 0.2}, (0.2, 0.3)),
        # At the nominal load, Kx = PKX1 Fz and Ky = PKY1 Fz sin(2 atan(1/PKY2)).
        ("lopsided", {"LONGITUDINAL_STIFFNESS": 4e5, "LATERAL_STIFFNESS": 1e5}, (21.51 * 4000 / 4e5, 16 * 4000 / 1e5)),
        ("lopsided", {"FITTYP": 6, "PTX1": 1.5, "PTY1": 2.0, "PTY2": 2.0}, (0.3 * 1.5, 0.3 * 2.0 * 0.8)),
    ],
)
def test_relaxation_lengths(built, law, parameters, lengths):
    parameters = parameters | {"drive": "speed", "radius_model": "constant", "pressure": 240000}
    inputs = {"Fz": 4000, "hub_velocity": 10, "drive_speed": 10.002 / 0.3, "hub_lateral_velocity": 0.002}
    run = cosimulate(built(law), stop_time=0.8, step=2e-4, inputs=inputs, parameters=parameters)
    for force, length in zip((run["hub_force"], run["lateral_force"]), lengths, strict=True):
        risen = (force - force[0]) / (force[-1] - force[0])
        assert 10 * np.interp(1 - 1 / np.e, risen[:1000], run["time"][:1000] - 1e-4) == approx(length, rel=0.01)
    assert run["slip_angle"] == approx(np.arctan(2e-4))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("steps", [(0.01,), (0.1,), (0.1, 0.001)])
def test_holds_on_a_side_slope_under_a_jacobi_master(built, unpacked, law, steps):
    for pull, brake in (((0, -0.15), 0), ((0.1, 0.11), 3000)):
        time, position = under_a_mass(unpacked(built(law)), steps, pull, brake_torque=brake)
        assert np.abs(position).max() < 20 * max(steps) ** 2
        assert np.ptp(position[time > 0.8 * time[-1]], axis=0).max() < 1e-6


def test_slides_past_the_grip_creeps_if_told_to_and_stops_a_skid(built, unpacked):
    fmu = unpacked(built("ellipse"))
    assert under_a_mass(fmu, (0.01,), (0, 0.15), road_friction=0.14)[1][-1, 1] > 0.5
    assert under_a_mass(fmu, (0.01,), (0, 0.15), road_friction=0.18)[1][-1, 1] < 0.01
    assert under_a_mass(fmu, (0.001,), (0, 0.15), hold_at_standstill=0)[1][-1, 1] > 0.02
    skid = under_a_mass(fmu, (0.01,), velocity=(0, 6))[1][:, 1]
    assert skid[-1] == approx(6**2 / (2 * 9.81 * 0.85), rel=0.05) and skid.max() - skid[-1] < 0.01
    with pytest.raises(ModelError, match="too long for a CorneringTire"):
        under_a_mass(fmu, (0.2,), (0, 0.15))


def test_both_runtimes_and_model_exchange_agree_through_a_reversal(built):
    table = {
        "time": [0, 0.5, 2, 3],
        "hub_velocity": [0, 0, 6, -4],
        "hub_lateral_velocity": [0, 0.002, 0.5, -0.3],
        "axle_torque": [0, 0, 300, -200],
        "camber": [0, 0, 0.05, -0.02],
    }
    native, python = (
        cosimulate(built("lopsided", runtime), stop_time=3, inputs=table) for runtime in ("native", "python")
    )
    for name in FORCES:
        assert native[name] == approx(python[name], abs=1e-9 * np.ptp(native[name]))

    signals = np.rec.fromarrays(np.array(list(table.values()), float), names=list(table))
    options = {"stop_time": 3, "output_interval": 0.001, "input": signals, "relative_tolerance": 1e-7}
    exchange = simulate_fmu(str(built("lopsided")), fmi_type="ModelExchange", **options)
    fine = cosimulate(built("lopsided"), stop_time=3, step=2e-4, inputs=table)
    # Near rest the force follows the inputs at once, and FMPy records it with those of the sample before.
    rolls = np.abs(np.interp(exchange["time"], table["time"], table["hub_velocity"])) > 1.5
    for name in ("lateral_force", "Mz", "wheel_speed"):
        error = (np.interp(exchange["time"], fine["time"], fine[name]) - exchange[name])[rolls]
        assert np.sqrt(np.mean(error**2)) < 0.005 * np.ptp(fine[name])


def test_the_slopes_are_right_at_exactly_zero_slip():
    slips = casadi.SX.sym("slips", 2)
    along, across = (on_road(constant_curve(B, 1.5, 1.0, 0.0), 1.0) for B in (12, -8))
    forces = casadi.vertcat(*similarity(slips[0], slips[1], along, across)[:2])
    slopes = casadi.Function("slopes", [slips], [casadi.jacobian(forces, slips)])([0, 0])
    assert np.array(slopes) == approx(np.diag([18, -12]))


def test_the_files_coefficients_are_the_parameters(built):
    starts = {v.name: v.start for v in read_model_description(built("lopsided")).modelVariables}
    assert [float(starts[name]) for name in ("PHY1", "PKY1", "pressure", "radius")] == [0.004, -20, 2e5, 0.3]
    assert not starts.keys() & {"peak_force", "lateral_B", "parameterization"}


@pytest.mark.parametrize("version", [6, 61])
def test_tire_has_the_files_pure_force_radius_and_resistance(build_fmu, files, unpacked, tmp_path, version):
    write_tir(read_tire(files("lopsided")).replace(FITTYP=version, QSY2=0.004, LFZO=1.2), tmp_path / "it.tir")
    tire, fmu = read_tire(tmp_path / "it.tir"), unpacked(build_fmu("Tire"))
    values = settings_of(tire=str(tmp_path / "it.tir")).start_values(fmu.names("parameter"))
    for Fz, slip, pressure in ((2500, 0.04, 1.7e5), (6000, -0.3, 3e5)):
        true = tire.forces(Fz, slip, velocity=25, pressure=pressure)
        result = steady(fmu, tire, Fz, slip, 0, 0, 25, [FORCES[0], FORCES[-1]], **values | {"pressure": pressure})
        assert result == approx([true.Fx + true.My / 0.3, true.Re], rel=1e-9)


def test_each_axle_has_its_own_law(files):
    settings = settings_of(tire=[files("lopsided"), "fiala"], mass=1000)
    car = settings.configure(Car)()
    assert car["tire[1].PVX1"] == 0.02 and car["tire[2].sliding_friction"] == 0.85
    car.axle_torque = (0, 3000)
    for step in range(30):
        car.do_step(step / 100, 0.01)
    assert car.force_left[1] == approx(0.85 * car.Fz_left[1], rel=0.01)

    settings.add_tire("ellipse")
    assert settings.configure(Tire, 1)().radius_model == 1 and settings.configure(Car)()["tire[2].peak_force"] == 3240.3


def test_a_file_that_cannot_serve_is_refused(built, files, tmp_path):
    with pytest.raises(ModelError, match="another law than the FMU"):
        cosimulate(built("ellipse"), stop_time=1, parameters={"tire": files("lopsided")})
    write_tir(LOPSIDED.replace(PCX1=0, PDX1=0, PKX1=0), tmp_path / "lateral.tir")
    with pytest.raises(ModelError, match=r"lateral\.tir: .* no longitudinal force"):
        settings_of(tire=str(tmp_path / "lateral.tir"))


@pytest.mark.slow
def test_build_with_a_law_for_each_axle(files, tmp_path, capsys):
    (tmp_path / "car.toml").write_text(f"tire = [{{ file = '{files('lopsided')}', radius = 0.36 }}, 'table']")
    main(["build", "--vehicle", str(tmp_path / "car.toml"), "--platform", "host", "--out", str(tmp_path)])
    assert "relaxation_length_x" in capsys.readouterr().out
    for folder in (tmp_path, tmp_path / "python"):
        names = {variable.name for variable in read_model_description(folder / "Car.fmu").modelVariables}
        assert {"tire[1].PDX1", "tire[2].Fx_table[1]"} <= names and "tire[2].PDX1" not in names


@pytest.mark.slow
def test_the_docs_page_runs(tmp_path):
    session = run_page("docs/tires.md", tmp_path)
    assert session.names["grid"].Fy.shape == (3, 101) and (tmp_path / "fmus" / "CorneringTire.fmu").is_file()
