"""One fit's interventional SHAP values (Lundberg and Lee, NeurIPS 2017).

The shap library gives the same exact values, as tests confirm, but it takes seconds to start in
every process, and cannot read a forest's factors or its recalibration.
"""

from collections.abc import Callable
from functools import partial
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.parallel import stop_if_cancelled
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Adapter
from pyrheum.prediction.models.plain_trees import PlainForest
from pyrheum.prediction.training.pipeline import Pipeline

MOST_EXACT = 8  # Predictors whose every subset is tried.
_CELLS_AT_ONCE = 2**21  # In the mixed rows of one prediction: 16 MB.
_MOST_CELLS = 2**27  # In all the mixed rows for one row and order, which take about a second.

Taken = NDArray[np.bool_]  # Background row by mix by player: whether it comes from the row.
# For rows, background rows and their mixes, the predictions: row by background row by mix.
Game = Callable[[Rows, Rows, Taken], Floats]


class Explained(NamedTuple):
    """Row by predictor, with the mean risk of the background and the explainer's name."""

    values: Floats
    base: float
    explainer: str


def explain(
    pipeline: Pipeline, background: Floats, rows: Floats, *, permutations: int, seed: int
) -> Explained:
    """Share out each row's risk, less the background's mean, among the user's columns.

    A predictor and its missing indicator are one player. Those that the model dropped do not play.
    """
    features, n = pipeline.features, len(background)
    filled, players = features.filled(np.vstack([background, rows])), features.modelled
    base = float(pipeline.model.outcome.main(pipeline.predict_filled(filled[:n])).mean())
    values, slots = np.zeros(rows.shape), _players_of_inputs(pipeline, filled)
    game: Game = partial(_predicted, pipeline, filled.T.copy())
    if slots is not None:
        x = features.inputs(filled)
        if forest := pipeline.model.trees(x):
            trees, x = forest[0], np.ascontiguousarray(forest[1])
            if pipeline.last_step is None:
                from pyrheum.prediction.diagnostics.tree_shapley import tree_values

                values[:, players] = tree_values(trees, slots, x[:n], x[n:])
                return Explained(values, base, "tree")
            game = partial(_recalibrated_votes, pipeline, trees, x, slots)
        elif (slopes := _slopes(pipeline.risk_model)) is not None:
            parts = np.zeros((len(filled), len(players)))
            np.add.at(parts.T, slots, (x * slopes).T)
            game = partial(_summed, pipeline, parts)

    explained, width = np.arange(n, len(filled)), len(players)
    if width <= MOST_EXACT:
        values[:, players] = _by_subsets(game, explained, np.arange(n), width)
        return Explained(values, base, "exact")
    if (2 * width + 1) * n * width > _MOST_CELLS:
        raise DataError(
            f"SHAP for {width:,} predictors and {n:,} background rows would take seconds for each "
            "row. Lower background=, or validate with select= or a plain forest."
        )
    partners, random = np.tile(np.arange(n), permutations), np.random.default_rng(seed)
    values[:, players] = _by_orders(game, explained, partners, width, random)
    return Explained(values, base, "permutation")


def _players_of_inputs(pipeline: Pipeline, filled: Floats) -> Rows | None:
    """Return the player behind each of the estimator's inputs, if each has just one."""
    features, formula = pipeline.features, pipeline.formula
    names = [
        {name for i in term for name in formula.variables[i].columns} for term in formula.terms
    ]
    if pipeline.members or formula.offsets or formula.strata or {*map(len, names)} != {1}:
        return None
    source = dict(zip(features.kept, features.sources[features.used], strict=True))
    slots = features.modelled.searchsorted([source[name] for (name,) in names])
    if features.takes != "variables":
        spans = features.design.term_columns(filled[:, features.used])
        slots = slots.repeat([len(span) for span in spans.values()])
    elif any(len(term) > 1 for term in formula.terms):
        return None
    return slots if len(slots) == len(features.terms) else None


def _slopes(model: Adapter) -> Floats | None:
    """Return the slopes of a model whose prediction follows from one linear predictor."""
    if (coefficients := model.coefficients()) is None:
        return None
    try:
        model.from_predictor(np.zeros(1))
    except DataError:  # Competing events have one each.
        return None
    return coefficients.slopes


