"""Results of ``rh.fit``, and bare estimators, as docs/model-files.md lays them out."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, ModelFileError
from pyrheum.core.r_syntax import RProgram
from pyrheum.core.random import RRandom
from pyrheum.formula import plain_data
from pyrheum.formula.columns import Column
from pyrheum.prediction.entries import count, flag, numbers, require, text
from pyrheum.prediction.interpretation.equation import described_columns
from pyrheum.prediction.interpretation.r_program import r_program
from pyrheum.prediction.model_frame import IMPUTATIONS
from pyrheum.prediction.models.registry import MODELS, adapter_named, name_of
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.outcomes.outcome import Outcome
from pyrheum.prediction.outcomes.reading import KINDS
from pyrheum.prediction.preprocessing.features import Features
from pyrheum.prediction.preprocessing.imputation import Imputer
from pyrheum.prediction.preprocessing.selection import indicator_columns
from pyrheum.prediction.results.fitted import FittedModel
from pyrheum.prediction.results.training_summary import TrainingSummary, Validated
from pyrheum.prediction.training.pipeline import (
    MemberPredictions,
    Pipeline,
    StackedPipeline,
    Tuning,
)
from pyrheum.storage import pipeline_steps
from pyrheum.storage.format_1 import migrated


def accepts(model: object) -> bool:
    """Say whether this is a prediction model."""
    return isinstance(model, FittedModel) or name_of(model) is not None


def disclosures(model: Any) -> list[str]:
    """Return the reasons why individuals could be read back."""
    if isinstance(model, FittedModel):
        return model.disclosures()
    return list(adapter_named(name_of(model)).disclosures(model))


def in_r(model: Any, at: float | None) -> tuple[RProgram, list[str]]:
    """Return a model as a program in R, and the reasons why that could give individuals away."""
    if not isinstance(model, FittedModel):
        _require_fitted(model)
        if at is not None:
            raise DataError("at= is the horizon of a Cox model from rh.fit. Leave it out.")
        about = [repr(model), "predict_pyrheum(newdata) gives the probability of each class."]
        program = adapter_named(name_of(model)).r_alone(model)
        return replace(program, about=about), disclosures(model)
    pipeline = model.pipeline.at_horizon(at)
    adapter = pipeline.model
    about = [model.headline(), *model.history[:1], pipeline.formula.text]
    about += described_columns(pipeline.features, model.ranges)
    about.append(f"predict_pyrheum(newdata) gives {_prediction(adapter.outcome)}.")
    program = r_program(pipeline, about)
    spared = set(adapter.disclosures(adapter.estimator)) - set(adapter.r_disclosures())
    return program, [reason for reason in model.disclosures() if reason not in spared]


def _prediction(outcome: Outcome) -> str:
    is_table = isinstance(outcome, Graded)
    return "the probability of each level" if is_table else f"each row's {outcome.main_title}"


def _require_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise ModelFileError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")


def encode(model: Any) -> dict[str, Any]:
    """Describe a model, without its training rows or the labels of rows left out."""
    if not isinstance(model, FittedModel):
        _require_fitted(model)
        return {"estimator": _encode_estimator(name_of(model), model)}
    features, summary = model.pipeline.features, model.training_summary
    named = [*(each.name for each in features.columns), *model.pipeline.formula.outcome.columns]
    named += filter(None, [model.groups, model.settings.get("weights")])
    seed = {"seed": repr(model.seed)} if isinstance(model.seed, RRandom) else {}
    return {
        "outcome": model.pipeline.model.outcome.encode(),
        "columns": [plain_data.encode_column(each) for each in features.columns],
        "auxiliary": features.n_auxiliary,
        "missing": model.missing,
        "imputer": pipeline_steps.encode_imputer(features.imputer),
        "pipeline": _encode_pipeline(model.pipeline),
        "groups": model.groups,
        "history": model.history,
        "training": {
            "n": summary.n,
            "counts": summary.counts,
            "ranges": summary.ranges,
            "checksum": summary.checksum,
            "disclosures": summary.disclosures,
            "notes": summary.notes,
            "cautions": summary.cautions,
            "choices": summary.choices,
        },
        "labels": asdict(model.codebook.among(named)),
        "validated": model.validated and model.validated._asdict(),
        "settings": model.settings | seed,
    }


def _encode_estimator(name: str | None, estimator: Any) -> dict[str, Any]:
    return {"name": name, **adapter_named(name).encode(estimator)}


def _encode_pipeline(pipeline: Pipeline) -> dict[str, Any]:
    features, model = pipeline.features, pipeline.model
    return {
        "used": features.used.tolist(),
        "design": plain_data.encode(features.design),
        "scaling": np.asarray(features.scaling).tolist(),
        "members": {name: _encode_pipeline(each) for name, each in pipeline.members.items()},
        "estimator": _encode_estimator(model.name, model.estimator),
        "decision": pipeline_steps.encode_decision(pipeline.decision),
        "chosen": {name: str(value) for name, value in pipeline.tuning.chosen.items()},
        "chosen_for": pipeline.tuning.criterion,
        "selected": pipeline.selected,
        "pooling": pipeline_steps.encode_pooling(pipeline.pooling),
    }


def decode(stored: dict[str, Any], version: int) -> Any:
    """Rebuild what ``encode`` described."""
    stored = migrated(stored) if version == 1 else stored
    if stored.keys() == {"estimator"}:
        return _adapter(stored["estimator"]).decode(stored["estimator"])
    kinds = {kind.kind: kind for kind in KINDS}
    outcome = kinds[stored["outcome"]["kind"]].decode(stored["outcome"])
    columns = [plain_data.decode_column(**column) for column in stored["columns"]]
    missing, training = stored["missing"], stored["training"]
    require(missing in (IMPUTATIONS if stored["imputer"] else (None, "drop")), "imputation")
    imputer = pipeline_steps.decode_imputer(stored["imputer"], missing, columns)
    n_auxiliary = count(stored, "auxiliary") if "auxiliary" in stored else 0
    require(n_auxiliary <= len(columns), "auxiliary columns")
    ranges, counts, choices = training["ranges"], training["counts"], training.get("choices", {})
    model = FittedModel(
        pipeline=_decode_pipeline(stored["pipeline"], outcome, columns, imputer, n_auxiliary),
        training=TrainingSummary(
            n=count(training, "n"),
            counts={name: count(counts, name) for name in counts},
            ranges={name: tuple(numbers(ranges, name, 2).tolist()) for name in ranges},
            checksum=training["checksum"],
            disclosures=[str(reason) for reason in training["disclosures"]],
            notes=[str(note) for note in training["notes"]],
            cautions=[str(caution) for caution in training.get("cautions", ())],
            choices={x: tuple(numbers(choices, x, len(choices[x])).tolist()) for x in choices},
        ),
        codebook=Codebook.from_file(stored.get("labels")),
        validated=_decode_validated(stored.get("validated")),
        groups=text(stored, "groups"),
        missing=missing,
        history=tuple(map(str, stored.get("history", ()))),
        settings=dict(stored["settings"]),
    )
    model.summary()  # Fails here, and not later, if a table is incomplete.
    return model


def _decode_validated(stored: dict[str, Any] | None) -> Validated | None:
    if stored is None:
        return None
    words = str(stored["performance"]), str(stored["design"])
    return Validated(*words, flag(stored, "beats_chance"), [str(x) for x in stored["cautions"]])


def _adapter(stored: dict[str, Any]) -> Any:
    if stored["name"] not in MODELS:
        raise ValueError(f"there is no estimator called {stored['name']!r}")
    return adapter_named(stored["name"])


def _decode_pipeline(
    stored: dict[str, Any],
    outcome: Outcome,
    columns: list[Column],
    imputer: Imputer | None,
    n_auxiliary: int,
) -> Pipeline:
    adapter, design = _adapter(stored["estimator"]), plain_data.decode(stored["design"])
    require(isinstance(outcome, adapter.predicts or Outcome), "outcome")
    model = adapter(adapter.decode(stored["estimator"]), outcome)
    require(model.suits_outcome(), "classes")
    terms = model.estimator.feature_names_in_.tolist()
    filled = columns + (indicator_columns(columns, imputer.indicated) if imputer else [])
    rest: dict[str, Any] = {
        "model": model,
        "decision": pipeline_steps.decode_decision(stored["decision"]),
        "tuning": Tuning(dict(stored["chosen"]), text(stored, "chosen_for")),
        "selected": flag(stored, "selected"),
    }
    require((rest["decision"].cutoff is None) == (model.cutoff is None), "cutoff")
    if adapter.stacks:
        require(list(stored["members"]) == terms and design.columns == filled, "members")
        members = {
            name: _decode_pipeline(each, outcome, columns, imputer, n_auxiliary)
            for name, each in stored["members"].items()
        }
        return StackedPipeline(MemberPredictions.of(members, design), **rest)
    used = pipeline_steps.positions(stored, "used", len(filled))
    require(design.columns == [filled[j] for j in used], "formula's columns")
    features = Features(
        columns=columns,
        imputer=imputer,
        used=used,
        design=design,
        takes=adapter.takes,
        scaling=None if stored["scaling"] is None else numbers(stored, "scaling", 2, len(terms)),
        terms=terms,
        n_auxiliary=n_auxiliary,
    )
    return Pipeline(features, pooling=pipeline_steps.decode_pooling(stored["pooling"]), **rest)
