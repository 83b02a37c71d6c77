"""From visits to curves, and to the differences between arms."""

from collections.abc import Hashable, Iterable
from math import ceil, prod
from typing import Literal

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import By
from pyrheum.clinical.trajectories.bands import BATCH, bootstrap_bands
from pyrheum.clinical.trajectories.panel import DROPOUT_RULES, Panel
from pyrheum.clinical.trajectories.relative_means import ArmSums
from pyrheum.clinical.trajectories.trajectory_result import Trajectories
from pyrheum.clinical.trajectories.trajectory_tables import (
    Dimensions,
    curve_table,
    difference_table,
    mean_margin,
)
from pyrheum.core.arguments import names_in, one_of, proportion, whole_number
from pyrheum.core.errors import DataError
from pyrheum.core.random import Seed, generator
from pyrheum.data.declarations import codebook_of
from pyrheum.data.visits import VisitTable

_BEYOND_LIMIT = 5  # By default, the limit of a difference is the fifth replicate from the end.
# Limits that turn a mistake into a refusal, not hours of work or gigabytes for each batch.
_MOST_REPLICATES = 2_000_000
_MOST_POINTS = 5000


def trajectories(
    visits: pd.DataFrame,
    endpoints: Hashable | Iterable[Hashable],
    *,
    id: Hashable,
    time: Hashable,
    arm: By | None = None,
    by: By | None = None,
    reference: Hashable | None = None,
    baseline: float | None = None,
    at: Iterable[float] | None = None,
    dropout: Literal["available", "paired", "carry"] = "available",
    family: Iterable[str] = ("group", "endpoint", "time"),
    band: Literal["guarded", "percentile"] = "guarded",
    level: float = 0.95,
    times: int | None = None,
    seed: Seed = 1,
    n_jobs: int | None = None,
) -> Trajectories:
    """Follow each endpoint's mean by known class and arm, and compare arms relative to baseline.

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order, the baseline visit among them.
    endpoints : column name or list
        Scores of 0 or more.
    id, time : column name
        The patient, and the planned time of the visit, such as its week.
    arm, by : column name or Series, optional
        Each patient's treatment and class. A Series is joined on the id column.
    reference : optional
        The arm that is subtracted from each of the others; by default, the first level, as in R.
    baseline : number, optional
        The time of baseline; by default 0, or the earliest time if no visit is at 0.
    at : list, optional
        The times to compare; by default, all after baseline.
    dropout : {"available", "paired", "carry"}
        Divide the mean of those seen by the baseline mean of all, or by their own baseline mean,
        or carry each patient's last value forward.
    family : list of "group", "endpoint" and "time"
        What Bonferroni's adjustment spans, besides the arms compared.
    band : {"guarded", "percentile"}
        "guarded" widens the percentile band of a difference to t bands on the bootstrap standard
        errors, if they are wider. Plain percentiles find false differences in small classes.
    level : float
        The confidence of each curve at each time, and of the whole family of differences.
    times : int, optional
        Bootstrap replicates. By default, enough to put five in each adjusted tail, and 2,000 or
        more.
    seed : int or RRandom
    n_jobs : int, optional
        Cores. The result does not depend on it.

    Returns
    -------
    Trajectories

    Notes
    -----
    The method is that of Pournara et al., RMD Open 2021;7:e001845. Whole patients are resampled
    within each class and arm, as by ``boot::boot`` with ``strata`` in R.

    Examples
    --------
    >>> visits = pd.DataFrame({
    ...     "patient": [1, 1, 2, 2], "week": [0, 12, 0, 12], "pasi": [10, 2, 30, 8],
    ... })
    >>> rh.trajectories(visits, "pasi", id="patient", time="week").curves.estimate.tolist()
    [1.0, 0.25]
    """
    one_of("dropout", dropout, DROPOUT_RULES)
    one_of("band", band, ["guarded", "percentile"])
    level = proportion("level", level)
    random, endpoints, family = generator(seed), names_in(endpoints), names_in(family)
    if not endpoints:
        raise DataError("endpoints is empty. Name at least one column of scores.")
    table = VisitTable.of(visits, id=id, time=time)
    panel = Panel.of(table, endpoints, by=by, arm=arm, baseline=baseline)
    chosen = panel.positions(at, time)
    first = panel.arms.position(reference)
    order = [first, *(code for code in range(len(panel.arms.labels)) if code != first)]
    axes: Dimensions = {
        "group": panel.classes.labels,
        "arm": [panel.arms.labels[code] for code in order],
        "endpoint": endpoints,
        "time": [panel.times[step] for step in chosen],
    }
    comparisons = _family_size(family, axes)
    tail = (1 - level) / 2 / max(comparisons, 1)
    times = _replicates(times, tail)
    if not comparisons:
        times = min(times, BATCH)

    classes, margins = [], []
    for group in range(len(axes["group"])):
        members = [(panel.classes.codes == group) & (panel.arms.codes == code) for code in order]
        pairs = [panel.pairs(np.flatnonzero(rows), chosen, dropout) for rows in members]
        classes.append([ArmSums.of(*pair) for pair in pairs])
        margins.append([mean_margin(later, level) for later, _ in pairs])
    bands = bootstrap_bands(
        classes,
        times=times,
        curve_tail=(1 - level) / 2,
        difference_tail=tail,
        random=random,
        n_jobs=n_jobs,
    )
    curves = curve_table(axes, classes, bands, np.array(margins))
    return Trajectories(
        curves=curves,
        differences=difference_table(axes, curves, bands, tail=tail, guarded=band == "guarded"),
        classes=panel.classes,
        arms=panel.arms,
        family_size=comparisons,
        left_out=panel.left_out,
        codebook=codebook_of(visits),
        settings={
            "endpoints": endpoints,
            "id": id,
            "time": time,
            "arm": None if arm is None else panel.arms.name,
            "by": None if by is None else panel.classes.name,
            "reference": axes["arm"][0],
            "baseline": axes["time"][0],
            "at": axes["time"][1:],
            "dropout": dropout,
            "family": family,
            "band": band,
            "level": level,
            "times": times,
            "seed": seed,
        },
    )


def _family_size(family: list[str], axes: Dimensions) -> int:
    sizes = {name: len(labels) for name, labels in axes.items()}
    points = sizes["arm"] * sizes["endpoint"] * sizes["time"]
    if points > _MOST_POINTS:
        raise DataError(
            f"Arms by endpoints by times is {points:,} points in each class, and the limit is "
            f"{_MOST_POINTS:,}. Take fewer endpoints, or choose times with at=."
        )
    for name in family:
        one_of("Each part of family", name, ["group", "endpoint", "time"])
    return (sizes["arm"] - 1) * prod(sizes[name] - (name == "time") for name in family)


def _replicates(times: int | None, tail: float) -> int:
    least = ceil(1 / tail - 1e-6) - 1
    advice = "Narrow the family with at= or family=, or take fewer endpoints."
    if least > _MOST_REPLICATES:
        raise DataError(
            f"A tail of {tail:.2g} needs {least:,} replicates, and the limit is "
            f"{_MOST_REPLICATES:,}. {advice}"
        )
    if times is None:
        return min(max(BATCH, _BEYOND_LIMIT * (least + 1)), _MOST_REPLICATES)
    if whole_number("times", times, least=2, most=_MOST_REPLICATES) < least:
        raise DataError(
            f"times={times:,} is too few: the adjusted tail of {tail:.2g} holds no replicate "
            f"until there are {least:,}. Leave times unset. {advice}"
        )
    return int(times)
