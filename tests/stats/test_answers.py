import numpy as np
import pytest
from scipy.special import expit

import pyrheum as rh
from pyrheum.stats.calibration_verdict import calibration_verdict
from pyrheum.stats.measured import Measured


def methods(result):
    return " ".join(step.sentence for step in result.methods())


def test_predictive_values_are_those_at_a_stated_prevalence():
    # A sensitivity and a specificity of 80%: 0.008 / (0.008 + 0.198) and 0.792 / (0.792 + 0.002).
    observed, called = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [80, 20, 20, 80], axis=1)
    table = rh.confusion(observed, called, prevalence=0.01)
    ppv, npv = table.answer().details[2:]
    assert ppv.startswith("At a prevalence of 1%, the positive predictive value is 4% ")
    assert npv.startswith("At a prevalence of 1%, the negative predictive value is 99.75% ")
    assert "prevalence of 0.01" in methods(table)


def test_a_cutoff_is_written_so_that_it_divides_the_same_patients():
    curve = rh.roc([0, 0, 0, 1, 1, 1], [98, 99, 100, 101, 102, 103])
    assert "100.5" in str(curve.summary())
    assert "100.5" in curve.plot(cutoff="youden").texts[0].get_text()


def test_curves_of_one_name_are_told_apart_and_few_cases_cautioned():
    flare = [0, 0, 0, 1, 1, 1]
    test = rh.roc_test(rh.roc(flare, [1, 2, 4, 3, 5, 6]), rh.roc(flare, [1, 5, 3, 2, 6, 4]))
    assert "first curve does not clearly differ from that of the second" in test.answer().conclusion
    assert "only 3 of one outcome" in test.answer().cautions[0]


@pytest.mark.parametrize(
    ("slope", "intercept", "words", "is_fault"),
    [
        ((1.91, 0.43), (0, 0.05), "may be too close together, with calibration slope 1.91", False),
        ((1.91, 0.3), (0, 0.05), "are too close together", True),
        ((-0.9, 0.1), (0, 0.05), "are the wrong way round", True),
        ((1, 0.05), (0.42, 0.2), "may be too low on average, with 130 events", False),
        ((1, 0.05), (0.2, 0.2), "calibration intercept 0.20 (95% CI -0.19 to 0.59)", False),
        ((1, 0.3), (0, 0.05), "cannot tell whether the risks are well calibrated", False),
        ((1, 0.05), (0, 0.05), "are well calibrated overall", False),
    ],
)
def test_a_verdict_on_calibration_agrees_with_the_interval_shown(slope, intercept, words, is_fault):
    measures = {"slope": Measured(*slope), "intercept": Measured(*intercept)}
    measures["observed_to_expected"] = Measured(1.3, np.nan)
    verdict = calibration_verdict({"The risks": measures}, 0.95)
    assert words in verdict.sentence
    assert verdict.is_fault == is_fault


def test_the_benefit_for_a_rare_event_does_not_round_to_nothing():
    # A perfect model finds all 40 in 100,000 with no false alarm.
    observed = np.arange(100_000) < 40
    result = rh.decision_curve(observed, 0.9 * observed, thresholds=[0.001, 0.0015])
    assert "from 0.1% to 0.15%" in result.answer().conclusion
    assert "4.0 more true positives in 10,000 patients" in result.answer().details[0]
    assert "0.00040" in str(result.summary())


def test_a_sample_size_gives_its_real_reason_and_all_its_settings():
    number = rh.sample_size(parameters=20, mean=1.9, sd=6, r_squared=0.2)
    assert number.tidy().set_index("criterion").n.idxmax() == "mean"
    assert "shrinkage" in number.answer().details[0]
    assert "seed 7" in methods(rh.sample_size(parameters=5, prevalence=0.2, auc=0.75, seed=7))
    given = {"risks": expit(np.linspace(-3, 1, 50)), "widths": {"slope": 0.5}}
    words = methods(rh.sample_size("validation", prevalence=0.3, auc=0.75, **given))
    assert "calibration slope is 0.5 wide" in words
    assert "sample of the model's risks" in words
