"""The consensus of any mixture: the number of classes, and how stable they are."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of, proportion, whole_number
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.parallel import run_tasks
from pyrheum.core.result import Result
from pyrheum.mixture.figures import selection_figures as figures
from pyrheum.mixture.figures.class_axes import evenly_spaced
from pyrheum.mixture.interface import Mixture
from pyrheum.mixture.results.class_names import Names
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed
from pyrheum.mixture.search.class_fit import bic, class_counts
from pyrheum.mixture.search.co_membership import MOST_PAIRED, SAMPLED_PARTNERS, Agreement
from pyrheum.mixture.search.subsamples import fit_subsamples
from pyrheum.mixture.wording import search_words, subsample_words, trust
from pyrheum.mixture.wording.side_by_side import ClassResult

MOST_TIMES, MOST_LABELS, LARGEST_MATRIX = 100_000, 2_000_000_000, 20_000
# A k that fails in more of the subsamples than this is itself unstable.
MOST_LOST = 0.1


@dataclass(kw_only=True, repr=False, eq=False)
class Consensus(ClassResult):
    """What ``consensus`` returns.

    Attributes
    ----------
    k : int
        The number of classes with the lowest mean BIC.
    classes : LatentClasses
        The fit to all patients with that many classes.
    selection : DataFrame
        For each k: the mean and SD of the BIC, the share of subsamples whose BIC is lowest there
        (``wins``), and the share of ambiguous pairs (``pac``).
    fits : DataFrame
        The log-likelihood and BIC of each subsample at each k.
    """

    classes: LatentClasses
    selection: pd.DataFrame
    fits: pd.DataFrame
    subsample_labels: dict[int, NDArray[np.int8]]  # Subsamples by patients; 0 if not drawn.
    _other_classes: dict[int, LatentClasses] = field(default_factory=dict)

    @property
    def k(self) -> int:
        return self.classes.k

    def named(self, names: Names) -> Self:
        """Return a copy whose ``classes`` are named, as by their own ``named``."""
        return replace(self, classes=self.classes.named(names))

    def classes_at(self, k: int | None = None) -> LatentClasses:
        """Return the fit to all patients with ``k`` classes."""
        k = self._tried(k)
        if k != self.k and k not in self._other_classes:
            settings = self.classes.settings | {"k": [k]}
            mixture = self.classes.mixture
            self._other_classes[k] = self.classes.fitted(mixture, settings, self.codebook, None)
        return self._other_classes.get(k, self.classes)

    def assignments(self, k: int | None = None) -> pd.DataFrame:
        """Return each patient's class in each subsample; missing where they were not drawn."""
        labels = self.subsample_labels[self._tried(k)].T
        columns = pd.RangeIndex(1, labels.shape[1] + 1, name="subsample")
        return pd.DataFrame(labels, self._patients, columns, dtype="Int8").mask(labels == 0)

    def matrix(self, k: int | None = None) -> pd.DataFrame:
        """Return how often each pair shares a class, out of the subsamples that hold both.

        As in ConsensusClusterPlus, a pair never drawn together has 0.
        """
        n = len(self._patients)
        if n > LARGEST_MATRIX:
            raise DataError(
                f"The matrix of {n:,} patients would need {8 * n * n / 1e9:,.1f} GB; the limit is "
                f"{LARGEST_MATRIX:,} patients. Use patient_stability() or plot('matrix')."
            )
        values = self.agreement(k).between(np.arange(n), np.arange(n))
        np.fill_diagonal(np.fmax(values, 0, out=values), 1)
        return pd.DataFrame(values, self._patients, self._patients, copy=False)

    def patient_stability(self, k: int | None = None) -> pd.DataFrame:
        """Return each patient's class, and their mean consensus with its other members."""
        pairs = self._pairs_within_classes(k)
        return pairs[["class"]].assign(stability=pairs["total"] / pairs["pairs"])

    def class_stability(self, k: int | None = None) -> pd.DataFrame:
        """Return each class's size, and the mean consensus of the pairs within it."""
        classes = self._pairs_within_classes(k).groupby("class", observed=True)
        stability = classes["total"].sum() / classes["pairs"].sum()
        return pd.DataFrame({"n": classes.size(), "stability": stability}).reset_index()

    def agreement(self, k: int | None = None) -> Agreement:
        return Agreement(self.subsample_labels[self._tried(k)])

    def _pairs_within_classes(self, k: int | None) -> pd.DataFrame:
        classes, agreement = self.classes_at(k), self.agreement(k)
        named = classes.labels.dropna()
        labels = classes.classes.get_indexer(named)
        total, pairs = np.zeros((2, len(labels)))
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            total[members], pairs[members] = agreement.stability(members, base_seed(self.seed))
        called = labels + 1 if classes.names is None else named.array
        return pd.DataFrame({"class": called, "total": total, "pairs": pairs}, self._patients)

    @property
    def _patients(self) -> pd.Index:
        return self.classes.mixture.roster.patients

    def _tried(self, k: int | None) -> int:
        one_of("k", self.k if k is None else k, self.subsample_labels)
        return k or self.k

    def tidy(self) -> pd.DataFrame:
        """Return the selection table."""
        return self.selection.copy()

    def glance(self) -> pd.DataFrame:
        row = self.selection[self.selection["k"] == self.k].reset_index(drop=True)
        return row.assign(n=self.classes.n, times=self.settings["times"])

    def headline(self) -> str:
        times, fraction = self.settings["times"], self.settings["fraction"]
        return f"Consensus of {times:,} subsamples of {fraction:.0%}: {self.classes.headline()}"

    @property
    def verdict(self) -> str:
        """That of ``classes``. Slices of a continuum can be perfectly stable."""
        return self.classes.verdict

    @cached_property
    def _stability(self) -> pd.DataFrame:
        return self.class_stability()

    def answer(self) -> Answer:
        """Return the answer of ``classes``, and how stable they are."""
        answer, real = self.classes.answer(), not self.classes.doubted
        if self.k == 1:
            return answer
        by_class = self._stability.set_index("class")["stability"]
        stable = trust.stability(by_class, self.settings["times"], real=real)
        cautions = [*answer.cautions, *stable.cautions]
        if real:
            cautions += subsample_words.doubts_of_number(self.selection, self.k)
        return Answer(
            answer.conclusion, [*dict.fromkeys(cautions)], [*answer.details, *stable.details]
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if self._chose_k:
            fits = self.selection.drop(columns="identified")
            tables["The fits to subsamples"] = fits.assign(chosen=fits["k"] == self.k)
        if self.k > 1 or not tables:
            tables["The stability of each class"] = self._stability.rename(
                columns={"n": "assigned"}
            )
        return tables

    @property
    def _chose_k(self) -> bool:
        return len(self.selection) > 1

    def notes(self) -> list[str]:
        times = self.settings["times"]
        notes = [*super().notes(), *search_words.never_selected(self.selection, [])]
        if not self._chose_k:
            notes.append(subsample_words.ambiguity(self.selection["pac"].iloc[0]))
        for k, lost in self.fits["bic"].isna().groupby(self.fits["k"]).sum().items():
            if lost:
                fate = ", so it is never selected" if lost > MOST_LOST * times else ""
                notes.append(
                    f"With {search_words.counts_text([k])}, {lost:,} of {times:,} subsamples "
                    f"have no fit{fate}: their likelihood has no maximum."
                )
        if self.classes.n > MOST_PAIRED:
            notes.append(
                f"Ambiguous pairs, and stability in classes of over {MOST_PAIRED:,}, come from "
                f"pairing each patient with {SAMPLED_PARTNERS:,} others at random."
            )
        return notes

    def parts(self) -> list[Result]:
        return [*self.classes.parts(), self]

    def plots(self) -> dict[str, Plot]:
        return {
            "bic": replace(_BIC, reported=self._chose_k),
            "matrix": replace(_MATRIX, reported=self.k > 1),
            "pac": replace(_PAC, reported=self._chose_k),
        }

    def methods(self) -> list[Step]:
        return subsample_words.consensus_steps(self.settings)


def _matrix(stable: Consensus, ax: Any, k: int | None = None) -> None:
    table, classes = stable.patient_stability(k), stable.classes_at(k)
    labels = classes.classes.get_indexer(table["class"])
    rows = evenly_spaced(np.lexsort([-table["stability"].to_numpy(), labels]), np.ones(len(labels)))
    values = np.fmax(stable.agreement(k).between(rows, rows), 0)
    figures.draw_matrix(ax, values, labels[rows], classes.sizes.set_index("class")["assigned"])


_BIC = Plot(
    lambda stable, ax: figures.draw_subsample_bic(ax, stable.selection, stable.fits, stable.k),
    "How well each number of classes fits each subsample, allowing for its parameters.",
    (5.8, 3.8),
)
_PAC = Plot(
    lambda stable, ax: figures.draw_pac(ax, stable.selection, stable.k),
    "Pairs of patients who share a class in between 10% and 90% of subsamples. Fewer is better.",
    (5.8, 3.4),
)
_MATRIX = Plot(
    _matrix,
    "How often each two patients share a class in the subsamples. Stable classes are dark blocks.",
    (6.3, 4.4),
)


def stability_of(
    classes: LatentClasses, times: int, fraction: float, n_jobs: int | None
) -> Consensus:
    """Run the consensus of classes already found, with their model and their ``k``."""
    settings = {"k": classes.k, "id": classes.settings["id"], "times": times, "fraction": fraction}
    numbers = classes.mixture.optimiser(classes.k).for_subsamples(
        classes.fits[classes.k].start_scores
    )
    settings |= {"starts": len(numbers), "seed": classes.seed}
    return consensus_of(classes.mixture, settings, lambda _: classes, n_jobs, numbers)


def consensus_of(
    mixture: Mixture,
    settings: dict[str, Any],
    whole: Callable[[int], LatentClasses],
    n_jobs: int | None,
    start_numbers: list[int] | None = None,
) -> Consensus:
    """Run the consensus of any mixture. ``whole`` fits everyone with the ``k`` that is chosen."""
    if (mixture.weights != 1).any():
        raise DataError(
            "Consensus draws single patients, so it takes no weights. Fit a row for each patient, "
            "as from items.loc[items.index.repeat(weights)].reset_index(drop=True)."
        )
    times = whole_number("times", settings["times"], least=2, most=MOST_TIMES)
    starts = whole_number("starts", settings["starts"], most=MOST_STARTS)
    settings = settings | {"times": times, "starts": starts}
    n, fraction, seed = len(mixture.weights), settings["fraction"], settings["seed"]
    size = int(proportion("fraction", fraction) * n)
    if size < 2:
        raise DataError(f"A fraction of {fraction} of {n} patients is fewer than two.")
    ks = class_counts(mixture, settings["k"], size)
    if times * n * len(ks) > MOST_LABELS:
        raise DataError(
            f"The labels of {n:,} patients in {times * len(ks):,} fits would need "
            f"{times * n * len(ks) / 1e9:.1f} GB; the limit is 2 GB. Lower times, or try fewer k."
        )

    with running_kernels("the latent class engine"):
        log_liks, n_parameters, labels = fit_subsamples(
            mixture, ks, size, times, start_numbers or range(starts), seed, n_jobs
        )
        pac = partial(_ambiguous_share, base_seed(seed))
        pacs = list(run_tasks(pac, list(labels), n_jobs=n_jobs))
    bics = pd.DataFrame(bic(log_liks, n_parameters, size))
    identified = np.array([mixture.identified(k) for k in ks])
    eligible = identified & (bics.isna().mean() <= MOST_LOST).to_numpy()
    if not eligible.any():
        raise mixture.no_maximum(ks[0])
    winners = np.where(eligible, bics.fillna(np.inf), np.inf).argmin(axis=1)
    selection = pd.DataFrame(
        {
            "k": ks,
            "mean_bic": bics.mean(),
            "sd_bic": bics.std(),
            "wins": np.bincount(winners, minlength=len(ks)) / times,
            "pac": pacs,
            "identified": identified,
        }
    )
    # Subsamples differ far more than values of k do, so compare on those that have every fit.
    complete = bics.loc[:, eligible].dropna()
    chosen = ks[(complete if len(complete) else bics.loc[:, eligible]).mean().idxmin()]
    fits = pd.MultiIndex.from_product([range(1, times + 1), ks], names=["subsample", "k"])
    classes = whole(chosen)
    return Consensus(
        settings=settings | {"k": ks},
        left_out=mixture.roster.left_out(),
        codebook=classes.codebook,
        classes=classes,
        selection=selection,
        fits=fits.to_frame(index=False).assign(log_lik=log_liks.ravel(), bic=np.ravel(bics)),
        subsample_labels=dict(zip(ks, labels, strict=True)),
    )


def _ambiguous_share(seed: int, labels: NDArray[np.int8]) -> float:
    return Agreement(labels).ambiguous_share(seed)
