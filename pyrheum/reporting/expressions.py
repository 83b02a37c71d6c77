"""A formula's variables as nested lists, which templates/calculator.js interprets.

A node is a number, or an operation's name followed by its arguments. A factor's value is its code.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError
from pyrheum.data.levels import Factor
from pyrheum.formula.design import Design
from pyrheum.formula.transforms import LEVEL_KEEPERS, LEVEL_TESTS, State, numbers
from pyrheum.formula.translation import translated
from pyrheum.formula.variables import Variable

_HIGHEST_SPLINE = 10  # Above this degree, a piece's powers lose too many digits.


@dataclass(frozen=True)
class Computed:
    """A value that depends on the patient."""

    node: Any
    levels: tuple[Any, ...] | None = None  # If it is a factor.
    logical: bool = False  # It is 0 or 1, and as a term it counts as a factor.
    width: int | None = None  # If it is a list of columns, as a spline is.
    grades: tuple[Any, ...] | None = None  # A factor's scale, if it is compared.

    def every_level(self) -> Factor:
        """Return a factor with each level once."""
        levels = (False, True) if self.logical else self.levels or ()
        return Factor(np.arange(len(levels)), levels, grades=self.grades)


def computed_variables(design: Design) -> list[Computed]:
    """Translate each variable of a fitted design."""
    return _computed(design, design.formula.variables, design.states)


def computed_offsets(design: Design) -> list[Any]:
    """Return the node of each offset."""
    offsets = [each.arguments[0] for each in design.formula.offsets]
    return [_number(each) for each in _computed(design, offsets, {})]


def _computed(
    design: Design, variables: Sequence[Variable], states: dict[int, State]
) -> list[Computed]:
    columns = {
        column.name: Computed(["column", j], column.levels, grades=column.grades)
        for j, column in enumerate(design.columns)
    }
    found = []
    for i, variable in enumerate(variables):
        inputs = [columns[name] for name in variable.columns]
        try:
            found.append(translated(variable, inputs, states.get(i, {}), _operation, _call))
        except DataError as error:
            raise DataError(
                f"A calculator cannot compute {variable.label}: {error}. "
                "Write the term more simply, and fit the model again."
            ) from error
    return found


def _operation(operator: ast.AST, values: list[Any], logical: bool) -> Computed:
    return Computed([type(operator).__name__, *map(_number, values)], logical=logical)


def _number(value: Any) -> Any:
    """Return the node of a single number. A factor's is its label."""
    if isinstance(value, Computed) and value.width is None:
        if value.levels is None:
            return value.node
        return ["lookup", value.node, {"data": numbers(value.every_level()).tolist()}]
    if isinstance(value, Computed) or np.ndim(value):
        raise DataError("it does arithmetic on a spline, a polynomial or a list")
    return float(value) if np.isfinite(value) else ["Div", float(np.nan_to_num(np.sign(value))), 0]


def _call(name: str, function: Any, x: Any, given: dict[str, Any]) -> Computed:
    state = given.get("state", {})
    if x is None:
        return Computed([name, *map(_number, given["values"])])
    if name == "log":
        return Computed(["Div", ["log", _number(x)], ["log", _number(given["base"])]])
    if name in LEVEL_KEEPERS:
        if x.levels is None:
            levels = tuple(given.get("levels") or state["levels"])
            x = Computed(["match", _number(x), *map(_number, levels)], levels)
        recoded = function(x.every_level(), **given)
        return Computed(["lookup", x.node, {"data": recoded.codes.tolist()}], recoded.levels)
    if name in LEVEL_TESTS:
        if x.levels is None:
            (members,) = given.values()
            tests = [["Eq", _number(x), _number(each)] for each in np.ravel(members)]
            return Computed(["Or", *tests], logical=True)
        holds = function(x.every_level(), **given).astype(int).tolist()
        return Computed(["lookup", x.node, {"data": holds}], logical=True)
    if name == "cut":
        edges = np.unique(numbers(given["breaks"]))
        levels = function(edges[1:2], **given).levels
        return Computed(["cut", _number(x), int(given["right"]), *map(_number, edges)], levels)
    if name in ("scale", "center"):
        centre = 0.0 if state["center"] is None else state["center"]
        spread = 1.0 if state["scale"] is None else state["scale"]
        return Computed(["Div", ["Sub", _number(x), _number(centre)], _number(spread)])
    if name == "poly":
        return _polynomial(_number(x), given["degree"], None if given["raw"] else state)
    return _spline(_number(x), function, given)


def _polynomial(x: Any, degree: int, state: State | None) -> Computed:
    """Return powers or, with the state of the three-term recurrence, orthogonal polynomials."""
    if state is None:
        return Computed(["powers", x, degree], width=degree)
    centres = [float(state["alpha"][k]) for k in range(degree)]
    norms = [float(state["norms2"][k]) for k in range(degree + 1)]
    return Computed(["orthogonal", x, {"data": centres}, {"data": norms}], width=degree)


def _spline(x: Any, function: Any, given: dict[str, Any]) -> Computed:
    """Read the polynomials between and beyond the knots off the spline's own function."""
    knots, degree = np.unique(given["state"]["knots"]), given.get("degree", 3)
    if degree > _HIGHEST_SPLINE:
        raise DataError(f"its degree is above {_HIGHEST_SPLINE}")
    points, span, pieces = np.polynomial.chebyshev.chebpts1(degree + 1), np.ptp(knots), []
    for low, high in pairwise([knots[0] - span, *knots, knots[-1] + span]):
        middle, half = (low + high) / 2, (high - low) / 2
        powers = np.linalg.solve(np.vander(points), function(middle + half * points, **given))
        pieces.append({"middle": middle, "half": half, "columns": powers.T.tolist()})
    node = ["spline", x, {"data": knots.tolist()}, {"data": pieces}]
    return Computed(node, width=powers.shape[1])
