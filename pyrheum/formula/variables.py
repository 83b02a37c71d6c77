"""One variable of a formula: a column, or an expression such as ``log(crp + 1)``.

An expression's syntax tree is checked against a fixed list when it is read, and is then walked
by the few lines here. It never reaches ``eval``, so a formula cannot run code.
"""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import Factor, level_name
from pyrheum.formula.transforms import (
    LEVEL_KEEPERS,
    LEVEL_TESTS,
    STATEFUL,
    STATELESS,
    State,
    numbers,
)

# These keep a term within the depth of recursion that parsing and computing it allow.
_LONGEST = 2_000
_MOST_NODES = 400

_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_ORDERINGS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
# Calls that give their arguments a role in the model, with R's names for the arguments.
ROLES = {"Surv": ("time", "time2", "event"), "offset": ("object",), "strata": ()}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.List, ast.Name, ast.Load)

# R's spellings in Python's, chosen so that operators keep R's precedence.
_SPELLINGS = {"^": "**", "&": " and ", "|": " or ", "!": " not ", "Inf": "1e999", "%in%": "@"}
_SPELLINGS |= {"TRUE": "True", "FALSE": "False", "True": "True", "False": "False"}
_PIECE = re.compile(
    r"""`(?P<quoted>[^`]+)` | "[^"]*" | '[^']*' | != | [\^&|!]
    | %in% (?:\s*(?P<first>\d{1,3}):(?P<last>\d{1,3})\b(?!\s*[.^]))?
    | (?P<option>raw|right|center|scale)\s*=\s*(?P<flag>[TF])(?=\s*[,)])
    | (?P<number>\.?\d[\d.]*(?:[eE][+-]?\d+)?)L?
    | (?P<name>[\w.]+)(?P<role>\s*(?:\(|=(?!=)))?""",
    re.VERBOSE,
)
_PUNCTUATION = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[][(),]""")


@dataclass(frozen=True)
class Variable:
    """A column, if ``tree`` is None, or else a checked expression of ``columns``."""

    label: str
    columns: tuple[str, ...]
    tree: ast.expr | None = None

    @classmethod
    def column(cls, name: str) -> "Variable":
        """Stand for a column as it is."""
        return cls(name, (name,))

    @classmethod
    def expression(cls, text: str) -> "Variable":
        """Read an expression, refusing all but the listed functions and plain arithmetic."""
        if len(text) > _LONGEST:
            raise DataError(f"A term of a formula can have at most {_LONGEST:,} characters.")
        tree, columns = _parsed(text)
        nodes = list(ast.walk(tree))
        if len(nodes) <= _MOST_NODES:
            tree = _LevelTests().visit(tree)
            nodes = list(ast.walk(tree))
        inner = nodes[1:] if isinstance(tree, ast.Call) and function_name(tree) in ROLES else nodes
        if len(nodes) > _MOST_NODES or not all(map(_allowed, inner)) or not columns:
            raise DataError(
                f"The formula cannot use {text!r}. A term may hold only columns, numbers, "
                "arithmetic, comparisons and the listed functions. Compute it as a column first."
            )
        return cls(text, columns, tree)

    @property
    def function(self) -> str:
        """The name of the outermost call, if there is one."""
        return function_name(self.tree) if isinstance(self.tree, ast.Call) else ""

    @cached_property
    def arguments(self) -> list["Variable"]:
        """What ``Surv``, ``offset`` or ``strata`` is given, in R's order."""
        names, given = ROLES[self.function], {}
        pieces = [re.fullmatch(r"(?s)(?:(\w+)\s*=(?!=))?\s*(.*)", x) for x in _split(self.label)]
        named = [(piece[1], piece[2]) for piece in pieces if piece]
        free = (place for place in range(len(named) + 3) if place not in given)
        for name, text in sorted(named, key=lambda pair: pair[0] is None):
            if name is not None and name not in names:
                raise DataError(f"The formula cannot use {name}= in {self.label}. Leave it out.")
            variable = Variable.expression(text)
            if variable.function in ROLES:
                raise DataError(f"The formula cannot use {text} inside {self.function}().")
            bare = isinstance(variable.tree, ast.Name)
            place = next(free) if name is None else names.index(name)
            given[place] = Variable.column(variable.columns[0]) if bare else variable
        if names and len(given) not in ((2, 3) if self.function == "Surv" else (1,)):
            raise DataError(
                f"The formula cannot use {self.label}. Write Surv(time, status), "
                "Surv(entry, time, status) or offset(x)."
            )
        return [given[place] for place in sorted(given)]

    def column_names(self, width: int) -> list[str]:
        """Name the columns of a spline or a polynomial, as R's ``glm`` does."""
        if self.function == "rcs":
            return [self.label + self.columns[0] + "'" * primes for primes in range(width)]
        return [self.label] if width == 1 else [f"{self.label}{k + 1}" for k in range(width)]

    @property
    def key(self) -> tuple[str, ...]:
        """What is equal for two spellings of the same variable."""
        return self.columns if self.tree is None else (*self.columns, ast.dump(self.tree))

    @property
    def factor_columns(self) -> set[str]:
        """The columns that this variable declares to be categorical, as ``factor(site)`` does."""
        if self.function == "strata":
            return {
                name
                for each in self.arguments
                for name in (each.factor_columns if each.tree else each.columns)
            }
        return {
            self.columns[int(node.args[0].id[1:])]
            for node in self._calls()
            if function_name(node) in LEVEL_KEEPERS
            and node.args
            and isinstance(node.args[0], ast.Name)
        }

    @property
    def learns(self) -> bool:
        """Whether this variable takes means or knots from the training rows."""
        return any(function_name(call) in STATEFUL.keys() - LEVEL_KEEPERS for call in self._calls())

    @property
    def compares(self) -> bool:
        """Whether this variable asks on which side of a threshold a value lies."""
        return self.tree is not None and any(
            isinstance(node, ast.Compare)
            or (isinstance(node, ast.Call) and function_name(node) in ("cut", *LEVEL_TESTS))
            for node in ast.walk(self.tree)
        )

    def evaluate(self, column: Callable[[str], Any], state: State) -> Any:
        """Return a Factor, or numbers with a row per patient. An empty ``state`` is learnt."""
        if self.tree is None:
            return column(self.label)
        inputs = [column(name) for name in self.columns]
        try:
            with np.errstate(all="ignore"):
                value = _value(self.tree, inputs, state)
            if isinstance(value, Factor):
                return value
            if not isinstance(value, np.ndarray) or value.shape[:1] != (_length(inputs[0]),):
                raise DataError("it must give one value for each row")
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            cause = re.sub(r"^\S+\(\) ", "the function ", str(error)).rstrip(".")
            raise DataError(f"Cannot compute {self.label}: {cause}.") from error
        if value.dtype == bool and value.ndim == 1:
            return Factor(value.astype(np.intp), (False, True))
        self._require_finite(value, inputs)
        return numbers(value)

    def _calls(self) -> list[ast.Call]:
        nodes = ast.walk(self.tree) if self.tree else ()
        return [node for node in nodes if isinstance(node, ast.Call)]

    def _require_finite(self, value: np.ndarray, inputs: list[Any]) -> None:
        bad = np.flatnonzero(~np.isfinite(value).all(axis=tuple(range(1, value.ndim))))
        if len(bad):
            given = [(x.labels() if isinstance(x, Factor) else x)[bad[0]] for x in inputs]
            where = " and ".join(
                f"{name!r} is {level_name(x)}" for name, x in zip(self.columns, given, strict=True)
            )
            raise DataError(
                f"{self.label} is infinite or undefined in {len(bad):,} of {len(value):,} rows, "
                f"first where {where}. Change the transform, or leave those rows out."
            )


