"""The headings of all tables about classes."""

from pyrheum.core.headings import Heading, decimals, percent
from pyrheum.core.prose import capitalised, number_text, p_cell

_MODELS = {"independent": "Without severity", "severity": "With severity"}
_COUNT, _TWO_PLACES = decimals(0), decimals(2)

_FITS = {
    "k": Heading("Classes"),
    "model": Heading("Model", written=lambda name: _MODELS.get(name, name)),
    "log_lik": Heading("Log-likelihood", written=decimals(1)),
    "n_parameters": Heading("Parameters", written=_COUNT),
    "aic": Heading("AIC", "Akaike's information criterion; lower is better", decimals(1)),
    "bic": Heading("BIC", "Bayesian information criterion; lower is better", decimals(1)),
    "refined_bic": Heading(
        "Refined BIC",
        "the chosen fit's, once its classes could also differ in single items; the others had no "
        "such chance",
        decimals(1),
    ),
    "entropy": Heading("Entropy", "how clearly patients are assigned, from 0 to 1", _TWO_PLACES),
    "smallest_class": Heading("Smallest class", written=percent()),
    "class_sizes": Heading("Class sizes"),
    "separation": Heading(
        "Separation",
        "the distance between the two closest classes, in standard deviations; from 2 they count "
        "as distinct",
        decimals(1),
    ),
    "best_starts": Heading("Best starts", "those that reached the best fit, of all that were made"),
    "bootstrap_p": Heading("Bootstrap p", "the test against one class fewer", p_cell),
}
_SUBSAMPLES = {
    "mean_bic": Heading(
        "Mean BIC", "Bayesian information criterion, over subsamples; lower is better", decimals(1)
    ),
    "sd_bic": Heading("SD of BIC", "its standard deviation between subsamples", decimals(1)),
    "wins": Heading("Fits best in", "the share of subsamples whose lowest BIC is here", percent()),
    "pac": Heading(
        "Ambiguous pairs",
        "pairs of patients who share a class in between 10% and 90% of subsamples (PAC); lower is "
        "more stable",
        percent(1),
    ),
    "stability": Heading(
        "Stability", "how often two of its patients share a class in the subsamples", percent()
    ),
}
_CLASSES = {
    "assigned": Heading("Patients", written=_COUNT),
    "share_assigned": Heading("Share of patients", written=percent()),
    "share": Heading(
        "Estimated share", "the model's own, which allows for unsure assignments", percent()
    ),
    "mean_posterior": Heading(
        "Certainty",
        "the mean probability, by the model, that its patients belong in that class",
        percent(),
    ),
}
_PROFILES = {
    "item": Heading("Item"),
    "domain": Heading("Domain", written=capitalised),
    "proportion": Heading("Share of patients", "as the model estimates it", percent(1)),
    "value": Heading("Estimate", written=number_text),
    "mean": Heading("Mean", written=number_text),
    "sd": Heading("SD", "standard deviation", number_text),
}
_QUALITY = {
    "odds_correct": Heading(
        "Odds of being right",
        "the odds that its patients belong in it, over the odds of a guess; over 5 is good",
        lambda odds: ">999" if odds > 999 else number_text(odds, 1),
    ),
    "share_sure": Heading(
        "Surely assigned", "patients whose probability of the class is over 80%", percent()
    ),
    "missing_answers": Heading("Answers missing", written=percent(1)),
    "visits": Heading("Mean visits", written=decimals(1)),
    "assigned_to": Heading("Assigned to"),
    "probability": Heading("Mean probability", written=percent(1)),
    "error_rate": Heading("Wrongly assigned", "the share that the model expects", percent(1)),
    "g_squared": Heading("G²", "the deviance from the table of all answers", decimals(1)),
    "chi_squared": Heading("Chi-squared", written=decimals(1)),
}
_REPLICATION = {
    "share_first": Heading("Share in the first fit", written=percent()),
    "share_classified": Heading(
        "Share classified", "of the second fit's patients, by the first model", percent()
    ),
    "share_second": Heading("Share in the second fit", written=percent()),
    "kappa": Heading("Kappa", "agreement on who is in it; 0 is chance, 1 perfect", _TWO_PLACES),
    "profile_shift": Heading(
        "Change of profile", "the typical change of its means, in standard deviations", _TWO_PLACES
    ),
    "first": Heading("First fit"),
    "second": Heading("First fit (rows), second (columns)", written=_COUNT),
}
_COMPARISONS = {
    "outcome": Heading("Outcome"),
    "arm": Heading("Arm"),
    "comparison": Heading("Comparison"),
    "difference": Heading("Difference", written=number_text),
    "points": Heading("Difference in percentage points", written=lambda x: f"{100 * x:z.1f}"),
    "p_holm": Heading("Adjusted p", "by Holm's method, for an outcome's comparisons", p_cell),
    "n": Heading("Patients", written=_COUNT),
    "statistic": Heading("Test statistic", written=_TWO_PLACES),
    "critical_value": Heading(
        "Needed", "the statistic that 5% of samples pass with one class fewer", _TWO_PLACES
    ),
}
HEADINGS = _FITS | _SUBSAMPLES | _CLASSES | _PROFILES | _QUALITY | _REPLICATION | _COMPARISONS
