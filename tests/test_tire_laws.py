"""The laws without a .tir file, from Python: the adhesion ellipse, simplified Fiala and measured tables."""

import numpy as np
import pytest
from pytest import approx

import textbook
from tirefmu import ModelError, read_tire
from tirefmu.files.tir import default_tire

magic_formula = np.vectorize(textbook.magic_formula)
SWEEP = np.linspace(-1, 1, 81)
PEAK_X, PEAK_Y = 4716.7, 4102.0  # N, at 4.5 kN


@pytest.fixture
def tire_of(tmp_path):
    def read(toml, **tables):
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text)
        (tmp_path / "tire.toml").write_text(toml)
        return read_tire(tmp_path / "tire.toml")

    return read


def curves_of_1987(z, percent, degrees):
    Dx, Dy = -21.3 * z**2 + 1144 * z, -22.1 * z**2 + 1011 * z
    Bx = (49.6 * z**2 + 226 * z) * np.exp(-0.069 * z) / (1.65 * Dx)
    By = 1078 * np.sin(1.82 * np.arctan(0.208 * z)) / (1.3 * Dy)
    Ex, Ey = -0.006 * z**2 + 0.056 * z + 0.486, -0.354 * z + 0.707
    return magic_formula(percent, Bx, 1.65, Dx, Ex), -magic_formula(degrees, By, 1.3, Dy, Ey)


def test_ellipse_has_the_pure_curves_on_its_axes():
    tire, fine = read_tire("ellipse"), np.linspace(0, 0.3, 6001)
    for z in (1.0, 4.5, 7.5):
        Fx, Fy = curves_of_1987(z, 100 * SWEEP, np.degrees(SWEEP))
        assert tire.forces(1000 * z, slip=SWEEP).Fx == approx(Fx, abs=1e-5)
        assert tire.forces(1000 * z, slip_angle=SWEEP).Fy == approx(Fy, abs=1e-5)
    braking, cornering = -tire.forces(4500, slip=-fine).Fx, -tire.forces(4500, slip_angle=fine).Fy
    assert (100 * fine[braking.argmax()], np.degrees(fine[cornering.argmax()])) == approx((10.04, 9.64), abs=0.01)
    assert (braking.max(), cornering.max()) == approx((PEAK_X, PEAK_Y), abs=0.05)


def test_similarity_keeps_stiffness_stays_inside_and_opposes_sliding():
    tire = read_tire("ellipse")
    small = tire.forces(4500, 1e-5, 1e-5)
    assert (small.Fx, small.Fy) == approx(np.array(curves_of_1987(4.5, 1e-3, np.degrees(1e-5))), rel=1e-6)
    friction = np.array([0.1, 0.4, 1.0, 1.3])[:, None, None]
    forces = tire.forces(4500, SWEEP**3, 1.5 * SWEEP[:, None] ** 3, road_friction=friction)
    used = np.hypot(forces.Fx / PEAK_X, forces.Fy / PEAK_Y) / friction
    assert used.max() < 1 + 2e-5 and used.max(axis=(1, 2)) == approx(1, abs=0.01)
    assert np.all(np.diff(tire.forces(4500, -0.2, 0.2, road_friction=friction.ravel())[:2]) < 0)
    locked = tire.forces(4500, -1, SWEEP)
    assert np.arctan2(-locked.Fy, -locked.Fx) == approx(SWEEP, abs=1e-9)


def test_weighted_combination_of_constant_curves(tire_of):
    tire = tire_of('law = "ellipse"\ncombination = "weighted"\nparameterization = "constant"\nlateral_D = 0.9')
    forces, s = tire.forces(3000, 0.05, SWEEP), np.hypot(0.05, np.tan(SWEEP))
    assert forces.Fx == approx(3000 * magic_formula(0.05, 10, 1.9, 1, 0.97) * 0.05 / s)
    assert forces.Fy == approx(-3000 * magic_formula(SWEEP, 10, 1.3, 0.9, -1) * np.abs(np.tan(SWEEP)) / s)


