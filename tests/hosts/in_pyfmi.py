"""python in_pyfmi.py FMU CS|ME: the scenario in PyFMI, which has a Python of its own."""

import sys

import pyfmi
from scenario import OUTPUTS, PARAMETERS, PHASES, steps

path, kind = sys.argv[1:]
fmu = pyfmi.load_fmu(path, kind=kind)
fmu.set(list(PARAMETERS), list(PARAMETERS.values()))
for start, end, inputs in PHASES:
    fmu.set(list(inputs), list(inputs.values()))
    options = {"ncp": steps(start, end), "initialize": start == 0}
    result = fmu.simulate(start, end, options=options)
    print("outputs", *(result.final(name) for name in OUTPUTS))
