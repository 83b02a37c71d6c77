"""The severity model in R: the recoding of its items, and then severity_integral.R."""

from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import (
    RProgram,
    r_call,
    r_column,
    r_matrix,
    r_value,
    r_vector,
)
from pyrheum.mixture.models.item_model import r_reading
from pyrheum.mixture.models.severity.quadrature import Grids
from pyrheum.mixture.models.severity.recoding import Grades, Recoding
from pyrheum.mixture.models.severity.skeleton import PIECE_ENDS, Skeleton, Unknowns

_CODING = """\
code <- function(item) match(newdata[[item]], levels[[item]])
grade <- function(values, cuts) findInterval(values, cuts, left.open = TRUE) + 1"""
_TOTAL = """\
# The total of a bundle of items, scaled for any that are missing.
total <- function(members, signs, centres) {
  centred <- sweep(do.call(cbind, lapply(members, code)) - 1, 2, centres)
  added <- drop(replace(centred, is.na(centred), 0) %*% signs)
  round(added * length(members) / rowSums(!is.na(centred)) * 1e9) / 1e9
}"""
_SEVERITIES = """\
if (severity) {
  posterior <- prop.table(exp(log_joint - apply(log_joint, 1, max)), 1)
  found <- do.call(cbind, lapply(seq_along(domains), function(d) {
    origins[d] + units[d] * rowSums(posterior * pyrheum_integral(items, tree, means, n, d))
  }))
  found[rowSums(!is.na(newdata)) == 0, ] <- NA
  return(structure(found, dimnames = list(NULL, domains)))
}"""


def r_severity(
    skeleton: Skeleton, point: Unknowns, grids: Grids, standardised: Callable[[Floats], Floats]
) -> RProgram:
    """Write the program. ``standardised`` puts severities on the scale that users see."""
    recoding, shares = skeleton.recoding, np.exp(point.log_shares)
    tree = {
        "parents": r_vector(skeleton.parents + 1),
        "ties": r_vector(np.tanh(point.ties)),
        "sizes": r_vector(grids.sizes[:-1]),
        "reach": r_value(grids.values.max()),
        "spreads": r_vector(np.exp(point.log_spreads)),
        "skews": r_vector(point.skews),
    }
    lines = [
        _CODING,
        *([_TOTAL] if recoding.bundles else []),
        *_measurements(skeleton, point),
        "# Intercepts have a row for each class, and a column for each level.",
        f"items <- {r_call('list', _items(skeleton, point))}",
        f"domains <- {r_value(skeleton.domains)}",
        "# Each class's mean severity in each domain.",
        f"means <- {r_matrix(point.means)}",
        f"tree <- {r_call('list', tree)}",
        f"shares <- {r_vector(shares / shares.sum())}",
        "n <- nrow(newdata)",
        "log_joint <- pyrheum_integral(items, tree, means, n) + rep(log(shares), each = n)",
    ]
    helpers = [Path(__file__).with_name("severity_integral.R")]
    if skeleton.flat:
        return r_reading(recoding.items, lines, helpers=helpers)
    origins, ones = standardised(np.array([[0.0], [1.0]]))
    lines += [f"origins <- {r_vector(origins)}", f"units <- {r_vector(ones - origins)}"]
    return r_reading(
        recoding.items,
        [*lines, _SEVERITIES],
        helpers=helpers,
        options=", severity = FALSE",
        about=["With severity = TRUE it gives their severity in each domain, in the cohort's SDs."],
    )


def _items(skeleton: Skeleton, point: Unknowns) -> list[str]:
    slopes, written = point.slopes[skeleton.slope_of_row] * skeleton.scores, []
    graded = _answers(skeleton.recoding)
    answers = [*graded, *(f"measured[, {m + 1}]" for m in range(len(point.log_sds)))]
    for item, answer in enumerate(answers):
        rows = skeleton.item_of_row == item
        parts = {
            "answer": answer,
            "domain": str(skeleton.domain_of_item[item] + 1),
            "slopes": r_vector(slopes[rows]),
            "intercepts": r_matrix(point.intercepts[:, rows]),
        }
        if item >= len(graded):
            parts["sd"] = r_value(np.exp(point.log_sds[item - len(graded)]))
        written.append(r_call("list", parts))
    return written


def _answers(recoding: Recoding) -> list[str]:
    """Write the level, from 1, of each of the model's categorical items."""
    names: list[Hashable] = recoding.items.names

    def graded(values: str, grades: Grades) -> str:
        return r_call("grade", [values, r_vector(grades.cuts, exact=True)])

    answers = [f"code({r_value(str(names[j]))})" for j in recoding.singles]
    for bundle in recoding.bundles:
        members = r_value([str(names[j]) for j in bundle.members])
        parts = [members, r_value(bundle.signs), r_vector(bundle.centres, exact=True)]
        answers.append(graded(r_call("total", parts), bundle.grades))
    measured = recoding.items.continuous
    return answers + [graded(r_column(measured[m]), x) for m, x in recoding.graded.items()]


def _measurements(skeleton: Skeleton, point: Unknowns) -> list[str]:
    """Write each measurement as its stretched normal score, less what earlier ones explain."""
    recoding, columns = skeleton.recoding, []
    for (m, scale), logs in zip(recoding.scored.items(), point.stretches, strict=True):
        # Both maps are straight between knots, so together they are one such map.
        ends = PIECE_ENDS.clip(scale.scores[0], scale.scores[-1])
        knots = np.union1d(scale.knots, scale.backward(ends))
        low, high, scores = PIECE_ENDS[:-1], PIECE_ENDS[1:], scale.forward(knots)[:, np.newaxis]
        stretched = (scores.clip(low, high) - np.clip(0, low, high)) @ np.exp(logs - logs.mean())
        parts = [r_vector(knots, exact=True), r_vector(stretched)]
        values = r_column(recoding.items.continuous[m])
        columns.append(r_call("approx", [*parts, values, "rule = 2"]) + "$y")
    if not columns:
        return []
    lines = ["# Measurements, as normal scores.", f"measured <- {r_call('cbind', columns)}"]
    if skeleton.links:
        lines += [
            f"unlinking <- {r_matrix(skeleton.unlinking(point))}",
            "gaps <- is.na(measured)",
            "measured <- replace(replace(measured, gaps, 0) %*% t(unlinking), gaps, NA)",
        ]
    return lines
