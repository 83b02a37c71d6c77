"""The models that a user asks for, with their grids, and the checks of users' own estimators."""

from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.estimators import Classifier
from pyrheum.core.extras import import_extra
from pyrheum.core.random import Seed
from pyrheum.prediction.models.adapter import Adapter, options_named
from pyrheum.prediction.models.registry import MODELS, adapter_named, name_of
from pyrheum.prediction.outcomes.outcome import Outcome

_USUAL_MEMBERS = ["logistic", "knn", "naive_bayes", "forest"]
_MOST_SETTINGS = 10_000


@dataclass(frozen=True, eq=False)
class Specification:
    """An unfitted estimator and the settings to try. A stack names its ``members``."""

    adapter: type[Adapter]
    estimator: Any
    settings: list[dict[str, Any]]
    scaled: bool
    members: tuple[str, ...]
    shown: bool  # False for a member that the user did not list.

    def new(self, setting: Mapping[str, Any], outcome: Outcome, seed: Seed) -> Adapter:
        """Return an unfitted model with one of the settings."""
        return self.adapter(self.adapter.configured(self.estimator, setting, seed), outcome)


def read_models(given: Any, grids: Any, *, tuned: bool, grouped: bool) -> dict[str, Specification]:
    """Return, by name, the models for a name, a classifier, or a list or dict of them."""
    listed = _by_name(given)
    others = {name: model for name, model in listed.items() if not _adapter(model).stacks}
    if len(listed) > len(others) == 1:
        raise DataError("A stack needs at least two other models. List more, or leave it out.")
    members = others or {name: name for name in _USUAL_MEMBERS}
    if grids is not None and not tuned:
        raise DataError("grids= does nothing without tune=. Add tune=rh.kfold(5), for example.")
    if grids is not None and not isinstance(grids, Mapping):
        raise DataError('grids must be a dict by model, such as {"knn": {"n_neighbors": [3, 5]}}.')
    everyone, grids = members | listed, grids or {}
    if unknown := [name for name in grids if name not in everyone]:
        raise DataError(f"grids names {quoted(unknown)}, but the models are {quoted(everyone)}.")

    models = {}
    for name, model in everyone.items():
        adapter, named = _adapter(model), isinstance(model, str)
        estimator = _made(model, adapter) if named else _adopted(model, name, grouped)
        grid = grids.get(name, adapter.grid if named and tuned else {})
        models[name] = Specification(
            adapter=adapter,
            estimator=estimator,
            settings=_settings(name, grid, estimator),
            scaled=named and adapter.scaled,
            members=tuple(members) if adapter.stacks else (),
            shown=name in listed,
        )
    return models


