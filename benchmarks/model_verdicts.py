"""How often the verdicts on prediction models are right, on simulated cohorts.

python -m benchmarks.model_verdicts [DATASETS]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import pyrheum as rh

X = [f"x{j}" for j in range(10)]
FOLDS = {"splits": rh.kfold(5)}
KINDS = ["logistic", "knn", "lda", "naive_bayes", rh.RandomForest(ntree=50)]
# By design: the outcome, the cohort, and the options of the validation.
DESIGNS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "40 patients": ("y", {"n": 40}, FOLDS),
    "150 patients": ("y", {}, FOLDS),
    "15 events in 150": ("y", {"share": 0.1}, FOLDS),
    "1,000 patients": ("y", {"n": 1000}, FOLDS),
    "5 folds, 4 times": ("y", {}, {"splits": rh.kfold(5, repeats=4)}),
    "One holdout": ("y", {}, {"splits": rh.holdout(times=1)}),
    "10 holdouts": ("y", {}, {"splits": rh.holdout(times=10)}),
    "3 trials left out": ("y", {"shift": 1.0}, {"splits": rh.leave_out("trial")}),
    "Leave one out, of 40": ("y", {"n": 40}, {"splits": rh.kfold(40)}),
    "50 patients, 3 visits each": ("y", {"n": 50, "visits": 3}, FOLDS),
    "Five kinds of model, 10 predictors": ("y", {}, FOLDS | {"models": KINDS}),
    "A skewed number": ("change", {}, FOLDS),
    "Three grades": ("grade", {}, FOLDS),
    "Time to an event": ("Surv(weeks, stopped)", {}, FOLDS),
}
# The first has the two predictors that can matter. The last are skewed, and rare.
SETS = [X[:4], X[4:6], X[6:7], X[7:8], X[8:]]
MODELS = {"y": "lda", "change": "linear", "grade": "ordinal", "Surv(weeks, stopped)": "cox"}
WEAK = 0.55  # Two predictors with this log odds ratio for an SD have an AUC of about 0.70.


def cohort(
    random: np.random.Generator,
    effect: float = 0.0,
    n: int = 150,
    share: float = 0.4,
    visits: int = 1,
    shift: float = 0.0,
) -> pd.DataFrame:
    """``shift`` makes the trials differ in both x0 and the outcome, which is no skill."""
    x, trial = random.normal(size=(n, len(X))), np.arange(n) % 3
    truth = effect * (x[:, 0] + x[:, 1]) + shift * trial
    latent, weeks = truth + random.logistic(size=n), random.exponential(np.exp(-0.7 * truth))
    x[:, 0] += shift * trial
    x[:, 7], x[:, 8:] = np.exp(1.5 * x[:, 7]), x[:, 8:].argsort(axis=0) < max(0.08 * n, 6)
    table = pd.DataFrame(x, columns=X).assign(
        y=latent > np.quantile(latent, 1 - share),
        change=np.exp(latent / 3),
        grade=pd.qcut(latent, 3, labels=["none", "moderate", "good"]),
        weeks=weeks.clip(max=1),
        stopped=weeks < 1,
        trial=trial,
        patient=np.arange(n),
    )
    table = table.loc[table.index.repeat(visits)].reset_index(drop=True)
    table[X[:8]] += random.normal(0, 0.3 if visits > 1 else 0, (len(table), 8))
    return table


def beating_chance(design: str, effect: float, datasets: int) -> tuple[float, float]:
    """Return how often some model is said to beat chance, among two models and among five."""
    outcome, shape, options = DESIGNS[design]
    formulas = {str(k): f"{outcome} ~ {' + '.join(own)}" for k, own in enumerate(SETS)}
    formulas = {"all": f"y ~ {' + '.join(X)}"} if "models" in options else formulas
    options = {"models": MODELS[outcome], "groups": "patient", "n_jobs": 1} | options
    random, found = np.random.default_rng(1), []
    for seed in range(datasets):
        data = cohort(random, effect, **shape)
        p_values = rh.validate(formulas, data, seed=seed, **options).against_chance()["p_value"]
        # Bonferroni's factor would have been 2 and not 5, had there been only the first two.
        found.append([p_values[:2].min() * 2 / 5 < 0.05, p_values.min() < 0.05])
    two, five = np.mean(found, axis=0)
    return two, five


def _risks(random: np.random.Generator, n: int, slope: float, shift: float) -> tuple[Any, Any]:
    log_odds = random.normal(-1, 1, n)
    return random.random(n) < expit(shift + slope * (log_odds + 1) - 1), expit(log_odds)


def _calibration(n: int, slope: float, shift: float, words: str) -> Callable[[Any], bool]:
    return lambda r: words in rh.calibration(*_risks(r, n, slope, shift)).answer().conclusion


def _benefit(n: int, slope: float) -> Callable[[Any], bool]:
    return lambda r: "beats" in rh.decision_curve(*_risks(r, n, slope, 0)).answer().conclusion


def _associated(outcome: str, **shape: Any) -> Callable[[Any], bool]:
    def says(random: np.random.Generator) -> bool:
        formula = f"{outcome} ~ {' + '.join(X[:8])}"
        model = rh.fit(formula, cohort(random, **shape), groups="patient")
        return "are associated" in model.answer().conclusion

    return says


# Each is a wrong verdict, unless its name says otherwise.
OTHERS = {
    "Calibrated risks called faulty, 100 patients": _calibration(100, 1, 0, "are too"),
    "Calibrated risks called faulty, 1,000 patients": _calibration(1000, 1, 0, "are too"),
    "A slope of 0.7 called good, 1,000 patients": _calibration(1000, 0.7, 0, "overall"),
    "Rightly, a slope of 0.7 called faulty, 1,000 patients": _calibration(1000, 0.7, 0, "are too"),
    "Useless risks said to have net benefit, 100 patients": _benefit(100, 0),
    "Useless risks said to have net benefit, 1,000 patients": _benefit(1000, 0),
    "Rightly, good risks said to have net benefit, 300 patients": _benefit(300, 1),
    "Noise called associated: logistic, 15 events in 150": _associated("y", share=0.1),
    "Noise called associated: logistic, 50 patients, 3 visits": _associated("y", n=50, visits=3),
    "Noise called associated: a skewed number, 40 patients": _associated("change", n=40),
    "Noise called associated: Cox, 40 patients": _associated("Surv(weeks, stopped)", n=40),
}


def rate(verdict: str, datasets: int) -> float:
    random = np.random.default_rng(1)
    return float(np.mean([OTHERS[verdict](random) for _ in range(datasets)]))


def main(datasets: int = 400) -> None:
    warnings.simplefilter("ignore")  # Small cohorts separate, as they do in practice.
    print("| Design | Noise, 2 models | Noise, 5 | Weak signal, 2 | Weak signal, 5 |")
    print("|---|--:|--:|--:|--:|")
    for name in DESIGNS:
        rates = *beating_chance(name, 0, datasets), *beating_chance(name, WEAK, datasets // 4)
        print("| {} | {:.1%} | {:.1%} | {:.0%} | {:.0%} |".format(name, *rates), flush=True)
    print("\n| Verdict | How often |\n|---|--:|")
    for name in OTHERS:
        print(f"| {name} | {rate(name, datasets):.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
