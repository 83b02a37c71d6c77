"""What predicts the classes: the log odds of each against a reference."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pyrheum.core.arguments import names_in, one_of, proportion
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.data.declarations import codebook_of
from pyrheum.formula.covariates import DesignMatrix, design_matrix
from pyrheum.formula.term_words import whole_term_words
from pyrheum.mixture.inference import one_step
from pyrheum.mixture.inference.class_odds import ClassOdds, evidence_in
from pyrheum.mixture.inference.covariate_result import ClassOddsRatios
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.inference.membership import METHODS, Membership
from pyrheum.mixture.inference.misclassification import Correction
from pyrheum.regression.wald import wald_table

# On standardised covariates, a standard error past this means that a class is separated.
_SEPARATED = 50


def covariates(
    membership: Membership,
    data: Any,
    columns: Any,
    method: str,
    level: float,
    reference: Hashable | None = None,
) -> Estimates:
    """Regress class membership on covariates."""
    one_of("method", method, METHODS)
    proportion("level", level)
    table, k = membership.join(data), membership.parameters.k
    base = membership.position(reference)
    membership.refuse_items(names_in(columns))
    matrix = design_matrix(columns, table, exclude=membership.formed_by)
    kept, variables = matrix.used, list(matrix.design.formula.columns)
    design, to_units = _standardised(matrix)
    membership.require_each_class(kept, variables)

    if method == "one_step":
        odds, information, criteria = one_step.odds(membership, kept, design)
    else:
        odds = ClassOdds.fit(design, evidence_in(membership.corrected.posteriors)[kept])
        information, criteria = odds.information, {}
    covariance = _inverse(information, variables)
    tests = _term_tests(matrix, odds.coefficients, covariance)
    if method == "three_step":
        covariance += _added_covariance(odds, covariance, membership.corrected, kept)

    marks, others = np.eye(k)[:, 1:], np.arange(k) != base
    units, terms = np.kron(marks[others] - marks[base], to_units), ["(Intercept)", *matrix.names]
    estimate = units @ odds.coefficients.ravel()
    std_error = np.sqrt(np.diag(units @ covariance @ units.T))
    estimates = wald_table(terms * (k - 1), estimate, std_error, level, ratio="odds_ratio")
    estimates.insert(0, "class", membership.classes[others].repeat(len(terms)))
    reference = membership.classes.tolist()[base]
    codebook = membership.codebook | codebook_of(data)
    whole_terms = whole_term_words(matrix.design.formula, codebook)
    return ClassOddsRatios(
        settings={"columns": variables, "reference": reference, "method": method, "level": level},
        left_out=membership.left_out(kept, "a covariate is missing"),
        codebook=codebook,
        table=estimates,
        overall={"n": len(design), "method": method, "converged": odds.converged, **criteria},
        tests=tests,
        column_words=matrix.words(codebook),
        term_words=[whole_terms[term] for term in matrix.terms],
        remarks=membership.remarks,
    )


def _standardised(matrix: DesignMatrix) -> tuple[Floats, Floats]:
    """Return a well-scaled design, and the map from its coefficients to the user's units."""
    if not matrix.names:
        raise DataError("columns is empty. Name one column or more.")
    centre, scale = matrix.values.mean(axis=0), matrix.values.std(axis=0)
    scale[scale == 0] = 1  # An empty cell of an interaction, which is refused below.
    design = np.c_[np.ones(len(matrix.values)), (matrix.values - centre) / scale]
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
    for term, columns in matrix.terms.items():
        width = columns[-1] + 2
        if np.linalg.matrix_rank(triangle[:, :width], rtol=1e-7) < width:  # R's tolerance.
            raise DataError(f"The covariate {term!r} follows from those before it. Leave it out.")
    to_units = np.diag(np.r_[1, 1 / scale])
    to_units[0, 1:] = -centre / scale
    return design, to_units


def _added_covariance(
    odds: ClassOdds, covariance: Floats, corrected: Correction, kept: Mask
) -> Floats:
    """Return what the uncertainty of the classes adds to the coefficients' covariance."""
    posteriors = corrected.posteriors
    others = (evidence_in(posteriors + posteriors @ each) for each in corrected.distortions)
    shifts = np.array([covariance @ odds.gradient_towards(other[kept]) for other in others])
    return shifts.T @ shifts / len(shifts)


def _term_tests(matrix: DesignMatrix, coefficients: Floats, covariance: Floats) -> pd.DataFrame:
    """Test that a term is unrelated to every class, in which case their uncertainty adds none."""
    places, rows = np.arange(coefficients.size).reshape(coefficients.shape)[:, 1:], []
    for term, columns in matrix.terms.items():
        own = places[:, columns].ravel()
        estimate = coefficients.ravel()[own]
        statistic = estimate @ np.linalg.solve(covariance[np.ix_(own, own)], estimate)
        rows.append((term, statistic, len(own), scipy.special.chdtrc(len(own), statistic)))
    return pd.DataFrame(rows, columns=["term", "statistic", "df", "p_value"])


def _inverse(information: Floats, variables: list[str]) -> Floats:
    if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] < _SEPARATED**-2:
        raise FitError(
            f"The classes are separated by {quoted(variables)}: some class never has one of the "
            "values, so its odds ratio is infinite. Merge rare levels, or drop the covariate."
        )
    return np.linalg.inv(information).astype(float)
