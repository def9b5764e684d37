"""A sparse LU factorization, done on symbols, so that the compiled step holds only the arithmetic that it needs."""

from collections.abc import Mapping

from tirefmu.physics.maths import Value

Row = dict[int, Value]


class SparseLU:
    """Pivots stay on the diagonal, in the order that fills in least (Markowitz). The caller checks their size."""

    def __init__(self, matrix: Mapping[int, Row]) -> None:
        rows = {i: dict(row) for i, row in matrix.items()}
        self.pivots: list[Value] = []
        self._steps: list[tuple[int, Value, Row, Row]] = []
        while rows:
            k = min(rows, key=lambda i: (len(rows[i]) - 1) * (sum(i in row for row in rows.values()) - 1))
            upper = rows.pop(k)
            self.pivots.append(upper.pop(k))
            inverse = 1 / self.pivots[-1]
            lower = {i: row.pop(k) * inverse for i, row in rows.items() if k in row}
            for i, factor in lower.items():
                for j, entry in upper.items():
                    rows[i][j] = rows[i].get(j, 0.0) - factor * entry
            self._steps.append((k, inverse, lower, upper))

    def solve(self, right_side: Row) -> Row:
        x = dict(right_side)
        for k, _, lower, _ in self._steps:
            for i, factor in lower.items():
                x[i] = x[i] - factor * x[k]
        for k, inverse, _, upper in reversed(self._steps):
            x[k] = (x[k] - dot(upper, x)) * inverse
        return x


def dot(row: Row, vector: Row) -> Value:
    return sum(entry * vector[j] for j, entry in row.items())
