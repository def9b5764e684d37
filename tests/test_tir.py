"""Reading and writing .tir files, and the Magic Formula's forces from Python."""

import math
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import plain_magic_formula
from tirefmu import ModelError, read_tire, write_tir
from tirefmu.core import pointwise
from tirefmu.files import tir_keys
from tirefmu.files.tir import default_tire

GOLDEN = ["mf52", "mf52_scaled", "mf61", "mf61_scaled", "mf62"]
SMALLEST = """\
[MODEL]
FITTYP = 61
[VERTICAL]
FNOMIN = 4000
[LONGITUDINAL_COEFFICIENTS]
PCX1 = 1.6
PDX1 = 1.2
PKX1 = 20
[LATERAL_COEFFICIENTS]
PCY1 = 1.3
PDY1 = 0.9
PKY1 = -18
PKY2 = 2
"""
PAC2002 = SMALLEST.replace("FITTYP = 61", "PROPERTY_FILE_FORMAT = 'PAC2002'")
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tir") / "some.tir"

    def read(text):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_tire(path)

    return read


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("tir") / "written.tir"

    def written(tire):
        write_tir(tire, path)
        return path.read_text(encoding="utf-8")

    return written


@pytest.fixture(params=["numpy", "compiled"])
def evaluator(request, monkeypatch):
    monkeypatch.setattr(pointwise, "BLOCKS_BEFORE_COMPILING", math.inf if request.param == "numpy" else 0)


def with_every_term(seed):
    """A tire in which no coefficient is neutral."""
    tire, random = default_tire(), np.random.default_rng(seed)
    names = tir_keys.UNITS.keys() - tir_keys.ONLY_5 - {"FITTYP", "FE_METHOD", "TYRESIDE"}
    moved = {name: (tire.coefficients[name] or 0.02) * random.uniform(0.8, 1.2) for name in sorted(names)}
    return tire.replace(**moved, ALPMAX=0.3, FZMAX=9000, WIDTH=0.205, PRESMAX=3e5)


@pytest.mark.parametrize("name", GOLDEN)
def test_golden(shared_data, name, evaluator):
    golden = np.genfromtxt(shared_data / "golden" / f"mfeval_{name}.csv", delimiter=",", names=True)
    tire = read_tire(shared_data / "tir" / f"mfeval_{name}.tir")
    forces = tire.forces(*(golden[column] for column in ("Fz", "kappa", "alpha", "gamma", "Vx", "pressure")))
    for column, values in forces._asdict().items():
        assert values == approx(golden[column], abs=1e-6 * np.abs(golden[column]).max())


def test_every_term_against_a_plain_transcription(evaluator):
    tire = with_every_term(1).replace(Q_V1=5e-4)  # the transcription solves for Re slowly
    points = np.random.default_rng(2).uniform([500, -1, -1, -0.1, 1, 1.5e5], [9000, 1, 1, 0.1, 50, 3e5], (300, 6)).T
    assert np.array(tire.forces(*points)) == approx(np.array(plain_magic_formula.forces(tire.coefficients, *points)))


def test_public_files(shared_data, read, written):
    paths = sorted((shared_data / "tir").glob("*.tir"))
    assert len(paths) >= 14
    for path in paths:
        if path.stem == "zero_template":
            with pytest.raises(ModelError, match=r"zero_template.tir: line 135: PDY1 .* unfilled template"):
                read_tire(path)
            continue
        tire, sweep = read_tire(path), np.linspace(-0.5, 0.5, 101)
        load = tire.nominal_load
        Fx, Fy = tire.forces(load, slip=sweep).Fx / load, tire.forces(load, slip_angle=sweep).Fy / load
        assert 0.5 < Fy[:50].max() < 3.1 and 0.5 < -Fy[50:].min() < 3.1, path
        if path.stem == "mfeval_unstable":
            assert not Fx.any() and "no longitudinal force" in tire.notes[0]
        else:
            assert 0.5 < Fx[50:].max() < 3.1 and 0.5 < -Fx[:50].min() < 3.1, path
        assert np.abs(tire.forces(1e-4, 0.1, 0.1, 0.05)[:5]).max() < 1e-2 or tire.coefficients["QSY7"] == 0
        assert read(written(tire)) == tire


def test_arguments_broadcast_and_default_to_the_files():
    tire = with_every_term(3)
    grid = tire.forces(Fz=[[3000], [5000]], slip=[0.0, 0.1, 0.2], slip_angle=0.05)
    c = tire.coefficients
    assert [x[1, 2] for x in grid] == approx(tire.forces(5000, 0.2, 0.05, 0, c["LONGVL"], c["INFLPRES"], 1), rel=1e-12)
    assert tire.forces([], 0, 0).Fx.shape == (0,)
    assert np.isnan(tire.forces([np.nan, 4000], 0.1, 0.1).Fx).tolist() == [True, False]
    for arguments, message in (
        ({"slip": [1, 2], "camber": [1, 2, 3]}, r"slip \(2,\), camber \(3,\)"),
        ({"pressure": [2e5, 0]}, "pressure = 0 must be"),
        ({"road_friction": -1}, "road_friction = -1 must be"),
        ({"slip": "much"}, "slip must be a number"),
    ):
        with pytest.raises(ModelError, match=message):
            tire.forces(4000, **arguments)


