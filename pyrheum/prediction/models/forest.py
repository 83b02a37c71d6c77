"""Our random forest, which gets factors whole and answers what-if questions from its trees."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrheum.core.arguments import is_whole
from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import RProgram, r_name
from pyrheum.core.random import Seed
from pyrheum.forest.hyperparameters import by_class, cutoffs
from pyrheum.forest.r_object import r_forest
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models import stored_forest
from pyrheum.prediction.models.adapter import RJob, RValue, TrainingSet, largest
from pyrheum.prediction.models.classifier import ClassifierAdapter
from pyrheum.prediction.models.plain_trees import PlainForest, own_trees
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.outcomes.outcome import Coded

_SHARES_AT_ONCE = 2**23
_R_OPTIONS = ["ntree", "mtry", "replace", "sampsize", "nodesize", "maxnodes"]
_R_OPTIONS += ["classwt", "cutoff", "importance", "block_size"]


class ForestAdapter(ClassifierAdapter):
    caption = "Importance"
    grid: ClassVar = {"max_depth": [2, 4, None], "nodesize": [10, 1]}
    takes = "variables"
    along = "ntree"
    interpreted = False
    slow = True
    votes = True
    memorises_rows = True
    keeps_level_order = True

    @staticmethod
    def random_state(seed: Seed) -> Any:
        return seed

    def fit(self, training: TrainingSet) -> None:
        if training.narrowed and is_whole(self.estimator.mtry):
            self.estimator.mtry = min(self.estimator.mtry, len(training.terms))
        y = pd.Categorical.from_codes(self.codes(training.y), pd.Index(np.array(self.classes)))
        self.estimator.fit_rows(training.x, y, sort=False)

    @property
    def cutoff(self) -> float:
        shares = cutoffs(self.estimator.cutoff, self.estimator.classes_.tolist())
        return float(shares[self.event_code] / shares.sum())

    def path(self, values: Sequence[Any], training: TrainingSet, new: Any, **given: Any) -> Floats:
        self.estimator.ntree = largest("ntree", values)
        self.fit(training)
        return self.estimator.staged_proba(new, values)[:, :, self.event_code]

    def permuted(self, x: Any, inputs: list[int], orders: Rows) -> Iterator[Floats]:
        step = max(_SHARES_AT_ONCE // orders.size, 1)
        for first in range(0, len(inputs), step):
            some = x.columns[inputs[first : first + step]]
            yield from self.estimator.permuted_proba(x, orders, columns=some)[..., self.event_code]

    def averaged(self, x: Any, position: int, values: Sequence[Any]) -> Floats:
        return self.estimator.partial_dependence(x, x.columns[position], values)[:, self.event_code]

    def trees(self, x: Any) -> tuple[PlainForest, Floats]:
        trees = own_trees(self.estimator.trees_, self.event_code)
        return trees, self.estimator.predictors_.matrix(x)

    @property
    def title(self) -> str:
        return f"Random forest ({self.estimator.ntree:,.0f} trees)"

    def tidy(self, terms: list[str]) -> pd.DataFrame:
        table = self.estimator.importance_
        table = table.assign(gini_percent=100 * self.estimator.feature_importances_)
        return table.sort_values("mean_decrease_gini", ascending=False, kind="stable").reset_index()

    def glance(self, independent: bool) -> dict[str, Any]:
        out_of_bag = {"oob_error": self.estimator.oob_error_} if independent else {}
        return {"ntree": int(self.estimator.ntree), **out_of_bag}

    def notes(self, grouped: bool) -> list[str]:
        note = "Out-of-bag figures ignore groups and would flatter. Use rh.validate."
        return [note] if grouped else []

    @property
    def r_obstacle(self) -> str | None:
        return None if self.estimator.max_depth is None else "a forest with max_depth"

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        forest, options = self.estimator, {}
        for name in _R_OPTIONS:
            if pd.api.types.is_list_like(value := getattr(forest, name)):
                options[name] = np.array(by_class(name, value, forest.classes_.tolist()))
            elif value is not None:
                options[name] = value
        # A model file keeps no votes of single patients.
        votes = getattr(forest, "oob_votes_", np.empty((0, 2)))[:, self.event_code]
        gini = forest.importance_["mean_decrease_gini"]
        accuracy = forest.importance_.get("mean_decrease_accuracy", [])
        errors, step = forest.oob_error_by_tree_, "tree"
        if size := forest.block_size:
            errors, step = np.append(errors[size - 1 : -1 : size], errors[-1]), "block"
        values = [
            RValue("oob_error", "out-of-bag error", forest.oob_error_),
            RValue("oob_errors", f"the same after each {step}", errors),
            RValue("oob_votes", "out-of-bag votes", votes),
            RValue("gini", "mean decrease in Gini", gini),
            RValue("accuracy", "mean decrease in accuracy", accuracy),
        ]
        settings = {"options": options, "seed": forest.random_state}
        return RJob("forest", settings, self.r_outcome(y), values)

    def r_lines(self, inputs: RInputs) -> list[str]:
        inputs.objects[inputs.name] = r_forest(self.estimator, self.outcome.name, inputs.columns)
        return [*_votes(inputs.name), f"pyrheum_finite(newdata, votes[, {self.event_code + 1}])"]

    @classmethod
    def r_alone(cls, estimator: Any) -> RProgram:
        predictors, name = estimator.predictors_, RInputs.name
        names = [str(x) if predictors.named else f"x{x}" for x in predictors.names]
        return RProgram(
            lines=[*_votes(name), "votes"],
            numbers=[x for j, x in enumerate(names) if j not in predictors.factors],
            levels={names[j]: factor.levels for j, factor in predictors.factors.items()},
            objects={name: r_forest(estimator, "(class)", [*map(r_name, names)])},
            is_one_object=True,
        )

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        return [
            "A forest's splits lie between single patients' values, and its leaves give back their "
            "outcomes."
        ]

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        return stored_forest.encode(estimator)

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        return stored_forest.decode(stored)


def _votes(name: str) -> list[str]:
    return [
        'loadNamespace("randomForest")',
        "rows <- which(complete.cases(newdata))",
        f"classes <- {name}$classes",
        "votes <- matrix(NA_real_, nrow(newdata), length(classes), dimnames = list(NULL, classes))",
        "if (length(rows)) {",
        f'  votes[rows, ] <- predict({name}, newdata[rows, , drop = FALSE], type = "prob")',
        "}",
    ]


ADAPTER = ForestAdapter
