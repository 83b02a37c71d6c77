"""What sets a class apart, in words, from ``Traits.table``."""

import re
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrheum.core.errors import counted
from pyrheum.core.prose import joined, percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.traits import by_domain, written

NOTABLE = 0.3  # In SDs. A smaller difference is not worth a place in a sentence.
_MOST_MENTIONS = 3
# In characters: what a phone's first screen has for all the classes, and the most for one.
_ROOM_FOR_ALL, _ROOM_FOR_ONE = 720, 150
MOST_LINES = 12  # Past so many classes, an answer has no line for each.
_NEARLY_ALL = 0.8
# An item this many times further out than its whole domain shows a pattern that totals hide.
_PATTERN = 2
_WIDER = 1.15  # Than the cohort's SD, which holds the differences between classes too.


class ClassRows(NamedTuple):
    """One class's rows of the table, and of its totals by domain."""

    traits: list[Any]
    totals: list[Any]

    @property
    def courses(self) -> list[list[Any]]:
        """The rows of each score that is followed in time."""
        heights = (row for row in self.traits if row.scale == "course")
        return [[*rows] for _, rows in groupby(heights, lambda row: row.item)]


def by_class(traits: pd.DataFrame, k: int) -> list[ClassRows]:
    """Part a table into plain rows, which are far quicker than pandas for so little work."""
    rows = [*traits.itertuples()]
    totals = [*by_domain(traits).itertuples()] if (traits["domain"] != "").any() else []
    n, m = len(rows) // k, len(totals) // k
    return [ClassRows(rows[c * n :][:n], totals[c * m :][:m]) for c in range(k if rows else 0)]


