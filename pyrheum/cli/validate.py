"""``pyrheum validate``."""

import re
from pathlib import Path
from typing import Any

import click

import pyrheum as rh
from pyrheum.cli import designs
from pyrheum.cli.checking import checked, require_r
from pyrheum.cli.options import EXISTING_FILE, Reader, input_options, list_option, run_options
from pyrheum.cli.output import model_file, reports, require_writable, show, write_folder
from pyrheum.prediction.models.registry import MODELS

_MODEL_FILE = re.compile(rf"model-([\w-]+-)?({'|'.join(MODELS)})\.json")


# A flag that is not given is not passed on, so the defaults and the checks are rh.validate's.
@click.command(short_help="Estimate how well models predict.")
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--formula",
    required=True,
    multiple=True,
    callback=designs.by_name,
    help="As in R: 'flare ~ .'. Repeat it, with names, to compare: 'small: flare ~ crp'.",
)
@list_option("--models", f"Any of {', '.join(MODELS)}.  [default: by the outcome]", "NAMES")
@click.option(
    "--event",
    multiple=True,
    help="The outcome to predict, unless it is 1, true or yes. Repeat it for competing events.",
)
@click.option("--at", type=float, metavar="TIME", help="The horizon, for Surv(time, status).")
@click.option("--weights", metavar="COLUMN", help="How many patients each row stands for.")
@click.option("--id", metavar="COLUMN", help="The column that names the rows; not a predictor.")
@click.option("--groups", metavar="COLUMN", help="The patient, whose rows are kept together.")
@click.option("--independent", is_flag=True, help="Rows are independent, though an id repeats.")
@list_option("--exclude", "Not predictors.")
@click.option(
    "--splits",
    help="Folds, 5x10, holdout:0.7x50 or leave-out:COLUMN.  [default: 5, repeated if small]",
)
@click.option("--stratify/--no-stratify", default=None, help="[default: folds, but not holdout]")
@click.option("--tune", metavar="SPLITS", help="Inner splits that choose each model's setting.")
@click.option(
    "--grid", "grids", multiple=True, callback=designs.grids, help="To tune: knn.n_neighbors=3,5."
)
@click.option("--metric", metavar="NAME", help="What tuning makes best, such as auc or brier.")
@click.option("--missing", "gaps", metavar="HOW", help="drop, median, indicator, knn or mice.")
@list_option("--indicate", "Predictors that get a missing indicator.")
@list_option("--auxiliary", "Not predictors, but they help to fill gaps.")
@click.option("--imputations", type=int, help="How many a logistic model pools under mice.")
@click.option("--drop-rare", type=float, help="Drop binary predictors rarer than this share.")
@click.option("--select", callback=designs.sizes, help="Predictors to keep: 15, or 5,10,all.")
@click.option("--select-by", metavar="IMPORTANCE", help="forest or permutation.")
@click.option("--recalibrate", metavar="HOW", help="platt or isotonic, from out-of-fold risks.")
@click.option("--cutoff", type=designs.plain, metavar="RISK", help="Or youden, or topleft.")
@click.option("--cutoff-from", metavar="ROWS", help="training, or test, which is optimistic.")
@click.option("--level", type=float, help="The confidence level.")
@click.option(
    "--model-seeds", multiple=True, callback=designs.seeds, help="One for each split, as 1-50."
)
@click.option("--sample-kind", default="rejection", help="Or rounding, for R before 3.6.")
@run_options
@input_options
def validate(
    file: Path,
    formula: str | dict[str, str],
    models: list[str],
    event: tuple[str, ...],
    id: str | None,
    independent: bool,
    exclude: list[str],
    stratify: bool | None,
    gaps: str | None,
    sample_kind: Any,
    out: Path,
    word: bool,
    seed: int,
    jobs: int | None,
    check_r: bool,
    read: Reader,
    **options: Any,
) -> None:
    """Estimate how models predict for new patients, from those of FILE.

    FILE has a row per patient, or per visit with --groups. The results are metrics.csv,
    predictions.csv, report.html, and a file for each model that can be saved, refitted on all rows.
    """
    from pyrheum.data.tables import require_columns
    from pyrheum.formula.parsing import EXTRAS, parse_formula
    from pyrheum.io.writing import csv_text

    groups = options["groups"]
    if independent and groups:
        raise click.UsageError("Rows cannot be both --independent and in --groups.")
    options["groups"] = False if independent else groups
    if stratify is not None and options["splits"] is None:
        options["splits"] = "5"
    options["splits"] = designs.splitter("--splits", options["splits"], stratify)
    options["tune"] = designs.splitter("--tune", options["tune"], None)
    texts = formula.values() if isinstance(formula, dict) else [formula]
    parsed = [parse_formula(text, ["."], allow=EXTRAS) for text in texts]
    require_r(check_r, "roc", *{"lda", "forest"}.intersection(models))
    require_writable(out, "metrics.csv", "predictions.csv")

    named = [name for _, names in parsed for name in names] + exclude + options["indicate"]
    named += [*options["auxiliary"], *filter(None, [options["weights"]])]
    named += [name for key in ("splits", "tune") if options[key] for name in options[key].columns]
    table = read(file, id=id, text=[groups] if groups else [], expected=named)
    require_columns(table, [*exclude, *filter(None, [id])], str(file))
    table = table.drop(columns=[name for name in exclude if name != id])
    table = table.set_index(id) if id else table.set_axis(range(1, len(table) + 1))
    result = rh.validate(
        formula,
        table,
        models or None,
        event=_event(event, parsed[0][0].outcome, table),
        missing=gaps,
        seed=seed if sample_kind == "rejection" else rh.RRandom(seed, sample_kind),
        n_jobs=jobs,
        **{name: value for name, value in options.items() if value is not None},
    )
    show(repr(result))

    files, refits, saved = _refitted(result, id)
    check = checked(check_r, result)
    supplement = [*_diagnostics(result, jobs), *refits]
    title, tables = f"Prediction models in {file.name}", {"Models refitted on all rows": saved}
    tables_and_report = {
        "metrics.csv": csv_text(result.tidy()),
        "predictions.csv": csv_text(result.predictions),
        **reports(
            result, *check.results, supplement=supplement, title=title, tables=tables, word=word
        ),
    }
    earlier = [path.name for path in out.glob("model-*") if _MODEL_FILE.fullmatch(path.name)]
    write_folder(out, {**files, **tables_and_report}, check, file, earlier=earlier)


