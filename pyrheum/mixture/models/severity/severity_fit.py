"""The parameters of a severity model, and what they say of each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.r_syntax import RProgram
from pyrheum.mixture.figures.severity_figures import draw_class_severities
from pyrheum.mixture.items import Answers, Items
from pyrheum.mixture.models.item_model import ItemParameters, Profiles
from pyrheum.mixture.models.severity import severity_words
from pyrheum.mixture.models.severity.likelihood import Surface
from pyrheum.mixture.models.severity.quadrature import FINE, Grids, skewed
from pyrheum.mixture.models.severity.r_severity import r_severity
from pyrheum.mixture.models.severity.severity_storage import from_plain, to_plain
from pyrheum.mixture.models.severity.skeleton import PIECE_ENDS, Skeleton, Unknowns
from pyrheum.mixture.wording.side_by_side import in_blocks

# A class this many of the cohort's SDs from its mean differs: less is a small effect.
_DIFFERENT = 0.3
_FAR = 100.0  # In normal scores: the ends of the outer pieces.


@dataclass(frozen=True, eq=False)
class SeverityParameters(ItemParameters):
    model = "severity"

    skeleton: Skeleton
    point: Unknowns
    shared: Mask  # By class and item: whether the class has the common intercepts.
    grid_sizes: Integers

    @property
    def items(self) -> Items:  # type: ignore[override]
        return self.skeleton.recoding.items

    @cached_property
    def shares(self) -> Floats:  # type: ignore[override]
        return np.exp(self.point.log_shares) / np.exp(self.point.log_shares).sum()

    @property
    def name(self) -> str:
        return "independent" if self.skeleton.flat else "severity"

    @property
    def n_parameters(self) -> int:
        return self.skeleton.n_parameters(self.shared)

    @cached_property
    def grids(self) -> Grids:
        return Grids.of(self.skeleton.parents, self.grid_sizes, FINE.reach)

    def reordered(self, order: Integers) -> Self:
        by_class = {x: getattr(self.point, x)[order] for x in ("log_shares", "intercepts", "means")}
        return replace(self, point=self.point._replace(**by_class), shared=self.shared[order])

    def standardised(self, severities: Floats) -> Floats:
        """Put rows of severities in SDs of the whole cohort, rising with most of their items."""
        skeleton, point = self.skeleton, self.point
        centre = self.shares @ point.means
        sds = np.sqrt(self.shares @ (point.means - centre) ** 2 + np.exp(2 * point.log_spreads))
        items, slopes = skeleton.items, point.slopes[skeleton.slope_of_row] * skeleton.scores
        rises = slopes[items.first_levels + items.n_levels - 1] - slopes[items.first_levels]
        rises[np.array(items.unordered, dtype=int)] = 0
        votes = np.tanh(np.r_[rises, slopes[skeleton.n_levels :]])
        rising = np.bincount(skeleton.domain_of_item, votes) >= 0
        return (severities - centre) / np.where(rising, sds, -sds)

    def differences(self, classes: pd.Index) -> pd.DataFrame:
        """Say, by class and domain, whether the class differs in how much, which sites, or both."""
        if self.skeleton.flat:
            return super().differences(classes)
        severities = self.standardised(self.point.means)
        sites = (~self.shared | (self.shared.sum(axis=0) == 1)) @ self.skeleton.in_domain & (
            self.k > 1
        )
        domains = self.skeleton.domains
        if len(domains) > 1:  # To be worse in one domain than in the rest is a pattern too.
            overall = severities.mean(axis=1, keepdims=True)
            uneven = sites | (np.abs(severities - overall) > _DIFFERENT)
            severities, sites = np.c_[severities, overall], np.c_[sites, uneven.any(axis=1)]
            domains = [*domains, "overall"]
        words = np.array(["neither", "how much", "which sites", "both"])
        kinds = words[(np.abs(severities) > _DIFFERENT) + 2 * sites]
        rows = pd.MultiIndex.from_product([classes, domains], names=["class", "domain"])
        return rows.to_frame(index=False).assign(
            severity=severities.ravel(), differs_in=kinds.ravel()
        )

    def profiles(self) -> Profiles:
        return self._profiles

    @cached_property
    @running_kernels("the severity engine")
    def _profiles(self) -> Profiles:
        skeleton, surface = self.skeleton, Surface(self.skeleton, self.point, self.grids)
        values, sizes = self.grids.values, self.grids.sizes
        weights = np.exp(-(values**2) / 2) * (np.arange(values.shape[1]) < sizes[:, None])
        weights = (weights / weights.sum(axis=1, keepdims=True))[skeleton.domain_of_row]
        chances = np.einsum("xcq,xq->cx", surface.chances, weights[: skeleton.n_levels])
        probabilities, means, variances = skeleton.recoding.user_profiles(chances)
        noise, chance = np.polynomial.hermite_e.hermegauss(21)
        linking = np.linalg.inv(skeleton.unlinking(self.point))
        sds = np.sqrt(linking**2 @ np.exp(2 * self.point.log_sds))
        for row, (m, scale) in enumerate(skeleton.recoding.scored.items()):
            stretched = np.tensordot(linking[row], surface.centres, 1)[..., None] + sds[row] * noise
            real = scale.backward(self._unstretched(row, stretched))
            mass = weights[skeleton.n_levels + row, :, None] * chance / chance.sum()
            means[:, m] = np.sum(real * mass, axis=(1, 2))
            variances[:, m] = np.sum((real - means[:, m, None, None]) ** 2 * mass, axis=(1, 2))
        return Profiles(probabilities, means, np.sqrt(variances))

    def _unstretched(self, row: int, values: Floats) -> Floats:
        ends, stretches = np.clip(PIECE_ENDS, -_FAR, _FAR), self.point.stretches[row]
        reached = np.r_[0, np.cumsum(np.exp(stretches - stretches.mean()) * np.diff(ends))]
        return np.interp(values, reached - np.interp(0, ends, reached), ends)

    def draw(self, classes: Integers, rng: np.random.Generator) -> Answers:
        """Simulate the recoded answers of patients of given classes."""
        skeleton, point, n = self.skeleton, self.point, len(classes)
        items, ties = skeleton.items, np.tanh(point.ties)
        normal = rng.normal(size=(len(ties) + 1, n))
        for node, parent in reversed(list(enumerate(skeleton.parents))):
            normal[node] = ties[node] * normal[parent] + np.sqrt(1 - ties[node] ** 2) * normal[node]
        shapes = skewed(normal[: len(point.skews)], point.skews)
        severities = point.means[classes].T + np.exp(point.log_spreads)[:, None] * shapes
        slopes = point.slopes[skeleton.slope_of_row] * skeleton.scores

        def centres(rows: slice) -> Floats:
            own = severities[skeleton.domain_of_row[rows]]
            return point.intercepts.T[rows][:, classes] + slopes[rows, None] * own

        codes = np.empty((len(items.levels), n), dtype=np.int8)
        for item, (first, size) in enumerate(zip(items.first_levels, items.n_levels, strict=True)):
            logits = centres(slice(first, first + size))
            running = np.exp(logits - logits.max(axis=0)).cumsum(axis=0)
            codes[item] = np.sum(running[:-1] < rng.random(n) * running[-1], axis=0)
        values = rng.normal(centres(slice(skeleton.n_levels, None)), np.exp(point.log_sds)[:, None])
        values = np.linalg.solve(skeleton.unlinking(point), values).astype(float)
        scores = np.reshape([self._unstretched(*each) for each in enumerate(values)], values.shape)
        return Answers(codes, scores)

    def subject(self, codebook: Codebook) -> str:
        items, domains = super().subject(codebook), counted(len(self.skeleton.domains), "domain")
        return items if self.skeleton.flat else f"{items}, with severity in {domains}"

    def details(self, codebook: Codebook) -> list[str]:
        if self.k > 1 or self.skeleton.flat:
            return []
        return severity_words.continuum_details(self.skeleton)

    def cautions(self) -> list[str]:
        if self.k == 1 or self.skeleton.flat:
            return []
        kinds = set(self.differences(pd.RangeIndex(self.k))["differs_in"])
        return [severity_words.ONLY_IN_LEVEL] if kinds <= {"how much", "neither"} else []

    def notes(self, codebook: Codebook) -> list[str]:
        return [*super().notes(codebook), *severity_words.recoding_notes(self.skeleton, codebook)]

    def methods(self, codebook: Codebook) -> list[Step]:
        return severity_words.severity_steps(self.skeleton, self.item_kinds(), self.k)

    def tables(self, classes: pd.Index, codebook: Codebook) -> dict[str, pd.DataFrame]:
        tables = {}
        if self.k > 1 and not self.skeleton.flat:
            differences = in_blocks(self.differences(classes))
            tables["How each class differs"] = differences[
                ["domain", "class", "severity", "differs_in"]
            ]
        if not self.skeleton.flat:
            tables["Domains"] = severity_words.domains_table(self.skeleton, codebook)
        return tables | super().tables(classes, codebook)

    def headings(self, codebook: Codebook) -> dict[str, Heading]:
        return severity_words.SEVERITY_HEADINGS

    def plots(self, assigned: pd.Series, codebook: Codebook) -> dict[str, Plot]:
        if self.skeleton.flat or self.k == 1:
            return {}
        table = self.differences(assigned.index)
        caption = "Each class's mean severity in each domain, and where it has its own pattern."
        size = (4.0 + 0.8 * len(self.skeleton.domains), 1.8 + 0.45 * self.k)
        plot = Plot(lambda _, ax: draw_class_severities(ax, table), caption, size, reported=False)
        return {"domains": plot}

    def r_program(self) -> RProgram:
        return r_severity(self.skeleton, self.point, self.grids, self.standardised)

    def stored(self) -> dict[str, Any]:
        return to_plain(self.skeleton, self.point, self.shared, self.grid_sizes)

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        return cls(*from_plain(stored))
