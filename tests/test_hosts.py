"""One scenario in every host, against FMPy, a point mass, and the table in docs/hosts.md."""

from functools import partial

import pytest

from hosts import runs
from hosts.modelica import Workspace
from hosts.point_mass import point_mass
from snippets import table_rows
from tirefmu import Car
from tirefmu.export.native import write_native_fmu

FMPY, PYFMI, LIBCOSIM = "FMPy 0.3.32", "PyFMI 2.21", "libcosimpy 0.0.6"
OMSIMULATOR = "OMSimulator of OpenModelica 1.27.1"
MATRIX = {
    (FMPY, "native, CS"): runs.in_fmpy,
    (FMPY, "native, ME"): partial(runs.in_fmpy, kind="ModelExchange"),
    (OMSIMULATOR, "native, CS"): runs.in_omsimulator,
    ("omc 1.27.1, `importFMU`", "native, ME"): runs.in_omc,
    (PYFMI, "native, CS"): runs.in_pyfmi,
    (PYFMI, "native, ME"): partial(runs.in_pyfmi, kind="ME"),
    (LIBCOSIM, "native, CS"): runs.in_libcosimpy,
    ("a bare C program", "native, CS"): runs.in_c,
    ("that program for Windows, under wine 8", "native DLL, CS"): runs.in_wine,
    (FMPY, "pythonfmu, CS"): runs.in_fmpy,
    (PYFMI, "pythonfmu, CS"): runs.in_pyfmi,
    (LIBCOSIM, "pythonfmu, CS"): runs.in_libcosimpy,
    (OMSIMULATOR, "pythonfmu, CS"): runs.in_omsimulator_with_python,
}
DOCUMENTED = {(host, kind): list(map(float, row)) for host, kind, *row in table_rows("docs/hosts.md", "host | FMU")}


def test_the_docs_list_exactly_the_runs_that_are_made():
    assert list(DOCUMENTED) == list(MATRIX)


@pytest.mark.parametrize(
    ("host", "kind"), [pytest.param(*row, marks=() if row[0] == FMPY else pytest.mark.slow) for row in MATRIX]
)
def test_scenario(host, kind, build_fmu, tmp_path):
    if "DLL" in kind:
        car = write_native_fmu(Car, tmp_path / "Car.fmu", ["x86_64-windows"])
    else:
        car = build_fmu("Car", "python" if "pythonfmu" in kind else "native")
    speed, slip, _, final_speed, _, distance = outputs = MATRIX[host, kind](car, tmp_path)

    assert outputs == pytest.approx(runs.in_fmpy(build_fmu("Car"), tmp_path), rel=0.005, abs=1e-4)
    (_, expected_speed), (expected_distance, _) = point_mass(1600, 5, 10, [(4, 1000), (6, -2000)])
    assert [speed, final_speed, distance] == pytest.approx([expected_speed, 0, expected_distance], rel=0.005, abs=1e-6)
    assert [speed, 100 * slip, distance] == pytest.approx(DOCUMENTED[host, kind], rel=5e-4)


VEHICLE_ON_TIRES = """
oms_newModel("m")
oms_addSystem("m.root", oms_system_wc)
oms_addSubModel("m.root.body", "models/fmu/Vehicle.fmu")
for _, side in ipairs({"left", "right"}) do
  for axle = 1, 2 do
    tire, wheel = "m.root." .. side .. axle, "_" .. side .. "[" .. axle .. "]"
    oms_addSubModel(tire, "models/fmu/Tire.fmu")
    oms_addConnection("m.root.body.Fz" .. wheel, tire .. ".Fz")
    oms_addConnection("m.root.body.velocity", tire .. ".hub_velocity")
    oms_addConnection(tire .. ".hub_force", "m.root.body.force" .. wheel)
  end
end
%s
oms_setFixedStepSize("m.root", 0.01)
oms_setStopTime("m", 4)
oms_instantiate("m")
oms_setReal("m.root.body.initial_velocity", 10)
oms_setReal("m.root.left1.axle_torque", 500)
oms_setReal("m.root.right1.axle_torque", 500)
oms_initialize("m")
oms_simulate("m")
print("\\nspeed", (oms_getReal("m.root.body.velocity")))
"""


@pytest.mark.slow
def test_omsimulator_finds_no_algebraic_loop_between_a_vehicle_and_its_tires(build_fmu, tmp_path):
    workspace = Workspace(tmp_path, [build_fmu("Vehicle"), build_fmu("Tire")])

    def run(more_wiring):
        (tmp_path / "system.lua").write_text(VEHICLE_ON_TIRES % more_wiring)
        return workspace.shell("OMSimulator system.lua 2>&1")

    log = run("")
    assert "loop" not in log.lower() and "error" not in log
    ((_, expected),) = point_mass(1400, 4, 10, [(4, 1000)])
    assert float(log.split("\nspeed")[1].split()[0]) == pytest.approx(expected, rel=0.005)

    real_loop = """oms_addConnection("m.root.left2.reaction_torque", "m.root.right2.axle_torque")
    oms_addConnection("m.root.right2.reaction_torque", "m.root.left2.axle_torque")"""
    assert "loop" in run(real_loop).lower()