def _by_subsets(game: Game, rows: Rows, background: Rows, width: int) -> Floats:
    """Apply Shapley's formula to every subset of the players."""
    taken = (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(bool)
    others = taken.sum(axis=1, keepdims=True) - taken
    shares = np.array([1 / (width * comb(width - 1, size)) for size in range(width)])[others]
    worths = np.zeros((len(rows), len(taken)))
    for partners, parts in _batches(background, len(rows), taken.size):
        each = np.broadcast_to(taken, (len(partners), *taken.shape))
        for part in parts:
            worths[part] += game(rows[part], partners, each).sum(axis=1)
    values = np.zeros((len(rows), width))
    for j, inside in enumerate(taken.T):  # By differences, so that an idle player gets exactly 0.
        values[:, j] = (worths[:, inside] - worths[:, ~inside]) @ shares[inside, j]
    return values / len(background)


def _by_orders(
    game: Game, rows: Rows, background: Rows, width: int, random: np.random.Generator
) -> Floats:
    """Put the players in one by one, then take them out in the same order.

    Each background row has an order of its own, which costs no more than one order for all and
    leaves far less noise. Going both ways is exact for interactions of two players.
    """
    values, steps = np.zeros((len(rows), width)), np.arange(2 * width + 1)[:, None]
    for partners, parts in _batches(background, len(rows), len(steps) * width):
        turns = random.random((len(partners), 1, width)).argsort()
        taken = (turns < steps) & (steps <= turns + width)
        for part in parts:
            changes = np.diff(game(rows[part], partners, taken))
            gains = changes[..., :width] - changes[..., width:]
            values[part] += np.take_along_axis(gains, turns.transpose(1, 0, 2), 2).sum(axis=1)
    return values / (2 * len(background))


def _batches(background: Rows, n_rows: int, cells: int) -> list[tuple[Rows, list[slice]]]:
    """Group the background rows and the rows, of which each pair takes so many ``cells``."""
    pairs = max(_CELLS_AT_ONCE // max(cells, 1), 1)
    parts, step = [slice(i, i + pairs) for i in range(0, n_rows, pairs)], max(pairs // n_rows, 1)
    return [(background[i : i + step], parts) for i in range(0, len(background), step)]


def _predicted(
    pipeline: Pipeline, by_column: Floats, rows: Rows, background: Rows, taken: Taken
) -> Floats:
    """Play by building the mixed rows, except those that equal the one before."""
    stop_if_cancelled()
    features, (n, n_mixes, width) = pipeline.features, taken.shape
    mixed = np.zeros((len(by_column), len(rows), n, n_mixes))
    by_player = taken.transpose(2, 0, 1).copy()
    differs = np.zeros((n, len(rows), width), np.float32)
    slots = features.modelled.searchsorted(features.sources[features.used])
    for j, slot in zip(features.used, slots, strict=True):
        own, theirs = by_column[j, rows], by_column[j, background, None]
        mixed[j] = np.where(by_player[slot], own[:, None, None], theirs)
        differs[..., slot] += own != theirs
    is_new = np.ones(mixed.shape[1:], bool)
    switches = (taken[:, 1:] != taken[:, :-1]).transpose(0, 2, 1).astype(np.float32)
    is_new[..., 1:] = (differs @ switches).transpose(1, 0, 2) > 0
    mixed = mixed.reshape(len(mixed), is_new.size).compress(is_new.ravel(), axis=1)
    predictions = pipeline.model.outcome.main(pipeline.predict_filled(mixed.T))
    return predictions[is_new.cumsum() - 1].reshape(is_new.shape)


def _summed(
    pipeline: Pipeline, parts: Floats, rows: Rows, background: Rows, taken: Taken
) -> Floats:
    """Play as ``_predicted`` would, from each player's part in the linear predictor."""
    stop_if_cancelled()
    theirs = parts[background, None]
    sums = (parts[rows] - theirs) @ taken.transpose(0, 2, 1) + theirs.sum(axis=2, keepdims=True)
    risks = pipeline.recalibrated(pipeline.risk_model.from_predictor(sums.ravel()))
    return pipeline.model.outcome.main(risks).reshape(sums.shape).transpose(1, 0, 2)


def _recalibrated_votes(
    pipeline: Pipeline,
    forest: PlainForest,
    x: Floats,
    slots: Rows,
    rows: Rows,
    background: Rows,
    taken: Taken,
) -> Floats:
    """Play as ``_predicted`` would, from the trees."""
    from pyrheum.prediction.diagnostics.tree_mixes import mixed_risks

    return pipeline.recalibrated(mixed_risks(forest, x[rows], x[background], taken[..., slots]))
