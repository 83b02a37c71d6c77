import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import pyrheum as rh
from tests.mixture.cohorts import simulated

ITEMS, _ = simulated(900, 2, [2] * 7)
ITEMS["twin"] = ITEMS["q0"].where(ITEMS.index % 20 > 0, 1 - ITEMS["q0"])
PAIR = [("q0", "twin")]


def test_a_declared_pair_needs_no_class_of_its_own():
    plain, paired = rh.lca(ITEMS, [2, 3]), rh.lca(ITEMS, [2, 3], dependent=PAIR)
    assert (plain.k, paired.k) == (3, 2)
    assert "dependent=[('q0', 'twin')]" in rh.lca(ITEMS, 1).notes()[-1]
    assert "so modelled: q0 and twin" in " ".join(paired.notes())
    assert len(paired.residuals()) == 27


def test_a_complete_pair_is_one_item_of_four_levels():
    joined = ITEMS.assign(q0=2 * ITEMS["q0"] + ITEMS["twin"]).drop(columns="twin")
    paired, plain = rh.lca(ITEMS, 2, dependent=PAIR), rh.lca(joined, 2)
    assert paired.statistics["bic"] == pytest.approx(plain.statistics["bic"])
    odd = plain.profiles.loc[[("q0", 1), ("q0", 3)]].sum()
    np.testing.assert_allclose(paired.profiles.loc[("twin", 1)], odd, atol=1e-5)


def test_half_a_pair_counts_by_its_margin():
    items = ITEMS[["q0", "twin", "q2", "q3", "q4"]]
    items = items.mask(np.random.default_rng(0).random(items.shape) < 0.2)
    marks = [np.c_[column != 1, column != 0] for _, column in items.items()]

    def loss(vector):
        logits, total = vector.reshape(2, -1), 0
        for share, own in zip(softmax(logits[:, 0]), logits, strict=True):
            chance = np.sum(marks[0] @ softmax(own[1:5]).reshape(2, 2) * marks[1], axis=1)
            for mark, logit in zip(marks[2:], own[5:], strict=True):
                chance = chance * (mark @ softmax([0, logit]))
            total += share * chance
        return -np.log(total).sum()

    best = -minimize(loss, np.repeat([-0.5, 0.5], 8)).fun
    fit = rh.lca(items, 2, dependent=PAIR, starts=4)
    assert fit.statistics["log_lik"] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dependent": ["q0", "q1"]}, "must list pairs"),
        ({"dependent": [("q0", "knee")]}, "'knee', but needs categorical items"),
        ({"dependent": [("q0", "q1"), ("q1", "q2")]}, "names 'q1' twice"),
        ({"dependent": [[*ITEMS]]}, "over 100 combinations"),
        ({"dependent": PAIR, "model": "severity"}, "Leave out dependent="),
    ],
)
def test_unusable_declarations_are_refused(options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.lca(ITEMS, 2, **options)
