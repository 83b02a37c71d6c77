"""A result as a terminal or a notebook shows it."""

from collections.abc import Sequence
from html import escape
from typing import Self

from pyrheum.core.account import Answer
from pyrheum.core.display import DisplayTable
from pyrheum.core.prose import filled


class Summary(str):
    """Text that shows as tables in a notebook. ``html`` has every user's label escaped."""

    html: str

    @classmethod
    def of(
        cls,
        answer: Answer,
        notes: Sequence[str] = (),
        tables: Sequence[DisplayTable] = (),
        *,
        keys: bool = False,
    ) -> Self:
        """Lay out the answer, then any notes that it lacks, and the tables with or without keys."""
        notes = [note for note in dict.fromkeys(notes) if note not in answer.sentences()]
        text = [str(answer), *map(filled, notes)]

        html = [f"<p><strong>{escape(answer.conclusion)}</strong></p>"]
        html += [f"<p><em>{escape(caution)}</em></p>" for caution in answer.cautions]
        if answer.details:
            html += ["<ul>", *(f"<li>{escape(each)}</li>" for each in answer.details), "</ul>"]
        html += [f'<p class="note">{escape(note)}</p>' for note in notes]

        for table in tables:
            text.append(f"{table.caption}\n{table.text()}")
            html.append(f"<p>{escape(table.caption)}</p>{table.html()}")
            if keys and (key := " ".join(table.key)):
                text[-1] += f"\n{filled(key)}"
                html.append(f"<p><small>{escape(key)}</small></p>")
        summary = cls("\n\n".join(text))
        summary.html = "\n".join(html)
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html
