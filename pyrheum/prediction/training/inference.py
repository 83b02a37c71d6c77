"""Standard errors that allow for repeated rows and for imputation."""

from collections.abc import Iterator

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.progress import progress_bar
from pyrheum.prediction.models.adapter import Adapter, TrainingSet, numpy_seed
from pyrheum.prediction.models.rubin import Pooling
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.preprocessing.imputation import Coding
from pyrheum.prediction.preprocessing.multiple_imputation import completions
from pyrheum.prediction.training.fold import Fold


def correct_errors(
    fold: Fold, features: Features, model: Adapter, training: TrainingSet
) -> Pooling | None:
    """Cluster and pool a model in place, as far as its rows call for it."""
    patients, n_clusters = fold.frame.patients[fold.rows], None
    if fold.frame.n_patients < len(fold.frame):
        distinct, patients = np.unique(patients, return_inverse=True)
        n_clusters = len(distinct) if len(distinct) < len(patients) else None
    if training.weights is not None and isinstance(fold.frame.groups, str):  # Sampling weights.
        distinct, patients = np.unique(patients, return_inverse=True)
        n_clusters = len(distinct)
    fits = []
    for completed in _imputations(fold):
        # The features keep the first fit's knots and centres, so that the terms agree.
        imputed = training._replace(x=features.inputs(completed), **features.given(completed))
        fit = type(model)(model.configured(model.estimator, {}, fold.seed), fold.outcome)
        fit.fit(imputed)
        if n_clusters:
            fit.cluster(imputed, patients)
        fits.append(fit)
    if fits:
        return model.pool(fits, n_clusters)
    if n_clusters:
        model.cluster(training, patients)
    return None


def _imputations(fold: Fold) -> Iterator[Floats]:
    """Yield the rows with a fresh draw in each gap that chained equations filled."""
    if fold.imputer is None or fold.imputer.method != "mice":
        return
    values, gaps = fold.filled.copy(), np.isnan(fold.values)
    gaps[:, fold.imputer.indicated] = False
    values[:, : gaps.shape[1]][gaps] = np.nan
    if gaps.any():
        coding, times = Coding.of(fold.columns, values), fold.options.imputations
        y, random = fold.outcome.covariates(fold.y), np.random.default_rng(numpy_seed(fold.seed))
        with progress_bar("Imputing", times, unit="imputation", shown=fold.is_whole) as bar:
            for completed in completions(coding, values, y, times, random):
                yield completed
                bar.update()
