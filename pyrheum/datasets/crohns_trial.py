"""A simulated trial of vedolizumab in Crohn's disease."""

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.random import Seed
from pyrheum.datasets.margins import Levels, Mean, Median, Percent, Range
from pyrheum.datasets.simulation import Columns, Simulation, Study, deal, measure

# Published: why patients were left out (113 lacked CRP, drug level or calprotectin, in shares that
# are assumed), the remissions that Table 3 implies, and Table 1 for the modelling cohort.
_FATES = {
    "analysed": 472,
    "normal_crp": 219,
    "no_crp": 25,
    "no_drug_level": 48,
    "no_calprotectin": 40,
    "no_height": 7,
    "no_outcome": 2,
}
_FAILURES, _REMISSIONS = 391, 81
_SITES = {
    "colon": 22.5,
    "colon, other": 5.1,
    "ileum": 12.3,
    "ileum, colon": 44.3,
    "ileum, colon, other": 12.9,
    "ileum, other": 3.0,
}
# Loadings are assumed, on three factors: inflammation, the chance of remission, and build.
_BASELINE = {
    "age": Mean(Range(18, 80), (34.2, 11.4)),
    "male": Percent(48.9, loadings=(0, 0, 0.7)),
    "white": Percent(87.7),
    "height_cm": Mean(Range(140, 205), (170, 9.5), loadings=(0, 0, 0.85)),  # Assumed.
    "weight_kg": Mean(Range(35, 180, 1), (69.6, 19.9), loadings=(-0.1, -0.1, 0.5)),
    "smoker": Percent(26.5),
    "disease_years": Mean(Range(0, 50, 1), (9.0, 7.1)),
    "site": Levels(_SITES),
    "prior_tnfi": Percent(65.9, loadings=(0, -0.2)),
    "immunomodulator": Percent(32.0),
    "steroids_at_start": Percent(51.7),
    "every_4_weeks": Percent(80),  # Assumed.
}
# The second figures are for patients with a normal CRP, and are assumed.
_RAISED_CRP = Mean(Range(5.1, 300, 1), (26.8, 27.2))
_CALPROTECTIN = Median(Range(10, 20_000), (799, 343, 1450), (330, 110, 750))
_PREDNISONE, _BUDESONIDE = Median(Range(5, 30), (20, 10, 30)), Median(Range(3, 9), (9, 6, 9))
_BUDESONIDE_SHARE = 35 / 244

# Assumed: the paper names its laboratory tests but gives no values. These are typical, in SI units.
_LABS = {
    "albumin": Mean(Range(15, 55), (36.5, 5), loadings=(-0.45, 0.2)),
    "alp": Mean(Range(20, 500), (85, 30), loadings=(0.2,)),
    "alt": Mean(Range(3, 300), (19, 12)),
    "amylase": Mean(Range(10, 400), (58, 24)),
    "ast": Mean(Range(5, 300), (19, 8)),
    "direct_bilirubin": Mean(Range(0, 20, 1), (1.8, 0.9)),
    "bilirubin": Mean(Range(1, 60, 1), (6.5, 3.5), loadings=(-0.2,)),
    "bun": Mean(Range(1, 20, 1), (4.2, 1.4)),
    "calcium": Mean(Range(1.7, 3, 2), (2.33, 0.12), loadings=(-0.3,)),
    "chloride": Mean(Range(85, 120), (103, 2.8)),
    "co2": Mean(Range(12, 36, 1), (23.5, 2.6), loadings=(0, 0.18)),
    "creatinine": Mean(Range(30, 200), (72, 15), loadings=(0, 0, 0.5)),
    "glucose": Mean(Range(2.5, 20, 1), (5.1, 1)),
    "potassium": Mean(Range(2.5, 6, 1), (4.1, 0.4)),
    "lipase": Mean(Range(4, 400), (32, 17), loadings=(0, 0.22)),
    "magnesium": Mean(Range(0.4, 1.3, 2), (0.84, 0.08)),
    "sodium": Mean(Range(125, 155), (140, 2.4)),
    "phosphorus": Mean(Range(0.4, 2.2, 2), (1.15, 0.19)),
    "protein": Mean(Range(40, 100), (70, 6.5), loadings=(-0.15,)),
    "uric_acid": Mean(Range(80, 700), (290, 80), loadings=(0, 0, 0.4)),
    "basophils": Mean(Range(0, 0.5, 2), (0.04, 0.03)),
    "eosinophils": Mean(Range(0, 3, 2), (0.16, 0.14)),
    "hemoglobin": Mean(Range(60, 185), (125, 16), loadings=(-0.35, 0.2, 0.35)),
    "lymphocytes": Mean(Range(0.2, 8, 2), (1.6, 0.7)),
    "monocytes": Mean(Range(0, 3, 2), (0.48, 0.22), loadings=(0.2,)),
    "neutrophils": Mean(Range(1, 30, 2), (6.8, 2.9), loadings=(0.35,)),
    "platelets": Mean(Range(80, 1200), (385, 120), loadings=(0.45, -0.1)),
}
_WHITE_CELLS = ("basophils", "eosinophils", "lymphocytes", "monocytes", "neutrophils")
_WEEKS = np.array([0, 2, 6, 22, 52])[:, None]
_DRUG_LEVEL = Mean(Range(0.5, 120, 1), (27, 12))  # In mg/L.
_CRP, _NORMAL_CRP = Range(0.2, 400, 1), 5.0
_WITHDRAWN = 0.55  # Of those who fail.


