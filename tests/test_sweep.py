"""Sweeps, run for real: results, failures, crashes, kills, changed files and a Dask cluster."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

import tirefmu
from snippets import run_page
from test_cycle import PORTS, Motor
from tirefmu import ModelError, read_sweep, run_cycle, run_sweep
from tirefmu.cli import main
from tirefmu.core.compiler import cache_folder
from tirefmu.export.native import targets_for, write_native_fmu

SAMPLES = 'cycle = "cycle.csv"\nvehicle = "car.toml"\nsamples = {}\n[random]\nmass = {{from = 1000, to = 2000}}\n'


@pytest.fixture
def study(tmp_path):
    """Writes study.toml beside a vehicle and a cycle of 1,000 m at 20 m/s."""
    (tmp_path / "cycle.csv").write_text("time (s),speed (m/s)\n0,20\n50,20\n")
    (tmp_path / "car.toml").write_text('rolling_model = "constant"\nrolling_coefficient = 0.01\ngravity = 10\n')

    def write(text):
        (tmp_path / "study.toml").write_text(text)
        return tmp_path / "study.toml"

    return write


def assert_rolling_energy_is_m_g_f_s(table, coefficient=0.01):
    assert table["energy_rolling_kJ"].to_numpy() == pytest.approx(table["mass"] * 10 * coefficient, rel=2e-3)


def journal(out, run=1):
    path = out / f"run-{run}" / "cases.jsonl"
    return path.read_text().splitlines() if path.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def start():
    """Starts `python -m ...`, and ends it with the test."""
    with ExitStack() as cleanup:

        def end(process):
            with suppress(psutil.NoSuchProcess):
                for member in (*process.children(recursive=True), process):
                    member.kill()
            process.wait()

        def run(*arguments, **options):
            process = psutil.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options)
            cleanup.callback(end, process)
            return process

        yield run


def test_a_grid_with_failures_through_the_command(study, tmp_path, capsys):
    path = study('cycle = "cycle.csv"\nvehicle = "car.toml"\n[grid]\nmass = [1000, "2 t"]\n"axle_x[2]" = [-1.5, 9]')
    out = tmp_path / "study-results"
    assert main(["sweep", str(path)]) == 0
    printed = capsys.readouterr()
    assert "2 of 4 cases failed" in printed.out
    assert "changed no figure" not in printed.out
    assert "4 of 4 done, 2 failed" in printed.err
    table = pd.read_csv(out / "sweep.csv")
    assert table["case"].tolist() == [1, 2, 3, 4]
    assert table["error"].str.contains("axle_x", na=False).tolist() == [False, True, False, True]
    assert_rolling_energy_is_m_g_f_s(table[::2])
    alone = run_cycle(tmp_path / "cycle.csv", [tmp_path / "car.toml", {"mass": 2000, "axle_x[2]": -1.5}]).summary
    assert read_sweep(out)["energy_traction_kJ"][2] == alone["energy_traction_kJ"]
    assert "data:image/png" in (out / "sweep.html").read_text()

    assert run_sweep(path, out).attrs["ran"] == 0
    assert len(run_sweep(path, out, cores=1, retry_failed=True)) == 4
    assert sorted(json.loads(line)["case"] for line in journal(out)[4:]) == [2, 4]


def test_values_without_effect_are_named(study, capsys):
    top = 'cycle = "cycle.csv"\nvehicle = "car.toml"\nset.initial_velocity = 3\n'
    assert main(["sweep", str(study(top + "[grid]\nmass = [1000, 2000]\nair_density = [1, 2]")), "--cores", "1"]) == 0
    printed = capsys.readouterr().out
    assert "These changed no figure: air_density." in printed
    assert "the vehicle's values are not used: initial_velocity." in printed


def test_a_changed_vehicle_gets_a_run_of_its_own_and_the_old_one_stays(study, tmp_path):
    path, out, car = study(SAMPLES.format(2)), tmp_path / "out", tmp_path / "car.toml"
    old, text = run_sweep(path, out, cores=1), car.read_text()
    kept = {file: file.read_bytes() for file in (out / "run-1").iterdir()}
    car.write_text(text.replace("0.01", "0.02"))
    assert_rolling_energy_is_m_g_f_s(run_sweep(path, out, cores=1), 0.02)
    assert_rolling_energy_is_m_g_f_s(pd.read_csv(out / "sweep.csv"), 0.02)
    assert {file: file.read_bytes() for file in (out / "run-1").iterdir()} == kept
    with pytest.raises(ModelError, match=r"choose one of .*run-1, .*run-2"):
        read_sweep(out)

    car.write_text(f"# as it was\n{text}")
    again = run_sweep(path, out)
    assert again.attrs["ran"] == 0
    pd.testing.assert_frame_equal(again, old)


@pytest.mark.parametrize("how", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_it_resumes_after_a_kill_with_nothing_lost_or_run_twice(study, tmp_path, start, how):
    path, out = study(SAMPLES.format(150)), tmp_path / "out"
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    sweep = start("tirefmu", "sweep", path, "--out", out, "--cores", 2, start_new_session=True, preexec_fn=heed_ctrl_c)
    wait_until(lambda: len(journal(out)) >= 5)
    sweep.suspend()
    workers = sweep.children()
    with pytest.raises(ModelError, match="another sweep is writing"):
        run_sweep(path, out)
    os.killpg(sweep.pid, how)
    sweep.resume()
    sweep.wait()
    wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))

    before = journal(out)
    assert len(read_sweep(out)) == len(before) < 150
    with (out / "run-1" / "cases.jsonl").open("a") as cut:
        cut.write('{"case": 150, "val')
    table = run_sweep(path, out, cores=1)
    assert table.attrs["ran"] == 150 - len(before)
    assert journal(out)[: len(before)] == before
    assert len(journal(out)) == 151
    assert table["case"].tolist() == list(range(1, 151))
    assert_rolling_energy_is_m_g_f_s(table)


def test_a_crashed_worker_costs_one_case(study, tmp_path, start):
    (tmp_path / "long.csv").write_text("time (s),speed (m/s)\n0,20\n2000000,20\n")
    path = study('vehicle = "car.toml"\n[grid]\ncycle = ["cycle.csv", "long.csv", "cycle.csv"]\nmass = [1000]')
    sweep, out = start("tirefmu", "sweep", path, "--cores", 1), tmp_path / "study-results"
    wait_until(lambda: journal(out))
    (worker,) = sweep.children()
    spent = worker.cpu_times().user
    wait_until(lambda: worker.cpu_times().user > spent + 0.05)
    worker.kill()
    assert sweep.wait() == 0
    table = read_sweep(out)
    assert table["error"].str.startswith("its process died").tolist() == [False, True, False]
    assert_rolling_energy_is_m_g_f_s(table[::2])


def test_users_names_stay_text(study, tmp_path):
    name = "=<b>$x^.toml"
    (tmp_path / name).write_text("mass = 1000")
    run_sweep(study(f'cycle = "cycle.csv"\n[grid]\nvehicle = ["{name}", "car.toml"]'), tmp_path / "out", cores=1)
    assert pd.read_csv(tmp_path / "out" / "sweep.csv")["vehicle"][0] == f"'{name}"
    assert "<b>" not in (tmp_path / "out" / "sweep.html").read_text()


def test_a_wrong_figure_to_plot_is_named_at_the_first_case(study, tmp_path):
    with pytest.raises(ModelError, match="the nearest is 'distance_m'"):
        run_sweep(study('plot = "distance"\n' + SAMPLES.format(50)), tmp_path / "out", cores=1)
    assert len(journal(tmp_path / "out")) == 1


def write_motor(folder):
    write_native_fmu(Motor, folder / "motor.fmu", targets_for("host"))
    (folder / "motor.toml").write_text(f'fmu = "motor.fmu"\nstep = 0.05\n{PORTS}')


@pytest.mark.slow
def test_performance_over_a_powertrains_parameter(study, tmp_path):
    write_motor(tmp_path)
    top = 'performance = true\nvehicle = "hatchback"\npowertrain = "motor.toml"\n'
    table = run_sweep(study(top + '[grid]\npowertrain.peak = [150, "0.2 kN.m"]'))
    force = table["powertrain.peak"] / 0.307 - 13 * 9.81
    assert table["top_speed_kmh"].to_numpy() / 3.6 == pytest.approx((force / (1.204 * 2.2 * 0.3 / 2)) ** 0.5, rel=2e-3)
    with pytest.raises(ModelError, match="max_power has no effect here, as the powertrain decides it"):
        run_sweep(study(top + "[grid]\nmax_power = [1e4, 1e5]"))


@pytest.mark.slow
def test_hard_points_need_no_compile(tmp_path, monkeypatch):
    monkeypatch.setenv("TIREFMU_CACHE", str(tmp_path))  # other tests compile into the usual one meanwhile
    name, fixed = "suspension[1].tie_rod_outer.z", {"steer": "30 deg"}
    alone = tirefmu.run_manoeuvre("step-steer", ["road_car", {name: -55}], speed="90 km/h", **fixed).summary
    compiled = set(cache_folder().glob("DrivenFullCar*"))
    grid = {"speed": ["90 km/h"], name: [400, -55, -35]}
    table = run_sweep({"manoeuvre": "step-steer", "vehicle": "road_car", "set": fixed, "grid": grid})
    assert set(cache_folder().glob("DrivenFullCar*")) == compiled
    assert "suspension[1]" in table["error"][0]
    gradients = table["understeer_gradient_deg_per_g"]
    assert gradients[1] == pytest.approx(alone["understeer_gradient_deg_per_g"], rel=1e-9)
    assert abs(gradients[2] - gradients[1]) > 0.3


@pytest.mark.slow
def test_a_dask_cluster_that_shares_no_folder(study, tmp_path, tmp_path_factory, start):
    def apart(*arguments):
        home = tmp_path_factory.mktemp("machine")
        variables = {"TIREFMU_CACHE": str(home / "cache"), "TMPDIR": str(home)}
        environment = os.environ | variables | {"PYTHONPATH": str(Path(tirefmu.__file__).parents[1])}
        with (home / "log").open("w") as log:
            local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
            return start("dask", *arguments, *local, cwd=home, env=environment, stderr=log), home

    scheduler, home = apart("scheduler", "--port", 0)
    address = wait_until(lambda: re.search(r"Scheduler at:\s+(\S+)", (home / "log").read_text()))[1]
    write_motor(tmp_path)
    path, out = study('powertrain = "motor.toml"\n' + SAMPLES.format(300)), tmp_path / "study-results"
    command = ("tirefmu", "sweep", path, "--scheduler", address)
    sweep = start(*command, stderr=subprocess.PIPE)
    wait_until(lambda: "Receive client connection" in (home / "log").read_text())

    # The workers join late, and the user's files are gone by then.
    files = {file: file.read_bytes() for file in tmp_path.glob("*.*")}
    for file in files:
        file.unlink()
    workers = [apart("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
    wait_until(lambda: len(journal(out)) > 20 and all(list(home.glob("cache/*/binaries")) for _, home in workers))
    assert not any(list(home.glob("cache/*.so")) for _, home in workers), "no worker compiles"
    workers[0][0].kill()
    reached = len(journal(out))
    wait_until(lambda: len(journal(out)) > reached + 20)
    scheduler.kill()
    assert "was lost" in sweep.communicate()[1]

    for file, content in files.items():
        file.write_bytes(content)
    scheduler, home = apart("scheduler", "--port", 0)
    address = wait_until(lambda: re.search(r"Scheduler at:\s+(\S+)", (home / "log").read_text()))[1]
    apart("worker", address, "--nthreads", 2)
    table = run_sweep(path, out, scheduler=address)
    assert table["case"].tolist() == list(range(1, 301))
    assert len(journal(out)) == 300
    assert_rolling_energy_is_m_g_f_s(table)


@pytest.mark.slow
def test_the_docs_page(tmp_path):
    assert "Wrote weight-results/sweep.csv" in run_page("docs/sweeps.md", tmp_path).printed
