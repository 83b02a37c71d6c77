"""How the number of classes was chosen: the table of fits, its notes, and its methods."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.errors import counted
from pyrheum.core.prose import joined

_BIC = "Bayesian information criterion (BIC)"


def fit_table(selection: pd.DataFrame, chosen: pd.Series, variant: Iterable[str]) -> pd.DataFrame:
    """Keep what a reader needs of a selection table. ``variant`` names the kinds of model."""
    starts = selection[["starts_at_best", "starts"]].itertuples(index=False)
    table = selection.assign(best_starts=[f"{x} of {y}" for x, y in starts], chosen=chosen)
    # A portrait page has room for eight columns.
    criteria = ["bic"] if variant or "bootstrap_p" in table else ["aic", "bic"]
    columns = ["k", *variant, "log_lik", "n_parameters", *criteria, "entropy", "smallest_class"]
    return table.filter([*columns, "best_starts", "bootstrap_p", "chosen"])


def rivals_table(rivals: pd.DataFrame) -> pd.DataFrame:
    """Keep what a reader needs of the fits with and without severity."""
    shown = rivals[rivals["identified"]].reset_index(drop=True)
    columns = ["model", "k", "n_parameters", "bic", "refined_bic", "entropy", "smallest_class"]
    return shown.filter([*columns, "separation", "chosen"])


def stopped_too_soon(selection: pd.DataFrame, k: int) -> list[str]:
    """Say so if more classes than were tried might have won."""
    if selection["k"].nunique() > 1 and k == selection["k"].max():
        return [f"{k} is the largest number of classes tried; more may fit better."]
    return []


def never_selected(selection: pd.DataFrame, asked: Iterable[int]) -> list[str]:
    """Say which numbers of classes could not be chosen."""
    notes = []
    if len(unidentified := selection["k"][~selection["identified"]].unique()):
        notes.append(
            f"Not identified, so never selected: {counts_text(unidentified)}. Such a model has "
            "more parameters than the table of answers has free cells."
        )
    if unfitted := set(asked) - set(selection["k"]):
        notes.append(
            f"No fit, so never selected: {counts_text(unfitted)}. In every start a class closed in "
            "on too few values."
        )
    return notes


def convergence(selection: pd.DataFrame) -> list[str]:
    """Say which fits did not converge."""
    if len(failed := selection["k"][~selection["converged"]].unique()):
        return [f"A fit did not converge with {counts_text(failed)}."]
    return []


def counts_text(ks: Iterable[int]) -> str:
    """Write "1 to 8 classes", or "2, 4 and 6 classes"."""
    ks = sorted(set(ks))
    if len(ks) > 2 and ks[-1] - ks[0] == len(ks) - 1:
        return f"{ks[0]} to {ks[-1]} classes"
    return "1 class" if ks == [1] else f"{joined(ks)} classes"


def seed_text(seed: Any) -> str:
    """Write "seed 1", for a number or an ``RRandom``."""
    return f"seed {getattr(seed, 'seed', seed)}"


def ratio_test_step(settings: dict[str, Any]) -> Step:
    """Describe the bootstrap test."""
    sentence = (
        "Numbers of classes were tested against one fewer by a parametric bootstrap of the "
        f"likelihood ratio, with {settings['times']:,} samples, each fitted from "
        f"{counted(settings['starts'], 'start')} ({seed_text(settings['seed'])})."
    )
    return Step(sentence, [references.MCLACHLAN_1987])


def search_steps(selection: pd.DataFrame, chosen: pd.Series, seed: Any) -> list[Step]:
    """Say which numbers of classes were fitted, and from how many starts."""
    starts, tried = selection["starts"][selection["k"] > 1], counts_text(selection["k"])
    sentence = f"The model was fitted by maximum likelihood with {tried}"
    if len(starts):
        numbers = " to ".join(f"{each:,}" for each in sorted({starts.min(), starts.max()}))
        sentence += f", from {numbers} start{'' if numbers == '1' else 's'}"
        if len(selection) > 1:  # One class needs no search.
            sentence += " for each" if len(starts) == len(selection) else " for each number over 1"
        sentence += f" ({seed_text(seed)})"
    if len(selection) == 1:
        return [Step(f"{sentence}.")]
    eligible, k = selection["bic"][selection["identified"]], selection["k"][chosen]
    if selection["bic"][chosen].iloc[0] == eligible.min():
        choice = f"The fit with the lowest {_BIC} was chosen."
    else:
        choice = f"Fits were compared by the {_BIC}; that with {counts_text(k)} is reported."
    return [Step(f"{sentence}."), Step(choice, [references.SCHWARZ_1978])]
