"""The residuals, with a caution and a figure, of models that take items as independent."""

from typing import Any

import pandas as pd

from pyrheum.core.arrays import Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.figures import Plot
from pyrheum.mixture.figures import item_figures
from pyrheum.mixture.models.independent.class_profiles import count_parameters
from pyrheum.mixture.models.item_model import ItemFit, ItemMixture
from pyrheum.mixture.models.residuals import Residuals, measurable


class ResidualMixture(ItemMixture[ItemFit]):
    def residuals(self, parameters: ItemFit) -> Residuals:
        memberships = self.posteriors(parameters) * self.weights[:, None]
        return Residuals.of(self.items, self.answers, memberships, parameters.profiles())

    def residual_pairs(self, parameters: ItemFit) -> pd.DataFrame:
        return self.residuals(parameters).pairs()

    def cautions(self, parameters: ItemFit, codebook: Codebook) -> list[str]:
        if not measurable(self.items, len(self.weights), quickly=True):
            return []
        class_size = count_parameters(self.items, 1) + 1
        residuals = self.residuals(parameters)
        return residuals.cautions(self.roster.n, class_size, self.items.continuous, codebook)

    def plots(
        self, parameters: ItemFit, labels: Integers, assigned: pd.Series, codebook: Codebook
    ) -> dict[str, Plot]:
        def residuals(_: object, ax: Any, **options: Any) -> None:
            names = [*map(codebook.variable, self.items.names)]
            item_figures.draw_residuals(ax, self.residuals(parameters).matrix(), names, **options)

        plots = super().plots(parameters, labels, assigned, codebook)
        if measurable(self.items, len(self.weights)):
            caption = "The dependence that remains between items within classes."
            plots["residuals"] = Plot(residuals, caption, (7.8, 6.5), reported=False)
        return plots
