"""Calls from R. R/reticulate.R is the other half.

reticulate's own conversion turns a logical NA into true, and a text's into "NA"; it drops a
vector's names, and cannot take a formula. So values cross as nodes: dicts with a ``kind``, in which
numbers are the bytes of doubles. Nothing changes for any other Python package.
"""

import builtins
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.data.declarations import declare
from pyrheum.data.levels import level_name, plain_level

Node = dict[str, Any]
_SECOND = pd.Timedelta(np.timedelta64(1, "s"))


class Package(ModuleType):
    """R finds its methods by an object's class, so this one gives pyrheum its own ``$``."""


def serve_r(package: ModuleType) -> None:
    """Have R define those methods, by way of the object ``r`` that reticulate provides."""
    for home in sys.modules["__main__"], builtins:
        if type(session := getattr(home, "r", None)).__name__ == "R":
            code = (Path(__file__).with_name("R") / "reticulate.R").read_text("utf-8")
            session[f"local({{\n{code}\nNULL\n}}, new.env(parent = baseenv()))"]  # type: ignore[index]
            package.__class__ = Package
            return


def answer(function: Any, arguments: list[Node], names: list[str]) -> tuple[Node, list[Any]]:
    """Call a function; return its value's node, with any warnings, and the objects in it."""
    given = list(zip(names, map(taken, arguments), strict=True))
    options = {name: x for name, x in given if name}
    if isinstance(by := options.get("by"), pd.DataFrame) and by.shape[1] == 2:
        options["by"] = by.set_index(by.columns[0]).iloc[:, 0]  # Labels went to R with their ids.
    with warnings.catch_warnings(record=True) as caught:  # R calls from one thread.
        value = function(*(x for name, x in given if not name), **options)
    objects: list[Any] = []
    return {"value": node_of(value, objects), "warnings": [str(x.message) for x in caught]}, objects


# From R


def taken(node: Node) -> Any:
    """Return an argument as a Python user would have written it."""
    kind, names = node["kind"], node.get("names")
    if kind == "object":
        return node.get("value")
    if kind == "table":
        return _table(node)
    if kind == "list":
        values = [taken(each) for each in node["values"]]
    elif "shape" in node:
        return np.reshape(np.asarray(_column(node)), node["shape"], order="F")
    elif kind in ("numbers", "logicals", "texts") or names or len(_column(node)) == 1:
        values = _cells(pd.Series(_column(node)))
        if len(values) == 1 and not names:
            return values[0]
    else:
        return _column(node)
    if names is None:
        return values
    return dict(zip([int(x) if x.isdecimal() else x for x in names], values, strict=True))


def _cells(column: pd.Series) -> list[Any]:
    if column.dtype.kind != "f":
        return column.astype(object).where(column.notna(), None).tolist()
    are_whole = ((column % 1 == 0) & (column.abs() < 2**53)).all()  # R's 3 is a double.
    return column.astype(int if are_whole else float).tolist()


def _column(node: Node) -> Any:
    kind, numbers = node["kind"], np.array(np.frombuffer(node["numbers"]))
    gaps = np.isnan(numbers)
    numbers[gaps] = np.nan  # R's NA is a NaN at which arithmetic warns.
    if kind in ("texts", "factor"):
        codes, levels = np.where(gaps, -1, numbers - 1).astype(int), list(node["levels"])
        if kind == "factor":
            return pd.Categorical.from_codes(codes, levels, node["ordered"])
        return np.array([*levels, None], dtype=object)[codes]
    if kind == "logicals":
        return pd.array(numbers, dtype="boolean") if gaps.any() else numbers.astype(bool)
    if kind == "dates":
        return pd.to_datetime(numbers, unit="s")
    if kind == "durations":
        return pd.to_timedelta(numbers, unit="s")
    return numbers.astype(int) if node["whole"] and not gaps.any() else numbers


