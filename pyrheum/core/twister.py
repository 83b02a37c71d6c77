"""R's Mersenne Twister and its sampling rules, for use inside compiled kernels.

A state is an array of 625 unsigned 32-bit words: the generator's 624, then its position.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.compiled import compiled_once, helper, kernel

State = NDArray[np.uint32]

WORDS = 624
_SHIFT = 397
_WORDS_AT_ONCE = 2048


@helper
def _twisted(word: int, following: int, distant: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return distant ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)


@partial(helper, forceinline=False)  # Which it would inherit from a caller.
def regenerate(state: State) -> None:
    """Replace all 624 words and go back to the first."""
    compiled_once()
    # Three loops rather than a modulus, so that they vectorise.
    for i in range(WORDS - _SHIFT):
        state[i] = _twisted(state[i], state[i + 1], state[i + _SHIFT])
    for i in range(_SHIFT - 1):
        at = i + WORDS - _SHIFT
        state[at] = _twisted(state[at], state[at + 1], state[i])
    state[WORDS - 1] = _twisted(state[WORDS - 1], state[0], state[_SHIFT - 1])
    state[WORDS] = 0


@helper
def _tempered(word: Any) -> int:
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@helper
def next_word(state: State) -> int:
    """Draw 32 random bits."""
    if state[WORDS] == WORDS:
        regenerate(state)
    word = np.int64(state[state[WORDS]])
    state[WORDS] += 1
    return _tempered(word)


@helper
def fill_words(state: State, out: NDArray[np.uint32]) -> None:
    """Fill ``out`` as ``next_word`` would, many at a time."""
    done = 0
    while done < len(out):
        if state[WORDS] == WORDS:
            regenerate(state)
        words, rest = state[state[WORDS] : WORDS], out[done:]
        count = min(len(words), len(rest))
        for i in range(count):
            rest[i] = _tempered(np.int64(words[i]))
        state[WORDS] += count
        done += count


@helper
def uniform(state: State) -> float:
    """Draw from the open unit interval."""
    return max(next_word(state), 0.5) * 2.0**-32  # Like R, never exactly zero.


@helper
def scaled_index(word: int, n: int) -> int:
    """Return ``int(n * uniform)`` for the draw that gave ``word``, with ``n`` up to 2**21."""
    return (n * word) >> 32


@helper
def fill_indices(state: State, n: int, shrink: bool, rounding: bool, out: NDArray[Any]) -> None:
    """Fill ``out`` with indices below ``n``, a bound that falls by one each time if ``shrink``."""
    if rounding:
        for i in range(len(out)):
            out[i] = int((n - shrink * i) * uniform(state))
        return
    words, done = np.empty(_WORDS_AT_ONCE, np.uint32), 0
    while done < len(out):
        bound, bits = n - shrink * done, 0
        while (1 << bits) < bound:
            bits += 1
        mask, wide = (1 << bits) - 1, bits >= 16
        tries = min(len(out) - done, _WORDS_AT_ONCE // 2)
        if shrink:  # Stop before the bound needs one bit less.
            tries = min(tries, bound - (mask + 1) // 2)
        fill_words(state, words[: 2 * tries if wide else tries])
        if wide:  # An index takes the high halves of two words.
            for i in range(tries):
                words[i] = (words[2 * i] & 0xFFFF0000) | words[2 * i + 1] >> 16
        shift = 0 if wide else 16
        # Whether an index is rejected cannot be predicted, so not branching on it is far faster.
        for i in range(tries):
            index = out[np.uint64(done)] = mask & np.int64(words[i]) >> shift
            done += int(index < (n - done if shrink else n))


@kernel
def fill_sample(
    state: State, n: int, replace: bool, rounding: bool, out: NDArray[np.int64]
) -> None:
    """Fill ``out`` as ``sample.int(n)`` would, but counting from zero."""
    fill_indices(state, n, not replace, rounding, out)
    if not replace:
        pool = np.empty(n, np.uint32)
        for i in range(n):
            pool[i] = i
        for i in range(len(out)):
            slot = np.uint64(out[i])
            out[i], pool[slot] = pool[slot], pool[np.uint64(n - 1 - i)]
