"""How many patients it takes to develop a model, by each of Riley's criteria, as pmsampsize.

Riley et al., BMJ 2020;368:m441.
"""

from collections.abc import Callable
from math import ceil, exp, log, log1p, sqrt
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri, stdtrit

from pyrheum.core.errors import DataError, counted
from pyrheum.regression.irls import newton

if TYPE_CHECKING:
    from pyrheum.core.random import Seed

OPTIMISM = 0.05  # The most by which the apparent R², on a scale to 1, may flatter the model.
RISK_MARGIN = 0.05  # Of the overall risk.
FOR_RESIDUAL_SD = 234  # Residual degrees of freedom that give the SD to within 10%.
_CAUTIOUS = 0.15  # The share of the greatest possible R² to assume when none is known.
_SIMULATED = 1_000_000  # Patients from whom pmsampsize finds the R² of an AUC.
_MOST = 10**12


def most_r_squared(prevalence: float) -> float:
    """Return the Cox-Snell R² of a perfect model of a binary outcome."""
    return 1 - exp(2 * (prevalence * log(prevalence) + (1 - prevalence) * log1p(-prevalence)))


def most_survival_r_squared(event_share: float) -> float:
    """Return pmsampsize's bound on the Cox-Snell R², given the events per patient."""
    return 1 - exp(2 * event_share * (log(event_share) - 1))


def r_squared_of(auc: float, prevalence: float, seed: "Seed") -> float:
    """Simulate the Cox-Snell R² of normal log odds with this AUC, draw for draw as pmsampsize."""
    from pyrheum.core.random import generator  # It loads numba, which a fit's note does not need.

    events = np.arange(_SIMULATED) < round(prevalence * _SIMULATED)
    if events.all() or not events.any():
        raise DataError(f"A prevalence of {prevalence:g} is too extreme for auc=. Give r_squared=.")
    gap = sqrt(2) * ndtri(auc)
    score = gap * events - generator(seed).rnorm(_SIMULATED)
    start = np.array([log(prevalence / (1 - prevalence)) - gap**2 / 2, gap])
    fit = newton(np.array([np.ones(_SIMULATED), score]), 2.0 * events - 1, start)
    return round(1 - (1 - most_r_squared(events.mean())) * exp(fit.deviance / _SIMULATED), 4)


def for_likelihood(
    parameters: int, r_squared: float, most: float, shrinkage: float
) -> dict[str, int]:
    """Return the criteria that binary and time-to-event outcomes share."""

    def needed(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r_squared / shrinkage)))

    if r_squared >= min(most, shrinkage):
        raise DataError(
            f"A Cox-Snell R² of {r_squared:g} is too high: it must be below both shrinkage= and "
            f"{most:.3f}, that of a perfect model. If it is Nagelkerke's, pass it as nagelkerke=."
        )
    return {
        "shrinkage": needed(shrinkage),
        "optimism": needed(r_squared / (r_squared + OPTIMISM * most)),
    }


def for_binary(
    parameters: int, r_squared: float, prevalence: float, shrinkage: float
) -> dict[str, int]:
    """Return the criteria for a binary outcome."""
    overall = ceil((1.96 / RISK_MARGIN) ** 2 * (prevalence * (1 - prevalence)))
    shared = for_likelihood(parameters, r_squared, most_r_squared(prevalence), shrinkage)
    return shared | {"overall_risk": overall}


def for_number(parameters: int, r_squared: float, shrinkage: float) -> dict[str, int]:
    """Return the criteria for a number, but for that of its mean."""

    def shrinks_little(n: int) -> bool:
        apparent = (r_squared * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * log1p(-apparent)) >= shrinkage

    return {
        "shrinkage": least_n(shrinks_little, parameters + 2),
        "optimism": ceil(1 + parameters * (1 - r_squared) / OPTIMISM),
        "residual_sd": FOR_RESIDUAL_SD + parameters,
    }


def for_mean(parameters: int, residual_sd: float, margin: float) -> int:
    """Return the least n that gives the mean to within a margin."""

    def precise(n: int) -> bool:
        return bool(stdtrit(n - parameters - 1, 0.975) * residual_sd / sqrt(n) <= margin)

    return least_n(precise, parameters + 2)


def least_n(enough: Callable[[int], bool], least: int) -> int:
    """Find by halving the least n that is enough."""
    low, high = least - 1, least
    while not enough(high):
        low, high = high, 2 * high
        if high > _MOST:
            raise DataError("No study could be large enough. Check the inputs, or ask for less.")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def patients_needed(
    parameters: int, *, prevalence: float | None = None, event_share: float | None = None
) -> int:
    """Return the n for a model of modest strength: binary, time to an event or else a number.

    A fit's own R² would not do: the fewer the patients, the more it flatters.
    """
    if prevalence is not None:
        needs = for_binary(parameters, _CAUTIOUS * most_r_squared(prevalence), prevalence, 0.9)
    elif event_share is not None:
        most = most_survival_r_squared(event_share)
        needs = for_likelihood(parameters, _CAUTIOUS * most, most, 0.9)
    else:
        needs = for_number(parameters, _CAUTIOUS, 0.9)
    return max(needs.values())


def size_note(
    n: int, parameters: int, *, prevalence: float | None = None, events: int | None = None
) -> str | None:
    """Say so if a fit has fewer patients than its parameters, less the intercept, need."""
    if not parameters:
        return None
    share = None if events is None else min(events / n, 1)
    needed = patients_needed(parameters, prevalence=prevalence, event_share=share)
    if n >= needed:
        return None
    has = f"{n:,}" if events is None else f"{n:,}, with {counted(events, 'event')}"
    wanted = "" if events is None else f" ({ceil(needed * events / n):,} events)"
    return (
        f"Too few {'patients' if events is None else 'events'}: a model of modest strength with "
        f"{counted(parameters, 'parameter')} needs about {needed:,} patients{wanted}, and this has "
        f"{has}. Its predictions may be too extreme or imprecise."
    )
