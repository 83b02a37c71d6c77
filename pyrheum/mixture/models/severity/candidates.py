"""The severity models worth fitting to a table. Each skeleton is chosen with one class, by BIC."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.parallel import one_thread_each
from pyrheum.mixture.domains import OTHER, Domains, named_domains
from pyrheum.mixture.items import Answers
from pyrheum.mixture.models.item_model import ItemMixture
from pyrheum.mixture.models.severity import domain_search
from pyrheum.mixture.models.severity.class_starts import domain_scores
from pyrheum.mixture.models.severity.factor_mixture import SeverityMixture
from pyrheum.mixture.models.severity.recoding import Bundle, Recoding
from pyrheum.mixture.models.severity.skeleton import Skeleton

MOST_ITEMS, MOST_NAMED_DOMAINS = 3_000, 30
ALL = "all items"
_NEARLY = 0.7


class Candidates:
    """Severity models of the same recoded answers, so that their BICs can be compared."""

    @one_thread_each()
    def __init__(
        self,
        patients: ItemMixture,
        domains: Domains | None = None,
        profiles: Literal["auto", "own"] = "auto",
        skew: bool = True,
    ) -> None:
        one_of("profiles", profiles, ["auto", "own"])
        one_of("skew", skew, [False, True])
        names, self.n = patients.items.names, patients.roster.n
        self.given, self.groups = domains is not None, named_domains(names, domains)
        if not self.given:  # One item cannot measure a severity.
            lone = [members[0] for members in self.groups.values() if len(members) == 1]
            self.groups = {name: each for name, each in self.groups.items() if len(each) > 1}
            self.groups |= {OTHER: lone} if lone else {}
        if len(names) > MOST_ITEMS or len(self.groups) > MOST_NAMED_DOMAINS:
            raise DataError(
                f"The severity model takes at most {MOST_ITEMS:,} items in {MOST_NAMED_DOMAINS} "
                f"domains, and here are {len(names):,} in {len(self.groups) or 1:,}."
            )
        self.domain_of = {x: d for d, members in enumerate(self.groups.values()) for x in members}
        self.options: dict[str, Any] = {"skewed": skew, "all_own": profiles == "own"}
        self.plain = self._recoded(patients, [], [])
        if profiles == "auto":
            bundles, omitted = self._dependent_items()
            self.plain = (
                self._recoded(patients, bundles, omitted) if bundles or omitted else self.plain
            )
            self._choose_steps()

    @cached_property
    def flat(self) -> SeverityMixture:
        """The independent model, on the recoded answers."""
        return self.plain.with_skeleton(replace(self.plain.skeleton, flat=True, all_own=True))

    @cached_property
    @one_thread_each()
    def named(self) -> SeverityMixture:
        """The model with the domains that were given or that the names suggest, or else one."""
        names, domains = self._named_domains()
        best = self._best_tree(names, domains)
        return _linked(best if self.given else self._merged(best))

    @cached_property
    @one_thread_each()
    def other(self) -> SeverityMixture | None:
        """A model with other domains, if that is better with one class.

        They are found from correlations or, where the user gave domains, by merging those.
        """
        found = self._merged(self.named) if self.given else self.from_correlations()
        return found if found and _bic(found) < _bic(self.named) else None

    @one_thread_each()
    def from_correlations(self, posteriors: Floats | None = None) -> SeverityMixture | None:
        """Find domains from the items' correlations: within classes, if posteriors are given."""
        scores, weights, best = self.plain.scores, self.plain.responses.weights, None
        if posteriors is not None:
            members = self.plain.by_pattern(posteriors)
            weighted = members * weights
            scores = scores - scores @ weighted.T @ np.linalg.pinv(weighted @ members.T) @ members
            scores /= np.sqrt(scores**2 @ weights / self.n + 1e-12)[:, None]
        matrix = domain_search.correlations(scores, weights)
        for domains in domain_search.partitions(matrix, self.n):
            if np.array_equal(domains, self.named.skeleton.domain_of_item):
                break
            names = [f"domain {d + 1}" for d in range(domains.max() + 1)]
            tried = self._model(names, domains, self._trees(domains)[0])
            if best and _bic(tried) >= _bic(best):
                break
            best = tried
        best = best and self._merged(best)
        # Links join only measurements of one domain, so one domain has a claim of its own.
        others = [self.plain] if self.groups and self.plain.skeleton.items.continuous else []
        return min(map(_linked, [*filter(None, [best]), *others]), key=_bic, default=None)

    def _named_domains(self) -> tuple[list[str], Integers]:
        found = [self.domain_of.get(names[0], 0) for names in self.plain.skeleton.recoding.sources]
        present, domains = np.unique(found, return_inverse=True)
        return [[*self.groups, ALL][d] for d in present], domains

    def _choose_steps(self) -> None:
        """Give each grade its own slope if AIC pays: a misfit here would pass for a class."""
        skeleton = self.plain.skeleton
        uneven = replace(skeleton.recoding, even_steps=False)
        if len(uneven.free_slopes) > len(skeleton.recoding.free_slopes):
            names, domains = self._named_domains()
            even = self._model(names, domains, domain_search.star(len(names)))
            free = even.with_skeleton(replace(even.skeleton, recoding=uneven))
            extra = free.one_class[0].n_parameters - even.one_class[0].n_parameters
            if _bic(free) - extra * (np.log(self.n) - 2) < _bic(even):
                self.plain = self.plain.with_skeleton(replace(skeleton, recoding=uneven))

    def _recoded(
        self, patients: ItemMixture, bundles: list[dict[Hashable, int]], omitted: list[Hashable]
    ) -> SeverityMixture:
        """Return the model with one domain. A bundle is its members' signs."""
        items, weights = patients.items.without(omitted), patients.weights
        kept = [name in items.levels for name in patients.items.levels]
        answers = Answers(patients.answers.codes[kept], patients.answers.measures)
        made = []
        for bundle in bundles:
            members = np.array([items.names.index(name) for name in bundle])
            made.append(Bundle.of(members, np.array([*bundle.values()]), items, answers, weights))
        recoding = replace(Recoding.of(items, answers, weights, [*map(str, omitted)]), bundles=made)
        if not recoding.sources:
            raise DataError(f"No item varies ({quoted(items.names)}), so none measures a severity.")
        domains = np.zeros(len(recoding.sources), dtype=np.int64)
        skeleton = Skeleton(recoding, [ALL], domains, domain_search.star(1), **self.options)
        return SeverityMixture(patients.roster, items, answers, skeleton)

    def _dependent_items(self) -> tuple[list[dict[Hashable, int]], list[Hashable]]:
        """Return the bundles, and the items to leave out.

        Of a group that crosses domains, as a joint that is tender and swollen does, only one
        domain's members stay. The domains take turns.
        """
        recoding = self.plain.skeleton.recoding
        graded = np.arange(len(recoding.sources)) < len(recoding.singles)
        graded[np.array(recoding.coded.unordered, dtype=int)] = False
        scores, weights = self.plain.scores, self.plain.responses.weights
        bundles, omitted = [], []
        sizes, lost = Counter(self.domain_of.values()), Counter[int]()
        for members, signs in domain_search.bundles(scores, weights, graded):
            group = {
                recoding.sources[j][0]: int(sign) for j, sign in zip(members, signs, strict=True)
            }
            domains = {name: self.domain_of.get(name, 0) for name in group}
            kept = max(domains.values(), key=lambda d: (lost[d] + 1) / (sizes[d] + 1))
            for name in [name for name in group if domains[name] != kept]:
                omitted.append(name)
                lost[domains[name]] += 1
                del group[name]
            bundles += [group] if len(group) > 1 else []
        return bundles, omitted

    def _best_tree(self, names: list[str], domains: Integers) -> SeverityMixture:
        models = [self._model(names, domains, tree) for tree in self._trees(domains)]
        return min(models, key=_bic) if len(models) > 1 else models[0]

    def _merged(self, mixture: SeverityMixture) -> SeverityMixture:
        """Join domains that are one severity. Ties have a limit, and classes would make it up."""
        skeleton = mixture.skeleton
        if len(skeleton.domains) == 1:
            return mixture
        ties = np.tanh(mixture.one_class[0].point.ties)
        groups = domain_search.same_severity(skeleton.parents, ties, len(skeleton.domains))
        if groups.max() + 1 == len(groups):
            return mixture
        tried = [mixture, self.plain]
        if groups.any():
            names = [" + ".join(np.array(skeleton.domains)[groups == g]) for g in np.unique(groups)]
            tried.append(self._best_tree(names, groups[skeleton.domain_of_item]))
        return min(tried, key=_bic)

    def _trees(self, domains: Integers) -> list[Integers]:
        scores, weights = self.plain.scores, self.plain.responses.weights
        matrix = domain_search.correlations(domain_scores(scores, domains, weights), weights)
        return domain_search.trees(matrix, self.n)

    def _model(self, names: list[str], domains: Integers, tree: Integers) -> SeverityMixture:
        skeleton = replace(self.plain.skeleton, domains=names, domain_of_item=domains, parents=tree)
        return self.plain.with_skeleton(skeleton)


