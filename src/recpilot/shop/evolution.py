"""A (μ/2, λ) evolution strategy with self-adapted steps (Beyer and Schwefel 2002).

Several independent searches advance together, so that each call of the kernel has enough to do.
"""

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.shop.options import Evolution

_FIRST_STEP = 0.15
_STEPS = (0.02, 0.5)


class Populations:
    """`genes` is searches × population × genes, each from 0 to 1.

    A new gene is drawn from a range that overhangs both bounds and is then clipped, so that a
    gene whose best value is a bound can start there.
    """

    def __init__(
        self, searches: int, overhang: Floats, settings: Evolution, rng: np.random.Generator
    ) -> None:
        self.parents, self.overhang, self.rng = settings.parents, overhang, rng
        shape = (searches, settings.population, len(overhang))
        self.genes = self._anywhere(shape)
        self.steps: Floats = np.full(shape[:2], _FIRST_STEP)

    def _anywhere(self, shape: tuple[int, ...]) -> Floats:
        return (self.rng.random(shape) * (1 + 2 * self.overhang) - self.overhang).clip(0, 1)

    def leap(self, champions: Floats, groups: Bools) -> None:
        """Replace half of each population by its champion with one group of genes drawn anew.

        Small steps alone stay in the first broad valley, and miss a narrow, deeper one.
        """
        half = self.genes[:, ::2]
        anew = groups[self.rng.integers(len(groups), size=half.shape[:2])]
        half[:] = np.where(anew, self._anywhere(half.shape), champions[:, None])

    def breed(self, costs: Floats) -> Floats:
        """Replace each population by children of its best. Returns those parents, best first."""
        searches, size, genes = self.genes.shape
        search = np.arange(searches)[:, None]
        best = np.argsort(costs, axis=1, kind="stable")[:, : self.parents]
        parents, steps = self.genes[search, best], self.steps[search, best]
        mother, father = self.rng.integers(self.parents, size=(2, searches, size))
        from_mother = self.rng.random(self.genes.shape) < 0.5
        children = np.where(from_mother, parents[search, mother], parents[search, father])
        noise = self.rng.standard_normal((searches, size, genes + 1))
        steps = (steps[search, mother] + steps[search, father]) / 2
        self.steps = (steps * np.exp(noise[:, :, 0] / np.sqrt(2 * genes))).clip(*_STEPS)
        self.genes = (children + self.steps[:, :, None] * noise[:, :, 1:]).clip(0, 1)
        return parents