def class_lines(traits: pd.DataFrame, assigned: pd.Series) -> list[str]:
    """Give each class's size and what it is like, in a short line."""
    if len(assigned) > MOST_LINES or traits.empty:
        return [f"The classes have {sizes_text(assigned)}."]
    room, openings, drafts = min(_ROOM_FOR_ALL // len(assigned), _ROOM_FOR_ONE), [], []
    for (name, size), own in zip(assigned.items(), by_class(traits, len(assigned)), strict=True):
        share = percent_text(size / assigned.sum())
        opening = f"{class_title(name)} ({counted(round(size), 'patient')}, {share}): "
        openings.append(opening if len(assigned) > 1 else "On average, ")
        drafts.append(_drafts(own))
    briefs = [_longest(x, room - len(y)) for x, y in zip(drafts, openings, strict=True)]
    # Classes that would read alike, but for their numbers, are given in full.
    words = [re.sub(r" \([^)]*\)", "", brief) for brief in briefs]
    return [
        f"{opening}{own[-1] if words.count(said) > 1 else brief}."
        for opening, own, brief, said in zip(openings, drafts, briefs, words, strict=True)
    ]


def sizes_text(assigned: pd.Series) -> str:
    """Write "51, 44 and 23 patients"."""
    if len(assigned) > MOST_LINES:
        return f"{assigned.min():,.0f} to {assigned.max():,.0f} patients"
    return f"{joined(f'{size:,.0f}' for size in assigned)} patients"


def landmarks(n_times: int) -> list[int]:
    """Choose the times that sum up a course. Scores change fastest at first."""
    return sorted({0, n_times // 3, n_times - 1})


def in_words(own: ClassRows) -> str:
    """Say what sets a class apart, with the other classes' values."""
    if courses := own.courses:
        return "; ".join(map(_course, courses))
    domains = [
        f"{'more' if row.difference > 0 else 'less'} {row.domain} "
        f"(total {row.estimate:.1f} against {row.others:.1f})"
        for row in _notable(own.totals)
    ]
    items = [
        f"{row.label} ({written(row.estimate, row.scale)} against {written(row.others, row.scale)})"
        for row in _notable(own.traits)[: 1 if domains else None]
    ]
    parts = [", ".join(domains)] if domains else []
    if items:
        parts.append(f"differs most in {', '.join(items)}")
    return "; ".join(parts) or "no item sets it apart"


def _longest(drafts: list[str], room: int) -> str:
    """Say as much as there is room for, and at least one thing."""
    return [drafts[0], *(draft for draft in drafts if len(draft) <= room)][-1]


def _drafts(own: ClassRows) -> list[str]:
    """Describe a class at greater and greater length."""
    if courses := [*map(_brief_course, own.courses)]:
        return ["; ".join(courses[: n + 1]) for n in range(len(courses))]
    domains, items = _notable(own.totals), _notable(own.traits)
    # What a class has says more than what it lacks.
    ranked = sorted(domains or items, key=lambda row: row.difference < 0)
    mentions = [*map(_domain_mention if domains else _item_mention, ranked)]
    if throughout := _throughout(own.totals, "domain") or _throughout(own.traits, "item"):
        return [throughout, f"{throughout}, most of all {mentions[0][1]}"]
    if domains and items:
        top, totalled = items[0], {row.domain for row in own.totals}
        hidden = abs(top.difference) > _PATTERN * abs(domains[0].difference)
        if hidden or not top.adds or top.domain not in totalled:
            mentions.insert(1, _item_mention(top))
    # A class of extreme answers can have everyone's means.
    spreads = [x.sd / x.cohort_sd for x in own.traits if x.scale == "grade" and x.cohort_sd]
    if len(spreads) > _MOST_MENTIONS and np.mean(spreads) > _WIDER:
        mentions.insert(1, ("more varied", "answers"))
    return [_listed(mentions[: n + 1]) for n in range(len(mentions))] or ["near the average"]


def _throughout(rows: list[Any], noun: str) -> str:
    """Say so if a class is on one side of the others in all, or nearly all, of many rows."""
    if len(rows) <= _MOST_MENTIONS:
        return ""
    for sign, word in [(1, "higher"), (-1, "lower")]:
        differences = sign * np.array([row.difference for row in rows])
        share = np.mean(differences >= NOTABLE)
        if share >= _NEARLY_ALL and differences.min() > -NOTABLE:
            return f"{word} in {'every' if share == 1 else 'nearly every'} {noun}"
    return ""


def _domain_mention(row: Any) -> tuple[str, str]:
    total = f"{row.estimate:.0f}" if row.estimate >= 10 else f"{row.estimate:.1f}"
    direction = "higher in" if row.difference > 0 else "lower in"
    return direction, f"{row.domain} (mean {total} of {row.high:g})"


def _item_mention(row: Any) -> tuple[str, str]:
    up, down = ("more often", "less often") if row.scale == "share" else ("higher", "lower")
    value = written(row.estimate, row.scale) + (f" of {row.high:g}" if row.scale == "grade" else "")
    return up if row.difference > 0 else down, f"{row.label} ({value})"


def _listed(mentions: list[tuple[str, str]]) -> str:
    """Write "higher in a and b; lower in c"."""
    grouped: dict[str, list[str]] = {}
    for direction, what in mentions:
        grouped.setdefault(direction, []).append(what)
    return "; ".join(f"{direction} {joined(each)}" for direction, each in grouped.items())


def _size(row: Any) -> float:
    return float(round(abs(row.difference), 9))


def _notable(rows: list[Any]) -> list[Any]:
    """Return the few rows that differ most, if they differ enough."""
    return [
        row
        for row in sorted(rows, key=_size, reverse=True)[:_MOST_MENTIONS]
        if _size(row) >= NOTABLE
    ]


def _score(rows: list[Any]) -> str:
    return str(rows[0].label).removesuffix(f" at {rows[0].at}")


def _brief_course(rows: list[Any]) -> str:
    heights = (written(rows[place].estimate) for place in landmarks(len(rows)))
    return f"{_score(rows)} goes from {' to '.join(heights)}"


def _course(rows: list[Any]) -> str:
    first, last, most = rows[0], rows[-1], max(rows, key=_size)
    start, end, own = (written(row.estimate) for row in (first, last, most))
    return (
        f"{_score(rows)} goes from {start} at {first.at} to {end} at {last.at}, and differs most "
        f"at {most.at} ({own} against {written(most.others)})"
    )
