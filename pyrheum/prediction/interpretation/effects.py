"""What a change in one predictor does, as ``summary`` and ``Predict`` in rms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import listed
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, ratio_text
from pyrheum.core.parallel import in_turn
from pyrheum.core.prose import number_text, p_cell
from pyrheum.core.random import Seed
from pyrheum.data.levels import level_name
from pyrheum.formula.columns import Column
from pyrheum.prediction.figures import effect_plots, terms
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.interpretation.combinations import coefficients_of, contrast_table
from pyrheum.prediction.interpretation.findings import Findings, clear_terms
from pyrheum.prediction.interpretation.term_kinds import curved_variables, term_sources
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.training.learning import train_alone
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.training.recipe import Recipe
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Subject

_MIDDLE, _POINTS = [0.01, 0.99], 100  # A curve leaves out the ends, where few patients are.
_SHOWN_EVERY = 25  # Of those points, in a table.
_HIDDEN = ["std_error", "statistic"]
_COLUMNS = {
    "contrast": Heading("Change"),
    "estimate": Heading("Difference"),
    "value": Heading("Value", written=number_text),
    "reference": Heading("Against", written=number_text),
}

Steps = Mapping[str, float | tuple[float, float]] | None


class Change(NamedTuple):
    """From one value of a column, or one level's code, to another."""

    words: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Predictors:
    """The columns of a model's terms among some patients, and a patient typical of those."""

    pipeline: Pipeline
    filled: Floats
    typical: Floats

    @classmethod
    def of(cls, pipeline: Pipeline, values: Floats) -> "Predictors":
        """Take each column's median, as one of its own values, or its commonest level."""
        features, filled = pipeline.features, pipeline.features.filled(values)
        typical = np.quantile(filled, 0.5, axis=0, method="lower")
        for j, column in zip(features.used, features.design.columns, strict=True):
            if column.levels is not None:
                typical[j] = np.bincount(filled[:, j].astype(np.intp)).argmax()
        return cls(pipeline, filled, typical)

    @property
    def columns(self) -> dict[str, tuple[int, Column]]:
        """By name, each one's place in the filled rows."""
        features = self.pipeline.features
        in_terms = {name for each in self.pipeline.formula.variables for name in each.columns}
        every = zip(features.used.tolist(), features.design.columns, strict=True)
        return {column.name: (j, column) for j, column in every if column.name in in_terms}

    def rows(self, j: int, values: Any) -> Floats:
        """Return the typical patient with each of some values in one column."""
        rows = np.tile(self.typical, (len(values), 1))
        rows[:, j] = values
        return rows

    def differences(
        self, j: int, starts: Any, ends: Any, pipeline: Pipeline | None = None
    ) -> Floats:
        """Return the changes in a pipeline's inputs."""
        inputs = (pipeline or self.pipeline).features.inputs
        return np.asarray(inputs(self.rows(j, ends)) - inputs(self.rows(j, starts)))

    def measured(self, names: Sequence[Any], option: str) -> None:
        """Refuse names that are not of numeric predictors."""
        numeric = [name for name, (_, column) in self.columns.items() if column.levels is None]
        if unknown := [name for name in names if name not in numeric]:
            raise DataError(
                f"{option} names {quoted(unknown)}, but the numeric predictors are "
                f"{quoted(numeric, 30) or 'none'}."
            )

    def held(self, words: ModelWords) -> list[str]:
        """Say where other columns are held, if that matters."""
        formula, shown = self.pipeline.formula, []
        joined = {name for own in term_sources(formula) if len(own) > 1 for name in own}
        for name, (j, column) in self.columns.items():
            if name in joined:
                value = column.levels[int(self.typical[j])] if column.levels else self.typical[j]
                shown.append(f"{words.codebook.variable(name)}: {words.value(name, value)}")
        return (
            [f"Where predictors interact, the others are at {'; '.join(shown)}."] if shown else []
        )


def _changes(predictors: Predictors, steps: Steps) -> dict[str, list[Change]]:
    if not isinstance(steps, Mapping | None):
        raise DataError('steps must be a dict by column, such as {"age": 10, "crp": (5, 20)}.')
    predictors.measured(list(steps or {}), "steps")
    if not predictors.columns:
        raise DataError("The formula has no predictors, so there are no effects.")
    transformed = {
        name for each in predictors.pipeline.formula.variables if each.tree for name in each.columns
    }
    changes = {}
    for name, (j, column) in predictors.columns.items():
        if column.levels is None:
            step = (steps or {}).get(name)
            changes[name] = [_numeric(name, predictors.filled[:, j], step, name in transformed)]
        else:
            first, *others = map(level_name, column.levels)
            changes[name] = [
                Change(f"{level} vs {first}", 0, code) for code, level in enumerate(others, 1)
            ]
    return changes


