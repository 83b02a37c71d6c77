"""The verdict on any mixture: whether classes beat their rivals with one class, in plain words."""

from typing import Literal

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import counted
from pyrheum.mixture.interface import Evidence

# BIC points by which a richer model must win: "very strong" for Kass and Raftery (1995).
MARGIN = 10.0
# Two normal classes closer than 2 SDs make one lump (Behboodian 1970): a shape, and not two kinds.
DISTINCT = 2.0
# Any model is a little wrong, and a large cohort pays for a further class to mend its shape. So one
# that is not plainly apart must add this share to what the other classes gain.
_PLAINLY_APART, _FAINT_SHARE = 3.0, 0.02
# In fewer patients, BIC's price of a class outweighs all but the plainest differences.
FEW_PATIENTS = 200
MOST_ROWS = 10_000  # Given classes of a larger cohort are checked on a random sample of so many.
CLOSE = f"The evidence is close: subgroups must win by {MARGIN:g} BIC points."


def separations(posteriors: Floats, weights: Floats) -> Floats:
    """Return how far apart each two classes are, as the SDs between normals that overlap as much.

    The overlap is Bhattacharyya's. A class is infinitely far from itself.
    """
    roots = np.sqrt(posteriors * weights[:, None] / (weights @ posteriors + 1e-300))
    distances = np.sqrt(-8 * np.log(np.clip(roots.T @ roots, 1e-300, 1)))
    np.fill_diagonal(distances, np.inf)
    return distances


def judged(selection: pd.DataFrame, n: float) -> tuple[int, Evidence]:
    """Choose a row of a table with the columns model, k, bic and separation, and say why."""
    bics = selection["bic"].where(selection["identified"])
    one, plain = selection["k"] == 1, selection["model"] == "independent"
    eligible = ~one & (selection["separation"] >= DISTINCT) & (selection["smallest_class"] > 0)
    none, continuum = _lowest(bics[one & plain]), _lowest(bics[one & ~plain])
    any_classes, classes = _lowest(bics[~one]), _lowest(bics[eligible])
    assert none is not None
    chosen, reasons, doubts = none, [], []
    if continuum is not None:
        gain = bics[none] - bics[continuum]
        chosen = continuum if gain > MARGIN else none
        reasons.append(f"A range of severity fits {_by(gain)} unrelated items.")
    rival = "a range of severity alone" if chosen == continuum else "one class"
    verdict: Literal["none", "continuum", "subgroups"] = "none" if chosen == none else "continuum"
    answer = _ANSWERS[verdict]
    one_class, gain = bics[one].min(), -np.inf
    if classes is not None:
        # Of fits that BIC cannot tell apart, take the one with the fewest classes.
        faint = selection["separation"][classes] < _PLAINLY_APART
        slack = max(MARGIN, _FAINT_SHARE * (one_class - bics[classes]) if faint else 0)
        near = selection["k"][eligible & (bics < min(bics[classes] + slack, one_class - MARGIN))]
        classes = bics[near.index[near == near.min()]].idxmin() if len(near) else classes
        gain, k = one_class - bics[classes], selection["k"][classes]
        reasons.append(
            f"The leading model with distinct classes has {k}, and fits {_by(gain)} {rival}."
        )
        if gain > MARGIN:
            chosen, verdict, answer = classes, "subgroups", f"There are {k} subgroups."
            if others := sorted({*near} - {k}):
                doubts.append(f"The number is uncertain: {others[0]} classes fit about as well.")
        elif gain > -MARGIN:
            answer = f"Subgroups are not established: {rival} fits about as well."
    if any_classes is not None and bics[any_classes] < bics[eligible | one].min() - MARGIN:
        row = selection.loc[any_classes]
        reasons.append(
            f"{row['k']} classes have a lower BIC still, but two are only {row['separation']:.1f} "
            "SDs apart. That is the shape of one group, so they do not count."
        )
    return chosen, Evidence(verdict, answer, reasons, doubts + cautions(verdict, gain, n))


_ANSWERS = {
    "none": "There is no sign of subgroups, nor of a range of severity.",
    "continuum": "There is no sign of subgroups: patients differ along a continuum of severity.",
}


def cautions(verdict: str, gain: float, n: float) -> list[str]:
    """Say whether a gain in BIC by classes is close to the margin, or rests on few patients."""
    notes = []
    if -MARGIN < gain < 2 * MARGIN:
        notes.append(CLOSE)
    if n < FEW_PATIENTS:
        patients = counted(round(n), "patient")
        notes.append(
            f"With {patients}, small subgroups would be missed, and these need a second cohort."
            if verdict == "subgroups"
            else f"{patients} are too few to tell: only very distinct subgroups would show."
        )
    return notes


def _by(gain: float) -> str:
    if not (points := round(abs(gain))):
        return "as well as"
    return f"{counted(points, 'BIC point')} {'better' if gain > 0 else 'worse'} than"


def _lowest(bics: pd.Series) -> int | None:
    return int(bics.idxmin()) if bics.notna().any() else None
