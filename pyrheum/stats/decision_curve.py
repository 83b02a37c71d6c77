"""The net benefit of acting on a model's risks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import proportion
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals, percent
from pyrheum.core.references import VICKERS_2006
from pyrheum.core.result import Result
from pyrheum.stats import score_figures
from pyrheum.stats.measure_words import places_for
from pyrheum.stats.net_benefit import net_benefit, suited_thresholds
from pyrheum.stats.scored_rows import by_model, rising_proportions, scored_rows, stacked

_MOST_THRESHOLDS = 100_000
_SHOWN_THRESHOLDS = 9
# Standard errors by which a gain must be ahead, at the best of many thresholds and a few models.
_CLEAR = 3.0


def decision_curve(
    observed: Any,
    probability: Any,
    *,
    event: Hashable | None = None,
    thresholds: Sequence[float] | None = None,
    prevalence: float | None = None,
) -> "DecisionCurve":
    """Weigh treating those whose risk reaches a threshold against treating all or none.

    At a threshold ``t``, the net benefit is ``TP / n - FP / n * t / (1 - t)``. The R counterpart
    is ``dcurves::dca``.

    Parameters
    ----------
    observed : Series or array
        The outcome, with two labels.
    probability : Series or array, or a dict or DataFrame of them
        The risk of the event, by one model or several. Series are matched by index. A row that
        lacks any model's risk is left out for all.
    event : label, optional
        The outcome whose risk is given. Not needed for 0/1, False/True or no/yes.
    thresholds : sequence of float, optional
        The risks at which one would treat, rising and below 1. By default 0.01, 0.02 and so on, up
        to ten times the odds of the event; for a rare event, in finer steps.
    prevalence : float, optional
        The event's share in the population, where the data are from a case-control study.

    References
    ----------
    Vickers and Elkin (2006), Med Decis Making 26:565.

    Examples
    --------
    >>> result = rh.decision_curve([0, 0, 1, 1], [0.1, 0.3, 0.4, 0.8], thresholds=[0.2])
    >>> result.tidy()[["threshold", "net_benefit", "treat_all"]]
       threshold  net_benefit  treat_all
    0        0.2       0.4375      0.375
    """
    rows = scored_rows(observed, by_model(probability), event)
    n, n_events = len(rows.events), int(np.count_nonzero(rows.events))
    share = n_events / n if prevalence is None else proportion("prevalence", prevalence)
    grid = chosen_thresholds(thresholds, share)
    tables = {
        model: net_benefit(rows.events, risks, grid, prevalence=share)
        for model, risks in rows.risks().items()
    }
    return DecisionCurve(
        table=stacked(tables),
        n=n,
        n_events=n_events,
        prevalence=share,
        settings={"event": rows.labels[1], "thresholds": grid, "prevalence": prevalence},
        totals=(n_events, n - n_events),
        left_out=rows.left_out,
        codebook=rows.codebook,
        outcome=rows.words.name,
        names=rows.names,
    )


def chosen_thresholds(thresholds: Sequence[float] | None, prevalence: float) -> Floats:
    """Check a user's thresholds, or choose some that suit the prevalence."""
    if thresholds is None:
        return suited_thresholds(prevalence)
    grid = rising_proportions("thresholds", thresholds, most=_MOST_THRESHOLDS)
    if grid[-1] == 1:
        raise DataError("thresholds must be below 1, where a false positive has infinite weight.")
    return grid


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionCurve(Result):
    """The net benefit of one or more models, in true positives per patient.

    Attributes
    ----------
    table : DataFrame
        model, threshold, net_benefit, treat_all, treat_none, tp, fp. This is ``tidy()``.
    n, n_events : int
        The numbers of rows and of events.
    prevalence : float
        The event's share, observed or as stated.
    """

    table: pd.DataFrame
    n: int
    n_events: int
    prevalence: float
    totals: tuple[float, float]  # Of the weights of rows with the event, and without.
    outcome: str
    names: dict[str, str]  # Each model's, in words.

    def tidy(self) -> pd.DataFrame:
        """Return a row per model and threshold."""
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return the numbers of rows and events, and the prevalence."""
        return pd.DataFrame([{key: getattr(self, key) for key in ("n", "n_events", "prevalence")}])

    def headline(self) -> str:
        return (
            f"Decision curve for {self.outcome}: {self.n:,} rows, prevalence {self.prevalence:.3g}"
        )

    @property
    def _distinct_share(self) -> float:
        """The share of the rows that are not repeats."""
        return 1.0

    def _useful(self, own: pd.DataFrame) -> tuple[float, float, float] | None:
        """Return a model's greatest gain and the thresholds where it gains, if that is clear."""
        gain = (own["net_benefit"] - own["treat_all"].clip(lower=0)).to_numpy()
        thresholds, variance = own["threshold"].to_numpy(), 0.0
        costs = self.prevalence, (1 - self.prevalence) * thresholds / (1 - thresholds)
        sizes = self._distinct_share * np.array([self.n_events, self.n - self.n_events])
        for called, total, cost, n in zip(("tp", "fp"), self.totals, costs, sizes, strict=True):
            rate = (n * own[called].to_numpy() / total + 1) / (n + 2)  # Never exactly 0 or 1.
            variance += cost**2 * rate * (1 - rate) / n
        if (clarity := gain / np.sqrt(variance)).max() < _CLEAR:
            return None
        runs = np.cumsum(gain <= 0)
        ahead = (runs == runs[clarity.argmax()]) & (gain > 0)
        return gain[ahead].max(), thresholds[ahead][0], thresholds[ahead][-1]

    def answer(self) -> Answer:
        models = self.table.groupby("model", sort=False)
        useful = {self.names[str(x)]: found for x, own in models if (found := self._useful(own))}
        if not useful:
            return Answer(
                "At no threshold is using a model clearly better than treating all or none."
            )
        name = max(useful, key=lambda each: useful[each][0])
        gain, *ends = useful[name]
        low, high = (f"{100 * end:.4g}%" for end in ends)
        where = f"at thresholds from {low} to {high}" if low != high else f"at a threshold of {low}"
        n = 10 ** (1 + places_for(gain, 1))
        worth = f"At best that is worth {n * gain:.1f} more true positives in {n:,} patients."
        conclusion = f"Acting on the risks ({name}) beats treating all or none, {where}."
        return Answer(conclusion, details=[worth])

    def tables(self) -> dict[str, pd.DataFrame]:
        step = max((len(self.settings["thresholds"]) + 1) // (_SHOWN_THRESHOLDS + 1), 1)
        own = {
            model: table.iloc[step - 1 :: step].reset_index()
            for model, table in self.table.groupby("model", sort=False)
        }
        shared = next(iter(own.values()))[["threshold", "treat_all"]]
        models = pd.DataFrame({f"model {x}": table["net_benefit"] for x, table in own.items()})
        caption = "Net benefit, in true positives per patient; treating none has 0"
        return {caption: shared.join(models).round(12)}

    def headings(self) -> Mapping[str, Heading]:
        places = places_for(self.prevalence, 1)
        benefit = decimals(places + 2)
        return {f"model {x}": Heading(name, written=benefit) for x, name in self.names.items()} | {
            "threshold": Heading("Threshold", "the risk at which one would treat", percent(places)),
            "treat_all": Heading("Treat all", written=benefit),
        }

    def methods(self) -> list[Step]:
        stated = self.settings["prevalence"]
        at = "" if stated is None else f", at a prevalence of {stated:g}"
        return [Step(f"Net benefit was compared with treating all or none{at}.", [VICKERS_2006])]

    def plots(self) -> dict[str, Plot]:
        reported = len(self.settings["thresholds"]) > 1
        return {
            "net_benefit": replace(score_figures.benefit_plot(len(self.names)), reported=reported)
        }
