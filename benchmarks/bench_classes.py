"""Latent classes against StepMix at its best, and against the R tool of Pournara et al."""

import io
import json
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from stepmix import StepMix
from stepmix.bootstrap import blrt
from threadpoolctl import threadpool_limits

import pyrheum as rh
from benchmarks.harness import Row, run_r, timed

# A start of the peer stops when a step gains less than this in log-likelihood.
TOLERANCE = 1e-4

SCALE = """
import json, resource, sys, time
import pyrheum as rh
items = rh.datasets.psa(int(sys.argv[1]))
rh.lca(items[:999], 2, starts=2)
began = time.perf_counter()
rh.lca(items, 7, starts=20).labels
print(json.dumps([time.perf_counter() - began, resource.getrusage(0).ru_maxrss / 1e6]))
"""


def _items(csv: Path | None, n: int = 1894, columns: int = 206, gaps: float = 0) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    if csv:
        return pd.read_csv(csv).dropna(how="all")
    items = rh.datasets.psa(n).iloc[:, :columns]
    return items.mask(np.random.default_rng(1).random(items.shape) < gaps) if gaps else items


def stepmix_for(
    items: pd.DataFrame, k: int, starts: int, seed: int = 0
) -> tuple[StepMix, np.ndarray]:
    """Set StepMix up with a binary block and a categorical block, and code the items for it."""
    codes = items.rank(method="dense") - 1
    binary, gaps = codes.max() <= 1, "_nan" * bool(codes.isna().any(axis=None))
    parts = {"binary": codes.loc[:, binary], "categorical": codes.loc[:, ~binary]}
    blocks = {
        name: {"model": name + gaps, "n_columns": part.shape[1]}
        for name, part in parts.items()
        if part.shape[1]
    }
    options = {"n_init": starts, "abs_tol": TOLERANCE / len(items), "max_iter": 20_000}
    model = StepMix(k, measurement=blocks, random_state=seed, progress_bar=0, **options)
    return model, np.hstack(list(parts.values()))


def _peer_log_lik(model: StepMix, codes: np.ndarray) -> float:
    with threadpool_limits(1):
        return model.fit(codes).lower_bound_ * len(codes)


def _on_cores(cores: int, fits: list[tuple[StepMix, np.ndarray]]) -> tuple[float, list[float]]:
    with Parallel(cores) as workers:
        workers(
            delayed(_peer_log_lik)(*stepmix_for(_items(None, 50, 5), 1, 1))
            for _ in range(4 * cores)
        )
        return timed(lambda: workers(delayed(_peer_log_lik)(*fit) for fit in fits), repeats=1)


