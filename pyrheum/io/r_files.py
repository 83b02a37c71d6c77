"""R's files. Only the chosen data frame is converted, so what lies beside it does not matter."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.errors import ignoring_warnings
from pyrheum.core.extras import import_extra
from pyrheum.io.request import Request
from pyrheum.io.stored_dates import SECONDS_IN_A_DAY, durations, months_after, seconds_after
from pyrheum.io.typed_columns import StoredColumn, as_text, typed_table
from pyrheum.io.written_numbers import LONG_ID

_PLAIN_VECTORS = ("LGL", "INT", "REAL", "STR")
_CLOCK_FIELDS = ("year", "mon", "mday", "hour", "min", "sec")


class _RObject:
    """An object as rdata parsed it, which is converted only as far as it is looked at."""

    def __init__(self, parsed: Any, encoding: str) -> None:
        self.parsed, self.encoding = parsed, encoding
        self.kind: str = parsed.info.type.name

    def attribute(self, name: str) -> "_RObject | None":
        if self.parsed.attributes is None:
            return None
        return dict(_RObject(self.parsed.attributes, self.encoding).items()).get(name)

    def listed(self, attribute: str) -> list[Any]:
        """Return an attribute's values, if it has any."""
        found = self.attribute(attribute)
        return found.values().tolist() if found and found.kind in _PLAIN_VECTORS else []

    def items(self) -> Iterator[tuple[str, "_RObject"]]:
        """Yield the members of a list, or of a pairlist such as a workspace, with their names."""
        if self.kind == "VEC":
            names = self.listed("names") or [""] * len(self.parsed.value)
            for name, member in zip(names, self.parsed.value, strict=True):
                yield name or "", _RObject(member, self.encoding)
        pair = self.parsed
        while pair.info.type.name == "LIST":
            member, rest = pair.value
            yield self._converted(pair.tag) if pair.tag else "", _RObject(member, self.encoding)
            pair = rest

    def values(self) -> pd.Series:
        """Return a plain vector's values, whatever its class."""
        values = self._converted(replace(self.parsed, attributes=None))
        if self.kind == "STR":
            return pd.Series(values, dtype=object).map(self._decoded, na_action="ignore")
        if self.kind == "REAL":  # R's NA is a signalling NaN, which would make arithmetic warn.
            return pd.Series(np.where(np.isnan(values), np.nan, values))
        plain = pd.Series(np.ma.getdata(values), dtype="boolean" if self.kind == "LGL" else "Int64")
        return plain.mask(np.ma.getmaskarray(values))

    def _converted(self, parsed: Any) -> Any:
        from rdata.conversion import convert

        return convert(parsed, default_encoding=self.encoding)

    def _decoded(self, text: str | bytes) -> str:
        # rdata hands back the bytes that it could not decode, and this raises the reason.
        return text.decode(self.encoding) if isinstance(text, bytes) else str(text)


def read_r(request: Request) -> pd.DataFrame:
    """Read the data frame of an RDS file, or one of those in a list or an RData file."""
    rdata = import_extra("rdata", extra="io", purpose="Reading an R file")
    # It warns of a name that does not match the kind of file, though it reads the file well.
    with request.opening("an R file"), ignoring_warnings():
        try:
            parsed = rdata.parser.parse_file(request.path)
        except (NotImplementedError, RecursionError) as error:
            problem = f"it cannot be read as an R file by the rdata library ({error})"
            raise request.fault(problem, "In R, save the data frame alone with saveRDS") from None
        saved = _RObject(parsed.object, request.encoding or parsed.extra.encoding or "utf-8")
        frames = dict(_frames(saved, ()))
        paths = _by_shortest_name(list(frames), request)
        frame = frames[paths[request.chosen_table(list(paths), "data frame")]]
        titles = _titles(frame)
        columns = [
            _column(name, vector, request)._replace(title=titles.get(name))
            for name, vector in frame.items()
        ]
        row_names = frame.listed("row.names")
    if any(isinstance(name, str) and not name.isdigit() for name in row_names):
        columns.insert(0, StoredColumn("row_names", pd.Series(row_names), {}))
    return typed_table(columns, request)


