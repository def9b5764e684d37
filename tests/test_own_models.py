"""`tirefmu build my_model.py`: users' own classes in both runtimes, and the messages for code that cannot be traced."""

import math
import textwrap
import zipfile

import fmpy
import pytest

from snippets import run_page
from tirefmu import ModelError, cosimulate
from tirefmu.cli import main
from tirefmu.core.compiler import host_target
from tirefmu.export.python import write_python_fmu
from tirefmu.files.own_models import read_models
from tirefmu.studies.build import PYTHONFMU_TARGETS

FOLDERS = ["", "python"] if host_target() in PYTHONFMU_TARGETS else [""]
needs_pythonfmu = pytest.mark.skipif("python" not in FOLDERS, reason="pythonfmu has no binary for this machine")

LAG = """\
import math, random
import numpy as np
from tirefmu import *
seen = []
class Lag(Slave):
    u = Input("1", "Input")
    k = Parameter("1", "Gain", start=2.0)
    y = Output("1", "Output")
    x = State("1", "State")
    {member}
    def equations(self):
        self.der.x = self.u - self.x
        self.y = self.k * self.x
        {statement}
"""
MEMBER, METHOD, STATEMENT = 10, 11, 14


def script(folder, text, name="model.py"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return folder / name


def build(path, *flags):
    return main(["build", str(path), *flags, "--platform", "host", "--out", str(path.parent / "out")])


def assert_refused(folder, line, fix, member="", statement=""):
    path = script(folder, LAG.format(member=member, statement=statement))
    with pytest.raises(ModelError) as refusal:
        read_models(path)
    assert f"{path}, line {line}:\n    {path.read_text('utf-8').splitlines()[line - 1].strip()}\n" in str(refusal.value)
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("statement", "fix"),
    [
        ("if self.u > 0: self.y = 1", "maths.where"),
        ("self.y = self.u > 0 and self.x > 0", "all_of"),
        ("self.y = (self.u > 0) & (self.x > 0)", "all_of"),
        ("self.y = max(self.u, 0)", "maximum"),
        ("self.y = math.sin(self.u)", "maths.sin"),
        ("self.y = maths.where(float(self.u) > 0, 1, 2)", "float()"),
        ("self.y = np.array([self.u], dtype=float)[0]", "maths"),
        ("self.y = np.isnan(self.u)", "NumPy"),
        ("self.y = int(self.k)", "maths"),
        ("self.y = [1, 2][self.k]", "maths.choose"),
        ("self.y = self.kk", "the nearest is 'k'"),
        ("self.y = maths.sine(self.u)", "the nearest is 'sin'"),
        ("self.yy = 1", "the nearest is 'y'"),
        ("self.der.xx = 1", "the nearest is 'x'"),
        ("self.x += 1", "self.der.x"),
        ("self.k = 3", "local name"),
        ("self.y = None", "one value"),
        ("self.y = [1, 2]", "one value"),
        ("self.y = 1 / 0", "ZeroDivisionError"),
        ("self.y = = 1", "SyntaxError"),
    ],
)
def test_a_statement_that_cannot_be_traced(tmp_path, statement, fix):
    assert_refused(tmp_path, STATEMENT, fix, statement=statement)


@pytest.mark.parametrize(
    ("member", "fix"),
    [
        ('flow = Input("1", "Flow")', "Modelica reserves"),
        ('version = Parameter("1", "Version")', "pythonfmu reserves"),
        ('start = Parameter("1", "Start")', "base class reserves"),
        ('ω = Input("1", "Speed")', "ASCII"),
        ('a = Input("1", "\\beta")', "control character"),
        ('a = Input("1", "A", per="cells")', "class attribute"),
        ('a = b = Input("1", "A")', "its own"),
        ('a = Input("1")', "description"),
        ("def do_step(self, time, step): return True", "would not run do_step"),
        ("def __init__(self, **options): self.total = 0", "would not run __init__"),
        ("def start(self): self.k = 1", "cannot change the Parameter k"),
        ("def check(self): self.require(self.k > 0, '{gain}')", "'gain' is not a variable"),
        ("def before_step(self, step): self.x = math.exp(step)", "maths.sin"),
    ],
)
def test_a_member_that_would_give_a_wrong_fmu(tmp_path, member, fix):
    assert_refused(tmp_path, MEMBER, fix, member=member)