def _length(value: Any) -> int:
    return len(value.codes if isinstance(value, Factor) else value)


def _parsed(text: str) -> tuple[ast.expr, tuple[str, ...]]:
    """Parse R's syntax as Python's, with the columns renamed ``_0``, ``_1`` and so on."""
    columns: dict[str, int] = {}

    def respelt(piece: re.Match[str]) -> str:
        if piece["first"]:
            low, high = sorted(map(int, piece.group("first", "last")))
            return f"@{[*range(low, high + 1)]}"
        if piece["option"]:  # Anywhere else, T may be a column.
            return f"{piece['option']}={piece['flag'] == 'T'}"
        if piece["number"]:
            return piece["number"]
        name, role = piece["quoted"] or piece["name"], (piece["role"] or "").strip()
        if role == "(":
            name = name.removeprefix("np.")
            if name not in STATELESS and name not in STATEFUL and name not in ROLES:
                raise DataError(
                    f"The formula cannot call {name!r}. Its functions are "
                    f"{quoted(sorted({*STATELESS, *STATEFUL, *ROLES} - {*LEVEL_TESTS}), most=40)}. "
                    "Compute anything else as a column first."
                )
            return f"{name.replace('.', '_')}("
        if name is None or role or piece[0] in _SPELLINGS:
            return _SPELLINGS.get(piece[0], piece[0])
        return f" _{columns.setdefault(name, len(columns))} "

    try:
        return ast.parse(_PIECE.sub(respelt, text).strip(), mode="eval").body, tuple(columns)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise DataError(
            f"The formula's term {text!r} cannot be read. Check its brackets and operators, and "
            "put a name that has spaces between backticks."
        ) from error


