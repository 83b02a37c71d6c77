"""The formula of a fit from R as one of our designs, and the way from R's columns to ours."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import r_name
from pyrheum.data.levels import level_name, number_in, plain_level
from pyrheum.formula.columns import Column, recoded
from pyrheum.formula.design import Design
from pyrheum.formula.parsing import Formula
from pyrheum.formula.transforms import State
from pyrheum.formula.variables import Variable

Saved = dict[str, Any]  # What R/saved_kinds.R returns. A single value is an array of one.
_ROLES = ("offset", "strata")
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class SavedDesign:
    """A design, with the made-up rows that R has predicted for."""

    design: Design
    values: Floats

    @classmethod
    def of(cls, saved: Saved, outcome: Variable, *, intercept: bool) -> Self:
        """Rebuild each variable with what it learnt in R, or refuse it by name."""
        table, columns = saved["made_up"], {}
        for name in (name for each in saved["variables"] for name in each["columns"]):
            known = dict(saved["levels"]).get(name)
            levels, ordered = (
                None if known is None else typed_levels(known),
                name in saved["ordered"],
            )
            columns[name] = Column(name, levels, ordered, levels if ordered else None)
        numbers = {name: _numbers(column, table[name]) for name, column in columns.items()}
        inputs = {name: column.value(numbers[name]) for name, column in columns.items()}
        found = [_variable(each, inputs) for each in saved["variables"]]
        offsets, strata = (tuple(x for x, _ in found if x.function == role) for role in _ROLES)
        plain = [i for i, (each, _) in enumerate(found) if each.function not in _ROLES]
        terms = []
        for term in ([i - 1 for i in each] for each in saved["terms"]):
            if set(term) <= set(plain):
                terms.append(tuple(map(plain.index, term)))
            elif len(term) > 1:
                label = ":".join(found[i][0].label for i in term)
                raise DataError(f"its term {label} is an interaction with strata")
        variables = tuple(found[i][0] for i in plain)
        parts = [":".join(_written(variables[i]) for i in term) for term in terms]
        right = " + ".join([*parts, *map(_written, offsets + strata)]) or "1"
        text = f"{_written(outcome)} ~ {right}{'' if intercept else ' - 1'}"
        formula = Formula(text, outcome, variables, tuple(terms), intercept, offsets, strata)
        states = {place: found[i][1] for place, i in enumerate(plain)}
        values = np.reshape(
            [numbers[name] for name in formula.columns], (len(numbers), len(table))
        ).T
        return cls(Design(formula, [columns[name] for name in formula.columns], states), values)

    def change_of_basis(self, theirs: Floats) -> Floats:
        """Return the matrix that turns our columns into R's, both with a first column of ones.

        It turns R's coefficients into ours. It is the identity unless R had other contrasts.
        """
        x, names = self.design.matrix(self.values)
        ours = np.column_stack([np.ones(len(x)), x])
        if ours.shape != theirs.shape:
            raise DataError(
                f"R makes {theirs.shape[1] - 1} columns of {self.design.formula.text}, and pyrheum "
                f"{len(names)}. A band with no patient, or a shortened set of contrasts, does that"
            )
        sizes = np.maximum(np.abs(ours).max(axis=0), np.finfo(float).tiny)
        other = np.abs(ours - theirs).max(axis=0) > _ROUNDING * sizes
        change = np.eye(len(sizes))
        if other.any():
            first, scaled = int(not self.design.formula.intercept), ours / sizes
            solved = np.linalg.lstsq(scaled[:, first:], theirs[:, other])[0]
            solved[np.abs(solved) < _ROUNDING * np.abs(solved).max(axis=0)] = 0
            change[first:, other] = solved / sizes[first:, np.newaxis]
        return change


def typed_levels(labels: Any) -> tuple[Any, ...]:
    """Return R's levels, as numbers if they all are: R holds the levels of numbers as text."""
    labels = np.asarray(labels).tolist()
    numbers = [plain_level(number_in(each)) for each in labels]
    return tuple(numbers if [*map(level_name, numbers)] == labels else labels)


def _numbers(column: Column, values: pd.Series) -> Floats:
    return values.to_numpy(dtype=float) if column.levels is None else recoded(column, values)


def _written(variable: Variable) -> str:
    return r_name(variable.label) if variable.tree is None else variable.label


def _variable(saved: Saved, inputs: dict[str, Any]) -> tuple[Variable, State]:
    """Take the first spelling that we can compute without learning anything from the rows."""
    if "spellings" not in saved:
        return Variable.column(saved["columns"][0]), {}
    for text in saved["spellings"]:
        with suppress(DataError):
            variable, state = _expression(text), _state(dict(saved["state"]))
            if set(variable.columns) != set(saved["columns"]):
                continue
            for part in variable.arguments if variable.function in _ROLES else [variable]:
                part.evaluate(inputs.__getitem__, state)
            kept = {call: own for call, own in state.items() if own.keys() - {"levels"}}
            if kept == _state(dict(saved["state"])):
                return variable, state
    raise DataError(
        f"pyrheum cannot compute its term {saved['spellings'][0]} as R did. Make that a column, "
        "and fit again"
    )


def _expression(text: str) -> Variable:
    variable = Variable.expression(text)
    return variable if variable.function else Variable.expression(f"I({text})")


def _state(learnt: dict[str, Floats]) -> State:
    """Lay out what a transform learnt in R as formula.transforms keeps it."""
    if "alpha" in learnt:
        return {0: {name: dict(enumerate(values.tolist())) for name, values in learnt.items()}}
    if "center" in learnt:
        return {0: {"ddof": 1} | {name: float(value[0]) for name, value in learnt.items()}}
    return {0: {"knots": learnt["knots"].tolist()}} if learnt else {}
