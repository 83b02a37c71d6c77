"""What sets a class apart, in words. Each function takes one class's rows of ``Traits.table``."""

from typing import Any

import pandas as pd

from pyrheum.core.errors import counted
from pyrheum.core.prose import joined, percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.traits import by_domain, most_different, written

NOTABLE = 0.3  # In SDs. A smaller difference is not worth a place in a sentence.
_MOST_MENTIONS = 3
# In characters: what a phone's first screen has for all the classes, and the most for one.
_ROOM_FOR_ALL, _ROOM_FOR_ONE = 620, 150
_MOST_LINES = 12
_NEARLY_ALL = 0.8
# An item this many times further out than its whole domain shows a pattern that totals hide.
_PATTERN = 2
_WIDER = 1.15  # Than the cohort's SD, which holds the differences between classes too.


def class_lines(traits: pd.DataFrame, assigned: pd.Series) -> list[str]:
    """Give each class's size and what it is like, in a short line."""
    if len(assigned) > _MOST_LINES or traits.empty:
        return [f"The classes have {sizes_text(assigned)}."]
    room, lines = min(_ROOM_FOR_ALL // len(assigned), _ROOM_FOR_ONE), []
    for name, rows in traits.groupby("class", sort=False):
        size, share = assigned[name], percent_text(assigned[name] / assigned.sum())
        opening = f"{class_title(name)} ({counted(round(size), 'patient')}, {share}): "
        opening = opening if len(assigned) > 1 else "On average, "
        lines.append(f"{opening}{_in_brief(rows, room - len(opening))}.")
    return lines


def sizes_text(assigned: pd.Series) -> str:
    """Write "51, 44 and 23 patients"."""
    if len(assigned) > _MOST_LINES:
        return f"{assigned.min():,.0f} to {assigned.max():,.0f} patients"
    return f"{joined(f'{size:,.0f}' for size in assigned)} patients"


def landmarks(n_times: int) -> list[int]:
    """Choose the times that sum up a course. Scores change fastest at first."""
    return sorted({0, n_times // 3, n_times - 1})


def in_words(traits: pd.DataFrame) -> str:
    """Say what sets a class apart, with the other classes' values."""
    if (traits["scale"] == "course").all():
        return "; ".join(_course(rows) for _, rows in traits.groupby("item", sort=False))
    domains = [
        f"{'more' if row.difference > 0 else 'less'} {row.domain} "
        f"(total {row.estimate:.1f} against {row.others:.1f})"
        for row in _notable(by_domain(traits), _MOST_MENTIONS)
    ]
    items = [
        f"{row.label} ({written(row.estimate, row.scale)} against {written(row.others, row.scale)})"
        for row in _notable(traits, 1 if domains else _MOST_MENTIONS)
    ]
    parts = [", ".join(domains)] if domains else []
    if items:
        parts.append(f"differs most in {', '.join(items)}")
    return "; ".join(parts) or "no item sets it apart"


def _in_brief(traits: pd.DataFrame, room: int) -> str:
    """Say as much as there is room for, and at least one thing."""
    if (traits["scale"] == "course").all():
        courses = [_brief_course(rows) for _, rows in traits.groupby("item", sort=False)]
        drafts = ["; ".join(courses[: n + 1]) for n in range(len(courses))]
    else:
        drafts = _drafts(traits)
    return [drafts[0], *(draft for draft in drafts if len(draft) <= room)][-1]


def _drafts(traits: pd.DataFrame) -> list[str]:
    """Describe a class at greater and greater length."""
    totals, items = by_domain(traits), _notable(traits, _MOST_MENTIONS)
    domains = _notable(totals, _MOST_MENTIONS)
    mentions = [*map(_domain_mention, domains)] or [*map(_item_mention, items)]
    # A class of extreme answers can have everyone's means.
    graded = traits[traits["scale"] == "grade"]
    widely = len(graded) > _MOST_MENTIONS and (graded["sd"] / graded["cohort_sd"]).mean() > _WIDER
    if not mentions:
        return ["more varied answers" if widely else "near the average"]
    if throughout := _throughout(totals, "domain") or _throughout(traits, "item"):
        return [throughout, f"{throughout}, most of all {mentions[0][1]}"]
    if widely:
        mentions.insert(0, ("more varied", "answers"))
    if domains and items:
        hidden = abs(items[0].difference) > _PATTERN * abs(domains[0].difference)
        if hidden or items[0].domain not in set(totals["domain"]) or not items[0].adds:
            mentions.insert(1, _item_mention(items[0]))
    return [_listed(mentions[: n + 1]) for n in range(len(mentions))]


def _throughout(table: pd.DataFrame, noun: str) -> str:
    """Say so if a class is on one side of the others in all, or nearly all, of many rows."""
    for sign, word in [(1, "higher"), (-1, "lower")]:
        differences = sign * table["difference"]
        share = (differences >= NOTABLE).mean()
        if len(table) > _MOST_MENTIONS and share >= _NEARLY_ALL and differences.min() > -NOTABLE:
            return f"{word} in {'every' if share == 1 else 'nearly every'} {noun}"
    return ""


def _domain_mention(row: Any) -> tuple[str, str]:
    total = f"{row.estimate:.0f}" if row.estimate >= 10 else f"{row.estimate:.1f}"
    return "more" if row.difference > 0 else "less", f"{row.domain} ({total} of {row.high:g})"


def _item_mention(row: Any) -> tuple[str, str]:
    up, down = ("more often", "less often") if row.scale == "share" else ("higher", "lower")
    value = written(row.estimate, row.scale) + (f" of {row.high:g}" if row.scale == "grade" else "")
    return up if row.difference > 0 else down, f"{row.label} ({value})"


def _listed(mentions: list[tuple[str, str]]) -> str:
    """Write "more a and b; less c"."""
    grouped: dict[str, list[str]] = {}
    for direction, what in mentions:
        grouped.setdefault(direction, []).append(what)
    return "; ".join(f"{direction} {joined(each)}" for direction, each in grouped.items())


def _notable(table: pd.DataFrame, top: int) -> list[Any]:
    rows = most_different(table, top)
    return list(rows[rows["difference"].abs() >= NOTABLE].itertuples())


def _score(rows: pd.DataFrame) -> str:
    return str(rows["label"].iloc[0]).removesuffix(f" at {rows['at'].iloc[0]}")


def _brief_course(rows: pd.DataFrame) -> str:
    heights = map(written, rows["estimate"].iloc[landmarks(len(rows))])
    return f"{_score(rows)} goes from {' to '.join(heights)}"


def _course(rows: pd.DataFrame) -> str:
    first, last, most = rows.iloc[0], rows.iloc[-1], most_different(rows, 1).iloc[0]
    start, end, own = (written(row["estimate"]) for row in (first, last, most))
    return (
        f"{_score(rows)} goes from {start} at {first['at']} to {end} at {last['at']}, and "
        f"differs most at {most['at']} ({own} against {written(most['others'])})"
    )
