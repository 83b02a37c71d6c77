"""A fit that was saved in R as one of our models, once it has given R's predictions."""

import os
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError, ModelFileError
from pyrheum.data.declarations import codebook_of
from pyrheum.exchange.bridge import in_r, require_packages
from pyrheum.formula.columns import named_table
from pyrheum.io.writing import FilePath

_SOURCES = [f"saved_{part}.R" for part in ("fit", "formula", "rows", "terms", "kinds")]
_TOLERANCE = 1e-8


def from_r(
    path: FilePath,
    *,
    name: str | None = None,
    data: Any = None,
    outcome: str | None = None,
    event: Any = None,
    at: float | None = None,
) -> Any:
    """Open a saved ``glm``, ``lm``, ``lda``, ``polr``, ``coxph``, ``randomForest`` or ``poLCA``.

    **Open only files that you trust:** this starts R, and R can run code that a file holds.
    R predicts for made-up rows meanwhile, and the fit is refused unless pyrheum agrees.

    Parameters
    ----------
    path : str or Path
        A file from ``saveRDS`` or ``save``.
    name : str, optional
        Which fit, if the file holds several.
    data : DataFrame, optional
        The table that it was fitted to, if the file lacks it. Few fits cannot do without it, but
        by it ``evaluate`` knows the training patients, and ``save`` any rare values.
    outcome : str, optional
        The outcome in new data, such as "flare" or "Surv(weeks, stopped)", if the fit's formula
        does not name it.
    event : label, optional
        The class whose probability an LDA or a forest gives; by default, R's second. For a Cox
        model whose status was 1 or 2, give 2.
    at : float, optional
        A Cox model's horizon, as in ``fit``.

    Returns
    -------
    FittedModel or ClassModel
        As ``load`` returns them: with no patients' rows.
    """
    if not isinstance(path, str | os.PathLike) or not Path(path).expanduser().is_file():
        raise ModelFileError(f"There is no file {path}. Give one that R's saveRDS or save wrote.")
    for option, value in {"name": name, "outcome": outcome}.items():
        if not isinstance(value, str | None):
            raise DataError(f"{option} must be text, not {value!r}.")
    if not isinstance(at, Real | None):
        raise DataError(f"at must be one time, not {at!r}.")
    failure, table = f"Cannot open {path}", None if data is None else named_table(data)
    file = str(Path(path).expanduser().resolve())
    saved = in_r(_SOURCES, "saved_fit", failure, path=file, name=name, data=table)
    require_packages(saved.get("needs", ()))
    try:
        model, ours, theirs = _rebuilt(saved, outcome, event, at)
    except ValueError as error:  # Ours, or a reader's complaint of numbers that do not fit.
        raise ModelFileError(f"{failure}: {str(error).rstrip('.')}.") from error
    if not np.allclose(ours, theirs, rtol=_TOLERANCE, atol=_TOLERANCE):
        raise ModelFileError(
            f"{failure}: pyrheum's predictions would differ from R's, by up to "
            f"{np.abs(ours - theirs).max():.2g}. Compute its transformed terms as columns, and "
            "fit again."
        )
    return replace(model, codebook=model.codebook | codebook_of(table))


def _rebuilt(saved: dict[str, Any], outcome: Any, event: Any, at: Any) -> tuple[Any, ...]:
    # Imported late, so that classes open without loading scikit-learn.
    if saved["kind"][0] != "poLCA":
        from pyrheum.exchange.saved_predictors import predictor_from

        return predictor_from(saved, outcome, event, at)
    from pyrheum.exchange.saved_classes import classes_from

    if (outcome, event, at) != (None, None, None):
        raise DataError("it holds classes, which take no outcome=, event= or at=")
    return classes_from(saved)
