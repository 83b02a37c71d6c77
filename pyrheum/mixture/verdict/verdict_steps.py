"""How a verdict was reached, for a methods paragraph."""

from typing import Any

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.mixture.verdict.rivals import DISTINCT, MARGIN
from pyrheum.mixture.wording.search_words import counts_text, seed_text

_RULE = Step(
    "Classes counted as subgroups only if their Bayesian information criterion (BIC) was "
    f"{MARGIN:g} points lower than that of every model with one class, and they were at least "
    f"{DISTINCT:g} standard deviations apart.",
    [references.SCHWARZ_1978],
)
# How classes that were already found are judged.
OF_ITEMS = [
    Step(
        "The fit was then compared with factor mixture models that gave each patient a continuous "
        "severity, starting from its classes and merging them.",
        [references.LUBKE_2005],
    ),
    _RULE,
]
OF_COURSES = [
    Step(
        "Any classes were compared with models of one class in which patients differed by degree, "
        "in level, slope or bend, with and without skew."
    ),
    _RULE,
]


def competition(rivals: pd.DataFrame, settings: dict[str, Any]) -> list[Step]:
    """Say how ``subgroups`` chose a fit. The description of that fit comes next."""
    fitted = (
        f"Latent class models with {counts_text(rivals['k'])} were fitted by maximum likelihood, "
        "with and without a continuous severity in each domain of items "
        f"({seed_text(settings['seed'])})."
    )
    domains = "were given" if settings["domains"] else "came from the items' names and correlations"
    return [
        Step(fitted, [references.GOODMAN_1974, references.LUBKE_2005]),
        Step(f"Domains {domains}."),
        _RULE,
        Step("The simplest of the best fits was chosen, and was as follows."),
    ]


def starts_of(fit: dict[str, Any]) -> list[Step]:
    """Say how often the chosen fit was found, given its statistics."""
    sentence = (
        f"The best likelihood was reached from {fit['starts_at_best']} of {fit['starts']} starts."
    )
    return [Step(sentence)] if fit["starts"] > 1 else []
