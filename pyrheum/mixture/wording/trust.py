"""How far to rely on classes, in words. Each function gives an answer's cautions and details."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from pyrheum.core.prose import joined, percent_text
from pyrheum.mixture.figures.class_axes import class_title

# In fewer patients, the 95% limits of a share can be over 20 points either side of it.
FEW_IN_CLASS = 25
# Of a class's mean posterior: the usual rule of thumb (Nagin 2005). Then of everyone's.
LEAST_CERTAINTY, _CLEAR = 0.7, 0.9
_LEAST_ENTROPY, _CLEAR_ENTROPY = 0.6, 0.8
STABLE = 0.8  # Of the mean consensus within a class.
_MOST_NAMED = 4
ONE_CLASS = "This fit has one class, so it says nothing of whether there are more."


class Remarks(NamedTuple):
    cautions: tuple[str, ...] = ()
    details: tuple[str, ...] = ()


def classes_text(names: Iterable[object]) -> str:
    """Write "Class 2 and Class 5", or count them if they are many."""
    titles = [class_title(name) for name in names]
    return joined(titles) if len(titles) <= _MOST_NAMED else f"{len(titles)} classes"


def small_classes(assigned: pd.Series) -> list[str]:
    """Name any class that is too small to rely on."""
    small = assigned[(assigned > 0) & (assigned < FEW_IN_CLASS)]
    if small.empty:
        return []
    verb = "has" if len(small) == 1 else "each have"
    return [
        f"{classes_text(small.index)} {verb} under {FEW_IN_CLASS} patients, too few to rely on."
    ]


def clarity(certainty: pd.Series, assigned: pd.Series) -> Remarks:
    """Say how clearly patients are assigned, from each class's mean posterior."""
    overall = (certainty * assigned).sum() / assigned.sum()
    sure = f"on average, the model is {percent_text(overall)} sure of each"
    if len(weak := certainty[certainty < LEAST_CERTAINTY]):
        caution = (
            f"Patients are not clearly assigned to {classes_text(weak.index)}: the model is as "
            f"little as {percent_text(weak.min())} sure of them, on average."
        )
        return Remarks(cautions=(caution,))
    clearly = "clearly" if overall >= _CLEAR else "only fairly clearly"
    return Remarks(details=(f"Patients are {clearly} assigned: {sure}.",))


def clarity_by_entropy(entropy: float) -> Remarks:
    """Say the same of a model that has no patients."""
    measure = f"the entropy is {entropy:.2f}, where 1 is certainty"
    if entropy < _LEAST_ENTROPY:
        return Remarks(cautions=(f"Patients were not clearly assigned: {measure}.",))
    clearly = "clearly" if entropy >= _CLEAR_ENTROPY else "only fairly clearly"
    return Remarks(details=(f"Patients were {clearly} assigned: {measure}.",))


def stability(by_class: pd.Series, times: int, *, real: bool) -> Remarks:
    """Say how well each class's patients stay together. Classes need not be ``real`` for that."""
    least, subsamples = percent_text(by_class.min()), f"{times:,} subsamples"
    if len(weak := by_class[by_class < STABLE]):
        sentence = (
            f"{classes_text(weak.index)} {'is' if len(weak) == 1 else 'are'} not stable: in "
            f"{subsamples}, classmates stayed together as little as {least} of the time."
        )
        return Remarks(cautions=(sentence,)) if real else Remarks(details=(sentence,))
    how_often = f"at least {least} of" if by_class.min() < 0.995 else "over 99% of"
    together = f"in {subsamples}, classmates stayed together {how_often} the time"
    if real:
        return Remarks(details=(f"The classes are stable: {together}.",))
    return Remarks(details=(f"Even such groups can be stable: {together}.",))