class _LevelTests(ast.NodeTransformer):
    """Turn ``%in%``, and the ordering of a factor against a label, into calls."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        left = node.left
        if not isinstance(node.op, ast.MatMult):
            return self.generic_visit(node)
        bare = left.col_offset == node.col_offset  # Not between brackets.
        if bare and isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult | ast.Div):
            node.left, left.right = left.right, node  # R takes %in% before these.
            return self.visit(left)
        return self.generic_visit(ast.Call(ast.Name("%in%", ast.Load()), [left, node.right], []))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        sign, right = _ORDERINGS.get(type(node.ops[0])), node.comparators[0]
        is_label = isinstance(right, ast.Constant) and isinstance(right.value, str)
        if sign is None or not is_label or len(node.ops) > 1:
            return self.generic_visit(node)
        return self.generic_visit(ast.Call(ast.Name(sign, ast.Load()), [node.left, right], []))


def _split(call: str) -> list[str]:
    """Return the text of each argument of a call."""
    depth, cuts = 0, []
    for mark in _PUNCTUATION.finditer(call):
        depth += mark[0] in ("(", "[")
        if depth == 1 and mark[0] in ("(", ",", ")"):
            cuts.append(mark.start())
        depth -= mark[0] in (")", "]")
    return [call[start + 1 : end].strip() for start, end in pairwise(cuts)]


def function_name(call: ast.Call) -> str:
    """Return the name of the function that is called, as R spells it."""
    return call.func.id.replace("_", ".") if isinstance(call.func, ast.Name) else ""


def _allowed(node: ast.AST) -> bool:
    match node:
        case ast.Call():
            return function_name(node) in STATELESS or function_name(node) in STATEFUL
        case ast.keyword():
            return node.arg not in (None, "state")
        case ast.Constant():
            return isinstance(node.value, int | float | str)
        case ast.Compare():
            return len(node.ops) == 1
    return isinstance(node, _STRUCTURE) or type(node) in _OPERATORS


def is_constant(node: ast.expr) -> bool:
    """Say whether an expression names no column, but only functions."""
    functions = {each.func for each in ast.walk(node) if isinstance(each, ast.Call)}
    return all(each in functions for each in ast.walk(node) if isinstance(each, ast.Name))


def constant_value(tree: ast.expr) -> Any:
    """Return the value of a checked part of an expression that names no column."""
    with np.errstate(all="ignore"):
        return _value(tree, [], {})


def _value(tree: ast.expr, inputs: list[Any], state: State) -> Any:
    calls = iter(range(_MOST_NODES))

    def of(node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return inputs[int(node.id[1:])]
            case ast.List():
                return [of(item) for item in node.elts]
            case ast.UnaryOp():
                return _OPERATORS[type(node.op)](numbers(of(node.operand)))
            case ast.BinOp():
                return _OPERATORS[type(node.op)](numbers(of(node.left)), numbers(of(node.right)))
            case ast.BoolOp():
                return reduce(_OPERATORS[type(node.op)], [numbers(of(x)) for x in node.values])
            case ast.Compare():
                return _compared(node.ops[0], of(node.left), of(node.comparators[0]))
        assert isinstance(node, ast.Call)
        name, arguments = function_name(node), [of(argument) for argument in node.args]
        options = {str(option.arg): of(option.value) for option in node.keywords}
        if name in STATEFUL:
            return STATEFUL[name](*arguments, **options, state=state.setdefault(next(calls), {}))
        return STATELESS[name](*arguments, **options)

    return of(tree)


def _compared(operator: ast.cmpop, left: Any, right: Any) -> Any:
    if (
        isinstance(left, Factor)
        and isinstance(right, str)
        and type(operator) in (ast.Eq, ast.NotEq)
    ):
        names = [level_name(level) for level in left.levels]
        if right not in names:
            raise DataError(f"{right!r} is not among the levels {quoted(names)}")
        left, right = left.codes, names.index(right)
    return _OPERATORS[type(operator)](numbers(left), numbers(right))
