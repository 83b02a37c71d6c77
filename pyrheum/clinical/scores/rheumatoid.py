"""Rheumatoid arthritis: DAS28, CDAI, SDAI, and the EULAR and ACR criteria."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from pyrheum.clinical.scores.measures import (
    Cdai,
    Centimetres,
    CrpMgDl,
    CrpMgL,
    Das28,
    Esr,
    HaqPair,
    Joints28,
    JointsPair,
    Millimetres,
    Pair,
    RatingPair,
    Sdai,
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
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, warn


@vectorised("DAS28-ESR")
def das28_esr(
    *,
    tjc28: Joints28,
    sjc28: Joints28,
    esr: Esr,
    global_mm: Millimetres,
    esr_floor: float | None = None,
) -> Any:
    """Disease Activity Score in 28 joints, with ESR (Prevoo et al. 1995).

    Parameters
    ----------
    tjc28, sjc28 : number, array or Series
        Tender and swollen joints, of 28.
    esr : number, array or Series
        Erythrocyte sedimentation rate, in mm/h.
    global_mm : number, array or Series
        The patient's global assessment, from 0 to 100.
    esr_floor : float, optional
        Raise any lower ESR to this value. Without it, an ESR below 1 gives a missing score
        and a warning, since the formula takes its logarithm.

    Examples
    --------
    >>> round(rh.scores.das28_esr(tjc28=4, sjc28=5, esr=7, global_mm=50), 2)
    3.81
    """
    return _joints(tjc28, sjc28) + _esr_term(esr, esr_floor) + 0.014 * global_mm


@vectorised("DAS28-CRP")
def das28_crp(
    *,
    tjc28: Joints28,
    sjc28: Joints28,
    global_mm: Millimetres,
    crp_mg_l: CrpMgL = None,
    crp_mg_dl: CrpMgDl = None,
) -> Any:
    """DAS28 with C-reactive protein, given in either unit; otherwise as `das28_esr`.

    Examples
    --------
    >>> round(rh.scores.das28_crp(tjc28=4, sjc28=5, crp_mg_l=7, global_mm=50), 2)
    4.15
    """
    return _joints(tjc28, sjc28) + _crp_term(crp_mg_l, crp_mg_dl) + 0.014 * global_mm + 0.96


@vectorised("Three-variable DAS28-ESR")
def das28_3_esr(
    *, tjc28: Joints28, sjc28: Joints28, esr: Esr, esr_floor: float | None = None
) -> Any:
    """The three-variable `das28_esr`, for data with no patient global assessment."""
    return 1.08 * (_joints(tjc28, sjc28) + _esr_term(esr, esr_floor)) + 0.16


@vectorised("Three-variable DAS28-CRP")
def das28_3_crp(
    *, tjc28: Joints28, sjc28: Joints28, crp_mg_l: CrpMgL = None, crp_mg_dl: CrpMgDl = None
) -> Any:
    """The three-variable `das28_crp`, for data with no patient global assessment."""
    return 1.10 * (_joints(tjc28, sjc28) + _crp_term(crp_mg_l, crp_mg_dl)) + 1.15


@vectorised("CDAI")
def cdai(
    *, tjc28: Joints28, sjc28: Joints28, global_cm: Centimetres, evaluator_cm: Centimetres
) -> Any:
    """Clinical Disease Activity Index, from 0 to 76 (Aletaha et al. 2005).

    The sum of both joint counts and the patient's and evaluator's global assessments (0 to 10).
    """
    return tjc28 + sjc28 + global_cm + evaluator_cm


@vectorised("SDAI")
def sdai(
    *,
    tjc28: Joints28,
    sjc28: Joints28,
    global_cm: Centimetres,
    evaluator_cm: Centimetres,
    crp_mg_l: CrpMgL = None,
    crp_mg_dl: CrpMgDl = None,
) -> Any:
    """Simplified Disease Activity Index: `cdai` plus CRP in mg/dL (Smolen et al. 2003).

    Examples
    --------
    >>> rh.scores.sdai(tjc28=4, sjc28=5, global_cm=5, evaluator_cm=6, crp_mg_l=7)
    20.7
    """
    return tjc28 + sjc28 + global_cm + evaluator_cm + in_mg_l(crp_mg_l, crp_mg_dl) / 10


@vectorised("Disease activity by DAS28")
def das28_state(score: Das28, *, cutoffs: str = "eular") -> Any:
    """Grade a DAS28 as "remission", "low", "moderate" or "high".

    Parameters
    ----------
    score : number, array or Series
    cutoffs : {"eular", "acr", "crp"}
        "eular": remission below 2.6, low up to 3.2, moderate up to 5.1. "acr" differs only in
        calling exactly 3.2 moderate. "crp" has the cut-offs that Fleischmann et al. proposed
        for DAS28-CRP: 2.4 and 2.9 (Ann Rheum Dis 2015;74:1132), and 4.6 (RMD Open
        2017;3:e000382).
    """
    one_of("cutoffs", cutoffs, ["eular", "acr", "crp"])
    low, moderate, high = (2.4, 2.9, 4.6) if cutoffs == "crp" else (2.6, 3.2, 5.1)
    past = at_least if cutoffs == "acr" else above
    steps = {"low": at_least(score, low), "moderate": past(score, moderate)}
    return graded("remission", steps | {"high": above(score, high)})


@vectorised("Disease activity by CDAI")
def cdai_state(score: Cdai) -> Any:
    """Grade a CDAI: "remission" up to 2.8, "low" to 10, "moderate" to 22, then "high"."""
    return activity_state(score, 2.8, 10, 22)


@vectorised("Disease activity by SDAI")
def sdai_state(score: Sdai) -> Any:
    """Grade an SDAI: "remission" up to 3.3, "low" to 11, "moderate" to 26, then "high"."""
    return activity_state(score, 3.3, 11, 26)


@vectorised("EULAR response")
def eular_response(baseline: Das28, current: Das28) -> Any:
    """EULAR response between two DAS28: "none", "moderate" or "good" (van Gestel et al. 1996).

    Good is a fall of more than 1.2, to 3.2 or less. Moderate is any other fall of more than
    1.2, or a fall of more than 0.6 to 5.1 or less.

    Examples
    --------
    >>> rh.scores.eular_response(baseline=5.2, current=3.0)
    'good'
    >>> rh.scores.eular_response(baseline=4.4, current=3.2)
    'moderate'
    """
    fall = baseline - current
    large = above(fall, 1.2)
    moderate = large | (above(fall, 0.6) & at_most(current, 5.1))
    return graded("none", {"moderate": moderate, "good": large & at_most(current, 3.2)})


@vectorised(lambda options: f"ACR{options['level'] or ''} response")
def acr_response(
    *,
    tjc: JointsPair,
    sjc: JointsPair,
    pain: RatingPair,
    patient_global: RatingPair,
    evaluator_global: RatingPair,
    haq: HaqPair,
    acute_phase: Pair,
    level: int | None = None,
) -> Any:
    """ACR response: "none", "ACR20", "ACR50" or "ACR70" (Felson et al. 1995).

    Both joint counts, and three of the other five measures, must fall by that percentage.
    A measure that starts at zero has not improved.

    Parameters
    ----------
    tjc, sjc, pain, patient_global, evaluator_global, haq, acute_phase : tuple or table
        Each is ``(baseline, current)``, both in the same unit. ``acute_phase`` is ESR or CRP.
    level : {20, 50, 70, 90}, optional
        Say only whether this level is met. That can be known when missing measures leave the
        highest level in doubt, so use it for response rates.

    Examples
    --------
    >>> rh.scores.acr_response(tjc=(10, 5), sjc=(5, 2), pain=(30, 14), patient_global=(50, 20),
    ...                        evaluator_global=(60, 30), haq=(1, 0.85), acute_phase=(10, 5))
    'ACR50'
    """
    one_of("level", level, [None, 20, 50, 70, 90])
    others = [pain, patient_global, evaluator_global, haq, acute_phase]

    def met(percent: int) -> BooleanArray:
        three = enough_of([fell_by(percent, *measure) for measure in others], 3)
        return fell_by(percent, *tjc) & fell_by(percent, *sjc) & three

    return met(level) if level else graded("none", {f"ACR{n}": met(n) for n in (20, 50, 70)})


@vectorised("Boolean remission")
def boolean_remission(
    *,
    tjc28: Joints28,
    sjc28: Joints28,
    global_cm: Centimetres,
    crp_mg_l: CrpMgL = None,
    crp_mg_dl: CrpMgDl = None,
    version: int = 2,
    with_crp: bool = True,
) -> Any:
    """ACR/EULAR Boolean remission (Felson et al. 2011; Studenic et al. 2023).

    At most one tender and one swollen joint, CRP up to 1 mg/dL, and a patient global up to 2
    (``version=2``, of 2022) or up to 1 (``version=1``, of 2011). ``with_crp=False`` is the
    three-variable form.
    """
    one_of("version", version, [1, 2])
    criteria = [at_most(tjc28, 1), at_most(sjc28, 1), at_most(global_cm, {1: 1, 2: 2}[version])]
    if with_crp:
        criteria.append(at_most(in_mg_l(crp_mg_l, crp_mg_dl), 10))
    return all_of(criteria)


def activity_state(score: Floats, *upper_limits: float) -> pd.Categorical:
    """Grade a score whose remission, low and moderate states each include their upper limit."""
    states = zip(["low", "moderate", "high"], upper_limits, strict=True)
    return graded("remission", {state: above(score, limit) for state, limit in states})


def _joints(tender: Floats, swollen: Floats) -> Floats:
    return 0.56 * np.sqrt(tender) + 0.28 * np.sqrt(swollen)


def _crp_term(crp_mg_l: Floats | None, crp_mg_dl: Floats | None) -> Floats:
    return 0.36 * np.log1p(in_mg_l(crp_mg_l, crp_mg_dl))


def _esr_term(esr: Floats, floor: object) -> Floats:
    if floor is not None:
        if not isinstance(floor, Real) or not 1 <= float(floor) <= 10:
            raise DataError(f"esr_floor must be a number from 1 to 10, not {floor!r}.")
        esr = np.maximum(esr, float(floor))
    if too_low := np.count_nonzero(esr < 1):
        warn(
            f"esr is below 1 mm/h in {too_low:,} of {len(esr):,} rows. DAS28 takes its logarithm, "
            "so those scores are missing. Set esr_floor=1 to score them as 1 mm/h."
        )
    return 0.70 * np.log(np.where(esr < 1, np.nan, esr))
