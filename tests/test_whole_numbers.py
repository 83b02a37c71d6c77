"""R and spreadsheets hold 3 as 3.0, so every option that counts something takes both."""

import pandas as pd
import pytest

import pyrheum as rh
from tests.mixture.cohorts import simulated
from tests.prediction.courses import courses

TABLE = courses(120).assign(flare=lambda x: x.change > 0)
ITEMS = simulated(150, 2)[0]
VISITS = rh.datasets.ra_courses(40).visits
FORMULA = "flare ~ crp + dose + age"
RISKS = TABLE.crp.rank(pct=True) * 0.9


def fit(*model, **options):
    return rh.fit(FORMULA, TABLE, *model, **options)


def validated(n, **options):
    return rh.validate(FORMULA, TABLE, "logistic", splits=rh.kfold(n(3), repeats=n(2)), **options)


def forest(n):
    sizes = {"ntree": n(9), "mtry": n(2), "nodesize": n(2), "maxnodes": n(8), "max_depth": n(4)}
    return rh.RandomForest(**sizes, sampsize=[n(20), n(20)], random_state=n(2), n_jobs=n(2))


CALLS = {
    "lca": lambda n: rh.lca(ITEMS, [n(1), n(2)], starts=n(5), seed=n(2), n_jobs=n(1)),
    "subgroups": lambda n: rh.subgroups(ITEMS, n(2), starts=n(3), seed=n(2)),
    "consensus": lambda n: rh.consensus(ITEMS, n(2), times=n(3), starts=n(3), n_jobs=n(2)),
    "replicate": lambda n: rh.lca(ITEMS, 2).replicate(times=n(2), starts=n(3), seed=n(2)),
    "named": lambda n: rh.lca(ITEMS, 2).named({n(2): "Mild"}).distinguishing(n(2)),
    "trajectories": lambda n: rh.trajectory_classes(
        VISITS, "das28", id="patient", time="month", k=n(1), spline=n(2), random="none"
    ),
    "compare": lambda n: rh.trajectories(
        VISITS.assign(arm=pd.factorize(VISITS.patient)[0] % 2),
        "das28",
        id="patient",
        time="month",
        by="arm",
        times=n(100),
        seed=n(2),
    ),
    "forest": lambda n: fit(forest(n), seed=n(2), select=n(1)),
    "grid": lambda n: fit("forest", tune=rh.kfold(n(2)), grids={"forest": {"ntree": [n(5), n(9)]}}),
    "lasso": lambda n: fit(rh.Lasso(folds=n(4)), seed=n(2)),
    "evaluate": lambda n: fit().evaluate(courses(90, 2).assign(flare=TABLE.flare), times=n(50)),
    "optimism": lambda n: fit(missing="mice", imputations=n(2)).optimism(times=n(5), seed=n(2)),
    "shrunk": lambda n: fit().shrunk(times=n(5)).points(most=n(5)),
    "validate": lambda n: validated(n, seed=n(2), n_jobs=n(1)).importance(repeats=n(2)),
    "holdout": lambda n: rh.validate(FORMULA, TABLE, "lda", splits=rh.holdout(times=n(2))),
    "roc": lambda n: pd.DataFrame(
        [rh.roc(TABLE.flare, TABLE.crp).ci(method="bootstrap", times=n(50), seed=n(2))]
    ),
    "calibration": lambda n: rh.calibration(TABLE.flare, RISKS, bins=n(4)),
    "sample_size": lambda n: rh.sample_size(parameters=n(24), prevalence=0.174, r_squared=0.288),
    "table_one": lambda n: rh.table_one(TABLE[["flare", "age"]], by="flare", digits=n(2)),
    "datasets": lambda n: rh.datasets.ra_courses(n(9), seed=n(2)).visits,
    "random": lambda n: pd.DataFrame(rh.RRandom(n(5)).sample(n(10), n(4))),
}


@pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")
@pytest.mark.parametrize("call", CALLS.values(), ids=list(CALLS))
def test_a_whole_double_gives_what_the_integer_does(call):
    results = call(int), call(float)
    pd.testing.assert_frame_equal(
        *(x if isinstance(x, pd.DataFrame) else x.tidy() for x in results)
    )
    assert str(results[0]).splitlines()[0] == str(results[1]).splitlines()[0]


def test_lines_of_a_file(tmp_path):
    (tmp_path / "a.csv").write_text("Export\nid,crp\nid,mg/l\n1,5\n2,7\n")
    table = rh.read_table(tmp_path / "a.csv", header_line=2.0, skip_lines=3.0, latest_year=2020.0)
    assert table.crp.tolist() == [5, 7]


@pytest.mark.parametrize("k", [2.5, float("nan"), float("inf"), True, "2"])
def test_anything_else_is_refused(k):
    with pytest.raises(rh.DataError, match="k must be a whole number"):
        rh.kfold(k)
