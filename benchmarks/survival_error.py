"""How often rh.survival concludes that groups differ, in simulated cohorts where they do not.

python -m benchmarks.survival_error [COHORTS]
"""

import sys

import numpy as np
import pandas as pd

import pyrheum as rh

# By design: the sizes of the groups, and about what share have an event.
DESIGNS = {
    "100 and 100, half with an event": ([100, 100], 0.5),
    "7 of 20, half with an event": ([20] * 7, 0.5),
    "200 and 3, 90% with an event": ([200, 3], 0.9),
    "200 and 5 of 8, 5% with an event": ([200, *[8] * 5], 0.05),
}
COLUMNS = ["log-rank p < 0.05", "one event", "two events", "adjusted"]


def simulated_cohort(random, sizes, share):
    """Return patients whose age, which differs by group, affects only the time called aged."""
    group = np.repeat(range(len(sizes)), sizes)
    time, age = random.exponential(size=len(group)), random.normal(group % 2)
    end = -np.log(1 - share) * random.uniform(0.5, 1.5, len(group))
    aged, kind = time * np.exp(-0.7 * age), random.integers(1, 3, len(group))
    columns = {"group": group, "age": age, "time": np.minimum(time, end), "event": time < end}
    columns |= {"kind": kind * (time < end), "aged": np.minimum(aged, end), "died": aged < end}
    return pd.DataFrame(columns).rename_axis("patient")


def claims(cohort):
    """Say whether each of COLUMNS finds a difference."""
    options = {"data": cohort, "by": "group", "id": "patient"}
    plain = rh.survival(time="time", status="event", **options)
    kinds = sorted(set(cohort["kind"]) - {0})  # A cohort with few events may lack one.
    several = rh.survival(time="time", status="kind", event=kinds, **options)
    adjusted = rh.survival(time="aged", status="died", adjust="age", **options)
    conclusions = (each.answer().conclusion for each in (plain, several, adjusted))
    found = [x.startswith(("There is a", "The incidence")) for x in conclusions]
    return [plain.log_rank.p_value < 0.05, *found]


def main(cohorts):
    print(f"| Simulated groups | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name, design in DESIGNS.items():
        random = np.random.default_rng(1)
        shares = np.mean([claims(simulated_cohort(random, *design)) for _ in range(cohorts)], 0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
