"""Each kind of fit from R as the outcome and the estimator of a model file."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import plain_level, positions_among
from pyrheum.exchange.saved_design import Saved, SavedDesign, typed_levels


class SavedFit(NamedTuple):
    """A fit from R, and what the user said of it."""

    saved: Saved
    terms: SavedDesign
    event: Any
    at: float | None

    @property
    def outcome(self) -> str:
        return self.terms.design.formula.outcome.label

    @property
    def names(self) -> list[str]:
        return self.terms.design.matrix(self.terms.values)[1]

    def count(self, key: str) -> int:
        return int(self.saved[key][0])


class Parts(NamedTuple):
    """Laid out as in docs/model-files.md."""

    outcome: dict[str, Any]
    estimator: dict[str, Any]
    counts: dict[str, int]
    cutoff: float | None = None


def _changed(saved: Saved, change: Floats) -> tuple[Floats, Mask, Floats | None]:
    """Return R's estimates in our coding, which of them are aliased, and their covariance."""
    estimates, covariance = saved["estimates"], saved["covariance"]
    known = ~np.isnan(estimates)
    change = change[:, known]
    aliased = np.asarray(~change.any(axis=1))
    if covariance is not None:
        covariance = change @ np.atleast_2d(covariance)[np.ix_(known, known)] @ change.T
        covariance[aliased], covariance[:, aliased] = np.nan, np.nan
    return change @ estimates[known], aliased, covariance


def _with_intercept(fit: SavedFit) -> Floats:
    first = int(not fit.terms.design.formula.intercept)
    return fit.terms.change_of_basis(fit.saved["x"])[first:, first:]


def _kernel(fit: SavedFit, name: str, change: Floats) -> dict[str, Any]:
    saved = fit.saved
    estimates, aliased, covariance = _changed(saved, change)
    renamed = {"r.squared": "r_squared", "adj.r.squared": "adjusted_r_squared"}
    return {
        "name": name,
        "terms": fit.names,
        "n": fit.count("n"),
        "estimates": estimates,
        "covariance": covariance,
        "aliased": aliased,
        "runaway": np.zeros_like(aliased),
        "converged": saved.get("converged", [True])[0],
        "df": None,
        "overall": {renamed.get(key, key): value[0] for key, value in saved["overall"].items()},
    }


def _binary(fit: SavedFit, labels: tuple[Any, ...]) -> dict[str, Any]:
    (event,) = [1] if fit.event is None else positions_among([fit.event], labels)
    if event < 0:
        raise DataError(f"event= must be one of {quoted(labels)}, not {fit.event!r}")
    ordered = [labels[1 - event], labels[event]]
    return {"kind": "binary", "name": fit.outcome, "labels": ordered, "event_first": not event}


def _linear(fit: SavedFit) -> Parts:
    estimator, df = _kernel(fit, "linear", _with_intercept(fit)), fit.count("df")
    estimator["df"], estimator["overall"]["df_residual"] = df, df
    return Parts({"kind": "a number", "name": fit.outcome, "labels": []}, estimator, {})


def _logistic(fit: SavedFit) -> Parts:
    saved, formula = fit.saved, fit.terms.design.formula
    labels = (False, True) if formula.outcome.compares else typed_levels(saved["labels"])
    if len(labels) != 2:
        raise DataError(f"its outcome has the levels {quoted(labels)}. Make it two, and fit again")
    outcome = _binary(fit, labels)
    if outcome["event_first"]:
        raise DataError(f"it models the event {labels[1]!r}, as glm does. Leave event= out")
    estimates, aliased, covariance = _changed(saved, _with_intercept(fit))
    first, none = int(formula.intercept), np.zeros(len(fit.names), dtype=bool)
    estimator = {
        "name": "logistic",
        "options": {"ridge": 0, "standardize": True, "fit_intercept": formula.intercept},
        "classes": list(labels),
        "terms": fit.names,
        "intercepts": estimates[:1] if first else [0.0],
        "slopes": [estimates[first:]],
        "thin": none,
        "covariance": None if covariance is None else covariance[np.ix_(~aliased, ~aliased)],
        "aliased": aliased,
        "separated": np.zeros_like(aliased),
        "separating": none,
        "converged": saved["converged"][0],
        "n": fit.count("n"),
        "iterations": fit.count("iterations"),
        "deviance": max(saved["deviance"][0], 0),
        "null_deviance": saved["null_deviance"][0],
    }
    return Parts(outcome, estimator, {"n_events": fit.count("events")}, 0.5)


