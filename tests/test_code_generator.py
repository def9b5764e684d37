"""Generated C against CasADi's own evaluator, and the inline functions against the C library."""

import ctypes
import math
import random
from contextlib import ExitStack

import casadi
import numpy as np
import pytest
from pytest import approx

from tirefmu import Input, Output, Parameter, Slave, State, cosimulate, maths
from tirefmu.core import c_syntax
from tirefmu.core.c_points import points_source
from tirefmu.core.compiler import host_target, shared_library
from tirefmu.core.variables import Part
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.studies.fmu import Fmu


def test_inline_functions_are_as_good_as_the_library_s():
    x = casadi.SX.sym("x")
    names = ["atan", "sin", "cos", "exp"]
    source = points_source(x, [0], [getattr(casadi, name)(x) for name in names])
    library = ctypes.CDLL(str(shared_library("points", "points.c", {"points.c": source.encode()}, host_target())))
    spread = np.geomspace(1e-12, 700, 20001)
    points = np.concatenate([spread, -spread, [0.0]])
    results = np.empty((len(names), len(points)))
    library.evaluate(None, ctypes.c_longlong(len(points)), *(ctypes.c_void_p(a.ctypes.data) for a in (points, results)))
    for name, result in zip(names, results, strict=True):
        exact = [getattr(math, name)(point) for point in points]
        assert result == approx(exact, rel=2e-15, abs=1e-15 * (name in ("sin", "cos"))), name


def random_expression(seed, leaves):
    """Shared subexpressions, nested choices, and sides that are NaN where they are not taken."""
    chance, pool = random.Random(seed), list(leaves)
    operations = [
        lambda a, b, c: a + b - c,
        lambda a, b, c: maths.atan(a * b),
        lambda a, b, c: maths.sin(a) / (2 + maths.cos(b)),
        lambda a, b, c: maths.exp(-maths.absolute(a)) * b,
        lambda a, b, c: maths.where(a < b, c, maths.tanh(a)),
        lambda a, b, c: maths.where(a > 0.1, maths.log(a) * maths.sqrt(a), -b),
        lambda a, b, c: maths.where(maths.any_of(a > 0, maths.all_of(b < 0, c != a)), maths.sin(b), maths.atan(c)),
        lambda a, b, c: maths.where(leaves[0] > 0, maths.cos(a), maths.power(2 + b**2, -0.3)),
        lambda a, b, c: (a > b) * maths.clamp(c, -1.0, 1.0),
    ]
    for _ in range(25):
        pool.append(chance.choice(operations)(*chance.sample(pool[-8:] + leaves, 3)))
    return maths.atan(sum(pool[-6:]))


def random_model(seed, count):
    class Cell(Slave):
        drive = Input("1", "From the others")
        gain = Parameter("1", "Also chooses among branches")
        x = State("1", "Level", start=0.3)

        def equations(self):
            self.der.x = random_expression(seed, [self.gain, self.x, self.drive]) - self.x

    class Cells(Slave):
        size = count
        u = Input("1", "Drive", per="size")
        y = Output("1", "Level", per="size")
        cells = Part(Cell, per="size", parameters="cell")

        def equations(self):
            for j, cell in enumerate(self.cells):
                cell.drive = self.u[j] + 0.1 * self.cells[j - 1].x
                cell.equations()
            self.y = [random_expression(-seed, [c.gain, c.x, c.der.x]) for c in self.cells]

    gains = np.random.default_rng(seed).normal(size=count)
    return Cells.configured({f"cell[{j}].gain": gain for j, gain in enumerate(gains, 1)})


@pytest.mark.parametrize(
    ("seed", "count", "plain_lanes"),
    [
        (1, 4, False),
        (2, 3, True),
        *(pytest.param(n, 1 + n % 6, n % 4 == 0, marks=pytest.mark.slow) for n in range(3, 15)),
    ],
)
def test_compiled_random_models_agree_with_the_evaluator(tmp_path, monkeypatch, seed, count, plain_lanes):
    if plain_lanes:  # as a compiler without vector types would build the sources
        monkeypatch.setattr(c_syntax, "PREAMBLE", "#define PLAIN_LANES\n" + c_syntax.PREAMBLE)
    model, inputs = random_model(seed, count), np.random.default_rng(seed).normal(size=(40, count))
    with ExitStack() as cleanup:
        fmu = Fmu(write_native_fmu(model, tmp_path / "Cells.fmu", targets_for("host")), cleanup)
        native, evaluated = fmu.instantiate("cells", {}), model()
        native.exit_initialization()
        write, read = native.writer(fmu.names("input")), native.reader(fmu.names("output"))
        for u in inputs:
            write(list(u))
            native.step(0.0, 0.002)
            evaluated.u = u
            evaluated.do_step(0.0, 0.002)
            assert read() == approx(evaluated.y, abs=1e-9)


@pytest.mark.slow
def test_every_instruction_set_gives_the_same_bits(tmp_path, monkeypatch):
    results, preamble = [], c_syntax.PREAMBLE
    for cap in ("BASELINE", "AVX2", "AVX512"):
        capped = f"#define widest_instructions() (widest_instructions() < {cap} ? widest_instructions() : {cap})"
        monkeypatch.setattr(c_syntax, "PREAMBLE", f"{preamble}#ifdef __x86_64__\n{capped}\n#endif\n")
        path = write_native_fmu(random_model(1, 4), tmp_path / f"{cap}.fmu", targets_for("host"))
        results.append(cosimulate(path, stop_time=1, inputs={"u[1]": math.sin, "u[3]": -0.4})["y[2]"].tolist())
    assert results[0] == results[1] == results[2]
    assert len(set(results[0])) > 50
