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
    """Pivots stay on the diagonal, in the order that fills in least (Markowitz). The caller checks their size.

    Two coupled unknowns of one kind, such as an axle's wheel speeds, go together as a block. Both then get the same
    arithmetic, which the code generator can run side by side.
    """

    def __init__(self, matrix: Mapping[int, Row], kinds: Mapping[int, Hashable]) -> None:
        rows = {i: dict(row) for i, row in matrix.items()}
        self.pivots: list[Value] = []
        self._steps: list[_Elimination] = []
        while rows:
            k = min(rows, key=lambda i: (len(rows[i]) - 1) * (sum(i in row for row in rows.values()) - 1))
            twins = [j for j in rows[k] if j != k and k in rows[j] and kinds.get(j) is kinds.get(k)]
            upper = {i: rows.pop(i) for i in (k, *(twins if len(twins) == 1 else ()))}
            inverse = self._inverse({i: {j: row.pop(j) for j in upper} for i, row in upper.items()})
            lower = {i: {j: row.pop(j) for j in upper if j in row} for i, row in rows.items()}
            columns = dict.fromkeys(j for row in upper.values() for j in row)
            upper = {i: _combination(inverse[i], upper, columns) for i in inverse}
            for i, factors in lower.items():
                for j, fill in _combination(factors, upper, columns).items():
                    rows[i][j] = rows[i].get(j, 0.0) - fill
            self._steps.append(_Elimination(inverse, upper, {i: row for i, row in lower.items() if row}))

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


def _combination(weights: Row, rows: Mapping[int, Row], columns: Mapping[int, None]) -> Row:
    terms = {j: [weight * rows[i][j] for i, weight in weights.items() if j in rows[i]] for j in columns}
    return {j: sum(products) for j, products in terms.items() if products}
