"""A design's terms as a reader sees them: "Sex: Female (vs Male)" for R's "sexV"."""

import ast
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook, level_key
from pyrheum.core.errors import ignoring_warnings
from pyrheum.core.prose import joined
from pyrheum.data.levels import Factor
from pyrheum.formula.columns import Column
from pyrheum.formula.design import Design, width_of
from pyrheum.formula.parsing import Formula, Term
from pyrheum.formula.transforms import LEVEL_KEEPERS, LEVEL_TESTS
from pyrheum.formula.variables import Variable, constant_value, function_name, is_constant

# By column, the values of the numbers that are really a choice, as 0 and 1 are.
Choices = Mapping[str, Sequence[float]]

_SIGNS: dict[Any, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_SIGNS |= {ast.And: "and", ast.Or: "or", ast.Eq: "is", ast.NotEq: "is not", "%in%": "is"}
_SIGNS |= {ast.Lt: "<", ast.LtE: "≤", ast.Gt: ">", ast.GtE: "≥"}
_SIGNS |= {"<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_PREFIXES: dict[type, str] = {ast.USub: "-", ast.UAdd: "", ast.Not: "not "}
_POWERS: dict[Any, str] = {2: "squared", 3: "cubed"}
_CURVES = {"rcs": "spline", "ns": "spline", "bs": "spline", "poly": "polynomial"}
# Functions whose other arguments, such as knots, are for the equation and not for a reader.
_OF_FIRST = dict.fromkeys([*LEVEL_KEEPERS, *_CURVES, "I", "cut"], "{}")
_OF_FIRST |= {"scale": "{} (standardised)", "center": "{} (centred)"}
_OF_ALL = {
    "abs": "absolute value of {}",
    "ceiling": "{} (rounded up)",
    "exp": "exponential of {}",
    "floor": "{} (rounded down)",
    "ifelse": "{1} if {0}, otherwise {2}",
    "log": "log of {}",
    "log10": "log10 of {}",
    "log1p": "log of (1 + {})",
    "log2": "log2 of {}",
    "pmax": "greater of {} and {}",
    "pmin": "lesser of {} and {}",
    "round": "{} (rounded)",
    "sqrt": "square root of {}",
}


def choices_in(columns: Sequence[Column], values: Floats, codebook: Codebook) -> Choices:
    """Find the numeric columns with only two whole values in a row, or only labelled values."""
    found = {}
    for column, own in zip(columns, values.T, strict=True):
        if column.levels is not None or not len(known := own[~np.isnan(own)]):
            continue
        low, high = float(known.min()), float(known.max())
        if high - low == 1 and not (known % 1).any():
            found[column.name] = (low, high)
        elif labelled := codebook.levels.get(column.name):
            distinct = np.unique(known).tolist()
            if all(level_key(value) in labelled for value in distinct):
                found[column.name] = tuple(distinct)
    return found


def term_words(design: Design, codebook: Codebook, choices: Choices | None = None) -> list[str]:
    """Word each column of ``design.matrix``, in order. Only the design's states are needed."""
    variables, words = _evaluated(design), []
    for term in design.codings(variables):
        parts = [
            _columns(design.formula.variables[i], variables[i], full, codebook, choices or {})
            for i, full in term
        ]
        if len(parts) == 1:
            words += [column + reference for column, reference in parts[0]]
        else:  # Reversed twice, so that the first variable varies fastest.
            for each in product(*reversed(parts)):
                words.append(" x ".join(column for column, _ in reversed(each)))
    return words


def frame_words(design: Design, codebook: Codebook) -> list[str]:
    """Word each column of ``design.frame``, which keeps factors whole."""
    variables, words = _evaluated(design), []
    for i in dict.fromkeys(i for term in design.formula.terms for i in term):
        variable = design.formula.variables[i]
        if isinstance(variables[i], Factor):
            words.append(variable_words(variable, codebook))
        else:
            words += [each for each, _ in _columns(variable, variables[i], False, codebook, {})]
    return words


def whole_term_words(formula: Formula, codebook: Codebook) -> dict[str, str]:
    """Word each term of the formula, by its label in ``Design.term_columns``."""
    terms = ([formula.variables[i] for i in term] for term in formula.terms)
    return {
        ":".join(each.label for each in term): " x ".join(variable_words(v, codebook) for v in term)
        for term in terms
    }


def column_terms(design: Design) -> list[Term]:
    """Return the term that each column of ``design.matrix`` comes from."""
    variables = _evaluated(design)
    return [
        tuple(i for i, _ in term)
        for term in design.codings(variables)
        for _ in range(prod(width_of(variables[i], full) for i, full in term))
    ]


def variable_words(variable: Variable, codebook: Codebook) -> str:
    """Word a column, or an expression of columns."""
    if variable.tree is None:
        return codebook.variable(variable.label)
    return _expression(variable.tree, variable.columns, codebook)


def condition_words(variable: Variable, level: Any, codebook: Codebook, *, yes_no: bool) -> str:
    """Say that a variable has a level, as ``Codebook.condition`` does of a column."""
    name, own = _relabelled(variable, codebook)
    return own.condition(name, level, yes_no=yes_no)


def _evaluated(design: Design) -> list[Any]:
    with ignoring_warnings():  # A damaged file's transform would try to learn, before its refusal.
        return design.evaluated(np.empty((0, len(design.columns))))


def _relabelled(variable: Variable, codebook: Codebook) -> tuple[str, Codebook]:
    """Return a name and a codebook under which a variable is as good as a column."""
    node = variable.tree
    while isinstance(node, ast.Call) and function_name(node) in LEVEL_KEEPERS:
        node = _given(node)[0]
    if node is None or isinstance(node, ast.Name):
        return variable.columns[0], codebook
    return variable_words(variable, codebook), Codebook()


def _columns(
    variable: Variable, value: Any, full: bool, codebook: Codebook, choices: Choices
) -> list[tuple[str, str]]:
    """Return the words for each of a variable's columns, and for any level that it is against."""
    if isinstance(value, Factor):
        bands = variable.function == "cut"
        levels = list(map(_band, value.levels)) if bands else value.levels
        return _levels(variable, levels, full, codebook)
    if variable.tree is None and tuple(choices.get(variable.label, ())) == (0, 1):
        return _levels(variable, (0, 1), False, codebook)
    words, width = variable_words(variable, codebook), width_of(value, full)
    if variable.tree is None and len(pair := choices.get(variable.label, ())) == 2:
        low, high = (codebook.level(variable.label, each) for each in pair)
        return [(words, f": {high} (vs {low})" if pair[1] - pair[0] == 1 else "")]
    if width == 1 and variable.function not in _CURVES:
        return [(words, "")]
    kind = _CURVES.get(variable.function, "curve")
    return [(f"{words} ({kind} term {k + 1})", "") for k in range(width)]


def _levels(
    variable: Variable, levels: Sequence[Any], full: bool, codebook: Codebook
) -> list[tuple[str, str]]:
    name, own = _relabelled(variable, codebook)
    shown = [own.level(name, level, yes_no=set(levels) == {0, 1}) for level in levels]
    if [each.casefold() for each in shown] == ["no", "yes"] and not full:
        return [(own.variable(name), "")]
    reference = "" if full else f" (vs {shown[0]})"
    return [(f"{own.variable(name)}: {each}", reference) for each in shown[0 if full else 1 :]]


def _band(level: str) -> str:
    """Word one of ``cut``'s intervals, such as "(45,60]"."""
    low, high = level[1:-1].split(",")
    over, under = (f"over {low}", f"{high}") if level[0] == "(" else (low, f"under {high}")
    if low == "-Inf":
        return f"up to {high}" if level[0] == "(" else under
    if high == "Inf":
        return over if level[0] == "(" else f"{low} or more"
    return f"{over} to {under}"


def _given(call: ast.Call) -> list[ast.expr]:
    """Return a call's arguments, the column first."""
    named = sorted(call.keywords, key=lambda each: each.arg != "x")
    first = [each.value for each in named if each.arg == "x"]
    return [*first, *call.args, *(each.value for each in named[len(first) :])]


def _expression(tree: ast.expr, columns: Sequence[str], codebook: Codebook) -> str:
    def of(node: ast.expr, beside: ast.expr | None = None) -> str:
        """Word a node. A constant is a level of any column that it stands ``beside``."""
        if is_constant(node):
            name = columns[int(beside.id[1:])] if isinstance(beside, ast.Name) else ""
            values = np.ravel(np.array(constant_value(node), dtype=object)).tolist()
            return joined((codebook.level(name, each) for each in values), "or")
        match node:
            case ast.Name():
                return codebook.variable(columns[int(node.id[1:])])
            case ast.UnaryOp():
                return _PREFIXES[type(node.op)] + bracketed(node.operand)
            case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2 | 3 as power)):
                return f"{bracketed(node.left)} {_POWERS[power]}"
            case ast.BinOp():
                return f"{bracketed(node.left)} {_SIGNS[type(node.op)]} {bracketed(node.right)}"
            case ast.BoolOp():
                parts = (f"({of(x)})" if isinstance(x, ast.BoolOp) else of(x) for x in node.values)
                return f" {_SIGNS[type(node.op)]} ".join(parts)
            case ast.Compare():
                right = of(node.comparators[0], node.left)
                return f"{of(node.left)} {_SIGNS[type(node.ops[0])]} {right}"
            case ast.Call():
                return called(function_name(node), _given(node))
        return ", ".join(map(of, getattr(node, "elts", ())))

    def called(name: str, given: list[ast.expr]) -> str:
        if name in LEVEL_TESTS:
            return f"{of(given[0])} {_SIGNS[name]} {of(given[1], given[0])}"
        if name in _OF_FIRST:
            return _OF_FIRST[name].format(of(given[0]))
        if name in _OF_ALL and _OF_ALL[name].count("{") == len(given):
            return _OF_ALL[name].format(*map(bracketed, given))
        return f"{name}({', '.join(map(of, given))})"

    def bracketed(node: ast.expr) -> str:
        compound = isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare) and not is_constant(node)
        return f"({of(node)})" if compound else of(node)

    return of(tree)
