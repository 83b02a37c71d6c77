"""What can be asked of patients who have classes: a fit's own, or a second cohort's."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from pyrheum.core.arrays import Integers
from pyrheum.core.progress import working
from pyrheum.mixture.inference import class_covariates, class_outcomes, class_survival
from pyrheum.mixture.inference.class_quality import Quality
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.inference.hazard_result import ClassSurvival
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.results.by_class import describe_by_class
from pyrheum.mixture.results.class_names import likeliest

Method = Literal["three_step", "one_step"]
Terms = str | Sequence[Hashable]
_COMPARING = "Comparing the classes"


class Classified:
    """The methods of a result that has a ``Membership``."""

    @cached_property
    def _membership(self) -> Membership:
        raise NotImplementedError

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """Each patient's probability of each class."""
        own = self._membership
        return own.mixture.posterior_table(own.parameters, own.classes)

    @cached_property
    def labels(self) -> pd.Series:
        """Each patient's likeliest class, on the data's index; missing for a row left out."""
        own = self._membership
        return likeliest(self.posterior, own.classes, own.mixture.roster.used)

    @property
    def _codes(self) -> Integers:
        """The likeliest class, from 0, of each patient used."""
        return self.posterior.to_numpy()[self._membership.mixture.roster.used].argmax(axis=1)

    def quality(self) -> Quality:
        """Return how surely patients are classified, by class; and G², where the table allows."""
        return Quality.of(self._membership)

    def describe(self, data: Any, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Return the mean and SD of variables by class: class, variable, n, mean, sd.

        Parameters
        ----------
        data : DataFrame
            Has the patients' index, or their id column, in any order.
        columns : list, optional
            By default, every numeric column.
        """
        mixture, classes = self._membership.mixture, self._membership.classes
        table = mixture.roster.rows_of(data)
        return describe_by_class(table, self._codes, classes, mixture.weights, columns)

    def covariates(
        self,
        data: Any,
        columns: Terms,
        *,
        reference: Hashable | None = None,
        method: Method = "three_step",
        level: float = 0.95,
    ) -> Estimates:
        """Regress class membership on covariates: log odds of each class against one.

        The result's ``tests`` has a Wald test of each term, across all the classes, and its
        ``plot()`` is a forest of the odds ratios.

        Parameters
        ----------
        data : DataFrame
            As in ``describe``. A patient who lacks a covariate is left out.
        columns : list of str, or a formula such as ``"~ age + log(crp)"``
            Numbers enter as they are; other columns as contrasts with their first level, as in R.
        reference : optional
            The class that the others are compared with; by default, the first.
        method : {"three_step", "one_step"}
            "three_step" keeps these classes and corrects for misclassification by maximum
            likelihood (Vermunt 2010). "one_step" refits the classes with the covariates, as
            ``poLCA`` does with a formula.
        """
        own = self._membership
        with working(_COMPARING):
            return class_covariates.covariates(own, data, columns, method, level, reference)

    def outcomes(
        self,
        data: Any,
        columns: Sequence[Hashable],
        *,
        adjust: Terms = (),
        treatment: Hashable | None = None,
        reference: Hashable | None = None,
        method: Method = "three_step",
        level: float = 0.95,
    ) -> Estimates:
        """Estimate outcomes by class, free of the bias that misclassification gives ``describe``.

        The result's ``tests`` has a permutation test of each outcome, and its ``contrasts`` the
        differences between classes. Random draws follow from the fit's seed.

        Parameters
        ----------
        data : DataFrame
            As in ``describe``. Each outcome uses the patients who have it.
        columns : list of str
            A number gets a mean; any other column, the share of each level.
        adjust : list of str, or a formula
            Covariates, with the same linear effect in every class. Means are those at the
            covariates' own means.
        treatment : column name, optional
            The arm. Means are then by class and arm, ``effects`` has each arm against the first
            in each class, and ``tests`` and ``contrasts`` ask whether those differ by class.
        reference : optional
            The class that ``contrasts`` compares the others with. By default it has every pair.
        method : {"three_step", "one_step"}
            "three_step" is the BCH correction (Bakk and Vermunt 2016) on calibrated posteriors,
            and assumes no distribution. "one_step" refits the classes with each outcome, a number
            as normal.
        """
        options = {"adjust": adjust, "treatment": treatment, "reference": reference}
        own = self._membership
        with working(_COMPARING):
            return class_outcomes.outcomes(own, data, columns, method, level, **options)

    def survival(
        self,
        data: Any,
        *,
        time: Hashable,
        status: Hashable,
        event: Any = None,
        adjust: Terms = (),
        treatment: Hashable | None = None,
        reference: Hashable | None = None,
        level: float = 0.95,
    ) -> ClassSurvival:
        """Estimate time to an event by class, with curves and ratios free of misclassification.

        Hazard ratios are those of Cox's model with each patient's class known only by its
        probabilities. With certain classes they are ``coxph``'s, and the curves ``survfit``'s.

        Parameters
        ----------
        data : DataFrame
            As in ``describe``. A patient who lacks a value is left out.
        time, status, event
            As in ``rh.survival``. Time counts from when the classes could be known.
        adjust : list of str, or a formula
            Covariates of the Cox model.
        treatment : column name, optional
            The arm. It is adjusted for, ``effects`` has its hazard ratio in each class, and
            ``tests`` asks whether those differ.
        reference : optional
            The class that the others are compared with; by default, the first.
        """
        settings = {"time": time, "status": status, "event": event, "adjust": adjust}
        settings |= {"treatment": treatment, "reference": reference, "level": level}
        with working(_COMPARING):
            return class_survival.survival(self._membership, data, settings)
