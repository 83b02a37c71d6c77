"""The reviewer's table: how surely patients are classified, and how well the model fits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.prose import percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.models.item_model import ItemMixture
from pyrheum.mixture.search.class_fit import relative_entropy
from pyrheum.mixture.wording.side_by_side import ClassResult, class_by_class
from pyrheum.mixture.wording.trust import LEAST_CERTAINTY, classes_text

SURE = 0.8
_LEAST_ODDS = 5  # The usual rule of thumb (Nagin 2005).
# Patients for each cell of the table of answers: for G² to mean anything, and for its p-value.
_FOR_STATISTIC, _FOR_P_VALUE = 0.1, 5


@dataclass(kw_only=True, repr=False, eq=False)
class Quality(ClassResult):
    """What ``quality`` returns. ``tidy()`` has a row per class, and ``glance()`` has G².

    Attributes
    ----------
    classification : DataFrame
        The mean posterior of each class (columns) among the patients given each label (rows).
    """

    _brief_tables = None

    table: pd.DataFrame
    classification: pd.DataFrame
    overall: dict[str, Any]
    remarks: list[str]

    @classmethod
    def of(cls, membership: Membership) -> Self:
        """Tabulate the posteriors as the fit gave them.

        :meta private:
        """
        mixture, parameters, classes = membership.mixture, membership.parameters, membership.classes
        posteriors, k, n = mixture.posteriors(parameters), parameters.k, mixture.roster.n
        members = np.eye(k)[posteriors.argmax(axis=1)].T * mixture.weights
        assigned, shares = members.sum(axis=1), mixture.weights @ posteriors / n
        members /= np.where(assigned > 0, assigned, np.nan)[:, None]
        matrix = members @ posteriors
        right, wrong = matrix.diagonal(), np.sum(matrix * (1 - np.eye(k)), axis=1)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            odds = right / wrong * (1 - shares) / shares
        columns = {
            "class": classes,
            "assigned": assigned.round().astype(int),
            "share": shares,
            "mean_posterior": right,
            "odds_correct": odds if k > 1 else np.nan,
            "share_sure": members @ (posteriors.max(axis=1) > SURE),
        }
        columns |= {name: members @ values for name, values in mixture.recorded().items()}
        overall = {
            "n": round(n),
            "entropy": relative_entropy(posteriors, mixture.weights),
            "error_rate": np.nansum(assigned * wrong) / n,
        }
        fit, remarks = _goodness_of_fit(membership)
        return cls(
            left_out=mixture.roster.left_out(),
            codebook=membership.codebook,
            table=pd.DataFrame(columns),
            classification=pd.DataFrame(matrix, classes.rename("label"), classes),
            overall=overall | fit,
            remarks=remarks,
        )

    def tidy(self) -> pd.DataFrame:
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        return pd.DataFrame([self.overall])

    def headline(self) -> str:
        return f"How surely {self.overall['n']:,} patients are assigned to their classes"

    def answer(self) -> Answer:
        table, wrong = self.table, percent_text(self.overall["error_rate"], 1)
        if len(table) == 1:
            return Answer("There is only one class, so every patient is in it.")
        sure = (table["mean_posterior"] >= LEAST_CERTAINTY) & (table["odds_correct"] >= _LEAST_ODDS)
        doubtful = (
            f"Assignment to {classes_text(table['class'][~sure])} is doubtful: the certainty is "
            f"under {LEAST_CERTAINTY:.0%}, or the odds of being right are under {_LEAST_ODDS}."
        )
        return Answer(
            f"By the model's own reckoning, {wrong} of patients are in the wrong class.",
            [] if sure.all() else [doubtful],
            ["This does not show that they are subgroups: slices of severity can be as clear."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        classes, overall = self.classification.columns, self.glance().dropna(axis=1)
        if len(classes) == 1:
            return {"The fit as a whole": overall}
        matrix = class_by_class(pd.DataFrame({"assigned_to": classes.map(class_title)}), classes)
        return {
            "How surely each class is assigned": self.table,
            "Where each class's patients may belong": matrix.assign(
                probability=self.classification.to_numpy().ravel()
            ),
            "The fit as a whole": overall,
        }

    def notes(self) -> list[str]:
        return [*super().notes(), *self.remarks]

    def methods(self) -> list[Step]:
        steps = []
        if len(self.table) > 1:
            steps.append(
                Step(
                    "Assignment was judged by entropy, and by each class's mean posterior "
                    "probability and odds of correct classification."
                )
            )
        if not np.isnan(self.overall["g_squared"]):
            steps.append(Step("The model was compared with the table of all answers by G²."))
        return steps

    def topics(self) -> set[Topic]:
        return {Topic.ENTROPY} if len(self.table) > 1 else set()


def _goodness_of_fit(membership: Membership) -> tuple[dict[str, float], list[str]]:
    """Compare the table of all answers with the model's, as poLCA's Gsq and Chisq do."""
    mixture, n = membership.mixture, membership.mixture.roster.n
    fit = dict.fromkeys(["g_squared", "chi_squared", "df", "p_value"], np.nan)
    if not isinstance(mixture, ItemMixture) or mixture.items.continuous or membership.elsewhere:
        return fit, []
    cells, codes = mixture.items.cells, mixture.answers.codes
    if n < _FOR_STATISTIC * cells:
        return fit, ["There is no G²: the table of all answers has far more cells than patients."]
    if codes.min() < 0:
        return fit, [
            "There is no G², since some answers are missing. Fit the complete rows for it."
        ]
    _, first, cell = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    observed = np.bincount(cell.ravel(), mixture.weights)
    expected = n * np.exp(mixture.classify(membership.parameters)[1][first])
    fit["g_squared"] = max(float(2 * observed @ np.log(observed / expected)), 0)
    fit["chi_squared"] = max(np.sum(observed**2 / expected) - n, 0)
    fit["df"] = int(cells) - 1 - membership.parameters.n_parameters
    if fit["df"] < 1:
        return fit, ["G² has no p-value: the model has a parameter for every free cell."]
    if n < _FOR_P_VALUE * cells:
        return fit, [f"G² has no p-value: there are under {_FOR_P_VALUE} patients for each cell."]
    return fit | {"p_value": scipy.special.chdtrc(fit["df"], fit["g_squared"])}, []