@pytest.mark.parametrize(
    ("code", "fix"),
    [
        ({"member": 'z = Output("1", "Z")'}, "self.z = "),
        ({"member": 'z = State("1", "Z")'}, "self.der.z"),
        ({"statement": "self.y = random.random()"}, "at random"),
        ({"statement": "seen.append(self.u); self.y = sum(seen) / len(seen)"}, "Memory"),
        ({"statement": "seen.append(self.u); self.y = self.u - seen[0]"}, "Memory"),
        ({"statement": "self.require(self.x > 0, 'no')"}, "move it to `check`"),
    ],
)
def test_a_method_that_would_give_a_wrong_fmu(tmp_path, code, fix):
    assert_refused(tmp_path, METHOD, fix, **code)


def test_catching_the_refusal_does_not_hide_it(tmp_path):
    statement = "try: self.y = math.sqrt(self.u)\n        except ValueError: self.y = 0"
    assert_refused(tmp_path, STATEMENT, "maths.sin", statement=statement)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "kk=1"], "'kk' is not a parameter or input of Lag; the nearest is 'k'"),
        (["--set", "k=1 m"], "cannot be converted"),
        (["--vehicle", "truck"], "Lag would not use --vehicle"),
    ],
)
def test_flags_that_do_not_fit(tmp_path, capsys, flags, message):
    assert build(script(tmp_path, LAG.format(member="", statement="")), *flags) == 1
    assert message in capsys.readouterr().err


def test_arrays_choices_and_text_with_no_inputs(tmp_path):
    path = script(
        tmp_path,
        r'''
        from tirefmu import Choice, Output, Parameter, Slave, State, maths

        class Pack(Slave):
            """Zellen à 3,7 V: "<b>" & \\ 电池"""
            cells = 3
            start_values = {"mode": "off"}
            mode = Choice("Mode", "off", "leaking")
            mass = Parameter("V", 'Größe "*a*" <script> | */ %s\n??/', start=lambda j, n: j, per="cells")
            voltage = Output("mV", "Voltage", per="cells")
            charge = State("A.h", "Charge", per="cells")

            def start(self):
                self.charge = self.mass

            def equations(self):
                self.der.charge = [maths.choose(self.mode, 0, -q) for q in self.charge]
                self.voltage = self.charge
        ''',
        "my-pack.py",
    )
    assert build(path, "--set", "mode=leaking", "--set", "mass=[4, 5, 6]", "--set", "mass[3]=7000 mV") == 0
    for folder in FOLDERS:
        fmu = tmp_path / "out" / folder / "Pack.fmu"
        run = cosimulate(fmu, stop_time=1, parameters={"mass[1]": "1 kV"})
        voltages = [run[f"voltage[{j}]"][-1] for j in (1, 2, 3)]
        assert voltages == pytest.approx([1000 / math.e, 5 / math.e, 7 / math.e], rel=1e-4)
        assert fmpy.read_model_description(fmu).description == 'Zellen à 3,7 V: "<b>" & \\ 电池'
        page = zipfile.ZipFile(fmu).read("documentation/index.html").decode()
        assert "Größe &quot;*a*&quot; &lt;script&gt; | */ %s ??/" in page


GAIN = """
    import tirefmu
    import tirefmu.physics.maths
    import tirefmu.physics.maths as m, scipy
    import gains.table
    from tirefmu.core.variables import Output

    class Gain(tirefmu.Slave):
        u = tirefmu.Input("1", "Input", start=1.0)
        y = Output("1", "Output")

        def equations(self):
            from offset import OFFSET
            self.y = gains.table.GAIN * m.absolute(self.u) + tirefmu.physics.maths.cos(0 * self.u) * OFFSET
"""


