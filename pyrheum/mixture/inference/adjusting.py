"""The covariates and the treatment for which a comparison of classes is adjusted."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.arguments import column_name, names_in
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.data.coding import read_factor
from pyrheum.data.levels import level_name
from pyrheum.data.tables import require_columns
from pyrheum.formula.covariates import design_matrix
from pyrheum.formula.term_words import whole_term_words
from pyrheum.mixture.inference.membership import Membership

_MOST_ARMS, _MOST_TERMS = 10, 200


@dataclass(frozen=True)
class Adjusters:
    """Arrays have a row for each patient ``kept``. With no treatment, all are in one arm."""

    kept: Mask
    covariates: Floats  # Standardised.
    units: Floats  # Their SDs.
    names: list[str]
    terms: list[str]
    arm: Integers
    arms: list[Any]
    name_words: list[str]  # The names and terms, for a reader.
    term_words: list[str]

    @classmethod
    def read(
        cls,
        membership: Membership,
        table: pd.DataFrame,
        kept: Mask,
        adjust: Any,
        treatment: Hashable | None,
        outcomes: Collection[Hashable],
        codebook: Codebook,
    ) -> Self:
        """Keep, of the patients who have the outcome, those who have these too."""
        arms: list[Any] = [None]
        arm, taken = np.zeros(len(table), dtype=np.intp), [*outcomes]
        if treatment is not None:
            require_columns(table, [column_name(treatment, "treatment")])
            if treatment in outcomes:
                raise DataError(f"{treatment!r} cannot be both the outcome and the treatment.")
            factor = read_factor(table[treatment])
            kept, taken = kept & (factor.codes >= 0), [*taken, treatment]
        membership.refuse_items([*names_in(adjust), *taken])
        values, names, terms = np.empty((kept.sum(), 0)), [], []
        words: tuple[list[str], list[str]] = [], []
        if names_in(adjust):
            exclude = [*taken, *membership.formed_by]
            matrix = design_matrix(adjust, table, rows=kept, exclude=exclude, level_format="{}[{}]")
            kept, values, names, terms = matrix.used, matrix.values, matrix.names, [*matrix.terms]
            whole_terms = whole_term_words(matrix.design.formula, codebook)
            words = matrix.words(codebook), [whole_terms[term] for term in terms]
        if len(names) > _MOST_TERMS:
            raise DataError(f"adjust has {len(names):,} terms, and the limit is {_MOST_TERMS}.")
        membership.require_each_class(kept, [*taken, *terms])
        if treatment is not None:
            factor = factor.among(kept)
            arm, arms = factor.codes.astype(np.intp), list(factor.levels)
            _check_arms(membership, kept, treatment, arm, arms)
        units = np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
        values = (values - values.mean(axis=0)) / units
        read = cls(kept, values, units, names, terms, arm[: len(values)], arms, *words)
        read._refuse_redundant()
        return read

    @property
    def in_arm(self) -> Floats:
        return np.eye(len(self.arms))[self.arm]

    @property
    def design(self) -> Floats:
        """An intercept, each arm after the first, and the covariates."""
        return np.c_[np.ones(len(self.arm)), self.in_arm[:, 1:], self.covariates]

    def arm_terms(self, treatment: Hashable) -> list[str]:
        return [f"{treatment}[{level_name(arm)}]" for arm in self.arms[1:]]

    def arm_words(self, treatment: Hashable | None, codebook: Codebook) -> dict[Hashable, str]:
        """Name every arm for a reader, or none if there is no treatment."""
        if treatment is None:
            return {}
        yes_no = set(self.arms) == {0, 1}
        return {arm: codebook.level(treatment, arm, yes_no=yes_no) for arm in self.arms}

    def _refuse_redundant(self) -> None:
        triangle = np.asarray(np.linalg.qr(self.design, mode="r"))
        for width, name in enumerate(self.names, start=len(self.arms) + 1):
            if np.linalg.matrix_rank(triangle[:, :width], rtol=1e-7) < width:  # R's tolerance.
                raise DataError(
                    f"The covariate {name!r} follows from those before it. Leave it out."
                )


def _check_arms(
    membership: Membership, kept: Mask, treatment: Hashable, arm: Integers, arms: list[Any]
) -> None:
    if not 1 < len(arms) <= _MOST_ARMS:
        raise DataError(
            f"The treatment {treatment!r} must have 2 to {_MOST_ARMS} arms, but has {quoted(arms)}."
        )
    k = len(membership.classes)
    counts = np.bincount(arm * k + membership.labels[kept], minlength=len(arms) * k)
    if counts.min() < 2:
        which, c = divmod(int(counts.argmin()), k)
        raise FitError(
            f"Class {membership.classes[c]} has fewer than two patients with {treatment} "
            f"{level_name(arms[which])}. Merge arms, or try fewer classes."
        )
