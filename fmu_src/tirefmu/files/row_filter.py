"""Conditions on the rows of a table, such as `ET > 120 and abs(SA) < 10`. The text is parsed, and never run."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tirefmu.core.errors import ModelError
from tirefmu.files.tables import Table

_LONGEST_CONDITION = 500
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}


def rows_where(table: Table, condition: str) -> NDArray[np.bool_]:
    """Which rows meet the condition. Its names are the table's columns, in their own units and signs, and `row`."""

    def refusal(part: str) -> ModelError:
        allowed = "compare columns and numbers with < <= > >= == !=, using + - * /, abs(), and, or, not"
        return ModelError(f"--where cannot use {part[:80]!r}: {allowed}")

    def truth(node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(operator, parts):
                return reduce(np.logical_and if isinstance(operator, ast.And) else np.logical_or, map(truth, parts))
            case ast.UnaryOp(ast.Not(), operand):
                return np.logical_not(truth(operand))
            case ast.Compare(first, operators, others) if all(type(o) in _COMPARISONS for o in operators):
                values = [number(operand) for operand in (first, *others)]
                links = (_COMPARISONS[type(o)](a, b) for o, a, b in zip(operators, values, values[1:], strict=False))
                return reduce(np.logical_and, links)
        raise refusal(ast.unparse(node))

    def number(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(value) | float(value)):
                return float(value)
            case ast.Name("row") if table.find("row") is None:
                return table.row_numbers
            case ast.Name(name) | ast.Constant(str(name)):
                return table.column(name, option="--where").numbers(gaps=True)
            case ast.Call(ast.Name("abs"), [argument], []):
                return np.abs(number(argument))
            case ast.UnaryOp(operator, operand) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](number(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](number(left), number(right))
        raise refusal(ast.unparse(node))

    if len(condition) > _LONGEST_CONDITION:
        raise ModelError(f"--where is longer than {_LONGEST_CONDITION} characters")
    try:
        with np.errstate(all="ignore"):
            return np.broadcast_to(truth(ast.parse(condition.strip(), mode="eval").body), table.row_numbers.shape)
    except (SyntaxError, OverflowError, RecursionError):
        raise refusal(condition) from None
