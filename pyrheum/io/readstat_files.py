"""SAS, SPSS and Stata files, in which only its display format tells a date from a number."""

import re

import pandas as pd

from pyrheum.core.extras import import_extra
from pyrheum.data.declarations import declare
from pyrheum.io.request import Request
from pyrheum.io.stored_dates import SECONDS_IN_A_DAY, durations, months_after, seconds_after
from pyrheum.io.typed_columns import StoredColumn, typed_table

READSTAT_FORMATS = {
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".dta": ("Stata", "read_dta"),
}

# A last letter B, C, D, N, P or S picks the separator, and three before DF pick the language.
_SAS_DAYS = re.compile(
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]"
    r"|MONNAME|MONTH|MONYY|YYMON|QTRR?|YEAR|WEEKDAY|(YY)?WEEK[UVW]|(WEEK|WORD)DAT[EX]"
    r"|NENGO|MINGUO|H(EB)?DATE|NLDATE[A-Z]*|(B|E|IS)8601DA|[A-Z]{3}DF(DD|DE|DW?N|MN|MY|W[DK]X)"
)
_SAS_SECONDS = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WEEKV|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*"
    r"|(B|E|IS)8601(D[NTXZ]|LX)|[A-Z]{3}DFDT"
)
_SAS_TIMES = re.compile(r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|(B|E|IS)8601(T[MXZ]|LZ)")
_SPSS_SECONDS = re.compile(r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS")
_SPSS_TIMES = re.compile(r"[DM]?TIME")
_STATA_UNIT = re.compile(r"%-?(?:t([cCdwmqh])|d)")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def read_readstat(request: Request) -> pd.DataFrame:
    """Read a SAS, SPSS or Stata file. Codes that it declares missing are missing."""
    program, reader = READSTAT_FORMATS[request.path.suffix.lower()]
    pyreadstat = import_extra("pyreadstat", extra="io", purpose=f"Reading a {program} file")
    with request.opening(f"a {program} file"):
        # pyreadstat itself knows only a few of the formats of dates.
        frame, about = getattr(pyreadstat, reader)(
            str(request.path), encoding=request.encoding, disable_datetime_conversion=True
        )
    as_displayed = {"SAS": _sas_values, "SPSS": _spss_values, "Stata": _stata_values}[program]
    columns = []
    for name, values in frame.items():
        if pd.api.types.infer_dtype(values) != "string":
            values = as_displayed(values, about.original_variable_types[name] or "")
        labels = about.variable_value_labels.get(name, {})
        columns.append(StoredColumn(str(name), values, labels, about.column_names_to_labels[name]))
    table = typed_table(columns, request)
    # An ordered Categorical would also change a model's contrasts from those of R with haven.
    orders = {
        name: list(column.cat.categories)
        for stored, (name, column) in zip(frame, table.items(), strict=True)
        if about.variable_measure[stored] == "ordinal" and column.dtype == "category"
    }
    return declare(table, order=orders) if orders else table


def _without_width(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _sas_values(values: pd.Series, display: str) -> pd.Series:
    name = _without_width(display)
    if _SAS_DAYS.fullmatch(name):
        return seconds_after("1960-01-01", values.astype(float) * SECONDS_IN_A_DAY)
    if _SAS_SECONDS.fullmatch(name):
        return seconds_after("1960-01-01", values)
    return durations(values) if _SAS_TIMES.fullmatch(name) else values


def _spss_values(values: pd.Series, display: str) -> pd.Series:
    name = _without_width(display)
    if _SPSS_SECONDS.fullmatch(name):
        return seconds_after("1582-10-14", values)
    return durations(values) if _SPSS_TIMES.fullmatch(name) else values


def _stata_values(values: pd.Series, display: str) -> pd.Series:
    match = _STATA_UNIT.match(display)
    if not match:
        return values
    unit, counts = match[1] or "d", values.astype(float)
    if unit == "d":
        return seconds_after("1960-01-01", counts * SECONDS_IN_A_DAY)
    if unit == "w":  # Each year has 52 weeks, of which the first starts on 1 January.
        years, weeks = divmod(counts, 52)
        return months_after("1960-01", 12 * years) + durations(7 * weeks * SECONDS_IN_A_DAY)
    if unit in _STATA_MONTHS:
        return months_after("1960-01", counts * _STATA_MONTHS[unit])
    return seconds_after("1960-01-01", counts / 1000)
