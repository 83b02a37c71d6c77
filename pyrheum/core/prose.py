"""Numbers and lists, written as a journal prints them."""

import re
from collections.abc import Iterable
from math import floor, isfinite, isnan, log10
from textwrap import fill
from typing import Any

_WIDTH = 100
TIME_UNITS = ("hour", "day", "week", "month", "year", "visit")
BARE_STATUSES = ("status", "event", "outcome")  # Names that say nothing of what happened.
_PLURAL_UNIT = re.compile(rf"(?<![a-z-])({'|'.join(TIME_UNITS)})s(?![a-z])")
_RESCALED = re.compile(r"\d|log|sqrt|root")  # As in "Time (28 days)".


def number_text(value: float, decimals: int | None = None) -> str:
    """Write a number, by default to three figures, and nothing for a missing one."""
    if isnan(value):
        return ""
    if not isfinite(value):
        return "infinity" if value > 0 else "-infinity"
    if abs(value) >= 1e9 or (decimals is None and 0 < abs(value) < 1e-4):
        return f"{value:.1e}"
    if decimals is None:
        decimals = max(0, 2 - floor(log10(abs(value)))) if value else 0
    return f"{value:z,.{decimals}f}"


def percent_text(share: float, decimals: int = 0) -> str:
    """Write a share as a percentage, which is 0 or 100 only if it is exactly that."""
    if isnan(share):
        return ""
    percent, step = 100 * share, 10.0**-decimals
    if 0 < percent < step / 2:
        return f"<{step:.{decimals}f}%"
    if 100 - step / 2 <= percent < 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{percent:z,.{decimals}f}%"


def p_cell(p_value: float) -> str:
    """Write a p-value for a table."""
    return "<0.001" if p_value < 0.001 else number_text(p_value, 3)


def p_text(p_value: float) -> str:
    """Write a p-value for a sentence."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def level_text(level: float) -> str:
    """Write a confidence level: "95%"."""
    return f"{100 * level:g}%"


def interval_name(level: float) -> str:
    """Write "95% CI"."""
    return f"{level_text(level)} CI"


def estimate_text(
    estimate: float, low: float, high: float, level: float = 0.95, decimals: int | None = 2
) -> str:
    """Write "0.74 (95% CI 0.69 to 0.79)" for a sentence; without limits, only the estimate."""
    middle, *limits = (number_text(value, decimals) for value in (estimate, low, high))
    return f"{middle} ({interval_name(level)} {' to '.join(limits)})" if all(limits) else middle


def timed(times: str, label: str) -> str:
    """Put times with their column's label: "week 12", "12 weeks" or "12 (Follow-up)".

    A label that names one unit, as "Follow-up (weeks)" does, gives only that.
    """
    words = label.lower()
    if words in TIME_UNITS:
        return f"{words}s {times}" if ", " in times else f"{words} {times}"
    units = _PLURAL_UNIT.findall(words)
    if len(units) != 1 or _RESCALED.search(words):
        return f"{times} ({label})"
    return f"{times} {units[0]}{'' if times == '1' else 's'}"


def capitalised(words: str) -> str:
    """Start with a capital, and leave the rest as it is."""
    return words[:1].upper() + words[1:]


def joined(words: Iterable[object], last: str = "and") -> str:
    """Write "a, b and c"; with semicolons if one has a comma, as the label "Age, years" does."""
    texts = list(map(str, words))
    if len(texts) > 2 and any(", " in text for text in texts):
        return f"{'; '.join(texts[:-1])}; {last} {texts[-1]}"
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def filled(text: str, mark: str = "") -> str:
    """Wrap text for a terminal, hanging from any mark."""
    indents: dict[str, Any] = {"initial_indent": mark, "subsequent_indent": " " * len(mark)}
    return fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False, **indents)
