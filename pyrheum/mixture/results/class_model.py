"""A mixture model apart from the patients it was fitted to: what a model file holds."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.data.tables import as_frame
from pyrheum.mixture import traits
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.inference.matched_fits import MatchedFits, count_in_both, split_halves
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.interface import Mixture
from pyrheum.mixture.models import mixture_type
from pyrheum.mixture.results.class_names import Names, likeliest, renaming
from pyrheum.mixture.results.replication import Replication, SecondCohort
from pyrheum.mixture.results.reported_classes import ReportedClasses
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import ClassFit, class_counts, fit_sweep, matching_order

# From the averages of fewer patients than this, their own answers can be worked out.
FEWEST_IN_CLASS, FEWEST_IN_ESTIMATE = 5, 3


@dataclass(kw_only=True, repr=False, eq=False)
class ClassModel(ReportedClasses):
    """A fitted latent class model that holds no patient rows. ``rh.load`` returns one.

    Attributes
    ----------
    k : int
        The number of classes. They are numbered from 1, the largest first, until ``named``.
    n : int
        The number of patients in the likelihood.
    selection : DataFrame
        A row for each number of classes that was tried.
    sizes : DataFrame
        Each class's estimated ``share``, and the patients ``assigned`` to it.
    profiles : DataFrame
        The probability of each level of each item (rows) in each class (columns); for a
        continuous item, its mean and SD.
    model : LatentClassModel
        The same fit as a StepMix estimator, whose classes are numbered from 0.
    """

    saved_disclosures: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[Hashable]:
        """The columns that ``predict`` needs."""
        return self.parameters.columns

    @property
    def verdict(self) -> str:
        """Whether these classes are "subgroups", slices of a "continuum", or "none"."""
        evidence = self.evidence()
        if evidence is None:
            raise DataError(
                "This model was saved before its classes were checked, and its file has no "
                "patients. Fit it again, and ask for its verdict before saving."
            )
        return evidence.verdict

    @property
    def sizes(self) -> pd.DataFrame:
        shares, assigned = self.parameters.shares, self.assigned.round().astype(int)
        return pd.DataFrame({"class": self.classes, "share": shares, "assigned": assigned})

    @property
    def profiles(self) -> pd.DataFrame:
        return pd.DataFrame(self.parameters.estimates().T, self.parameters.terms(), self.classes)

    @property
    def differences(self) -> pd.DataFrame:
        """From a severity model: whether each class differs in how much, which sites, or both."""
        return self.parameters.differences(self.classes)

    @property
    def curves(self) -> pd.DataFrame:
        """From classes of trajectories: each class's curve, with its interval."""
        return self.parameters.curves(self.classes)

    def curves_at(self, times: Any, *, level: float = 0.95) -> pd.DataFrame:
        """Return ``curves`` at given times."""
        return self.parameters.curves(self.classes, times, level)

    def named(self, names: Names) -> Self:
        """Return a copy whose classes have other names, in every table, figure and saved file.

        Parameters
        ----------
        names : dict or list
            Such as ``{2: "Mild", 1: "Feet"}``. Its order becomes the classes' order, so the first
            is the reference, and any that it leaves out come last. A list names them all.
        """
        order, called = renaming(self.classes, names)
        return replace(
            self,
            parameters=self.parameters.reordered(order),
            assigned=self.assigned[order],
            names=None if called == [*range(1, self.k + 1)] else called,
        )

    def distinguishing(
        self,
        top: int | None = 5,
        *,
        by: Literal["item", "domain"] = "item",
        domains: Domains | None = None,
    ) -> pd.DataFrame:
        """Return what sets each class apart from the others, the largest differences first.

        ``estimate`` is the class's share of patients or its mean, ``others`` is that of everyone
        else, and ``difference`` is the standardised difference between them. There are no
        p-values, since these items formed the classes.

        Parameters
        ----------
        top : int or None
            The rows for each class; None gives all.
        by : {"item", "domain"}
            A domain has the total of its yes/no and graded items, and their mean difference.
        domains : dict, optional
            As in ``subgroups``. By default the fit's, or those of the items' names.
        """
        one_of("by", by, ["item", "domain"])
        if self.k == 1:
            raise DataError("There is only one class, so there is nothing to compare.")
        parameters, domains = self.parameters, domains or self.settings.get("domains")
        table = parameters.traits(Codebook()).table(self.classes, parameters.shares, domains)
        about = ["item", "label"]
        if by == "domain":
            table, about = traits.by_domain(table), ["items"]
            if table.empty:
                raise DataError(
                    "No yes/no or graded item is in a domain. List them with domains=, as in "
                    "{'hands': ['mcp2', 'mcp3']}."
                )
        about = ["domain", *about] if (table["domain"] != "").any() else about
        table = traits.most_different(table, None if top is None else whole_number("top", top))
        return table[["class", *about, "estimate", "others", "difference"]].reset_index(drop=True)

    def replicate(
        self,
        second: Any = None,
        *,
        times: int = 5,
        starts: int | None = None,
        seed: Seed = 1,
        n_jobs: int | None = None,
    ) -> Replication:
        """Ask whether these classes are found again, in a second cohort or in disjoint halves.

        The new patients are classified by this model, and fitted afresh with the same model and
        ``k``. The two fits' classes are matched, and their sizes, profiles and labels compared.

        Parameters
        ----------
        second : DataFrame, optional
            The new patients, as in ``predict``. The result then has their ``labels``, and
            ``describe``, ``covariates``, ``outcomes`` and ``survival`` for them. Without it, the
            fit's own patients are split at random into halves, and each half is fitted afresh.
        times : int
            The number of such splits.
        starts, seed, n_jobs
            As in ``lca``.
        """
        if self.k == 1:
            raise DataError("There is only one class, so there is nothing to find again.")
        settings: dict[str, Any] = {"starts": starts, "seed": deepcopy(seed)}
        if second is None:
            return self._in_halves(settings | {"times": times}, n_jobs)
        patients, parameters = self.patients_in(second), self.parameters
        base, codebook = base_seed(seed), codebook_of(second) | self.codebook
        ks = class_counts(patients, self.k, patients.roster.n)
        fit = fit_sweep(patients, ks, starts, seed, n_jobs)[self.k]
        given, own = patients.posteriors(parameters), patients.posteriors(fit.parameters)
        order = matching_order(given, own, patients.weights)
        refitted = self._presented(patients, fit, self.settings | settings | {"k": ks})
        refitted = refitted.named(dict(zip(order + 1, self.classes, strict=True)))
        first = self._patients
        return SecondCohort(
            settings=settings,
            left_out=patients.roster.left_out(),
            codebook=codebook,
            classes=self.classes,
            splits=[MatchedFits.of(patients, parameters, refitted.parameters, patients.weights)],
            refitted=refitted,
            membership=Membership(patients, parameters, self.classes, base, codebook, True, first),
            in_both=count_in_both(first, patients, parameters) if first else 0,
        )

    @property
    def _patients(self) -> Mixture | None:
        return None

    def _in_halves(self, settings: dict[str, Any], n_jobs: int | None) -> Replication:
        if (mixture := self._patients) is None:
            raise DataError("A saved model has no patients to split. Give a second cohort.")
        return Replication(
            settings=settings,
            left_out=self.left_out,
            codebook=self.codebook,
            classes=self.classes,
            splits=split_halves(mixture, self.parameters, settings, n_jobs),
        )

    def _presented(self, _: Mixture, fit: ClassFit, settings: dict[str, Any]) -> "ClassModel":
        """Present a fit to other patients as this one is presented."""
        selection = pd.DataFrame([fit.statistics])
        return ClassModel(
            settings=settings,
            codebook=self.codebook,
            parameters=fit.parameters,
            assigned=fit.assigned,
            selection=selection,
        )

    @cached_property
    def model(self) -> Any:
        from pyrheum.mixture.stepmix_estimator import LatentClassModel

        return LatentClassModel.from_result(self)

    def predict_proba(self, new: Any) -> pd.DataFrame:
        """Return new patients' posterior probabilities, a column per class.

        Items are found by name, and other columns are ignored. If ``new`` has the fit's id
        column, the result is indexed by it.
        """
        return self.patients_in(new).posterior_table(self.parameters, self.classes)

    def predict(self, new: Any) -> pd.Series:
        """Return new patients' likeliest classes; missing for a patient with no answers."""
        patients = self.patients_in(new)
        posterior = patients.posterior_table(self.parameters, self.classes)
        return likeliest(posterior, self.classes, patients.roster.used)

    def predict_severity(self, new: Any) -> pd.DataFrame:
        """From a severity model: return new patients' severities, a column per domain."""
        return self.patients_in(new).severities(self.parameters)

    def patients_in(self, new: Any) -> Mixture:
        """Read new patients as the fit's own were read.

        :meta private:
        """
        table, id = as_frame(new, "The new data"), self.settings.get("id")
        return mixture_type(self.parameters.model).of_new(self.parameters, table, id)

    def disclosures(self) -> list[str]:
        """Return the reasons, if any, why patients could be read back from this model's file."""
        small = self.classes[(self.assigned > 0) & (self.assigned < FEWEST_IN_CLASS)]
        if len(small):
            return [f"Class {quoted(small)} has fewer than {FEWEST_IN_CLASS} patients."]
        return self.saved_disclosures

    def tidy(self) -> pd.DataFrame:
        """Return the profiles in long form: class, item, level, estimate."""
        long = self.profiles.melt(ignore_index=False, value_name="estimate").reset_index()
        return long[["class", "item", "level", "estimate"]].astype({"class": self.classes.dtype})

    def glance(self) -> pd.DataFrame:
        return pd.DataFrame([self.statistics | {"n": self.n}])
