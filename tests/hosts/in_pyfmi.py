"""python in_pyfmi.py FMU CS|ME < scenario.json: a scenario in PyFMI, which has a Python of its own."""

import atexit
import io
import json
import sys

import pyfmi
from scenario import Scenario, steps

scenario = Scenario(*json.load(sys.stdin))
path, kind = sys.argv[1:]
log = io.StringIO()
atexit.register(lambda: print(log.getvalue()))
fmu = pyfmi.load_fmu(path, kind=kind, log_file_name=log)
fmu.set(list(scenario.parameters), list(scenario.parameters.values()))
for start, end, inputs in scenario.phases:
    fmu.set(list(inputs), list(inputs.values()))
    options = {"ncp": steps(start, end), "initialize": start == 0}
    result = fmu.simulate(start, end, options=options)
    print("outputs", *(result.final(name) for name in scenario.outputs))
