"""The parameters of a growth mixture, and its tables in the user's units."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.account import Step
from pyrheum.core.arguments import listed, one_of
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.prose import joined
from pyrheum.core.r_syntax import RProgram
from pyrheum.mixture.figures import course_figures
from pyrheum.mixture.interface import Parameters
from pyrheum.mixture.items import stored_name
from pyrheum.mixture.models.growth import course_words
from pyrheum.mixture.models.growth.courses import MOST_SCORES, Reading
from pyrheum.mixture.models.growth.kernels.growth_arrays import Extent, vector_of
from pyrheum.mixture.models.growth.r_growth import r_growth
from pyrheum.mixture.models.growth.random_effects import STRUCTURES, RandomEffects
from pyrheum.mixture.models.growth.score_scales import ScoreScale
from pyrheum.mixture.models.growth.time_axis import TimeAxis
from pyrheum.mixture.traits import Trait, Traits
from pyrheum.mixture.wording.class_lines import landmarks
from pyrheum.mixture.wording.side_by_side import in_blocks
from pyrheum.regression.wald import normal_quantile

_ARRAYS = ("shares", "class_terms", "effects", "sds", "loadings", "covariance")
_PROFILE_TIMES, _DRAWN_TIMES = 6, 101
_HEIGHTS = {None: "means", "log": "geometric means"}  # What a curve is, by its score's transform.


@dataclass(frozen=True, eq=False)
class GrowthParameters(Parameters):
    """On the standardised scales of ``reading``, and shaped as in ``growth_arrays.Point``."""

    model = "growth"

    reading: Reading
    random: RandomEffects
    shares: Floats
    class_terms: Floats
    effects: Floats
    sds: Floats
    loadings: Floats
    covariance: Floats  # Of the class terms and then the effects, from the observed information.
    followed: float = np.inf  # ``terms`` and ``traits`` describe the classes only up to this time.

    @property
    def extent(self) -> Extent:
        k, scores, terms = self.class_terms.shape
        _, random_terms, factors = self.loadings.shape
        covariates = self.effects.shape[1]
        return Extent(k, scores, terms, covariates, random_terms, factors, self.random.skewed)

    @property
    def vector(self) -> Floats:
        logits, log_sds = np.log(self.shares), np.log(self.sds)
        return vector_of(logits, self.class_terms, self.effects, log_sds, self.loadings)

    @property
    def n_parameters(self) -> int:
        loadings = int(self.random.free(*self.class_terms.shape[1:]).sum())
        return self.k - 1 + self.class_terms.size + self.effects.size + self.sds.size + loadings

    @property
    def columns(self) -> list[Hashable]:
        reading, clock = self.reading, self.reading.axis.clock
        covariates = reading.adjustment.design.formula.columns if reading.adjustment else []
        names = [reading.id, clock.column, clock.baseline, *reading.scores, *covariates]
        return [name for name in dict.fromkeys(names) if name is not None]

    def variant(self) -> dict[str, Any]:
        return {"random": self.random.name}

    def subject(self, codebook: Codebook) -> str:
        scores = joined(map(codebook.variable, self.reading.scores))
        return f"{scores} over {course_words.labelled(self.reading.axis.clock, codebook).label}"

    def reordered(self, order: Integers) -> Self:
        places = np.arange(len(self.covariance))
        places[: self.class_terms.size] = (
            places[: self.class_terms.size].reshape(self.k, -1)[order].flat
        )
        covariance = self.covariance[np.ix_(places, places)]
        shares, class_terms = self.shares[order], self.class_terms[order]
        return replace(self, shares=shares, class_terms=class_terms, covariance=covariance)

    @property
    def _profile_times(self) -> Floats:
        marks = self.reading.axis.marks
        marks = marks[marks <= max(self.followed, marks[1])]
        return marks[np.unique(np.linspace(0, len(marks) - 1, _PROFILE_TIMES).round().astype(int))]

    def terms(self) -> pd.MultiIndex:
        unit = self.reading.axis.clock.unit
        times = [f"{unit} {time:.6g}" for time in self._profile_times]
        return pd.MultiIndex.from_product([self.reading.scores, times], names=["item", "level"])

    def estimates(self) -> Floats:
        return self._heights(self._profile_times, 0).reshape(self.k, -1)

    def term_words(self, codebook: Codebook) -> pd.DataFrame:
        words = [trait.label for trait in self.traits(codebook).each]
        return pd.DataFrame({"item": words, "is_share": False})

    def traits(self, codebook: Codebook) -> Traits:
        basis = self.reading.axis.basis(self._profile_times)
        means, sds = self.class_terms @ basis.T, np.hypot(self._between(basis), self.sds[:, None])
        spreads = [
            scale.in_own_units(means[:, s] + sds[s]) - scale.in_own_units(means[:, s] - sds[s])
            for s, scale in enumerate(self.reading.scales)
        ]
        clock = self.reading.axis.clock
        each = [
            Trait(score, f"{codebook.variable(score)} at {at}", "course", at=at)
            for score in self.reading.scores
            for at in (
                course_words.time_text(time, clock, codebook) for time in self._profile_times
            )
        ]
        return Traits(each, self.estimates(), np.hstack(spreads) / 2)

    def _heights(self, times: Floats, errors: float) -> Floats:
        """Return the curves in own units, moved by so many standard errors: class, score, time."""
        basis, (k, scores, terms) = self.reading.axis.basis(times), self.class_terms.shape
        size = self.class_terms.size
        blocks = self.covariance[:size, :size].reshape(k, scores, terms, k, scores, terms)
        variances = np.einsum("ta,csacsb,tb->cst", basis, blocks, basis)
        means = self.class_terms @ basis.T + errors * np.sqrt(np.maximum(variances, 0))
        sds = np.hypot(self._between(basis), self.sds[:, None])
        heights = [each.expected(means[:, s], sds[s]) for s, each in enumerate(self.reading.scales)]
        return np.stack(heights, axis=1)

    def _between(self, basis: Floats) -> Floats:
        """Return the SD between patients of a combination of terms, by score and combination."""
        return np.linalg.norm(basis[:, : self.loadings.shape[1]] @ self.loadings, axis=2)

    def curves(self, classes: pd.Index, at: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Return each class's mean course, with pointwise limits."""
        axis, z = self.reading.axis, normal_quantile(level)
        times = axis.marks if at is None else np.asarray(listed(at))
        if times.dtype.kind not in "iuf" or not axis.covers(times).all():
            raise DataError(
                f"The curves run from {axis.span()}; they have none at {quoted(times)}."
            )
        keys = [classes, self.reading.scores, times]
        table = pd.MultiIndex.from_product(keys, names=["class", "score", "time"]).to_frame(False)
        moves = {"estimate": 0, "conf_low": -z, "conf_high": z}
        with np.errstate(over="ignore"):  # A class wholly at its floor has no upper limit.
            return table.assign(**{x: self._heights(times, by).ravel() for x, by in moves.items()})

    def coefficients(self, classes: pd.Index) -> pd.DataFrame:
        """Return the fixed effects as R would code them, on the transformed scale."""
        from pyrheum.regression.wald import wald_table

        (k, scores, terms), adjustment = self.class_terms.shape, self.reading.adjustment
        names, to_usual = self.reading.axis.usual_terms()
        # Each coefficient is a row of weights on the class terms and effects.
        identity = np.eye(len(self.covariance))
        own = identity[: self.class_terms.size].reshape(k, scores, terms, -1)
        shared = identity[self.class_terms.size :].reshape(*self.effects.shape, len(identity))
        if adjustment:
            shared = shared / adjustment.units[:, None]
            own = own - adjustment.centring @ shared
        keys, weights, offsets = [], [], []
        for s, scale in enumerate(self.reading.scales):
            keys += [(scale.name, each, term) for each in classes for term in names]
            keys += [(scale.name, "all", term) for term in (adjustment.names if adjustment else [])]
            weights.append(scale.unit * np.vstack([*(to_usual @ own[:, s]), shared[s]]))
            offsets += [np.tile(np.eye(terms)[0] * scale.centre, k), np.zeros(len(shared[s]))]
        matrix, table = np.vstack(weights), pd.DataFrame(keys, columns=["score", "class", "term"])
        estimate = matrix @ vector_of(self.class_terms, self.effects) + np.concatenate(offsets)
        errors = np.sqrt(np.maximum(np.sum(matrix @ self.covariance * matrix, axis=1), 0))
        return table[["score", "class"]].join(wald_table(table["term"], estimate, errors, 0.95))

    def variation(self, codebook: Codebook) -> pd.DataFrame:
        """Return the SDs within a class, on the transformed scale."""
        axis = self.reading.axis
        ends, unit = axis.marks[[0, -1]], axis.clock.unit
        start = course_words.time_text(ends[0], axis.clock, codebook)
        unit = unit if start.startswith(unit) else "unit of time"
        first, last = axis.basis(ends)
        parts = {f"level at {start}": first} if self.random.terms else {}
        if self.random.terms > 1:
            parts[f"slope per {unit}"] = (last - first) / (ends[1] - ends[0])
        sds = np.c_[self._between(np.reshape([*parts.values()], (-1, axis.terms))), self.sds]
        rows = [
            (codebook.variables.get(str(scale.name), scale.name), term, sd * scale.unit)
            for scale, own in zip(self.reading.scales, sds, strict=True)
            for term, sd in zip([*parts, "residual"], own, strict=True)
        ]
        return pd.DataFrame(rows, columns=["score", "term", "sd"])

    def details(self, codebook: Codebook) -> list[str]:
        times = course_words.times_text(self._profile_times[landmarks(len(self._profile_times))])
        clock = course_words.labelled(self.reading.axis.clock, codebook)
        transforms = {scale.transform for scale in self.reading.scales}
        means = _HEIGHTS.get(transforms.pop(), "values") if len(transforms) == 1 else "values"
        sentence = f"Those are the fitted {means} at times {joined(times)} ({clock.label})"
        if np.isinf(self.followed):
            return [f"{sentence}, whether or not each class was followed so long."]
        return [f"{sentence}."]

    def notes(self, codebook: Codebook) -> list[str]:
        within = f"Within a class, patients {self.random.words}."
        return [within, *course_words.scale_notes(self.reading, codebook)]

    def methods(self, codebook: Codebook) -> list[Step]:
        return course_words.growth_steps(self.reading, self.random, codebook)

    def headings(self, codebook: Codebook) -> dict[str, Heading]:
        return course_words.course_headings(self.reading.axis.clock, codebook)

    def tables(self, classes: pd.Index, codebook: Codebook) -> dict[str, pd.DataFrame]:
        reading, limits = self.reading, ["estimate", "conf_low", "conf_high"]
        curves = in_blocks(self.curves(classes, self._profile_times))
        times = np.repeat(course_words.times_text(self._profile_times), self.k)
        curves = curves.assign(
            score=curves["score"].map(codebook.variable), at=np.resize(times, len(curves))
        )
        fixed = self.coefficients(classes)
        own = course_words.curve_terms(reading.axis, codebook) * self.k
        terms = [*own, *course_words.covariate_terms(reading, codebook)] * len(self.sds)
        shared = np.resize(np.arange(len(terms) // len(self.sds)) >= len(own), len(terms))
        fixed = fixed.assign(score=fixed["score"].map(codebook.variable), term=terms)
        scale = ", on the model's scale" if any(x.transform for x in reading.scales) else ""
        tables = {
            "The mean course of each class": curves[["score", "at", "class", *limits]],
            f"The coefficients of each curve{scale}": in_blocks(fixed[~shared])[
                ["score", "term", "class", *limits]
            ],
        }
        if shared.any():
            tables[f"The effects of covariates{scale}"] = fixed[shared][["score", "term", *limits]]
        return tables | {f"The spread within a class{scale}": self.variation(codebook)}

    def plots(self, assigned: pd.Series, codebook: Codebook) -> dict[str, Plot]:
        def curves(_: object, ax: Any, level: float = 0.95) -> None:
            course_figures.draw_curves(ax, self.drawing(assigned, level, codebook))

        size = course_figures.size_of(len(self.sds))
        return {"curves": Plot(curves, "Each class's mean course, with 95% limits.", size)}

    def drawing(
        self, assigned: pd.Series, level: float, codebook: Codebook
    ) -> course_figures.Drawing:
        """Return the curves as figures take them."""
        axis = self.reading.axis
        curves = self.curves(
            assigned.index, np.linspace(axis.marks[0], axis.marks[-1], _DRAWN_TIMES), level
        )
        logged = [scale.name for scale in self.reading.scales if scale.transform == "log"]
        labels = {score: codebook.variable(score) for score in self.reading.scores}
        time = course_words.labelled(axis.clock, codebook).label
        return course_figures.Drawing(curves, assigned, time, labels, logged)

    def r_program(self) -> RProgram:
        return r_growth(self.reading, self.extent, self.vector)

    def stored(self) -> dict[str, Any]:
        reading = self.reading
        return {
            "id": stored_name(reading.id),
            "time": reading.axis.stored(),
            "scores": [scale.stored() for scale in reading.scales],
            "covariates": reading.adjustment and reading.adjustment.stored(),
            "random": self.random.name,
        } | {name: getattr(self, name).tolist() for name in _ARRAYS}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        axis, adjustment = TimeAxis.restored(stored["time"]), None
        scales = tuple(map(ScoreScale.restored, stored["scores"]))
        if stored["covariates"] is not None:
            from pyrheum.mixture.models.growth.adjustment import Adjustment

            adjustment = Adjustment.restored(stored["covariates"], axis.terms)
        one_of("random", stored["random"], STRUCTURES)
        random, arrays = STRUCTURES[stored["random"]], [np.array(stored[x], float) for x in _ARRAYS]
        k, scores, width = len(arrays[0]), len(scales), len(adjustment.names) if adjustment else 0
        if not 1 <= scores <= MOST_SCORES:
            raise ValueError(f"it has {scores} scores")
        loadings, size = random.free(scores, axis.terms).shape, scores * (k * axis.terms + width)
        if not random.terms:
            arrays[4] = arrays[4].reshape(loadings)
        shapes = [(k,), (k, scores, axis.terms), (scores, width), (scores,), loadings, (size, size)]
        if [array.shape for array in arrays] != shapes:
            raise ValueError("its parameters do not fit its curves")
        named: dict[str, Any] = dict(zip(_ARRAYS, arrays, strict=True))
        fit = cls(Reading(stored_name(stored["id"]), axis, scales, adjustment), random, **named)
        positive = np.all(fit.shares > 0) and np.all(fit.sds > 0)
        if not (
            positive and np.isclose(fit.shares.sum(), 1) and np.isfinite(vector_of(*arrays)).all()
        ):
            raise ValueError("its parameters are not shares, coefficients and SDs")
        return fit
