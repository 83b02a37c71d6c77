"""What ``cross_check`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import r_bridge
from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import DataError, quoted
from pyrheum.core.headings import Heading
from pyrheum.core.prose import joined
from pyrheum.core.result import Result
from pyrheum.io.writing import FilePath, output_path, write_files

_SCRIPT_HEAD = """\
# A cross-check of a pyrheum result. It needs only R: run it with Rscript, or with source().
# It holds the data of the analysis, so share it only with those who may see them.

"""


@dataclass(frozen=True)
class Rerun:
    """Everything that R is given. The live check and the script both make this one call."""

    sources: list[str]
    jobs: list[dict[str, Any]]
    subject: str
    notes: list[str]

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments of ``cross_check`` in compare.R."""
        words = {"subject": self.subject, "notes": self.notes}
        return {"jobs": self.jobs, "packages": r_bridge.packages_of(self.sources), **words}

    def script(self) -> str:
        """Write the call out, with a last line that prints its table."""
        call = r_bridge.script(self.sources, "cross_check", self.arguments)
        return f"{_SCRIPT_HEAD}{call}show_check(result)\n"


@dataclass(kw_only=True, repr=False, eq=False)
class CrossCheck(Result):
    """A result's numbers beside R's, or beside a publication's.

    Attributes
    ----------
    agrees : bool
        Whether every quantity is within its tolerance.
    versions : dict
        Of pyrheum and, for a check against R, of R and each package used.
    """

    table: pd.DataFrame
    subject: str
    versions: dict[str, str]
    remarks: list[str] = field(default_factory=list)
    rerun: Rerun | None = None

    @property
    def agrees(self) -> bool:
        return len(self.table) > 0 and bool(self.table["agrees"].all())

    def __bool__(self) -> bool:
        """So that ``assert rh.cross_check(result)`` can fail."""
        return self.agrees

    def tidy(self) -> pd.DataFrame:
        """Return a row per quantity: quantity, python, r, difference, tolerance, agrees, cause.

        ``cause`` names any known reason for a disagreement. Against a publication, ``published``
        takes the place of ``r``, and ``printed`` that of ``cause``.
        """
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return the verdict and the counts of quantities."""
        counts = {"n_quantities": len(self.table), "n_agreeing": self.table["agrees"].sum()}
        return pd.DataFrame([{"agrees": self.agrees, **counts}])

    @property
    def _other(self) -> str:
        return "the printed numbers" if self.rerun is None else "R"

    def headline(self) -> str:
        return f"Check against {self._other}: {self.subject}"

    def answer(self) -> Answer:
        differing, n = self.table["quantity"][~self.table["agrees"]], len(self.table)
        caution = f"These differ from {self._other}: {quoted(differing, 3)}."
        return Answer(
            f"{n - len(differing):,} of {n:,} quantities agree with {self._other}.",
            [caution] if len(differing) else [],
        )

    def headings(self) -> Mapping[str, Heading]:
        plain = ["quantity", "published", "printed", "difference", "agrees", "cause"]
        return {name: Heading(name.capitalize()) for name in [*plain, "software", "version"]} | {
            "python": Heading("pyrheum"),
            "r": Heading("R"),
            "tolerance": Heading("Tolerance", "the greatest difference that counts as agreement"),
        }

    def methods(self) -> list[Step]:
        if self.rerun is None:
            return [Step("The results were compared with published numbers.")]
        used = joined(f"{name} {x}" for name, x in self.versions.items() if name != "pyrheum")
        return [Step(f"The results were checked against {used}.")]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the comparison, any disagreements first, and the versions."""
        table = self.table.sort_values("agrees", kind="stable", ignore_index=True)
        # Three decimals, as in other summaries, would hide the very digits that are compared.
        for name in table.select_dtypes(float):
            digits = 2 if name in ("difference", "tolerance") else 10
            table[name] = ["NA" if np.isnan(x) else f"{x:.{digits}g}" for x in table[name]]
        if "cause" in table and not table["cause"].str.len().any():
            table = table.drop(columns="cause")
        versions = pd.DataFrame(self.versions.items(), columns=["software", "version"])
        return {"Comparison": table, "Versions": versions}

    def notes(self) -> list[str]:
        return list(self.remarks)

    def script(self, path: FilePath | None = None) -> str:
        """Return an R script that repeats the check, and write it to ``path`` if given.

        It carries the patients' data and pyrheum's values, and needs neither Python nor rpy2.
        """
        if self.rerun is None:
            raise DataError("A comparison with printed numbers runs no R, so it has no script.")
        text = self.rerun.script()
        if path is not None:
            write_files({output_path(path, "An R script", ".R"): text})
        return text
