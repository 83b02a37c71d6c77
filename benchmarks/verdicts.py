"""How often ``rh.subgroups`` is right: ``python -m benchmarks.verdicts``."""

import argparse
import time
import warnings
import zlib

import numpy as np
from sklearn.metrics import adjusted_rand_score

import pyrheum as rh
from benchmarks import verdict_designs as designs

SIZES = {"small": (300, 12), "medium": (800, 28), "paper": (1894, 206)}
ITEMS, LABS = list(SIZES.values()), [(500, 6), (1894, 12)]
TRUTHS = {
    "none": {"noise": ITEMS, "skewed_labs": LABS, "floors_and_counts": LABS[:1]},
    "continuum": {
        "one_severity": ITEMS,
        "skewed_severity": ITEMS,
        "normal_labs": LABS,
        "three_factors": ITEMS,
        "two_blocks": ITEMS[1:],
        "both_sides": ITEMS[:2],
        "tender_with_swollen": ITEMS[:2],
        "hands_and_feet": ITEMS[1:2],
        "probit_grades": ITEMS[:2],
        "heavy_tails": ITEMS[1:2],
        "flat_severity": ITEMS,
        "flat_domains": ITEMS[1:],
        "flat_labs": LABS,
        "above_threshold": ITEMS[1:],
        "within_window": ITEMS[1:],
        "domains_above_threshold": ITEMS[1:],
        "clinic_panel": [(500, 6), (1894, 6)],
        "crossed_labs": LABS,
    },
    # Choosing on the total of so few items leaves them all but unrelated.
    "none or continuum": {"above_threshold": ITEMS[:1], "within_window": ITEMS[:1]},
    "subgroups": {
        "independent_classes": ITEMS,
        "two_levels": ITEMS,
        "nearer_levels": ITEMS[1:2],
        "close_levels": ITEMS[1:2],
        "three_patterns": ITEMS,
        "patterns_with_flat_severity": ITEMS[1:],
        "two_lab_classes": LABS,
        "psa": ITEMS[2:],
    },
}


def row(name, truth, n, size, seeds):
    right, true_k, scores, began = 0, 0, [], time.process_time()
    for seed in seeds:
        rng = np.random.default_rng([zlib.crc32(name.encode()), n, seed])
        cohort = getattr(designs, name)(rng, n, size)
        found = rh.subgroups(cohort.items, n_jobs=1, **cohort.options)
        right += found.verdict in truth.split(" or ")
        if cohort.truth is not None:
            true_k += found.classes.k == len(set(cohort.truth))
            labels = found.classes.labels, cohort.best
            scores.append([adjusted_rand_score(cohort.truth, each) for each in labels])
    recovered = "{} | {:.2f} / {:.2f}".format(true_k, *np.mean(scores, 0)) if scores else " | "
    seconds = (time.process_time() - began) / len(seeds)
    return f"| {name} | {n:,} x {size} | {truth} | {right} | {recovered} | {seconds:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1001)
    parser.add_argument("--size", choices=["small", "large"], help="under or over 1,000 patients")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    warnings.simplefilter("ignore", rh.PyrheumWarning)
    print(f"| Design | Size | Truth | Right of {len(seeds)} | True k | ARI / best | CPU s |")
    print("|---|---|---|--:|--:|--:|--:|")
    for truth, named in TRUTHS.items():
        for name, sizes in named.items():
            for n, size in sizes:
                wanted = options.size in (None, "small" if n < 1000 else "large")
                if wanted and name in (options.designs or [name]):
                    print(row(name, truth, n, size, seeds), flush=True)


if __name__ == "__main__":
    main()
