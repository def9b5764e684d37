"""Puts a graph's nodes in order, inside real branches: what only one side of a `where` needs runs only on that side.

So options that a host has not chosen cost nothing, in one binary.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from tirefmu.core.graph import Graph
from tirefmu.core.kernel import COSTLY_OPERATIONS

Guard: TypeAlias = frozenset[tuple[int, bool]]
"""The conditions, each with its outcome, under which a node is needed."""

WORTH_A_BRANCH = 8
"""A varying condition must spare this many additions to pay for a jump."""

_COSTS = dict.fromkeys(COSTLY_OPERATIONS.values(), 20) | {"invert": 4, "sqrt": 5}


class Copy(NamedTuple):
    """A select whose condition is already decided."""

    node: int
    source: int


class Branch(NamedTuple):
    condition: int
    then: list["Statement"]
    otherwise: list["Statement"]


Statement: TypeAlias = int | Copy | Branch


def savings(graph: Graph, roots: Iterable[int]) -> Counter[tuple[int, bool]]:
    """For each condition and outcome, the cost of all that is needed only then."""
    spared: Counter[tuple[int, bool]] = Counter()
    for node, guard in _guards(
        graph, dict.fromkeys(roots, frozenset()), graph.fixed.__getitem__, lambda _: True
    ).items():
        spared.update(dict.fromkeys(guard, _COSTS.get(graph.nodes[node].operation, 1)))
    return spared


def _guards(
    graph: Graph, roots: Mapping[int, Guard], is_given: Callable[[int], bool], branches_on: Callable[[int], bool]
) -> dict[int, Guard]:
    """A node's guard is what all its uses have in common."""
    guards, implied = dict(roots), _implied_by_one_lane(graph)
    for number in range(max(roots, default=-1), -1, -1):
        if number not in guards or is_given(number) or not graph.nodes[number].operands:
            guards.pop(number, None)
            continue
        node, guard = graph.nodes[number], guards[number]
        uses = [guard] * len(node.operands)
        if node.operation == "select" and branches_on(condition := node.operands[0]):
            uses[1:] = (guard | {(condition, outcome), *implied[condition, outcome]} for outcome in (True, False))
        for operand, use in zip(node.operands, uses, strict=True):
            if not any((c, not outcome) in use for c, outcome in use - guard):
                guards[operand] = guards.get(operand, use) & use
    return guards


def _implied_by_one_lane(graph: Graph) -> dict[tuple[int, bool], list[tuple[int, bool]]]:
    """An option that one wheel has chosen is one that some lane has. Else a use of each kind would share no guard."""
    implied = defaultdict(list)
    for number, node in enumerate(graph.nodes):
        if node.operation == "any" and graph.fixed[number]:
            mask = graph.nodes[node.operands[0]]
            is_plain = mask.operation != "not"
            lanes = mask if is_plain else graph.nodes[mask.operands[0]]
            for condition in lanes.operands if lanes.operation == "gather" else ():
                implied[condition, is_plain].append((number, True))
    return implied


class Schedule:
    def __init__(self, graph: Graph, roots: Mapping[int, Guard], is_given: Callable[[int], bool]) -> None:
        self.graph = graph
        self._spared = savings(graph, roots)
        self._entry = frozenset[tuple[int, bool]]().union(*roots.values())
        self.guards = _guards(graph, roots, is_given, self._branches_on)
        self.statements = self._block(sorted(self.guards), frozenset())

    def _worth(self, condition: int) -> float:
        is_entry = (condition, True) in self._entry
        return math.inf if is_entry else self._spared[condition, True] + self._spared[condition, False]

    def _branches_on(self, condition: int) -> bool:
        is_worthwhile = self.graph.fixed[condition] or self._worth(condition) >= WORTH_A_BRANCH
        return is_worthwhile and not self.graph.wide[condition]

    def _block(self, nodes: list[int], active: Guard) -> list[Statement]:
        """Each time, take all that is ready outside any branch; else all that is ready in the earliest branch."""
        inside = set(nodes)
        waiting: dict[int, int] = {}
        users: dict[int, list[int]] = defaultdict(list)
        ready: dict[int | None, list[int]] = defaultdict(list)
        group = {node: self._next_condition(node, active) for node in nodes}
        for node in nodes:
            needs = inside.intersection([*self.graph.nodes[node].operands, *(c for c, _ in self.guards[node])])
            waiting[node] = len(needs)
            for need in needs:
                users[need].append(node)
            if not needs:
                ready[group[node]].append(node)

        statements: list[Statement] = []
        while ready:
            condition = None if None in ready else min(ready, key=lambda c: ready[c][0])
            batch = []
            while ready[condition]:
                batch.append(heapq.heappop(ready[condition]))
                for user in users[batch[-1]]:
                    waiting[user] -= 1
                    if not waiting[user]:
                        heapq.heappush(ready[group[user]], user)
            del ready[condition]
            if condition is None:
                statements += (self._plain(node, active) for node in batch)
            else:
                statements.append(Branch(condition, *(self._arm(batch, active, condition, o) for o in (True, False))))
        return statements

    def _arm(self, nodes: Iterable[int], active: Guard, condition: int, outcome: bool) -> list[Statement]:
        needed = sorted(node for node in nodes if (condition, not outcome) not in self.guards[node])
        return self._block(needed, active | {(condition, outcome)})

    def _next_condition(self, number: int, active: Guard) -> int | None:
        """The outermost branch that the node has yet to enter."""
        decidable = [c for c, _ in self.guards[number] - active if self.guards.get(c, active) <= active]
        if decidable:
            return max(decidable, key=lambda condition: (self._worth(condition), condition))
        node = self.graph.nodes[number]
        undecided = node.operation == "select" and self._plain(number, active) == number
        return node.operands[0] if undecided and self._branches_on(node.operands[0]) else None

    def _plain(self, number: int, active: Guard) -> int | Copy:
        node = self.graph.nodes[number]
        if node.operation == "select":
            for outcome, source in zip((True, False), node.operands[1:], strict=True):
                if (node.operands[0], outcome) in active:
                    return Copy(number, source)
        return number
