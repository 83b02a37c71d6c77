"""The growth mixture in R: the reading of visits, and then course_density.R for each patient."""

from pathlib import Path

import numpy as np
from numpy.polynomial.legendre import leg2poly

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import (
    RProgram,
    r_call,
    r_column,
    r_matrix,
    r_refusal,
    r_value,
    r_vector,
)
from pyrheum.mixture.models.growth.courses import Reading
from pyrheum.mixture.models.growth.kernels import truncation
from pyrheum.mixture.models.growth.kernels.growth_arrays import Extent, parts_of
from pyrheum.mixture.models.growth.score_scales import ScoreScale
from pyrheum.mixture.models.growth.time_axis import Clock, TimeAxis

# How each kind of time is checked, and turned into a number. Dates go by the local clock.
_DAYS = {
    "dates": (
        '!inherits({0}, c("Date", "POSIXt"))',
        'as.numeric(as.POSIXct(format({0}, "%Y-%m-%d %H:%M:%OS6"), tz = "UTC")) / 86400',
    ),
    "durations": ('!inherits({0}, "difftime")', 'as.numeric({0}, units = "days")'),
}
_VALUES = """\
# A row for each value that is used, in order of time.
values <- do.call(rbind, lapply(scores, function(score) {
  cbind(
    visit = seq_along(time), side = score$side, sd = score$sd,
    c(score$value - covariates %*% score$effects) - basis %*% t(score$curves),
    basis[, seq_len(nrow(score$loadings)), drop = FALSE] %*% score$loadings
  )[used & !is.na(score$value), , drop = FALSE]
}))
values <- values[order(time[values[, "visit"]]), , drop = FALSE]
classes <- seq_along(shares)
by_patient <- split(seq_len(nrow(values)), patient[values[, "visit"]])
log_joint <- do.call(rbind, lapply(by_patient, function(rows) {
  own <- values[rows, , drop = FALSE]
  paths <- own[, -c(1:3, 3 + classes), drop = FALSE]
  log(shares) + vapply(classes, function(class) {
    pyrheum_density(own[, 3 + class], paths, own[, "sd"], own[, "side"], skew)
  }, 0)
}))"""


def r_growth(reading: Reading, extent: Extent, vector: Floats) -> RProgram:
    """Write the program, which takes a row for each visit."""
    at, clock, adjustment = parts_of(vector, extent), reading.axis.clock, reading.adjustment
    scores = [
        r_call(
            "list",
            {
                **_standardised(scale),
                "sd": r_value(np.exp(at.log_sds[s])),
                "curves": r_matrix(at.curves[:, s]),
                "effects": r_vector(at.effects[s]),
                "loadings": r_matrix(at.loadings[s]),
            },
        )
        for s, scale in enumerate(reading.scales)
    ]
    skew = {"mean": truncation.SKEW_MEAN, "sd": truncation.SKEW_SD, "limit": truncation.SKEW_LIMIT}
    skewed = r_call("list", {name: r_value(value) for name, value in skew.items()})
    lines = [
        *_timing(reading),
        *_basis(reading.axis),
        *_covariates(reading),
        *(line for scale in reading.scales for line in _impossible(scale)),
        "# Curves have a row for each class, and loadings a row for each term that is random.",
        f"scores <- {r_call('list', scores)}",
        f"shares <- {r_vector(np.exp(at.logits))}",
        f"skew <- {skewed if extent.skewed else 'NULL'}",
        _VALUES,
    ]
    files = ["course_density.R"]
    if extent.skewed or any(np.isfinite(scale.limits).any() for scale in reading.scales):
        files.append("course_limits.R")
    times = [str(name) for name in (clock.column, clock.baseline) if name is not None]
    columns = [x for x in adjustment.design.columns if x.name not in times] if adjustment else []
    numbers = [*map(str, reading.scores), *(x.name for x in columns if x.levels is None)]
    return RProgram(
        lines=lines,
        numbers=[*numbers, *times] if clock.kind == "numbers" else numbers,
        levels={x.name: x.levels for x in columns if x.levels is not None},
        others=[str(reading.id)] if clock.kind == "numbers" else [str(reading.id), *times],
        about=["newdata has a row for each visit. The result has a row for each patient, by id."],
        helpers=[Path(__file__).with_name(name) for name in files],
    )


