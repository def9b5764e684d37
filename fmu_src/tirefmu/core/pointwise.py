"""A model's outputs at many points of its inputs: in NumPy at first, and compiled once that pays."""

import ctypes
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tirefmu.core.c_points import points_source
from tirefmu.core.compiler import host_target, shared_library
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import attributes, element_names, layout_of
from tirefmu.core.tracing import Tracer
from tirefmu.core.variables import Declaration

Array: TypeAlias = NDArray[np.float64]

BLOCK = 8192
"""Points at a time. NumPy's temporaries then stay in the cache, and take no memory to speak of."""

BLOCKS_BEFORE_COMPILING = 50
"""A script that asks for a few curves never waits for the compiler. A whole block counts three times."""

_blocks_so_far: Counter[type] = Counter()


class Pointwise:
    def __init__(self, model: type, values: Mapping[str, float]) -> None:
        """`values` replace start values. Those that the model does not have are left out."""
        self.model, self.layout = model, layout_of(model)
        self.values = {name: float(values.get(name, found.start)) for name, found in self.layout.variables.items()}
        self._slots = np.array(list(self.values.values()))

    def __call__(self, inputs: Mapping[str, ArrayLike], outputs: Sequence[str]) -> list[Any]:
        """The outputs, in the shape that the inputs broadcast to. An input that is NaN gives NaN."""
        arrays = [self._checked(name, value) for name, value in inputs.items()]
        try:
            points = np.broadcast(*arrays)
        except ValueError:
            shapes = ", ".join(f"{name} {x.shape}" for name, x in zip(inputs, arrays, strict=True) if x.ndim)
            raise ModelError(f"these shapes do not broadcast: {shapes}") from None
        _blocks_so_far[self.model] += 1 + 3 * (points.size // BLOCK)
        evaluate = self._compiled if _blocks_so_far[self.model] > BLOCKS_BEFORE_COMPILING else self._in_numpy
        results = np.empty((len(outputs), points.size))
        if points.size <= BLOCK:
            block = np.empty((len(arrays), *points.shape))
            for row, x in enumerate(arrays):
                block[row] = x
            results = evaluate(tuple(inputs), block.reshape(len(arrays), -1), tuple(outputs))
        else:
            blocks: Any = np.nditer(arrays, ["external_loop", "buffered"], order="C", buffersize=BLOCK)
            for rows in blocks:
                part = slice(blocks.iterindex, blocks.iterindex + len(rows[0]))
                results[:, part] = evaluate(tuple(inputs), np.array(rows), tuple(outputs))
        return list(results.reshape(len(outputs), *points.shape))

    def _checked(self, name: str, value: ArrayLike) -> Array:
        variable = self.layout.variables[name]
        try:
            array = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise ModelError(f"{name} must be a number or an array of numbers") from None
        if variable.declaration.limits and array.size:
            least = float(np.fmin.reduce(array, axis=None) if array.ndim else array)
            if least < variable.declaration.bounds[0]:
                raise ModelError(variable.refusal(least))
        return array

    def _in_numpy(self, inputs: tuple[str, ...], block: Array, outputs: tuple[str, ...]) -> Array:
        values: dict[str, Any] = {}
        for name, elements in _elements(self.model).items():
            values[name] = self.values[name] if elements is None else [self.values[element] for element in elements]
        values |= zip(inputs, block, strict=True)
        twin: Any = object.__new__(self.model)
        twin._scope = SimpleNamespace(read=values.__getitem__, write=values.__setitem__)
        with np.errstate(all="ignore"):  # `where` evaluates the side that it does not take, too
            twin.equations()
        return _with_gaps(np.array(np.broadcast_arrays(block[0], *(values[name] for name in outputs))[1:]), block)

    def _compiled(self, inputs: tuple[str, ...], block: Array, outputs: tuple[str, ...]) -> Array:
        slots, results = self._slots.copy(), np.empty((len(outputs), block.shape[1]))
        _loop(self.model, inputs, outputs)(slots.ctypes.data, block.shape[1], block.ctypes.data, results.ctypes.data)
        return _with_gaps(results, block)


def _with_gaps(results: Array, block: Array) -> Array:
    """A comparison with NaN is false, so the equations alone could turn a gap in the data into a number."""
    if np.isnan(block).any():
        results[:, np.isnan(block).any(axis=0)] = np.nan
    return results


@cache
def _elements(model: type) -> dict[str, list[str] | None]:
    declared = (found for found in attributes(model).values() if isinstance(found, Declaration))
    return {found.name: element_names(model, found) if found.per else None for found in declared}


@cache
def _loop(model: type, inputs: tuple[str, ...], outputs: tuple[str, ...]) -> Any:
    """One library serves every set of parameters."""
    layout = layout_of(model)
    tracer = Tracer(layout)
    traced = tracer.run("equations").model
    slots = [layout.variables[name].slot for name in inputs]
    source = points_source(tracer.array, slots, [getattr(traced, name) for name in outputs])
    library = shared_library("points", "points.c", {"points.c": source.encode()}, host_target())
    function = ctypes.CDLL(str(library)).evaluate
    function.argtypes, function.restype = [ctypes.c_void_p, ctypes.c_longlong, ctypes.c_void_p, ctypes.c_void_p], None
    return function
