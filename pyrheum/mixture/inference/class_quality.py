"""The reviewer's table: how surely patients are classified, and how well the model fits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pyrheum.core.errors import quoted
from pyrheum.core.result import Result
from pyrheum.mixture.figures.class_axes import class_heading
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.models.item_model import ItemMixture

SURE = 0.8
# The usual rules of thumb (Nagin 2005).
_LEAST_POSTERIOR, _LEAST_ODDS = 0.7, 5
# Patients for each cell of the table of answers: for G² to mean anything, and for its p-value.
_FOR_STATISTIC, _FOR_P_VALUE = 0.1, 5


@dataclass(kw_only=True, repr=False, eq=False)
class Quality(Result):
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
        doubt = -mixture.weights @ np.sum(posteriors * np.log(np.maximum(posteriors, 1e-300)), 1)
        overall = {
            "n": round(n),
            "entropy": 1 - doubt / (n * np.log(k)) if k > 1 else np.nan,
            "error_rate": np.nansum(assigned * wrong) / n,
        }
        fit, remarks = _goodness_of_fit(membership)
        if k > 1 and len(weak := classes[~((right >= _LEAST_POSTERIOR) & (odds >= _LEAST_ODDS))]):
            remarks.insert(
                0,
                f"Labels are doubtful in class {quoted(weak)}: the mean posterior is under "
                f"{_LEAST_POSTERIOR}, or the odds of a correct label are under {_LEAST_ODDS}.",
            )
        return cls(
            left_out=mixture.roster.left_out(),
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
        wrong, n = self.overall["error_rate"], self.overall["n"]
        return f"By the model's own reckoning, {wrong:.1%} of {n:,} patients have the wrong label"

    def tables(self) -> dict[str, pd.DataFrame]:
        matrix = self.classification.rename(columns=class_heading).round(3).reset_index()
        return {
            f"Classification by class (sure is a posterior over {SURE})": self.table,
            "Mean posterior of each class, by label": matrix.rename_axis(columns=None),
            "Overall": self.glance().dropna(axis=1),
        }

    def notes(self) -> list[str]:
        caution = "Sure labels do not show that classes are real: slices of severity have them too."
        return [*super().notes(), *self.remarks, caution]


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
