"""The model file: versioned JSON that holds no code. docs/model-files.md gives its layout."""

import json
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from pyrheum.core.arguments import one_of
from pyrheum.core.errors import ModelFileError, PyrheumError, warn
from pyrheum.io.writing import FilePath, output_path, write_files

FORMAT = "pyrheum model"
VERSION = 2
_LARGEST_FILE = 2**30

# Each kind has a module of this package with accepts(model), disclosures(model), encode(model),
# decode(data, version) and in_r(model, at), which gives an R program and its disclosures.
_KINDS = {"classes": "classes", "predictor": "risk_models"}


def save(model: Any, path: FilePath, *, confidential: bool = False) -> None:
    """Write a fitted model to a file of plain data.

    Parameters
    ----------
    model
        Any classes, a model such as ``fit`` returns, or one of pyrheum's estimators, fitted.
    path : str or Path
        Any earlier file there is replaced only once the new one is whole.
    confidential : bool
        Whether to write a file from which individuals can be read back, such as a forest's. Such
        a file says so inside and when it is loaded, and must be kept as the patients' data are.
    """
    target = output_path(path, "A model file", ".json")
    write_files({target: model_text(model, confidential=confidential)})


def model_text(model: Any, *, confidential: bool = False) -> str:
    """Return what ``save`` writes. The text is marked confidential only if it has to be."""
    kind = _kind_of(model)
    encoded = _codec(kind).encode(model)
    reasons = permitted(disclosures(model), confidential, "file")
    stored = {"format": FORMAT, "version": VERSION, "confidential": reasons, "kind": kind}
    return json.dumps(stored | {"model": encoded}, allow_nan=False, separators=(",", ":")) + "\n"


def permitted(reasons: list[str], confidential: bool, what: str) -> list[str]:
    """Return the reasons why something is confidential, and refuse it unless that was allowed."""
    one_of("confidential", confidential, [True, False])
    if reasons and not confidential:
        raise ModelFileError(
            f"Individuals could be read back from this model's {what}. {' '.join(reasons)} To "
            "write it all the same, set confidential=True, and keep it as you keep patients' data."
        )
    return reasons


def disclosures(model: Any) -> list[str]:
    """Return the reasons, if any, why individuals could be read back from a model's file."""
    return list(_codec(_kind_of(model)).disclosures(model))


def load(path: FilePath) -> Any:
    """Open a file that ``save`` wrote. No code from the file runs, then or later.

    A file that is marked confidential gives a warning with the reasons.
    """
    stored = _read(Path(path).expanduser())
    try:
        version = stored["version"]
        if version > VERSION:
            raise ModelFileError(
                f"{path} has format version {version}, and this pyrheum reads up to "
                f"version {VERSION}. Upgrade pyrheum."
            )
        if version not in range(1, VERSION + 1):
            raise ValueError(f"there is no format version {version}")
        if stored["kind"] not in _KINDS:
            raise ValueError(f"there is no kind of model called {stored['kind']!r}")
        reasons = " ".join(stored["confidential"]) if version > 1 else ""
        model = _codec(stored["kind"]).decode(stored["model"], version)
    except ModelFileError:
        raise
    except (PyrheumError, ValueError, TypeError, LookupError, AttributeError, OverflowError) as e:
        cause = f"it lacks {e}" if isinstance(e, KeyError) else str(e).rstrip(".")
        raise ModelFileError(f"{path} is damaged: {cause}. Save the model again.") from e
    if reasons:
        warn(f"{path} is confidential: keep it as you keep the patients' data. {reasons}")
    return model


def codec_of(model: Any, fate: str) -> ModuleType:
    """Return the module for a model's kind. ``fate`` says what any other object cannot be."""
    return _codec(_kind_of(model, fate))


def _kind_of(model: Any, fate: str = "saved as a model file") -> str:
    for kind in _KINDS:
        if _codec(kind).accepts(model):
            return kind
    raise ModelFileError(
        f"A {type(model).__name__} cannot be {fate}. "
        "Use a result of rh.fit, rh.lca, rh.subgroups, rh.consensus or rh.trajectory_classes."
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ModelFileError(f"{path} is over the 1 GB limit of a model file.")
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from error
    except ModelFileError:
        raise
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{path} is not a pyrheum model file, or is cut short.") from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ModelFileError(f"{path} is not a pyrheum model file. rh.save writes one.")
    return stored


def _codec(kind: str) -> ModuleType:
    # Imported late, so that a class model opens without loading scikit-learn.
    return import_module(f"pyrheum.storage.{_KINDS[kind]}")
