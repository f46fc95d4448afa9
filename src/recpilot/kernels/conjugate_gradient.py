"""One half-step of alternating least squares for clicks, where every unclicked cell counts.

Vectors are float32, and their length is a multiple of `LANES`. Rows take their steps in groups,
so that the Gram matrix is read once for a whole group.
"""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import inlined, inner, kernel
from recpilot.kernels.vectors import Vector, aligned_zeros, load, prefetch, splat, store, total

LANES = 16
_GROUP = 8


def in_strips(gram: Floats) -> Floats:
    """The matrix as `refine_rows` takes it: strips of `LANES` columns, each in one piece."""
    size = len(gram)
    strips = aligned_zeros(size * size, np.float32).reshape(-1, size, LANES)
    strips[:] = gram.reshape(size, -1, LANES).swapaxes(0, 1)
    return strips


def workspace(size: int) -> Floats:
    return aligned_zeros(3 * _GROUP * size, np.float32).reshape(3, _GROUP, size)


@inner
def _multiply(x: Floats, count: int, strips: Floats, out: Floats) -> None:
    """out = x · gram, for the first `count` rows and up to three more."""
    size = x.shape[1]
    for strip in range(len(strips)):
        for row in range(0, count, 4):
            x0, x1, x2, x3 = x[row], x[row + 1], x[row + 2], x[row + 3]
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(np.float32(0))
            for k in range(size):
                at = (strip * size + k) * LANES
                a, b = load(strips, at), load(strips, at + 8)
                w0, w1, w2, w3 = splat(x0[k]), splat(x1[k]), splat(x2[k]), splat(x3[k])
                a0, a1, a2, a3 = a0 + w0 * a, a1 + w1 * a, a2 + w2 * a, a3 + w3 * a
                b0, b1, b2, b3 = b0 + w0 * b, b1 + w1 * b, b2 + w2 * b, b3 + w3 * b
            for n, (left, right) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                store(out, (row + n) * size + strip * LANES, left)
                store(out, (row + n) * size + strip * LANES + 8, right)


@inlined
def _factor(weights: Floats, place: int, value: float) -> Vector:
    return splat(np.float32(weights[np.uint64(place)] * value if place < len(weights) else 0))


@inner
def _add_clicks(
    fixed: Floats, clicked: Ints, weights: Floats, extra: float, pull: float, x: Floats, out: Floats
) -> None:
    """out += Σ over the clicked vectors y of weight·(extra·(y·x) − pull)·y."""
    size, end = len(x), len(clicked) - 1
    # Four clicks at a time, so that no sum waits for the one before. Spare turns get no weight.
    for n in range(0, end + 1, 4):
        y0, y1 = clicked[n] * size, clicked[min(n + 1, end)] * size
        y2, y3 = clicked[min(n + 2, end)] * size, clicked[min(n + 3, end)] * size
        z0, z1 = clicked[min(n + 4, end)] * size, clicked[min(n + 5, end)] * size
        z2, z3 = clicked[min(n + 6, end)] * size, clicked[min(n + 7, end)] * size
        s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = splat(np.float32(0))
        for b in range(0, size, LANES):
            prefetch(fixed, z0 + b)
            prefetch(fixed, z1 + b)
            part, c = load(x, b), b + 8
            s0, s1 = s0 + part * load(fixed, y0 + b), s1 + part * load(fixed, y1 + b)
            s2, s3 = s2 + part * load(fixed, y2 + b), s3 + part * load(fixed, y3 + b)
            part = load(x, c)
            t0, t1 = t0 + part * load(fixed, y0 + c), t1 + part * load(fixed, y1 + c)
            t2, t3 = t2 + part * load(fixed, y2 + c), t3 + part * load(fixed, y3 + c)
        w0 = _factor(weights, n, extra * total(s0 + t0) - pull)
        w1 = _factor(weights, n + 1, extra * total(s1 + t1) - pull)
        w2 = _factor(weights, n + 2, extra * total(s2 + t2) - pull)
        w3 = _factor(weights, n + 3, extra * total(s3 + t3) - pull)
        for b in range(0, size, LANES):
            prefetch(fixed, z2 + b)
            prefetch(fixed, z3 + b)
            for c in range(b, b + LANES, 8):
                part = load(out, c) + w0 * load(fixed, y0 + c) + w1 * load(fixed, y1 + c)
                store(out, c, part + w2 * load(fixed, y2 + c) + w3 * load(fixed, y3 + c))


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
    rows: tuple[Ints, Ints, Floats],
    fixed: Floats,
    strips: Floats,
    confidence: float,
    steps: int,
    solved: Floats,
    work: Floats,
) -> None:
    """Move each row of `solved` towards its optimum. `strips` is fixedᵀ·fixed plus the penalty."""
    starts, columns, values = rows
    slopes, paths, bents = work[0], work[1], work[2]
    members, left = np.empty(_GROUP, np.int64), np.empty(_GROUP)
    while first < last:
        count = 0
        while first < last and count < _GROUP:
            members[count] = first
            count += starts[first + 1] > starts[first]
            first += 1
        for n in range(count):
            _add(solved[members[n]], 0.0, solved[members[n]], paths[n])
        for turn in range(steps + 1):  # the first turn finds the slope
            _multiply(paths, count, strips, bents)
            for n in range(count):
                if turn and left[n] < 1e-12:
                    continue
                x, slope, path, bent = solved[members[n]], slopes[n], paths[n], bents[n]
                cells = slice(starts[members[n]], starts[members[n] + 1])
                pull = 0.0 if turn else confidence
                _add_clicks(fixed, columns[cells], values[cells], confidence - 1, pull, path, bent)
                if turn:
                    step = left[n] / _dot(path, bent)
                    _add(x, -step, path, x)
                    _add(slope, -step, bent, slope)
                else:
                    _add(bent, 0.0, bent, slope)
                before, left[n] = left[n], _dot(slope, slope)
                _add(slope, left[n] / before if turn else 0.0, path, path)
