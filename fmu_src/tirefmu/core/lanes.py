"""Rewrites a graph so that each pack of like operations is one operation on a vector of four lanes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial, reduce

from tirefmu.core.branches import savings
from tirefmu.core.graph import LANES, Graph, Signed
from tirefmu.core.packs import Column, Pack, Packs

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
            reduced = self._reduction(unit[0]) if operation in ("add", "subtract", "and") else None
            self.scalars[unit[0]] = reduced or graph.node(operation, *(self.scalars[i] for i in operands), text=text)
        else:
            operation, columns = self.packs.forms[unit[0]][0], list(map(self._signed_vector, self.packs.columns[unit]))
            vector = self.vectors[unit] = _wide_operation(graph, operation, columns, operands[0], self.spared)
            self.scalars |= {node: graph.node("lane", vector, text=str(i)) for i, node in enumerate(unit)}

    def _signed_vector(self, column: Column) -> int:
        graph, vector = self.graph, self._vector(column.nodes)
        if set(column.signs) == {1}:
            return vector
        if set(column.signs) == {-1}:
            return graph.node("negate", _wide_number(graph, vector))
        signs = (graph.constant(float(column.signs[i % len(column.signs)])) for i in range(LANES))
        return graph.node("multiply", _wide_number(graph, vector), graph.node("gather", *signs))

    def _vector(self, column: Pack) -> int:
        """A scalar stays one where all lanes share it. A pack of two or three repeats members to fill the lanes."""
        if len(set(column)) == 1:
            return self.scalars[column[0]]
        if column in self.vectors:
            return self.vectors[column]
        return self.graph.node("gather", *(self.scalars[column[i % len(column)]] for i in range(LANES)))

    def _reduction(self, root: int) -> int | None:
        """A sum or conjunction over whole packs is done in their lanes, and across the lanes once."""
        graph, home = self.graph, self.packs.home
        join = "and" if graph.nodes[root].operation == "and" else "add"
        terms = self._terms(root, join)
        counts = Counter(terms)
        packs = dict.fromkeys((home[node], sign) for node, sign in terms if home.get(node) in self.vectors)
        whole = [(pack, sign) for pack, sign in packs if [counts[node, sign] for node in pack] == [1] * LANES]
        if not whole:
            return None

        others = [(self.scalars[node], sign) for node, sign in terms if (home.get(node), sign) not in whole]
        vectors = [(self.vectors[pack], sign) for pack, sign in whole]
        if join == "add":
            vector, sign = graph.signed(graph.sum(vectors))
            return graph.sum([*others, (graph.node("sum", vector), sign)])
        both = partial(graph.node, "and")
        any_fails = graph.node("any", graph.node("not", reduce(both, (mask for mask, _ in vectors))))
        return reduce(both, [*(condition for condition, _ in others), graph.node("not", any_fails)])

    def _terms(self, root: int, join: str) -> list[Signed]:
        """Each term with its sign, through every partial result that nothing else needs."""
        terms, pending = [], [(root, 1)]
        while pending:
            node, sign = pending.pop()
            operation, operands = self.packs.forms[node]
            is_private = len(self.packs.users[node]) == 1 and node not in self.packs.home
            if node == root or (operation == join and is_private and not self.graph.fixed[node]):
                pending += [(operand, sign * own) for operand, own in operands]
            else:
                terms.append((node, sign))
        return terms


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
