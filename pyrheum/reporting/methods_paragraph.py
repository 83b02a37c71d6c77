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
    """A paragraph that cites its ``references`` by number, in the order of their first mention."""

    paragraph: str
    references: list[str]

    @classmethod
    def of(cls, main: list[Step], supplementary: list[Step], more_sources: Sequence[str]) -> Self:
        """Write each step once, and then the software."""
        further = [step for step in supplementary if step not in main]
        steps = [*main, _SUPPLEMENT, *further] if further else main
        distinct = list({step.sentence: step for step in steps}.values())
        cited = [source for step in distinct for source in step.sources]
        references = list(dict.fromkeys([*cited, *more_sources]))
        sentences = [_citing(step, references) for step in distinct]
        libraries = dict.fromkeys(name for step in distinct for name in step.software)
        software = f"pyrheum {version('pyrheum')}"
        if libraries:
            software += f", with {joined(f'{name} {version(name)}' for name in libraries)},"
        sentences.append(f"The analyses used {software} in Python {platform.python_version()}.")
        return cls(" ".join(sentences), references)

    def citation(self, source: str) -> str:
        """Return the mark by which a reference is cited."""
        return f"[{self.references.index(source) + 1}]"


def _citing(step: Step, references: list[str]) -> str:
    if not step.sources:
        return step.sentence
    numbers = sorted({references.index(source) + 1 for source in step.sources})
    return f"{step.sentence.removesuffix('.')} [{', '.join(map(str, numbers))}]."
