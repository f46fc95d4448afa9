"""How likely a visitor's few ratings are in each mode."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import vector_kernel


@vector_kernel
def add_normal_evidence(
    rated: tuple[Ints, Ints, Floats],
    means: Floats,
    loadings: Floats,
    noise: Floats,
    generosity: float,
    work: Floats,
    evidence: Floats,
) -> None:
    """Add to evidence[person, mode] the log density of the person's ratings, less a constant.

    Ratings of the items a and b have the covariance loadings[mode, a] · loadings[mode, b] +
    `generosity`. `work` has a column for each of one person's ratings, and a row more.
    """
    starts, items, values = rated
    for person in range(len(starts) - 1):
        first, count = starts[person], starts[person + 1] - starts[person]
        for mode in range(len(means)):
            # Cholesky, a row at a time. work[count] holds the whitened residuals.
            for a in range(count):
                item = items[first + a]
                for b in range(a + 1):
                    other, left = items[first + b], 0.0
                    for factor in range(loadings.shape[2]):
                        left += loadings[mode, item, factor] * loadings[mode, other, factor]
                    if a == b:  # taste is part of each rating's variance, not an addition to it
                        left = max(noise[mode], left + noise[mode] / 2)
                    left += generosity
                    for c in range(b):
                        left -= work[a, c] * work[b, c]
                    work[a, b] = np.sqrt(left) if a == b else left / work[b, b]
                left = values[first + a] - means[mode, item]
                for c in range(a):
                    left -= work[a, c] * work[count, c]
                work[count, a] = left / work[a, a]
                evidence[person, mode] -= work[count, a] ** 2 / 2 + np.log(work[a, a])