def _one_fit(k: int, cores: tuple[int, ...], csv: Path | None, **simulated: float) -> Iterator[Row]:
    items = _items(csv, **simulated)
    job = f"`lca`, {len(items):,} x {items.shape[1]}, k = {k}, 20 starts"
    job += ", missing answers" * bool(items.isna().any(axis=None))
    for n_jobs in cores:
        seconds, ours = timed(partial(rh.lca, items, k, starts=20, n_jobs=n_jobs))
        shares = [stepmix_for(items, k, 20 // n_jobs, seed) for seed in range(n_jobs)]
        peer_seconds, theirs = _on_cores(n_jobs, shares)
        answer = f"log-likelihood {ours.statistics['log_lik']:.3f} against {max(theirs):.3f}"
        yield Row(job, n_jobs, seconds, "StepMix", peer_seconds, answer)


def against_fpc(csv: Path | None) -> Iterator[Row]:
    items = _items(csv)
    seconds, ours = timed(lambda: rh.lca(items, 7, starts=20, n_jobs=1))
    r = run_r("classes.R", items.rank(method="dense"))
    answer = f"log-likelihood {ours.statistics['log_lik']:.3f} against {r['log_lik']:.3f}"
    job = f"`lca`, {len(items):,} x {items.shape[1]}, k = 7, 20 starts"
    yield Row(job, 1, seconds, "fpc::flexmixedruns", r["seconds"], answer)


def consensus(csv: Path | None, sampled: int = 8) -> Iterator[Row]:
    items = _items(csv)
    rh.consensus(items, 2, times=2)
    seconds, stable = timed(lambda: rh.consensus(items, n_jobs=2), repeats=1)
    drawn, ours = stable.assignments().notna(), stable.fits[stable.fits["subsample"] <= sampled]
    pairs = zip(ours["subsample"], ours["k"], strict=True)
    fits = [stepmix_for(items[drawn[number]], k, 5, number) for number, k in pairs]
    peer_seconds, theirs = _on_cores(2, fits)
    gains = ours["log_lik"].to_numpy() - theirs
    answer = (
        f"peer timed on {sampled} subsamples; our log-likelihood {gains.mean():+.1f} on average, "
        f"higher in {np.sum(gains > 0.1)} fits and lower in {np.sum(gains < -0.1)} of {len(gains)}"
    )
    job = "`consensus`, 1,800 fits of 5 starts"
    yield Row(job, 2, seconds, "StepMix", peer_seconds * 200 / sampled, answer)


def scale(_: Path | None) -> Iterator[Row]:
    for n in (5_000, 50_000, 500_000):
        printed = subprocess.check_output([sys.executable, "-W", "ignore", "-c", SCALE, str(n)])
        seconds, gigabytes = json.loads(printed)
        answer = f"{1e6 * seconds / n:.0f} µs per patient; peak memory {gigabytes:.2f} GB"
        yield Row(f"`lca`, {n:,} x 206, k = 7, 20 starts", 2, seconds, "", None, answer)


def inference(csv: Path | None, times: int = 20) -> Iterator[Row]:
    items = _items(csv, 1000, 20)
    size, classes = f"{len(items):,} x {items.shape[1]}", rh.lca(items, [2, 3]).at(3)
    options = {"times": times, "starts": 5, "n_jobs": 1}
    (fewer, codes), (more, _) = stepmix_for(items, 2, 5), stepmix_for(items, 3, 5)
    chatter = io.StringIO()
    with threadpool_limits(1), redirect_stdout(chatter), redirect_stderr(chatter):
        seconds, ours = timed(lambda: classes.likelihood_ratio_test(**options))
        peer_seconds, p = timed(lambda: blrt(fewer, more, codes, n_repetitions=times), repeats=1)
        p = (p * times + 1) / (times + 1)
        answer = f"p = {ours.tidy()['p_value'][0]:.3f}; by the same rule {p:.3f}"
        test = Row(
            f"Likelihood-ratio test, {size}, {times} samples",
            1,
            seconds,
            "StepMix",
            peer_seconds,
            answer,
        )

        seconds, ours = timed(lambda: classes.bootstrap(**options))
        peer = partial(more.bootstrap_stats, codes, n_repetitions=times, progress_bar=False)
        peer_seconds, theirs = timed(peer, repeats=1)
    errors = (
        ours.tidy().query("level == 'share'")["std_error"].mean(),
        theirs["cw_std"].mean(axis=None),
    )
    yield test
    answer = "mean SE of the shares {:.3f} against {:.3f}".format(*errors)
    yield Row(
        f"Bootstrap SEs, {size}, {times} samples", 1, seconds, "StepMix", peer_seconds, answer
    )


def new_patients(csv: Path | None) -> Iterator[Row]:
    """Both start from a table read from CSV. The peer's coding is the quickest for its labels."""
    items = _items(csv)
    peer, codes = stepmix_for(items, 7, 1)
    columns = items.columns[np.argsort(items.nunique() > 2, kind="stable")]  # Binary ones first.
    peer.set_params(max_iter=20, verbose=0).fit(codes)
    text = items.map("grade {}".format, na_action="ignore")
    lowest = items[columns].min().to_numpy()
    known = {name: pd.Index(sorted(text[name].dropna().unique())) for name in columns}

    def looked_up(new: pd.DataFrame) -> np.ndarray:
        found = np.array([known[name].get_indexer(new[name]) for name in columns]).T
        return np.where(found < 0, np.nan, found)

    codings = {
        "numbers": (items, lambda new: new[columns].to_numpy() - lowest),
        "text": (text, looked_up),
    }
    for labels, (table, coded) in codings.items():
        classes = rh.lca(table, 7, starts=2)
        for n in (len(table), 10 * len(table)):
            new = pd.read_csv(StringIO(table.iloc[np.arange(n) % len(table)].to_csv(index=False)))
            with threadpool_limits(1):
                seconds, _ = timed(partial(classes.predict_proba, new), repeats=9)
                theirs, _ = timed(lambda c=coded, x=new: peer.predict_proba(c(x)), repeats=9)
            job = f"`predict_proba`, {n:,} x {table.shape[1]}, labelled by {labels}"
            yield Row(job, 1, seconds, "StepMix, with coding", theirs, "")


def residuals(csv: Path | None) -> Iterator[Row]:
    classes = rh.lca(_items(csv), 7)
    with threadpool_limits(1):
        seconds, pairs = timed(lambda: classes.at(7).residuals())
    yield Row(f"Bivariate residuals, {len(pairs):,} pairs", 1, seconds, "", None, "")


JOBS = {
    "lca": partial(_one_fit, 7, (1, 2)),
    "lca-fpc": against_fpc,
    "lca-small": partial(_one_fit, 4, (1,), n=118, columns=7),
    "lca-missing": partial(_one_fit, 5, (1,), n=3570, columns=57, gaps=0.02),
    "lca-scale": scale,
    "consensus": consensus,
    "lca-inference": inference,
    "lca-predict": new_patients,
    "lca-residuals": residuals,
}