def test_a_large_grid_takes_little_more_memory_than_its_result():
    tire, slips = default_tire(), np.linspace(-1, 1, 700)
    tracemalloc.start()
    grid = tire.forces(4000, slips, slips[:, None])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * 6 * grid.Fx.nbytes
    assert np.array(grid)[:, 611] == approx(np.array(tire.forces(4000, slips, slips[611])))


def test_limits_of_load_friction_and_speed(evaluator):
    tire = with_every_term(4)
    assert np.array(tire.forces([0, -100], 0.1, 0.1, 0.05))[:5] == approx(0, abs=1e-12)
    assert tire.forces(4000, 0.1, 0.1, road_friction=0)[:2] == approx((0, 0))
    scaled = tire.replace(**{name: 0.4 * tire.coefficients[name] for name in ("LMUX", "LMUY")})
    assert tire.forces(4000, 0.1, 0.1, 0.05, road_friction=0.4) == approx(scaled.forces(4000, 0.1, 0.1, 0.05))
    forward, backward = (default_tire().forces(4000, 0, 0.05, velocity=v) for v in (10, -10))
    assert (backward.Fy, backward.My, backward.Mz) == approx((forward.Fy, -forward.My, -forward.Mz))


def test_as_people_save_them(read, written):
    tire = with_every_term(5)
    clean = written(tire)
    for text in (
        clean.lower(),
        "\ufeff" + clean.replace("\n", "\r\n"),
        clean.replace("\n", "\r"),
        clean.replace("$", "$ Größe = 5 °").encode("latin-1"),
        clean.replace("$", "! 轮胎").replace(" = ", "\t=\t"),
        clean + "[MODEL]\nFITTYP = 61\nUSE_MODE =\n[INERTIA]\nMASS = kg\n[SHAPE]\n{radial width}\n1.0 0.0\n 0.9 1",
        re.sub(r"(FNOMIN +=) (\S+)", r"\1 '\2D0'", clean),
    ):
        assert read(text) == tire


@pytest.mark.parametrize(("unit", "pascals"), [(None, 1e6), (None, 1), ("bar", 1e5)])
def test_millimetres_and_degrees(read, written, unit, pascals):
    tire = with_every_term(6)
    scales = {"m": 1e3, "m/s": 1e3, "N/m": 1e-3, "rad": 180 / math.pi, "Pa": 1 / pascals}
    values, units = tire.coefficients | tire.details, tir_keys.UNITS | tir_keys.DETAILS
    text = written(tire.replace(**{name: x * scales.get(units[name], 1) for name, x in values.items()}))
    text = text.replace("'meter'", "'mm'").replace("'radians'", "'degrees'" + (f"\nPRESSURE = {unit}" if unit else ""))
    assert read(text).coefficients | read(text).details == approx(values, rel=1e-14)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PDX1 = 1.2", "PDX1 = 1,2", "line 7: PDX1 = '1,2' .* decimal point"),
        ("PDX1 = 1.2", "PDX1 = nan", "line 7: PDX1 .* finite"),
        ("PDX1 = 1.2", "PDX1 = 1e999", "line 7: PDX1 .* finite"),
        ("PDX1 = 1.2", "PDX1 1.2", "line 7: PDX1 must be written as"),
        ("PKX1 = 20", "PKX1 = 20\nPDX1 = 1.3", "line 9: PDX1 = '1.3' contradicts line 7"),
        ("PKY2 = 2", "PKY2 =", "PKY2 is missing"),
        ("4000", "-4000", "line 4: FNOMIN .* above 0"),
        ("FITTYP = 61", "FITTYP = 70", "line 2: FITTYP = '70' is another version"),
        ("FITTYP = 61", "PROPERTY_FILE_FORMAT = 'FTIRE'", "line 2: .* another tire model"),
        ("PKY2 = 2", "PKY2 = 2\nPCY2 = 0.8", "line 14: PCY2 .* motorcycle"),
        ("[MODEL]", "[UNITS]\nLENGTH = 'cubit'\n[MODEL]", "line 2: LENGTH"),
        ("[MODEL]", "[MODEL]\nTYRESIDE = 'front'", "line 2: TYRESIDE .* LEFT or RIGHT"),
        ("[MODEL]", "\0", "binary"),
        pytest.param("[MODEL]", " " * 10_000_000, "at most 10,000,000 bytes", id="too large"),
        pytest.param("[MODEL]", "1 2\n" * 100_000, "at most 100,000 lines", id="too long"),
    ],
)
def test_refusals(read, old, new, message):
    with pytest.raises(ModelError, match=f"some.tir: .*{message}"):
        read(SMALLEST.replace(old, new))


