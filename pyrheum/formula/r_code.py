"""A fitted design as expressions in base R, with its knots, means and levels written out.

They name the user's columns, so they run in ``with(newdata, ...)``. Each can be multiplied by a
coefficient without more brackets. Names and labels are quoted, and so stay text.
"""

import ast
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import r_name, r_refusal, r_value
from pyrheum.data.levels import Factor
from pyrheum.formula.design import Design
from pyrheum.formula.restricted_splines import tail_weights
from pyrheum.formula.transforms import LEVEL_KEEPERS, LEVEL_TESTS, State, numbers
from pyrheum.formula.translation import translated
from pyrheum.formula.variables import Variable

_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_SIGNS |= {ast.USub: "-", ast.UAdd: "+", ast.Not: "!", ast.And: "&", ast.Or: "|"}
_SIGNS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


@dataclass(frozen=True)
class _Code:
    """R for a value that depends on the patient: its columns or, for a factor, a test a level."""

    parts: list[str]
    factor: Factor | None = None  # With each level once.
    logical: bool = False

    def as_term(self) -> "_Code":
        """Return a true-or-false value as the factor that it is in a term."""
        if not self.logical:
            return self
        return _Code([f"(!{self.parts[0]})", self.parts[0]], _each_once((False, True)))


def r_columns(design: Design) -> list[str]:
    """Return an expression for each column of the design's matrix, in order."""
    variables = [
        _variable(design, variable, design.states.get(i, {})).as_term()
        for i, variable in enumerate(design.formula.variables)
    ]
    columns = []
    for term in design.codings([each.factor for each in variables]):
        coded = [
            variables[i].parts[1:] if variables[i].factor and not full else variables[i].parts
            for i, full in term
        ]
        columns += [" * ".join(reversed(parts)) for parts in product(*reversed(coded))]
    return columns


def r_offset(design: Design) -> str | None:
    """Return the sum of the offsets, if there are any."""
    offsets = [_number(_variable(design, x.arguments[0], {})) for x in design.formula.offsets]
    return _joined(offsets, "+") if offsets else None


def r_strata(design: Design) -> list[str]:
    """Return a test for each level of ``design.strata``, in order."""
    arguments = [each for strata in design.formula.strata for each in strata.arguments]
    tests = [_variable(design, each, {}).as_term().parts for each in arguments]
    return [_joined(list(parts), "&") for parts in product(*tests)] if tests else []


def r_variables(design: Design) -> list[str]:
    """Return an expression for each column of ``design.frame``: a number, or a factor's label."""
    columns = []
    for i in dict.fromkeys(i for term in design.formula.terms for i in term):
        variable = design.formula.variables[i]
        code = _variable(design, variable, design.states.get(i, {}))
        if code.factor is None:
            columns += [f"as.numeric{x}" if code.logical else x for x in code.parts]
            continue
        levels = code.factor.levels
        label = f"{r_value(levels, exact=True)}[max.col(cbind({', '.join(code.parts)}))]"
        label = r_name(variable.label) if variable.tree is None else label
        columns.append(f"as.numeric({label})" if isinstance(levels[0], bool) else label)
    return columns


def r_checks(design: Design) -> list[str]:
    """Return lines that stop R where a row is in no level of a computed factor, such as a band."""
    formula, lines = design.formula, []
    states = [(each, design.states.get(i, {})) for i, each in enumerate(formula.variables)]
    states += [(each, {}) for strata in formula.strata for each in strata.arguments]
    for variable, state in states:
        code = _variable(design, variable, state)
        own = _variable(design, Variable.column(variable.columns[0]), {})
        if code.factor is not None and set(code.parts) != set(own.parts):
            outside = f"!with(newdata, {' | '.join(code.parts)})"
            lines.append(r_refusal(outside, f"A value is outside the levels of {variable.label}."))
    return lines


def _variable(design: Design, variable: Variable, state: State) -> _Code:
    columns, inputs = {column.name: column for column in design.columns}, []
    for name in variable.columns:
        levels = columns[name].levels
        if levels is None:
            inputs.append(_Code([r_name(name)]))
        else:
            tests = [f"({r_name(name)} == {r_value(level, exact=True)})" for level in levels]
            inputs.append(_Code(tests, _each_once(levels, columns[name].grades)))
    try:
        return translated(variable, inputs, state, _operation, _call)
    except DataError as error:
        raise DataError(
            f"{variable.label} cannot be written in R: {error}. Write the term more simply."
        ) from error


