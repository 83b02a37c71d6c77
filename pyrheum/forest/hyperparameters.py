"""From the user's options, with R's defaults, to the rules that the grower follows."""

from collections.abc import Mapping
from math import ceil, isqrt
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.parallel import check_n_jobs
from pyrheum.forest.layout import Indices, Rules

MOST_ROWS = 2_000_000  # ``scaled_index`` equals R up to 2**21.
MOST_TREES = 1_000_000  # More is a slip of the keyboard that would fill the memory.


def rules_for(options: Mapping[str, Any], y: Indices, classes: list[Any], p: int) -> Rules:
    """Check the options against the data."""
    for flag in ("replace", "importance"):
        one_of(flag, options[flag], [True, False])
    check_n_jobs(options["n_jobs"])
    n, replace = len(y), bool(options["replace"])
    frequencies = np.bincount(y)
    sampsize = _sample_sizes(options["sampsize"], replace, classes, frequencies)
    stratified = len(sampsize) > 1
    most_leaves = min(n, int(sampsize.sum()))
    shares = frequencies / n
    if options["classwt"] is not None:
        given = _positive_by_class("classwt", options["classwt"], classes)
        shares = given / given.cumsum()[-1]
    # Even without classwt this is not always exactly 1, and the difference changes R's forest.
    weights = shares * n / frequencies

    def limit(name: str, least: int, default: int) -> int:
        value = options[name]
        return default if value is None else min(whole_number(name, value, least=least), default)

    mtry = options["mtry"]
    return Rules(
        mtry=isqrt(p) if mtry is None else whole_number("mtry", mtry, most=p),
        nodesize=min(whole_number("nodesize", options["nodesize"]), n),
        max_nodes=2 * limit("maxnodes", 2, most_leaves) - 1,
        max_depth=limit("max_depth", 1, most_leaves),
        replace=replace,
        importance=bool(options["importance"]),
        strata=(np.argsort(y, kind="stable") if stratified else np.arange(n)).astype(np.uint32),
        stratum_starts=np.append(0, frequencies.cumsum() if stratified else n),
        sampsize=sampsize,
        cutoff=cutoffs(options["cutoff"], classes),
        class_weights=weights,
        all_ones=bool((weights == 1).all()),
        countable=len(classes) == 2 and bool((abs(weights - 1) <= 2.0**-52).all()),
    )


def cutoffs(cutoff: Any, classes: list[Any]) -> Floats:
    """Return the number by which each class's share of the votes is divided."""
    if cutoff is None:
        return np.full(len(classes), 1 / len(classes))
    values = _positive_by_class("cutoff", cutoff, classes)
    if values.sum() > 1 + 1e-12:
        raise DataError(f"cutoff must add up to at most 1, not {values.sum():g}.")
    return values


def _sample_sizes(sampsize: Any, replace: bool, classes: list[Any], counts: Integers) -> Integers:
    if sampsize is None:
        sampsize = counts.sum() if replace else ceil(0.632 * counts.sum())
    if pd.api.types.is_list_like(sampsize):
        names = [f"sampsize for class {label!r}" for label in classes]
        wanted, least = by_class("sampsize", sampsize, classes), 1
    else:
        names, wanted, least, counts = ["sampsize"], [sampsize], 2, counts.sum(keepdims=True)
    for name, size, available in zip(names, wanted, counts, strict=True):
        if whole_number(name, size, least=least, most=MOST_ROWS) > available and not replace:
            raise DataError(
                f"{name} is {size:,}, but there are only {available:,} rows to draw from. "
                "Lower it, or set replace=True."
            )
    whole_number("The sum of sampsize", sum(wanted), most=MOST_ROWS)
    return np.array(wanted, np.int64)


def refuse_lists(options: Mapping[str, Any], levels: list[Any]) -> None:
    """Refuse values by position where R would follow the levels and scikit-learn would sort."""
    for name in ("sampsize", "classwt", "cutoff"):
        given = options[name]
        if pd.api.types.is_list_like(given) and not isinstance(given, Mapping | pd.Series):
            raise DataError(
                f"y's levels ({quoted(levels)}) are not in sorted order, so a list as {name} "
                "could be read in two ways. Give a dict by label."
            )


def by_class(name: str, given: Any, classes: list[Any]) -> list[Any]:
    """Return one value for each class, from a list in their order or from a dict."""
    if isinstance(given, Mapping | pd.Series):
        if set(given.keys()) == set(classes):
            return [given[label] for label in classes]
    elif pd.api.types.is_list_like(given, allow_sets=False) and len(given) == len(classes):
        return list(given)
    raise DataError(
        f"{name} needs one value for each class ({quoted(classes)}), as a list in that order or "
        f"as a dict, not {given!r}."
    )


def _positive_by_class(name: str, given: Any, classes: list[Any]) -> Floats:
    values = by_class(name, given, classes)
    if not all(pd.api.types.is_number(value) and 0 < value < np.inf for value in values):
        raise DataError(f"{name} must hold numbers above 0, not {given!r}.")
    return np.array(values, np.float64)