def _numeric(name: str, values: Floats, step: Any, transformed: bool) -> Change:
    """A column that is used as it is has the same effect everywhere; any other has not."""
    ends = [] if step is None else listed(step)
    if (
        len(ends) > 2
        or not all(isinstance(x, Real) and np.isfinite(float(x)) for x in ends)
        or step == 0
    ):
        raise DataError(
            f"The step of {name!r} must be a number, not 0, or a pair (from, to), not {step!r}."
        )
    if len(ends) == 1 and transformed:
        ends = [np.median(values), np.median(values) + ends[0]]
    elif not ends and (transformed or len(np.unique(values)) == 2):
        ends = np.quantile(values, [0.25, 0.75]).tolist()
        ends = (
            ends
            if ends[0] < ends[1] and len(np.unique(values)) > 2
            else [values.min(), values.max()]
        )
    if len(ends) == 2:
        return Change(f"{ends[1]:.6g} vs {ends[0]:.6g}", *ends)
    size = ends[0] if ends else 1
    return Change(f"per {size:g}", 0, size)


def _table(
    predictors: Predictors, pipeline: Pipeline, name: str, changes: list[Change], level: float
) -> pd.DataFrame:
    words, starts, ends = zip(*changes, strict=True)
    differences = predictors.differences(predictors.columns[name][0], starts, ends, pipeline)
    table = contrast_table(pipeline, name, differences, level)
    table.insert(1, "contrast", words)
    return table


def _readable(table: pd.DataFrame, ratio: str | None) -> pd.DataFrame:
    hidden = [*_HIDDEN, "estimate", "conf_low", "conf_high"] if ratio else _HIDDEN
    shown = table.drop(columns=hidden, errors="ignore")
    return shown[sorted(shown, key=lambda name: name == "p_value")]


def _worded(
    table: pd.DataFrame, predictors: Predictors, changes: dict[str, list[Change]], words: ModelWords
) -> pd.DataFrame:
    """Put the terms and contrasts of a table with a row for each change into words."""
    contrasts = []
    for name, own in changes.items():
        levels = predictors.columns[name][1].levels
        for text, *ends in own:
            ends = [levels[int(end)] for end in ends] if levels else ends
            is_choice = words.is_yes_no(name) or name in words.choices
            if levels or (is_choice and " vs " in text):
                contrasts.append(" vs ".join(words.value(name, end) for end in reversed(ends)))
            else:
                contrasts.append(text)
    return table.assign(term=table["term"].map(words.codebook.variable), contrast=contrasts)


def _labelled(worded: pd.DataFrame) -> pd.DataFrame:
    return worded.assign(term=worded["term"] + ": " + worded["contrast"])


def _held_step(what: str) -> Step:
    return Step(f"{what}, with the other predictors at their median or commonest level.")


def effects(
    words: ModelWords, subject: Subject, values: Floats, steps: Steps, level: float
) -> Findings:
    """Return the effect of a step in each numeric predictor, and of each level of a factor."""
    pipeline = words.pipeline
    coefficients_of(pipeline, "effects()")
    predictors, ratio = Predictors.of(pipeline, values), pipeline.risk_model.ratio
    changes = _changes(predictors, steps)
    table = pd.concat(
        [_table(predictors, pipeline, *each, level) for each in changes.items()], ignore_index=True
    )
    worded = _worded(table, predictors, changes, words)
    caption = f"{terms.axis_title(ratio, None)}s for a change in each predictor"
    draw = drawing(terms.forest, _labelled(worded), ratio, level)
    size = terms.size(_labelled(worded)["term"])
    return Findings(
        title=f"Effects: {words.about}",
        caption=caption,
        table=table,
        shown=_readable(worded, ratio),
        finding=clear_terms(worded, subject),
        step=_held_step("Effects were given for the stated change in each predictor"),
        columns=_COLUMNS,
        remarks=predictors.held(words),
        figures={"effects": Plot(draw, f"{caption}.", size)},
        subject=subject,
        settings={"level": level},
        codebook=words.declared,
    )


