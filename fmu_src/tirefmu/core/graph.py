"""Traced expressions as a graph of C operations, in which equal operations are one node."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import casadi

from tirefmu.core.errors import ModelError
from tirefmu.core.kernel import COSTLY_OPERATIONS
from tirefmu.physics.maths import Value

LANES = 4
CONDITIONS = {"less", "at_most", "equal", "and", "or", "not", "any"}
COMMUTATIVE = {"add", "multiply"}

_CHEAP_FUNCTIONS = ("sqrt", "fabs", "fmin", "fmax", "floor", "ceil", "fmod", "copysign")
_AS_THEY_ARE = {
    casadi.OP_ADD: "add",
    casadi.OP_SUB: "subtract",
    casadi.OP_MUL: "multiply",
    casadi.OP_NEG: "negate",
    casadi.OP_INV: "invert",
    casadi.OP_LT: "less",
    casadi.OP_LE: "at_most",
    casadi.OP_EQ: "equal",
    **{getattr(casadi, f"OP_{name.upper()}"): name for name in _CHEAP_FUNCTIONS},
    **COSTLY_OPERATIONS,
}

Signed: TypeAlias = tuple[int, int]
"""A node, and 1 or -1."""


class Node(NamedTuple):
    operation: str
    """A load, a constant, an operation of c_syntax.py, or a function of math.h."""
    operands: tuple[int, ...] = ()
    text: str = ""


class Graph:
    """Nodes are numbered so that each comes after its operands."""

    def __init__(self, array: Value, fixed_slots: Iterable[int]) -> None:
        self.array = array
        self.nodes: list[Node] = []
        self.fixed: list[bool] = []
        """Whether each node depends on the fixed slots alone."""
        self.wide: list[bool] = []
        """Whether each node is a vector of lanes."""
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
                registers[targets[0]] = self.node("load", text=f"v[{sources[1]}]")
            elif operation == casadi.OP_CONST:
                registers[targets[0]] = self.constant(function.instruction_constant(k))
            else:
                registers[targets[0]] = self._translate(operation, *(registers[source] for source in sources))
        return results

    def is_condition(self, node: int) -> bool:
        operation, operands, _ = self.nodes[node]
        return all(map(self.is_condition, operands)) if operation in ("gather", "lane") else operation in CONDITIONS

    def needed_for(self, roots: Iterable[int]) -> list[int]:
        needed = set(roots)
        for number in range(max(needed, default=-1), -1, -1):
            if number in needed:
                needed.update(self.nodes[number].operands)
        return sorted(needed)

    def as_condition(self, node: int) -> int:
        return node if self.is_condition(node) else self._not(self.node("equal", node, self.constant(0.0)))

    def _translate(self, operation: int, a: int, b: int = -1) -> int:
        match operation:
            case casadi.OP_DIV:  # a reciprocal is shared by all that divide by it, and is often a parameter's
                return self.node("multiply", a, self.node("invert", b))
            case casadi.OP_SQ:
                return self.node("multiply", a, a)
            case casadi.OP_TWICE:
                return self.node("add", a, a)
            case casadi.OP_SIGN:
                zero = self.constant(0.0)
                return self.node("subtract", self.node("less", zero, a), self.node("less", a, zero))
            case casadi.OP_POW if self.nodes[a].text == "2.0" and self.nodes[b].operation == "floor":
                return self.node("power_of_two", b)
            case casadi.OP_NE:
                return self._not(self.node("equal", a, b))
            case casadi.OP_NOT:
                return self._not(self.as_condition(a))
            case casadi.OP_AND | casadi.OP_OR:
                return self.node("and" if operation == casadi.OP_AND else "or", *map(self.as_condition, (a, b)))
            case casadi.OP_IF_ELSE_ZERO:
                return self._select(self.as_condition(a), b, self.constant(0.0))
            case casadi.OP_ADD if (joined := self._joined_halves(a, b)) is not None:
                return joined
        if operation not in _AS_THEY_ARE:
            raise ModelError(f"CasADi's operation number {operation} has no translation to C")
        return self.node(_AS_THEY_ARE[operation], *((a,) if b < 0 else (a, b)))

    def _joined_halves(self, a: int, b: int) -> int | None:
        """CasADi writes `c ? x : y` as `(c ? x : 0) + (c ? 0 : y)`."""
        zero = self.constant(0.0)
        for first, second in ((self.nodes[a], self.nodes[b]), (self.nodes[b], self.nodes[a])):
            if first.operation == second.operation == "select":
                (condition, then, nothing), (other, none, otherwise) = first.operands, second.operands
                if condition == other and nothing == none == zero:
                    return self._select(condition, then, otherwise)
        return None

    def _select(self, condition: int, then: int, otherwise: int) -> int:
        if self.nodes[condition].operation == "not":
            return self._select(self.nodes[condition].operands[0], otherwise, then)
        return then if then == otherwise else self.node("select", condition, then, otherwise)

    def _not(self, condition: int) -> int:
        node = self.nodes[condition]
        return node.operands[0] if node.operation == "not" else self.node("not", condition)

    def constant(self, value: float) -> int:
        text = "NAN" if math.isnan(value) else repr(value).replace("inf", "INFINITY")
        return self.node("constant", text=f"({text})" if text[0] == "-" else text)

    def signed(self, node: int) -> Signed:
        operation, operands, _ = self.nodes[node]
        return (operands[0], -1) if operation == "negate" else (node, 1)

    def node(self, operation: str, *operands: int, text: str = "") -> int:
        """Negations move outward, where they mostly vanish into a subtraction, and mirrored parts stay alike."""
        bare, signs = zip(*map(self.signed, operands), strict=True) if operands else ((), ())
        if -1 in signs and operation in ("negate", "multiply", "invert"):
            product = bare[0] if operation == "negate" else self.node(operation, *bare)
            return product if math.prod(signs) == (-1 if operation == "negate" else 1) else self.node("negate", product)
        if -1 in signs and operation in ("add", "subtract"):
            return self.sum([(bare[0], signs[0]), (bare[1], signs[1] if operation == "add" else -signs[1])])
        return self._interned(operation, operands, text)

    def sum(self, terms: Iterable[Signed]) -> int:
        (total, first_sign), *rest = sorted(terms, key=lambda term: -term[1])
        for node, sign in rest:
            total = self.node("add" if sign == first_sign else "subtract", total, node)
        return total if first_sign > 0 else self.node("negate", total)

    def _interned(self, operation: str, operands: tuple[int, ...], text: str) -> int:
        key = Node(operation, tuple(sorted(operands)) if operation in COMMUTATIVE else operands, text)
        if key not in self._numbers:
            self._numbers[key] = len(self.nodes)
            self.nodes.append(Node(operation, operands, text))
            is_load = operation in ("load", "wide_load")
            self.fixed.append(text in self._fixed_loads if is_load else all(self.fixed[i] for i in operands))
            keeps_lanes = operation not in ("lane", "any", "sum") and any(self.wide[i] for i in operands)
            self.wide.append(keeps_lanes or operation in ("gather", "wide_load"))
        return self._numbers[key]
