"""Wald tests of whole terms, as ``anova`` in rms (Harrell, Regression Modeling Strategies)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.headings import Heading
from pyrheum.formula.design import Design
from pyrheum.formula.nonlinearity import nonlinear_contrasts
from pyrheum.prediction.interpretation.combinations import coefficients_of, degrees_of_freedom
from pyrheum.prediction.interpretation.findings import Findings, clear_terms
from pyrheum.prediction.models.adapter import Coefficients
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.names import ModelWords
from pyrheum.prediction.wording.subject import Subject
from pyrheum.regression.wald import wald_test

ALL = "All terms"
_TESTS = {"overall": "Any effect", "interactions": "Interactions", "nonlinear": "Curvature"}


def overall_p_value(pipeline: Pipeline) -> float:
    """Test all the slopes together. It is NaN for a model that has no tests."""
    found = pipeline.risk_model.coefficients()
    if found is None or found.covariance is None or pipeline.selected or not len(found.slopes):
        return np.nan
    return float(_tested(pipeline, found, np.eye(len(found.slopes)))["p_value"])


def _tested(pipeline: Pipeline, found: Coefficients, weights: Floats) -> dict[str, float]:
    """Test that some combinations of the slopes are all 0."""
    assert found.covariance is not None
    covariance = found.covariance[len(found.intercepts) :, len(found.intercepts) :]
    used = ~np.isnan(covariance.diagonal()) & weights.any(axis=0)
    own = weights[weights[:, used].any(axis=1)][:, used]
    with np.errstate(invalid="ignore"):  # An infinite variance leaves no test.
        spread = own @ covariance[np.ix_(used, used)] @ own.T
    statistic, df, p_value = wald_test(own @ found.slopes[used], spread)
    if (rest := degrees_of_freedom(pipeline, found, weights)) == np.inf:
        return {"statistic": statistic, "df": df, "p_value": p_value}
    ratio = statistic / max(df, 1)
    return {"statistic": ratio, "df": df, "df_residual": rest, "p_value": fdtrc(df, rest, ratio)}


def anova(words: ModelWords, subject: Subject, values: Floats) -> Findings:
    """Test each term with its interactions, those alone, and its departure from a line."""
    pipeline, features = words.pipeline, words.pipeline.features
    found = coefficients_of(pipeline, "anova()", tested=True)
    if not len(found.slopes):
        raise DataError("anova() has nothing to test: the formula has no predictors.")
    hypotheses = _hypotheses(features.design, features.filled(values)[:, features.used])
    rows = [
        {"term": term, "test": test} | _tested(pipeline, found, weights)
        for term, test, weights in hypotheses
    ]
    table, remarks = pd.DataFrame(rows), []
    if (table["test"] == "interactions").any():
        remarks.append("A term's overall and nonlinear tests include its interactions.")
    if table["p_value"].isna().any():
        remarks.append("A term that is aliased, or has an infinite coefficient, has no test.")
    shown = table.assign(
        term=table["term"].map(words.whole_terms | {ALL: ALL}), test=table["test"].map(_TESTS)
    )
    caption = "Wald's F" if "df_residual" in table else "Wald's chi-squared"
    return Findings(
        title=f"Tests of whole terms: {words.about}",
        caption=caption,
        table=table,
        shown=shown,
        finding=clear_terms(shown[(table["test"] == "overall") & (table["term"] != ALL)], subject),
        step=Step(f"Each whole term, and any interaction or curvature, was tested by {caption}."),
        columns={"df_residual": Heading("Residual df")},
        remarks=remarks,
        subject=subject,
        codebook=words.declared,
    )


def _hypotheses(design: Design, values: Floats) -> Iterator[tuple[str, str, Floats]]:
    """Yield the combinations of slopes that each test takes to be 0."""
    columns, curved = design.term_columns(values), nonlinear_contrasts(design, values)
    whole = np.eye(sum(map(len, columns.values())))
    parts = dict(zip(columns, map(set, design.formula.terms), strict=True))
    for label, own in [*parts.items(), (ALL, set())]:
        including = [name for name, other in parts.items() if own <= other]
        higher = [name for name in including if len(parts[name]) > max(len(own), 1)]
        # In age * sex, only age can be straight or not, although both are in a curved term.
        bent = [name for name in including if name in curved and (label in curved or not own)]
        tests = {
            "overall": [whole[columns[name]] for name in including],
            "interactions": [whole[columns[name]] for name in higher],
            "nonlinear": [curved[name] @ whole[columns[name]] for name in bent],
        }
        yield from ((label, test, np.vstack(rows)) for test, rows in tests.items() if rows)
