"""What a consensus says of the number of classes, and of its own methods."""

from typing import Any

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.errors import counted
from pyrheum.core.prose import percent_text
from pyrheum.mixture.wording.search_words import counts_text, seed_text, stopped_too_soon


def doubts_of_number(selection: pd.DataFrame, k: int) -> list[str]:
    """Say so if most subsamples prefer another number of classes, or more might have won."""
    doubts, wins = stopped_too_soon(selection, k), selection.set_index("k")["wins"][k]
    if wins < 0.5:
        doubts.append(
            f"The number is uncertain: {k} classes fit best in only {percent_text(wins)} of "
            "subsamples."
        )
    return doubts


def ambiguity(pac: float) -> str:
    """Give the share of ambiguous pairs, where there is no table for it."""
    return (
        f"Of all pairs of patients, {percent_text(pac, 1)} are ambiguous (PAC): they share a class "
        "in between 10% and 90% of subsamples."
    )


def consensus_steps(settings: dict[str, Any]) -> list[Step]:
    """Say how the subsamples were drawn, fitted and judged."""
    refitted = (
        f"For consensus clustering, the model was refitted with {counts_text(settings['k'])} to "
        f"{settings['times']:,} random subsamples of {settings['fraction']:.0%} of the patients, "
        f"each from {counted(settings['starts'], 'start')} ({seed_text(settings['seed'])})."
    )
    steps = [Step(refitted, [references.MONTI_2003])]
    if len(settings["k"]) > 1:
        choice = "The number of classes was that with the lowest mean BIC over the subsamples."
        steps.append(Step(choice, [references.SCHWARZ_1978]))
    measures = (
        "Stability was measured by how often each two patients shared a class, and by the "
        "proportion of ambiguous pairs."
    )
    return [*steps, Step(measures, [references.SENBABAOGLU_2014])]
