"""The `calculate` tool: arithmetic on numbers, rounded to two decimals."""

import ast
import json
import operator
import sys
from collections.abc import Callable

BINARY: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}


def evaluate(node: ast.expr) -> float:
    """Walks the tree itself, since the expression is the model's and must not run as code."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.UnaryOp):
        return -evaluate(node.operand) if isinstance(node.op, ast.USub) else evaluate(node.operand)
    if isinstance(node, ast.BinOp):
        return BINARY[type(node.op)](evaluate(node.left), evaluate(node.right))
    raise SyntaxError("invalid syntax")


def calculate(expression: str) -> object:
    if not set(expression) <= set("0123456789+-*/(). "):
        return {"error": "Invalid characters in expression"}
    try:
        return str(round(evaluate(ast.parse(expression.strip(), mode="eval").body), 2))
    except (SyntaxError, ArithmeticError, TypeError, RecursionError, MemoryError) as error:
        return {"error": str(error)}


print(json.dumps(calculate(json.load(sys.stdin)["expression"])))
