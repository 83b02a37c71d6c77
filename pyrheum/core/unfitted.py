"""The one error that needs scikit-learn, apart so that it is imported only to be raised."""

from sklearn.exceptions import NotFittedError

from pyrheum.core.errors import DataError


class UnfittedError(DataError, NotFittedError):
    """An estimator was used before it was fitted."""
