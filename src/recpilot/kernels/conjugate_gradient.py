"""One half-step of alternating least squares for clicks, where every unclicked cell counts.

Vectors are float32, and their length is a multiple of 8.
"""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import inner, kernel
from recpilot.kernels.vectors import load, splat, store, total


@inner
def _apply(
    gram: Floats,
    fixed: Floats,
    clicked: Ints,
    weights: Floats,
    extra: float,
    pull: float,
    x: Floats,
    out: Floats,
) -> None:
    """out = gram·x + Σ over the clicked vectors y of weight·(extra·(y·x) − pull)·y."""
    size, zero = len(x), splat(np.float32(0))
    for b in range(0, size, 8):
        s0 = s1 = s2 = s3 = zero
        for a in range(0, size, 4):
            at = a * size + b
            s0 = s0 + splat(x[np.uint64(a)]) * load(gram, at)
            s1 = s1 + splat(x[np.uint64(a + 1)]) * load(gram, at + size)
            s2 = s2 + splat(x[np.uint64(a + 2)]) * load(gram, at + 2 * size)
            s3 = s3 + splat(x[np.uint64(a + 3)]) * load(gram, at + 3 * size)
        store(out, b, (s0 + s1) + (s2 + s3))
    # Four clicks at a time, so that no sum waits for the one before. Spare turns get no weight.
    end = len(clicked) - 1
    for n in range(0, end + 1, 4):
        y0, y1 = clicked[n] * size, clicked[min(n + 1, end)] * size
        y2, y3 = clicked[min(n + 2, end)] * size, clicked[min(n + 3, end)] * size
        s0 = s1 = s2 = s3 = zero
        for b in range(0, size, 8):
            part = load(x, b)
            s0, s1 = s0 + part * load(fixed, y0 + b), s1 + part * load(fixed, y1 + b)
            s2, s3 = s2 + part * load(fixed, y2 + b), s3 + part * load(fixed, y3 + b)
        w0 = splat(np.float32(weights[n] * (extra * total(s0) - pull)))
        w1 = splat(np.float32(weights[n + 1] * (extra * total(s1) - pull) if n + 1 <= end else 0))
        w2 = splat(np.float32(weights[n + 2] * (extra * total(s2) - pull) if n + 2 <= end else 0))
        w3 = splat(np.float32(weights[n + 3] * (extra * total(s3) - pull) if n + 3 <= end else 0))
        for b in range(0, size, 8):
            part = load(out, b) + w0 * load(fixed, y0 + b) + w1 * load(fixed, y1 + b)
            store(out, b, part + w2 * load(fixed, y2 + b) + w3 * load(fixed, y3 + b))


@inner
def _dot(a: Floats, b: Floats) -> float:
    sums = splat(np.float32(0))
    for place in range(0, len(a), 8):
        sums = sums + load(a, place) * load(b, place)
    return np.float64(total(sums))


@inner
def _add(a: Floats, weight: float, b: Floats, out: Floats) -> None:
    for place in range(0, len(a), 8):
        store(out, place, load(a, place) + splat(np.float32(weight)) * load(b, place))


@kernel
def refine_rows(
    first: int,
    last: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
    fixed: Floats,
    gram: Floats,
    confidence: float,
    steps: int,
    solved: Floats,
    work: Floats,
) -> None:
    """Move each row of `solved` towards its optimum. `gram` is fixedᵀ·fixed plus the penalty.

    `work` is room for three vectors.
    """
    slope, path, bent = work[0], work[1], work[2]
    for row in range(first, last):
        clicked, x = columns[starts[row] : starts[row + 1]], solved[row]
        weights = values[starts[row] : starts[row + 1]]
        if len(clicked) == 0:
            continue
        _apply(gram, fixed, clicked, weights, confidence - 1, confidence, x, slope)
        _add(slope, 0.0, slope, path)
        left = _dot(slope, slope)
        for _ in range(steps):
            if left < 1e-12:
                break
            _apply(gram, fixed, clicked, weights, confidence - 1, 0.0, path, bent)
            step = left / _dot(path, bent)
            _add(x, -step, path, x)
            _add(slope, -step, bent, slope)
            before, left = left, _dot(slope, slope)
            _add(slope, left / before, path, path)
