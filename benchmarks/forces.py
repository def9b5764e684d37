"""Time `forces` beside a plain NumPy transcription: python benchmarks/forces.py [FILE.tir]"""

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np

import plain_magic_formula
from tirefmu.files.tir import default_tire, read_tir

ROUNDS = 5
CALLS = {1: 200, 1000: 60, 100_000: 3, 1_000_000: 1}


def seconds(function, calls):
    start = time.process_time()
    for _ in range(calls):
        function()
    return (time.process_time() - start) / calls


def peak_bytes(function):
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a tire with R coefficients (default: the generic one)")
    file = parser.parse_args().file
    tire = read_tir(file) if file else default_tire()
    load, pressure = tire.nominal_load, tire.nominal_pressure
    lowest, highest = (
        [0.3 * load, -0.3, -0.3, -0.08, 5, 0.8 * pressure],
        [1.8 * load, 0.3, 0.3, 0.08, 40, 1.2 * pressure],
    )
    print(f"The first call, on one point, takes {1e3 * seconds(partial(tire.forces, load, 0.1, 0.1), 1):.1f} ms.\n")
    print("| points | ours, µs a point | plain NumPy | ratio |\n|---|---|---|---|")
    for size, calls in CALLS.items():
        points = np.random.default_rng(size).uniform(lowest, highest, (size, 6)).T.copy()
        arguments = points if size > 1 else points[:, 0].tolist()
        ours, plain = (
            partial(tire.forces, *arguments),
            partial(plain_magic_formula.forces, tire.coefficients, *arguments),
        )
        np.testing.assert_allclose(ours(), plain(), rtol=1e-6, atol=1e-6)
        best = np.min([[seconds(ours, calls), seconds(plain, calls)] for _ in range(ROUNDS)], axis=0) / size * 1e6
        print(f"| {size:,} | {best[0]:.3g} | {best[1]:.3g} | {best[1] / best[0]:.2f}x |")
    ratios = ((points.nbytes + peak_bytes(function)) / (2 * points.nbytes) for function in (ours, plain))
    print(
        "\nMemory at {:,} points, over that of the inputs and outputs: ours {:.2f}, plain {:.2f}.".format(size, *ratios)
    )


if __name__ == "__main__":
    main()
