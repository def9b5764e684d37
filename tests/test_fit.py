"""A fit recovers a known tire from noisy measurements, and keeps what they cannot tell."""

import numpy as np
import pytest

from rig_data import consortium_run, errors, measure, scattered, sweeps, write_run
from tirefmu.cli import main
from tirefmu.core.errors import ModelError
from tirefmu.files.tir import default_tire, read_tir, write_tir
from tirefmu.studies.fitting.fit import fit_tire

RACE_TIRE = default_tire().replace(
    FNOMIN=800,
    UNLOADED_RADIUS=0.23,
    NOMPRES=83e3,
    INFLPRES=83e3,
    PDX1=2.6,
    PKX1=55,
    PDY1=2.4,
    PDY2=-0.3,
    PKY1=-50,
    PKY2=1.4,
    PCY1=1.55,
    PEY1=0.3,
    PDY3=9,
    PPY1=-0.4,
    QDZ1=0.15,
    QSX2=1.2,
    QSX3=0.06,
)


def only(data, *outputs):
    return {name: values for name, values in data.items() if name[0] not in "FM" or name in ("Fz", *outputs)}


@pytest.mark.parametrize(
    "name",
    ["mf61", *(pytest.param(n, marks=pytest.mark.slow) for n in ("mf52", "mf52_scaled", "mf61_scaled", "mf62"))],
)
def test_golden_tires_are_recovered_within_one_percent(shared_data, name):
    true = read_tir(shared_data / "tir" / f"mfeval_{name}.tir")
    fit = fit_tire(measure(true, scattered(true, 20_000, seed=1)))
    found = errors(fit.tire, true, scattered(true, 2000, seed=2))
    assert max(found["Fx"][0], found["Fy"][0]) < 0.01
    assert max(found["Mx"][1], found["Mz"][1]) < 0.02


@pytest.mark.slow
def test_the_own_version_recovers_the_moments_too(shared_data):
    true = read_tir(shared_data / "tir" / "mfeval_mf52.tir")
    fit = fit_tire(measure(true, scattered(true, 20_000, seed=1)), version="5.2")
    assert max(worst for worst, _ in errors(fit.tire, true, scattered(true, 2000, seed=2)).values()) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chrono_citybus", "mfeval_fsae_defaults", "mfeval_mf52_scaled"])
def test_rig_programmes_from_a_race_tire_to_a_bus_tire(shared_data, name):
    true = read_tir(shared_data / "tir" / f"{name}.tir")

    def programme(count, seed):
        runs = [sweeps(true, count, seed, kind) for kind in ("cornering", "drive")]
        return {channel: np.concatenate([run[channel] for run in runs]) for channel in runs[0]}

    found = errors(fit_tire(measure(true, programme(10_000, 1))).tire, true, programme(1000, 2))
    assert max(found["Fx"][0], found["Fy"][0]) < 0.01


def test_jitter_identifies_nothing():
    points = sweeps(RACE_TIRE, 3000, 1, "cornering", loads=[1], cambers=[0], pressures=[1])
    fit = fit_tire(only(measure(RACE_TIRE, points), "Fx", "Fy"))
    assert {name for names in fit.fitted.values() for name in names} == {
        *("PDY1", "PKY1", "PCY1", "PEY1", "PEY3", "PHY1", "PVY1")
    }
    assert errors(fit.tire, RACE_TIRE, points)["Fy"][0] < 0.01


def test_a_base_keeps_its_version_and_all_that_is_not_fitted():
    base = default_tire().replace(FITTYP=6, FE_METHOD=1, PKY6=0, FNOMIN=900, PDY1=-1, PDY2=0.1, PDX3=2, LMUY=0.9)
    points = sweeps(RACE_TIRE, 2000, 1, "cornering", cambers=[0], pressures=[1])
    fit = fit_tire(only(measure(RACE_TIRE, points), "Fy"), base)
    changed = {name for name, value in base.coefficients.items() if fit.tire.coefficients[name] != value}
    assert changed == set(fit.fitted["pure Fy"])
    assert {"PDY3", "PHY3"} <= set(fit.kept["pure Fy"])
    assert errors(fit.tire, RACE_TIRE, points)["Fy"][0] < 0.015


def test_combined_slip_replaces_the_ellipse_of_a_base():
    points = sweeps(RACE_TIRE, 1500, 1, "drive", cambers=[0], pressures=[1])
    fit = fit_tire(only(measure(RACE_TIRE, points, noise=0.005), "Fx"), RACE_TIRE.replace(FE_METHOD=1, RBX1=0, RCX1=0))
    assert "FE_METHOD" in fit.notes[0]
    assert errors(fit.tire, RACE_TIRE, points)["Fx"][0] < 0.005


def test_braking_alone_leaves_the_difference_to_driving_open():
    points = sweeps(RACE_TIRE, 2000, 1, "drive", cambers=[0], pressures=[1])
    points |= {"slip": -np.abs(points["slip"]) - 0.01, "slip_angle": 0 * points["slip"]}
    fit = fit_tire(only(measure(RACE_TIRE, points), "Fx"))
    assert "PEX4" in fit.kept["pure Fx"]
    assert errors(fit.tire, RACE_TIRE, points)["Fx"][1] < 0.003


def test_data_without_a_sweep_is_refused():
    points = scattered(RACE_TIRE, 100, 1) | {"slip": np.zeros(100), "slip_angle": np.full(100, 0.1)}
    with pytest.raises(ModelError, match="sweeps neither"):
        fit_tire(measure(RACE_TIRE, points))


def test_the_command_fits_consortium_runs(tmp_path, capsys):
    runs = []
    for kind, name in (("cornering", "&b;corner.dat"), ("drive", "drive.mat")):
        data = measure(RACE_TIRE, sweeps(RACE_TIRE, 3000, 1, kind), noise=0.01)
        data["Fy"][:500] *= 0.5  # cold
        runs.append(str(write_run(tmp_path / name, consortium_run(data, kind == "drive"))))
    out = tmp_path / "new" / "race.tir"
    assert main(["tire", "fit", *runs, "--where", "ET >= 5", "--out", str(out)]) == 0

    fitted = read_tir(out)
    cornering, drive = (errors(fitted, RACE_TIRE, sweeps(RACE_TIRE, 500, 2, kind)) for kind in ("cornering", "drive"))
    assert max(drive["Fx"][0], drive["Fy"][0], cornering["Fy"][0], cornering["Mz"][0], cornering["Mx"][0]) < 0.015
    assert (fitted.coefficients["UNLOADED_RADIUS"], fitted.coefficients["VERTICAL_STIFFNESS"]) == (0.23, 1e5)
    assert "2,500 of 3,000 rows, SAE axes" in capsys.readouterr().out
    page = out.with_suffix(".html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 4
    assert "&amp;b;corner.dat" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "rig.csv"], "must end in .tir"),
        (["--base", "fitted.tir"], "would overwrite an input"),
        (["--where", "Fz < 0"], "no rows to fit"),
        (["--unit", "deg"], "CHANNEL=VALUE"),
        (["--column", "weight=Fz"], "not a channel"),
        (["--radius", "-1"], "--radius"),
    ],
)
def test_a_failed_fit_leaves_the_old_file(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rig.csv").write_text("Fz,alpha,Fy\n4000,0.1,-3000\n")
    write_tir(RACE_TIRE, "fitted.tir")
    assert main(["tire", "fit", "rig.csv", *flags]) == 1
    assert message in capsys.readouterr().err
    assert read_tir("fitted.tir") == RACE_TIRE
