"""What tests of several variables show, in a sentence that allows for their number."""

from collections.abc import Sequence

import numpy as np

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.prose import capitalised, joined, p_text
from pyrheum.mixture.inference.contrasts import holm

ALPHA = 0.05
MOST_DETAILS = 4
_ROOM = 60  # Characters for names, in a conclusion that must fit a phone's first lines.


def clear(p_values: Floats) -> Mask:
    """Mark the tests that stand, once Holm's method has allowed for all of them."""
    return holm(p_values) < ALPHA


def named(names: Sequence[str], noun: str, last: str = "and") -> str:
    """List names or, if they are too long for a sentence, count them."""
    text = joined(names, last)
    return text if len(text) <= _ROOM or len(names) == 1 else f"{len(names)} {noun}s"


def conclusion(claim: str, names: Sequence[str], p_values: Floats, noun: str) -> str:
    """Say for which variables a claim, such as "the classes differ in {}", holds."""
    found = [name for name, stands in zip(names, clear(p_values), strict=True) if stands]
    test = f" ({p_text(p_values[0])})" if len(names) == 1 else ""
    if not found:
        listed = named(names, noun, "or")
        subject = listed if names[0] in listed else f"any of {listed}"
        return f"There is no clear sign that {claim.format(subject)}{test}."
    sentence = claim.format(named(found, noun))
    if len(found) < len(names):
        test = f", of {len(names)} {noun}s tested"
    return f"{capitalised(sentence)}{test}."


def strongest(p_values: Floats) -> list[int]:
    """Return the places of the few clearest findings, in their own order."""
    order = np.argsort(p_values, kind="stable")
    return sorted(order[clear(p_values)[order]][:MOST_DETAILS].tolist())


def allowance(n_tests: int, noun: str) -> list[str]:
    """Say that the conclusion is stricter than each test alone."""
    note = (
        f"The conclusion allows for testing {n_tests} {noun}s, by Holm's method at {ALPHA:.0%}. "
        "Each test's own p-value does not."
    )
    return [note] if n_tests > 1 else []