def _call(name: str, function: Any, x: Any, given: dict[str, Any]) -> _Code:
    state = given.get("state", {})
    if name == "log":
        base = "" if given["base"] == np.e else f", {_number(given['base'])}"
        return _Code([f"log({_number(x)}{base})"])
    if x is None:
        return _Code([f"{name}({', '.join(map(_number, given['values']))})"])
    if name in LEVEL_TESTS:
        if x.factor is None:
            return _Code([f"({_number(x)} %in% {r_value(given['labels'])})"], logical=True)
        passing = np.array(x.parts)[function(x.factor, **given)].tolist()
        tests = passing or [f"({x.parts[0]} & FALSE)"]
        return _Code([_joined(tests, "|")], logical=True)
    if name in LEVEL_KEEPERS:
        if x.factor is None:
            levels = tuple(given.get("levels") or state["levels"])
            x = _Code([f"({_number(x)} == {r_value(y)})" for y in levels], _each_once(levels))
        recoded = function(x.factor, **given)
        tests = dict(zip(recoded.codes.tolist(), x.parts, strict=True))
        absent = f"({x.parts[0]} & FALSE)"
        return _Code(
            [tests.get(code, absent) for code in range(len(recoded.levels))],
            _each_once(recoded.levels, recoded.grades),
        )
    x = _number(x)
    if name == "cut":
        edges = np.unique(numbers(given["breaks"]))
        above, below = (">", "<=") if given["right"] else (">=", "<")
        tests = [
            f"({x} {above} {_number(low)} & {x} {below} {_number(high)})"
            for low, high in pairwise(edges)
        ]
        return _Code(tests, _each_once(function(edges[1:2], **given).levels))
    return _Code(_curves(name, x, given, state))


def _curves(name: str, x: str, given: dict[str, Any], state: State) -> list[str]:
    if name in ("scale", "center"):
        centred = x if state["center"] is None else f"({_less(x, state['center'])})"
        return [centred if state["scale"] is None else f"({centred} / {_number(state['scale'])})"]
    if name == "poly":
        if given["raw"]:
            return [x, *(f"({x}^{power})" for power in range(2, given["degree"] + 1))]
        return _orthogonal(x, given["degree"], state)
    knots = numbers(state["knots"])
    if name == "rcs":
        cubes = [f"pmax({_less(x, knot)}, 0)^3" for knot in knots]
        return [x] + [
            f"(({cube} - {r_value(-second_last)} * {cubes[-2]} + {r_value(last)} * {cubes[-1]})"
            f" / {r_value(np.ptp(knots) ** 2)})"
            for cube, second_last, last in zip(cubes, *tail_weights(knots), strict=False)
        ]
    # The splines package is part of every R. bs warns of each value beyond its outer knots.
    call = f"{x}, knots = {r_value(knots[1:-1])}, Boundary.knots = {r_value(knots[[0, -1]])}"
    basis, width = f"splines::ns({call})", len(knots) - 1
    if name == "bs":
        basis = f"suppressWarnings(splines::bs({call}, degree = {given['degree']}))"
        width += given["degree"] - 1
    return [f"{basis}[, {column + 1}]" for column in range(width)]


def _orthogonal(x: str, degree: int, state: State) -> list[str]:
    """Multiply out the three-term recurrence, in powers of the distance from the mean."""
    centres = [float(state["alpha"][k]) for k in range(degree)]
    norms = [float(state["norms2"][k]) for k in range(degree + 1)]
    before, current, columns = Polynomial([0]), Polynomial([1]), []
    for k in range(degree):
        rising = Polynomial([centres[0] - centres[k], 1]) * current
        before, current = current, rising - norms[k] / norms[k - 1] * before
        constant, *rest = current.coef / np.sqrt(norms[k + 1])
        powers = [f"{_number(c)} * ({_less(x, centres[0])})^{p}" for p, c in enumerate(rest, 1)]
        columns.append(_joined([r_value(constant), *powers], "+"))
    return columns


def _number(value: Any) -> str:
    """Return R for a single number. A factor's is its label."""
    if not isinstance(value, _Code):
        if np.ndim(value):
            raise DataError("it does arithmetic on a list")
        text = r_value(value, exact=True)  # It may be a threshold.
        return f"({text})" if text.startswith("-") else text
    if value.factor is not None:
        labelled = zip(numbers(value.factor), value.parts, strict=True)
        return _joined([f"{_number(label)} * {test}" for label, test in labelled], "+")
    if len(value.parts) > 1:
        raise DataError("it does arithmetic on a spline or a polynomial")
    return value.parts[0]


def _operation(operator: ast.AST, values: list[Any], logical: bool) -> _Code:
    sign, parts = _SIGNS[type(operator)], [_number(value) for value in values]
    text = _joined(parts, sign) if len(parts) > 1 else f"({sign}{parts[0]})"
    return _Code([text], logical=logical)


def _joined(parts: list[str], sign: str) -> str:
    return parts[0] if len(parts) == 1 and " * " not in parts[0] else f"({f' {sign} '.join(parts)})"


def _less(x: str, number: Any) -> str:
    return f"{x} {'+' if number < 0 else '-'} {r_value(abs(float(number)))}"


def _each_once(levels: tuple[Any, ...], grades: tuple[Any, ...] | None = None) -> Factor:
    return Factor(np.arange(len(levels)), levels, grades=grades)
