"""What the summary of a column is called, and what it inherits of the column's declarations."""

from collections.abc import Hashable, Mapping
from datetime import timedelta
from typing import Any

from pyrheum.clinical.timeline import Length
from pyrheum.core.prose import TIME_UNITS
from pyrheum.data.declarations import Facts, declared, facts_of
from pyrheum.data.numbers import DAY
from pyrheum.data.visits import VisitTable

_WORDS = {
    "first": "first value",
    "last": "last value",
    "min": "lowest",
    "max": "highest",
    "count": "number of values",
    "mean": "mean",
    "change": "change",
    "percent_change": "percent change",
    "slope": "slope per {}",
    "last_slope": "last slope per {}",
    "mean_slope": "mean slope per {}",
    "max_slope": "highest slope per {}",
    "acceleration": "last change in slope per {}",
    "mean_acceleration": "mean change in slope per {}",
}
_OBSERVED = ("first", "last", "min", "max")  # Each is one of the column's own values.


def summary_name(column: Hashable, statistic: str) -> Hashable:
    """Name the column that holds a statistic."""
    return column if statistic == "value" else f"{column}_{statistic}"


def summary_facts(
    table: VisitTable, statistics: Mapping[Hashable, list[str]], per: Length | None
) -> Facts:
    """Add to the visits' facts each summary's, such as the label "CRP (mg/L), slope per week"."""
    given, unit = facts_of(table.data), _slope_unit(table, per)
    facts = dict(given)
    for column, wanted in statistics.items():
        own = given.get(str(column), {})
        for statistic in wanted:
            made: dict[str, Any] = own
            if statistic != "value":
                label = f"{own.get('label', column)}, {_WORDS[statistic].format(unit)}"
                made = (own if statistic in _OBSERVED else {}) | {"label": label}
            facts[str(summary_name(column, statistic))] = made
    return facts


def _slope_unit(table: VisitTable, per: Length | None) -> str:
    if isinstance(per, str):
        return per.strip().lower().removeprefix("1 ")
    if isinstance(per, timedelta) or table.clock != "numbers":
        count, unit = 1 if per is None else per / DAY, "day"
    else:
        count, unit = per or 1, str(table.time).lower().removesuffix("s")
    size = unit if unit in TIME_UNITS else "unit"
    words = size if count == 1 else f"{count:g} {size}s"
    if unit in TIME_UNITS:
        return words
    return f"{words} of {declared(table.data, table.time, 'label') or table.time}"