def curves(
    words: ModelWords,
    subject: Subject,
    values: Floats,
    names: Any,
    references: Mapping[str, float] | None,
    level: float,
) -> Findings:
    """Return the effect of each value of some numeric predictors, against a reference value."""
    pipeline = words.pipeline
    coefficients_of(pipeline, "curves()")
    predictors, ratio = Predictors.of(pipeline, values), pipeline.risk_model.ratio
    parts: list[pd.DataFrame] = []
    numeric = [name for name, (_, column) in predictors.columns.items() if column.levels is None]
    curved = {name for own in curved_variables(pipeline.formula).values() for name in own}
    names = (
        listed(names)
        if names is not None
        else [name for name in numeric if name in curved] or numeric
    )
    if not isinstance(references, Mapping | None):
        raise DataError('references must be a dict by column, such as {"age": 50}.')
    predictors.measured([*names, *(references or {})], "curves()")
    if not names:
        raise DataError("curves() needs a numeric predictor. For factors, use effects().")
    for name in names:
        j = predictors.columns[name][0]
        start = (references or {}).get(name, np.median(predictors.filled[:, j]))
        if not (isinstance(start, Real) and np.isfinite(float(start))):
            raise DataError(f"The reference of {name!r} must be a number, not {start!r}.")
        grid = np.linspace(*np.quantile(predictors.filled[:, j], _MIDDLE), _POINTS)
        grid = np.union1d(grid, [float(start)])
        table = contrast_table(
            pipeline, name, predictors.differences(j, np.full(len(grid), start), grid), level
        )
        table.insert(1, "value", grid)
        table.insert(2, "reference", float(start))
        parts.append(table.drop(columns=["statistic", "p_value"], errors="ignore"))
    table = pd.concat(parts, ignore_index=True)
    caption = f"{terms.axis_title(ratio, None)}s against a reference value"
    worded = table.assign(term=table["term"].map(words.codebook.variable))
    draw, size = drawing(effect_plots.curves, worded, ratio, level), curves_size(len(names))
    title = f"Curves: {words.about}"
    return Findings(
        title=title,
        caption=caption,
        table=table,
        shown=_readable(worded[table.groupby("term").cumcount() % _SHOWN_EVERY == 0], ratio),
        finding=Answer(title),
        step=_held_step("Curves ran from each predictor's 1st to its 99th percentile"),
        columns=_COLUMNS,
        remarks=predictors.held(words),
        figures={"curves": Plot(draw, f"{caption}, which is marked.", size)},
        subject=subject,
        settings={"level": level},
        codebook=words.declared,
    )


def curves_size(n: int) -> tuple[float, float]:
    """Return the inches for panels that each have their own axis."""
    width, height = terms.dependence_size(n)
    return (width, height) if n == 1 else (1.1 * width, 1.1 * height)


def univariable(
    words: ModelWords,
    subject: Subject,
    frame: ModelFrame,
    recipe: Recipe,
    seed: Seed,
    steps: Steps,
    level: float,
) -> Findings:
    """Return each effect from a model of that predictor alone, on the same rows, and adjusted."""
    pipeline = words.pipeline
    coefficients_of(pipeline, "univariable()", tested=True)
    predictors, ratio = Predictors.of(pipeline, frame.values), pipeline.risk_model.ratio
    sources, alone, adjusted = term_sources(pipeline.formula), [], []
    every = _changes(predictors, steps)
    for name, changes in in_turn(list(every.items()), "Fitting each alone", "predictor"):
        needed = min((own for own in sources if name in own), key=len)
        places = np.array(sorted(predictors.columns[each][0] for each in needed))
        own = train_alone(frame, recipe, seed, places)
        alone.append(_table(predictors, own, name, changes, level))
        adjusted.append(_table(predictors, pipeline, name, changes, level))
    parts = {
        "univariable": pd.concat(alone, ignore_index=True),
        "multivariable": pd.concat(adjusted, ignore_index=True),
    }
    table = pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)
    worded = {model: _worded(part, predictors, every, words) for model, part in parts.items()}
    shown, what = worded["univariable"][["term", "contrast"]].copy(), terms.axis_title(ratio, None)
    limits = terms.limit_columns(ratio)
    columns, written = dict(_COLUMNS), ratio_text if ratio else None
    for model, heading in ("univariable", "alone"), ("multivariable", "adjusted"):
        shown[[model, f"{model}_low", f"{model}_high"]] = terms.drawable(
            parts[model][limits], ratio
        )
        shown[f"{model}_p_value"] = parts[model]["p_value"]
        columns[model] = Heading(f"{what}, {heading}", written=written, absent="not estimable")
        columns[f"{model}_p_value"] = Heading(f"p, {heading}", written=p_cell)
    both = pd.concat(
        {"Alone": worded["univariable"], "Adjusted": worded["multivariable"]}, names=["model"]
    )
    draw = drawing(effect_plots.side_by_side, _labelled(both.reset_index("model")), ratio, level)
    caption = f"{what}s, alone and adjusted"
    return Findings(
        title=f"Each predictor alone, and adjusted: {words.about}",
        caption=caption,
        table=table,
        shown=shown,
        finding=clear_terms(worded["multivariable"], subject),
        step=Step("Each predictor was also modelled alone, in the same rows."),
        columns=columns,
        remarks=[
            *predictors.held(words),
            "Choosing predictors by these p-values overfits, and optimism() cannot see it.",
        ],
        figures={
            "effects": Plot(
                draw, f"{caption}.", terms.size(_labelled(shown)["term"], 0.3, most=len(shown))
            )
        },
        subject=subject,
        settings={"level": level},
        codebook=words.declared,
    )
