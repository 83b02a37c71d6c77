"""Who was left out of a study at each step, for its flow diagram."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from pyrheum.clinical.flow_diagram import flow_plot
from pyrheum.clinical.wording import row_unit
from pyrheum.core.account import Step, Topic
from pyrheum.core.arrays import Mask
from pyrheum.core.errors import DataError, counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.result import Result, left_out
from pyrheum.data.tables import as_frame, ids_of, require_columns

_MOST_STEPS = 100  # Each is a box in the diagram.


@dataclass(kw_only=True, repr=False, eq=False)
class Exclusions(Result):
    """The patients left after each exclusion. ``plot()`` draws the flow diagram.

    Attributes
    ----------
    data : DataFrame
        The rows that remain.
    steps : DataFrame
        ``step`` (0 is everyone), ``reason``, and patients ``excluded`` and ``remaining``. With
        several rows per patient, also ``visits_excluded`` and ``visits_remaining``.
    left_out : Series
        For each excluded row, the first reason that applied.
    """

    data: pd.DataFrame
    steps: pd.DataFrame

    def tidy(self) -> pd.DataFrame:
        return self.steps.copy()

    def glance(self) -> pd.DataFrame:
        assessed, included = self.steps.remaining.iloc[[0, -1]]
        counts = {"assessed": assessed, "excluded": assessed - included, "included": included}
        return pd.DataFrame([counts])

    def headline(self) -> str:
        assessed, included = self.steps.remaining.iloc[[0, -1]]
        return f"Included: {included:,} of {counted(assessed, row_unit(self.settings['id']))}"

    def tables(self) -> dict[str, pd.DataFrame]:
        caption = f"{row_unit(self.settings['id']).title()}s at each step"
        return {caption: self.steps.drop(columns="step")}

    def headings(self) -> dict[str, Heading]:
        return {name: Heading(name.replace("_", " ").capitalize()) for name in self.steps}

    def methods(self) -> list[Step]:
        reasons = "; ".join(self.steps["reason"][1:])
        who = f"{row_unit(self.settings['id']).title()}s"
        if "visits_excluded" in self.steps:
            who = "Visits, and any patient who was left with none,"
        return [Step(f"{who} were excluded for these reasons, in turn: {reasons}.")]

    def topics(self) -> set[Topic]:
        return {Topic.PARTICIPANT_FLOW}

    def notes(self) -> list[str]:
        if "visits_excluded" in self.steps:
            return ["A patient counts as excluded at the step that removes their last visit."]
        return []

    def plots(self) -> dict[str, Plot]:
        return {"flow": flow_plot(self.steps, row_unit(self.settings["id"]))}


def exclusions(data: Any, rules: Mapping[str, Any], *, id: Hashable | None = None) -> Exclusions:
    """Apply exclusion rules in order, and count the patients at each step.

    Parameters
    ----------
    data : DataFrame
        A row per patient, or with ``id``, any number of rows per patient.
    rules : dict
        By reason, who is excluded: True for each row to leave out. Give a Series on the data's
        index, an array, the name of a column, or a function of the rows that still remain. A
        Series whose index is named as ``id``, such as an outcome, applies to whole patients.
    id : column name, optional
        The patient. Then patients and their visits are counted, and otherwise rows.

    Returns
    -------
    Exclusions
        With the remaining rows in ``data``.

    Examples
    --------
    >>> trial = pd.DataFrame({"crp": [3, 12, 30, None]})
    >>> flow = rh.exclusions(trial, {"No CRP": trial.crp.isna(), "Normal CRP": trial.crp <= 5})
    >>> flow.tidy().remaining.tolist()
    [4, 3, 2]
    """
    data = as_frame(data)
    if not isinstance(rules, Mapping) or not 0 < len(rules) <= _MOST_STEPS:
        raise DataError(
            f"rules must be a dict of 1 to {_MOST_STEPS} reasons, each with the rows that it "
            "excludes, such as {'No CRP': data.crp.isna()}."
        )
    ids = pd.RangeIndex(len(data)) if id is None else ids_of(data, id)
    patient, patients = pd.factorize(ids)
    reasons = np.array(["Assessed", *map(str, rules)], dtype=object)
    # The step that removes each row; rows that stay outlast the final step.
    leaves = np.full(len(data), len(reasons))
    for step, rule in enumerate(rules.values(), start=1):
        remaining = leaves == len(reasons)
        if remaining.any():
            name = f"The rule {reasons[step]!r}"
            leaves[np.flatnonzero(remaining)[_excluded(name, rule, data, ids, remaining)]] = step
    patient_leaves = np.zeros(len(patients), dtype=leaves.dtype)
    np.maximum.at(patient_leaves, patient, leaves)

    steps = pd.DataFrame({"step": range(len(reasons)), "reason": reasons})
    units = {"": patient_leaves} | ({"visits_": leaves} if len(patients) < len(data) else {})
    for prefix, leaving in units.items():
        excluded = np.bincount(leaving, minlength=len(reasons) + 1)[:-1]
        steps[f"{prefix}excluded"] = excluded
        steps[f"{prefix}remaining"] = len(leaving) - excluded.cumsum()
    gone = leaves < len(reasons)
    why = left_out(data.index[gone])
    why.iloc[:] = reasons[leaves[gone]]
    return Exclusions(data=data[~gone].copy(), steps=steps, left_out=why, settings={"id": id})


def _excluded(name: str, rule: Any, data: pd.DataFrame, ids: pd.Index, remaining: Mask) -> Mask:
    """Whether the rule excludes each remaining row."""
    if callable(rule):
        data, ids, remaining = data[remaining].copy(), ids[remaining], remaining[remaining]
        rule = rule(data)
    elif isinstance(rule, str):
        require_columns(data, [rule])
        rule = data[rule]
    answers = _by_row(name, rule, data, ids)[remaining]
    if answers.hasnans:
        raise DataError(
            f"{name} is missing for row {quoted(data.index[remaining][answers.isna()])}. Exclude "
            "rows with missing data in an earlier step, or decide them with fillna."
        )
    if infer_dtype(answers) != "boolean":
        raise DataError(
            f"{name} must be True or False for each row, but has "
            f"{quoted(answers.drop_duplicates(), most=3)}. Write it as a comparison."
        )
    return answers.to_numpy(dtype=bool)


def _by_row(name: str, rule: Any, data: pd.DataFrame, ids: pd.Index) -> pd.Series:
    if not isinstance(rule, pd.Series):
        if (
            not is_list_like(rule, allow_sets=False)
            or getattr(rule, "ndim", 1) != 1
            or len(rule) != len(data)
        ):
            raise DataError(f"{name} must have one True or False for each of {len(data):,} rows.")
        return pd.Series(rule)
    same_name = rule.index.names == data.index.names
    if same_name and rule.index.equals(data.index):
        return rule
    by_patient = ids.name is not None and rule.index.name == ids.name
    if not (rule.index.is_unique and (by_patient or (same_name and data.index.is_unique))):
        raise DataError(
            f"{name} cannot be matched to the data's rows. Give a Series on the data's index, or "
            "set id= and give one with a row per patient, whose index is named after that column."
        )
    renumbered = data.index.name is None and data.index.equals(pd.RangeIndex(len(data)))
    if not by_patient and renumbered and not rule.index.isin(data.index).all():
        raise DataError(
            f"{name} has rows that the data lack, so it comes from another table, which row "
            "numbers cannot join. Make it from the data, or set id= and index it by that column."
        )
    return rule.reindex(ids if by_patient else data.index)
