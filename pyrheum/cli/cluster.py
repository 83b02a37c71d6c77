"""``pyrheum cluster`` and ``pyrheum demo``."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import pyrheum as rh
from pyrheum.cli.checking import Check, checked, require_r
from pyrheum.cli.options import (
    EXISTING_FILE,
    Reader,
    input_options,
    list_option,
    read_k,
    run_options,
)
from pyrheum.cli.output import (
    Files,
    classes_csv,
    model_file,
    reports,
    require_writable,
    show,
    write_folder,
)
from pyrheum.core.errors import ignoring_warnings

_TIMES = click.option(
    "--times",
    type=click.IntRange(0),
    help="Subsamples; 0 skips them.  [default: 200, and 20 for a severity model]",
)
_MODEL = click.option(
    "--model",
    default="auto",
    type=click.Choice(["auto", "independent"]),
    help="Compare classes with a range of severity, or fit only the usual model.",
)
_PAPERS_K = range(2, 11)
_MEANS = {"class": "Class", "variable": "Variable", "mean": "Mean", "sd": "SD"}
_SCORES = {"tjc": "Tender joints", "sjc": "Swollen joints", "pasi": "PASI"}
_SCORES |= {"lei": "Leeds Enthesitis Index", "dactylitis": "Dactylitis count", "mnapsi": "mNAPSI"}
_ROW = "row of the file"


def _domains(
    _: click.Context, __: click.Parameter, texts: list[str]
) -> dict[str, list[str]] | None:
    if not all("=" in text for text in texts):
        raise click.BadParameter("Write a domain like hands=mcp2,mcp3,wrist.")
    parts = (text.partition("=") for text in texts)
    return {name: [x.strip() for x in items.split(",")] for name, _, items in parts} or None


@click.command(short_help="Say whether patients form subgroups.")
@click.argument("file", type=EXISTING_FILE)
@click.option("--id", metavar="COLUMN", help="The column that names the patients.")
@click.option(
    "--k",
    callback=read_k,
    help="Numbers of classes to try.  [default: 1-8, and 2-10 for the usual model]",
)
@_MODEL
@_TIMES
@click.option("--fraction", default=0.8, help="The share of patients in a subsample.")
@click.option("--starts", type=int, help="Random starts of each final fit.  [default: as needed]")
@click.option("--weights", metavar="COLUMN", help="Counts of patients; skips the consensus.")
@list_option("--continuous", "Items that are measurements.")
@list_option("--counts", "Items that are counts.")
@click.option(
    "--domain",
    "domains",
    multiple=True,
    metavar="NAME=ITEMS",
    callback=_domains,
    help="A domain's items.  [default: from names and correlations]",
)
@list_option("--describe", "Not items, but to be tabulated by class.")
@list_option("--exclude", "Not items.")
@run_options
@input_options
def cluster(
    file: Path,
    describe: list[str],
    exclude: list[str],
    out: Path,
    word: bool,
    check_r: bool,
    read: Reader,
    **options: Any,
) -> None:
    """Say whether the patients of FILE form subgroups, and test their stability.

    FILE has a row per patient and a column per item. The results are classes.csv, selection.csv,
    model.json and report.html.
    """
    from pyrheum.data.tables import require_columns

    analysis = _Analysis(**options)
    if analysis.weights and analysis.times:
        raise click.UsageError("The consensus needs a row per patient: drop --weights or --times.")
    _prepare(out, check_r)
    named = [*filter(None, [analysis.weights]), *analysis.continuous, *analysis.counts]
    table = read(file, id=analysis.id, expected=[*named, *describe, *exclude])
    table.index += 1  # Messages count rows as people do.
    require_columns(table, [*describe, *exclude], str(file))
    _require_describable(table, describe, analysis)
    items = table.drop(columns=[*describe, *exclude])
    title = f"Subgroups in {file.name}"
    write_folder(out, *_results(analysis, items, title, table, describe, check_r, word), file)


@click.command(short_help="Look for subgroups in a simulated cohort.")
@_MODEL
@_TIMES
@run_options
def demo(out: Path, word: bool, check_r: bool, **options: Any) -> None:
    """Look for subgroups in 1,894 simulated patients with psoriatic arthritis, on 206 items."""
    _prepare(out, check_r)
    items, scores = rh.datasets.psa(), rh.datasets.psa_truth().select_dtypes("number")
    items = rh.declare(items, labels={x: _site_label(x) for x in items})
    scores = rh.declare(scores, labels=_SCORES)
    analysis = _Analysis(id="patient", **options)
    title = "Subgroups in a simulated psoriatic arthritis cohort"
    write_folder(out, *_results(analysis, items, title, scores, list(scores), check_r, word))


def _site_label(item: str) -> str:
    words = item.replace("_", " ").capitalize()
    return re.sub(r"\b(mcp|pip|dip|cmc|mtp)(?=\d)", lambda joint: joint[0].upper(), words)


def _prepare(out: Path, check_r: bool) -> None:
    """Refuse now what would otherwise fail after the analysis."""
    require_r(check_r, "mixture")
    require_writable(out, "classes.csv", "selection.csv")


@dataclass
class _Analysis:
    model: str
    times: int | None
    seed: int
    jobs: int | None
    id: str | None
    k: Sequence[int] = ()
    fraction: float = 0.8
    starts: int | None = None
    weights: str | None = None
    continuous: Sequence[str] = ()
    counts: Sequence[str] = ()
    domains: dict[str, list[str]] | None = None

    def subgroups(self, items: Any) -> tuple["rh.Subgroups", "rh.Consensus | None"]:
        """Return the verdict and, if there are classes, their stability."""
        ks: dict[str, Any] = {"k": self.k} if self.k else {}
        found = rh.subgroups(items, weights=self.weights, starts=self.starts, **ks, **self._common)
        times = self._times(20 if found.classes.parameters.model == "severity" else 200)
        if found.classes.k == 1 or not times:
            return found, None
        return found, found.consensus(times=times, fraction=self.fraction, n_jobs=self.jobs)

    def independent(self, items: Any) -> tuple["rh.LatentClasses", "rh.Consensus | None"]:
        """Fit all patients at each k, for the journals' table. A consensus has the choice of k."""
        k, times, options = self.k or _PAPERS_K, self._times(200), self._common
        options |= {} if self.starts is None else {"starts": self.starts}
        if not times:
            return rh.lca(items, k, weights=self.weights, **options), None
        stable = rh.consensus(items, k, times=times, fraction=self.fraction, **options)
        with ignoring_warnings(category=rh.PyrheumWarning):
            stable.classes = rh.lca(items, k, **options).at(stable.k)
        return stable.classes, stable

    def for_comparison(self, items: Any) -> "rh.Result | rh.PyrheumError":
        """Return the usual analysis, checked for the report; or why it cannot be done."""
        try:
            with ignoring_warnings(category=rh.PyrheumWarning):  # Its section has them as notes.
                classes, stable = self.independent(items)
        except rh.PyrheumError as error:
            return error
        classes.parts()
        return stable or classes

    @property
    def _common(self) -> dict[str, Any]:
        kinds = {"continuous": self.continuous, "counts": self.counts, "domains": self.domains}
        return kinds | {"id": self.id, "seed": self.seed, "n_jobs": self.jobs}

    def _times(self, default: int) -> int:
        return 0 if self.weights else default if self.times is None else self.times


