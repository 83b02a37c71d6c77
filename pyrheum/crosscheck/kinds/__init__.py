"""The kinds of check.

To add one, write a module here with a function from a result and the options to a list of jobs,
and list the result's class below. A job names a routine, with its arguments and a ``Quantity`` for
each value. ``rerun_<routine>`` in r_bridge/R returns those values as a named list, and its packages
are on a ``# Needs:`` line. Test that the check agrees, and that a perturbed result does not.
"""

from importlib import import_module
from typing import Any

from pyrheum.core.errors import DataError
from pyrheum.core.result import Result
from pyrheum.crosscheck.jobs import Job, Options, no_counterpart

# By name, so that checking one kind of result does not import the others.
CHECKS = {
    "ClassModel": "class_jobs.class_jobs",
    "Consensus": "consensus_jobs.consensus_jobs",
    "Subgroups": "class_jobs.subgroup_jobs",
    "FittedModel": "models.model_jobs",
    "Optimism": "optimism_jobs.optimism_jobs",
    "Validation": "validation_jobs.validation_jobs",
    "BinaryEvaluation": "roc_jobs.evaluation_jobs",
    "RocCurve": "roc_jobs.curve_jobs",
    "RocTest": "roc_jobs.comparison_jobs",
    "Confusion": "confusion_jobs.confusion_jobs",
    "Calibration": "calibration_jobs.calibration_jobs",
    "TableOne": "table_one.table_jobs",
    "CompetingRisks": "survival.competing_jobs",
    "Survival": "survival.survival_jobs",
}


def jobs_for(result: Any, options: Options) -> list[Job]:
    """Return the jobs that check a result."""
    if not isinstance(result, Result):
        raise DataError(
            f"cross_check takes a result of pyrheum, such as that of rh.lca, rh.fit or rh.roc, not "
            f"a {type(result).__name__}. To check an estimator, fit it with rh.fit."
        )
    for kind in type(result).__mro__:
        if kind.__name__ in CHECKS:
            module, function = CHECKS[kind.__name__].split(".")
            return list(getattr(import_module(f"{__name__}.{module}"), function)(result, options))
    raise no_counterpart(f"A result of the kind {type(result).__name__}")
