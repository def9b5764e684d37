"""python in_libcosim.py FMU: the scenario in libcosimpy, in a process of its own."""

import sys

from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave
from scenario import OUTPUTS, PARAMETERS, PHASES, STEP, steps

execution = CosimExecution.from_step_size(round(STEP * 1e9))
car = execution.add_local_slave(CosimLocalSlave(sys.argv[1], "car"))
references = {variable.name.decode(): variable.reference for variable in execution.slave_variables(car)}
observer, manipulator = CosimObserver.create_last_value(), CosimManipulator.create_override()
assert execution.add_observer(observer) and execution.add_manipulator(manipulator)
for name, value in PARAMETERS.items():
    set_start = execution.integer_initial_value if isinstance(value, int) else execution.real_initial_value
    assert set_start(car, references[name], value)
for start, end, inputs in PHASES:
    assert manipulator.slave_real_values(car, [references[name] for name in inputs], list(inputs.values()))
    assert execution.step(steps(start, end))
    print("outputs", *observer.last_real_values(car, [references[name] for name in OUTPUTS]))
