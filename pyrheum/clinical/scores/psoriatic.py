"""Psoriatic arthritis: PASI, DAPSA, minimal disease activity, and bins for nails and skin."""

from __future__ import annotations

from typing import Any

from pyrheum.clinical.scores.measures import (
    AreaGrade,
    Cdapsa,
    Centimetres,
    Count,
    CrpMgDl,
    CrpMgL,
    Dapsa,
    Haq,
    Joints66,
    Joints68,
    Millimetres,
    NailScore,
    Pasi,
    Percent,
    Region,
    in_mg_l,
)
from pyrheum.clinical.scores.rheumatoid import activity_state
from pyrheum.clinical.scores.vectorised import vectorised
from pyrheum.clinical.thresholds import (
    above,
    at_least,
    at_most,
    enough_of,
    fell_by,
    graded,
    steps_reached,
)
from pyrheum.core.arguments import one_of
from pyrheum.core.errors import DataError


@vectorised("PASI")
def pasi(*, head: Region, arms: Region, trunk: Region, legs: Region) -> Any:
    """Psoriasis Area and Severity Index, from 0 to 72 (Fredriksson and Pettersson 1978).

    Parameters
    ----------
    head, arms, trunk, legs : tuple or table
        Each is ``(erythema, induration, scaling, area grade)``: three signs from 0 to 4, then
        the grade from 0 to 6 that `pasi_area_grade` gives. The buttocks count as legs.

    Examples
    --------
    >>> rh.scores.pasi(head=(2, 1, 1, 2), arms=(2, 2, 2, 3), trunk=(2, 2, 1, 1), legs=(3, 3, 2, 4))
    18.7
    """
    weighted = [(0.1, head), (0.2, arms), (0.3, trunk), (0.4, legs)]
    return sum(weight * region[:3].sum(axis=0) * region[3] for weight, region in weighted)


@vectorised("PASI area grade")
def pasi_area_grade(percent: Percent) -> Any:
    """Grade the share of a region with psoriasis: 0 for none, 1 below 10%, up to 6 from 90%."""
    return steps_reached([above(percent, 0), *(at_least(percent, n) for n in range(10, 91, 20))])


@vectorised(lambda options: f"PASI{options['level']} response")
def pasi_response(baseline: Pasi, current: Pasi, *, level: int = 75) -> Any:
    """Whether PASI fell by ``level`` percent or more: 50, 75, 90 or 100.

    A score that starts at zero has not improved; trials leave such patients out.
    """
    one_of("level", level, [50, 75, 90, 100])
    return fell_by(level, baseline, current)


@vectorised("DAPSA")
def dapsa(
    *,
    tjc68: Joints68,
    sjc66: Joints66,
    pain_cm: Centimetres,
    global_cm: Centimetres,
    crp_mg_l: CrpMgL = None,
    crp_mg_dl: CrpMgDl = None,
) -> Any:
    """Disease Activity index for PSoriatic Arthritis (Schoels et al. 2010).

    The sum of both joint counts, the patient's pain and global assessment (0 to 10), and CRP,
    which may be given in either unit and counts in mg/dL.

    Examples
    --------
    >>> rh.scores.dapsa(tjc68=4, sjc66=5, pain_cm=7, global_cm=6, crp_mg_l=7)
    22.7
    """
    return tjc68 + sjc66 + pain_cm + global_cm + in_mg_l(crp_mg_l, crp_mg_dl) / 10


@vectorised("cDAPSA")
def cdapsa(
    *, tjc68: Joints68, sjc66: Joints66, pain_cm: Centimetres, global_cm: Centimetres
) -> Any:
    """The clinical `dapsa`, which leaves out CRP."""
    return tjc68 + sjc66 + pain_cm + global_cm


@vectorised("Disease activity by DAPSA")
def dapsa_state(score: Dapsa) -> Any:
    """Grade a DAPSA: "remission" up to 4, "low" to 14, "moderate" to 28, then "high"."""
    return activity_state(score, 4, 14, 28)


@vectorised("Disease activity by cDAPSA")
def cdapsa_state(score: Cdapsa) -> Any:
    """Grade a cDAPSA: "remission" up to 4, "low" to 13, "moderate" to 27, then "high"."""
    return activity_state(score, 4, 13, 27)


@vectorised("DAPSA response")
def dapsa_response(baseline: Dapsa, current: Dapsa) -> Any:
    """Grade a fall in DAPSA: "none", "minor" from 50%, "moderate" from 75%, "major" from 85%.

    The grades are those of Schoels et al. (2016).
    """
    falls = {"minor": 50, "moderate": 75, "major": 85}
    return graded("none", {name: fell_by(fall, baseline, current) for name, fall in falls.items()})


@vectorised(lambda options: f"{'Very low' if options['very_low'] else 'Minimal'} disease activity")
def mda(
    *,
    tjc68: Joints68,
    sjc66: Joints66,
    pain_mm: Millimetres,
    global_mm: Millimetres,
    haq: Haq,
    entheses: Count,
    pasi: Pasi = None,
    bsa_percent: Percent = None,
    very_low: bool = False,
) -> Any:
    """Whether there is minimal disease activity: five of seven criteria (Coates et al. 2010).

    Parameters
    ----------
    tjc68, sjc66, entheses : number, array or Series
        Tender joints, swollen joints and tender entheses: each at most 1.
    pain_mm, global_mm : number, array or Series
        The patient's pain and global assessment, from 0 to 100: at most 15 and 20.
    haq : number, array or Series
        The HAQ disability index: at most 0.5.
    pasi, bsa_percent : number, array or Series
        The skin, by one or both: PASI at most 1, or body surface area at most 3%.
    very_low : bool
        Require all seven, which is very low disease activity (VLDA).
    """
    skin = [
        at_most(given, top) for given, top in [(pasi, 1), (bsa_percent, 3)] if given is not None
    ]
    if not skin:
        raise DataError("mda needs a measure of the skin: give pasi, bsa_percent or both.")
    limits = [(tjc68, 1), (sjc66, 1), (pain_mm, 15), (global_mm, 20), (haq, 0.5), (entheses, 1)]
    criteria = [enough_of(skin, 1), *(at_most(given, top) for given, top in limits)]
    return enough_of(criteria, 7 if very_low else 5)


@vectorised("Nail grade")
def nail_bin(mnapsi: NailScore) -> Any:
    """Bin one nail's mNAPSI into levels 0 to 4: 0, 1, 2, 3-4 and 5-13 (Pournara et al. 2021).

    Examples
    --------
    >>> rh.scores.nail_bin([0, 2, 4, 13]).tolist()
    [0, 2, 3, 4]
    """
    return _five_levels(mnapsi)


@vectorised("Skin area grade")
def skin_area_bin(area_grade: AreaGrade) -> Any:
    """Bin a PASI area grade into levels 0 to 4: 0, 1, 2, 3-4 and 5-6 (Pournara et al. 2021).

    The paper prints the last bin as 4-6, which would put grade 4 in two bins.
    """
    return _five_levels(area_grade)


def _five_levels(grade: Any) -> Any:
    return steps_reached([at_least(grade, lowest) for lowest in (1, 2, 3, 5)])