def test_nothing_is_dropped_or_guessed_in_silence(read, written):
    tire = read(SMALLEST.replace("61", "52") + "PKY4 = 1.5\nPYD2 = -0.1\nPPY1 = 0.5\nLMUV = 0\nLCZ = 1")
    notes = " ".join(tire.notes)
    assert tire.description == "Magic Formula 5.2"
    for part in ("FITTYP = 52", "PKY4 (line 14)", "PYD2 (line 15)", "PPY1 (line 16)", "UNLOADED_RADIUS = 0.3", "PDY2"):
        assert part in notes
    assert "relaxation_length_y" in notes and "LMUV" not in notes and "LCZ" not in notes
    assert tire.forces(4000, 0, 0.05, pressure=1e5).Fy == approx(read(PAC2002).forces(4000, 0, 0.05).Fy)
    assert "PYD2" in written(tire) and "UNLOADED_RADIUS" not in written(tire)


def test_a_load_at_which_the_force_turns_round_is_noted(read):
    tire = read(SMALLEST + "PKX2 = -40")
    assert "slip stiffness falls to 0 at a load of 6000 N" in " ".join(tire.notes)
    assert np.sign(tire.forces([5900, 6100], 0.01).Fx).tolist() == [1, -1]


def test_ranges_do_not_clamp(read):
    ranged = read(SMALLEST + "KPUMAX = 0\nCAMMIN = 0\nFZMIN = 2000\nPVY3 = -0.3")
    point = (500, 0.1, 0.0, -0.05)
    assert ranged.forces(*point) == approx(read(SMALLEST + "PVY3 = -0.3").forces(*point))


def test_pac2002_scales_camber_and_has_its_own_pressure(read, written):
    cambered = PAC2002 + "PDX3 = 5\nPVY3 = -0.3\nQDZ8 = -0.2\n"
    halved = read(cambered + "LGAX = 0.5\nLGAY = 0.5\nLGAZ = 0.5")
    assert halved.forces(4000, 0.1, 0.05, 0.08) == approx(read(cambered).forces(4000, 0.1, 0.05, 0.04))
    soft = read(PAC2002 + "PPX3 = 0.5\n[TIRE_CONDITIONS]\nIP = 160000\nIP_NOM = 200000")
    assert soft.forces(4000, np.linspace(0, 1, 2000)).Fx.max() == approx(4000 * 1.2 * 0.9, rel=1e-5)
    assert read(written(soft)) == soft


@pytest.mark.parametrize("keys", ["", "RBX1 = 10\nRCX1 = 1\nRBY1 = 10\nRCY1 = 1\nFE_METHOD = 'YES'"])
def test_without_r_coefficients_the_slips_combine_on_an_ellipse(read, keys):
    tire, sweep = read(PAC2002 + keys), np.linspace(-1, 1, 101)
    forces = tire.forces(4000, sweep, sweep[:, None])
    assert np.hypot(forces.Fx / 1.2, forces.Fy / 0.9).max() == approx(4000, rel=1e-3)
    pure = plain_magic_formula.forces(read(PAC2002).coefficients, 4000, sweep, sweep, 0, 10, 2e5)
    assert forces.Fx[50] == approx(pure[0], abs=1e-4) and forces.Fy[:, 50] == approx(pure[1], abs=1e-4)


def test_a_failed_write_leaves_the_file(tmp_path):
    path = tmp_path / "mine.tir"
    path.write_text("mine")
    for tire, message in ((default_tire().replace(PDY1=math.nan), "PDY1 = nan"), (read_tire("fiala"), "Fiala")):
        with pytest.raises(ModelError, match=message):
            write_tir(tire, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


_FREE_KEYS = sorted(name for name in tir_keys.UNITS if re.fullmatch(r"[PQ][EHV][XYZ][12]|SSZ\d", name))


@SEEDED
@given(st.dictionaries(st.sampled_from(_FREE_KEYS), st.floats(allow_nan=False, allow_infinity=False)))
def test_what_is_written_reads_back(read, written, values):
    tire = default_tire().replace(**values)
    assert read(written(tire)) == tire


_KEYS = [*tir_keys.UNITS, *tir_keys.PAC2002_NAMES, *tir_keys.DETAILS, "LENGTH", "PROPERTY_FILE_FORMAT", "[UNITS]\nTIME"]
_VALUES = st.sampled_from(["0", "-1", "1e308", "1e-320", "6", "'mm'", "YES", ""]) | st.text(max_size=6)
LINES = st.builds("{} = {}".format, st.sampled_from(_KEYS), _VALUES) | st.text(max_size=20)
EDITS = st.lists(st.tuples(st.integers(0, 14), st.integers(0, 1), LINES), max_size=4)


@SEEDED
@given(st.sampled_from([SMALLEST, PAC2002]), EDITS)
def test_a_damaged_file_is_refused_or_survives_a_round_trip(read, written, text, edits):
    lines = text.splitlines()
    for place, replaced, line in edits:
        lines[place : place + replaced] = [line]
    try:
        tire = read("\n".join(lines))
    except ModelError as error:
        assert "some.tir: " in str(error)
    else:
        assert np.shape(tire.forces(4000, [0.1, 0.0], 0.1)) == (6, 2)
        assert read(written(tire)) == tire