def crohns_remission(n: int = 813, *, seed: Seed = 1) -> Study:
    """Simulate a year of vedolizumab for Crohn's disease.

    No real patient is in it. It follows Waljee et al. (Inflamm Bowel Dis). Of 813 patients,
    219 have a normal CRP at baseline, 120 lack a predictor and 2 the outcome. Of the other 472,
    81 are off steroids with a normal CRP at week 52. Baseline values follow their Table 1; the
    other laboratory values are assumed.

    Parameters
    ----------
    n : int
        Patients treated, at most 200,000.
    seed : int or RRandom

    Returns
    -------
    patients : DataFrame
        Indexed by "patient": demographics, history, drugs and baseline faecal ``calprotectin``.
    visits : DataFrame
        ``patient``, ``week`` (0, 2, 6, 22 and 52), steroid doses, ``drug_level`` (0 at week 0),
        ``crp_mg_l`` (not at week 2), and 30 other laboratory tests in SI units. Many who fail
        withdraw before week 52.

    Examples
    --------
    >>> patients, visits = rh.datasets.crohns_remission()
    >>> len(patients), len(visits.query("week == 0 and crp_mg_l > 5"))
    (813, 594)
    """
    draw = Simulation(n, seed)
    dealt = deal(_FATES.values(), draw.uniform())
    fate = {name: dealt == number for number, name in enumerate(_FATES)}
    normal = fate["normal_crp"]
    factors = draw.normal(), draw.normal(), draw.normal()
    inflammation, chance, _ = factors
    remitted = np.zeros(n, dtype=bool)
    outlook = chance - 0.2 * inflammation
    for part in (fate["analysed"], ~fate["analysed"]):
        remitted[part] = deal([_FAILURES, _REMISSIONS], outlook[part])

    patients = draw.variables(_BASELINE, *factors)
    patients["height_cm"][fate["no_height"]] = np.nan
    calprotectin = _CALPROTECTIN(draw.related([0.35], [inflammation]), normal.astype(np.intp))
    patients["calprotectin"] = np.where(fate["no_calprotectin"], np.nan, calprotectin)

    # A failure withdraws, stays on steroids, or still has a raised CRP.
    withdrawn = ~remitted & ~fate["no_outcome"] & (draw.uniform() < _WITHDRAWN)
    last_week = np.where(withdrawn, np.where(draw.uniform() < 0.5, 6, 22), 52)
    weaned = remitted | fate["no_outcome"] | (draw.uniform() < 0.5)
    on_steroids = patients["steroids_at_start"] & ~(weaned & (_WEEKS == 52))
    crp = _crp(draw, inflammation, chance, normal)
    crp[-1] = np.where(remitted & (crp[-1] > _NORMAL_CRP), _normal_crp(draw), crp[-1])
    raised = ~remitted & ~normal & ~on_steroids[-1] & (crp[-1] <= _NORMAL_CRP)
    crp[-1] = np.where(raised, _CRP.record(crp[-1] + _NORMAL_CRP), crp[-1])
    crp[(_WEEKS == 2) | (fate["no_crp"] & (_WEEKS == 6))] = np.nan
    crp[-1, fate["no_outcome"]] = np.nan

    exposure = draw.related([-0.3, 0, -0.2], factors)
    # From week 6, those who will remit hold more of the drug.
    scores = draw.related([0.8, 0.27], [exposure, chance], len(_WEEKS))
    level = _DRUG_LEVEL(np.where(_WEEKS < 6, draw.related([0.8], [exposure]), scores))
    level[0] = 0  # Before the first dose.
    level[fate["no_drug_level"] & (_WEEKS == 6)] = np.nan

    visits = {"week": _WEEKS, **_steroids(draw, on_steroids), "drug_level": level, "crp_mg_l": crp}
    visits |= _labs(draw, *factors)
    return draw.study(patients, visits, last_week >= _WEEKS)


def _normal_crp(draw: Simulation) -> Floats:
    return _CRP.record(_NORMAL_CRP * draw.uniform())


def _crp(draw: Simulation, inflammation: Floats, chance: Floats, normal: Mask) -> Floats:
    """CRP falls soonest in those who will remit."""
    baseline = np.where(normal, _normal_crp(draw), _RAISED_CRP(inflammation))
    change = -0.3 - 0.33 * chance + 0.55 * draw.normal(len(_WEEKS))
    return _CRP.record(baseline * np.exp(change * (_WEEKS > 0)))


def _steroids(draw: Simulation, on_steroids: Mask) -> Columns:
    budesonide, dose = draw.uniform() < _BUDESONIDE_SHARE, draw.normal()
    tapered = on_steroids * np.where(_WEEKS > 6, 0.5, 1)
    return {
        "prednisone_mg": _PREDNISONE(dose) * tapered * ~budesonide,
        "budesonide_mg": _BUDESONIDE(dose) * tapered * budesonide,
    }


def _labs(draw: Simulation, *factors: Floats) -> Columns:
    own = draw.scores(_LABS, *factors)
    labs = measure(_LABS, {name: draw.repeated(own[name], len(_WEEKS), 0.9) for name in own})
    # These three follow from the others, by the red cells' concentration and content.
    hematocrit = labs["hemoglobin"] / (325 + 9 * draw.normal(len(_WEEKS)))
    return labs | {
        "hematocrit": hematocrit.round(3),
        "rbc": (labs["hemoglobin"] / (28 + 4 * (draw.uniform() - 0.5))).round(2),
        "wbc": np.sum([labs[cells] for cells in _WHITE_CELLS], axis=0).round(2),
    }
