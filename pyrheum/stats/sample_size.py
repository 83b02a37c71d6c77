"""The number of patients for developing a prediction model, or for validating one."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, exp, inf, sqrt
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arguments import one_of, proportion, whole_number
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.prose import capitalised, joined
from pyrheum.core.random import Seed
from pyrheum.core.references import ARCHER_2021, RILEY_2020, RILEY_2021
from pyrheum.core.result import Result
from pyrheum.data.numbers import as_numbers
from pyrheum.stats import patients_needed as needed
from pyrheum.stats import validation_size
from pyrheum.stats.calibration_fits import log_odds

_AIMS = {
    "shrinkage": "coefficients need a shrinkage factor of no less than {shrinkage:g}",
    "optimism": f"the apparent R² flatters by no more than {needed.OPTIMISM}",
    "overall_risk": f"the overall risk is known to within {needed.RISK_MARGIN}",
    "residual_sd": "the residual SD is known to within 10%",
    "mean": "pmsampsize's one more patient is added, since the mean is imprecise",
}
# For each purpose and outcome: the inputs that it needs, one of, and may take.
_INPUTS = {
    ("development", "binary"): ("parameters prevalence", "r_squared nagelkerke auc", ""),
    ("development", "time to event"): ("parameters rate at follow_up", "r_squared nagelkerke", ""),
    ("development", "continuous"): ("parameters mean sd", "r_squared", ""),
    ("validation", "binary"): ("prevalence", "auc", "risks threshold widths"),
    ("validation", "continuous"): ("", "r_squared", "widths"),
}
_GIVEN = {
    "parameters": "{:,} parameters",
    "prevalence": "a prevalence of {:g}",
    "rate": "an event rate of {:g}",
    "at": "a horizon of {:g}",
    "follow_up": "a mean follow-up of {:g}",
    "mean": "a mean of {:g}",
    "sd": "an SD of {:g}",
    "r_squared": "an expected {kind}R² of {:g}",
    "nagelkerke": "an expected Nagelkerke R² of {:g}",
    "auc": "an expected AUC of {:g}",
    "threshold": "a risk threshold of {:g}",
    "shrinkage": "a shrinkage factor of at least {:g}",
}
_INTERVAL_OF = {
    "observed_to_expected": "observed over expected events",
    "slope": "the calibration slope",
    "auc": "the AUC",
    "net_benefit": "net benefit over the prevalence",
    "r_squared": "R²",
}
_PROPORTIONS = ("prevalence", "r_squared", "nagelkerke", "auc", "threshold")


def sample_size(
    purpose: Literal["development", "validation"] = "development",
    *,
    parameters: int | None = None,
    r_squared: float | None = None,
    nagelkerke: float | None = None,
    auc: float | None = None,
    prevalence: float | None = None,
    rate: float | None = None,
    at: float | None = None,
    follow_up: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    shrinkage: float = 0.9,
    margin: float = 1.1,
    risks: Any = None,
    threshold: float | None = None,
    widths: Mapping[str, float] | None = None,
    seed: Seed = 123456,
) -> "SampleSize":
    """Find the fewest patients with whom to develop a model, or to validate one elsewhere.

    The inputs given say what the outcome is. For development, the answer is that of R's
    ``pmsampsize``.

    Parameters
    ----------
    purpose : {"development", "validation"}
    parameters : int
        The candidate coefficients, less the intercept: each level and spline column counts, and
        so does each that selection might drop.
    r_squared, nagelkerke, auc : float
        The expected performance, corrected for optimism; give one. For a binary or time-to-event
        outcome, ``r_squared`` is Cox and Snell's.
    prevalence : float
        For a binary outcome, the share with the event.
    rate, at, follow_up : float
        For time to an event: the events per unit of time followed, the horizon, and the mean
        follow-up.
    mean, sd : float
        For a continuous outcome, its mean and SD.
    shrinkage : float
        The least acceptable expected calibration slope.
    margin : float
        The factor within which a continuous outcome's mean should be known; R's ``mmoe``.
    risks : array, optional
        For validation, the model's risks for some patients like those to come. Otherwise its log
        odds are taken to be normal within each outcome.
    threshold : float, optional
        For validation, the risk at which net benefit, over the prevalence, must be precise too.
    widths : dict, optional
        For validation, the widths of 95% intervals by criterion. By default they are 0.1 for "auc"
        and "r_squared", and 0.2 for "observed_to_expected", "slope" and "net_benefit".
    seed : int
        Of the simulation that turns an AUC into an R². The default is pmsampsize's.

    References
    ----------
    Riley et al. (2020), BMJ 368:m441. Riley et al. (2021), Stat Med 40:4230.
    Archer et al. (2021), Stat Med 40:133.

    Examples
    --------
    >>> rh.sample_size(parameters=24, prevalence=0.174, r_squared=0.288).n
    662
    """
    one_of("purpose", purpose, ["development", "validation"])
    inputs = {"parameters": parameters, "r_squared": r_squared, "nagelkerke": nagelkerke}
    inputs |= {"auc": auc, "prevalence": prevalence, "rate": rate, "at": at, "follow_up": follow_up}
    inputs |= {"mean": mean, "sd": sd, "threshold": threshold}
    given: dict[str, Any] = {k: _checked(k, x) for k, x in inputs.items() if x is not None}
    given |= {k: x for k, x in {"risks": risks, "widths": widths}.items() if x is not None}
    outcome = _outcome(purpose, given)
    if purpose == "validation":
        return _for_validation(outcome, given)
    given |= {
        "shrinkage": proportion("shrinkage", shrinkage),
        "margin": _number("margin", margin, 1),
    }
    return _for_development(outcome, given | ({} if auc is None else {"seed": seed}))


def _checked(name: str, value: Any) -> float:
    if name == "parameters":
        return whole_number(name, value)
    if name == "auc":
        return _number(name, proportion(name, value), 0.5)
    if name in _PROPORTIONS:
        return proportion(name, value)
    return _number(name, value, -inf if name == "mean" else 0)


def _number(name: str, value: Any, above: float) -> float:
    if not isinstance(value, Real) or not above < float(value) < inf:
        bound = f" above {above:g}" if above > -inf else ""
        raise DataError(f"{name} must be a number{bound}, not {value!r}.")
    return float(value)


def _outcome(purpose: str, given: dict[str, Any]) -> str:
    """Find the one kind of outcome that the inputs describe."""
    ways = []
    for (own, outcome), names in _INPUTS.items():
        always, either, optional = (each.split() for each in names)
        if own == purpose:
            rest = given.keys() - {*always, *optional}
            if given.keys() >= set(always) and len(rest) == 1 and rest <= set(either):
                return outcome
            ways.append(f"if it is {outcome}, {', '.join([*always, ' or '.join(either)])}")
    raise DataError(
        f"For {purpose}, describe the outcome with exactly these: {'; '.join(ways)}. "
        f"The call gave {quoted(given, most=12) or 'none'}."
    )


def _for_development(outcome: str, given: dict[str, Any]) -> "SampleSize":
    parameters, shrinkage = given["parameters"], given["shrinkage"]
    r_squared, share, remarks = given.get("r_squared"), None, []
    if outcome == "continuous":
        needs = needed.for_number(parameters, given["r_squared"], shrinkage)
        remarks = _add_mean(needs, given)
    elif outcome == "binary":
        share = given["prevalence"]
        if "auc" in given:
            r_squared = needed.r_squared_of(given["auc"], share, given["seed"])
        r_squared = _cox_snell(r_squared, given, needed.most_r_squared(share))
        needs = needed.for_binary(parameters, r_squared, share, shrinkage)
    else:
        share = given["rate"] * given["follow_up"]
        if share > 1:
            raise DataError(
                f"rate times follow_up is {share:g} events a patient, but each has at most one. "
                "Give both in the same unit of time."
            )
        # pmsampsize counts whole events among 10,000 patients.
        events = ceil(given["rate"] * (given["follow_up"] * 10_000))
        most = needed.most_survival_r_squared(events / 10_000)
        r_squared = _cox_snell(r_squared, given, most)
        needs = needed.for_likelihood(parameters, r_squared, most, shrinkage)
        remarks = [_overall_risk(max(needs.values()), given)]
    aims = {name: _AIMS[name].format(**given) for name in needs}
    return _result("development", outcome, given, needs, aims, share, r_squared, remarks)


def _cox_snell(r_squared: float | None, given: dict[str, Any], most: float) -> float:
    r_squared = round(given["nagelkerke"] * most, 3) if r_squared is None else r_squared
    if r_squared <= 0:
        raise DataError("A model that weak has an R² of about 0, and no study is large enough.")
    return r_squared


def _add_mean(needs: dict[str, int], given: dict[str, Any]) -> list[str]:
    """Add one patient, as pmsampsize does, if the mean is imprecise, and say what it would take."""
    n, margin = max(needs.values()), (given["margin"] - 1) * abs(given["mean"])
    if not margin:
        return ["A mean of 0 cannot be known to within a factor, so that criterion is left out."]
    residual_sd = given["sd"] * sqrt(1 - given["r_squared"])
    enough = needed.for_mean(given["parameters"], residual_sd, margin)
    if enough > n and given["mean"] > 0:
        needs["mean"] = n = n + 1
    if enough <= n:
        return []
    return [
        f"Knowing the mean to within a factor of {given['margin']:g}, which is {margin:.3g}, "
        f"would take {enough:,} patients. pmsampsize does not insist on that, and for a mean near "
        "0, such as a change, it is too strict."
    ]


def _overall_risk(n: int, given: dict[str, Any]) -> str:
    rate, reach = given["rate"], 1.96 * sqrt(given["rate"] / (n * given["follow_up"]))
    risk, low, high = (1 - exp(-max(rate + x, 0) * given["at"]) for x in (0, -reach, reach))
    wide = max(risk - low, high - risk) > needed.RISK_MARGIN
    advice = f" Knowing it to within {needed.RISK_MARGIN} takes more patients." if wide else ""
    return (
        f"The overall risk by time {given['at']:g} would be {risk:.3f} (95% CI {low:.3f} to "
        f"{high:.3f}).{advice}"
    )


def _for_validation(outcome: str, given: dict[str, Any]) -> "SampleSize":
    binary = outcome == "binary"
    widths = dict(validation_size.BINARY_WIDTHS if binary else validation_size.NUMBER_WIDTHS)
    if not isinstance(given.get("widths", {}), Mapping):
        raise DataError("widths must be a dict, such as {'slope': 0.3}.")
    for name, width in given.get("widths", {}).items():
        one_of("A key of widths", name, widths)
        widths[name] = _number(f"The width of {name}", width, 0)
    sample = _log_odds(given.pop("risks")) if "risks" in given else None
    if binary:
        needs = validation_size.to_validate_risks(
            given["prevalence"], given["auc"], widths, sample, given.get("threshold")
        )
    else:
        needs = validation_size.to_validate_numbers(given["r_squared"], widths)
    aims = _AIMS | {
        x: f"the 95% interval of {_INTERVAL_OF[x]} is {widths[x]:g} wide" for x in widths
    }
    remarks = ["This takes the model to be well calibrated in the new patients."]
    given["sample_of_risks"] = sample is not None
    share, r_squared = given.get("prevalence"), given.get("r_squared")
    return _result("validation", outcome, given, needs, aims, share, r_squared, remarks)


def _log_odds(risks: Any) -> Any:
    values = as_numbers(pd.Series(risks).dropna(), "risks")
    if len(np.unique(values)) < 2 or values.min() < 0 or values.max() > 1:
        raise DataError("risks must be numbers from 0 to 1, and not all the same.")
    return log_odds(values)


def _result(
    purpose: str,
    outcome: str,
    given: dict[str, Any],
    needs: dict[str, int],
    aims: dict[str, str],
    event_share: float | None,
    r_squared: float | None,
    remarks: list[str],
) -> "SampleSize":
    n, rows = max(needs.values()), [(name, aims[name], own) for name, own in needs.items()]
    return SampleSize(
        n=n,
        n_events=None if event_share is None else ceil(round(n * event_share, 6)),
        r_squared=r_squared,
        criteria=pd.DataFrame(rows, columns=["criterion", "aim", "n"]),
        remarks=remarks,
        settings={"purpose": purpose, "outcome": outcome} | given,
    )


@dataclass(kw_only=True, repr=False, eq=False)
class SampleSize(Result):
    """The fewest patients who meet every criterion.

    Attributes
    ----------
    n, n_events : int
        The patients, and the events expected among them; None for a continuous outcome.
    r_squared : float
        The R² used: Cox and Snell's, unless the outcome is continuous.
    criteria : DataFrame
        criterion, aim and n. This is ``tidy()``.
    """

    n: int
    n_events: int | None
    r_squared: float | None
    criteria: pd.DataFrame
    remarks: list[str]

    def tidy(self) -> pd.DataFrame:
        """Return a row per criterion."""
        return self.criteria.copy()

    def glance(self) -> pd.DataFrame:
        """Return the numbers of patients and events, and the R² used."""
        return pd.DataFrame([{key: getattr(self, key) for key in ("n", "n_events", "r_squared")}])

    def headline(self) -> str:
        outcome = self.settings["outcome"].replace(" ", "-")
        return f"Sample size for {self.settings['purpose']}, with a {outcome} outcome"

    def answer(self) -> Answer:
        job = "Validating the model"
        if self.settings["purpose"] == "development":
            job = f"Developing a model with {counted(self.settings['parameters'], 'parameter')}"
        events = "" if self.n_events is None else f", with {counted(self.n_events, 'event')}"
        reasons = self.criteria[self.criteria["criterion"] != "mean"]  # That adds one patient.
        return Answer(
            f"{job} takes at least {self.n:,} patients{events}.",
            details=[f"That many are needed so that {reasons['aim'][reasons['n'].idxmax()]}."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        aims, n = list(map(capitalised, self.criteria["aim"])), self.criteria["n"]
        table = pd.DataFrame({"So that": aims, "n_patients": n, "chosen": n == self.n})
        return {"Patients needed by each criterion": table}

    def methods(self) -> list[Step]:
        settings = self.settings
        kind = "" if settings["outcome"] == "continuous" else "Cox-Snell "
        given = [
            _GIVEN[name].format(settings[name], kind=kind) for name in _GIVEN if name in settings
        ]
        sentence = f"The sample size for {settings['purpose']} was calculated for {joined(given)}"
        if settings["purpose"] == "development":
            if "seed" in settings:
                sentence += (
                    f"; a simulation turned the AUC into a Cox-Snell R² of {self.r_squared:g}"
                )
                sentence += f" (random seed {self.seed})"
            return [Step(f"{sentence}.", [RILEY_2020])]
        if settings["sample_of_risks"]:
            sentence += ", from a sample of the model's risks"
        sentence += f", so that {joined(self.criteria['aim'])}."
        sources = [RILEY_2021 if settings["outcome"] == "binary" else ARCHER_2021]
        return [Step(sentence, sources)]

    def topics(self) -> set[Topic]:
        return {Topic.SAMPLE_SIZE}

    def notes(self) -> list[str]:
        return list(self.remarks)
