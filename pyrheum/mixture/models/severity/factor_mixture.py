"""The severity model, bound to its patients."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.parallel import one_thread_each
from pyrheum.data.tables import indexed_by
from pyrheum.mixture.figures.class_axes import PAGE_HEIGHT, PAGE_WIDTH
from pyrheum.mixture.figures.severity_figures import draw_severities
from pyrheum.mixture.items import Answers
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.item_model import ItemMixture
from pyrheum.mixture.models.severity import class_starts
from pyrheum.mixture.models.severity.likelihood import Likelihood, Responses
from pyrheum.mixture.models.severity.severity_fit import SeverityParameters
from pyrheum.mixture.models.severity.severity_optimiser import Guess, SeverityOptimiser
from pyrheum.mixture.models.severity.severity_words import domain_titles
from pyrheum.mixture.models.severity.skeleton import Skeleton, Unknowns
from pyrheum.mixture.roster import Roster

MOST_MARKS = 200_000_000  # Patients times levels, which are held as doubles.
_INDEPENDENT_STARTS = 3
_KINDS = ["independent", "pattern", "contrast", "level", "both"]


@dataclass(frozen=True, eq=False)
class SeverityMixture(ItemMixture[SeverityParameters]):
    """Patients with the same recoded answers are one *pattern*, and patterns are kept sorted."""

    parameter_type = SeverityParameters

    skeleton: Skeleton
    near: Unknowns | None = None  # A start for one class.
    drawn: Answers | None = None  # Simulated patients have only recoded answers.

    @classmethod
    def of_new(
        cls, parameters: SeverityParameters, table: pd.DataFrame, id: Hashable | None
    ) -> Self:
        table, items = indexed_by(table, id if id in table.columns else None), parameters.items
        weights = np.ones(len(table))
        return cls.of(items, items.encode(table), weights, table, skeleton=parameters.skeleton)

    def with_skeleton(self, skeleton: Skeleton, near: Unknowns | None = None) -> Self:
        """Return another model of the same recoded answers, which shares the work done on them."""
        other = replace(self, skeleton=skeleton, near=near)
        vars(other).update(_patterns=self._patterns, responses=self.responses, scores=self.scores)
        return other

    @cached_property
    def _patterns(self) -> tuple[Answers, Integers]:
        codes, scores = self.drawn or self.skeleton.recoding.forward(self.answers)
        keys = np.hstack([codes.T, np.ascontiguousarray(scores.T).view(np.int8)])
        keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}").ravel()
        _, first, pattern_of_row = np.unique(keys, return_index=True, return_inverse=True)
        return Answers(codes[:, first], scores[:, first]), pattern_of_row

    @property
    def coded(self) -> Answers:
        return self._patterns[0]

    def counts(self, weights: Floats) -> Floats:
        """Add up patients' weights by pattern."""
        return np.bincount(self._patterns[1], weights).astype(float)

    def by_pattern(self, posteriors: Floats) -> Floats:
        """Average patients' posteriors by pattern, a class to a row."""
        totals = [self.counts(self.weights * each) for each in posteriors.T]
        return np.array(totals) / self.responses.weights

    @cached_property
    def responses(self) -> Responses:
        if len(self.weights) * (self.skeleton.n_levels - len(self.coded.codes)) > MOST_MARKS:
            raise DataError(
                f"{len(self.weights):,} patients by {self.skeleton.n_levels:,} levels is past the "
                f"severity model's limit of {MOST_MARKS:,}. Fit a sample and predict the rest."
            )
        return Responses.of(self.skeleton, self.coded, self.counts(self.weights))

    @cached_property
    def scores(self) -> Floats:
        return class_starts.item_scores(self.skeleton, self.coded, self.responses.weights)

    def evaluate(self, parameters: SeverityParameters) -> Likelihood:
        """Evaluate each pattern once, whatever its weight."""
        once = replace(self.responses, weights=np.ones(len(self.responses.weights)))
        with running_kernels("the severity engine"), one_thread_each():
            return Likelihood(self.skeleton, parameters.point, parameters.grids, once)

    def classify(self, parameters: SeverityParameters) -> tuple[Floats, Floats]:
        at, rows = self.evaluate(parameters), self._patterns[1]
        log_liks = at.log_liks[rows] + self.skeleton.recoding.log_jacobian(self.answers)
        return at.beliefs.memberships.T[rows], log_liks

    def severities(self, parameters: SeverityParameters) -> pd.DataFrame:
        if self.skeleton.flat:
            return super().severities(parameters)
        severities = self.evaluate(parameters).beliefs.severities.T[self._patterns[1]]
        table = self.roster.spread(parameters.standardised(severities))
        return pd.DataFrame(
            table, self.roster.index, pd.Index(self.skeleton.domains, name="domain")
        )

    def optimiser(self, k: int, weights: Floats | None = None) -> SeverityOptimiser:
        counts = self.responses.weights if weights is None else self.counts(weights)
        responses = self.responses
        if weights is not None:
            responses = Responses.of(self.skeleton, self.coded.of(counts > 0), counts[counts > 0])
        return SeverityOptimiser(self.skeleton, responses, k, partial(self._guess, k, counts))

    @cached_property
    def one_class(self) -> tuple[SeverityParameters, float]:
        """A rough fit with no classes, and its BIC: the yardstick of a skeleton."""
        first = self.near or class_starts.first_point(
            self.skeleton, self.coded, self.scores, self.responses.weights
        )
        optimiser = SeverityOptimiser(self.skeleton, self.responses, 1, lambda *_: Guess(first))
        with running_kernels("the severity engine"), one_thread_each():
            run = optimiser.climb(optimiser.start(0, 0), optimiser.rough)
            run = optimiser.climb(run, optimiser.rough / 10)  # On the grids that the fit calls for.
        fit = optimiser.parameters(run)
        return fit, -2 * run.score + fit.n_parameters * np.log(self.roster.n)

    @cached_property
    def _clues(self) -> class_starts.Clues:
        severities = self.evaluate(self.one_class[0]).beliefs.severities
        weights = self.responses.weights
        return class_starts.Clues.of(self.skeleton, self.scores, severities, weights)

    @cached_property
    def directions(self) -> Floats:
        """For each item, 1 or -1: those of one sign rise together with severity."""
        severities, weights = self._clues.severities, self.responses.weights
        centred = severities - (severities @ weights / weights.sum())[:, None]
        together = class_starts.components(centred, weights, 1)[1] * centred
        by_domain = self.scores @ (together * weights).T
        return np.where(by_domain[self.skeleton.in_domain] < 0, -1.0, 1.0)

    @cached_property
    def _independent(self) -> IndependentMixture:
        weights = self.responses.weights
        roster = replace(Roster.numbered(len(weights)), weights=weights)
        return IndependentMixture(roster, self.skeleton.items, self.coded, equal_variances=True)

    def _guess(self, k: int, counts: Floats, seed: int, number: int) -> Guess:
        if k == 1:
            return Guess(self.one_class[0].point)
        kind = _KINDS[0 if self.skeleton.flat else number % len(_KINDS)]
        posteriors = self._independent_classes(k, counts, seed) if kind == "independent" else None
        if posteriors is None:
            clues = self._clues
            severities, patterns = clues.severities, clues.patterns[: k + 1]
            values = {"pattern": patterns, "contrast": clues.contrasts, "level": severities}.get(
                kind
            )
            if values is None or not len(values):
                values = np.vstack([severities, patterns])
            labels = class_starts.k_means(values, counts, k, np.random.default_rng(seed))
            posteriors = np.eye(k)[:, labels]
        guess = self._guess_from(posteriors, counts)
        return guess._replace(own={"pattern": "all", "level": "none"}.get(kind, guess.own))

    def _independent_classes(self, k: int, counts: Floats, seed: int) -> Floats | None:
        optimiser = self._independent.optimiser(k, counts)
        starts = (optimiser.start(seed + number, number) for number in range(_INDEPENDENT_STARTS))
        best = max((optimiser.climb(run, optimiser.hasty) for run in starts), key=lambda x: x.score)
        if best.score == -np.inf:
            return None
        return self._independent.posteriors(optimiser.parameters(best)).T

    def _guess_from(self, posteriors: Floats, counts: Floats) -> Guess:
        one, severities = self.one_class[0].point, self._clues.severities
        point = class_starts.divided(one, posteriors, severities, counts)
        return Guess(point, posteriors[:, counts > 0])

    def optimiser_from(self, posteriors: Floats, **changes: Any) -> SeverityOptimiser:
        """Set up a fit whose one start is given classes: a row of posteriors for each patient."""
        guess = self._guess_from(self.by_pattern(posteriors), self.responses.weights)._replace(
            **changes
        )
        return SeverityOptimiser(
            self.skeleton, self.responses, posteriors.shape[1], lambda *_: guess
        )

    def simulated(self, parameters: SeverityParameters, seed: int) -> tuple[Self, Integers]:
        rng, rows = np.random.default_rng(seed), self.repeated_rows()
        classes = rng.choice(parameters.k, len(rows), p=parameters.shares)
        drawn = parameters.draw(classes, rng).with_gaps_of(self.coded.at(self._patterns[1][rows]))
        roster = Roster.numbered(len(rows))
        return replace(self, roster=roster, answers=self.answers.at(rows), drawn=drawn), classes

    def identified(self, k: int) -> bool:
        shared = np.ones((k, len(self.skeleton.item_sizes)), dtype=bool)
        shared[1:] = not self.skeleton.all_own
        return self.skeleton.n_parameters(shared) < self.skeleton.items.cells

    def plots(
        self,
        parameters: SeverityParameters,
        labels: Integers,
        assigned: pd.Series,
        codebook: Codebook,
    ) -> dict[str, Plot]:
        def severities(_: object, ax: Any) -> None:
            table = self.severities(parameters)[self.roster.used]
            table.columns = pd.Index(domain_titles(self.skeleton, codebook))
            draw_severities(ax, table, labels, self.weights, assigned)

        plots = super().plots(parameters, labels, assigned, codebook)
        if not self.skeleton.flat:
            height = min(max(3.0, 1.2 + 0.65 * len(self.skeleton.domains)), PAGE_HEIGHT)
            telling = parameters.k == 1 or bool(parameters.cautions())
            caption = (
                "How the patients are spread along each severity. Separate levels of severity "
                "would show as humps with a gap between them, though a few items give humps too, "
                "one for each total."
            )
            plots["severity"] = Plot(severities, caption, (PAGE_WIDTH, height), telling)
        return plots
