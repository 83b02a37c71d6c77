"""Time to an event by class, with curves and hazard ratios corrected for misclassification."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pyrheum.core.arguments import column_name, listed
from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.prose import joined
from pyrheum.data.declarations import codebook_of
from pyrheum.data.follow_up import read_follow_up
from pyrheum.data.tables import require_columns
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.inference.adjusting import Adjusters
from pyrheum.mixture.inference.class_hazards import ClassHazards, Exposure
from pyrheum.mixture.inference.class_odds import evidence_in
from pyrheum.mixture.inference.corrected_curves import corrected_curves
from pyrheum.mixture.inference.hazard_result import ClassSurvival
from pyrheum.mixture.inference.membership import Membership
from pyrheum.regression.wald import normal_quantile, wald_table

_RUNAWAY = 30  # A log ratio whose standard error is past this has no finite estimate.
_EVENTS_PER_TERM = 5  # With fewer, Wald's limits no longer hold their level.
_MOST_CELLS = 100_000_000  # Patients times classes times terms.
_COLUMNS = {"term": "term", "ratio": "estimate", "ratio_low": "conf_low", "ratio_high": "conf_high"}
_COLUMNS |= {"estimate": "log_ratio"} | {x: x for x in ("std_error", "statistic", "p_value")}


def survival(membership: Membership, data: Any, settings: dict[str, Any]) -> ClassSurvival:
    """Compare the classes' time to an event. ``settings`` are the user's options."""
    z, classes = normal_quantile(settings["level"]), membership.classes
    reference, table = membership.position(settings["reference"]), membership.join(data)
    time, status = outcome = [column_name(settings[name], name) for name in ("time", "status")]
    require_columns(table, outcome)
    follow_up = read_follow_up(table[time], table[status], event=settings["event"])
    codebook = membership.codebook | codebook_of(data)
    adjust, treatment = settings["adjust"], settings["treatment"]
    adjusters = Adjusters.read(
        membership, table, follow_up.known, adjust, treatment, outcome, codebook
    )
    follow_up = follow_up.among(adjusters.kept)
    if not (event := follow_up.cause == 1).any():
        raise FitError("No patient has the event, so there are no hazard ratios.")

    models = _Models(membership, adjusters, Exposure(follow_up.time, event), settings["level"])
    ratios, effects, tests, converged = models.tabulated(reference, treatment)
    cautions, remarks = [] if converged else ["The Cox model did not converge."], []
    if pd.concat([ratios, effects])["estimate"].isna().any():
        remarks.append(
            "A ratio is blank where one side seems to have no events, so that it is zero or "
            "infinite. If that is the reference class, choose another with reference=."
        )
    if event.sum() < _EVENTS_PER_TERM * len(ratios):
        cautions.append(
            f"There are under five events a term ({event.sum()} for {len(ratios)}), so the ratios "
            "and limits are rough."
        )
    if membership.parameters.traits(membership.codebook).is_course:
        cautions.append(
            "These classes come from visits. Count time from the last visit that was used: a "
            "patient cannot have been lost before the visits that classify them."
        )
    posteriors, distortions = membership.among(adjusters.kept), membership.corrected.distortions
    test = tests.iloc[0].drop("term").to_dict()
    return ClassSurvival(
        settings=settings | {"adjust": adjusters.terms, "reference": classes.tolist()[reference]},
        left_out=membership.left_out(adjusters.kept, "a time, status or covariate is missing"),
        codebook=codebook,
        hazard_ratios=ratios,
        tests=tests,
        effects=effects,
        curves=corrected_curves(follow_up, posteriors, distortions, classes, z),
        competing=bool(np.any(follow_up.cause > 1)),
        overall={"n": len(event), "events": int(event.sum())} | test,
        cautions=cautions,
        remarks=[*remarks, *membership.remarks],
        event_words=_event_words(status, settings["event"], codebook),
        term_words=_term_words(classes, reference, adjusters, treatment, codebook),
        adjusted_for=adjusters.term_words,
    )


def _event_words(status: Hashable, event: Any, codebook: Codebook) -> str:
    if event is None:
        return codebook.variable(status)
    return joined((codebook.condition(status, x, yes_no=x == 1) for x in listed(event)), "or")


def _term_words(
    classes: pd.Index, reference: int, adjusters: Adjusters, treatment: Any, codebook: Codebook
) -> list[str]:
    """Word the hazard ratios: those of the classes, then the arms, then the covariates."""
    titles, arms = (
        [*map(class_title, classes)],
        [*adjusters.arm_words(treatment, codebook).values()],
    )
    against = titles.pop(reference)
    return [
        *(f"{title} (vs {against})" for title in titles),
        *(f"{codebook.variable(treatment)}: {arm} (vs {arms[0]})" for arm in arms[1:]),
        *adjusters.name_words,
    ]


class _Models:
    """Cox models of one outcome: without the classes, with them, and with class by treatment."""

    def __init__(
        self, membership: Membership, adjusters: Adjusters, exposure: Exposure, level: float
    ) -> None:
        self.classes, self.adjusters = membership.classes, adjusters
        self.exposure, self.level = exposure, level
        n, k, arms = len(adjusters.arm), len(self.classes), len(adjusters.arms)
        if n * k * (k * arms + len(adjusters.names)) > _MOST_CELLS:
            raise DataError(f"{n:,} patients in {k} classes are too many for this. Fit a sample.")
        self.priors = membership.among(adjusters.kept, adjusters.design)
        self.correction = membership.corrected

    def tabulated(
        self, reference: int, treatment: Any
    ) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame, bool]:
        """Return the hazard ratios, the treatment's in each class, the tests, and convergence."""
        adjusters, (n, k) = self.adjusters, self.priors.shape
        # Fitted against the class with most events, so that one with none spoils only its own.
        base = np.argmax(self.exposure.event @ self.priors)
        marks = np.delete(np.eye(k), base, axis=1)
        own = np.broadcast_to(marks, (n, k, k - 1))
        shared = np.repeat(adjusters.design[:, None, 1:], k, axis=1)
        fits = [self._fit(shared), self._fit(own, shared)]

        others, arm_terms = np.arange(k) != reference, adjusters.arm_terms(treatment)
        contrasts = np.diag(np.r_[np.ones(k - 1 + len(arm_terms)), 1 / adjusters.units])
        contrasts[: k - 1, : k - 1] = marks[others] - marks[reference]
        terms = [*(f"class[{name}]" for name in self.classes[others]), *arm_terms, *adjusters.names]
        ratios, effects = self._ratios(fits[1], contrasts, terms), None
        if arm_terms:
            cells = np.einsum("cd,ia->icda", np.eye(k), adjusters.in_arm[:, 1:]).reshape(n, k, -1)
            fits.append(self._fit(cells, own, shared[:, :, len(arm_terms) :]))
            picked = np.eye(cells.shape[2], len(fits[2].coefficients))
            effects = self._ratios(fits[2], picked, arm_terms * k)
            effects.insert(0, "class", self.classes.repeat(len(arm_terms)))

        statistics = np.maximum(2 * np.diff([fit.log_lik for fit in fits]), 0)
        df = np.diff([len(fit.coefficients) for fit in fits])
        names = ["class", f"class by {treatment}"][: len(df)]
        tests = {
            "term": names,
            "statistic": statistics,
            "df": df,
            "p_value": scipy.special.chdtrc(df, statistics),
        }
        return ratios, effects, pd.DataFrame(tests), all(fit.converged for fit in fits[1:])

    def _fit(self, *blocks: Floats) -> ClassHazards:
        return ClassHazards.fit(self.exposure, np.concatenate(blocks, axis=2), self.priors)

    def _ratios(self, fit: ClassHazards, contrasts: Floats, terms: list[str]) -> pd.DataFrame:
        curvatures, axes = np.linalg.eigh(fit.information)
        covariance = axes / np.maximum(curvatures, 1e-9) @ axes.T
        shifts = np.array([fit.gradient_towards(each) for each in self._doubts()]) @ covariance
        covariance += shifts.T @ shifts / max(len(shifts), 1)
        std_error = np.sqrt(np.sum(contrasts @ covariance * contrasts, axis=1))
        finite = std_error < _RUNAWAY * np.abs(contrasts).max(axis=1)
        estimate, std_error = np.where(finite, [contrasts @ fit.coefficients, std_error], np.nan)
        table = wald_table(terms, estimate, std_error, self.level, ratio="ratio")
        return table[list(_COLUMNS)].rename(columns=_COLUMNS)

    def _doubts(self) -> Iterator[Floats]:
        """Yield plausible errors in the priors, as shares of them."""
        posteriors, kept = self.correction.posteriors, self.adjusters.kept
        evidence = evidence_in(posteriors)[kept]
        for distortion in self.correction.distortions:
            change = evidence_in(posteriors + posteriors @ distortion)[kept] - evidence
            yield change / np.maximum(evidence, 1e-290)
