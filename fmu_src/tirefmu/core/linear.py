"""A sparse LU factorization, done on symbols, so that the compiled step holds only the arithmetic that it needs."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tirefmu.physics.maths import Value

Row = dict[int, Value]


class _Elimination(NamedTuple):
    """Of one block, from the rows that remain."""

    inverse: dict[int, Row]
    upper: dict[int, Row]
    """The block's rows, without the block."""
    lower: dict[int, Row]
    """The block's columns, by row."""


class SparseLU:
    """Pivots stay on the diagonal, in an order that fills in little. The caller checks their size.

    Unknowns of one kind, such as the wheel speeds, are eliminated together, and a coupled pair as one block. All then
    get the same arithmetic, which the code generator can run side by side.
    """

    def __init__(self, matrix: Mapping[int, Row], kinds: Mapping[int, Hashable]) -> None:
        rows = {i: dict(row) for i, row in matrix.items()}
        self.pivots: list[Value] = []
        self._steps: list[_Elimination] = []
        families: dict[Hashable, list[int]] = {}
        for i in rows:
            families.setdefault(kinds.get(i), []).append(i)

        def precedence(kind: Hashable) -> tuple[bool, int]:
            first, *others = families[kind]
            fill_in = (len(rows[first]) - 1) * (sum(first in row for row in rows.values()) - 1)  # Markowitz's count
            return fill_in > 0 and not others, fill_in

        while families:
            family = families.pop(min(families, key=precedence))
            for k in family:
                if k in rows:
                    twins = [j for j in rows[k] if j != k and j in family and k in rows[j]]
                    self._eliminate([k, *twins] if len(twins) == 1 else [k], rows)

    def _eliminate(self, block: list[int], rows: dict[int, Row]) -> None:
        upper = {i: rows.pop(i) for i in block}
        inverse = self._inverse({i: {j: row.pop(j) for j in block} for i, row in upper.items()})
        upper = {i: combination(inverse[i], upper) for i in block}
        lower = {i: factors for i, row in rows.items() if (factors := {j: row.pop(j) for j in block if j in row})}
        for i, factors in lower.items():
            rows[i] |= {j: rows[i].get(j, 0.0) - fill for j, fill in combination(factors, upper).items()}
        self._steps.append(_Elimination(inverse, upper, lower))

    def _inverse(self, block: dict[int, Row]) -> dict[int, Row]:
        if len(block) == 1:
            ((i, row),) = block.items()
            self.pivots.append(row[i])
            return {i: {i: 1 / row[i]}}
        inverse = {}
        for i, j in (tuple(block), tuple(block)[::-1]):
            ratio = block[i][j] / block[j][j]
            self.pivots.append(block[i][i] - ratio * block[j][i])
            inverse[i] = {i: 1 / self.pivots[-1], j: -ratio / self.pivots[-1]}
        self.pivots += (block[i][i] for i in block)
        return inverse

    def solve(self, right_side: Row) -> Row:
        x = dict(right_side)
        for inverse, _, lower in self._steps:
            x |= {i: dot(row, x) for i, row in inverse.items()}
            x |= {i: x[i] - dot(row, x) for i, row in lower.items()}
        for _, upper, _ in reversed(self._steps):
            x |= {i: x[i] - dot(row, x) for i, row in upper.items()}
        return x


def dot(row: Row, vector: Row) -> Value:
    return sum(entry * vector[j] for j, entry in row.items())


def combination(weights: Row, rows: Mapping[int, Row]) -> Row:
    total: Row = {}
    for i, weight in weights.items():
        total |= {j: total.get(j, 0.0) + weight * entry for j, entry in rows[i].items()}
    return total
