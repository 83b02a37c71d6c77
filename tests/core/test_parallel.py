import os
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import pyrheum as rh
from pyrheum.core.parallel import one_thread_each, run_tasks, spare_cores, stop_if_cancelled
from tests.mixture.cohorts import simulated
from tests.prediction.courses import courses

ITEMS, TRUTH = simulated(300)
COURSES = courses()


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        client.amm.stop()  # It drops idle copies on a timer, which a worker then fetches again.
        yield client


class Shipment:
    """Leaves a file behind wherever it is unpickled."""

    def __init__(self, folder):
        self.folder, self.bulk = folder, bytes(20_000_000)

    def __setstate__(self, state):
        vars(self).update(state)
        (self.folder / f"{os.getpid()}-{uuid4()}").touch()

    def square(self, task):
        # Slow until both workers have joined in, or one could finish the job alone.
        time.sleep(0.02 if len(list(self.folder.iterdir())) > 1 else 1)
        return task**2


def die_once(marker, task):
    if task == 7 and not marker.exists():
        marker.touch()
        os._exit(1)
    time.sleep(0.02)
    return task**2


@pytest.mark.parametrize("n_jobs", [None, 1, 2, -1])
def test_outcomes_come_in_order(n_jobs):
    assert list(run_tasks(abs, range(0, -50, -1), n_jobs=n_jobs)) == list(range(50))


@pytest.mark.parametrize(
    ("n_jobs", "n_tasks", "spare"), [(1, 2, 1), (2, 2, 1), (3, 1, 3), (None, 1, -1)]
)
def test_work_within_a_task_keeps_to_the_callers_cores(n_jobs, n_tasks, spare):
    assert set(run_tasks(lambda _: spare_cores(), range(n_tasks), n_jobs=n_jobs)) == {spare}
    assert spare_cores() == -1


@pytest.mark.parametrize("prefer", ["threads", "processes"])
def test_stopping_early_gives_no_warning(prefer):
    outcomes = run_tasks(time.sleep, [0.01] * 50, n_jobs=2, prefer=prefer)
    assert next(outcomes) is None
    outcomes.close()


@pytest.mark.parametrize("failure", [IndexError, SystemExit, rh.FitError])
def test_a_tasks_error_reaches_the_caller_after_the_earlier_answers(failure):
    def task(number):
        if number == 3:
            raise failure
        return number

    outcomes = run_tasks(task, range(9), n_jobs=2)
    assert [next(outcomes) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(failure):
        next(outcomes)


def spin(_):
    for _ in range(60_000):
        stop_if_cancelled()
        time.sleep(0.001)


ENDLESS = {
    "loop": lambda: spin(0),
    "nested tasks": lambda: list(run_tasks(spin, range(4), n_jobs=2)),
    "forest": lambda: rh.RandomForest(ntree=10**6).fit(np.arange(300.0)[:, None], TRUTH),
    "tuning": lambda: rh.fit(
        "stopped ~ crp + dose", COURSES, select=1, select_by="permutation", tune=rh.kfold(150)
    ),
    "blocks": lambda: rh.RandomForest(ntree=10**6, block_size=10**5, n_jobs=2).fit(
        np.arange(300.0)[:, None], TRUTH
    ),
}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, rh.FitError])
@pytest.mark.parametrize("work", ENDLESS)
def test_running_tasks_stop_when_the_caller_does(work, failure):
    began, cancelled = Event(), Event()

    def task(number):
        if number == 0:
            return began.wait(60)
        began.set()
        with pytest.raises(CancelledError):
            ENDLESS[work]()
        return cancelled.set()

    def caller():
        for _ in run_tasks(task, range(2), n_jobs=2):
            raise failure

    with pytest.raises(failure):
        caller()
    assert cancelled.wait(120)


def test_a_library_in_the_workers_cannot_leave_warnings_switched_off():
    first_in, second_in, first_out = Event(), Event(), Event()

    def swap_filters(number):  # The first to enter is the first to leave.
        if number == 1:
            first_in.wait(60)
        with warnings.catch_warnings(action="ignore"):
            (second_in if number else first_in).set()
            (first_out if number else second_in).wait(60)
        first_out.set()

    before = list(warnings.filters)
    list(run_tasks(swap_filters, range(2), n_jobs=2))
    assert warnings.filters == before


def test_limits_that_overlap_give_blas_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before, first, second = threads(), one_thread_each(), one_thread_each()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before


def validated(outcome, model=None, **options):
    table = COURSES.assign(dose=COURSES["dose"].mask(COURSES.index % 9 == 0))
    options |= {"splits": rh.kfold(3), "missing": "median"}
    return rh.validate(f"{outcome} ~ crp + dose + site", table, model, **options)