def test_fiala():
    tire = read_tire("fiala")
    forces, s = tire.forces(3000, 0.02, SWEEP, road_friction=0.5), np.hypot(0.02, np.tan(SWEEP))
    assert forces.Fx == approx(0.425 * 3000 * 0.02 / s) and forces.Fy == approx(-0.425 * 3000 * np.tan(SWEEP) / s)
    assert not np.any(forces[2:5])
    Fx = tire.forces(3000, np.linspace(0, 0.012, 1201)).Fx
    assert (Fx[0], Fx[1000]) == approx((0, 2550)) and np.abs(np.diff(Fx, 2)).max() < 0.01


TABLE = 'law = "table"\nlongitudinal = "x.csv"\nlateral = "y.csv"\n'
X = "Fz [N],slip,Fx [N]\n4000,0,0\n4000,0.1,4000\n4000,1,3000\n"
Y = "Fz [kN];alpha [deg];Fy [kN]\n4;0;0\n4;8;3,5\n4;30;3,2\n"


def test_dense_tables_give_back_the_tire_that_they_sample(tire_of):
    source, loads = default_tire(), [2000, 3500, 5000, 6500]
    x = [f"{z},{k},{source.forces(z, k).Fx}" for z in loads for k in np.linspace(-1, 1, 201)]
    y = [
        f"{z},{a},{forces.Fy},{forces.Mz}"
        for z in loads
        for a in np.linspace(0.6, -0.6, 81)
        for forces in [source.forces(z, 0, a)]
    ]
    tire = tire_of(
        TABLE, x="\n".join(["Fz [N],slip,Fx [N]", *x]), y="\n".join(["Fz [N],slip_angle [rad],Fy [N],Mz [Nm]", *y])
    )
    assert "41 of the 201 points" in tire.notes[0]
    between, sweep = np.array([[2700], [4200], [6000]]), np.linspace(-0.55, 0.55, 173)
    for name, slips in (("Fx", (sweep, 0)), ("Fy", (0, sweep)), ("Mz", (0, sweep))):
        ours, true = (getattr(each.forces(between, *slips), name) for each in (tire, source))
        assert ours == approx(true, abs=0.01 * np.abs(true).max())


def test_a_sparse_table_is_mirrored_turned_to_iso_and_never_overshoots(tire_of):
    tire = tire_of(TABLE, x=X, y=Y)
    assert "Fy has the other sign" in tire.notes[0]
    assert tire.forces([4000, 4000, 8000, 0], [0.1, -1.4, 1, 1]).Fx == approx([4000, -3000, 6000, 0])
    assert tire.forces(4000, 0.05, road_friction=0.5).Fx == approx(2000)
    assert tire.forces(4000, 0, np.radians([8, -30])).Fy == approx([-3500, 3200])
    forces = tire.forces(4000, SWEEP, SWEEP[:, None])
    assert np.hypot(forces.Fx / 4000, forces.Fy / 3500).max() == approx(1) and not forces.Mz.any()


@pytest.mark.parametrize(
    ("toml", "x", "message"),
    [
        ('law = "brush"', X, "law = 'brush' must be"),
        ('law = "fiala"\npeak_force = 4000', X, "peak_force has no effect"),
        ('law = "table"', X, "needs two files"),
        (TABLE.replace("x.csv", "lost.csv"), X, "no file .*lost.csv"),
        (TABLE, X + "4000,0.1,3900", "x.csv, row 5, column 'slip': this load has that point twice"),
        (TABLE, X + "5000,0.1,3900", "row 5.* fewer than 3 points"),
        (TABLE, X + "4000,20,3900", "row 5.* unit"),
        (TABLE, X.replace("\n4000", "\n-4000"), "row 2.* above 0"),
        (TABLE, X + "".join(f"{4001 + n},0,0\n" for n in range(9)), "10 different loads"),
    ],
)
def test_refusals(tire_of, toml, x, message):
    with pytest.raises(ModelError, match=f"tire.toml: .*{message}"):
        tire_of(toml, x=x, y=Y)
