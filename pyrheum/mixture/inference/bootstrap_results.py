"""What the two bootstraps return."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.errors import counted
from pyrheum.core.prose import interval_name, p_text, percent_text
from pyrheum.mixture.figures.class_axes import class_title
from pyrheum.mixture.inference.class_findings import ALPHA
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.wording.class_lines import MOST_LINES
from pyrheum.mixture.wording.search_words import ratio_test_step, seed_text
from pyrheum.mixture.wording.side_by_side import in_blocks, with_limits_as


@dataclass(kw_only=True, repr=False, eq=False)
class RatioTests(Estimates):
    """Tests of some numbers of classes, each against one fewer."""

    def headline(self) -> str:
        return "Bootstrap likelihood-ratio test of the number of classes"

    def answer(self) -> Answer:
        """Read the tests upwards, and stop at the first that fails."""
        p_values, times = self.table.set_index("k")["p_value"], self.settings["times"]
        passed = p_values[(p_values <= ALPHA).cummin()]
        claims = []
        if len(passed):
            k = passed.index[-1]
            claims.append(f"{k} classes fit better than {k - 1} ({p_text(passed[k])})")
        if len(passed) < len(p_values):
            k = p_values.index[len(passed)]
            claims.append(
                f"{k} classes do not clearly fit better than {k - 1} ({p_text(p_values[k])})"
            )
        too_few = f"With {times} samples, no p-value can be as low as {ALPHA}. Raise times."
        slices = "That does not make them subgroups: slices of severity pass this test too."
        return Answer(
            f"{', but '.join(claims)}.",
            [too_few] if 1 / (times + 1) > ALPHA else [],
            [slices] if len(passed) else [],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Each number of classes against one fewer": self.table}

    def methods(self) -> list[Step]:
        return [ratio_test_step(self.settings)]


@dataclass(kw_only=True, repr=False, eq=False)
class ClassIntervals(Estimates):
    """The spread of each class's share and estimates. ``terms`` is ``Parameters.term_words``."""

    terms: pd.DataFrame

    @property
    def _shares(self) -> pd.DataFrame:
        return self.table.drop_duplicates("class")

    def headline(self) -> str:
        classes = counted(len(self._shares), "latent class", "latent classes")
        return f"Bootstrap intervals for {classes}"

    def answer(self) -> Answer:
        shares, limits = self._shares, interval_name(self.settings["level"])
        if len(shares) == 1:
            return Answer(self.headline())
        columns = ["class", "estimate", "conf_low", "conf_high"]
        margin = np.abs(shares[columns[2:]].sub(shares["estimate"], axis=0)).max(axis=None)
        details = [
            f"{class_title(name)}: {percent_text(share)} of patients ({limits} {percent_text(low)} "
            f"to {percent_text(high)})."
            for name, share, low, high in shares[columns].itertuples(index=False)
            if len(shares) <= MOST_LINES
        ]
        points = counted(int(np.ceil(100 * margin)), "percentage point")
        return Answer(f"Each class's share of patients is known to within {points}.", [], details)

    def tables(self) -> dict[str, pd.DataFrame]:
        k = len(self._shares)
        rows = (k * (1 + self.terms.index.to_numpy()[:, None]) + np.arange(k)).ravel()
        table = (
            in_blocks(self.table).iloc[rows].assign(item=self.terms["item"].to_numpy().repeat(k))
        )
        is_share, names = self.terms["is_share"].to_numpy().repeat(k), ["item", "class"]
        tables = {
            "The size of each class": with_limits_as(self._shares, ["class"], "share"),
            "The answers of each class": with_limits_as(table[is_share], names, "proportion").round(
                4
            ),
            "The values of each class": with_limits_as(table[~is_share], names, "value"),
        }
        return {caption: each for caption, each in tables.items() if len(each)}

    def methods(self) -> list[Step]:
        settings = self.settings
        sentence = (
            f"Percentile intervals for the classes came from {settings['times']:,} bootstrap "
            "resamples of the patients, each refitted from the original fit and "
            f"{counted(settings['starts'], 'other start')} ({seed_text(settings['seed'])})."
        )
        return [Step(sentence)]