def _ordinal(fit: SavedFit) -> Parts:
    labels = typed_levels(fit.saved["labels"])
    basis, cuts = fit.terms.change_of_basis(fit.saved["x"]), len(labels) - 1
    change = np.eye(cuts + len(basis) - 1)
    # What R's contrasts add to every row, ours take from the thresholds.
    change[:cuts, cuts:], change[cuts:, cuts:] = -basis[0, 1:], basis[1:, 1:]
    estimator = _kernel(fit, "ordinal", change) | {"levels": list(range(len(labels)))}
    outcome = {"kind": "graded", "name": fit.outcome, "labels": list(labels), "unused": []}
    return Parts(outcome, estimator, {})


def _cox(fit: SavedFit) -> Parts:
    saved, terms = fit.saved, fit.terms
    basis = terms.change_of_basis(saved["x"])
    estimator = _kernel(fit, "cox", basis[1:, 1:])
    strata, theirs = terms.design.strata(terms.values), saved["strata"] - 1
    pairs = {(0, 0)} if strata is None else set(zip(strata.codes, theirs, strict=True))
    curves = {ours: saved["curves"][own] for ours, own in sorted(pairs) if own >= 0}
    if len(pairs) > len(dict(pairs)) or len(curves) != len(saved["curves"]):
        raise DataError("its strata are not those that pyrheum makes. Make them one column")
    ends = np.zeros(max(curves) + 1)
    ends[list(curves)] = [each["end"][0] for each in curves.values()]
    if fit.at is not None and not 0 < fit.at <= ends.max():
        raise DataError(f"at= must lie within its follow-up, which ends at {ends.max():g}")
    curve = {
        "slopes": estimator["estimates"],
        "strata": np.repeat(list(curves), [len(each["times"]) for each in curves.values()]),
        "centre": saved["centre"][0] - basis[0, 1:] @ np.nan_to_num(saved["estimates"]),
        **{key: np.concatenate([x[key] for x in curves.values()]) for key in ("times", "hazard")},
    }
    estimator |= {
        "curves": [curve],
        "means": _means(basis, saved["means"][np.newaxis])[0],
        "ends": ends,
        "n_events": fit.count("events"),
        "horizon": fit.at,
        "whole": True,
        "unsound": False,
    }
    outcome: dict[str, Any] = {"kind": "a time to an event", "name": fit.outcome}
    outcome |= _endings(fit) | {"last": ends.max(), "late": saved["late"][0], "at": fit.at}
    return Parts(outcome, estimator, {"n_events": fit.count("events")})


def _means(basis: Floats, theirs: Floats) -> Floats:
    """Turn rows of the means of R's columns into those of ours."""
    return np.linalg.solve(basis[1:, 1:].T, (theirs - basis[0, 1:]).T).T.astype(float)


def _endings(fit: SavedFit) -> dict[str, list[Any]]:
    """R keeps a status only as 0 and 1. It may have been given as 1 and 2."""
    saved, status = fit.saved, fit.terms.design.formula.outcome.arguments[-1]
    if status.compares:
        return {"labels": [True], "censored": [False]}
    if saved["event"] is not None and fit.event is None:
        keys = {"labels": "event", "censored": "censored"}
        return {ours: [*map(plain_level, saved[key])] for ours, key in keys.items()}
    if fit.event not in (None, 1, 2):
        raise DataError(f"event= is its status 1 or 2, as in Surv(), not {fit.event!r}")
    return {"labels": [int(fit.event or 1)], "censored": [int(fit.event or 1) - 1]}