def _frames(holder: _RObject, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], _RObject]]:
    """Find the data frames, also in lists, but not those inside a workspace's fitted models."""
    classes = holder.listed("class")
    if "data.frame" in classes:
        yield path, holder
    elif not path or not classes or "list" in classes:
        for position, (name, member) in enumerate(holder.items(), start=1):
            yield from _frames(member, (*path, name or str(position)))


def _by_shortest_name(paths: list[tuple[str, ...]], request: Request) -> dict[str, tuple[str, ...]]:
    """Name each data frame as R would, ``study$visits``, or ``visits`` where that is enough."""
    endings = [path[-1:] for path in paths]
    named = {}
    for path in paths:
        name = "$".join(path) or request.path.stem
        if path and name != request.table and endings.count(path[-1:]) == 1:
            name = path[-1]
        named[name] = path
    return named


def _titles(frame: _RObject) -> dict[str, str]:
    """Find the variables' labels where foreign puts them, and where haven and Hmisc do."""
    titles: dict[str, Any] = {}
    if spss := frame.attribute("variable.labels"):
        titles |= zip(spss.listed("names"), frame.listed("variable.labels"), strict=False)
    if len(stata := frame.listed("var.labels")) == len(frame.listed("names")):
        titles |= zip(frame.listed("names"), stata, strict=True)
    titles |= {name: own[0] for name, vector in frame.items() if (own := vector.listed("label"))}
    return {name: title for name, title in titles.items() if isinstance(title, str)}


def _column(name: str, vector: _RObject, request: Request) -> StoredColumn:
    classes = vector.listed("class")
    if "POSIXlt" in classes:
        return StoredColumn(name, _clock_times(vector), {})
    # scale() makes a matrix of one column.
    if vector.kind not in _PLAIN_VECTORS or np.prod(vector.listed("dim")[1:]) != 1:
        problem = "it holds a list or a matrix, not one value for each row"
        raise request.fault(problem, "Drop it or unnest it in R", column=name)
    values = vector.values()
    if "integer64" in classes:
        values = _long_integers(vector)
    elif "factor" in classes:
        levels = dict(enumerate(vector.listed("levels"), start=1))
        named = [level for level in dict.fromkeys(levels.values()) if pd.notna(level)]
        values = values.map(levels).astype(pd.CategoricalDtype(named, "ordered" in classes))
    elif "Date" in classes:
        values = seconds_after("1970-01-01", values.astype(float) * SECONDS_IN_A_DAY)
    elif "POSIXct" in classes:
        values = _in_zone(seconds_after("1970-01-01", values.astype(float)), vector.listed("tzone"))
    values = values.mask(values.isin(vector.listed("na_values")))
    if missing_range := vector.listed("na_range"):
        values = values.mask(values.between(*missing_range))
    labels = vector.attribute("labels")
    if labels is None or not labels.listed("names"):
        return StoredColumn(name, values, {})
    meanings = zip(labels.values(), labels.listed("names"), strict=True)
    return StoredColumn(name, values, dict(meanings))


def _long_integers(vector: _RObject) -> pd.Series:
    """Read bit64's integers, which are kept in the bytes of doubles, with the least as NA."""
    bits = vector.parsed.value.view(np.int64)
    integers = pd.Series(bits, dtype="Int64").mask(bits == np.iinfo(np.int64).min)
    return as_text(integers) if (integers.abs() >= LONG_ID).any() else integers


def _in_zone(moments: pd.Series, zones: list[str]) -> pd.Series:
    """Show times as R does: in this computer's zone if they name none, and UTC if it is unknown."""
    universal = moments.dt.tz_localize("UTC")
    try:
        return universal.dt.tz_convert(zones[0] if zones and zones[0] else "tzlocal()")
    except KeyError:
        return universal


def _clock_times(vector: _RObject) -> pd.Series:
    """Read a POSIXlt, which is a list of what the calendar and the clock showed."""
    fields = dict(vector.items())
    year, month, day, hour, minute, second = (
        fields[name].values().astype(float) for name in _CLOCK_FIELDS
    )
    seconds = (day - 1) * SECONDS_IN_A_DAY + 3600 * hour + 60 * minute + second
    return months_after("1900-01", 12 * year + month) + durations(seconds)