def _event(texts: tuple[str, ...], outcome: Any, table: Any) -> Any:
    """Return the outcome's labels that the texts spell, which may be numbers or truth values."""
    from pyrheum.data.levels import level_name
    from pyrheum.data.tables import require_columns
    from pyrheum.formula.left_side import read_outcome

    if not texts:
        return None
    timed = outcome.function == "Surv"
    if len(set(texts)) > 1 and not timed:
        raise click.UsageError("Only Surv(time, status) takes several events. Give --event once.")
    require_columns(table, outcome.columns)
    column = read_outcome(outcome.arguments[-1] if timed else outcome, table)
    labels = {level_name(x).casefold(): x for x in column.dropna().unique().tolist()[::-1]}
    events = [labels.get(text.casefold(), text) for text in texts]
    return events if timed and len(events) > 1 else events[-1]


def _diagnostics(result: "rh.Validation", jobs: int | None) -> list["rh.Result"]:
    """Return those that the splits allow. The validation's own figures include decision curves."""
    found: list[rh.Result] = []
    wanted: dict[str, Any] = {"calibration": result.calibration}
    if result.beats_chance:  # Otherwise a ranking of the predictors is one of noise.
        wanted["importance"] = lambda: result.importance(n_jobs=jobs)
    for name, diagnose in wanted.items():
        try:
            found.append(diagnose())
        except rh.PyrheumError as error:
            click.echo(f"The report has no {name}. {error}", err=True)
    return found


def _refitted(result: "rh.Validation", id: str | None) -> tuple[dict[str, str], list[Any], Any]:
    """Return the model files, the models in them, and a table that says why any has none."""
    import pandas as pd

    files, models, rows = {}, [], []
    for candidate in result.candidates:
        name = "-".join(filter(None, ["model", *candidate])) + ".json"
        try:
            model = result.refit(candidate.model, candidate.formula)
            model.settings["id"] = id
            files[name] = model_file(name, model)
        except rh.PyrheumError as error:
            click.echo(f"Not saved: {candidate}. {error}", err=True)
            rows.append((str(candidate), "not saved", str(error)))
        else:
            # Without its rows it draws no partial dependence, which can outlast the validation.
            models.append(model.without_rows())
            rows.append((str(candidate), name, ""))
    table = pd.DataFrame(rows, columns=["Model", "File", "Reason"])
    return files, models, table if len(files) < len(rows) else table.drop(columns="Reason")
