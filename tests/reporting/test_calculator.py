"""The calculator in real Chromium."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pyrheum as rh

MARKUP = "</script><img src=x onerror=\"document.title='run'\">{{ 1 }}"


def simulated(n=400):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"crp": rng.lognormal(2, 0.6, n), "age": rng.integers(30, 80, n)})
    table["site"] = rng.choice(["north", "south", MARKUP], n)
    table["grade"], table["smokes"] = rng.integers(1, 4, n), rng.random(n) < 0.4
    risk = expit(0.12 * table.crp - 0.03 * table.age + 0.7 * table.smokes)
    return table.assign(flare=np.where(rng.random(n) < risk, "yes", "no"))


DATA = simulated()
GAPS = DATA.assign(crp=DATA.crp.mask(DATA.index % 5 == 1), site=DATA.site.mask(DATA.index % 7 == 2))
# The last two lie beyond either end of the training range, and so of any spline's knots.
NEW = pd.concat([DATA[:4], DATA[4:6].assign(crp=[0.5, 62.5], age=[28, 85])])


@pytest.fixture
def opened(browser, tmp_path):
    troubles, path = [], tmp_path / "risk.html"
    listeners = {
        "pageerror": lambda error: troubles.append(error),
        "console": lambda message: troubles.append(message.text),
        "request": lambda request: request.url == path.as_uri() or troubles.append(request.url),
    }

    def open_page(model, **options):
        rh.calculator(model, path, **options)
        browser.goto(path.as_uri())
        return browser

    for name, listener in listeners.items():
        browser.on(name, listener)
    yield open_page
    for name, listener in listeners.items():
        browser.remove_listener(name, listener)
    assert not troubles


ENTER = """(patient) => {
    for (const field of document.querySelectorAll(".field")) {
        const text = patient[field.firstElementChild.textContent];
        const [input, absent] = field.querySelectorAll("input, select");
        if (absent) absent.checked = text === null;
        input.value = [...input.options ?? []].find((o) => o.text === text)?.value ?? text ?? "";
        input.dispatchEvent(new Event("input", { bubbles: true }));
    }
    return document.getElementById("risk").value;
}"""


def risks(page, patients):
    texts = patients.assign(smokes=patients.smokes.map({True: "TRUE", False: "FALSE"}))
    rows = texts.to_dict("records")
    rows = [{k: None if pd.isna(v) else str(v) for k, v in row.items()} for row in rows]
    return [float(page.evaluate(ENTER, row)) for row in rows]


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        (".", {"event": "no"}),
        ("crp * site * smokes + factor(grade):age - 1", {}),
        ("ns(age, 3) * smokes + bs(log(crp), df = 5) + I(crp > 8):poly(age, 2, raw = TRUE)", {}),
        ("poly(scale(age), 3) + center(sqrt(crp)) + bs(crp, knots = c(5, 9), degree = 1)", {}),
        ("cut(age, c(-Inf, 45, 60, Inf)) + cut(crp, c(0, 8, 99), right = FALSE)", {}),
        ("relevel(site, 'south') + relevel(floor(grade / 2), 1) + factor(age > 50)", {}),
        ("I(site == 'north' & !smokes | age >= 70) + ifelse(smokes, log(crp, 2), -crp^2)", {}),
        ("round(age / 2) + pmin(crp, 9) + pmax(ceiling(crp), 5) + log1p(abs(age - 50))", {}),
        ("factor(grade, levels = c(3, 1, 2)) + I(grade * exp(-age / 50) + log10(crp))", {}),
        ("rcs(age, 4) + I(site %in% c('north')) + I(grade %in% c(1, 3)) + offset(log(crp))", {}),
        ("crp + site", {"model": "firth"}),
        (".", {"select": 2, "recalibrate": "platt"}),
        (".", {"model": rh.Logistic(ridge=3), "recalibrate": "isotonic"}),
    ],
)
@pytest.mark.filterwarnings("ignore:.* is confidential")
def test_the_page_gives_pythons_probability(opened, terms, options, tmp_path):
    model = rh.fit(f"flare ~ {terms}", DATA, **options)
    rh.save(model, tmp_path / "model.json", confidential=True)
    page = opened(rh.load(tmp_path / "model.json"), confidential=True)
    assert risks(page, NEW) == pytest.approx(model.predict_proba(NEW).tolist(), rel=1e-9)
    assert page.locator(".field").count() == len(model.columns)


def test_a_lassos_page_asks_only_for_what_it_kept(opened):
    model = rh.fit("flare ~ .", DATA, rh.Lasso(penalty=0.1))
    page, kept = opened(model), (model.tidy().estimate[1:] != 0).sum()
    assert risks(page, NEW) == pytest.approx(model.predict_proba(NEW).tolist(), rel=1e-9)
    assert page.locator(".field").count() == kept < len(model.columns)


def test_other_kinds_of_outcome(opened):
    linear = rh.fit("age ~ log(crp) + smokes", DATA, "linear")
    assert risks(opened(linear), NEW) == pytest.approx(linear.predict(NEW).tolist(), rel=1e-9)
    cox = rh.fit("Surv(age, smokes) ~ log(crp) + site", DATA, at=60)
    assert risks(opened(cox), NEW) == pytest.approx(cox.predict_proba(NEW).tolist(), rel=1e-9)
    ordinal = rh.fit("grade ~ crp", DATA, "ordinal")
    page, expected = opened(ordinal), ordinal.predict_proba({"crp": 7}).iloc[0]
    page.get_by_label("crp").fill("7")
    assert page.inner_text("#risk") == ", ".join(f"{k}: {p:.1%}" for k, p in expected.items())


@pytest.mark.parametrize("missing", ["median", "indicator", "knn", "mice"])
def test_a_value_may_be_absent_only_where_the_page_can_fill_it_as_python_does(opened, missing):
    model = rh.fit("flare ~ ns(crp, 2) + age + site", GAPS, missing=missing)
    page, fills = opened(model), missing in ("median", "indicator")
    new = GAPS[:4] if fills else NEW
    assert risks(page, new) == pytest.approx(model.predict_proba(new).tolist(), rel=1e-9)
    assert page.get_by_label("Not measured").count() == 3 * fills


def test_it_works_by_keyboard_on_a_phone_and_flags_extrapolation(opened):
    model = rh.fit("flare ~ log(crp) + age + site", DATA)
    page = opened(model, labels={"crp": "CRP (mg/L)"})
    assert "For research use only" in page.inner_text("body")
    assert "Still to enter: CRP (mg/L), age, site" in page.inner_text("#result")
    for keys in ["7,5", "80", "s"]:
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
    expected = model.predict_proba({"crp": 7.5, "age": 80, "site": "south"})[0]
    assert page.inner_text("#risk") == f"{expected:.1%}"
    assert "outside the training range: age." in page.inner_text("#result")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_label("age").fill("79")
    assert "outside" not in page.inner_text("#result")
    for text, message in [
        ("0", "log(crp) is undefined"),
        ("1,250", "1250 or 1.250"),
        ("<5", "number"),
    ]:
        page.get_by_label("CRP").fill(text)
        assert message in page.inner_text("main")
        assert page.inner_text("#risk") == ""
    page.get_by_text("Clear").press("Enter")
    page.get_by_text("Still to enter").wait_for()


def test_labels_stay_text(opened):
    page = opened(rh.fit("flare ~ site", DATA), title=MARKUP, labels={"site": MARKUP})
    assert page.title() == page.inner_text("h1") == page.inner_text("label") == MARKUP
    assert MARKUP in page.locator("option").all_inner_texts()
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("terms", "model", "options", "message"),
    [
        ("crp", "lda", {}, "this model is: Linear discriminant analysis"),
        ("crp", ["lda", "logistic", "stack"], {}, "this model is: Stack"),
        ("I(2 * ns(age, 2))", "logistic", {}, r"cannot compute I\(2.*arithmetic on a spline"),
        ("log(age) + scale(crp, age)", "logistic", {}, "where a fixed number is expected"),
        ("crp", "logistic", {"labels": {"CRP": "x"}}, "labels names 'CRP', but the predictors"),
    ],
)
def test_what_it_cannot_compute_is_refused(terms, model, options, message, tmp_path):
    fitted = rh.fit(f"flare ~ {terms}", DATA, model)
    with pytest.raises(rh.DataError, match=message):
        rh.calculator(fitted, tmp_path / "risk.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_validation_is_told_to_refit(tmp_path):
    with pytest.raises(rh.DataError, match=r"not a Validation.*refit"):
        rh.calculator(rh.validate("flare ~ crp", DATA), tmp_path / "risk.html")
