"""One generation of a (μ/2, λ) evolution strategy (Beyer and Schwefel 2002)."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel


@kernel
def offspring(
    parents: Floats, steps: Floats, lots: Ints, noise: Floats, bounds: tuple[float, float]
) -> tuple[Floats, Floats]:
    """The children's genes, from 0 to 1, and their steps, within `bounds`.

    `parents` is searches × parents × genes, and `lots` is searches × children. A lot's lowest 16
    bits pick the mother, the next 16 the father, and each further bit whose gene a child gets.
    `noise` holds for each child a factor on its step, then a normal number a gene.
    """
    searches, count, genes = parents.shape
    children, new_steps = np.empty((searches, lots.shape[1], genes)), np.empty(lots.shape)
    for search in range(searches):
        for child in range(lots.shape[1]):
            lot = lots[search, child]
            mother, father = (lot & 0xFFFF) * count >> 16, (lot >> 16 & 0xFFFF) * count >> 16
            step = (steps[search, mother] + steps[search, father]) / 2 * noise[0, search, child]
            step = new_steps[search, child] = min(max(step, bounds[0]), bounds[1])
            for gene in range(genes):
                parent = np.uint64(father + (mother - father) * (lot >> (32 + gene) & 1))
                value = parents[search, parent, gene] + step * noise[1 + gene, search, child]
                children[search, child, gene] = min(max(value, 0.0), 1.0)
    return children, new_steps
