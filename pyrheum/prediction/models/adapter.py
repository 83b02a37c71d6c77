"""What the rest of the package asks of any estimator."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from pyrheum.core.arguments import whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError, ModelFileError, PyrheumError
from pyrheum.core.r_syntax import RProgram
from pyrheum.core.random import RRandom, Seed, generator
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.plain_trees import PlainForest
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.models.registry import MODELS
from pyrheum.prediction.models.rubin import Pooling
from pyrheum.prediction.outcomes.binary import Binary
from pyrheum.prediction.outcomes.outcome import Coded, Outcome
from pyrheum.regression.regression_fit import AssumptionTests


class TrainingSet(NamedTuple):
    """Rows as an estimator takes them."""

    x: Any
    terms: list[str]
    y: Coded
    intercept: bool = True  # Whether the formula has one.
    narrowed: bool = False  # Whether some of the user's predictors may have been dropped.
    weights: Floats | None = None
    offset: Floats | None = None
    strata: Rows | None = None
    patients: Rows | None = None  # A model's own folds must keep each one's rows together.


class Coefficients(NamedTuple):
    """Those of a model whose linear predictor is ``x @ slopes``, plus any offset."""

    intercepts: Floats  # One, or an ordinal model's thresholds, or none.
    slopes: Floats  # 0 where aliased.
    # Of the intercepts and slopes, if tests hold: NaN where aliased, and an infinite variance
    # where there is no finite estimate.
    covariance: Floats | None = None
    df: float = np.inf


class Assumption(NamedTuple):
    """The tests of what a model takes to be constant, and each slope at each time or cut."""

    name: str
    test: str
    tests: AssumptionTests
    places: np.ndarray
    effects: Floats


class RValue(NamedTuple):
    """Values of ours, to be compared with those that R returns under ``key``."""

    key: str
    name: str
    values: Any
    relative: bool = False  # For values with units: above 1, the tolerance grows with them.
    labels: Any = None  # With these, each value has a row in the table.


class RJob(NamedTuple):
    """How R repeats a fit, by ``rerun_<routine>`` and ``refit_<routine>`` in r_bridge/R."""

    routine: str
    settings: dict[str, Any]  # The options, which both take.
    arguments: dict[str, Any]  # What else the first takes, besides the predictors.
    values: list[RValue]
    notes: Sequence[str] = ()


class Adapter(ABC):
    """An estimator for one outcome. Only ``fit`` and ``predict`` have no default."""

    predicts: ClassVar[type[Outcome] | None] = Binary  # None for a model of several kinds.

    # For the model that a user names.
    options: ClassVar[dict[str, Any]] = {}
    grid: ClassVar[dict[str, list[Any]]] = {}  # A tie goes to the first.
    scaled = False  # Whether its inputs are standardised.
    extra: str | None = None  # The optional dependency that has its library.
    stacks = False  # Whether its inputs are the other models' predictions.
    # Which of "weights", "offset", "strata" and "1", a formula without predictors, it takes. A
    # formula's offset and strata reach ``predict`` and ``path`` under those names.
    allows: ClassVar[tuple[str, ...]] = ()

    label = ""
    ratio: str | None = None  # The name of a slope's exponential, such as "odds_ratio".
    assumes = False  # Whether it has an ``assumption`` to test.
    caption = "Terms"
    # The design as an "array" or a "table", or the "variables" with factors whole.
    takes = "array"
    # The option whose values ``path`` can answer together, more cheaply than one fit each.
    along: str | None = None
    interpreted = True  # Whether it holds the interpreter's lock, so that threads gain nothing.
    slow = False  # Whether even a small table repays starting threads.
    votes = False  # Whether it predicts by vote, which is no risk, so only its ranks are tuned.
    memorises_rows = False  # Whether it can give back its training rows' outcomes.
    keeps_class_means = False  # Whether its file has each input's mean in each class.
    file_needs = "another library's code, which opening it would have to run"

    def __init__(self, estimator: Any, outcome: Outcome) -> None:
        self.estimator, self.outcome = estimator, outcome
        self.classes = outcome.labels  # In the estimator's order.

    @classmethod
    def configured(cls, estimator: Any, setting: Mapping[str, Any], seed: Seed) -> Any:
        """Return a fresh copy of an estimator with a setting, and with any unset seeds filled."""
        estimator = deepcopy(estimator).set_params(**deepcopy(dict(setting)))
        unset = [name for name, value in options_named(estimator, "random_state") if value is None]
        return estimator.set_params(**dict.fromkeys(unset, cls.random_state(seed)))

    @staticmethod
    def random_state(seed: Seed) -> Any:
        """Return the ``random_state`` that stands for a seed."""
        return numpy_seed(seed)

    @property
    def name(self) -> str | None:
        """The name under which it is registered, which is that of its file."""
        name = type(self).__module__.rpartition(".")[2]
        return name if name in MODELS else None

    # Fitting and predicting

    @abstractmethod
    def fit(self, training: TrainingSet) -> None:
        """Fit the estimator in place, without warning."""

    @abstractmethod
    def predict(self, x: Any) -> Floats:
        """Return the outcome's kind of prediction for each row."""

    @contextmanager
    def _failing_clearly(self, verb: str) -> Iterator[None]:
        """Turn a library's complaint into ours."""
        try:
            yield
        except PyrheumError:
            raise
        except (ValueError, TypeError) as error:
            raise FitError(f"{self.title} could not {verb}: {error}") from error

    @property
    def needs_recalibration(self) -> bool:
        """Whether ``predict`` gives only a score."""
        return False

    @property
    def cutoff(self) -> float | None:
        """The risk from which the estimator predicts the event."""
        return None

    def refuse_saturated(self) -> None:  # noqa: B027
        """Refuse a final fit that would match any outcome."""

    # Short cuts, which give what fitting or predicting afresh would. None says that there is none.

    def path(self, values: Sequence[Any], training: TrainingSet, new: Any, **given: Any) -> Floats:
        """Fit and predict for each value of the option ``along``: value by row."""
        answers = []
        for value in values:
            self.estimator.set_params(**{str(self.along): value})
            self.fit(training)
            answers.append(self.predict(new, **given))
        return np.array(answers)

    def permuted(self, x: Any, inputs: list[int], orders: Rows) -> Iterator[Floats] | None:
        """Predict with each of some inputs in turn put in each of some orders: order by row."""
        return None

    def averaged(self, x: Any, position: int, values: Sequence[Any]) -> Floats | None:
        """Return the mean prediction with one input set to each value."""
        return None

    def trees(self, x: Any) -> tuple[PlainForest, Floats] | None:
        """Return trees whose mean is the prediction, and the inputs as those see them."""
        return None

    # Regression models, which have an equation

    def coefficients(self) -> Coefficients | None:
        """Return the coefficients, if it has any. If so, it needs the next three methods."""
        return None

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        """Return what ``predict`` does, from a linear predictor that has no intercept."""
        raise NotImplementedError

    def with_slopes(self, slopes: Floats, training: TrainingSet) -> Self:
        """Return a model that has these slopes, no tests, and its baseline estimated afresh."""
        raise NotImplementedError

    def r_prediction(self) -> list[str]:
        """Return the lines of R that turn that predictor, ``lp``, and ``stratum`` into a result."""
        raise NotImplementedError

    def rescaled(self, intercept: float, slope: float) -> Self | None:
        """Return the model whose coefficients give a straight line of these log odds."""
        return None

    # Inference

    @property
    def has_tests(self) -> bool:
        """Whether its standard errors are valid. If so, it needs ``cluster`` and ``pool``."""
        return False

    def cluster(self, training: TrainingSet, patients: Rows) -> None:
        """Make the standard errors allow for a patient's rows being alike."""
        raise NotImplementedError

    def pool(self, fits: list[Self], n_clusters: int | None) -> Pooling:
        """Take on the pooled estimates of the fits to several imputations."""
        raise NotImplementedError

    def regression(self, purpose: str) -> Any:
        """Return the estimator, if it has ``tidy(X, y, interval=)`` and ``to_statsmodels``."""
        raise DataError(f"{purpose} needs a logistic model, and this is: {self.title}.")

    def assumption(self, training: TrainingSet, terms: Sequence[Sequence[int]]) -> Assumption:
        """Test proportional hazards or odds, for each term's columns."""
        raise DataError(f"assumptions() needs a Cox or ordinal model, and this is: {self.title}.")

    def converted(self, library: str, training: TrainingSet, **options: Any) -> Any:
        """Return the fit as the result of "statsmodels" or "lifelines"."""
        raise DataError(f"{self.title} has no counterpart in {library}.")

    # Reporting

    @property
    def title(self) -> str:
        """The model's name in a headline."""
        return self.label or type(self.estimator).__name__

    def tidy(self, terms: list[str]) -> pd.DataFrame:
        """Return a row per term, with whatever the estimator says of it."""
        table = pd.DataFrame({"term": terms})
        for column, attribute in [("estimate", "coef_"), ("importance", "feature_importances_")]:
            if np.size(found := getattr(self.estimator, attribute, ())) == len(terms):
                table[column] = np.ravel(found)
        return table

    def glance(self, independent: bool) -> dict[str, Any]:
        """Sum up the fit. Rows are not ``independent`` if they repeat or chose the predictors."""
        return {}

    def cautions(self) -> list[str]:
        """Return what went wrong in the fit."""
        return []

    def notes(self, grouped: bool) -> list[str]:
        """Return what else a reader should know."""
        return []

    # R, and model files

    @property
    def r_obstacle(self) -> str | None:
        """What keeps R from repeating the fit. If nothing does, it needs ``r_job``."""
        return f"a model of the kind {type(self.estimator).__name__}"

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        """Say how R repeats the fit."""
        raise NotImplementedError

    def r_outcome(self, y: Coded) -> dict[str, Any]:
        """Return the outcome as the R functions take it."""
        raise NotImplementedError

    def r_lines(self, inputs: RInputs) -> list[str]:
        """Return the lines of ``to_r`` whose last value is the prediction."""
        if (found := self.coefficients()) is None:
            raise self.not_in_r()
        return [f"lp <- {inputs.checked(found.slopes)}", *self.r_prediction()]

    def not_in_r(self) -> DataError:
        """Return the refusal of a model that has no ``r_lines``."""
        return DataError(
            f"{self.title} cannot be written in R. to_r takes regressions, LDA, pyrheum's forest, "
            "stacks of those, and classes."
        )

    def r_disclosures(self) -> list[str]:
        """Return those of the ``disclosures`` that hold for ``r_lines``."""
        return self.disclosures(self.estimator)

    @classmethod
    def r_alone(cls, estimator: Any) -> RProgram:
        """Write a bare estimator, to give the columns of its ``predict_proba``."""
        raise DataError(f"A bare {type(estimator).__name__} cannot be written in R. Use rh.fit.")

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        """Return a fitted estimator as plain data, laid out as in docs/model-files.md."""
        raise ModelFileError(
            f"A {type(estimator).__name__} cannot be saved: its file would need {cls.file_needs}. "
            "Model files hold pyrheum's own models, and stacks of them; pickle any other."
        )

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        """Rebuild an estimator. Any flaw, in an option too, must raise here."""
        raise ValueError("its kind of estimator is never saved")

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        """Return the reasons, as far as the estimator shows, why its file gives patients away."""
        reason = "Such a model can give back the outcome of each patient that it was trained on."
        return [reason] if cls.memorises_rows else []

    def suits_outcome(self) -> bool:
        """Say whether an estimator from a file was fitted to this outcome."""
        return True


def without_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Keep only the terms of a table of coefficients, their estimates and any ratios."""
    return table.filter(regex="^term$|^estimate$|_ratio$")


def numpy_seed(seed: Seed) -> int:
    """Return a seed that NumPy's generators take."""
    if isinstance(seed, RRandom):
        return int(generator(seed).sample(2**31 - 1, 1, replace=True)[0])
    return seed % 2**32


def options_named(estimator: Any, option: str) -> list[tuple[str, Any]]:
    """Find an option at any depth of a scikit-learn pipeline."""
    found = estimator.get_params().items()
    return [(name, value) for name, value in found if name.rpartition("__")[2] == option]


def largest(name: str, sizes: Sequence[Any]) -> int:
    """Return the largest of a grid's sizes, having checked them all."""
    return max(whole_number(name, size) for size in sizes)
