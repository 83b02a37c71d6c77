"""From a row per patient to curves, a log-rank test and hazard ratios."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import By, groups_of, one_row_each
from pyrheum.clinical.survival.competing_risks import CompetingRisks
from pyrheum.clinical.survival.curve_tables import by_event, by_group
from pyrheum.clinical.survival.hazards import Hazards, hazard_ratios
from pyrheum.clinical.survival.survival_result import Survival
from pyrheum.clinical.wording import COPIES_ADVICE
from pyrheum.core.arguments import column_name, names_in, one_of
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.declarations import codebook_of
from pyrheum.data.follow_up import learn_endings, read_follow_up
from pyrheum.data.levels import as_factor
from pyrheum.data.patients import refuse_copies, refuse_repeated_patients
from pyrheum.data.tables import require_columns
from pyrheum.formula.columns import named_table
from pyrheum.formula.covariates import DesignMatrix, design_matrix
from pyrheum.formula.term_words import whole_term_words
from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.gray import gray_test
from pyrheum.stats.kaplan_meier import aalen_johansen, kaplan_meier, log_rank


def survival(
    data: pd.DataFrame,
    *,
    time: Hashable,
    status: Hashable,
    id: Hashable | None = None,
    by: By | None = None,
    event: Hashable | Iterable[Hashable] | None = None,
    adjust: str | Iterable[Hashable] = (),
    reference: Hashable | None = None,
    missing: Literal["drop"] | None = None,
    limits: Literal["log", "log-log", "plain"] = "log",
    level: float = 0.95,
) -> Survival | CompetingRisks:
    """Estimate time to an event by group: Kaplan-Meier curves, log-rank test and hazard ratios.

    With several kinds of event, it gives cumulative incidence, Gray's tests and cause-specific
    hazard ratios.

    Parameters
    ----------
    data : DataFrame
        A row per patient.
    time : column name
        The time from entry to the event or the end of follow-up. Durations are read as days.
    status : column name
        Whether follow-up ended in the event, or in which kind of event.
    id : column name, optional
        The patient id. By default, the name of the index of a Series given as ``by``.
        Without one, a table that seems to repeat patients is refused.
    by : column name or Series, optional
        The groups. A Series, such as ``classes.labels``, is joined on the id column.
    event : label or list, optional
        The status that is the event, or a list of competing ones; all others are censored. 0/1,
        False/True and no/yes need none, and in CDISC's CNSR it is 0. Any other column named for
        censoring needs it. Three or more statuses need none if 0, "censored" or "ongoing" is
        among them: the others then compete.
    adjust : list or formula
        Covariates of the Cox model, as ``["age", "sex"]`` or ``"~ age + log(crp)"``. Text, booleans
        and Categoricals enter as factors.
    reference : optional
        The group that the others are compared with; by default, the first level, as in R.
    missing : {"drop"}, optional
        Leave patients with a missing covariate out of the Cox model. Otherwise they are refused.
    limits : {"log", "log-log", "plain"}
        The scale of the curves' limits, R's ``conf.type``.
    level : float
        The confidence of all limits.

    Returns
    -------
    Survival or CompetingRisks

    Notes
    -----
    Kaplan and Meier, JASA 1958;53:457; Cox, J R Stat Soc B 1972;34:187. All follows the defaults
    of R's ``survfit``, ``survdiff`` and ``coxph``: limits on the log scale, the median in the
    middle of a plateau at one half, and Efron's ties. Gray's test (Ann Stat 1988;16:1141) is that
    of cmprsk's ``cuminc``.

    Examples
    --------
    >>> patients = pd.DataFrame({"weeks": [1, 2, 3, 4], "flared": [1, 1, 1, 1]})
    >>> rh.survival(patients, time="weeks", status="flared").medians["median"].tolist()
    [2.5]
    """
    one_of("limits", limits, ["log", "log-log", "plain"])
    one_of("missing", missing, [None, "drop"])
    z = normal_quantile(level)
    data, id = one_row_each(data, by, id)
    require_columns(data, [column_name(time), column_name(status)])
    groups = groups_of(data, by, id)
    endings = learn_endings(data[status], names_in(event), any_first=True)
    follow_up = read_follow_up(data[time], data[status], endings=endings)
    needed = [time, status] if by is None or isinstance(by, pd.Series) else [time, status, by]

    gaps = [np.isnan(follow_up.time), follow_up.cause < 0, groups.codes < 0]
    reasons = [f"no value of {name!r}" for name in (time, status, groups.name)]
    reason = np.select(gaps, range(len(gaps)), -1)
    used = reason < 0
    if not used.any():
        names = needed if by is None else [time, status, groups.name]
        raise DataError(f"No patient has a value for all of {quoted(names)}.")
    follow_up, groups = follow_up.among(used), groups.among(used)
    times, causes, happened = follow_up.time, follow_up.cause, follow_up.cause == 1
    reference = groups.labels[groups.position(reference)]
    if id is None:
        advice = "Keep one row per patient; rh.outcomes.time_to_event makes it from visits."
        refuse_repeated_patients(data, advice, outcome=happened, exempt=needed, rows=used)

    covariates = design_matrix(adjust, data, rows=used, exclude=needed, level_format="{}[{}]")
    complete = covariates.used[used]
    if missing is None and not complete.all():
        raise _incomplete(data[used], covariates)
    if id is None:
        values = np.column_stack([times[complete], covariates.values])
        refuse_copies(values, happened[complete], data.index[covariates.used], COPIES_ADVICE)
    design = pd.DataFrame(covariates.values, data.index[covariates.used], covariates.names)
    codebook = codebook_of(data)
    if data[time].dtype.kind == "m":
        codebook |= Codebook({str(time): f"{codebook.variable(time)}, in days"})

    def ratios(kind: int) -> Hazards:
        own = times[complete], causes[complete] == kind, groups.among(complete)
        return hazard_ratios(
            *own, design, covariates.words(codebook), reference, level, needed=kind == 1
        )

    def curves(estimator: Any, status: np.ndarray, **options: Any) -> pd.DataFrame:
        options |= {"z": z, "scale": limits}
        return by_group(lambda rows: estimator(times[rows], status[rows], **options), groups)

    # A row that was used has the code -1, which finds the last reason.
    why = np.array([*reasons, "a missing covariate (from the Cox model only)"], dtype=object)
    omitted, several = ~covariates.used, len(endings.events) > 1
    columns: dict[str, Any] = {"time": times}
    columns |= {"cause": causes} if several else {"event": happened}
    columns["group"] = groups.series(data.index[used]).array
    shared: dict[str, Any] = {
        "in_cox": complete,
        "data": pd.DataFrame(columns, data.index[used]),
        "grouping": groups,
        "codebook": codebook,
        "adjusted_for": list(whole_term_words(covariates.design.formula, codebook).values()),
        "censored": list(endings.censored),
        "left_out": pd.Series(why[reason[omitted]], data.index[omitted], object, "reason"),
        "settings": {
            "time": time,
            "status": status,
            "id": id,
            "by": None if by is None else groups.name,
            "assigned_labels": (isinstance(by, pd.Series) and by.name == "class") or None,
            "event": list(endings.events) if several else endings.events[0],
            "adjust": list(covariates.terms),
            "reference": reference,
            "missing": missing,
            "limits": limits,
            "level": level,
        },
    }
    if not several:
        test = log_rank(times, happened, groups.codes)
        return Survival(
            curves=curves(kaplan_meier, happened), log_rank=test, cox=ratios(1), **shared
        )
    kinds = {label: kind for kind, label in enumerate(endings.events, 1)}
    tests = {x: pd.DataFrame([gray_test(times, causes, groups.codes, k)]) for x, k in kinds.items()}
    return CompetingRisks(
        curves=by_event({x: curves(aalen_johansen, causes, kind=k) for x, k in kinds.items()}),
        gray=by_event(tests),
        cox={label: ratios(kind) for label, kind in kinds.items()},
        **shared,
    )


def _incomplete(data: pd.DataFrame, covariates: DesignMatrix) -> DataError:
    data, names = named_table(data), covariates.design.formula.columns
    lacking = [name for name in names if (as_factor(data[name]).codes < 0).any()]
    return DataError(
        f"{len(data) - len(covariates.values):,} of {len(data):,} rows lack a value of "
        f"{quoted(lacking)}. Pass missing='drop' to leave them out of the Cox model, or fill the "
        "values in."
    )
