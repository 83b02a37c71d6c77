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
    texts = patients.assign(smokes=patients.smokes.map({True: "Yes", False: "No"}))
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
        ("0", "log of CRP (mg/L) is undefined"),
        ("1,250", "1250 or 1.250"),
        ("<5", "number"),
    ]:
        page.get_by_label("CRP").fill(text)
        assert message in page.inner_text("main")
        assert page.inner_text("#risk") == ""
    page.get_by_text("Clear").press("Enter")
    page.get_by_text("Still to enter").wait_for()


CODED = rh.declare(
    DATA.assign(smokes=DATA.smokes.astype(int), change=DATA.crp.diff().bfill().round(1)),
    labels={
        "flare": "Flare",
        "age": "Age",
        "smokes": "Smoker",
        "grade": "Erosions",
        "site": "Site",
    },
    value_labels={"grade": {1: "None", 2: "Few", 3: "Many", 9: "Unknown"}, "site": {"south": "S"}},
)


@pytest.mark.parametrize("size", [(1366, 768), (390, 844)])
def test_codes_are_offered_under_their_declared_labels(opened, size, tmp_path):
    model = rh.fit("flare ~ age + smokes + grade + site", CODED)
    rh.save(model, tmp_path / "model.json")
    page = opened(rh.load(tmp_path / "model.json"), labels={"age": "Age (years)"})
    page.set_viewport_size(dict(zip(["width", "height"], size, strict=True)))
    offered = [x.locator("option").all_inner_texts()[1:] for x in page.locator("select").all()]
    assert offered[:2] == [["No", "Yes"], ["None", "Few", "Many"]]
    page.get_by_label("Age (years)").fill("50")
    for label, choice in ("Smoker", "Yes"), ("Erosions", "Many"), ("Site", "S"):
        page.get_by_label(label).select_option(label=choice)
    expected = model.predict_proba({"age": 50, "smokes": 1, "grade": 3, "site": "south"})[0]
    assert page.inner_text("#result").split("\n")[0] == "Estimated probability of Flare"
    assert page.inner_text("#risk") == f"{expected:.1%}"
    box = page.locator("#risk").bounding_box()
    assert box["y"] + box["height"] <= size[1]
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    page.set_viewport_size({"width": 320, "height": 640})


def answered(page, label, text):
    """Return whether there is an estimate, and what the page says under the field."""
    field = page.get_by_label(label)
    field.fill(text)
    flag = page.inner_text("#" + field.get_attribute("id").replace("field", "flag"))
    return page.inner_text("#risk") != "", flag


def test_an_impossible_value_gets_no_estimate_but_an_unusual_one_a_warning(opened):
    model = rh.fit("flare ~ age + change", CODED)
    assert model.ranges["age"] == (30, 79)  # So 49 either side of that is merely unusual.
    page = opened(model)
    page.get_by_label("change").fill("\N{MINUS SIGN}3")
    for text, has_risk, words in [
        ("-25", False, "had a negative value"),
        ("128", True, "Outside the training range"),
        ("129", False, "Too far outside"),
        ("18", True, "Outside the training range"),
    ]:
        found, flag = answered(page, "Age", text)
        assert (found, words in flag) == (has_risk, True)
    assert answered(page, "Age", "45.5") == (True, "")
    assert not answered(page, "change", "-1000")[0]
    assert "No estimate until you correct: change" in page.inner_text("#result")


def test_the_authors_limits_replace_the_models(opened):
    model = rh.fit("flare ~ age + smokes", CODED)
    page = opened(model, limits={"age": (18, 140), "smokes": (None, None)})
    page.get_by_label("Smoker").fill("-0.5")
    assert answered(page, "Age", "135")[0]
    assert answered(page, "Age", "17") == (False, "Not possible: this must be at least 18.")


def test_a_published_model_takes_no_negative_value_until_its_author_allows_it(opened):
    slopes = {"(Intercept)": 0.0, "age": 0.01, "change": 0.5, "smokes": 1.0}
    model = rh.published_model("flare ~ age + change + smokes", slopes)
    options = {"limits": {"change": (-9, 9)}, "value_labels": {"smokes": {0: "No", 1: "Yes"}}}
    with pytest.warns(UserWarning, match="no training range for 'age', so"):
        page = opened(model, **options)
    page.get_by_label("change").fill("-2")
    page.get_by_label("smokes").select_option(label="Yes")
    assert answered(page, "age", "-25") == (False, "This page takes no negative value here.")
    assert answered(page, "age", "50") == (True, "")
    assert page.inner_text("#risk") == f"{expit(0.5):.1%}"


def test_the_page_says_what_validation_found(opened):
    def text(formula):
        return opened(rh.validate(formula, DATA, splits=rh.kfold(5)).refit()).inner_text("body")

    assert "did not beat chance" in text("flare ~ grade")
    assert "Validated by stratified 5-fold cross-validation, it had AUC" in text("flare ~ crp")
    assert "no record of a validation" in opened(rh.fit("flare ~ crp", DATA)).inner_text("body")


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
        ("crp", "logistic", {"limits": {"crp": (9, 1)}}, "lowest and its highest possible"),
        ("crp", "logistic", {"limits": {"crp": 5}}, "lowest and its highest possible"),
        ("crp", "logistic", {"limits": [0, 9]}, "limits must be a dict by column"),
        ("site", "logistic", {"limits": {"site": (0, 1)}}, "'site' is a choice of levels"),
        ("site", "logistic", {"value_labels": {"site": {"west": "W"}}}, "has 'west' for 'site'"),
        ("crp", "logistic", {"value_labels": {"crp": {"low": "L"}}}, "whose values are numbers"),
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