def _table(node: Node) -> pd.DataFrame:
    columns = list(zip(node["names"], node["values"], strict=True))
    table = pd.DataFrame(dict(enumerate(_column(each) for _, each in columns)))
    table.columns = pd.Index(node["names"])
    rows = _column(node["rows"])
    if node["rows"]["kind"] == "texts":
        table.index = pd.Index(rows)
    elif len(columns) and not np.array_equal(rows - 1, table.index):
        table.index = pd.Index(rows - 1)
    table.attrs = node.get("declared") or {}
    labels = {name: each["label"] for name, each in columns if each.get("label")}
    values = {
        name: {plain_level(code): label for label, code in zip(*meanings, strict=True)}
        for name, each in columns
        if (meanings := each.get("meanings"))
    }
    return declare(table, labels=labels, value_labels=values) if labels or values else table


# To R


def node_of(value: Any, objects: list[Any]) -> Node:
    """Describe a value. What R has no form for is added to ``objects``, and stays in Python."""
    if value is None:
        return {"kind": "null"}
    if isinstance(value, pd.Series) and any(value.index.names):
        value = value.to_frame("value" if value.name is None else value.name)
    if isinstance(value, pd.DataFrame):
        return _table_node(value, objects)
    if isinstance(value, pd.Series):
        return _vector(value) | _row_names(value.index, "names")
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        inner = [node_of(each, objects) for each in value.values()]
        return {"kind": "list", "values": inner, "names": [*map(level_name, value)]}
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return _vector(pd.Series(value.ravel(order="F"))) | {"shape": list(value.shape)}
    if isinstance(value, list | tuple) and not all(map(pd.api.types.is_scalar, value)):
        return {"kind": "list", "values": [node_of(each, objects) for each in value]}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | pd.Categorical):
        return _vector(pd.Series(value))
    if pd.api.types.is_scalar(value) or isinstance(value, os.PathLike):
        is_laid_out = isinstance(value, str) and type(value).__module__.startswith("pyrheum")
        return _vector(pd.Series([value])) | {"laid_out": is_laid_out}
    objects.append(value)
    return {"kind": "function" if callable(value) else "object", "place": len(objects) - 1}


def _table_node(table: pd.DataFrame, objects: list[Any]) -> Node:
    if any(table.index.names) or table.index.nlevels > 1:  # Such as the id.
        is_repeated = all(name in table for name in table.index.names)
        table = table.reset_index(drop=is_repeated, allow_duplicates=True)
    names = [" ".join(map(level_name, x)) if isinstance(x, tuple) else x for x in table.columns]
    node = {"kind": "table", "names": [*map(level_name, names)], "n": len(table)}
    node["values"] = [_vector(column) for _, column in table.items()]
    if table.attrs:
        node["declared"] = len(objects)
        objects.append(table.attrs)
    return node | (_row_names(table.index, "rows") if table.index.is_unique else {})


def _row_names(index: pd.Index, key: str) -> Node:
    if index.equals(pd.RangeIndex(len(index))):
        return {}
    if index.dtype.kind == "i":  # R counts rows from 1.
        return {key: (index + 1).tolist()}
    return {key: [*map(level_name, index)]}


def _vector(column: pd.Series) -> Node:
    column = column.infer_objects()
    if column.dtype == object and pd.api.types.infer_dtype(column) == "boolean":
        column = column.astype("boolean")
    kind = {"b": "logicals", "M": "dates", "m": "durations"}.get(column.dtype.kind, "numbers")
    node: Node = {"kind": kind}
    if kind in ("dates", "durations"):
        since = column.dt.tz_localize(None) - pd.Timestamp(0) if kind == "dates" else column
        column = since / _SECOND
    elif column.dtype.kind not in "biuf":
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        codes, levels = (
            (column.cat.codes, column.cat.categories) if is_factor else column.factorize()
        )
        node = {"kind": "factor" if is_factor else "texts", "levels": [*map(level_name, levels)]}
        node["ordered"] = is_factor and bool(column.cat.ordered)
        column = pd.Series(np.where(codes < 0, np.nan, codes + 1.0))
    return node | {"numbers": bytearray(column.to_numpy(float, na_value=np.nan).tobytes())}
