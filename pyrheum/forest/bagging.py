"""Drawing the rows from which a tree grows."""

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import lean_helper
from pyrheum.core.twister import State, fill_words, scaled_index
from pyrheum.forest.compiling import inlined, short_loops, signed
from pyrheum.forest.layout import Indices, Rules, Scratch

SAMPLES_TRIED = 31  # As in R.


@inlined
def is_mixed(totals: Floats) -> bool:
    """Say whether more than one class has any weight."""
    short_loops()
    present = 0
    for k in range(len(totals)):
        present += totals[k] > 0
    return present > 1


@lean_helper
def _draw_rows(pool: Indices, replace: bool, state: State, chosen: Indices) -> None:
    short_loops()
    fill_words(state, chosen)
    live = len(pool)
    for i in range(len(chosen)):
        slot = np.uint32(scaled_index(chosen[i], live))
        chosen[i] = pool[slot]
        if not replace:
            live -= 1
            pool[slot] = pool[np.uint32(live)]


@inlined
def draw_bag(y: Indices, rules: Rules, work: Scratch, state: State) -> bool:
    """Draw the tree's rows, again if they are all of one class. Return whether that succeeded."""
    short_loops()
    pool, totals, counts, weights = work.ordered, work.totals[0], work.counts, work.weights
    counts_suffice = rules.countable and rules.all_ones
    for _ in range(SAMPLES_TRIED):
        for row in range(len(y)):
            pool[row], weights[row], counts[row] = rules.strata[row], 0.0, 0
        for k in range(len(totals)):
            totals[k] = 0.0
        drawn = second = 0
        for stratum in range(len(rules.sampsize)):
            chosen = work.chosen[: rules.sampsize[stratum]]
            own = pool[rules.stratum_starts[stratum] : rules.stratum_starts[stratum + 1]]
            _draw_rows(own, rules.replace, state, chosen)
            for i in range(len(chosen)):
                row, k = chosen[i], y[chosen[i]]
                counts[row] += 1 + (signed(k == 1) << 32)
                second += signed(k == 1)
                if not counts_suffice:
                    weights[row] += rules.class_weights[k]
                    totals[k] += rules.class_weights[k]
            drawn += len(chosen)
        if counts_suffice:
            totals[0], totals[1] = drawn - second, second
        if is_mixed(totals):
            return True
    return False
