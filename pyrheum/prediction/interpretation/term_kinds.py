"""Which of a model's terms are curved or share a column, and so mean nothing alone."""

from collections import Counter

from pyrheum.formula.parsing import Formula
from pyrheum.formula.term_words import column_terms
from pyrheum.prediction.training.pipeline import Pipeline

_CURVES = ("rcs", "ns", "bs", "poly")


def term_sources(formula: Formula) -> list[set[str]]:
    """Return the columns that each term reads."""
    return [{name for i in term for name in formula.variables[i].columns} for term in formula.terms]


def curved_variables(formula: Formula) -> dict[str, tuple[str, ...]]:
    """Return the columns of each spline or polynomial, whose coefficients mean nothing alone."""
    return {each.label: each.columns for each in formula.variables if each.function in _CURVES}


def curved_terms(pipeline: Pipeline) -> set[str]:
    """Return the names of a regression's inputs that hold a spline or a polynomial."""
    variables = pipeline.formula.variables
    return _inputs(pipeline, {i for i, each in enumerate(variables) if each.function in _CURVES})


def joint_terms(pipeline: Pipeline) -> set[str]:
    """Return those whose columns are in several terms, as in an interaction or x + I(x^2)."""
    uses = Counter(name for own in term_sources(pipeline.formula) for name in own)
    variables = enumerate(pipeline.formula.variables)
    return _inputs(
        pipeline, {i for i, each in variables if max(map(uses.__getitem__, each.columns)) > 1}
    )


def _inputs(pipeline: Pipeline, variables: set[int]) -> set[str]:
    design, names = pipeline.features.design, pipeline.features.terms
    if not variables or pipeline.members:
        return set()
    terms = zip(names, column_terms(design), strict=True)
    return {name for name, term in terms if variables.intersection(term)}
