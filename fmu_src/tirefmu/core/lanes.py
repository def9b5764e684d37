"""Rewrites a graph so that each pack of like operations is one operation on a vector of four lanes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

from tirefmu.core.branches import savings
from tirefmu.core.graph import LANES, Graph
from tirefmu.core.packs import Pack, Packs

# The additions that a branch must spare: on a parameter, and on a value that varies.
WORTH_SKIPPING_AN_OPTION, WORTH_TESTING_LANES = 3, 60


def in_lanes(graph: Graph, roots: Sequence[int], seeds: Iterable[Pack]) -> dict[int, int]:
    """For each node that `roots` need, the node that now computes it."""
    rewriter = _Rewriter(graph, Packs(graph, graph.needed_for(roots), seeds), savings(graph, roots))
    for unit in rewriter.packs.order:
        rewriter.rewrite(unit)
    return rewriter.scalars


def widened(graph: Graph, roots: Sequence[int]) -> list[int]:
    """The same results for four points at once: every load that is not fixed becomes a vector."""
    spared, new = savings(graph, roots), {}
    for number in graph.needed_for(roots):
        operation, operands, text = graph.nodes[number]
        if graph.fixed[number]:
            new[number] = number
        elif operation == "load":
            new[number] = graph.node("wide_load", text=text)
        else:
            new[number] = _wide_operation(graph, operation, [new[operand] for operand in operands], operands[0], spared)
    return [_wide_number(graph, new[root]) for root in roots]


class _Rewriter:
    def __init__(self, graph: Graph, packs: Packs, spared: Counter[tuple[int, bool]]) -> None:
        self.graph, self.packs, self.spared = graph, packs, spared
        self.scalars: dict[int, int] = {}
        self.vectors: dict[Pack, int] = {}

    def rewrite(self, unit: Pack) -> None:
        graph = self.graph
        operation, operands, text = graph.nodes[unit[0]]
        if not operands:
            self.scalars |= {node: node for node in unit}
        elif len(unit) == 1:
            reduced = self._reduction(unit[0]) if operation in ("add", "and") else None
            self.scalars[unit[0]] = reduced or graph.node(operation, *(self.scalars[i] for i in operands), text=text)
        else:
            columns = [self._vector(column) for column in self.packs.operands[unit]]
            vector = self.vectors[unit] = _wide_operation(graph, operation, columns, operands[0], self.spared)
            self.scalars |= {node: graph.node("lane", vector, text=str(i)) for i, node in enumerate(unit)}

    def _vector(self, column: Pack) -> int:
        """A scalar stays one where all lanes share it. A pack of two or three repeats members to fill the lanes."""
        if len(set(column)) == 1:
            return self.scalars[column[0]]
        if column in self.vectors:
            return self.vectors[column]
        return self.graph.node("gather", *(self.scalars[column[i % len(column)]] for i in range(LANES)))

    def _reduction(self, root: int) -> int | None:
        """A sum or conjunction over whole packs is done in their lanes, and across the lanes once."""
        graph, operation = self.graph, self.graph.nodes[root].operation
        terms, pending = [], list(graph.nodes[root].operands)
        while pending:
            term = pending.pop()
            is_inner = graph.nodes[term].operation == operation and len(self.packs.users[term]) == 1
            if is_inner and term not in self.packs.home and not graph.fixed[term]:
                pending += graph.nodes[term].operands
            else:
                terms.append(term)
        counts = Counter(terms)
        homes = dict.fromkeys(self.packs.home.get(term) for term in terms)
        whole = [pack for pack in self.vectors.keys() & homes if all(counts[member] == 1 for member in pack)]
        whole = sorted(pack for pack in whole if len(pack) == LANES)
        if not whole:
            return None

        def joined(nodes: Iterable[int]) -> int:
            return reduce(lambda a, b: graph.node(operation, a, b), nodes)

        vector = joined(self.vectors[pack] for pack in whole)
        if operation == "and":
            across = graph.node("not", graph.node("any", graph.node("not", vector)))
        else:
            lanes = [graph.node("lane", vector, text=str(i)) for i in range(LANES)]
            across = joined([joined(lanes[::2]), joined(lanes[1::2])])
        return joined([*(self.scalars[term] for term in terms if self.packs.home.get(term) not in whole), across])


def _wide_operation(
    graph: Graph, operation: str, operands: list[int], first_scalar: int, spared: Counter[tuple[int, bool]]
) -> int:
    if operation in ("and", "or", "not"):
        return graph.node(operation, *(_spread(graph, operand) for operand in operands))
    if operation != "select":
        return graph.node(operation, *(_wide_number(graph, operand) for operand in operands))
    condition, *arms = operands
    arms = [_wide_number(graph, arm) for arm in arms]
    if graph.wide[condition]:
        # Lanes may differ, so both sides are blended. A costly side that no lane takes is still skipped.
        for n, (outcome, mask) in enumerate(((True, condition), (False, graph.node("not", condition)))):
            if spared[first_scalar, outcome] >= (
                WORTH_SKIPPING_AN_OPTION if graph.fixed[condition] else WORTH_TESTING_LANES
            ):
                arms[n] = graph.node("select", graph.node("any", mask), arms[n], _spread(graph, graph.constant(0.0)))
    return graph.node("select", condition, *arms)


def _wide_number(graph: Graph, node: int) -> int:
    if graph.is_condition(node):
        one, zero = (_spread(graph, graph.constant(value)) for value in (1.0, 0.0))
        return graph.node("select", node, one, zero)
    return _spread(graph, node)


def _spread(graph: Graph, node: int) -> int:
    return node if graph.wide[node] else graph.node("gather", *[node] * LANES)
