"""How well and how fast `tirefmu tire fit` recovers known tires: python benchmarks/fit.py FILE.tir ..."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tirefmu.files.tir import read_tir

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig_data import OUTPUTS, errors, measure, scattered


def main(files):
    print("largest / rms error on 2,000 unseen points, in % of the peak, and the whole command's time")
    print(f"{'':24}", *(f"{name:>12}" for name in OUTPUTS))
    for file in map(Path, files):
        true = read_tir(file)
        data = measure(true, scattered(true, 20_000, seed=1))
        with tempfile.TemporaryDirectory() as folder:
            table, out = Path(folder, "rig.csv"), Path(folder, "fitted.tir")
            np.savetxt(table, np.column_stack(list(data.values())), "%.7g", ",", header=",".join(data), comments="")
            command = [sys.executable, "-m", "tirefmu", "tire", "fit", table, "--out", out]
            start = os.times()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            wall, cpu = (os.times().elapsed - start.elapsed), sum(os.times()[2:4]) - sum(start[2:4])
            found = errors(read_tir(out), true, scattered(true, 2000, seed=2))
        cells = (f"{100 * worst:.2f} / {100 * rms:.2f}".rjust(12) for worst, rms in found.values())
        print(f"{file.stem:24}", *cells, f"{wall:5.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main(sys.argv[1:])
