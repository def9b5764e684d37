"""Finds packs: nodes, one from each of up to four like parts, that do the same operation on like operands.

A car's wheels are traced by the same code, so nearly all of their arithmetic falls into packs. A poor match only
costs speed: every pack computes exactly what its members did.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from tirefmu.core.graph import COMMUTATIVE, Graph

Pack: TypeAlias = tuple[int, ...]

_SHAPE_DEPTH = 3


class Packs:
    def __init__(self, graph: Graph, nodes: list[int], seeds: Iterable[Pack]) -> None:
        self.graph = graph
        self.home: dict[int, Pack] = {}
        self.operands: dict[Pack, list[Pack]] = {}
        """For each pack, its members' first operands, then their second, and so on."""
        self.users: dict[int, list[int]] = defaultdict(list)
        for node in nodes:
            for operand in graph.nodes[node].operands:
                self.users[operand].append(node)
        self._shapes = self._find_shapes(nodes)

        unexplored: deque[Pack] = deque()
        for seed in seeds:
            unexplored += self._grow_toward_operands(seed)
        while unexplored:
            for candidate in self._like_users(unexplored.popleft()):
                unexplored += self._grow_toward_operands(candidate)
        self.order = self._in_order(nodes)
        """Every pack, and every other node as a pack of one, each after all that it needs."""

    def _find_shapes(self, nodes: list[int]) -> dict[int, int]:
        """Numbers that are equal where the nearest few levels of operations are."""
        graph, shapes = self.graph, dict.fromkeys(nodes, 0)
        for _ in range(_SHAPE_DEPTH):
            numbers: dict[object, int] = {}
            below, shapes = shapes, {}
            for number in nodes:
                node = graph.nodes[number]
                key = None if graph.fixed[number] else (node.operation, *sorted(below[i] for i in node.operands))
                shapes[number] = numbers.setdefault(key, len(numbers))
        return shapes

    def _grow_toward_operands(self, seed: Pack) -> list[Pack]:
        found, candidates = [], deque([seed])
        while candidates:
            pack = candidates.popleft()
            if self._can_pack(pack):
                self.home |= dict.fromkeys(pack, pack)
                self.operands[pack] = list(zip(*(self._aligned(member, pack[0]) for member in pack), strict=True))
                found.append(pack)
                candidates += self.operands[pack]
        return found

    def _can_pack(self, pack: Pack) -> bool:
        taken = any(node in self.home or self.graph.fixed[node] or node not in self._shapes for node in pack)
        return not taken and len(set(pack)) == len(pack) and len({self.graph.nodes[n].operation for n in pack}) == 1

    def _aligned(self, member: int, leader: int) -> tuple[int, ...]:
        """The member's operands, swapped if that is allowed and makes them more like the leader's."""
        operation, operands, _ = self.graph.nodes[member]
        orders = (operands, operands[::-1]) if operation in COMMUTATIVE else (operands,)

        def likeness(order: tuple[int, ...]) -> int:
            pairs = zip(order, self.graph.nodes[leader].operands, strict=True)
            return sum(self._shapes[a] == self._shapes[b] for a, b in pairs)

        return max(orders, key=likeness)

    def _like_users(self, pack: Pack) -> list[Pack]:
        """Users of the members that match one another, in the order in which they were traced."""
        by_lane: list[dict[object, list[int]]] = []
        for member in pack:
            by_lane.append(defaultdict(list))
            for user in dict.fromkeys(self.users[member]):
                if user not in self.home:
                    partners = {self.home.get(operand, ()) for operand in self.graph.nodes[user].operands}
                    by_lane[-1][self._shapes[user], *sorted(partners)].append(user)
        matches = ([lane.get(key, []) for lane in by_lane] for key in by_lane[0])
        return [found for users in matches if len(set(map(len, users))) == 1 for found in zip(*users, strict=True)]

    def _in_order(self, nodes: list[int]) -> list[Pack]:
        """A pack that would have to wait for itself is dissolved."""
        while True:
            needs: dict[Pack, list[Pack]] = defaultdict(list)
            for node in nodes:
                needs[self.home.get(node, (node,))] += (self.home.get(i, (i,)) for i in self.graph.nodes[node].operands)
            try:
                return list(TopologicalSorter(needs).static_order())
            except CycleError as error:
                on_cycle = set(error.args[1])
                newest = next(pack for pack in reversed(self.operands) if pack in on_cycle)
                del self.operands[newest]
                for member in newest:
                    del self.home[member]
