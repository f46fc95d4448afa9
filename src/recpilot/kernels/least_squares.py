"""One half-step of alternating least squares."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import vector_kernel

_CHUNK = 256  # ratings gathered at a time, to stay in the first-level cache


@vector_kernel
def _add_products(gathered: Floats, count: int, gram: Floats) -> None:
    """The lower triangle of gathered · gatheredᵀ, four columns at a time."""
    for a in range(len(gram)):
        for b in range(0, a + 1, 4):
            s0 = s1 = s2 = s3 = np.float32(0)
            for n in range(np.uint64(count)):
                x = gathered[a, n]
                s0 += x * gathered[b, n]
                s1 += x * gathered[b + 1, n]
                s2 += x * gathered[b + 2, n]
                s3 += x * gathered[b + 3, n]
            gram[a, b] += s0
            gram[a, b + 1] += s1
            gram[a, b + 2] += s2
            gram[a, b + 3] += s3


@vector_kernel
def _solve(gram: Floats, solution: Floats) -> None:
    """Cholesky in place. The last row of `gram` is the right-hand side."""
    size = len(solution)
    for b in range(size):
        for a in range(b, size + 1):
            left = gram[a, b]
            for c in range(np.uint64(b)):
                left -= gram[a, c] * gram[b, c]
            # The diagonal keeps its inverse, which turns divisions into products.
            gram[a, b] = 1 / np.sqrt(max(left, 1e-6)) if a == b else left * gram[b, b]
    for a in range(size - 1, -1, -1):
        for c in range(a + 1, size):
            gram[size, a] -= gram[c, a] * gram[size, c]
        gram[size, a] *= gram[a, a]
        solution[a] = gram[size, a]


@vector_kernel
def solve_rows(
    first: int,
    last: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
    fixed: Floats,
    shrinkage: float,
    penalties: Floats,
    solved: Floats,
) -> None:
    """Ridge regression of each row's values on the other side's vectors.

    Place 0 of a vector is its offset, with the penalty `shrinkage`. The factors that follow
    have the row's own penalty.
    """
    size = fixed.shape[1]
    gathered = np.zeros((size + 4, _CHUNK + 8), np.float32)
    gram = np.zeros((size + 1, size + 4))
    for row in range(first, last):
        for a in range(size + 1):
            for b in range(size + 4):
                gram[a, b] = 0.0
            gram[a, a] = penalties[row] if a else shrinkage
        for start in range(starts[row], starts[row + 1], _CHUNK):
            count = min(_CHUNK, starts[row + 1] - start)
            for n in range(count):
                other = np.uint32(columns[start + n])
                gathered[0, n] = 1.0
                for a in range(1, size):
                    gathered[a, n] = fixed[other, a]
                gathered[size, n] = values[start + n] - fixed[other, 0]
            padded = (count + 7) // 8 * 8  # whole vectors leave no scalar tail
            for a in range(size + 1):
                for n in range(count, padded):
                    gathered[a, n] = 0.0
            _add_products(gathered, padded, gram)
        if starts[row + 1] > starts[row]:
            _solve(gram, solved[row])
