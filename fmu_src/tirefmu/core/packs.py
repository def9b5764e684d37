"""Finds packs: nodes, one from each of up to four like parts, that do the same operation on like operands.

A car's wheels are traced by the same code, so nearly all of their arithmetic falls into packs. Signs may differ, as
they do between left and right. A poor match only costs speed: every pack computes what its members did.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from tirefmu.core.graph import COMMUTATIVE, Graph, Signed

Pack: TypeAlias = tuple[int, ...]

_SHAPE_DEPTH = 3


class Column(NamedTuple):
    """One operand of each member of a pack."""

    nodes: Pack
    signs: tuple[int, ...]


class Packs:
    def __init__(self, graph: Graph, nodes: list[int], seeds: Iterable[Pack]) -> None:
        self.graph = graph
        self.forms = {node: self._form(node) for node in nodes if graph.nodes[node].operation != "negate"}
        """Each node's operation and signed operands, with a subtraction as an addition."""
        self.home: dict[int, Pack] = {}
        self.columns: dict[Pack, list[Column]] = {}
        self.users: dict[int, list[int]] = defaultdict(list)
        for node, (_, operands) in self.forms.items():
            for operand, _ in operands:
                self.users[operand].append(node)
        self._shapes = self._find_shapes()

        unexplored: deque[Pack] = deque()
        for seed in seeds:
            unexplored += self._grow_toward_operands(tuple(graph.signed(node)[0] for node in seed))
        while unexplored:
            for candidate in self._like_users(unexplored.popleft()):
                unexplored += self._grow_toward_operands(candidate)
        self.order = self._in_order(nodes)
        """Every pack, and every other node as a pack of one, each after all that it needs."""

    def _form(self, node: int) -> tuple[str, list[Signed]]:
        operation, operands, _ = self.graph.nodes[node]
        signed = [self.graph.signed(operand) for operand in operands]
        if operation == "subtract":
            return "add", [signed[0], (signed[1][0], -signed[1][1])]
        return operation, signed

    def _find_shapes(self) -> dict[int, int]:
        """Numbers that are equal where the nearest few levels of operations are."""
        shapes = dict.fromkeys(self.forms, 0)
        for _ in range(_SHAPE_DEPTH):
            numbers: dict[object, int] = {}
            below, shapes = shapes, {}
            for node, (operation, operands) in self.forms.items():
                key = None if self.graph.fixed[node] else (operation, *sorted(below[i] for i, _ in operands))
                shapes[node] = numbers.setdefault(key, len(numbers))
        return shapes

    def _grow_toward_operands(self, seed: Pack) -> list[Pack]:
        found, candidates = [], deque([seed])
        while candidates:
            pack = candidates.popleft()
            if self._can_pack(pack):
                self.home |= dict.fromkeys(pack, pack)
                columns = zip(*(self._aligned(member, pack[0]) for member in pack), strict=True)
                self.columns[pack] = [Column(*zip(*column, strict=True)) for column in columns]
                found.append(pack)
                candidates += (column.nodes for column in self.columns[pack])
        return found

    def _can_pack(self, pack: Pack) -> bool:
        taken = any(node in self.home or self.graph.fixed[node] or node not in self.forms for node in pack)
        return not taken and len(set(pack)) == len(pack) and len({self.forms[node][0] for node in pack}) == 1

    def _aligned(self, member: int, leader: int) -> list[Signed]:
        """The member's operands, swapped if that is allowed and makes them more like the leader's."""
        operation, operands = self.forms[member]

        def likeness(order: list[Signed]) -> int:
            pairs = [(a, b) for (a, _), (b, _) in zip(order, self.forms[leader][1], strict=True)]
            return sum(
                4 * (self.home.get(a, a) == self.home.get(b, b))
                + 2 * (self._shapes[a] == self._shapes[b])
                + (self.forms[a][0] == self.forms[b][0])
                for a, b in pairs
            )

        return max((operands, operands[::-1]) if operation in COMMUTATIVE else (operands,), key=likeness)

    def _like_users(self, pack: Pack) -> list[Pack]:
        """Users of the members that match: first those with the very same other operands, then by shape alone."""
        found: list[Pack] = []
        for partner in (lambda node: self.home.get(node, node), self.home.get):
            by_lane: list[dict[object, list[int]]] = [defaultdict(list) for _ in pack]
            for member, users in zip(pack, by_lane, strict=True):
                for user in dict.fromkeys(self.users[member]):
                    if user not in self.home:
                        partners = frozenset(partner(operand) for operand, _ in self.forms[user][1])
                        users[self._shapes[user], partners].append(user)
            for key in by_lane[0]:
                match = [lane.get(key, []) for lane in by_lane]
                found += zip(*match, strict=True) if len(set(map(len, match))) == 1 else []
        return found

    def _in_order(self, nodes: list[int]) -> list[Pack]:
        """Depth first. Where packs would wait for each other, the newest of them is dissolved."""
        ages = {pack: age for age, pack in enumerate(self.columns)}
        order: list[Pack] = []
        done: set[int] = set()
        for node in nodes:
            path: list[Pack] = []
            while node not in done:
                needed = (i for member in path[-1] for i in self.graph.nodes[member].operands) if path else [node]
                missing = next((i for i in needed if i not in done), None)
                if missing is None:
                    order.append(path.pop())
                    done.update(order[-1])
                elif (unit := self.home.get(missing, (missing,))) not in path:
                    path.append(unit)
                else:
                    newest = max(path[path.index(unit) :], key=lambda pack: ages.get(pack, -1))
                    del path[path.index(newest) :], self.columns[newest]
                    for member in newest:
                        del self.home[member]
        return order
