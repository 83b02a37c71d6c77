"""A planned assessment, such as week 12, matched to the visits that each patient really made."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from pyrheum.clinical.timeline import (
    Length,
    Span,
    last_of_patient,
    nearest_of_patient,
    no_later,
    start_times,
    taken,
)
from pyrheum.clinical.visits.landmarks import landmark_times
from pyrheum.core.arrays import Floats, Integers, Mask
from pyrheum.core.errors import DataError, warn
from pyrheum.data.declarations import labelled
from pyrheum.data.visits import VisitTable


class Assessment:
    """The time ``at`` after each patient's start, give or take ``window``.

    No visit at or before the ``landmark``, where the predictors are read, counts towards it.
    """

    def __init__(
        self,
        table: VisitTable,
        at: Length,
        window: Length,
        start: Hashable | None,
        landmark: Length | None,
        name: str = "at",
    ) -> None:
        self.table, self.wording = table, f"window={window!r} of {name}={at!r}"
        started = start_times(table, start)
        self.due = Span.of(name, at, table, positive=True).after(started)
        if np.isinf(self.due).any():
            raise DataError(f"{name} must be a finite time, not {at!r}.")
        leeway = Span.of("window", window, table)
        self.treated = ~no_later(table.times, started[table.patient])
        ends = started if landmark is None else landmark_times(table, landmark, start)
        if landmark is not None and no_later(self.due, ends).all():
            raise DataError(f"{name} must be later than landmark={landmark!r}, not {at!r}.")
        self.followed = self.treated & ~no_later(table.times, ends[table.patient])
        # With no landmark given, a visit no nearer the outcome than the start may well be it.
        self.doubtful_until = (started + self.due) / 2 if landmark is None else ends
        self.not_late = no_later(table.times, leeway.after(self.due)[table.patient])
        not_early = no_later(leeway.before(self.due)[table.patient], table.times)
        self.in_window = self.followed & not_early & self.not_late

    def visit(self, among: Mask) -> Integers:
        """Each patient's marked visit in the window that is nearest the time due."""
        visit = nearest_of_patient(self.table, among & self.in_window, self.due)
        early = visit[no_later(taken(self.table.times, visit), self.doubtful_until)]
        if len(early):
            raise DataError(
                f"{self.wording} reads the outcome of {self.table.describe(early[0])}, early "
                "enough to be the visit that gives the predictors. Set landmark= to the time of "
                "prediction, 0 for baseline, and only later visits will count."
            )
        return visit

    def value(self, values: Floats, *, carry_forward: bool = False) -> Floats:
        """Each patient's assessed value. Nothing is carried from the start or landmark."""
        present = ~np.isnan(values)
        visit = self.visit(present)
        if carry_forward:
            earlier = last_of_patient(self.table, present & self.followed & self.not_late)
            visit = np.where(visit < 0, earlier, visit)
        return taken(values, visit)

    def baseline(self, values: Floats) -> Floats:
        """Each patient's last value at or before their start."""
        if self.treated.all():
            raise DataError(
                f"No visit is at or before the start, so there is no baseline. {self.table.time!r} "
                "must count from 0 at the start of treatment, unless start= names a column."
            )
        return taken(values, last_of_patient(self.table, ~np.isnan(values) & ~self.treated))

    def outcome(self, values: BooleanArray, name: str, label: str) -> pd.Series:
        """Name one outcome for each patient, with a warning if the window caught no visit."""
        if not self.in_window.any():
            warn(
                f"No patient has a visit within {self.wording}. Check that both are in the unit "
                f"of {self.table.time!r}, and that the window is wide enough."
            )
        return labelled(pd.Series(values, index=self.table.patients, name=name), label)
