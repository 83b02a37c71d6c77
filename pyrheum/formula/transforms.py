"""The functions that a formula may call, with R's names and arguments.

A function with a ``state`` argument fills that dictionary from the training rows on its first
call, and only reads it afterwards.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pyrheum.core.arguments import listed, whole_number
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.data.levels import Factor, level_name, positions_among
from pyrheum.formula.restricted_splines import default_knots, restricted_basis

State = dict[Any, Any]

_MOST_DEGREES = 30  # Far past any useful curve; it bounds the work that a formula can ask for.


def numbers(value: Any) -> Floats:
    """Return a value as numbers; a factor's are its labels, not its codes."""
    labels = value.levels if isinstance(value, Factor) else [value]
    if text := [label for label in labels if isinstance(label, str)]:
        raise DataError(f"it needs numbers, but is given text ({quoted(text, most=3)})")
    return np.asarray(value.labels() if isinstance(value, Factor) else value, dtype=float)


def _elementwise(function: Callable[..., Any], arity: int = 1) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        if len(values) != arity:
            raise DataError(f"the function takes {counted(arity, 'argument')}")
        return function(*map(numbers, values))

    return apply


def _log(x: Any, base: float = np.e) -> Floats:
    return np.log(numbers(x)) / np.log(numbers(base))


def _factor(x: Any, levels: Sequence[Hashable] | None = None, *, state: State) -> Factor:
    if not isinstance(x, Factor):
        found, codes = np.unique(numbers(x), return_inverse=True)
        x = Factor(codes, tuple(found.astype(np.asarray(x).dtype).tolist()))
        levels = state.setdefault("levels", list(x.levels)) if levels is None else levels
    if levels is None:
        return x
    position = {level: code for code, level in enumerate(levels)}
    codes = np.array([position.get(level, -1) for level in x.levels])[x.codes]
    if codes.min(initial=0) < 0:
        raise DataError(f"{quoted(np.unique(x.labels()[codes < 0]).tolist())} is not a level")
    return Factor(codes, tuple(levels), grades=x.grades)


def _relevel(x: Any, ref: Hashable, *, state: State) -> Factor:
    levels = _factor(x, state=state).levels
    first = [level for level in levels if ref in (level, level_name(level))]
    if not first:
        raise DataError(f"the reference must be one of {quoted(levels)}")
    return _factor(x, first + [level for level in levels if level not in first], state=state)


def _cut(x: Any, breaks: Sequence[float], right: bool = True) -> Factor:
    edges = np.unique(numbers(breaks))
    if len(edges) < 3:
        raise DataError("give three or more breaks, such as c(0, 50, Inf)")
    codes = np.searchsorted(edges, numbers(x), side="left" if right else "right") - 1
    if (outside := (codes < 0) | (codes >= len(edges) - 1)).any():
        raise DataError(f"{numbers(x)[outside][0]:g} is outside the breaks")
    form = "({:g},{:g}]" if right else "[{:g},{:g})"
    return Factor(
        codes, tuple(form.format(*ends).replace("inf", "Inf") for ends in pairwise(edges))
    )


def _scale(x: Any, center: Any = True, scale: Any = True, *, state: State) -> Floats:
    from formulaic.transforms import scale as standardise

    return np.asarray(standardise(numbers(x), center=center, scale=scale, _state=state))


def _center(x: Any, *, state: State) -> Floats:
    return _scale(x, scale=False, state=state)


def _poly(x: Any, degree: int = 1, raw: bool = False, *, state: State) -> Floats:
    from formulaic.transforms import poly

    x, degree = numbers(x), whole_number("degree", degree, most=_MOST_DEGREES)
    if not raw and not state and len(np.unique(x)) <= degree:
        raise DataError("the degree must be less than the number of different values")
    return np.asarray(poly(x, degree, raw=raw, _state=state))


def _knots(x: Floats, df: int | None, fixed: int, knots: Any, state: State) -> Floats:
    """Return the boundary knots and those between, which are quantiles unless given."""
    if "knots" not in state:
        if knots is None:
            df = whole_number("df", fixed if df is None else df, least=fixed, most=_MOST_DEGREES)
            knots = np.quantile(x, np.linspace(0, 1, df - fixed + 2)[1:-1])
        inner = np.sort(numbers(knots), axis=None)
        if x.min() == x.max() or not np.all((x.min() < inner) & (inner < x.max())):
            raise DataError("the knots must lie inside the values' range; use fewer or other knots")
        state["knots"] = [x.min(), *inner, x.max()]
    if len(state["knots"]) > _MOST_DEGREES + 2:
        raise DataError(f"a spline can have at most {_MOST_DEGREES} knots")
    return numbers(state["knots"])


