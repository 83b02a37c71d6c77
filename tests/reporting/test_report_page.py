"""The report's first screen in real Chromium, on a laptop and on a phone."""

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh

SCREENS = {"laptop": (1366, 680), "phone": (375, 667)}  # What a browser's own bars leave.


def subgroups():
    items = rh.datasets.psa(500).filter(regex="tender_m|nail|skin_trunk")
    return rh.subgroups(items, k=range(1, 5))


def two_models_at_chance():
    random = np.random.default_rng(5)
    table = pd.DataFrame(random.normal(size=(120, 4))).add_prefix("x")
    return rh.validate("y ~ .", table.assign(y=random.random(120) < 0.4), ["logistic", "lda"])


@pytest.fixture(scope="module", params=[subgroups, two_models_at_chance])
def reported(request, tmp_path_factory):
    result, path = request.param(), tmp_path_factory.mktemp("report") / "report.html"
    wide = pd.DataFrame(np.arange(1200).reshape(30, 40) / 7).add_prefix("Column ")
    rh.report(result, path=path, tables={"Short": wide[:2], "Wide": wide})
    return result, path


@pytest.fixture(params=SCREENS)
def page(request, browser, reported):
    width, height = SCREENS[request.param]
    browser.set_viewport_size({"width": width, "height": height})
    browser.goto(reported[1].as_uri())
    return browser


def test_the_first_screen_has_the_whole_answer(page, reported):
    for sentence in reported[0].answer().sentences():
        box = page.get_by_text(sentence, exact=True).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"], sentence
    figure, table = (page.locator(x).first.bounding_box()["y"] for x in ("figure", "table"))
    assert figure < table


def test_nothing_widens_the_page_and_nine_points_are_ten_pixels_or_more(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    dots_per_inch = 192
    shrunk = page.eval_on_selector_all("img", "all => all.map(x => x.width / x.naturalWidth)")
    assert min(shrunk) * dots_per_inch * 9 / 72 >= 10


def test_a_long_table_is_last_and_folded_with_its_count_and_keeps_its_first_column(page):
    folded = page.locator("details").last
    assert "Wide, from section 2 (30 rows)" in folded.inner_text()
    assert not folded.locator("table").is_visible()
    folded.locator("summary").click()
    first, second = (folded.locator("tbody td").nth(n) for n in (0, 1))
    before = first.bounding_box()["x"], second.bounding_box()["x"]
    folded.locator(".rows").evaluate("x => x.scrollLeft = 300")
    assert (first.bounding_box()["x"], second.bounding_box()["x"]) == (before[0], before[1] - 300)