def _timing(reading: Reading) -> list[str]:
    clock, id = reading.axis.clock, r_column(reading.id)
    checks, time = _days(clock, clock.column)
    lines = [
        *checks,
        f"time <- {time}",
        r_refusal(f"is.na({id}) | is.na(time)", "Every visit needs its patient and its time."),
        f'ids <- sort(unique({id}), method = "radix")',
        f"patient <- factor(match({id}, ids), seq_along(ids), ids)",
        r_refusal("duplicated(cbind(patient, time))", "A patient has two rows at one time."),
    ]
    if clock.baseline is not None:
        checks, start = _days(clock, clock.baseline)
        lines += [*checks, f"time <- time - {start}"]
    elif clock.kind == "dates":
        own = "ave(time, patient, FUN = min)"
        lines.append(f"time <- time - {own if clock.first_date is None else clock.first_date}")
    return lines


def _days(clock: Clock, name: object) -> tuple[list[str], str]:
    if clock.kind == "numbers":
        return [], r_column(name)
    wrong, days = (each.format(r_column(name)) for each in _DAYS[clock.kind])
    return [r_refusal(wrong, f"The column {name!r} must hold {clock.kind}.")], days


def _basis(axis: TimeAxis) -> list[str]:
    first, last = axis.marks[[0, -1]]
    low, high = (r_value(limit, exact=True) for limit in axis.limits)
    message = r_value(f"Visits are left out beyond the curves, which run from {axis.span()}.")
    if axis.knots is None:
        terms = f'outer(scaled, 0:{axis.terms - 1}, "^")'
        powers = [np.pad(x, (0, axis.terms - len(x))) for x in map(leg2poly, axis.rotation.T)]
        rotation = np.transpose(powers)
    else:
        knots = f"knots = {r_vector(axis.knots)}, Boundary.knots = {r_value([first, last])}"
        spline = f"splines::ns(time, {knots})[, -{axis.terms - 1}, drop = FALSE]"
        terms, rotation = f"cbind(1, scaled, {spline})", axis.rotation
    return [
        f"used <- !is.na(time) & time >= {low} & time <= {high}",
        f"if (any(!used & !is.na(time))) warning({message}, call. = FALSE)",
        f"time[!used] <- {r_value(first)}",
        f"scaled <- 2 * (time - {r_value(first)}) / {r_value(last - first)} - 1",
        f"basis <- {terms} %*% {r_matrix(rotation)}",
    ]


def _covariates(reading: Reading) -> list[str]:
    if (adjustment := reading.adjustment) is None:
        return ["covariates <- matrix(0, length(time), 0)"]
    from pyrheum.formula.r_code import r_checks, r_columns

    design = adjustment.design
    columns = np.array(r_columns(design), dtype=object)[adjustment.kept]
    return [
        f"{r_column(reading.axis.clock.column)} <- time",
        f"used <- used & complete.cases(newdata[{r_value(design.formula.columns)}])",
        *r_checks(design),
        f"covariates <- with(newdata, {r_call('cbind', columns)})",
        r_refusal("used & !is.finite(covariates)", "A covariate's term is infinite or undefined."),
        f"covariates <- covariates - basis %*% {r_matrix(adjustment.centring)}",
        f'covariates <- sweep(covariates, 2, {r_vector(adjustment.units)}, "/")',
    ]


def _impossible(scale: ScoreScale) -> list[str]:
    if not scale.transform:
        return []
    sign = "<=" if scale.transform == "log" and scale.floor is None else "<"
    message = f"The score {scale.name!r} has a value with no {scale.transform}."
    return [r_refusal(f"used & {r_column(scale.name)} {sign} 0", message)]


def _standardised(scale: ScoreScale) -> dict[str, str]:
    given = held = r_column(scale.name)
    sides = []
    if scale.floor is not None:
        floor = r_value(scale.floor, exact=True)
        held, sides = f"pmax({held}, {floor})", [f"+ ({given} <= {floor})"]
    if scale.ceiling is not None:
        ceiling = r_value(scale.ceiling, exact=True)
        held, sides = f"pmin({held}, {ceiling})", [*sides, f"- ({given} >= {ceiling})"]
    held = f"{scale.transform}({held})" if scale.transform else held
    value = f"({held} - {r_value(scale.centre)}) / {r_value(scale.unit)}"
    return {"value": value, "side": " ".join(["0", *sides])}