def _bic(mixture: SeverityMixture) -> float:
    return mixture.one_class[1]


def _linked(mixture: SeverityMixture) -> SeverityMixture:
    """Link measurements whose residuals correlate, the strongest first, while BIC pays."""
    domains = mixture.skeleton.domain_of_row[mixture.skeleton.n_levels :]
    free = np.tril(domains == domains[:, None], -1) & (not mixture.skeleton.all_own)
    while free.any():
        fit, weights = mixture.one_class[0], mixture.responses.weights
        residuals = mixture.evaluate(fit).residuals
        residuals /= np.sqrt(residuals**2 @ weights + 1e-300)[:, None]
        strengths = np.abs((residuals * weights) @ residuals.T) * free
        # Each measurement is linked once a round, and only if nearly as strongly as the best.
        added: list[tuple[int, int]] = []
        for place in np.argsort(-strengths, axis=None)[: len(domains)]:
            link = divmod(int(place), len(domains))
            if strengths[link] > _NEARLY * strengths.max() and not {*link} & {*sum(added, ())}:
                added.append(link)
                free[link] = False
        skeleton = replace(mixture.skeleton, links=(*mixture.skeleton.links, *added))
        near = fit.point._replace(links=np.r_[fit.point.links, np.zeros(len(added))])
        tried = mixture.with_skeleton(skeleton, near)
        if _bic(tried) >= _bic(mixture):
            break
        mixture = tried
    return mixture
