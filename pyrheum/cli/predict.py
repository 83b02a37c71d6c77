"""``pyrheum predict``."""

from pathlib import Path
from typing import Any

import click

import pyrheum as rh
from pyrheum.cli.options import EXISTING_FILE, Reader, input_options
from pyrheum.cli.output import classes_csv, rows_csv, write_outputs


@click.command(short_help="Apply a saved model to new patients.")
@click.argument("model_file", metavar="MODEL", type=EXISTING_FILE)
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--id", metavar="COLUMN", help="The column that names the rows.  [default: the fit's]"
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The CSV file to write.  [default: standard output]",
)
@click.option(
    "--missing",
    "gaps",
    type=click.Choice(["drop"]),
    help="Leave the risk empty where a predictor is missing.  [default: as in the fit]",
)
@click.option("--at", type=float, metavar="TIME", help="A Cox model's horizon, if not the fit's.")
@input_options
def predict(
    model_file: Path,
    file: Path,
    id: str | None,
    out: Path | None,
    gaps: str | None,
    at: float | None,
    read: Reader,
) -> None:
    """Apply a saved MODEL to the patients of FILE: their classes, or their risks."""
    from pyrheum.io.writing import csv_encoding, output_path

    if out:
        out = output_path(out, "A table of predictions", ".csv")
    model = rh.load(model_file)
    if not hasattr(model, "settings"):
        raise rh.ModelFileError(
            f"{model_file} holds a bare estimator, with no formula. Save a result of rh.fit."
        )
    fitted_id, gives_risks = model.settings.pop("id", None), hasattr(model, "evaluate")
    if gaps and not gives_risks:
        raise click.UsageError("A class model allows missing answers, so drop --missing.")
    if at is not None and not gives_risks:
        raise click.UsageError("A class model has no horizon, so drop --at.")
    expected = [fitted_id, *model.columns]
    table = read(file, id=id, expected=expected)
    if id is None and fitted_id in table.columns:
        id, table = fitted_id, read(file, id=fitted_id, expected=expected)
    table.index = range(1, len(table) + 1) if id is None else table[id]
    text = _risks(model, table, gaps, at) if gives_risks else classes_csv(model, table)
    if out:
        write_outputs({out: text}, model_file, file)
    else:  # As bytes, so that a redirected table is the same file as that of --out.
        click.echo(text.encode(csv_encoding(text)), nl=False)


def _risks(model: Any, table: Any, gaps: str | None, at: float | None) -> str:
    """Return the predictions and any probabilities, and say how many rows lacked a predictor."""
    found = model.predictions(table, at=at, missing=gaps)
    if n := table.filter(model.columns).isna().any(axis=1).sum():
        fate = "have no prediction" if found["predicted"].hasnans else "were imputed as in the fit"
        click.echo(f"{n:,} of {len(table):,} rows lack a predictor, and {fate}.", err=True)
    return rows_csv(found)
