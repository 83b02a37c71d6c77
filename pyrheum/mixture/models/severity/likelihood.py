"""The severity model's log-likelihood, with its exact gradient and its rough curvature."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.mixture.items import Answers
from pyrheum.mixture.models.severity.item_curves import (
    Curves,
    Expected,
    expected_counts,
    level_chances,
)
from pyrheum.mixture.models.severity.propagation import Answered, Beliefs, Model, propagate
from pyrheum.mixture.models.severity.quadrature import Grids, skewed, transitions
from pyrheum.mixture.models.severity.skeleton import PIECE_ENDS, Skeleton, Unknowns

_LOG_ROOT_2PI = float(np.log(2 * np.pi) / 2)
_NUDGE = 1e-4  # For the derivative in the skew, which has no short formula near zero.


@dataclass(frozen=True)
class Responses:
    """Recoded answers as the likelihood reads them. Arrays end in an axis of patients."""

    weights: Floats
    marks: Floats  # A row for each level that is not its item's first.
    pieces: Floats  # Measurements by pieces: how much of each lies between 0 and the score.
    piece_counts: Floats  # Whether the score lies in each.
    measured: Mask
    gap_starts: Integers
    gaps: Integers

    @classmethod
    def of(cls, skeleton: Skeleton, answers: Answers, weights: Floats) -> Self:
        items, (codes, scores) = skeleton.items, map(np.ascontiguousarray, answers)
        later = items.code_of_level > 0
        marks = codes[items.item_of_level[later]] == items.code_of_level[later, None]
        low, high, scores = PIECE_ENDS[:-1, None], PIECE_ENDS[1:, None], scores[:, None]
        pieces = np.nan_to_num(np.clip(scores, low, high) - np.clip(0, low, high))
        patients, gaps = np.nonzero(np.vstack([codes < 0, np.isnan(answers.measures)]).T)
        gap_starts = np.searchsorted(patients, np.arange(len(weights) + 1))
        within = ((low < scores) & (scores <= high)).astype(float)
        return cls(
            weights,
            marks.astype(float),
            pieces,
            within,
            ~np.isnan(scores[:, 0]),
            gap_starts,
            gaps.copy(),
        )

    @cached_property
    def piece_sizes(self) -> Floats:
        """The weight of the patients in each piece."""
        return self.piece_counts @ self.weights


class Surface:
    """The model's curves at one point, on given grids: all that does not involve patients."""

    def __init__(self, skeleton: Skeleton, point: Unknowns, grids: Grids) -> None:
        self.skeleton, self.point, self.grids = skeleton, point, grids
        items, levels, n_domains = skeleton.items, skeleton.n_levels, len(skeleton.domains)
        self.shapes = np.exp(point.log_spreads)[:, None] * self.standardised(point.skews)
        self.severities = np.ascontiguousarray(point.means.T[:, :, None] + self.shapes[:, None])
        self.slopes = point.slopes[skeleton.slope_of_row] * skeleton.scores
        self.slopes[:levels] -= self.slopes[items.first_levels][items.item_of_level]
        domains, sizes = skeleton.domain_of_item, grids.sizes[:n_domains]
        firsts = np.append(items.first_levels, levels)
        self.curves = Curves(firsts, domains, sizes, self.slopes, self.severities)
        self.normalisers = np.zeros((len(domains), *self.severities.shape[1:]))
        self.chances = level_chances(self.curves, point.intercepts, self.normalisers)
        if items.continuous:
            slopes = self.slopes[levels:, None, None] * self.severities[domains[len(firsts) - 1 :]]
            self.centres = point.intercepts.T[levels:, :, None] + slopes
            log_sds = point.log_sds[:, None, None]
            squares = (self.centres / np.exp(log_sds)) ** 2 / 2
            self.normalisers[len(firsts) - 1 :] = squares + log_sds + _LOG_ROOT_2PI

    def standardised(self, skews: Floats) -> Floats:
        return skewed(self.grids.values[: len(skews)], skews)

    def expected(self, patients: Floats, absent: Floats) -> Expected:
        """Return the expected counts of the levels, and then the same for the measurements.

        A measurement's count is the total of its values over its variance.
        """
        skeleton, levels = self.skeleton, self.skeleton.n_levels
        found = expected_counts(
            self.curves, self.chances, skeleton.recoding.scores, patients, absent
        )
        if not skeleton.items.continuous:
            return found
        measured = slice(len(skeleton.items.levels), None)
        domains, slopes = skeleton.domain_of_item[measured], self.slopes[levels:, None, None]
        precisions, u = np.exp(-2 * self.point.log_sds)[:, None, None], self.severities[domains]
        information = np.maximum(patients[domains] - absent[measured], 0) * precisions
        counts = information * self.centres
        np.add.at(found.totals, domains, counts * slopes)
        np.add.at(found.precisions, domains, precisions * slopes**2)
        moments = np.array([information, information * u, information * u * u]).sum(axis=3)
        return found._replace(
            counts=np.hstack([found.counts, counts.sum(axis=2).T]),
            variances=np.hstack([found.variances, moments[0].T]),
            severities=np.append(found.severities, np.sum(counts * u, axis=(1, 2))),
            moments=np.concatenate([found.moments, moments.transpose(0, 2, 1)], axis=2),
        )


