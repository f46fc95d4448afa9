"""One half-step of alternating least squares for clicks, where every unclicked cell counts."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import vector_kernel


@vector_kernel
def _apply(
    gram: Floats, fixed: Floats, clicked: Ints, extra: float, pull: float, x: Floats, out: Floats
) -> None:
    """out = gram·x + Σ over the clicked vectors y of (extra·(y·x) − pull)·y."""
    size = len(x)
    for a in range(size):
        total = np.float32(0)
        for b in range(size):
            total += gram[a, b] * x[b]
        out[a] = total
    for other in clicked:
        row, total = np.uint32(other), np.float32(0)
        for b in range(size):
            total += fixed[row, b] * x[b]
        weight = np.float32(extra * total - pull)
        for b in range(size):
            out[b] += weight * fixed[row, b]


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for place in range(len(a)):
        total += a[place] * b[place]
    return total  # type: ignore[return-value]


@vector_kernel
def refine_rows(
    first: int,
    last: int,
    starts: Ints,
    columns: Ints,
    fixed: Floats,
    gram: Floats,
    confidence: float,
    steps: int,
    solved: Floats,
) -> None:
    """Move each row of `solved` towards its optimum. `gram` is fixedᵀ·fixed plus the penalty."""
    size = fixed.shape[1]
    slope, path, bent = (
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
    )
    for row in range(first, last):
        clicked, x = columns[starts[row] : starts[row + 1]], solved[row]
        if len(clicked) == 0:
            continue
        _apply(gram, fixed, clicked, confidence - 1, confidence, x, slope)
        for a in range(size):
            path[a] = slope[a]
        left = _dot(slope, slope)
        for _ in range(steps):
            if left < 1e-12:
                break
            _apply(gram, fixed, clicked, confidence - 1, 0.0, path, bent)
            step = left / _dot(path, bent)
            for a in range(size):
                x[a] -= step * path[a]
                slope[a] -= step * bent[a]
            before, left = left, _dot(slope, slope)
            for a in range(size):
                path[a] = slope[a] + left / before * path[a]
