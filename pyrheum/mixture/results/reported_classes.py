"""Fitted classes as a reader meets them: the answer, tables, figures and methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import counted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.figures.selection_figures import draw_criteria, draw_rivals
from pyrheum.mixture.interface import Evidence, Parameters
from pyrheum.mixture.results.portraits import for_a_report, portraits
from pyrheum.mixture.wording import search_words, trust
from pyrheum.mixture.wording.class_lines import by_class, class_lines, in_words, sizes_text
from pyrheum.mixture.wording.side_by_side import ClassResult

_CHECK_FIRST = "Do not take them for subgroups before a check with the patients: ask for .verdict."


@dataclass(kw_only=True, repr=False, eq=False)
class ReportedClasses(ClassResult):
    """The base of ``ClassModel``. ``rivals`` is the table from which ``subgroups`` chose it."""

    parameters: Parameters
    assigned: Floats
    selection: pd.DataFrame
    names: list[Any] | None = None
    known_evidence: Evidence | None = None
    rivals: pd.DataFrame | None = None

    @property
    def k(self) -> int:
        return len(self.assigned)

    @property
    def n(self) -> int:
        return round(self.assigned.sum())

    @property
    def classes(self) -> pd.Index:
        """The classes' names."""
        if self.names is None:
            return pd.RangeIndex(1, self.k + 1, name="class")
        return pd.Index(self.names, name="class")

    @cached_property
    def statistics(self) -> dict[str, Any]:
        """This fit's row of the selection table."""
        return {str(x): y for x, y in self.selection[self._chosen].to_dict("records")[0].items()}

    @property
    def _chosen(self) -> pd.Series:
        own = self.parameters.variant() | {"k": self.k}
        return (self.selection[list(own)] == pd.Series(own)).all(axis=1)

    @property
    def _assigned(self) -> pd.Series:
        return pd.Series(self.assigned, self.classes)

    def evidence(self, *, only_if_quick: bool = False) -> Evidence | None:
        """Return the grounds of the verdict; None where they are not at hand.

        :meta private:
        """
        return self.known_evidence

    @property
    def doubted(self) -> bool:
        """Whether these are several classes that were checked, and are no subgroups.

        :meta private:
        """
        evidence = self.evidence(only_if_quick=True)
        return self.k > 1 and evidence is not None and evidence.verdict != "subgroups"

    @cached_property
    def _described(self) -> Parameters:
        """The fit as a reader is told of it."""
        return self.parameters

    def _traits(self, domains: Domains | None = None, level: float | None = None) -> pd.DataFrame:
        """Tabulate the traits under their labels. Limits at a ``level`` need the patients."""
        parameters, domains = self._described, domains or self.settings.get("domains")
        return parameters.traits(self.codebook).table(self.classes, parameters.shares, domains)

    def sentences(self) -> list[str]:
        """Say, in a sentence for each class, what sets it apart from the others."""
        classes = by_class(self._traits(), self.k) if self.k > 1 else []
        return [
            f"{class_title(name)} ({share:.0%}): {in_words(own)}."
            for name, own, share in zip(self.classes, classes, self.parameters.shares, strict=False)
        ]

    def headline(self) -> str:
        classes = counted(self.k, "latent class", "latent classes")
        return f"{classes} of {self.n:,} patients on {self.parameters.subject(self.codebook)}"

    def answer(self) -> Answer:
        evidence, parameters = self.evidence(only_if_quick=True), self._described
        conclusion = evidence.answer if evidence else _unchecked(self.k)
        cautions = [*(evidence.cautions if evidence else []), *self.doubts()]
        if evidence is None and self.k > 1:
            cautions.insert(0, _CHECK_FIRST)
        if self.doubted:
            parts = (
                f"The fit divides the cohort into groups of {sizes_text(self._assigned)}, but "
                "these should not be reported as kinds of patient."
            )
            return Answer(conclusion, cautions, [parts])
        details = parameters.details(self.codebook)
        if self.k > 1 or parameters.traits(self.codebook).is_course:
            details = [*class_lines(self._traits(), self._assigned), *details]
        if self.k > 1:
            clarity = self._clarity()
            cautions += [*self._model_cautions, *trust.small_classes(self._assigned)]
            tried = self.selection if self.rivals is None else self.rivals
            cautions += [*clarity.cautions, *search_words.stopped_too_soon(tried, self.k)]
            if self.rivals is not None:
                details.append("They remain after allowing for degrees of severity.")
            details += clarity.details
        return Answer(conclusion, cautions, details)

    def _clarity(self) -> trust.Remarks:
        return trust.clarity_by_entropy(self.statistics["entropy"])

    @cached_property
    def _model_cautions(self) -> list[str]:
        return self.parameters.cautions()

    def doubts(self) -> list[str]:
        """Return the reasons, if any, to doubt that this fit is the best with its ``k``."""
        fit, reasons = self.statistics, []
        if not fit["converged"]:
            reasons.append(f"The fit with {self.k} classes did not converge. Try fewer classes.")
        if fit["starts_at_best"] == 1 < fit["starts"]:
            reasons.append(
                f"With {self.k} classes, only one of {fit['starts']} starts reached the best "
                "likelihood, so a better fit may exist. Raise starts, or try fewer classes."
            )
        if not self.assigned.all():
            empty = self.classes[self.assigned.argmin()]
            reasons.append(f"Class {empty} is nobody's likeliest class. Try fewer classes.")
        return reasons

    def notes(self) -> list[str]:
        evidence, fits = self.evidence(only_if_quick=True), self.selection
        notes = [*(evidence.reasons if evidence else []), *super().notes()]
        notes += search_words.never_selected(
            fits, self.settings["k"] if self.rivals is None else []
        )
        if self.rivals is None:  # Those are fitted only closely enough to rank them.
            notes += search_words.convergence(fits[~self._chosen])
        return [*notes, *self.parameters.notes(self.codebook), *self._model_cautions]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if self.rivals is not None:
            tables["The models that were compared"] = search_words.rivals_table(self.rivals)
        if self.rivals is None or "bootstrap_p" in self.selection:
            tables["The models that were fitted"] = self._fit_table()
        if self.k > 1:
            tables["The size of each class"] = self._size_table()
        return tables | self._described.tables(self.classes, self.codebook)

    def _fit_table(self) -> pd.DataFrame:
        return search_words.fit_table(self.selection, self._chosen, self.parameters.variant())

    def _size_table(self) -> pd.DataFrame:
        sizes = {"assigned": self.assigned, "share_assigned": self.assigned / self.assigned.sum()}
        return pd.DataFrame({"class": self.classes, **sizes, "share": self.parameters.shares})

    def headings(self) -> Mapping[str, Heading]:
        return {**super().headings(), **self.parameters.headings(self.codebook)}

    def plots(self) -> dict[str, Plot]:
        plots = portraits(self._traits, self._assigned, self._model_plots())
        return for_a_report(plots | {"bic": self._bic_plot()}, self.k, slices=self.doubted)

    def _model_plots(self) -> dict[str, Plot]:
        return self.parameters.plots(self._assigned, self.codebook)

    def _bic_plot(self) -> Plot:
        if self.rivals is None:
            table, by = self.selection.assign(chosen=self._chosen), [*self.parameters.variant()]
        else:
            table, by = search_words.rivals_table(self.rivals), ["model"]

        def draw(_: object, ax: Any) -> None:
            if not by:
                return draw_criteria(ax, table, self.k)
            names = table[by[0]].map(self.headings()[by[0]].written or str)
            return draw_rivals(ax, table.assign(kind=names), "kind", table["chosen"])

        caption = "How well each number of classes fits, allowing for its parameters."
        if by and (meaning := self.headings()[by[0]].meaning):
            caption += f" The legend says {meaning}."
        return Plot(draw, caption, (5.8, 3.8), reported=table["k"].nunique() > 1)

    def methods(self) -> list[Step]:
        saved = Step(f"The classes were those of a model fitted earlier, to {self.n:,} patients.")
        return [saved, *self.parameters.methods(self.codebook)]

    def topics(self) -> set[Topic]:
        topics = {Topic.CLASSES, Topic.ENTROPY} if self.k > 1 else {Topic.CLASSES}
        if self.parameters.traits(self.codebook).is_course:
            topics.add(Topic.TRAJECTORIES)
        return topics


def _unchecked(k: int) -> str:
    if k == 1:
        return trust.ONE_CLASS
    return f"These {k} classes are unchecked, and may be only slices of severity."