def _classes(fit: SavedFit) -> tuple[dict[str, Any], list[Any], dict[str, int]]:
    labels = typed_levels(fit.saved["labels"])
    outcome = _binary(fit, labels)
    events = fit.saved["counts"][0 if outcome["event_first"] else 1]
    return outcome, list(labels), {"n_events": int(events)}


def _lda(fit: SavedFit) -> Parts:
    saved, (outcome, labels, counts) = fit.saved, _classes(fit)
    basis, priors = fit.terms.change_of_basis(saved["x"]), saved["prior"]
    means, scaling = _means(basis, saved["means"]), basis[1:, 1:] @ saved["scaling"]
    centre = priors @ means
    scores = (means - centre) @ scaling[:, 0]
    scaling, scores = np.sign(scores[1]) * scaling, np.sign(scores[1]) * scores
    slopes = (scores[1] - scores[0]) * scaling[:, 0]
    intercept = np.diff(np.log(priors) - scores**2 / 2) - slopes @ centre
    estimator = {
        "name": "lda",
        "options": {"prior": priors.tolist(), "tol": 1e-4},
        "classes": labels,
        "terms": fit.names,
        "intercepts": intercept,
        "slopes": [slopes],
        "thin": np.zeros(len(slopes), dtype=bool),
        "counts": saved["counts"],
        "priors": priors,
        "means": means,
        "sds": np.full(len(slopes), np.nan),  # R does not keep them.
        "scaling": scaling,
        "singular_values": saved["svd"],
        "rank": len(slopes),
    }
    return Parts(outcome, estimator, counts, 0.5)


def _forest(fit: SavedFit) -> Parts:
    saved, (outcome, labels, counts) = fit.saved, _classes(fit)
    table = fit.terms.design.frame(fit.terms.values)
    if table.shape[1] != len(saved["names"]):
        raise DataError(f"its trees split on {quoted(saved['names'])}, not on its formula's terms")
    factors = [
        {"column": j, "levels": dtype.categories.tolist(), "ordered": bool(dtype.ordered)}
        for j, dtype in enumerate(table.dtypes)
        if dtype == "category"
    ]
    columns, sizes = saved["columns"].astype(int) - 1, saved["sizes"].astype(int)
    graded = [each["column"] for each in factors if each["ordered"]]
    splits = saved["splits"] - np.isin(columns, graded)  # R counts grades from 1.
    if (sizes == 1).any():
        raise DataError("some of its trees have no split")
    importance, errors = saved["importance"], saved["errors"]
    has_accuracy = importance.shape[1] > 1
    estimator = {
        "name": "forest",
        "options": {"ntree": len(sizes), "mtry": fit.count("mtry"), "importance": has_accuracy}
        | {"cutoff": saved["cutoff"].tolist()},
        "classes": labels,
        "names": table.columns.tolist(),
        "named": True,
        "factors": factors,
        "sizes": sizes,
        "columns": columns,
        "splits": splits[columns >= 0],
        "leaves": saved["leaves"][columns < 0].astype(int) - 1,
        "gini": importance[:, -1],
        "errors": np.full(len(sizes), np.nan) if errors is None else errors,
        "accuracy": [importance[:, :-1], saved["importance_errors"]] if has_accuracy else None,
    }
    return Parts(outcome, estimator, counts, saved["cutoff"][0 if outcome["event_first"] else 1])


def _glm(fit: SavedFit) -> Parts:
    return _logistic(fit) if fit.saved["family"][0] == "logistic" else _linear(fit)


# By R's class.
READERS: dict[str, Callable[[SavedFit], Parts]] = {
    "glm": _glm,
    "lm": _linear,
    "polr": _ordinal,
    "coxph": _cox,
    "lda": _lda,
    "randomForest": _forest,
}
