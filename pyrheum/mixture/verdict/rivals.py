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
# Classes that differ only in how much need a gap: this share fewer patients than on either side.
# It must be proved if they are no more SDs apart than the halves of a flat range can be.
GAP_DEPTH, HALVES, BEYOND_DOUBT = 0.1, 2.8, 3.5
# Classes with no gap between them gain BIC points by mending the shape of one severity. For each of
# their patients, the most is what a flat range gains on a normal one. That must be beaten to show
# that there are subgroups; to show that there is one more, about the most that items reveal of it.
MOST_SHAPE, USUAL_SHAPE = float(np.log(np.pi / 6) + 1), 0.15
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
    """Choose a row of a table from ``rival_fits.table_of``, and say why."""
    bics = selection["bic"].where(selection["identified"])
    one, plain = selection["k"] == 1, selection["model"] == "independent"
    eligible = ~one & (selection["separation"] >= DISTINCT) & (selection["smallest_class"] > 0)
    one_class, no_gap = bics[one].min(), n * selection["no_gap"].fillna(0)
    slices = eligible & _only_shape(selection, one_class - bics, no_gap)
    # Once classes have won and proved to be slices, those that lose anyway are beside the point.
    eligible &= ~slices & ((bics < one_class - MARGIN) | (not slices.any()))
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
    answer, gain = _ANSWERS[verdict], -np.inf
    if classes is not None:
        # Of fits that BIC cannot tell apart, take the one with the fewest classes.
        faint = selection["separation"][classes] < _PLAINLY_APART
        slack = max(MARGIN, _FAINT_SHARE * (one_class - bics[classes]) if faint else 0)
        reach = min(bics[classes] + max(slack, USUAL_SHAPE * no_gap[classes]), one_class - MARGIN)
        near = selection["k"][eligible & (bics < reach)]
        classes = bics[near.index[near == near.min()]].idxmin() if len(near) else classes
        slices |= eligible & (no_gap > no_gap[classes]) & (selection["k"] > near.min())
        gain, k = one_class - bics[classes], selection["k"][classes]
        reasons.append(
            f"The leading model with distinct classes has {k}, and fits {_by(gain)} {rival}."
        )
        if gain > MARGIN:
            chosen, verdict, answer = classes, "subgroups", f"There are {k} subgroups."
            other = _lowest(bics[near.index[~slices[near.index] & (near != k)]])
            if other is not None:
                doubts += _other_number(near[other], bics[classes] - bics[other])
        elif gain > -MARGIN:
            answer = f"Subgroups are not established: {rival} fits about as well."
    sliced = _lowest(bics[slices & (bics < bics[chosen] - MARGIN)])
    if sliced is not None:
        reasons.append(
            f"{selection['k'][sliced]} classes fit {_by(bics[chosen] - bics[sliced])} the chosen "
            "model, but some differ only in how much, with no clear gap between them. A severity "
            "that is flat, long-tailed or cut by entry criteria does that, so they do not count."
        )
        answer = _NO_GAP if verdict == "continuum" else answer
    counting = eligible | slices | one
    if any_classes is not None and bics[any_classes] < bics[counting].min() - MARGIN:
        row = selection.loc[any_classes]
        reasons.append(
            f"{row['k']} classes have a lower BIC still, but two are only {row['separation']:.1f} "
            "SDs apart. That is the shape of one group, so they do not count."
        )
    return chosen, Evidence(verdict, answer, reasons, doubts + cautions(verdict, gain, n))


def _only_shape(selection: pd.DataFrame, gains: pd.Series, no_gap: pd.Series) -> pd.Series:
    """Mark the fits that gain no more on one class than their patients with no gap could give."""
    slices = (no_gap > 0) & (gains < MARGIN + MOST_SHAPE * no_gap)
    # The independent model has no spread within classes, so the same slices look further apart.
    best_slices = gains.where(slices).groupby(selection["k"]).transform("max")
    return slices | (selection["model"] == "independent") & (gains < best_slices)


def _other_number(k: int, gain: float) -> list[str]:
    """Own up to a fit of more classes that was passed over, unless it is clearly worse."""
    if gain > MARGIN:
        return [f"The number is uncertain: {k} classes fit better, but what they add is faint."]
    return [f"The number is uncertain: {k} classes fit about as well."] if gain > -MARGIN else []


_ANSWERS = {
    "none": "There is no sign of subgroups, nor of a range of severity.",
    "continuum": "There is no sign of subgroups: patients differ along a continuum of severity.",
}
_NO_GAP = "No subgroups stand apart: patients lie on a continuum of severity with no clear gap."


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
