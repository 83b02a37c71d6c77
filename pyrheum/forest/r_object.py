"""A forest as the code of an R object, which randomForest's own functions take."""

from collections.abc import Sequence

import numpy as np

from pyrheum.core.r_syntax import r_call, r_matrix, r_name, r_value, r_vector
from pyrheum.data.levels import level_name
from pyrheum.forest.estimator import RandomForest
from pyrheum.forest.hyperparameters import cutoffs
from pyrheum.forest.layout import LEAF

_NUMBERS_IN_LINE = 400
# R holds a column for each tree, padded with zeros. Splits have their children in turn.
_UNPACKING = """\
padded <- function(values) {
  table <- matrix(as.vector(0, typeof(values)), max(sizes), length(sizes))
  replace(table, row(table) <= sizes[col(table)], values)
}
splitting <- padded(as.integer(columns > 0))
left <- 2L * apply(splitting, 2, cumsum) * splitting
children <- array(rbind(left, left + splitting), c(max(sizes), 2, length(sizes)))"""


def r_forest(forest: RandomForest, outcome: str, inputs: Sequence[str]) -> str:
    """Write the object, as if from a formula. ``inputs`` are R for the forest's columns.

    Each gives a number, or a factor's label. The out-of-bag votes of single rows are left out.
    """
    trees, predictors = forest.trees_, forest.predictors_
    names, nodes = [str(name) for name in predictors.names], trees.nodes
    is_leaf, classes = nodes["column"] == LEAF, [*map(level_name, forest.classes_.tolist())]
    computed, levels, shifts = list(inputs), ["0"] * len(names), np.zeros(len(names))
    for j, factor in predictors.factors.items():
        known = r_value(factor.levels, exact=True)
        if trees.n_levels[j]:  # Any other label is kept, so that randomForest stops at it.
            computed[j] = f"factor({inputs[j]}, union({known}, na.omit(as.vector({inputs[j]}))))"
            levels[j] = f"as.character({known})"
        else:  # R counts grades from 1.
            computed[j], shifts[j] = f"match({inputs[j]}, {known})", 1
    values = np.where(is_leaf, nodes["child"] + 1, nodes["split"] + shifts[nodes["column"]])
    formula = f"{r_name(outcome)} ~ {' + '.join(map(r_name, names))}"
    variables = r_call("list", [r_name(outcome), *computed])
    shares = cutoffs(forest.cutoff, forest.classes_.tolist())
    lines = [
        f"sizes <- as.integer({_scanned(np.diff(trees.starts))})",
        f"columns <- as.integer({_scanned(nodes['column'] + 1)})",
        "# A split's highest value that goes left, or its levels as bits; a leaf's class.",
        f"values <- {_scanned(values)}",
        _UNPACKING,
        f"predictors <- {r_value(names)}",
        f"classes <- {r_value(classes)}",
        f"formula <- {formula}",
        "environment(formula) <- globalenv()",
    ]
    inner = {
        "ndbigtree": "sizes",
        "nodestatus": "padded(ifelse(columns > 0, 1L, -1L))",
        "bestvar": "padded(columns)",
        "treemap": "children",
        "nodepred": "padded(as.integer(ifelse(columns > 0, 0, values)))",
        "xbestsplit": "padded(ifelse(columns > 0, values, 0))",
        "pid": "rep(1, length(classes))",
        "cutoff": r_value(shares / shares.sum()),
        "ncat": f"setNames(as.integer({r_value(np.maximum(trees.n_levels, 1))}), predictors)",
        "maxcat": f"{max(trees.n_levels.max(), 1)}L",
        "nrnodes": "max(sizes)",
        "ntree": "length(sizes)",
        "nclass": "length(classes)",
        "xlevels": f"setNames({r_call('list', levels)}, predictors)",
    }
    outer = {
        "call": 'call("randomForest", formula = formula)',
        "type": '"classification"',
        "classes": "classes",
        "err.rate": f"cbind(OOB = {r_vector(forest.oob_error_by_tree_)})",
        **_importance(forest),
        "ntree": "length(sizes)",
        "mtry": r_value(forest.mtry or int(len(names) ** 0.5)),
        "forest": r_call("list", inner),
        "terms": f"structure(terms(formula), predvars = quote({variables}))",
    }
    kind = 'class = c("randomForest.formula", "randomForest")'
    return "\n".join(["local({", *lines, f"structure({r_call('list', outer)}, {kind})", "})"])


def _scanned(values: np.ndarray) -> str:
    """Write many numbers as a text, which R reads far faster than a call of ``c``."""
    words = [repr(value).removesuffix(".0") for value in values.tolist()]
    starts = range(0, len(words), _NUMBERS_IN_LINE)
    text = "\n".join(" ".join(words[at : at + _NUMBERS_IN_LINE]) for at in starts)
    return f'scan(quiet = TRUE, text = "\n{text}\n")'


def _importance(forest: RandomForest) -> dict[str, str]:
    def table(values: np.ndarray, headings: str) -> str:
        return f"structure({r_matrix(values)}, dimnames = list(predictors, c({headings})))"

    gini = forest.importance_[["mean_decrease_gini"]].to_numpy()
    if not hasattr(forest, "accuracy_decrease_"):
        return {"importance": table(gini, '"MeanDecreaseGini"')}
    headings = 'classes, "MeanDecreaseAccuracy"'
    both = np.hstack([forest.accuracy_decrease_, gini])
    return {
        "importance": table(both, f'{headings}, "MeanDecreaseGini"'),
        "importanceSD": table(forest.accuracy_decrease_se_.to_numpy(), headings),
    }
