"""python in_libcosim.py FMU < scenario.json: a scenario in libcosimpy, in a process of its own."""

import json
import sys

from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave
from scenario import STEP, Scenario, steps

scenario = Scenario(*json.load(sys.stdin))
execution = CosimExecution.from_step_size(round(STEP * 1e9))
slave = execution.add_local_slave(CosimLocalSlave(sys.argv[1], scenario.model))
references = {variable.name.decode(): variable.reference for variable in execution.slave_variables(slave)}
observer, manipulator = CosimObserver.create_last_value(), CosimManipulator.create_override()
assert execution.add_observer(observer) and execution.add_manipulator(manipulator)
for name, value in (scenario.parameters | scenario.phases[0].inputs).items():
    set_start = execution.integer_initial_value if isinstance(value, int) else execution.real_initial_value
    assert set_start(slave, references[name], value)
for start, end, inputs in scenario.phases:
    assert manipulator.slave_real_values(slave, [references[name] for name in inputs], list(inputs.values()))
    assert execution.step(steps(start, end))
    print("outputs", *observer.last_real_values(slave, [references[name] for name in scenario.outputs]))
