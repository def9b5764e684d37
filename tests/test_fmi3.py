"""FMI 3.0: valid files, real arrays, and the same numbers as FMI 2.0."""

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from native import Host, native_fmu
from tirefmu.core.errors import ModelError
from tirefmu.core.slave import Slave
from tirefmu.core.variables import Input, Output, State
from tirefmu.export.native import targets_for, write_native_fmu


@pytest.mark.parametrize("name", ["Tire", "Vehicle", "Car"])
def test_fmpy_finds_no_problem(name):
    assert validate_fmu(str(native_fmu(name, 3))) == []


def test_an_array_is_one_variable():
    host = Host("Vehicle", 3)
    assert (host.variables["axle_x"].shape, host.variables["axle_x"].start) == ((2,), "1.5 -1.5")
    host.setFloat64(host.references(["axle_x", "mass"]), [1.0, -2.0, 900.0])
    loads = host.initialize().getFloat64(host.references(["Fz_axle"]), 2)
    assert loads == pytest.approx([600 * 9.81, 300 * 9.81])
    assert host.getInt32(host.references(["axle_group"]), 2) == [1, 2]


@pytest.mark.parametrize(("offset", "count", "words"), [(0, 1, "have 2 values, not 1"), (1, 1, "no Float64 variable")])
def test_part_of_an_array_is_refused(offset, count, words):
    host = Host("Vehicle", 3)
    with pytest.raises(FMICallException):
        host.getFloat64([host.variables["axle_x"].valueReference + offset], count)
    assert words in host.log[0][2]


def test_an_event_mode_for_co_simulation_is_refused():
    with pytest.raises(RuntimeError, match="no event mode"):
        Host("Tire", 3, eventModeUsed=True)


def test_car_gives_the_numbers_of_fmi_2():
    shared = {"initial_velocity": 5.0, "tire[2].radius": 0.33}
    old = fmpy.simulate_fmu(native_fmu("Car", 2), stop_time=1, start_values=shared | {"axle_torque[2]": 900.0})
    new = fmpy.simulate_fmu(native_fmu("Car", 3), stop_time=1, start_values=shared | {"axle_torque": [0.0, 900.0]})
    assert new["velocity"][-1] > 6
    for name in new.dtype.names:
        columns = old[name] if new[name].ndim == 1 else np.column_stack([old[f"{name}[{j}]"] for j in (1, 2)])
        assert new[name].tolist() == columns.tolist()


def test_the_loads_depend_on_no_force():
    outputs = fmpy.read_model_description(native_fmu("Vehicle", 3)).outputs
    on = {output.variable.name: {known.name for known in output.dependencies} for output in outputs}
    assert "force_left" in on["acceleration"] - on["Fz_left"]


class Lags(Slave):
    """Three lags, of 1, 1/2 and 1/3 s."""

    size = 3
    u = Input("1", "Target", per="size", start=1.0)
    y = Output("1", "Lagged", per="size")
    x = State("1", "Lagged", per="size")

    def equations(self):
        self.y = self.x
        self.der.x = [j * (u - x) for j, (u, x) in enumerate(zip(self.u, self.x, strict=True), 1)]


class Doubler(Slave):
    """It has no state."""

    u = Input("1", "Any number", start=1.0)
    y = Output("1", "Twice that")

    def equations(self):
        self.y = 2 * self.u


@pytest.mark.parametrize(("model", "expected"), [(Lags, 1 - np.exp([-1, -2, -3])), (Doubler, 2)])
def test_an_array_of_states_or_none(model, expected, tmp_path):
    path = str(write_native_fmu(model, tmp_path / "model.fmu", targets_for("host"), fmi=3))
    assert validate_fmu(path) == []
    for kind in ("ModelExchange", "CoSimulation"):
        assert fmpy.simulate_fmu(path, fmi_type=kind, stop_time=1)["y"][-1] == pytest.approx(expected, abs=1e-3)


def test_another_version_is_refused(tmp_path):
    with pytest.raises(ModelError, match="must be 2 or 3"):
        write_native_fmu(Doubler, tmp_path / "model.fmu", targets_for("host"), fmi=1)
