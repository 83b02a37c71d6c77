"""The words in which a reader sees variables and their levels."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

_YES_NO = {"1": "Yes", "0": "No"}


@dataclass(frozen=True)
class Codebook:
    """Labels by variable, and by variable and level. Whatever has none keeps its own name.

    Both are plain data, keyed by ``str(name)`` and ``level_key(level)``, so a file can hold them.
    """

    variables: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def from_file(cls, stored: Mapping[str, Any] | None) -> Self:
        """Rebuild one from the fields that a model file holds, if it holds any."""

        def texts(labels: Mapping[str, Any]) -> dict[str, str]:
            return {key: str(label) for key, label in labels.items()}

        if stored is None:
            return cls()
        levels = {name: texts(each) for name, each in stored["levels"].items()}
        return cls(texts(stored["variables"]), levels)

    def variable(self, name: Hashable) -> str:
        """Return a variable's label."""
        return self.variables.get(str(name), str(name))

    def level(self, name: Hashable, level: Any, *, yes_no: bool = False) -> str:
        """Return a level's label. Truth values are Yes and No, as are 1 and 0 if ``yes_no``."""
        key = level_key(level)
        plain = _YES_NO if yes_no or isinstance(level, bool | np.bool_) else {}
        return self.levels.get(str(name), {}).get(key, plain.get(key, key))

    def condition(self, name: Hashable, level: Any, *, yes_no: bool = False) -> str:
        """Say that a variable has a level: "Sex: Female", but only "Smoker" for its Yes."""
        words = self.level(name, level, yes_no=yes_no)
        if words.casefold() == "yes":
            return self.variable(name)
        return f"{self.variable(name)}: {words}"

    def among(self, names: Iterable[Hashable]) -> Self:
        """Keep the labels of some variables."""
        kept = set(map(str, names))
        return type(self)(
            {name: label for name, label in self.variables.items() if name in kept},
            {name: labels for name, labels in self.levels.items() if name in kept},
        )

    def __or__(self, other: "Codebook") -> "Codebook":
        """Join two, of which the second has the last word."""
        return Codebook({**self.variables, **other.variables}, {**self.levels, **other.levels})


def level_key(level: Any) -> str:
    """Write a level so that 1, 1.0, True and "1" are the same, as they are from file to file."""
    if isinstance(level, bool | np.bool_):
        return str(int(level))
    return f"{level:.15g}" if isinstance(level, float | np.floating) else str(level)
