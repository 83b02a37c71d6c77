"""The methods paragraph: what the results say was done, with citations and versions."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

from pyrheum.core.account import Step
from pyrheum.core.prose import joined

_SUPPLEMENT = Step("The supplementary analyses were as follows.")


@dataclass(frozen=True)
class Methods:
    """A paragraph, and any on the supplement, that cite ``references`` by number in their order."""

    paragraphs: list[str]
    references: list[str]

    @classmethod
    def of(cls, main: list[Step], supplementary: list[Step], more_sources: Sequence[str]) -> Self:
        """Write each step once, with the software after the main ones."""
        further = [step for step in supplementary if step not in main]
        steps = [*main, _SUPPLEMENT, *further] if further else main
        distinct = list({step.sentence: step for step in steps}.values())
        n_main = distinct.index(_SUPPLEMENT) if further else len(distinct)
        cited = [source for step in distinct for source in step.sources]
        references = list(dict.fromkeys([*cited, *more_sources]))
        sentences = [_citing(step, references) for step in distinct]
        libraries = dict.fromkeys(name for step in distinct for name in step.software)
        software = f"pyrheum {version('pyrheum')}"
        if libraries:
            software += f", with {joined(f'{name} {version(name)}' for name in libraries)},"
        used = f"The analyses used {software} in Python {platform.python_version()}."
        paragraphs = [*sentences[:n_main], used], sentences[n_main:]
        return cls([" ".join(each) for each in paragraphs if each], references)

    def citation(self, source: str) -> str:
        """Return the mark by which a reference is cited."""
        return f"[{self.references.index(source) + 1}]"


def _citing(step: Step, references: list[str]) -> str:
    if not step.sources:
        return step.sentence
    numbers = sorted({references.index(source) + 1 for source in step.sources})
    return f"{step.sentence.removesuffix('.')} [{', '.join(map(str, numbers))}]."
