import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.mixture.figures.body_sites import site_of
from tests.mixture.cohorts import log_joint, simulated

RNG = np.random.default_rng(0)
FEET = np.arange(600) < 200
CHANCES = {"hand": np.where(FEET, 0.05, 0.3), "foot": np.where(FEET, 0.9, 0.05)}
JOINTS = pd.DataFrame(
    {f"{x}_{j}": 1 * (RNG.random(600) < p) for x, p in CHANCES.items() for j in range(15)}
)


def test_certain_classes_have_the_standardised_differences_of_a_table_one():
    classes = rh.lca(JOINTS, 2, starts=2)
    top = classes.distinguishing(1).iloc[1]
    own, others = JOINTS[top["item"]][FEET], JOINTS[top["item"]][~FEET]
    expected = (own.mean() - others.mean()) / np.sqrt((own.var(ddof=0) + others.var(ddof=0)) / 2)
    assert top[["estimate", "others", "difference"]].tolist() == pytest.approx(
        [own.mean(), others.mean(), expected], rel=1e-4
    )
    total = JOINTS.filter(like="foot")[FEET].sum(axis=1).mean()
    assert classes.distinguishing(by="domain")["estimate"][2] == pytest.approx(total, rel=1e-4)
    assert classes.sentences()[1].startswith(f"Class 2 (33%): more foot (total {total:.1f} against")
    assert classes.plot("totals").figure.axes[2].patches[1].get_width() == pytest.approx(
        total, 1e-4
    )
    assert [row[0] for row in classes.displayed(99)[-1].rows] == list(JOINTS)


def test_a_falling_score_is_drawn_falling_in_its_own_units_with_limits():
    means = np.where(FEET[:, None], [6, 5.5, 5], [6, 3, 2])
    scores = pd.DataFrame(RNG.normal(means, 0.4), columns=["das28_0", "das28_3", "das28_6"])
    scores.loc[300:, "das28_0"] = np.nan
    ax = rh.lca(scores, 2, continuous=[*scores], starts=3).plot("profiles")
    np.testing.assert_allclose(ax.lines[0].get_ydata(), scores[~FEET].mean(), atol=1e-3)
    widths = [np.ptp(segment[:, 1]) for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(widths, 2 * 1.96 * scores[~FEET].sem(), rtol=0.02)


@pytest.mark.parametrize(
    "names",
    [
        ["tender_mcp2_left", "TenderMCP2L", "tender_lmcp2", "Left 2nd MCP tender"],
        ["tender_knee_right", "tender_R_knee", "tender.kneeR", "tender_rknee"],
        ["tender_finger_pip1_left", "tender_thumb_ip_left", "tender_ip_l"],
    ],
)
def test_a_joint_is_known_however_it_is_spelt(names):
    assert {site_of(name) for name in names} == {site_of(names[0])} != {None}


def test_every_site_of_the_full_count_has_its_own_place():
    names = rh.datasets.psa(5).columns
    sites = [site_of(name) for name in names if not name.startswith(("skin", "nail"))]
    assert len(set(sites)) == 180
    assert site_of("tender_knee_right").places[0][0] < 0  # On the reader's left.
    assert not any(map(site_of, ["knee", "left", "tender_3", "mcp_left", 7]))


def test_the_body_map_shades_each_joint_by_its_share():
    names = [f"swollen_{x}{j}_left" for x in ("mcp", "mtp") for j in range(1, 6)]
    classes = rh.lca(JOINTS.iloc[:, 10:20].set_axis(names, axis=1), 2, starts=2)
    shares = classes.plot("body").collections[1].get_array()
    np.testing.assert_allclose(shares[10:], JOINTS.iloc[:, 10:20][FEET].mean(), atol=0.02)
    assert "body" not in rh.lca(JOINTS, 2, starts=1).plots()


def test_quality_follows_from_the_posteriors_and_g_squared_from_the_table():
    items = simulated(900, 2, [2] * 5)[0]
    classes = rh.lca(items, 2)
    quality, own = classes.quality(), classes.posterior[1][classes.labels == 1]
    share, row = classes.sizes["share"][0], quality.tidy().iloc[0]
    odds = own.mean() / (1 - own.mean()) / (share / (1 - share))
    assert row[["mean_posterior", "odds_correct", "share_sure"]].tolist() == pytest.approx(
        [own.mean(), odds, np.mean(own > 0.8)], rel=1e-4
    )
    np.testing.assert_allclose(
        quality.classification, classes.posterior.groupby(classes.labels).mean()
    )
    cells = items.value_counts().reset_index()
    expected = 900 * np.exp(log_joint(classes, cells[items.columns])).sum(axis=1)
    g_squared = 2 * cells["count"] @ np.log(cells["count"] / expected)
    assert quality.glance().loc[0, ["g_squared", "df"]].tolist() == pytest.approx([g_squared, 20])


def test_missing_answers_are_counted_by_class_and_leave_no_g_squared():
    items = simulated(900, 2, [2] * 5, gaps=0.05)[0]
    classes = rh.lca(items, 2)
    expected = items.isna().mean(axis=1).groupby(classes.labels).mean()
    np.testing.assert_allclose(classes.quality().tidy()["missing_answers"], expected)
    assert "no G², since some answers are missing" in repr(classes.quality())


def test_the_bootstrap_test_joins_the_selection_table_and_its_file(tmp_path):
    classes = rh.lca(JOINTS.iloc[:, 12:18], [1, 2]).tested(times=9, starts=2)
    rh.save(classes, tmp_path / "model.json")
    for each in (classes, classes.at(1), rh.load(tmp_path / "model.json")):
        np.testing.assert_array_equal(each.selection["bootstrap_p"], [np.nan, 0.1])


def test_an_item_that_never_varies_keeps_its_place_in_a_domain():
    items = JOINTS.iloc[:, 12:18].assign(hip=0, site="Leeds")
    classes = rh.lca(items, 2, starts=2, domains={"rest": ["hip", "site", "foot_0"]})
    totals = classes.distinguishing(by="domain").query("domain == 'rest'")
    assert totals["items"].tolist() == [2, 2]
    np.testing.assert_allclose(totals["estimate"], classes.profiles.loc[("foot_0", 1)])
