"""The disability index of the Health Assessment Questionnaire."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrheum.clinical.scores.measures import HaqAids, HaqItems
from pyrheum.clinical.scores.vectorised import vectorised

# Dressing, arising, eating, walking, hygiene, reach, grip and activities.
_FIRST_ITEMS = [0, 2, 4, 7, 9, 12, 14, 17]
_FEWEST_CATEGORIES = 6


@vectorised("HAQ-DI")
def haq_di(items: HaqItems, *, aids: HaqAids = None) -> Any:
    """HAQ disability index, from 0 to 3 (Fries et al. 1980).

    The mean over eight categories of each one's worst answer. Unlike other scores it allows
    missing answers, as its own rules do: six categories are enough.

    Parameters
    ----------
    items : table or tuple
        The 20 answers, each from 0 to 3, in the questionnaire's order.
    aids : table or tuple, optional
        For each of the 8 categories, whether an aid or another person's help is used, which
        raises the category to at least 2. A missing entry is a box left unticked.
    """
    worst = np.fmax.reduceat(items, _FIRST_ITEMS)
    if aids is not None:
        worst = np.maximum(worst, 2 * (aids == 1))
    answered = np.count_nonzero(~np.isnan(worst), axis=0)
    return np.nansum(worst, axis=0) / np.where(answered >= _FEWEST_CATEGORIES, answered, np.nan)
