"""Calling this folder's R code, with the bridge's errors as ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import r_bridge
from pyrheum.core.errors import MissingExtraError, ModelFileError


def in_r(files: list[str], function: str, failure: str, **arguments: Any) -> Any:
    """Call a function of some R files. ``failure`` opens the message if R stops."""
    sources = [Path(__file__).with_name("R") / name for name in files]
    try:
        # Made-up rows draw warnings that say nothing of the user's own.
        return r_bridge.run(sources, function, arguments, warn=lambda _: None)
    except r_bridge.RUnavailableError as error:
        raise MissingExtraError(str(error)) from None
    except r_bridge.RError as error:
        raise ModelFileError(f"{failure}: {str(error).strip().rstrip('.')}.") from None


def require_packages(packages: Sequence[str]) -> None:
    """Say how to install any of these that R lacks."""
    try:
        r_bridge.require(packages)
    except r_bridge.RUnavailableError as error:
        raise MissingExtraError(str(error)) from None