def diagnosed(method, **options):
    return getattr(validated("stopped", n_jobs=1), method)(**options).tidy()


def courses():
    visits = rh.datasets.ra_courses(120).visits
    return rh.trajectory_classes(visits, "das28", id="patient", time="month", k=[1, 2], starts=3)


def classes():
    return rh.lca(ITEMS, 2, starts=4, n_jobs=1)


OTHERS = pd.DataFrame({"weeks": np.arange(300) % 50 + 1 + TRUTH, "stopped": np.arange(300) % 3 > 0})
JOBS = {
    "linear": lambda: validated("change").predictions,
    "ordinal": lambda: validated("eular").predictions,
    "cox": lambda: validated("Surv(weeks, stopped)", at=20).predictions,
    "lasso": lambda: validated("stopped", rh.Lasso(folds=3)).predictions,
    "optimism": lambda: rh.fit("eular ~ crp + dose", COURSES, select=1).optimism(times=4).tidy(),
    "importance": partial(diagnosed, "importance", repeats=2),
    "shap": partial(diagnosed, "shap", rows=20),
    "learning curve": partial(diagnosed, "learning_curve", fractions=[0.5]),
    "missing values": partial(diagnosed, "missing_sensitivity", fractions=[0.2], repeats=1),
    "reduced": partial(diagnosed, "reduced", sizes=1),
    "subgroups": lambda: rh.subgroups(ITEMS, [2, 3]).selection,
    "trajectories": lambda: courses().selection,
    "their bootstrap": lambda: courses().bootstrap(times=3, starts=1).tidy(),
    "halves": lambda: rh.lca(ITEMS, 2, model="severity", n_jobs=1).replicate(times=2).tidy(),
    "ratio test": lambda: classes().likelihood_ratio_test(times=4, starts=2).tidy(),
    "outcomes": lambda: classes().outcomes(OTHERS, ["weeks"]).tidy(),
    "survival": lambda: classes().survival(OTHERS, time="weeks", status="stopped").tidy(),
    "consensus": lambda: rh.consensus(ITEMS, [2, 3], times=6).fits,
    "bootstrap": lambda: rh.lca(ITEMS, 2, starts=4).bootstrap(times=6).tidy(),
    "validation": lambda: rh.validate("y ~ .", ITEMS.assign(y=TRUTH > 0), "lda").predictions,
    "forest": lambda: (
        rh.RandomForest(ntree=9, block_size=3, n_jobs=-1).fit(ITEMS, TRUTH).importance_
    ),
}


@pytest.mark.filterwarnings("ignore:With . classes, only one:pyrheum.PyrheumWarning")
@pytest.mark.parametrize("job", JOBS)
def test_a_dask_cluster_gives_the_same_results(cluster, job):
    expected, before = (
        JOBS[job](),
        cluster.run(lambda dask_worker: dask_worker.state.executed_count),
    )
    with joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(JOBS[job](), expected, check_exact=True)
    after = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(after.values()) > sum(before.values())


def test_each_worker_gets_the_data_once(cluster, tmp_path):
    with joblib.parallel_config(backend="dask"):
        squares = list(run_tasks(Shipment(tmp_path).square, range(60), n_jobs=None))
    assert squares == [task**2 for task in range(60)]
    receivers = [int(path.name.partition("-")[0]) for path in tmp_path.iterdir()]
    assert sorted(receivers) == sorted(cluster.run(os.getpid).values())


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    with joblib.parallel_config(backend="dask"):
        squares = list(run_tasks(partial(die_once, tmp_path / "died"), range(40), n_jobs=None))
    assert (tmp_path / "died").exists()
    assert squares == [task**2 for task in range(40)]


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "call",
    [
        "rh.consensus(items, times=many, starts=many, n_jobs=2)",
        "rh.consensus(items, times=many, starts=many, n_jobs=1)",
        "rh.lca(items, 7).bootstrap(times=many, starts=many, n_jobs=1)",
        "rh.subgroups(items, range(1, min(many, 30) + 1), starts=many, n_jobs=2)",
    ],
)
def test_ctrl_c_ends_a_job_of_hours(call):
    # A short run first, so that the signal finds the job at work and not in an import, where
    # one of SciPy's C++ modules would turn it into an ImportError.
    script = (
        "import signal, pyrheum as rh; signal.signal(2, signal.default_int_handler);"
        f"items = rh.datasets.psa(); many = 2; {call}; print(flush=True); many = 2000; {call}"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as job:
        try:
            job.stdout.readline()
            time.sleep(1)
            job.send_signal(signal.SIGINT)
            assert job.communicate(timeout=60)[1].rstrip().endswith("KeyboardInterrupt")
        finally:
            job.kill()
