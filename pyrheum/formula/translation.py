"""The walk over a variable's expression, for whoever writes it in another language."""

import ast
from collections.abc import Callable, Sequence
from inspect import signature
from itertools import count
from typing import Any, TypeVar

from pyrheum.core.errors import DataError
from pyrheum.formula.transforms import STATEFUL, STATELESS, State
from pyrheum.formula.variables import Variable, constant_value, is_constant

Code = TypeVar("Code")


def translated(
    variable: Variable,
    inputs: Sequence[Code],
    state: State,
    operation: Callable[[ast.AST, list[Any], bool], Code],
    call: Callable[[str, Callable[..., Any], Any, dict[str, Any]], Code],
) -> Code:
    """Build a variable's code from that of its columns. Constant parts are passed on as values.

    ``operation`` takes an operator, its operands, and whether it gives true or false. ``call``
    takes a transform's name and function, its ``x`` and its other arguments; an elementwise one
    has no ``x``, but ``values``.
    """
    calls = count()  # States are numbered in the order in which the formula's calls finish.

    def called(name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        function = STATELESS.get(name) or STATEFUL[name]
        if name in STATEFUL:
            options["state"] = state.get(next(calls), {})
        bound = signature(function).bind(*arguments, **options)
        bound.apply_defaults()
        given = dict(bound.arguments)
        x = given.pop("x", None)
        if name == "c":
            raise DataError("it puts a column in a list")
        if name != "log" and any(isinstance(each, type(inputs[0])) for each in given.values()):
            raise DataError(f"it gives {name}() a column where a fixed number is expected")
        return x if name == "I" else call(name, function, x, given)

    def of(node: ast.expr) -> Any:
        if is_constant(node):
            return constant_value(node)
        match node:
            case ast.Name():
                return inputs[int(node.id[1:])]
            case ast.UnaryOp():
                return operation(node.op, [of(node.operand)], isinstance(node.op, ast.Not))
            case ast.BinOp():
                return operation(node.op, [of(node.left), of(node.right)], False)
            case ast.BoolOp():
                return operation(node.op, [of(each) for each in node.values], True)
            case ast.Compare(ops=[sign]):
                left, right = of(node.left), of(node.comparators[0])
                if not isinstance(right, str):
                    return operation(sign, [left, right], True)
                equal = called("%in%", [left, right], {})
                return equal if isinstance(sign, ast.Eq) else operation(ast.Not(), [equal], True)
            case ast.Call(func=ast.Name(id=name)):
                arguments = [of(each) for each in node.args]
                options = {str(each.arg): of(each.value) for each in node.keywords}
                return called(name.replace("_", "."), arguments, options)
        raise DataError("it puts a column in a list")

    return inputs[0] if variable.tree is None else of(variable.tree)
