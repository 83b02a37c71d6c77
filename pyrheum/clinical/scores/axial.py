"""Axial spondyloarthritis: BASDAI, BASFI, ASDAS and the ASAS criteria."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrheum.clinical.scores.measures import (
    Asdas,
    Basdai,
    BasdaiItems,
    BasfiItems,
    Centimetres,
    CentimetresPair,
    CrpMgDl,
    CrpMgL,
    Esr,
    in_mg_l,
)
from pyrheum.clinical.scores.vectorised import vectorised
from pyrheum.clinical.thresholds import (
    above,
    all_of,
    at_least,
    at_most,
    enough_of,
    fell_by,
    graded,
)
from pyrheum.core.arguments import one_of

IMPORTANT_FALL, MAJOR_FALL = 1.1, 2.0


@vectorised("BASDAI")
def basdai(items: BasdaiItems) -> Any:
    """Bath AS Disease Activity Index, from 0 to 10 (Garrett et al. 1994).

    Parameters
    ----------
    items : table or tuple
        The six answers in order, each from 0 to 10: fatigue, spinal pain, peripheral joints,
        tender areas, and the severity and the duration of morning stiffness.

    Examples
    --------
    >>> rh.scores.basdai((2, 10, 7, 1, 9, 3))
    5.2
    """
    return (items[:4].sum(axis=0) + items[4:].mean(axis=0)) / 5


@vectorised("Active disease by BASDAI")
def basdai_active(score: Basdai) -> Any:
    """Whether a BASDAI shows active disease: 4 or more."""
    return at_least(score, 4)


@vectorised("BASDAI50 response")
def basdai50(baseline: Basdai, current: Basdai) -> Any:
    """Whether BASDAI fell by half or more. A score that starts at zero has not improved."""
    return fell_by(50, baseline, current)


@vectorised("BASFI")
def basfi(items: BasfiItems) -> Any:
    """Bath AS Functional Index: the mean of ten answers from 0 to 10 (Calin et al. 1994)."""
    return items.mean(axis=0)


@vectorised("ASDAS-CRP")
def asdas_crp(
    *,
    back_pain_cm: Centimetres,
    stiffness_cm: Centimetres,
    global_cm: Centimetres,
    peripheral_cm: Centimetres,
    crp_mg_l: CrpMgL = None,
    crp_mg_dl: CrpMgDl = None,
) -> Any:
    """Axial Spondyloarthritis Disease Activity Score, with CRP (Lukas et al. 2009).

    Parameters
    ----------
    back_pain_cm, stiffness_cm, peripheral_cm : number, array or Series
        BASDAI items 2, 6 (the duration of morning stiffness) and 3, from 0 to 10.
    global_cm : number, array or Series
        The patient's global assessment, from 0 to 10.
    crp_mg_l, crp_mg_dl : number, array or Series
        C-reactive protein, in either unit. Below 2 mg/L it counts as 2.

    Examples
    --------
    >>> round(rh.scores.asdas_crp(back_pain_cm=6, stiffness_cm=5, global_cm=6, peripheral_cm=4,
    ...                           crp_mg_l=15), 2)
    3.57
    """
    rated = 0.121 * back_pain_cm + 0.058 * stiffness_cm + 0.110 * global_cm + 0.073 * peripheral_cm
    return rated + 0.579 * np.log1p(np.maximum(in_mg_l(crp_mg_l, crp_mg_dl), 2))


@vectorised("ASDAS-ESR")
def asdas_esr(
    *,
    back_pain_cm: Centimetres,
    stiffness_cm: Centimetres,
    global_cm: Centimetres,
    peripheral_cm: Centimetres,
    esr: Esr,
) -> Any:
    """ASDAS with ESR, in mm/h; otherwise as `asdas_crp`."""
    rated = 0.079 * back_pain_cm + 0.069 * stiffness_cm + 0.113 * global_cm + 0.086 * peripheral_cm
    return rated + 0.293 * np.sqrt(esr)


@vectorised("Disease activity by ASDAS")
def asdas_state(score: Asdas) -> Any:
    """Grade an ASDAS: "inactive" below 1.3, "low" below 2.1, "high" to 3.5, then "very high"."""
    steps = {"low": at_least(score, 1.3), "high": at_least(score, 2.1)}
    return graded("inactive", steps | {"very high": above(score, 3.5)})


@vectorised("ASDAS response")
def asdas_response(baseline: Asdas, current: Asdas) -> Any:
    """Grade a fall in ASDAS: "none", "important" from 1.1, "major" from 2 (Machado et al. 2011).

    Examples
    --------
    >>> rh.scores.asdas_response(baseline=3.3, current=1.3)
    'major'
    """
    fall = baseline - current
    return graded(
        "none", {"important": at_least(fall, IMPORTANT_FALL), "major": at_least(fall, MAJOR_FALL)}
    )


@vectorised("ASDAS worsening")
def asdas_worsening(baseline: Asdas, current: Asdas) -> Any:
    """Whether ASDAS rose by 0.9 or more, a clinically important worsening."""
    return at_least(current - baseline, 0.9)


@vectorised(lambda options: f"ASAS{options['level']} response")
def asas_response(
    *,
    global_cm: CentimetresPair,
    pain_cm: CentimetresPair,
    basfi: CentimetresPair,
    stiffness_cm: CentimetresPair,
    level: int = 20,
) -> Any:
    """Whether ASAS20 or ASAS40 is met (for ASAS40, see Ann Rheum Dis 2004;63:1438).

    ASAS20: three domains fall by 20% and 1 unit, and the fourth does not rise by 20% and 1 unit.
    ASAS40: three fall by 40% and 2 units, and the fourth does not rise at all.

    Parameters
    ----------
    global_cm, pain_cm, basfi, stiffness_cm : tuple or table
        Each is ``(baseline, current)``, from 0 to 10. Pain is spinal pain, and stiffness is the
        mean of BASDAI items 5 and 6.
    level : {20, 40}
    """
    one_of("level", level, [20, 40])
    improved, worse = [], []
    for baseline, current in (global_cm, pain_cm, basfi, stiffness_cm):
        least = np.maximum(baseline * level / 100, {20: 1, 40: 2}[level])
        improved.append(at_least(baseline - current, least))
        rise = current - baseline
        worse.append(at_least(rise, least) if level == 20 else above(rise, 0))
    return enough_of(improved, 3) & ~enough_of(worse, 1)


@vectorised("ASAS partial remission")
def asas_partial_remission(
    *, global_cm: Centimetres, pain_cm: Centimetres, basfi: Centimetres, stiffness_cm: Centimetres
) -> Any:
    """Whether all four domains of `asas_response` are 2 or less."""
    return all_of([at_most(domain, 2) for domain in (global_cm, pain_cm, basfi, stiffness_cm)])
