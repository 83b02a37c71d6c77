"""``pyrheum trajectories``."""

from pathlib import Path
from typing import Any

import click

import pyrheum as rh
from pyrheum.cli.checking import checked, require_r
from pyrheum.cli.options import (
    EXISTING_FILE,
    Reader,
    input_options,
    list_option,
    read_k,
    run_options,
)
from pyrheum.cli.output import model_file, reports, require_writable, rows_csv, show, write_folder

_TABLES = ["classes.csv", "curves.csv", "selection.csv"]


def _by_score(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """Read ``value`` for every score, under the key "", or ``score=value`` for one."""
    found: dict[str, Any] = {}
    for text in given:
        score, _equals, value = (part.strip() for part in text.rpartition("="))
        try:
            found[score] = float(value)
        except ValueError:
            found[score] = None if value == "none" else value
    return found


def _scale_option(flag: str, value: str, help: str) -> Any:
    metavar, help = f"[SCORE=]{value}", f"{help}  [default: auto]"
    return click.option(flag, multiple=True, callback=_by_score, metavar=metavar, help=help)


@click.command(short_help="Find classes of trajectories.")
@click.argument("file", type=EXISTING_FILE)
@list_option("--scores", "What is followed.  [required]")
@click.option("--id", required=True, metavar="COLUMN", help="The column that names the patients.")
@click.option("--time", required=True, metavar="COLUMN", help="The time or date of the visit.")
@click.option("--baseline", metavar="COLUMN", help="The time or date from which time is counted.")
@click.option("--k", default="1-5", callback=read_k, help="Numbers of classes to try.")
@click.option("--degree", default=2, help="Of each class's polynomial in time.")
@click.option("--spline", type=int, help="A natural spline instead: its degrees of freedom.")
@click.option(
    "--random", type=click.Choice(["none", "intercept", "slope"]), help="[default: by BIC]"
)
@click.option("--covariates", metavar="FORMULA", help='Shift every curve alike: "age + sex".')
@_scale_option("--transform", "NAME", "log, sqrt or none.")
@_scale_option("--floor", "NUMBER", "Values at or below it are censored; or none.")
@_scale_option("--ceiling", "NUMBER", "Values at or above it are censored; or none.")
@click.option("--starts", type=int, help="Random starts of every fit.  [default: as needed]")
@click.option("--times", default=0, type=click.IntRange(0), help="Subsamples for a consensus.")
@run_options
@input_options
def trajectories(
    file: Path,
    scores: list[str],
    times: int,
    out: Path,
    word: bool,
    jobs: int | None,
    check_r: bool,
    read: Reader,
    **options: Any,
) -> None:
    """Find classes of trajectories among the patients of FILE, if there are any.

    FILE has a row per visit. The results are classes.csv, curves.csv, selection.csv, model.json
    and report.html.
    """
    from pyrheum.io.writing import csv_text

    if not scores:
        raise click.UsageError("Name what is followed, as in --scores das28.")
    require_r(check_r, "growth_flexmix", "growth_lme4")
    require_writable(out, *_TABLES)
    named = [options["time"], *scores, *filter(None, [options["baseline"]])]
    table = read(file, id=options["id"], expected=named)
    table.index += 1  # Messages count rows as people do.
    for option in ("transform", "floor", "ceiling"):
        own = options[option]
        options[option] = dict.fromkeys(scores, own.pop("", "auto")) | own
    paths = rh.trajectory_classes(table, scores, n_jobs=jobs, **options)
    results: list[rh.Result] = [paths]
    if times and paths.k > 1:
        results = [paths.consensus(times=times, seed=options["seed"], n_jobs=jobs)]
    show(repr(results[0]))
    check, title = checked(check_r, paths), f"Classes of trajectories in {file.name}"
    texts = {
        "classes.csv": rows_csv(paths.labels, paths.posterior.add_prefix("posterior_")),
        "curves.csv": csv_text(paths.curves),
        "selection.csv": csv_text(paths.selection),
        "model.json": model_file("model.json", paths),
        **reports(*results, *check.results, title=title, word=word),
    }
    write_folder(out, texts, check, file)
