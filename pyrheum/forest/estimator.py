"""The random forest as a scikit-learn classifier."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrheum.core.arguments import whole_number
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.core.estimators import Classifier
from pyrheum.core.random import Seed, generator
from pyrheum.data.missing_codes import check_table
from pyrheum.forest.combining import grow_in_blocks
from pyrheum.forest.growing import GrownForest, grow
from pyrheum.forest.hyperparameters import MOST_ROWS, MOST_TREES, cutoffs, refuse_lists, rules_for
from pyrheum.forest.inputs import ForestColumns, outcome_codes
from pyrheum.forest.layout import Indices, Trees
from pyrheum.forest.out_of_bag import UNLABELLED
from pyrheum.forest.perturbation import grid_shares, permuted_shares
from pyrheum.forest.sorting import presorted
from pyrheum.forest.voting import count_votes

_MOST_SHARES = 2**28  # 2 GB.


class RandomForest(Classifier):
    """Breiman's random forest classifier, equal to R's ``randomForest`` 4.7 for the same seed.

    ``RandomForest(random_state=20).fit(X, y)`` grows the trees of ``set.seed(20);
    randomForest(X, factor(y))``. Categorical columns of a DataFrame are factors.

    Parameters
    ----------
    ntree : int
        The number of trees.
    mtry : int, optional
        Predictors tried at each split; by default the square root of their number, rounded down.
    replace : bool
        Whether each tree's rows are drawn with replacement.
    sampsize : int, or a list or dict with one for each class, optional
        Rows drawn for each tree; by default as many as there are, or 63.2% without replacement.
    nodesize : int
        A node with this many distinct rows, or fewer, is not split.
    maxnodes : int, optional
        The most leaves in a tree.
    max_depth : int, optional
        The most splits between a root and a leaf. R has no such option.
    classwt : list or dict, optional
        The classes' priors, which need not add up to 1.
    cutoff : list or dict, optional
        The predicted class has the largest ratio of vote share to cutoff; equal by default.
    importance : bool
        Whether to measure the mean decrease in accuracy. As in R, this changes the forest.
    block_size : int, optional
        Grow the trees in blocks of this many, each from its own seed, so that several cores can
        share them; 25 suits most tables. The forest is then R's ``combine`` of the blocks.
    n_jobs : int, optional
        Cores for growing blocks and for predicting; by default all, where that gains. No result
        depends on it.
    random_state : int or RRandom, optional
        As in ``set.seed``; 1 if unset.

    Attributes
    ----------
    classes_ : ndarray
        Sorted. As in R, the trees depend on the order of the outcome's levels.
    importance_ : DataFrame
        By predictor, ``mean_decrease_gini`` and, with ``importance=True``,
        ``mean_decrease_accuracy`` over its standard error, as R's ``importance()`` gives them.
    accuracy_decrease_, accuracy_decrease_se_ : DataFrame
        With ``importance=True``: unscaled, for each class and, last, for ``"overall"``.
    oob_votes_ : ndarray
        Out-of-bag vote shares, row by class; NaN for a row that was in every bag.
    oob_prediction_ : Categorical
        Out-of-bag labels.
    oob_error_ : float
        The share of those labels that are wrong.
    oob_error_by_tree_ : ndarray
        The same after each tree; with ``block_size``, NaN except at the end of a block.
    oob_confusion_ : DataFrame
        Counts of observed by predicted class.

    References
    ----------
    Breiman L. Random forests. Machine Learning 2001;45:5-32.

    Liaw A, Wiener M. Classification and regression by randomForest. R News 2002;2(3):18-22.

    Examples
    --------
    >>> X = pd.DataFrame({"crp": [1, 2, 3, 4, 30, 40, 50, 60]})
    >>> forest = rh.RandomForest(random_state=20).fit(X, ["no"] * 4 + ["yes"] * 4)
    >>> forest.predict(pd.DataFrame({"crp": [2, 45]})).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        *,
        ntree: int = 500,
        mtry: int | None = None,
        replace: bool = True,
        sampsize: Any = None,
        nodesize: int = 1,
        maxnodes: int | None = None,
        max_depth: int | None = None,
        classwt: Any = None,
        cutoff: Any = None,
        importance: bool = False,
        block_size: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed | None = None,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.sampsize = sampsize
        self.nodesize = nodesize
        self.maxnodes = maxnodes
        self.max_depth = max_depth
        self.classwt = classwt
        self.cutoff = cutoff
        self.importance = importance
        self.block_size = block_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the forest on an array or a DataFrame."""
        if isinstance(X, pd.DataFrame):
            numbers = X.select_dtypes("number")
            check_table(X, list(numbers), numbers.to_numpy(float, na_value=np.nan))
        self.fit_rows(X, y, sort=True)
        self.checks_codes_ = True  # In new data too. A model from rh.fit checks its own table.
        return self

    def fit_rows(self, X: Any, y: Any, *, sort: bool) -> Self:
        """Fit rows that were searched for codes for missing, as those of a fold have been.

        R's draws follow a factor's levels, but scikit-learn's scorers need ``classes_`` sorted.

        :meta private:
        """
        ntree = whole_number("ntree", self.ntree, most=MOST_TREES)
        random = generator(1 if self.random_state is None else self.random_state)
        predictors = ForestColumns.of(X)
        n_levels, x = predictors.n_levels(), predictors.matrix(X)
        if len(x) > MOST_ROWS:
            raise DataError(f"X has {len(x):,} rows, and a forest takes at most {MOST_ROWS:,}.")
        classes, codes = outcome_codes(y, X, len(x))
        order = pd.factorize(classes, sort=sort)[0].argsort()
        resorted = bool(np.any(np.diff(order) < 0))
        if resorted:
            refuse_lists(vars(self), classes.tolist())
        rules = rules_for(vars(self), codes, classes.tolist(), x.shape[1])
        if (x == x[0]).all():
            raise FitError(
                f"Every predictor is constant ({quoted(predictors.names)}), so no tree can be "
                "grown. Add one that varies."
            )
        data = presorted(x, codes, n_levels)
        if self.block_size is None:
            grown = grow(data, rules, ntree, random.state)
        else:
            size = whole_number("block_size", self.block_size)
            grown = grow_in_blocks(data, rules, ntree, size, random, self.n_jobs)
        if resorted:
            grown, classes, codes = grown.reordered(order), classes[order], order.argsort()[codes]
        self.restore(predictors, classes, grown.trees, grown.gini, grown.accuracy, grown.errors)
        self._keep_out_of_bag(grown, codes)
        return self

    def restore(
        self,
        predictors: ForestColumns,
        classes: NDArray[Any],
        trees: Trees,
        gini: Floats,
        accuracy: Floats | None,
        errors: Floats,
    ) -> None:
        """Take on all that a model file holds, which is none of the out-of-bag rows.

        :meta private:
        """
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)
        self.predictors_, self.classes_, self.trees_ = predictors, classes, trees
        self.n_features_in_ = len(predictors.names)
        if all(isinstance(name, str) for name in predictors.names):
            self.feature_names_in_ = np.array(predictors.names, dtype=object)
        self.oob_error_by_tree_, self.oob_error_ = errors, float(errors[-1])
        self.feature_importances_ = gini / (gini.sum() or 1.0)
        terms = pd.Index(predictors.names, name="term", tupleize_cols=False)
        self.importance_ = pd.DataFrame({"mean_decrease_gini": gini}, terms)
        if accuracy is not None:
            raw, std_error = accuracy
            self.accuracy_decrease_ = pd.DataFrame(raw, terms, [*classes.tolist(), "overall"])
            self.accuracy_decrease_se_ = pd.DataFrame(std_error, *self.accuracy_decrease_.axes)
            scale = np.where(std_error[:, -1] < np.finfo(float).eps, 1.0, std_error[:, -1])
            self.importance_["mean_decrease_accuracy"] = raw[:, -1] / scale

    def _keep_out_of_bag(self, grown: GrownForest, observed: Indices) -> None:
        classes, labelled = pd.Index(self.classes_), grown.labels != UNLABELLED
        with np.errstate(invalid="ignore"):
            self.oob_votes_ = grown.votes / grown.votes.sum(axis=1, keepdims=True)
        self.oob_prediction_ = pd.Categorical.from_codes(grown.labels, classes)
        counts = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(counts, (observed[labelled], grown.labels[labelled]), 1)
        axes = classes.rename("observed"), classes.rename("predicted")
        self.oob_confusion_ = pd.DataFrame(counts, *axes)

    def predict_proba(self, X: Any) -> Floats:
        """Return the share of trees that vote for each class: row by class."""
        x = self._matrix(X)
        return count_votes(self.trees_, x, 0, self._n_trees, self.n_jobs) / self._n_trees

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the most votes for its cutoff.

        An exact tie goes to the first class. R draws lots, so that its label for a patient depends
        on who else is being predicted.
        """
        ratios = self.predict_proba(X) / cutoffs(self.cutoff, self.classes_.tolist())
        return self.classes_[ratios.argmax(axis=1)]

    def staged_proba(self, X: Any, ntrees: Iterable[int]) -> Floats:
        """Return the vote shares of the first n trees, for each n: size by row by class.

        Each equals ``predict_proba`` of a forest fitted with ``ntree=n`` and the same seed.
        """
        x = self._matrix(X)
        sizes = np.array([whole_number("Each of ntrees", n, most=self._n_trees) for n in ntrees])
        shares = np.empty((len(sizes), len(x), len(self.classes_)))
        votes, counted = np.zeros(shares.shape[1:]), 0
        for size in np.unique(sizes):
            votes += count_votes(self.trees_, x, counted, size, self.n_jobs)
            shares[sizes == size], counted = votes / size, size
        return shares

    def partial_dependence(self, X: Any, column: Hashable, grid: Iterable[Any]) -> Floats:
        """Return the mean vote shares with ``column`` set to each grid value: value by class.

        ``column`` is a name or a position, and a factor's grid holds its labels.
        """
        x = self._matrix(X)
        (position,) = self.predictors_.positions([column])
        points = self.predictors_.numbers(position, pd.Series(list(grid), dtype=object))
        if np.isnan(points).any():
            raise DataError(f"The grid for {column!r} has a missing value. Remove it.")
        return grid_shares(self.trees_, x, position, points.copy())

    def permuted_proba(
        self, X: Any, permutations: Any, *, columns: Iterable[Hashable] | None = None
    ) -> Floats:
        """Return vote shares with one column permuted at a time: column by repeat by row by class.

        In repeat ``r``, row ``i`` takes the column's value from row ``permutations[r, i]``. The
        answer may take up to 2 GB; for more, ask for some ``columns`` at a time.
        """
        x, permutations = self._matrix(X), np.asarray(permutations)
        well_formed = permutations.shape[1:] == (len(x),) and permutations.dtype.kind in "iu"
        if not well_formed or not np.isin(permutations, range(len(x))).all():
            raise DataError(
                f"permutations must be whole numbers from 0 to {len(x) - 1:,}, with one row for "
                f"each repeat and {len(x):,} columns."
            )
        positions = self.predictors_.positions(
            self.predictors_.names if columns is None else columns
        )
        shape = len(positions), *permutations.shape, len(self.classes_)
        if len(set(positions)) < len(positions) or 0 in shape:
            raise DataError("Give at least one repeat and one column, and name each column once.")
        if np.prod(shape, dtype=float) > _MOST_SHARES:
            raise DataError(
                f"The vote shares, of shape {shape}, would take over 2 GB. Ask for fewer at a "
                "time with columns=."
            )
        return permuted_shares(self.trees_, x, permutations, positions)

    @property
    def _n_trees(self) -> int:
        return len(self.trees_.starts) - 1

    def _matrix(self, X: Any) -> Floats:
        self._require_fitted()
        columns = self.predictors_
        x = columns.matrix(X)
        if hasattr(self, "checks_codes_") and columns.named and isinstance(X, pd.DataFrame):
            numeric = [j for j in range(x.shape[1]) if j not in columns.factors]
            check_table(X, [columns.names[j] for j in numeric], x[:, numeric])
        return x