def _basis(knots: Floats, degree: int) -> Any:
    """Return the B-splines on the knots, less the first, for which the intercept stands."""
    from scipy.interpolate import BSpline

    return BSpline(np.pad(knots, degree, "edge"), np.eye(len(knots) + degree - 1)[:, 1:], degree)


def _bs(x: Any, df: Any = None, knots: Any = None, degree: int = 3, *, state: State) -> Floats:
    x, degree = numbers(x), whole_number("degree", degree, most=_MOST_DEGREES)
    return _basis(_knots(x, df, degree, knots, state), degree)(x)


def _ns(x: Any, df: Any = None, knots: Any = None, *, state: State) -> Floats:
    x = numbers(x)
    knots = _knots(x, df, 1, knots, state)
    basis, inside = _basis(knots, 3), x.clip(knots[0], knots[-1])
    # Natural splines are the combinations with no curvature at either end, and go on straight.
    straight = np.linalg.qr(basis(knots[[0, -1]], 2).T, mode="complete").Q[:, 2:]
    return (basis(inside) + (x - inside)[:, None] * basis(inside, 1)) @ straight


def _rcs(x: Any, parms: Any = 5, *, state: State) -> Floats:
    """Take the number of knots, or the knots."""
    x = numbers(x)
    if "knots" not in state:
        if np.ndim(parms):
            knots = np.unique(numbers(parms))
        else:
            count = whole_number("the number of knots", parms, least=3, most=_MOST_DEGREES)
            knots = default_knots(x, count)
        state["knots"] = knots.tolist()
    if not 3 <= len(state["knots"]) <= _MOST_DEGREES:
        raise DataError(f"give from 3 to {_MOST_DEGREES} different knots")
    return restricted_basis(x, numbers(state["knots"]))


def _places(labels: Sequence[Any], levels: Sequence[Any]) -> list[int]:
    places = positions_among(labels, levels)
    if -1 in places:
        raise DataError(f"{labels[places.index(-1)]!r} is not among the levels {quoted(levels)}")
    return places


def _among(x: Any, labels: Any) -> Mask:
    if not isinstance(x, Factor):
        return np.isin(numbers(x), [numbers(label) for label in listed(labels)])
    # A word that is no level is a slip. A number may well be absent.
    _places([label for label in listed(labels) if isinstance(label, str)], x.grades or x.levels)
    return np.isin(x.codes, positions_among(listed(labels), x.levels))


def _graded(compare: Callable[..., Any]) -> Callable[..., Mask]:
    def test(x: Any, label: str) -> Mask:
        if not isinstance(x, Factor):
            raise DataError(f"it compares numbers with the text {label!r}")
        if x.grades is None:
            raise DataError(
                f"the levels {quoted(x.levels)} have no order; give them one with "
                "rh.declare(data, order=...), or use %in%"
            )
        ranks = np.array(_places(x.levels, x.grades))
        return compare(ranks, _places([label], x.grades)[0])[x.codes]

    return test


# What a formula writes as an operator between a factor and its labels.
LEVEL_TESTS: dict[str, Callable[..., Mask]] = {
    "%in%": _among,
    "<": _graded(np.less),
    "<=": _graded(np.less_equal),
    ">": _graded(np.greater),
    ">=": _graded(np.greater_equal),
}
_PLAIN = ["abs", "exp", "floor", "log10", "log1p", "log2", "round", "sqrt"]
_FACTOR_MAKERS = ("C", "as.factor", "factor")
LEVEL_KEEPERS = (*_FACTOR_MAKERS, "relevel")  # A column's own values are their levels.

STATELESS: dict[str, Callable[..., Any]] = {
    **{name: _elementwise(getattr(np, name)) for name in _PLAIN},
    **LEVEL_TESTS,
    "I": lambda x: x,
    "c": lambda *values: list(values),
    "ceiling": _elementwise(np.ceil),
    "cut": _cut,
    "ifelse": _elementwise(np.where, 3),
    "log": _log,
    "pmax": _elementwise(np.maximum, 2),
    "pmin": _elementwise(np.minimum, 2),
}
STATEFUL: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(_FACTOR_MAKERS, _factor),
    "bs": _bs,
    "center": _center,
    "ns": _ns,
    "poly": _poly,
    "rcs": _rcs,
    "relevel": _relevel,
    "scale": _scale,
}