def gain_project(folder, gain):
    script(folder, f"from . import unit\nGAIN = {gain} * unit.ONE", "gains/table.py")
    script(folder, "from tirefmu import maths\nONE = maths.cos(0.0)", "gains/unit.py")
    script(folder, "OFFSET = 0.5", "offset.py")
    (model,) = read_models(script(folder, GAIN))
    return model


@needs_pythonfmu
def test_two_fmus_of_different_sources_each_run_their_own(tmp_path):
    """The scripts are equal, and only a module beside them differs."""
    fmus = [write_python_fmu(gain_project(tmp_path / str(k), k), tmp_path / f"{k}.fmu") for k in (2, 3)]
    for k in (2, 3):
        (tmp_path / str(k)).rename(tmp_path / f"moved {k}")
    assert [cosimulate(fmu, stop_time=0.1)["y"][-1] for fmu in fmus * 2] == [2.5, 3.5, 2.5, 3.5]
    assert "scipy" in zipfile.ZipFile(fmus[0]).read("resources/requirements.txt").decode()


def test_the_same_sources_elsewhere_give_the_same_bytes(tmp_path):
    first, second = (write_python_fmu(gain_project(tmp_path / k, 2), tmp_path / f"{k}.fmu") for k in "ab")
    assert first.read_bytes() == second.read_bytes()


@needs_pythonfmu
def test_importing_everything_and_tracing_numpy(tmp_path):
    (model,) = read_models(script(tmp_path, LAG.format(member="", statement="self.y = np.sum([self.y, self.u])")))
    run = cosimulate(write_python_fmu(model, tmp_path / "Lag.fmu"), stop_time=1, inputs={"u": 1})
    assert run["y"][-1] == pytest.approx(2 * (1 - 1 / math.e) + 1, rel=1e-4)


def test_a_force_law_of_the_wrong_kind(tmp_path):
    path = script(tmp_path, "import tirefmu\nclass Flat(tirefmu.Tire):\n    def force_law(self, load): return load")
    with pytest.raises(ModelError, match="must return what its base's does"):
        read_models(path)


@pytest.mark.parametrize(
    ("line", "cause"), [("open('table.csv').close()", "table.csv"), ("from tirefmu import cosimulate", "studies")]
)
def test_what_the_pythonfmu_fmu_cannot_carry_is_refused(tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(script(tmp_path, "1, 2", "table.csv").parent)
    (model,) = read_models(script(tmp_path, f"{line}\n{LAG.format(member='', statement='')}"))
    with pytest.raises(ModelError, match=f"(?s){cause}.*Put data in a module"):
        write_python_fmu(model, tmp_path / "Lag.fmu")


@pytest.mark.slow
@pytest.mark.parametrize("fmi", ["2", "3"])
def test_a_model_with_no_states(tmp_path, fmi):
    gain_project(tmp_path, 2)
    assert build(tmp_path / "model.py", "--fmi", fmi, "--set", "u=-3") == 0
    assert cosimulate(tmp_path / "out" / "Gain.fmu", stop_time=0.1)["y"][-1] == 6.5


@pytest.mark.slow
def test_the_page(tmp_path):
    assert run_page("docs/own-models.md", tmp_path).printed.count("80000 W") == 1
    for folder in (tmp_path / "models" / "fmu" / name for name in FOLDERS):
        motor = cosimulate(folder / "Motor.fmu", stop_time=0.02, inputs={"throttle": 1}, parameters={"ratio": 10})
        assert motor["axle_torque"][-1] == pytest.approx(2500 * (1 - 1 / math.e), rel=1e-4)
        rig = {"inputs": {"hub_velocity": 10, "drive_speed": 35}, "parameters": {"drive": "speed", "slope": 15}}
        tire = cosimulate(folder / "TanhTire.fmu", stop_time=0.5, **rig)
        assert tire["hub_force"][-1] == pytest.approx(3000 * (0.7 * math.tanh(15 * 0.05 / 0.7) - 0.012))
