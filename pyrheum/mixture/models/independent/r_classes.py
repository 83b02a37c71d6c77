"""The latent class model in R, with any groups of items that are declared dependent."""

from collections.abc import Hashable, Sequence
from math import prod

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import RProgram, r_call, r_column, r_matrix, r_value, r_vector
from pyrheum.mixture.items import Items
from pyrheum.mixture.models.item_model import Profiles, r_reading

_SINGLES = """\
for (item in names(chances)) {
  add(log(chances[[item]])[match(newdata[[item]], levels[[item]]), ])
}"""
_GROUPS = """\
for (group in groups) {
  cells <- expand.grid(rev(levels[group$items]), stringsAsFactors = FALSE)
  possible <- lapply(group$items, function(item) {
    is.na(newdata[[item]]) | outer(newdata[[item]], cells[[item]], "==")
  })
  add(log(Reduce("&", possible) %*% group$chances))
}"""


def r_independent(
    items: Items, shares: Floats, profiles: Profiles, groups: Sequence[list[Hashable]] = ()
) -> RProgram:
    """Write the program. The probabilities are those of the ``groups``, and then of the rest."""
    lines = [
        f"shares <- {r_vector(shares)}",
        "log_joint <- outer(rep(1, nrow(newdata)), log(shares))",
        "# A missing answer adds nothing.",
        "add <- function(logs) log_joint <<- log_joint + replace(logs, is.na(logs), 0)",
    ]
    left, joint, singles = profiles.probabilities.T, [], {}
    for group in groups:
        cells = prod(len(items.levels[name]) for name in group)
        own = {"items": r_value([*map(str, group)]), "chances": r_matrix(left[:cells])}
        joint.append(r_call("list", own))
        left = left[cells:]
    for name, levels in items.levels.items():
        if not any(name in group for group in groups):
            singles[str(name)], left = r_matrix(left[: len(levels)]), left[len(levels) :]
    if singles:
        lines.append("# The chance of each level (rows) in each class (columns).")
        lines += [f"chances <- {r_call('list', singles)}", _SINGLES]
    if joint:
        lines.append("# Dependent items: a row for each combination, the last changing fastest.")
        lines += [f"groups <- {r_call('list', joint)}", _GROUPS]
    if items.continuous:
        lines.append("by_class <- function(values) rep(values, each = nrow(newdata))")
    for name, means, sds in zip(items.continuous, profiles.means.T, profiles.sds.T, strict=True):
        density, moments = ("dpois", [means]) if name in items.counts else ("dnorm", [means, sds])
        given = [r_column(name), *(f"by_class({r_vector(x)})" for x in moments), "log = TRUE"]
        lines.append(f"add({r_call(density, given)})")
    return r_reading(items, lines)
