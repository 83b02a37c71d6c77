"""What a growth mixture says of itself, and of the visits that it was fitted to."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.arrays import Floats
from pyrheum.core.codebook import Codebook
from pyrheum.core.headings import Heading, decimals, percent
from pyrheum.core.prose import joined, number_text, timed
from pyrheum.mixture.models.growth.courses import Courses, Reading
from pyrheum.mixture.models.growth.random_effects import STRUCTURES, RandomEffects
from pyrheum.mixture.models.growth.time_axis import Clock, TimeAxis

_MOST_WAVES = 12
_DEGREES = {1: "straight line", 2: "quadratic", 3: "cubic"}
_POWERS = {2: "squared", 3: "cubed"}


def labelled(clock: Clock, codebook: Codebook) -> Clock:
    """Return a clock whose ``unit`` and ``label`` are in a reader's words."""
    baseline = None if clock.baseline is None else codebook.variable(clock.baseline)
    return replace(clock, column=codebook.variable(clock.column), baseline=baseline)


def time_text(time: float, clock: Clock, codebook: Codebook) -> str:
    """Write "month 3" or, since a label need not be a unit, "3 (Follow-up)"."""
    unit = labelled(clock, codebook).unit
    return f"{unit} {time:.6g}" if unit == clock.unit else timed(f"{time:.6g}", unit)


def times_text(times: Floats) -> list[str]:
    """Write times to three figures, or as many more as tell them apart."""
    precise = np.ptp(times) / 100
    times = np.where(np.abs(times) < precise / 100, 0, times)
    drafts = ([f"{float(f'{time:.{n}g}'):.12g}" for time in times] for n in range(3, 13))
    return next(
        (x for x in drafts if np.allclose(np.array(x, float), times, rtol=0, atol=precise)),
        [*map(str, times)],
    )


def course_headings(clock: Clock, codebook: Codebook) -> dict[str, Heading]:
    """Head the tables of a growth mixture."""
    return {
        "random": Heading(
            "Within a class",
            "what differs between the patients of one class, besides noise",
            lambda name: STRUCTURES[name].brief if name in STRUCTURES else name,
        ),
        "score": Heading("Score"),
        "at": Heading(f"Time ({labelled(clock, codebook).label})"),
        "estimate": Heading("Estimate", written=number_text),
        "term": Heading("Term"),
        "visit": Heading("Visit"),
        "n_patients": Heading("Patients", written=decimals(0)),
        "mean_time": Heading(f"Mean time ({labelled(clock, codebook).label})", written=number_text),
        "sd_time": Heading("SD of time", "its standard deviation between patients", number_text),
        "n_values": Heading("Values", written=decimals(0)),
        "median": Heading("Median", written=number_text),
        "range": Heading("Range"),
        "skewness": Heading("Skewness", "0 if symmetric; over 1, a long upper tail", decimals(1)),
        "censored": Heading("At a limit", "values at the floor or the ceiling", percent()),
    }


def curve_terms(axis: TimeAxis, codebook: Codebook) -> list[str]:
    """Name the terms of ``TimeAxis.usual_terms``."""
    unit = labelled(axis.clock, codebook).unit
    if axis.knots is not None:
        return ["Intercept", *(f"Spline term {number}" for number in range(1, axis.terms))]
    powers = (_POWERS.get(power, f"to the power {power}") for power in range(2, axis.terms))
    return ["Intercept", unit, *(f"{unit}, {power}" for power in powers)]


def covariate_terms(reading: Reading, codebook: Codebook) -> list[str]:
    """Name the covariates' columns."""
    if reading.adjustment is None:
        return []
    from pyrheum.formula.term_words import term_words

    words = term_words(reading.adjustment.design, codebook)
    return [words[column] for column in reading.adjustment.kept]


def scale_notes(reading: Reading, codebook: Codebook) -> list[str]:
    """Say what the curves are means of."""
    notes = []
    for scale in reading.scales:
        if scale.options:
            shown = ", so its curves are geometric means" if scale.transform == "log" else ""
            notes.append(f"{codebook.variable(scale.name)} is modelled {scale.words()}{shown}.")
    if reading.adjustment:
        notes.append("The curves are those of a patient with average covariates.")
    return notes


def growth_steps(reading: Reading, random: RandomEffects, codebook: Codebook) -> list[Step]:
    """Say what the model is."""
    axis, scores = reading.axis, joined(map(codebook.variable, reading.scores))
    if axis.knots is None:
        shape = _DEGREES.get(axis.terms - 1, f"polynomial of degree {axis.terms - 1}")
    else:
        knots = joined(f"{knot:.6g}" for knot in [axis.marks[0], *axis.knots, axis.marks[-1]])
        shape = f"natural cubic spline, with knots at {knots},"
    model = (
        f"A growth mixture model of {scores} gave each class its own {shape} in time "
        f"({labelled(axis.clock, codebook).label})."
    )
    within = random.words.replace("differ", "differed").replace(" is ", " was ")
    steps = [
        Step(model, [references.VERBEKE_1996, references.MUTHEN_1999]),
        Step(f"Within a class, patients {within}, and all classes had the same variances."),
    ]
    steps += [
        Step(f"{codebook.variable(scale.name)} was modelled {scale.words()}.")
        for scale in reading.scales
        if scale.options
    ]
    if terms := covariate_terms(reading, codebook):
        steps.append(Step(f"Covariates moved every class's curve alike: {'; '.join(terms)}."))
    return steps


def visits_step(courses: Courses) -> Step:
    """Say which visits were used."""
    counts = np.bincount(courses.patient)
    each = " to ".join(map(str, sorted({counts.min(), counts.max()})))
    return Step(
        f"All {counts.sum():,} usable visits of {len(counts):,} patients ({each} each) entered the "
        "fit, with none imputed, which assumes that visits were missed at random."
    )


def visit_times(courses: Courses) -> pd.DataFrame:
    """Tabulate the time of each visit of a schedule, or else of patients' first, second, ..."""
    times, marks = pd.Series(courses.times), courses.reading.axis.marks
    if len(marks) <= _MOST_WAVES:
        number = np.searchsorted((marks[1:] + marks[:-1]) / 2, courses.times)
    else:
        number = np.arange(len(times)) - courses.first[courses.patient]
    waves = np.minimum(number, _MOST_WAVES - 1)
    table = times.groupby(waves).agg(mean_time="mean", sd_time="std")
    names = [str(wave + 1) for wave in table.index]
    if number.max() >= _MOST_WAVES:
        names[-1] += " and later"
    table.insert(0, "n_patients", pd.Series(courses.patient).groupby(waves).nunique())
    table.insert(0, "visit", names)
    return table.reset_index(drop=True).round(9)


def observed_scores(courses: Courses, codebook: Codebook) -> pd.DataFrame:
    """Describe each score as it was recorded, over all visits."""
    rows: list[dict[Hashable, object]] = []
    for scale, scores, sides in zip(
        courses.reading.scales, courses.scores.T, courses.sides.T, strict=True
    ):
        values = pd.Series(scores).dropna()
        rows.append(
            {
                "score": codebook.variable(scale.name),
                "n_values": len(values),
                "mean": values.mean(),
                "sd": values.std(),
                "median": values.median(),
                "range": f"{number_text(values.min())} to {number_text(values.max())}",
                "skewness": values.skew(),
                "censored": np.count_nonzero(sides) / len(values),
            }
        )
    table = pd.DataFrame(rows)
    return table if table["censored"].any() else table.drop(columns="censored")
