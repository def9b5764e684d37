"""Traced expressions as a graph of C operations, in which equal operations are one node."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import casadi

from tirefmu.core.errors import ModelError
from tirefmu.core.kernels import COSTLY_OPERATIONS
from tirefmu.physics.maths import Value

CONDITIONS = {
    "less": "{0} < {1}",
    "at_most": "{0} <= {1}",
    "equal": "{0} == {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "not": "!{0}",
}
ARITHMETIC = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negate": "-{0}",
    "invert": "1.0 / {0}",
    "select": "{0} ? {1} : {2}",
    "sign": "({0} > 0) - ({0} < 0)",
}
_CHEAP_FUNCTIONS = ("sqrt", "fabs", "fmin", "fmax", "floor", "ceil", "fmod", "copysign")
_AS_THEY_ARE = {
    casadi.OP_ADD: "add",
    casadi.OP_SUB: "subtract",
    casadi.OP_MUL: "multiply",
    casadi.OP_NEG: "negate",
    casadi.OP_INV: "invert",
    casadi.OP_SIGN: "sign",
    casadi.OP_LT: "less",
    casadi.OP_LE: "at_most",
    casadi.OP_EQ: "equal",
    **{getattr(casadi, f"OP_{name.upper()}"): name for name in _CHEAP_FUNCTIONS},
    **COSTLY_OPERATIONS,
}


class Node(NamedTuple):
    operation: str
    """A key of CONDITIONS or ARITHMETIC, a function of math.h, "load" or "constant"."""
    operands: tuple[int, ...] = ()
    text: str = ""


class Graph:
    """Nodes are numbered so that each comes after its operands."""

    def __init__(self, array: Value, fixed_slots: Iterable[int]) -> None:
        self.array = array
        self.nodes: list[Node] = []
        self.fixed: list[bool] = []
        """Whether each node depends on the fixed slots alone."""
        self._fixed_loads = {f"v[{slot}]" for slot in fixed_slots}
        self._numbers: dict[Node, int] = {}

    def add(self, expressions: Iterable[Value]) -> list[int]:
        """The node of each scalar expression."""
        stacked = casadi.densify(casadi.vertcat(casadi.SX(0, 1), *expressions))
        function = casadi.Function("graph", [self.array], [stacked])
        registers: dict[int, int] = {}
        results = [0] * stacked.numel()
        for k in range(function.n_instructions()):
            operation, sources, targets = (
                function.instruction_id(k),
                function.instruction_input(k),
                function.instruction_output(k),
            )
            if operation == casadi.OP_OUTPUT:
                results[targets[1]] = registers[sources[0]]
            elif operation == casadi.OP_INPUT:
                registers[targets[0]] = self._node("load", text=f"v[{sources[1]}]")
            elif operation == casadi.OP_CONST:
                registers[targets[0]] = self._constant(function.instruction_constant(k))
            else:
                registers[targets[0]] = self._translate(operation, *(registers[source] for source in sources))
        return results

    def is_condition(self, node: int) -> bool:
        return self.nodes[node].operation in CONDITIONS

    def as_condition(self, node: int) -> int:
        return node if self.is_condition(node) else self._not(self._node("equal", node, self._constant(0.0)))

    def _translate(self, operation: int, a: int, b: int = -1) -> int:
        match operation:
            case casadi.OP_DIV:  # a reciprocal is shared by all that divide by it, and is often a parameter's
                return self._node("multiply", a, self._node("invert", b))
            case casadi.OP_SQ:
                return self._node("multiply", a, a)
            case casadi.OP_TWICE:
                return self._node("add", a, a)
            case casadi.OP_NE:
                return self._not(self._node("equal", a, b))
            case casadi.OP_NOT:
                return self._not(self.as_condition(a))
            case casadi.OP_AND | casadi.OP_OR:
                return self._node("and" if operation == casadi.OP_AND else "or", *map(self.as_condition, (a, b)))
            case casadi.OP_IF_ELSE_ZERO:
                return self._select(self.as_condition(a), b, self._constant(0.0))
            case casadi.OP_ADD if (joined := self._joined_halves(a, b)) is not None:
                return joined
        if operation not in _AS_THEY_ARE:
            raise ModelError(f"CasADi's operation number {operation} has no translation to C")
        return self._node(_AS_THEY_ARE[operation], *((a,) if b < 0 else (a, b)))

    def _joined_halves(self, a: int, b: int) -> int | None:
        """CasADi writes `c ? x : y` as `(c ? x : 0) + (c ? 0 : y)`."""
        zero = self._constant(0.0)
        for first, second in ((self.nodes[a], self.nodes[b]), (self.nodes[b], self.nodes[a])):
            if first.operation == second.operation == "select":
                (condition, then, nothing), (other, none, otherwise) = first.operands, second.operands
                if condition == other and nothing == none == zero:
                    return self._select(condition, then, otherwise)
        return None

    def _select(self, condition: int, then: int, otherwise: int) -> int:
        if self.nodes[condition].operation == "not":
            return self._select(self.nodes[condition].operands[0], otherwise, then)
        return then if then == otherwise else self._node("select", condition, then, otherwise)

    def _not(self, condition: int) -> int:
        node = self.nodes[condition]
        return node.operands[0] if node.operation == "not" else self._node("not", condition)

    def _constant(self, value: float) -> int:
        text = "NAN" if math.isnan(value) else repr(value).replace("inf", "INFINITY")
        return self._node("constant", text=f"({text})" if text[0] == "-" else text)

    def _node(self, operation: str, *operands: int, text: str = "") -> int:
        node = Node(operation, tuple(sorted(operands)) if operation in ("add", "multiply") else operands, text)
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            is_load = operation == "load"
            self.fixed.append(text in self._fixed_loads if is_load else all(self.fixed[i] for i in operands))
        return self._numbers[node]
