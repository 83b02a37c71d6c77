"""Classes as plain data. Each model writes its own parameters."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import names_in, one_of
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import RProgram, r_value
from pyrheum.data.grades import known_order
from pyrheum.data.levels import in_r_order
from pyrheum.mixture.interface import Evidence
from pyrheum.mixture.items import stored_name
from pyrheum.mixture.models import MODELS, mixture_type
from pyrheum.mixture.results.class_model import ClassModel
from pyrheum.mixture.results.class_names import checked_names
from pyrheum.mixture.results.stability import Consensus
from pyrheum.mixture.results.subgroup_search import Subgroups


def accepts(model: Any) -> bool:
    return isinstance(model, ClassModel | Consensus | Subgroups)


def disclosures(model: ClassModel | Consensus | Subgroups) -> list[str]:
    return _classes_of(model).disclosures()


def in_r(model: ClassModel | Consensus | Subgroups, at: float | None) -> tuple[RProgram, list[str]]:
    if at is not None:
        raise DataError("at= is the horizon of a Cox model, and these are classes. Leave it out.")
    classes = _classes_of(model)
    program = classes.parameters.r_program()
    lines = [
        *program.lines,
        f"colnames(log_joint) <- {r_value([str(name) for name in classes.classes])}",
        "odds <- exp(log_joint - apply(log_joint, 1, max))",
        "odds / rowSums(odds)",
    ]
    gives = "predict_pyrheum(newdata) gives each patient's probability of each class."
    about = [classes.answer().conclusion, classes.headline(), gives, *program.about]
    return replace(program, lines=lines, about=about), classes.disclosures()


def encode(model: ClassModel | Consensus | Subgroups) -> dict[str, Any]:
    classes = _classes_of(model)
    settings, selection = classes.settings, classes.selection
    domains = settings.get("domains")
    evidence = classes.evidence(only_if_quick=True)
    return {
        "model": classes.parameters.model,
        "parameters": classes.parameters.stored(),
        "names": classes.names,
        "domains": domains
        and {str(x): [*map(stored_name, names_in(y))] for x, y in domains.items()},
        "assigned": classes.assigned.tolist(),
        "selection": selection.astype(object).where(selection.notna(), None).to_dict("list"),
        "settings": {
            "k": settings["k"],
            "id": stored_name(settings["id"]),
            "starts": settings["starts"] and int(settings["starts"]),
            "seed": int(getattr(classes.seed, "seed", classes.seed)),
        },
        "evidence": evidence and asdict(evidence),
        "labels": asdict(classes.codebook.among(classes.columns)),
        "disclosures": classes.disclosures(),
    }


def decode(stored: dict[str, Any], version: int) -> ClassModel:
    stored = _from_format_1(stored) if version == 1 else stored
    if stored["model"] not in MODELS:
        raise ValueError(f"there is no mixture model called {stored['model']!r}")
    names, selection = stored.get("names"), pd.DataFrame(stored["selection"])
    gapped = selection.columns.intersection(["entropy", "bootstrap_p"])
    classes = ClassModel(
        settings={name: stored["settings"][name] for name in ("k", "id", "starts", "seed")}
        | {"domains": stored.get("domains")},
        parameters=mixture_type(stored["model"]).parameter_type.restored(stored["parameters"]),
        codebook=Codebook.from_file(stored.get("labels")),
        assigned=np.array(stored["assigned"], dtype=float),
        selection=selection.astype(dict.fromkeys(["entropy", *gapped], float)),
        names=None if names is None else checked_names(list(names)),
        known_evidence=stored["evidence"] and _evidence(**stored["evidence"]),
        saved_disclosures=[str(reason) for reason in stored["disclosures"]],
    )
    if classes.assigned.shape != (classes.parameters.k,) or len(classes.classes) != classes.k:
        raise ValueError("its class sizes or names do not fit its parameters")
    classes.summary()  # Fails here, and not later, if a table is incomplete.
    return classes


def _evidence(verdict: Any, answer: str, reasons: list[str], cautions: Any = ()) -> Evidence:
    one_of("verdict", verdict, ["none", "continuum", "subgroups"])
    return Evidence(verdict, str(answer), [*map(str, reasons)], [*map(str, cautions)])


def _classes_of(model: ClassModel | Consensus | Subgroups) -> ClassModel:
    return model if isinstance(model, ClassModel) else model.classes


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one model, and sorted the levels unless a Categorical had arranged them."""
    items, columns = [], list[int]()
    for item in stored["items"]:
        levels = item["levels"]
        arranged = levels not in (in_r_order(levels), sorted(levels, key=str))
        order = levels if arranged else known_order(levels)
        items.append({"name": item["name"], "levels": order or levels, "ordered": bool(order)})
        columns += [len(columns) + levels.index(level) for level in order or levels]
    parameters = stored["parameters"] | {"items": items, "continuous": stored["continuous"]}
    parameters |= {"counts": [], "equal_variances": False}
    parameters["probabilities"] = np.array(parameters["probabilities"])[:, columns]
    unknown: dict[str, Any] = {"evidence": None, "disclosures": []}
    return stored | unknown | {"model": "independent", "parameters": parameters}