def _by_name(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = [(str(name), model) for name, model in given.items()]
    else:
        models = given if isinstance(given, list | tuple) else [given]
        pairs = [(each if isinstance(each, str) else type(each).__name__, each) for each in models]
    if not pairs:
        raise DataError('Give at least one model, such as "logistic".')
    if twice := [name for name, n in Counter(name for name, _ in pairs).items() if n > 1]:
        raise DataError(f"Two models are called {quoted(twice)}. Name them in a dict.")
    return dict(pairs)


def _adapter(model: Any) -> type[Adapter]:
    if isinstance(model, str):
        one_of("model", model, MODELS)
    name = model if isinstance(model, str) else name_of(model)
    adapter: type[Adapter] = adapter_named(name or ("regressor" if _regresses(model) else None))
    return adapter


def _regresses(model: Any) -> bool:
    return _kind_of(model) == "regressor"


def _kind_of(model: Any) -> str | None:
    if isinstance(model, Classifier):
        return "classifier"
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__"):
        return None
    from sklearn.utils import get_tags

    kind: str | None = get_tags(model).estimator_type
    return kind


def outcome_kind(models: Mapping[str, Specification]) -> type[Outcome] | None:
    """Return the kind of outcome that the models predict, unless they all take several."""
    kinds = {kind: name for name, each in models.items() if (kind := each.adapter.predicts)}
    if len(kinds) > 1:
        listed = ", ".join(f"{name!r} ({kind.kind})" for kind, name in kinds.items())
        raise DataError(f"The models need different outcomes: {listed}. Validate each apart.")
    return next(iter(kinds), None)


def _made(name: str, adapter: type[Adapter]) -> Any:
    module, _, kind = MODELS[name].rpartition(".")
    if adapter.extra:
        import_extra(module, extra=adapter.extra, purpose=f"The model {name!r}")
    return getattr(import_module(module), kind)(**adapter.options)


def unfitted(name: str) -> Any:
    """Return the estimator that a name stands for."""
    return _made(name, adapter_named(name))


def _adopted(model: Any, name: str, grouped: bool) -> Any:
    """Copy a user's classifier, without any folds of its own that would split a patient."""
    if isinstance(model, type):
        raise DataError(f"model must be an instance: write {model.__name__}(), with the brackets.")
    if _kind_of(model) not in ("classifier", "regressor"):
        raise DataError(
            f"model must be a name ({', '.join(MODELS)}) or a scikit-learn classifier or "
            f"regressor, not a {type(model).__name__}."
        )
    if isinstance(model, Classifier) and name_of(model):  # Ours need no more checks.
        return type(model)(**deepcopy(model.get_params()))

    from sklearn.base import clone
    from sklearn.frozen import FrozenEstimator

    if any(isinstance(part, FrozenEstimator) for part in [model, *model.get_params().values()]):
        raise DataError(
            f"{name} has a FrozenEstimator, which may have seen the test rows. Pass it unfitted, "
            "so that it learns in each training fold, or add its output to the table as a column."
        )
    estimator = clone(model)
    if asked := [
        option for option, value in options_named(estimator, "probability") if value is True
    ]:
        from sklearn.svm import SVC

        estimator.set_params(**dict.fromkeys(asked, SVC().probability))  # Our Platt replaces it.
    if grouped:
        found = options_named(estimator, "early_stopping")
        estimator.set_params(**{option: False for option, value in found if value == "auto"})
    scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not _regresses(estimator) and not scores:
        raise DataError(f"{name} gives only labels. It needs predict_proba or decision_function.")
    if grouped and (hidden := _own_folds(estimator)):
        raise DataError(
            f"{name} holds rows out by itself ({quoted(hidden)}), which would put a patient on "
            'both sides. Use tune= with grids=, recalibrate= or "stack", which follow groups.'
        )
    return estimator


def _own_folds(estimator: Any) -> list[str]:
    options = estimator.get_params()
    found = [name for name, _ in options_named(estimator, "cv")]
    for name, _ in options_named(estimator, "validation_fraction"):
        switch, patience = (
            name.replace("validation_fraction", each)
            for each in ("early_stopping", "n_iter_no_change")
        )
        stopping = switch if switch in options else patience
        if options.get(stopping):
            found.append(stopping)
    return found


def _settings(name: str, grid: Any, estimator: Any) -> list[dict[str, Any]]:
    """Return every combination in a grid, the last option varying fastest."""
    if not isinstance(grid, Mapping):
        raise DataError(f"The grid of {name!r} must be a dict of lists, not {grid!r}.")
    known = estimator.get_params() if grid else {}
    for option, values in grid.items():
        if option not in known:
            raise DataError(
                f"The grid of {name!r} has {option!r}, but its options are {quoted(known, 50)}."
            )
        if not pd.api.types.is_list_like(values, allow_sets=False) or not len(values):
            raise DataError(f"The grid of {name!r} must list the values of {option!r} to try.")
    if (size := prod(map(len, grid.values()))) > _MOST_SETTINGS:
        raise DataError(f"The grid of {name!r} has {size:,} settings; the limit is 10,000.")
    plain = ([v.item() if isinstance(v, np.generic) else v for v in each] for each in grid.values())
    return [dict(zip(grid, setting, strict=True)) for setting in product(*plain)]
