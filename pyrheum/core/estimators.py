"""scikit-learn's interface for estimators, without scikit-learn.

Importing its base classes takes longer than importing pandas and fitting a model together.
"""

from functools import cache
from inspect import Parameter, signature
from typing import Any, Self

from pyrheum.core.errors import DataError, quoted


class Estimator:
    """Keeps each argument of ``__init__`` in an attribute of the same name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change some options, and return the estimator."""
        known = self._defaults()
        if unknown := [name for name in params if name not in known]:
            raise DataError(
                f"{type(self).__name__} has no option {quoted(unknown)}; its options are "
                f"{quoted(known, 50)}."
            )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        named = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
        options = sorted(signature(cls).parameters.items())
        return {name: option.default for name, option in options if option.kind in named}

    def __repr__(self) -> str:
        usual = {name: repr(value) for name, value in self._defaults().items()}
        given = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{name}={text}" for name, text in given.items() if text != usual.get(name)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))


class Classifier(Estimator):
    """An estimator with ``predict`` and, once fitted, ``classes_``."""

    def predict(self, X: Any) -> Any:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose class is predicted rightly."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def get_metadata_routing(self) -> Any:
        """Tell a pipeline that ``score`` may be passed weights.

        :meta private:
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def _require_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            from pyrheum.core.unfitted import UnfittedError

            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
