"""Time: where it is counted from, and the terms of a curve in it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.polynomial.legendre import legvander

from pyrheum.core.arguments import listed, whole_number
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, counted
from pyrheum.data.numbers import DAY, EPOCH
from pyrheum.data.visits import VisitTable, read_times
from pyrheum.mixture.items import stored_name

MOST_DEGREES = 10
_MOST_MARKS = 21
_OVERHANG = 0.1  # How far, as a share of the follow-up, a curve is trusted beyond its ends.


@dataclass(frozen=True)
class Clock:
    """Counts time from a ``baseline`` column if there is one, and dates from a first visit."""

    column: Hashable
    kind: str  # As ``VisitTable.clock``.
    baseline: Hashable | None
    first_date: float | None  # In days since 1970, where the patients began together.

    @classmethod
    def of(cls, visits: VisitTable, baseline: Hashable | None) -> Self:
        earliest = float(visits.times.min())
        together = np.mean(visits.times[visits.first] == earliest) > 0.5
        shared = visits.clock == "dates" and baseline is None and together
        return cls(visits.time, visits.clock, baseline, earliest if shared else None)

    def elapsed(self, visits: VisitTable) -> Floats:
        """Return the time of each visit; NaN where its baseline is missing."""
        if visits.clock != self.kind:
            raise DataError(
                f"The time column {self.column!r} holds {visits.clock}, but the model was fitted "
                f"to {self.kind}. Give time as it was given then."
            )
        if self.baseline is not None:
            name = f"The baseline column {self.baseline!r}"
            starts, kind = read_times(visits.column(self.baseline), name)
            if kind != self.kind:
                raise DataError(f"{name} holds {kind}, but {self.column!r} holds {self.kind}.")
            return visits.times - starts
        if self.kind != "dates":
            return visits.times
        own = visits.times[visits.first][visits.patient]
        return visits.times - (own if self.first_date is None else self.first_date)

    @property
    def unit(self) -> str:
        return str(self.column) if self.kind == "numbers" else "day"

    @property
    def label(self) -> str:
        if self.baseline is not None:
            return f"{self.column if self.kind == 'numbers' else 'days'} since {self.baseline}"
        if self.first_date is not None:
            return f"days since {EPOCH + self.first_date * DAY:%Y-%m-%d}"
        labels = {"dates": "days since the patient's first visit", "durations": "days"}
        return labels.get(self.kind, self.unit)


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """A polynomial or natural spline. Its terms are 1, a line and the rest, orthonormal in the fit.

    That makes a fit the same in any unit of time and from any origin.
    """

    clock: Clock
    marks: Floats  # The times at which curves are tabulated, from the first to the last.
    knots: Floats | None  # A spline's, between its ends.
    rotation: Floats

    @classmethod
    def of(cls, clock: Clock, times: Floats, degree: int, spline: Any) -> Self:
        distinct = np.unique(times)
        distinct = distinct[np.r_[True, np.diff(distinct) > 1e-9 * np.ptp(distinct)]]
        knots = None if spline is None else _knots(spline, times, distinct)
        degree = whole_number("degree", degree, most=MOST_DEGREES)
        terms = degree + 1 if knots is None else len(knots) + 2
        few = len(distinct) <= _MOST_MARKS
        marks = distinct if few else np.linspace(distinct[0], distinct[-1], _MOST_MARKS)
        axis = cls(clock, marks, knots, np.eye(terms))
        if len(distinct) >= terms:
            columns = axis.basis(times)
            gram = columns.T @ columns / len(times)
            if np.linalg.cond(gram) < 1e12:
                return replace(axis, rotation=np.linalg.inv(np.linalg.cholesky(gram)).T)
        advice = (
            "Lower spline" if spline is not None else f"Set degree={min(len(distinct), degree) - 1}"
        )
        raise DataError(
            f"The scores were taken at {counted(len(distinct), 'different time')} "
            f"({clock.label}), which cannot fix a curve of {terms} terms. "
            f"{advice if len(distinct) > 1 else 'Give a row for every visit'}."
        )

    @property
    def terms(self) -> int:
        return len(self.rotation)

    def basis(self, times: Floats) -> Floats:
        """Return the terms (columns) at some times."""
        centred = 2 * (times - self.marks[0]) / np.ptp(self.marks) - 1
        if self.knots is None:
            return legvander(centred, self.terms - 1) @ self.rotation
        return np.c_[legvander(centred, 1), self._spline(times)[:, :-1]] @ self.rotation

    def usual_terms(self) -> tuple[list[str], Floats]:
        """Name the terms that R would use, and return the matrix that gives their coefficients."""
        times, unit = np.linspace(self.marks[0], self.marks[-1], 200), self.clock.unit
        if self.knots is None:
            names = [unit, *(f"{unit}^{power}" for power in range(2, self.terms))]
            fits = (
                np.polynomial.Polynomial.fit(times, y, d) for d, y in enumerate(self.basis(times).T)
            )
            powers = [fit.convert().coef for fit in fits]
            matrix = np.transpose([np.pad(each, (0, self.terms - len(each))) for each in powers])
        else:
            names = [f"ns({unit}){number}" for number in range(1, self.terms)]
            columns = np.c_[np.ones(len(times)), self._spline(times)]
            matrix = np.linalg.lstsq(columns, self.basis(times))[0]
        return ["(Intercept)", *names], matrix

    @property
    def limits(self) -> tuple[float, float]:
        """The first and last time at which the curves are trusted."""
        margin = _OVERHANG * np.ptp(self.marks)
        return self.marks[0] - margin, self.marks[-1] + margin

    def covers(self, times: Floats) -> Mask:
        return (times >= self.limits[0]) & (times <= self.limits[1])

    def span(self) -> str:
        return f"{self.marks[0]:.6g} to {self.marks[-1]:.6g}, in {self.clock.label}"

    def _spline(self, times: Floats) -> Floats:
        from pyrheum.formula.transforms import STATEFUL

        knots = np.r_[self.marks[0], self.knots, self.marks[-1]]
        return STATEFUL["ns"](times, state={"knots": knots})

    def stored(self) -> dict[str, Any]:
        names = {name: stored_name(getattr(self.clock, name)) for name in ("column", "baseline")}
        return (vars(self.clock) | names) | {
            "marks": self.marks.tolist(),
            "knots": None if self.knots is None else self.knots.tolist(),
            "rotation": self.rotation.tolist(),
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        date = None if stored["first_date"] is None else float(stored["first_date"])
        clock = Clock(stored_name(stored["column"]), stored["kind"], stored["baseline"], date)
        marks, rotation = (np.array(stored[name], float) for name in ("marks", "rotation"))
        knots = None if stored["knots"] is None else np.array(stored["knots"], float)
        terms = len(rotation) if knots is None else len(knots) + 2
        ends = marks if knots is None else np.r_[marks[0], knots, marks[-1]]
        if (
            clock.kind not in ("numbers", "dates", "durations")
            or not 2 <= terms <= MOST_DEGREES + 1
            or rotation.shape != (terms, terms)
            or not (marks.ndim == 1 and len(marks) > 1 and np.all(np.diff(ends) > 0))
            or not np.isfinite([*marks, *rotation.flat]).all()
        ):
            raise ValueError("its time axis does not describe a curve")
        return cls(clock, marks, knots, rotation)


def _knots(spline: Any, times: Floats, distinct: Floats) -> Floats:
    """Read the degrees of freedom of R's ``ns``, or its inner knots."""

    def inside(knots: Floats) -> bool:
        return bool(np.all(np.diff(np.r_[distinct[0], knots, distinct[-1]]) > 0))

    if np.ndim(spline) == 0:
        shares = np.linspace(0, 1, whole_number("spline", spline, most=MOST_DEGREES) + 1)[1:-1]
        knots = np.quantile(times, shares)
        # On a schedule, several quantiles can fall on one visit.
        return knots if inside(knots) else np.quantile(distinct, shares)
    knots = np.sort(np.asarray(listed(spline)))
    if knots.dtype.kind not in "iuf" or not inside(knots) or len(knots) >= MOST_DEGREES:
        raise DataError(
            f"spline must be a number of degrees of freedom, or up to {MOST_DEGREES - 1} different "
            f"knots between {distinct[0]:g} and {distinct[-1]:g}, not {spline!r}."
        )
    return knots.astype(float)


def independent_columns(given: Floats, columns: Floats) -> Mask:
    """Mark the columns that do not follow from the given ones and those before them."""
    centred = columns - columns.mean(axis=0)
    both = np.c_[given, centred / np.maximum(centred.std(axis=0), 1e-300)]
    left, kept = both.T @ both / len(both), np.zeros(both.shape[1], dtype=bool)
    for j in range(len(kept)):
        kept[j] = left[j, j] > 1e-9
        if kept[j]:
            left = left - np.outer(left[j], left[j]) / left[j, j]
    return kept[given.shape[1] :]
