"""A fitted forest as plain data, without the out-of-bag votes of single rows."""

from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.arrays import Integers
from pyrheum.core.errors import ModelFileError
from pyrheum.core.random import RRandom, generator
from pyrheum.core.twister import WORDS
from pyrheum.forest.estimator import RandomForest
from pyrheum.forest.hyperparameters import by_class, rules_for
from pyrheum.forest.inputs import FactorLevels, ForestColumns
from pyrheum.forest.layout import LEAF, NODE, Trees
from pyrheum.prediction.entries import flag, labels, numbers, require, whole


def encode(forest: RandomForest) -> dict[str, Any]:
    """Describe a fitted forest. Trees are breadth first, so their shape needs no links."""
    predictors, nodes, classes = forest.predictors_, forest.trees_.nodes, forest.classes_.tolist()
    is_leaf = nodes["column"] == LEAF
    stored = {
        "options": {
            name: _encode_option(name, value, classes)
            for name, value in forest.get_params().items()
            if name != "n_jobs"  # It belongs to a machine, not to the model.
        }
        | {"ntree": len(forest.trees_.starts) - 1},
        "classes": classes,
        "names": predictors.names,
        "named": predictors.named,
        "factors": [
            {"column": position, "levels": factor.levels, "ordered": factor.ordered}
            for position, factor in predictors.factors.items()
        ],
        "sizes": np.diff(forest.trees_.starts).tolist(),
        "columns": nodes["column"].tolist(),
        "splits": nodes["split"][~is_leaf].tolist(),
        "leaves": nodes["child"][is_leaf].tolist(),
        "gini": forest.importance_["mean_decrease_gini"].tolist(),
        "errors": _nan_as_none(forest.oob_error_by_tree_),
        "accuracy": None,
    }
    if hasattr(forest, "accuracy_decrease_"):
        stored["accuracy"] = _nan_as_none([forest.accuracy_decrease_, forest.accuracy_decrease_se_])
    try:
        for key in "classes", "names":
            labels(stored, key)
    except ValueError as error:
        raise ModelFileError(f"The forest cannot be saved: {error}.") from error
    return stored


def decode(stored: dict[str, Any]) -> RandomForest:
    """Rebuild a forest. Kernels check no bounds, so any flaw must raise here."""
    classes, names, factors = labels(stored, "classes", 2), labels(stored, "names"), {}
    for factor in stored["factors"]:
        require(type(factor["column"]) is int and 0 <= factor["column"] < len(names), "factors")
        factors[factor["column"]] = FactorLevels(labels(factor, "levels"), flag(factor, "ordered"))
    predictors = ForestColumns(names, flag(stored, "named"), factors)
    trees = _decode_trees(stored, predictors.n_levels(), len(classes))
    gini = numbers(stored, "gini", len(names))
    errors = numbers(stored, "errors", len(trees.starts) - 1, gaps=True)
    accuracy = None
    if stored["accuracy"] is not None:
        accuracy = numbers(stored, "accuracy", 2, len(names), len(classes) + 1, gaps=True)

    forest = RandomForest(**stored["options"])
    if isinstance(forest.random_state, dict):
        forest.random_state = _decode_generator(forest.random_state)
    _check_options(forest, classes, len(names), len(errors))
    forest.restore(predictors, np.asarray(pd.Index(classes)), trees, gini, accuracy, errors)
    return forest


def _check_options(forest: RandomForest, classes: list[Any], width: int, n_trees: int) -> None:
    """Refuse what ``fit`` would, but for limits that depend on the training rows."""
    require(type(forest.ntree) is int and forest.ntree == n_trees, "ntree")
    one_of("replace", forest.replace, [True, False])
    if forest.block_size is not None:
        whole_number("block_size", forest.block_size)
    generator(1 if forest.random_state is None else forest.random_state)
    one_of_each = np.arange(len(classes), dtype=np.uint32)
    rules_for(vars(forest) | {"replace": True}, one_of_each, classes, width)


def _decode_trees(stored: dict[str, Any], n_levels: Integers, n_classes: int) -> Trees:
    columns = whole(stored, "columns", LEAF, len(n_levels))
    sizes = whole(stored, "sizes", 3, len(columns) + 1)
    require(0 < sizes.sum() == len(columns), "sizes")
    starts, is_split = np.append(0, sizes.cumsum()), columns != LEAF

    # The children of a tree's k-th split, from 0, are its nodes 2k + 1 and 2k + 2. If every node
    # comes after its parent and no child is left over, then every walk ends at a leaf.
    splits_so_far = np.append(0, is_split.cumsum())
    earlier_splits = splits_so_far[:-1] - np.repeat(splits_so_far[starts[:-1]], sizes)
    place_in_tree = np.arange(len(columns)) - np.repeat(starts[:-1], sizes)
    require((place_in_tree <= 2 * earlier_splits).all(), "trees")
    require((2 * np.diff(splits_so_far[starts]) + 1 == sizes).all(), "trees")

    splits = numbers(stored, "splits", is_split.sum())
    levels = n_levels[columns[is_split]]
    is_subset = (splits >= 1) & (splits < 2.0**levels) & (splits % 1 == 0)
    require(is_subset[levels > 0].all(), "splits")
    leaves = whole(stored, "leaves", 0, n_classes)
    require(len(leaves) == len(columns) - len(splits), "leaves")

    nodes = np.zeros(len(columns), NODE)
    nodes["column"], nodes["child"] = columns, 2 * earlier_splits + 1
    nodes["split"][is_split], nodes["child"][~is_split] = splits, leaves
    return Trees(nodes, starts, n_levels, n_classes)


def _encode_option(name: str, value: Any, classes: list[Any]) -> Any:
    if isinstance(value, RRandom):
        return {"seed": value.seed, "sample_kind": value.sample_kind, "state": value.state.tolist()}
    if pd.api.types.is_list_like(value):
        value = by_class(name, value, classes)
    return np.asarray(value).tolist()


def _decode_generator(stored: dict[str, Any]) -> RRandom:
    random = RRandom(stored["seed"], stored["sample_kind"])
    state = whole(stored, "state", 0, 2**32)
    require(len(state) == WORDS + 1 and state[WORDS] <= WORDS, "random numbers")
    require(state[1:WORDS].any(), "random numbers")
    random.state = state.astype(np.uint32)
    return random


def _nan_as_none(values: Any) -> Any:
    return np.where(np.isnan(values), None, np.asarray(values)).tolist()  # type: ignore[call-overload]