class Likelihood(Surface):
    """The likelihood of some patients. ``hints`` add to each patient's log prior of each class."""

    def __init__(
        self,
        skeleton: Skeleton,
        point: Unknowns,
        grids: Grids,
        responses: Responses,
        hints: Floats | None = None,
    ) -> None:
        super().__init__(skeleton, point, grids)
        self.responses, items, levels = responses, skeleton.items, skeleton.n_levels
        k, self.later = len(point.log_shares), np.flatnonzero(items.code_of_level)
        # What each row adds to a patient's log prior of each class, and to each domain's total.
        effects = np.zeros((k + len(skeleton.domains), len(self.slopes)))
        effects[:k] = point.intercepts
        effects[:k, :levels] -= effects[:k, items.first_levels[items.item_of_level]]
        effects[k + skeleton.domain_of_row, np.arange(len(self.slopes))] = self.slopes
        sums, constants = effects[:, self.later] @ responses.marks, np.zeros(1)
        if items.continuous:
            stretches = point.stretches - point.stretches.mean(axis=1, keepdims=True)
            self.rates, self.unlinking = np.exp(stretches), skeleton.unlinking(point)
            self.stretched = (self.rates[:, None] @ responses.pieces)[:, 0]
            unlinked = self.unlinking @ self.stretched if skeleton.links else self.stretched
            self.values = unlinked * responses.measured
            self.weighted = self.values * np.exp(-2 * point.log_sds)[:, None]
            sums += effects[:, levels:] @ self.weighted
            constants = np.tensordot(stretches, responses.piece_counts)
            constants -= np.einsum("mi,mi->i", self.values, self.weighted) / 2
        self.shares = np.exp(point.log_shares) / np.exp(point.log_shares).sum()
        sums[:k] += np.log(self.shares)[:, None] if hints is None else hints

        chances, self.tie_slopes = transitions(skeleton.parents, grids, point.ties)
        domains = skeleton.domain_of_item
        model = Model(skeleton.parents, grids, chances, domains, self.severities, self.normalisers)
        data = Answered(responses.weights, sums[:k], sums[k:], responses.gap_starts, responses.gaps)
        self.beliefs: Beliefs = propagate(model, data)
        self.log_liks = self.beliefs.log_liks + constants
        self.log_lik = float(self.log_liks @ responses.weights)

    @cached_property
    def fitted(self) -> Expected:
        return self.expected(self.beliefs.patients, self.beliefs.absent)

    @cached_property
    def sizes(self) -> Floats:
        return self.beliefs.patients[0].sum(axis=1)

    @cached_property
    def surplus(self) -> tuple[Floats, Floats]:
        """Observed less expected: each class's count of each row, and each row's total severity."""
        skeleton, beliefs, k = self.skeleton, self.beliefs, len(self.shares)
        items, levels = skeleton.items, skeleton.n_levels
        posteriors = np.vstack([beliefs.memberships, beliefs.severities])
        observed = np.zeros((len(posteriors), len(self.slopes)))
        observed[:, self.later] = posteriors @ self.responses.marks.T
        if items.continuous:
            observed[:, levels:] = posteriors @ self.weighted.T
        own = observed[k + skeleton.domain_of_row, np.arange(len(self.slopes))]
        surplus = np.vstack([observed[:k] - self.fitted.counts, own - self.fitted.severities])
        surplus[:, items.first_levels] = 0
        surplus[:, items.first_levels] = -items.by_item(surplus[:, :levels])
        return surplus[:k], surplus[k]

    def gradient(self) -> Unknowns:
        skeleton, point, beliefs = self.skeleton, self.point, self.beliefs
        by_class, by_severity = self.surplus
        by_place = beliefs.totals - self.fitted.totals
        pooled, spreads = by_place.sum(axis=1), np.exp(point.log_spreads)
        bends = self.standardised(point.skews + _NUDGE) - self.standardised(point.skews - _NUDGE)
        return Unknowns(
            self.sizes - self.sizes.sum() * self.shares,
            by_class,
            np.bincount(skeleton.slope_of_row, by_severity * skeleton.scores).astype(float),
            by_place.sum(axis=2).T,
            np.sum(pooled * self.shapes, axis=1),
            np.sum(pooled * bends, axis=1) * spreads / (2 * _NUDGE),
            np.add.reduceat(beliefs.transitions * self.tie_slopes, self.grids.starts[:-1]),
            *self._measurement_gradient(),
        )

    @cached_property
    def residuals(self) -> Floats:
        """Each measurement less its expectation, over its variance, times the patient's weight."""
        skeleton, beliefs, levels = self.skeleton, self.beliefs, self.skeleton.n_levels
        fitted = self.point.intercepts.T[levels:] @ beliefs.memberships
        fitted += self.slopes[levels:, None] * beliefs.severities[skeleton.domain_of_row[levels:]]
        precisions = np.exp(-2 * self.point.log_sds)[:, None] * self.responses.measured
        return (self.values * self.responses.weights - fitted) * precisions

    def _measurement_gradient(self) -> tuple[Floats, Floats, Floats]:
        skeleton, point, beliefs = self.skeleton, self.point, self.beliefs
        if not skeleton.items.continuous:
            return point.log_sds, point.stretches, point.links
        measured, weights = slice(len(skeleton.items.levels), None), self.responses.weights
        present = beliefs.patients[skeleton.domain_of_item[measured]] - beliefs.absent[measured]
        squares = np.sum(present * self.centres**2, axis=(1, 2)) * np.exp(-2 * point.log_sds)
        squares += np.sum(self.values * (2 * self.residuals - self.weighted * weights), axis=1)
        counts = self.responses.piece_sizes
        pulls = self.unlinking.T @ self.residuals if skeleton.links else self.residuals
        stretches = counts - self.rates * (self.responses.pieces @ pulls[:, :, None])[:, :, 0]
        stretches -= stretches.mean(axis=1, keepdims=True)
        later, earlier = skeleton.linked
        links = np.einsum("li,li->l", self.residuals[later], self.stretched[earlier])
        return squares - counts.sum(axis=1), stretches, links

    def precisions(self) -> Floats:
        """Return the information on each domain's normal value, in its better measured patients."""
        patients, skews = self.beliefs.patients, self.point.skews[:, None]
        rates = np.exp(2 * skews * self.grids.values[: len(skews)] - 1.5 * skews**2)
        rates *= np.exp(2 * self.point.log_spreads)[:, None]
        cubes = np.sum(patients * (self.fitted.precisions * rates[:, None]) ** 3, axis=(1, 2))
        return np.cbrt(cubes / self.sizes.sum())