def _require_describable(table: Any, columns: list[str], analysis: _Analysis) -> None:
    """Refuse a date or free text now, not after the analysis."""
    from pyrheum.data.numbers import as_numbers

    if analysis.weights:  # Table 1 takes no weights, so these get only means.
        for name in columns:
            as_numbers(table[name], f"The column {name!r}, named by --describe beside --weights,")
    elif columns:
        rh.table_one(table, columns, id=analysis.id)


def _results(
    analysis: _Analysis,
    items: Any,
    title: str,
    data: Any,
    described: list[str],
    check_r: bool,
    word: bool,
) -> tuple[Files, Check]:
    """Print the answer, and return the text of each file."""
    from pyrheum.core.parallel import run_tasks
    from pyrheum.io.writing import csv_text

    results: list[rh.Result]
    supplement: list[rh.Result] = []
    answer: rh.Result
    if analysis.model == "independent":
        classes, stable = analysis.independent(items)
        selection = classes.selection.merge(stable.selection) if stable else classes.selection
        answer = stable or classes
        answer.parts()  # The report checks the classes, so the terminal can give the verdict.
        results = [answer]
    else:
        # Each analysis has steps that use one core, so the two share the machine.
        steps: list[Any] = [analysis.subgroups, analysis.for_comparison]
        answers = run_tasks(lambda step: step(items), steps, n_jobs=analysis.jobs or -1)
        (found, stable), usual = answers
        classes, selection, answer = found.classes, found.selection, stable or found
        results = [*filter(None, [found, stable])]
        if isinstance(usual, rh.Result):
            supplement.append(usual)
        else:
            click.echo(f"The report leaves out the usual model. {usual}", err=True)
    show(repr(answer))
    check = checked(check_r, supplement[0] if supplement else answer)
    # On the first page, a check of the usual model would pass for one of the answer.
    (supplement or results).extend(check.results)
    tables = {}
    if described and analysis.weights:
        tables["Mean and SD by class"] = classes.describe(data, described).rename(columns=_MEANS)
    elif described:
        # Tests between assigned labels would ignore that some are wrong.
        by = classes.labels if analysis.id else classes.labels.rename_axis(_ROW)
        data = data if analysis.id else data.rename_axis(_ROW)
        results.append(rh.table_one(data, described, by=by, tests=False))
    texts = {
        "classes.csv": classes_csv(classes),
        "selection.csv": csv_text(selection),
        "model.json": model_file("model.json", classes),
        **reports(*results, supplement=supplement, title=title, tables=tables, word=word),
    }
    return texts, check
