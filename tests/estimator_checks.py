from sklearn.utils import estimator_checks

from pyrheum.core.errors import ignoring_warnings


def parametrize_with_checks(estimators):
    """Ours have scikit-learn's interface without its base class, on which it remarks."""
    with ignoring_warnings(".*does not inherit from"):
        return estimator_checks.parametrize_with_checks(estimators)
