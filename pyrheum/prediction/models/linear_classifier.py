"""What the logistic and discriminant estimators share: checked input, and linear scores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg.blas import ddot
from scipy.special import expit, softmax

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, quoted, warn
from pyrheum.core.estimators import Classifier
from pyrheum.prediction.models.small_cells import thin_columns
from pyrheum.regression.regression_fit import Codes


class LinearClassifier(Classifier, ABC):
    """A classifier whose log odds are ``X @ coef_.T + intercept_``."""

    coef_: Floats
    intercept_: Floats
    thin_: Mask  # The columns that rest on one or two rows. rh.fit judges that from its own table.

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a table of numbers and each row's class."""
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and not X.index.equals(y.index):
            raise DataError("X and y have different indexes. Take both from the same table.")
        X, y = self._checked(X, y=y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise DataError(f"y has only one class, {quoted(classes.tolist())}. It needs two.")
        self.fit_arrays(X, codes, classes)
        self.thin_ = thin_columns(X)
        for caution in self.cautions():
            warn(caution)
        return self

    def fit_arrays(
        self,
        x: Floats,
        codes: Codes,
        classes: np.ndarray,
        names: Sequence[str] | None = None,
        **given: Any,
    ) -> Self:
        """Fit to checked arrays without warning, for resampling. ``codes`` index ``classes``.

        ``given`` is for a model that takes ``weights`` and an ``offset``.
        """
        self.classes_, self.n_features_in_ = classes, x.shape[1]
        self.thin_ = np.zeros(x.shape[1], dtype=bool)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        # Squares of larger numbers overflow.
        flat = x.ravel(order="K")
        if flat.size and not ddot(flat, flat) < 1e300:
            sizes = np.abs(x).max(axis=0)
            huge = self.named(sizes == sizes.max())
            raise DataError(f"The column {huge} has values beyond 1e140. Rescale it.")
        self._fit(x, codes, **given)
        return self

    @abstractmethod
    def _fit(self, x: Floats, codes: Codes) -> None: ...

    @abstractmethod
    def cautions(self) -> list[str]:
        """Return what went wrong in the fit; ``fit`` gives each as a warning."""

    def decision_function(self, X: Any) -> Floats:
        """Return the log odds of the second class; with more classes, a score for each."""
        scores = self._new(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each class in ``classes_``."""
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else softmax(scores, 1)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _terms(self) -> list[str]:
        self._require_fitted()
        default = (f"x{j}" for j in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", default))

    def named(self, marked: Mask) -> str:
        """List the marked predictors for a message."""
        return quoted(np.array(self._terms(), dtype=object)[marked])

    def _new(self, X: Any) -> Floats:
        self._require_fitted()
        return self._checked(X, reset=False)

    def _checked(self, X: Any, **options: Any) -> Any:
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import validate_data

        if isinstance(X, pd.DataFrame):
            text = [name for name, dtype in X.dtypes.items() if dtype.kind not in "iufb"]
            if text:
                raise DataError(f"X must hold numbers, but {quoted(text)} does not. Use rh.fit.")
        try:
            checked = validate_data(self, X, dtype=np.float64, **options)
            if "y" in options:
                check_classification_targets(checked[1])
        except ValueError as error:
            if isinstance(X, pd.DataFrame):
                finite = np.isfinite(X.to_numpy(dtype=float, na_value=np.nan)).all(axis=0)
                if not finite.all():
                    raise DataError(
                        f"X has NaN or inf in {quoted(X.columns[~finite])}. "
                        "Correct them, or use rh.fit with missing=."
                    ) from error
            raise DataError(str(error)) from error
        return checked
