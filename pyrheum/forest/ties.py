"""R's rule for the largest of several values, and the random draws that it spends.

A value above the best so far wins and spends a draw that is ignored. A value equal to it
wins by a draw. The draws must be spent as R spends them, or every later tree differs.
"""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import lean_helper
from pyrheum.core.twister import WORDS, State, regenerate, uniform
from pyrheum.forest.compiling import inlined, short_loops

TOO_CLOSE = -2


@lean_helper
def skip(state: State, draws: int) -> None:
    """Spend draws without computing them."""
    position = state[WORDS] + draws
    while position > WORDS:
        regenerate(state)
        position -= WORDS
    state[WORDS] = position


@inlined
def argmax_as_r(
    values: Floats, to_beat: float, slack: float, single: bool, state: State
) -> tuple[int, float]:
    """Return the winner's position, or -1 if none beats ``to_beat``, and the best value.

    If values are known only to within ``slack`` and that might matter, return ``TOO_CLOSE`` and
    spend no draws. Within trees, R rounds the chance of winning a tie to ``single`` precision.
    """
    short_loops()
    winner, best, contenders, ignored = -1, to_beat, 1, 0
    for i in range(len(values)):
        if abs(values[i] - best) <= slack:
            if slack:
                return TOO_CLOSE, to_beat
            skip(state, ignored)
            contenders, ignored = contenders + 1, 0
            chance = float(np.float32(1 / contenders)) if single else 1 / contenders
            winner = i if uniform(state) < chance else winner
        wins = values[i] > best
        winner, contenders = (i, 2) if wins else (winner, contenders)
        best, ignored = max(best, values[i]), ignored + wins
    skip(state, ignored)
    return winner, best
