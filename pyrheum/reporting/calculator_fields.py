"""What a calculator asks for, and the values for which it gives no estimate."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any, Self

from pyrheum.core.codebook import Codebook, level_key
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.levels import number_in, plain_level, positions_among
from pyrheum.formula.columns import Column
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.wording.names import ModelWords

Limits = Mapping[str, tuple[float | None, float | None]]

# A value further from the training range than that range is wide is nearly always a slip or another
# unit, as an age of 250 or a height of 1.7 is. If it is real, the model knows nothing of it.
_WIDTHS = 1.0
_NEGATIVE = "Taken to be impossible: no training patient had a negative value."
_TOO_FAR = "Too far outside the training range for an estimate. Check the value and its unit."
_EXAMPLES = {
    "labels": '{"crp": "CRP (mg/L)"}',
    "value_labels": '{"smoker": {0: "No", 1: "Yes"}}',
    "limits": '{"age": (18, 100), "change": (None, None)}',
}


@dataclass(frozen=True)
class Form:
    """A model's predictors, with what the page's author says of them over what the model knows."""

    words: ModelWords
    ranges: Mapping[str, tuple[float, float]]
    limits: Mapping[str, tuple[float, float]]

    @classmethod
    def of(cls, model: FittedModel, **options: Any) -> Self:
        """Check ``labels``, ``value_labels`` and ``limits``."""
        columns = {column.name: column for column in model.pipeline.features.columns}
        for option, given in options.items():
            if not isinstance(given, Mapping | None):
                raise DataError(f"{option} must be a dict by column, such as {_EXAMPLES[option]}.")
            if unknown := [name for name in given or {} if name not in columns]:
                raise DataError(
                    f"{option} names {quoted(unknown)}, but the predictors are {quoted(columns)}."
                )
        labels, coded, limited = (options[name] or {} for name in _EXAMPLES)
        levels = {name: _value_labels(columns[name], own) for name, own in coded.items()}
        limits = {name: _limits(columns[name], own) for name, own in limited.items()}
        choices = {name: own for name, own in model.choices.items() if name not in limits}
        for name in coded:
            if columns[name].levels is None:
                choices[name] = [float(key) for key in levels[name]]
            else:
                levels[name] = {**model.codebook.levels.get(name, {}), **levels[name]}
        given = Codebook({name: str(label) for name, label in labels.items()}, levels)
        return cls(
            ModelWords(model.pipeline, model.codebook | given, choices), model.ranges, limits
        )

    def field(self, j: int) -> dict[str, Any]:
        """Describe the field for one of the model's columns."""
        features = self.words.pipeline.features
        column, imputer = features.columns[j], features.imputer
        name, codes = column.name, self.words.choices.get(column.name, ())
        values = enumerate(column.levels) if column.levels else zip(codes, codes, strict=True)
        options = [(code, self.words.value(name, value)) for code, value in values]
        # Neighbours and chained equations would need the training rows or every other predictor.
        fills = imputer is not None and (imputer.rule is None or j in imputer.indicated)
        refusals = [] if options else self._refusals(name)
        return {
            "label": self.words.codebook.variable(name),
            "options": options,
            "range": self.ranges.get(name),
            "refusals": refusals,
            "signed": not any(each.get("below", -inf) >= 0 for each in refusals),
            "fill": float(imputer.typical[j]) if imputer and fills else None,
        }

    def is_unbounded(self, column: Column) -> bool:
        """Say whether nothing is known of the values that a numeric column can have."""
        known = self.ranges, self.limits, self.words.choices
        return column.levels is None and not any(column.name in each for each in known)

    def _refusals(self, name: str) -> list[dict[str, Any]]:
        """Return the bounds ``below`` or ``above`` which there is no estimate, with each reason."""
        if name in self.limits:
            low, high = self.limits[name]
            bounds = [("below", low, f"at least {low:g}"), ("above", high, f"at most {high:g}")]
            return [
                {side: bound, "reason": f"Not possible: this must be {words}."}
                for side, bound, words in bounds
                if abs(bound) < inf
            ]
        if name not in self.ranges:
            return [{"below": 0, "reason": "This page takes no negative value here."}]
        low, high = self.ranges[name]
        reach = _WIDTHS * (high - low or abs(high))
        signs = [{"below": 0, "reason": _NEGATIVE}] if low >= 0 else []
        return [
            *signs,
            {"below": low - reach, "reason": _TOO_FAR},
            {"above": high + reach, "reason": _TOO_FAR},
        ]


def _value_labels(column: Column, given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping) or not given:
        raise DataError(
            f"value_labels must have a dict for {column.name!r}, as in {_EXAMPLES['value_labels']}."
        )
    named = [plain_level(level) for level in given]
    if column.levels is None:
        keys = [float(x) if isinstance(x, bool) else number_in(x) for x in named]
    else:
        keys = [column.levels[k] if k >= 0 else None for k in positions_among(named, column.levels)]
    if None in keys:
        values = quoted(column.levels) if column.levels else "numbers"
        raise DataError(
            f"value_labels has {quoted([named[keys.index(None)]])} for {column.name!r}, whose "
            f"values are {values}."
        )
    return {level_key(key): str(label) for key, label in zip(keys, given.values(), strict=True)}


def _limits(column: Column, given: Any) -> tuple[float, float]:
    if column.levels is not None:
        raise DataError(f"limits are for numbers, and {column.name!r} is a choice of levels.")
    ends = list(given) if isinstance(given, tuple | list) else []
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low, high = (
            far if x is None else float(x) for x, far in zip(ends, (-inf, inf), strict=True)
        )
        if low < high:
            return low, high
    raise DataError(
        f"The limits of {column.name!r} must be its lowest and its highest possible value, or None "
        f"for no limit, as in (18, 100); not {given!r}."
    )
