"""How a verdict was reached, for a methods paragraph."""

from typing import Any

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.mixture.verdict.rivals import (
    BEYOND_DOUBT,
    DISTINCT,
    GAP_DEPTH,
    HALVES,
    MARGIN,
    MOST_ROWS,
)
from pyrheum.mixture.wording.search_words import counts_text, seed_text

OF_COURSES = Step(
    "Any classes were compared with models of one class in which patients differed by degree, in "
    "level, slope or bend, with and without skew, or in which a few outliers were set apart. "
    "If they won, this was repeated with the whole cohort's curve free to bend more."
)


_GAPS = Step(
    "Entry criteria or a non-normal severity can mimic classes that differ only in degree. So two "
    f"such classes needed a gap between them, with over {GAP_DEPTH:.0%} fewer patients than on "
    "either side, unless they lowered BIC by more than the shape of one severity could. The gap "
    f"had to be significant (one-sided, 5%) up to {HALVES:g} standard deviations apart; less "
    f"evidence was required further apart, and none from {BEYOND_DOUBT:g}."
)


def rule(which: str) -> Step:
    """Say when classes count. ``which`` of them must be apart: "every two" or "some two"."""
    sentence = (
        "Classes counted as subgroups only if their Bayesian information criterion (BIC) was over "
        f"{MARGIN:g} points lower than that of the best model with one class, and {which} of them "
        f"were at least {DISTINCT:g} standard deviations apart."
    )
    return Step(sentence, [references.SCHWARZ_1978])


def of_items(k: int, rows: int) -> list[Step]:
    """Say how a fit to items was checked."""
    sample = f", in a random sample of {MOST_ROWS:,} rows," if rows > MOST_ROWS else ""
    compared = (
        f"The fit was then compared{sample} with factor mixture models that gave each patient a "
        "continuous severity"
    )
    if k == 1:
        return [Step(f"{compared}.", [references.LUBKE_2005])]
    merged = f"{compared}, starting from its classes and merging them."
    return [Step(merged, [references.LUBKE_2005]), rule("every two"), _GAPS]


def competition(rivals: pd.DataFrame, settings: dict[str, Any]) -> list[Step]:
    """Say how ``subgroups`` chose a fit. The description of that fit comes next."""
    fitted = (
        f"Latent class models with {counts_text(rivals['k'])} were fitted by maximum likelihood, "
        "with and without a continuous severity in each domain of items "
        f"({seed_text(settings['seed'])})."
    )
    domains = (
        "Domains were given, and joined where one severity fitted better."
        if settings["domains"]
        else "Domains came from the items' names and correlations."
    )
    choice = "Of fits with nearly the same BIC, the simplest was chosen, and was as follows."
    return [
        Step(fitted, [references.GOODMAN_1974, references.LUBKE_2005]),
        Step(domains),
        rule("every two"),
        _GAPS,
        Step(choice),
    ]


def finishing(fit: dict[str, Any], refined: bool) -> list[Step]:
    """Say how often the chosen fit was found, given its statistics, and what it then gained."""
    found = (
        f"The best likelihood was reached from {fit['starts_at_best']} of {fit['starts']} starts."
    )
    steps = [Step(found)] if fit["starts"] > 1 else []
    if refined:
        steps.append(Step("Once chosen, its classes could also differ in single items."))
    return steps
