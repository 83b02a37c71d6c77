"""The growth mixture (Verbeke and Lesaffre 1996; Muthén and Shedden 1999), with its patients."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import quoted
from pyrheum.core.figures import Plot
from pyrheum.mixture.figures import course_figures
from pyrheum.mixture.interface import Mixture
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.course_words import visits_step
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_optimiser import EXACT, GrowthOptimiser
from pyrheum.mixture.models.growth.kernels.ascent import evaluate
from pyrheum.mixture.models.growth.kernels.growth_arrays import in_blocks
from pyrheum.mixture.models.growth.kernels.marginal import Patients
from pyrheum.mixture.models.growth.kernels.truncation import skewed_draws
from pyrheum.mixture.models.growth.random_effects import RandomEffects
from pyrheum.mixture.roster import Roster

_MOST_PATHS = 100  # Drawn in each class; more is a smear.
_MOST_PERIODS, _FEWEST_SEEN = 12, 3


@dataclass(frozen=True, eq=False)
class GrowthMixture(Mixture[GrowthParameters]):
    parameter_type = GrowthParameters

    roster: Roster
    courses: Courses
    random: RandomEffects

    @classmethod
    def of(cls, courses: Courses, random: RandomEffects) -> Self:
        return cls(courses.roster, courses, random)

    @classmethod
    def of_new(cls, parameters: GrowthParameters, table: pd.DataFrame, id: Hashable | None) -> Self:
        return cls.of(Courses.read_new(parameters.reading, table), parameters.random)

    def optimiser(self, k: int, weights: Floats | None = None) -> GrowthOptimiser:
        weights = self.weights if weights is None else weights
        return GrowthOptimiser(self.courses, self.random, weights, k)

    def classify(self, parameters: GrowthParameters) -> tuple[Floats, Floats]:
        courses, vector, n = self.courses, parameters.vector, len(self.weights)
        if not n:
            return np.empty((0, parameters.k)), np.empty(0)
        patients = Patients(courses.products, in_blocks(self.weights), courses.censored)
        with running_kernels("the trajectory engine"):
            found = evaluate(patients, parameters.extent, vector, EXACT)[2]
        rows = found.swapaxes(1, 2).reshape(-1, parameters.k + 1)[:n]
        return rows[:, :-1], rows[:, -1] - courses.rescaling

    def simulated(self, parameters: GrowthParameters, seed: int) -> tuple[Self, Integers]:
        rng, courses, extent = np.random.default_rng(seed), self.courses, parameters.extent
        n, patient, design = len(self.weights), courses.patient, courses.design
        classes = rng.choice(parameters.k, n, p=parameters.shares)
        factors = rng.standard_normal((extent.factors, n))
        if extent.skewed:
            factors[-1] = skewed_draws(rng, n)
        own = parameters.class_terms[classes]
        own[:, :, : extent.random_terms] += np.moveaxis(parameters.loadings @ factors, -1, 0)
        values = np.einsum("va,vsa->vs", design[:, : extent.terms], own[patient])
        values += design[:, extent.terms :] @ parameters.effects.T
        values += rng.standard_normal(values.shape) * parameters.sds
        pairs = zip(courses.reading.scales, values.T, strict=True)
        scores = np.column_stack([scale.in_own_units(each) for scale, each in pairs])
        scores[np.isnan(courses.scores)] = np.nan
        drawn = replace(courses, roster=Roster.numbered(n), scores=scores)
        return self.of(drawn, self.random), classes

    def fewest_observed(self, labels: Integers) -> float:
        scored = self.courses.plain_products[:, :, 0, 0] > 0
        counts = np.concatenate([np.bincount(labels, each) for each in scored.T])
        return float(counts[counts > 0].min())

    def recorded(self) -> dict[str, Floats]:
        return {"visits": np.bincount(self.courses.patient).astype(float)}

    def collapse(self) -> str:
        return (
            f"curves that pass through every value of {quoted(self.courses.reading.scores)}, so "
            "the likelihood has no maximum. Check that the score changes between a patient's "
            "visits, or lower k or degree."
        )

    def last_times(self, labels: Integers) -> pd.Series:
        """Return the last time at which each class, from 0, still has a few patients."""
        last = pd.Series(np.maximum.reduceat(self.courses.times, self.courses.first))
        return last.groupby(labels).agg(lambda times: times.nlargest(_FEWEST_SEEN).min())

    def methods(self, codebook: Codebook) -> list[Step]:
        return [visits_step(self.courses)]

    def plots(
        self,
        parameters: GrowthParameters,
        labels: Integers,
        assigned: pd.Series,
        codebook: Codebook,
    ) -> dict[str, Plot]:
        def followed(level: float) -> course_figures.Drawing:
            """End each class's curve where its patients do: the rest is extrapolation."""
            drawing = parameters.drawing(assigned, level, codebook)
            ends = self.last_times(labels).rename(lambda c: assigned.index[c])
            table = drawing.curves
            return replace(drawing, curves=table[~(table["time"] > table["class"].map(ends))])

        def curves(_: object, ax: Any, level: float = 0.95) -> None:
            means = self.observed_means(parameters, assigned.index)
            course_figures.draw_curves(ax, followed(level), means)

        def paths(_: object, ax: Any, level: float = 0.95) -> None:
            means = self.observed_means(parameters, assigned.index)
            visits = self._some_paths(labels, assigned.index)
            course_figures.draw_paths(ax, followed(level), means, visits)

        caption = (
            "Each class's mean course, while it is followed. Bands are 95% limits, and marks are "
            "the observed means."
        )
        own = f"Each class's mean course, over the paths of up to {_MOST_PATHS} of its patients."
        scores = len(parameters.sds)
        return {
            "curves": Plot(curves, caption, course_figures.size_of(scores)),
            "paths": Plot(paths, own, course_figures.size_of(scores, parameters.k)),
        }

    def observed_means(self, parameters: GrowthParameters, classes: pd.Index) -> pd.DataFrame:
        """Average the visits of each period, weighted by their patients' posteriors."""
        courses, marks = self.courses, parameters.reading.axis.marks
        if len(marks) <= _MOST_PERIODS:
            edges = (marks[1:] + marks[:-1]) / 2
        else:
            edges = np.quantile(courses.times, np.linspace(0, 1, _MOST_PERIODS + 1)[1:-1])
        period, posteriors = np.searchsorted(edges, courses.times), self.posteriors(parameters)
        rows = []
        for name, members in zip(classes, posteriors.T, strict=True):
            for scale, values in zip(courses.reading.scales, courses.values.T, strict=True):
                weights = np.where(np.isnan(values), 0, members[courses.patient])
                parts = 1, courses.times, np.nan_to_num(values)
                n, times, totals = (np.bincount(period, weights * part) for part in parts)
                for at in np.flatnonzero(n >= _FEWEST_SEEN):
                    mean = float(scale.in_own_units(totals[at] / n[at]))
                    rows.append((name, scale.name, times[at] / n[at], n[at], mean))
        return pd.DataFrame(rows, columns=["class", "score", "time", "n", "mean"])

    def _some_paths(self, labels: Integers, classes: pd.Index) -> pd.DataFrame:
        courses, shown = self.courses, np.zeros(len(labels), dtype=bool)
        for c in range(len(classes)):
            members = np.flatnonzero(labels == c)
            shown[members[:: max(-(-len(members) // _MOST_PATHS), 1)]] = True
        visit, score = np.nonzero(shown[courses.patient][:, None] & ~np.isnan(courses.scores))
        floors = np.array([scale.limits[0] for scale in courses.reading.scales])
        return pd.DataFrame(
            {
                "class": classes[labels[courses.patient[visit]]],
                "score": pd.Index(courses.reading.scores)[score],
                "patient": courses.patient[visit],
                "time": courses.times[visit],
                "value": np.maximum(courses.scores[visit, score], floors[score]),
            }
        )
