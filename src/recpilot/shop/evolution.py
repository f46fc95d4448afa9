"""A (μ/2, λ) evolution strategy with self-adapted steps (Beyer and Schwefel 2002).

Several independent searches advance together, so that each call of the kernel has enough to do.
"""

import numpy as np

from recpilot.arrays import Floats
from recpilot.shop.options import Evolution

_FIRST_STEP = 0.15
_STEPS = (0.02, 0.5)
_OVERHANG = 0.15  # of the first genes past each bound, since the best often lie on one


class Populations:
    """`genes` is searches × population × genes, each from 0 to 1."""

    def __init__(
        self, searches: int, genes: int, settings: Evolution, rng: np.random.Generator
    ) -> None:
        self.parents, self.rng = settings.parents, rng
        shape = (searches, settings.population, genes)
        self.genes: Floats = rng.uniform(-_OVERHANG, 1 + _OVERHANG, shape).clip(0, 1)
        self.steps: Floats = np.full(shape[:2], _FIRST_STEP)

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
