"""What classes are like, in real units, and what sets each apart from the others."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook
from pyrheum.core.prose import number_text
from pyrheum.data.levels import spelling
from pyrheum.mixture.domains import Domains, named_domains
from pyrheum.mixture.items import Items
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.intervals import wilson

# Classes that never overlap would be infinitely far apart. This holds them to about 20 SDs.
_LEAST_VARIANCE = 0.01
_YES, _NO = (1, "yes", "true"), (0, "no", "false")


class Trait(NamedTuple):
    """One number that describes a class."""

    item: Hashable
    label: str
    scale: str  # "share" of patients, mean "grade", "measure", or the height of a "course".
    low: float = -np.inf
    high: float = np.inf
    adds: bool = False  # Whether it counts towards its domain's total.
    at: str = ""  # The time, on a course.
    span: str = ""  # The ends of a graded item, in words.


@dataclass(frozen=True)
class Traits:
    """Arrays have a row for each class, and a column for each trait."""

    each: list[Trait]
    means: Floats
    sds: Floats  # Among the patients of a class.
    items: list[Hashable] = field(default_factory=list)  # With those that have no trait.

    @classmethod
    def of_items(
        cls, items: Items, probabilities: Floats, means: Floats, sds: Floats, codebook: Codebook
    ) -> Self:
        """Give a yes/no or graded item one trait, and an item with no order one for each level."""
        each, centres, variances = [], [], []
        for first, (name, levels) in zip(items.first_levels, items.levels.items(), strict=True):
            chances = probabilities[:, first : first + len(levels)]
            for trait, values in _scored(name, levels, name not in items.unordered, codebook):
                each.append(trait)
                centres.append(chances @ values)
                variances.append(np.maximum(chances @ values**2 - centres[-1] ** 2, 0))
        for name, is_count in zip(items.continuous, items.is_count, strict=True):
            low = 0 if is_count else -np.inf
            each.append(Trait(name, codebook.variable(name), "measure", low))
        spreads = np.column_stack([*np.sqrt(variances), sds])
        return cls(each, np.column_stack([*centres, means]), spreads, items.names)

    @property
    def is_course(self) -> bool:
        return any(trait.scale == "course" for trait in self.each)

    def table(self, classes: pd.Index, shares: Floats, domains: Domains | None) -> pd.DataFrame:
        """Return a row for each class and trait, with the items of a domain together.

        ``difference`` is from the other classes' patients, in the root mean square of both SDs.
        ``cohort`` and ``cohort_sd`` are everyone's mean and SD.
        """
        about = pd.DataFrame(self.each, columns=Trait._fields)
        about["item"] = pd.Series([trait.item for trait in self.each], dtype=object)
        places: dict[Hashable, list[int]] = {item: [] for item in self.items}
        for place, trait in enumerate(self.each):
            places.setdefault(trait.item, []).append(place)
        groups = named_domains(list(places), domains) or {"": list(places)}
        rows = [(x, j) for x, members in groups.items() for item in members for j in places[item]]
        order = [place for _, place in rows]
        about = about.iloc[order].assign(domain=[domain for domain, _ in rows])

        means, variances = self.means[:, order], self.sds[:, order] ** 2
        centre = shares @ means
        others = shares * (1 - np.eye(len(shares))) if len(shares) > 1 else np.ones((1, 1))
        others /= others.sum(axis=1, keepdims=True)
        squares, rest = variances + (means - centre) ** 2, others @ means
        pooled = (variances + others @ squares - (rest - centre) ** 2) / 2
        pooled = np.maximum(pooled, _LEAST_VARIANCE * (shares @ squares) + 1e-300)
        return (
            classes.to_frame(index=False)
            .merge(about, how="cross")
            .assign(
                estimate=means.ravel(),
                sd=np.sqrt(variances).ravel(),
                others=rest.ravel(),
                cohort=np.tile(centre, len(shares)),
                cohort_sd=np.tile(np.sqrt(shares @ squares), len(shares)),
                difference=((means - rest) / np.sqrt(pooled)).ravel(),
            )
        )


def is_yes_no(levels: list[Any]) -> bool:
    """Tell an item whose higher level means only that it is present."""
    spelt = [spelling(level) for level in levels]
    if len(spelt) == 1:
        return spelt[0] in (*_YES, *_NO)
    return len(spelt) == 2 and spelt[1] in _YES


def answer_words(name: Hashable, levels: list[Any], level: Any, codebook: Codebook) -> str:
    """Name an answer: "Pain: severe", but only "Dactylitis" for its yes."""
    plain_yes = is_yes_no(levels) and spelling(level) in _YES and str(name) not in codebook.levels
    return codebook.variable(name) if plain_yes else codebook.condition(name, level)


def _scored(
    name: Hashable, levels: list[Any], ordered: bool, codebook: Codebook
) -> list[tuple[Trait, Floats]]:
    """Return an item's traits, each with the value that it gives to every level."""
    label = codebook.variable(name)
    if ordered and len(levels) > 2:
        numeric = all(isinstance(level, int | float) for level in levels)
        rising = numeric and levels == sorted(levels)
        values = np.array(levels if rising else range(len(levels)), dtype=float)
        ends = [dict.fromkeys([f"{values[x]:g}", codebook.level(name, levels[x])]) for x in (0, -1)]
        span = " to ".join(" = ".join(end) for end in ends)
        return [(Trait(name, label, "grade", values[0], values[-1], True, span=span), values)]
    if ordered and is_yes_no(levels):
        found = np.array([spelling(level) in _YES for level in levels], dtype=float)
        label = answer_words(name, levels, levels[-1], codebook) if found[-1] else label
        return [(Trait(name, label, "share", 0, 1, adds=True), found)]
    marks = np.eye(len(levels))
    return [
        (Trait(name, codebook.condition(name, levels[code]), "share", 0, 1, ordered), marks[code])
        for code in range(1 if len(levels) <= 2 else 0, len(levels))
    ]


def with_limits(traits: pd.DataFrame, sizes: Floats, level: float) -> pd.DataFrame:
    """Add limits for means that are each worth so many patients: Wilson's for a share."""
    estimate = traits["estimate"].to_numpy()
    margin = normal_quantile(level) * traits["sd"].to_numpy() / np.sqrt(sizes)
    shares = wilson(estimate.clip(0, 1) * sizes, sizes, level)
    limits = np.where(traits["scale"] == "share", shares, [estimate - margin, estimate + margin])
    low, high = limits.clip(traits["low"].to_numpy(), traits["high"].to_numpy())
    return traits.assign(conf_low=low, conf_high=high)


def by_domain(traits: pd.DataFrame) -> pd.DataFrame:
    """Add up a table's yes/no and graded items. A domain's difference is the mean of theirs."""
    added = traits[traits["adds"] & (traits["domain"] != "")]
    columns = {x: (x, "sum") for x in ("low", "high", "estimate", "others")}
    grouped = added.groupby(["class", "domain"], sort=False)
    totals = grouped.agg(items=("item", "size"), **columns, difference=("difference", "mean"))
    return totals.reset_index()


def most_different(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """Keep the classes in order, and within each the rows that differ most, first."""
    rank = np.lexsort([-table["difference"].abs().round(9), pd.factorize(table["class"])[0]])
    return table.iloc[rank].groupby("class", sort=False).head(top or len(table))


def written(value: float, scale: str = "measure") -> str:
    """Write a trait's value with as many digits as a reader needs."""
    if scale == "share":
        return f"{value:.0%}"
    if scale == "grade":
        return f"{value:.1f}"
    return number_text(value)
