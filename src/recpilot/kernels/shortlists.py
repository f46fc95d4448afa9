"""The items that any of several signals ranks highly, with every signal's score of each."""

import numpy as np

from recpilot.arrays import Bools, Floats, Ints, Sparse
from recpilot.kernels.compiling import inlined, inner, kernel

_SEEN, _BARRED = 1, 2
_CHUNK = 64


@inlined
def _any_above(row: Floats, first: int, floor: np.float32) -> bool:
    """With no branch and a fixed length, so that it compiles to vector instructions."""
    count = np.int32(0)
    for place in range(_CHUNK):
        count += row[np.uint64(first + place)] > floor
    return bool(count > 0)


@inner
def _insert(item: int, score: float, items: Ints, best: Floats, size: int) -> np.float32:
    """Of equal scores the earlier stays ahead. Returns the score that the next must pass."""
    place = size - 1
    while place > 0 and score > best[place - 1]:
        best[place], items[place] = best[place - 1], items[place - 1]
        place -= 1
    best[place], items[place] = score, item
    return best[size - 1]  # type: ignore[no-any-return]


@kernel
def gather_shortlists(
    scores: Floats,
    first: int,
    seen: Sparse,
    barred: Sparse,
    allowed: Bools,
    depth: int,
    found: tuple[Ints, Ints, Ints, Bools, Floats],
) -> int:
    """`scores` is signals × queries × items, for the queries from `first` on.

    Each signal names its `depth` best unseen items and half as many seen ones, of those that score
    above zero. `found` gets each query's count of them, then for each its number, the signals
    that named it as bits, whether it was seen, and its scores as shares of the signals' best for
    an unseen item, or else for a seen one. Returns the count in all.
    """
    signals, queries, width = scores.shape
    counts, items, sources, repeats, shares = found
    state, slots = np.zeros(width, np.uint8), np.full(width, -1, np.int32)
    picks, best = np.empty(depth, np.int32), np.empty(depth, np.float32)
    peaks, count = np.empty(signals, np.float32), 0
    for query in range(queries):
        met = seen[1][seen[0][first + query] : seen[0][first + query + 1]]
        off = barred[1][barred[0][first + query] : barred[0][first + query + 1]]
        for item in met:
            state[item] = _SEEN
        for item in off:
            state[item] |= _BARRED
        start = count
        for signal in range(signals):
            row, peak = scores[signal, query], np.float32(0)
            for turn in range(2):
                size, floor, top = (depth + turn) >> turn, np.float32(0), np.float32(0)
                best[:] = 0
                if turn == 0:
                    for chunk in range(0, width, _CHUNK):
                        if chunk + _CHUNK <= width and not _any_above(row, chunk, floor):
                            continue
                        for item in range(chunk, min(chunk + _CHUNK, width)):
                            if row[item] > floor and not state[item] & _SEEN:
                                top = max(top, row[item])
                                if allowed[item] and not state[item]:
                                    floor = _insert(item, row[item], picks, best, size)
                else:
                    for item in met:
                        if row[item] > floor:
                            top = max(top, row[item])
                            if allowed[item] and state[item] == _SEEN:
                                floor = _insert(item, row[item], picks, best, size)
                peak = peak or top
                for place in range(size):
                    if best[place] > 0:
                        item = picks[place]
                        if slots[item] < start:
                            slots[item], items[count] = count, item
                            sources[count], repeats[count] = 0, turn == 1
                            count += 1
                        sources[slots[item]] |= 1 << signal
            peaks[signal] = peak
        for signal in range(signals):
            for slot in range(start, count):
                score = scores[signal, query, items[slot]]
                shares[slot, signal] = score / peaks[signal] if score > 0 else 0
        counts[query] = count - start
        for item in met:
            state[item] = 0
        for item in off:
            state[item] = 0
    return count


@kernel
def blended(
    starts: Ints,
    items: Ints,
    sources: Ints,
    seen: Bools,
    terms: Floats,
    weights: Floats,
    groups: Ints,
    scores: Floats,
) -> None:
    """Each row's weighted sum of terms, or −∞ unless a signal that has a weight named it."""
    used = np.empty(terms.shape[1], np.int64)
    for query in range(len(groups)):
        own, count, bits = weights[groups[query]], 0, 0
        for signal in range(len(own)):
            if own[signal, 0] or own[signal, 1]:
                used[count], count, bits = signal, count + 1, bits | 1 << signal
        for row in range(starts[query], starts[query + 1]):
            total, side = 0.0, 1 if seen[row] else 0
            for place in range(count):
                total += own[used[place], side] * terms[row, used[place]]
            scores[row] = total if sources[row] & bits else -np.inf


@kernel
def best_rows(starts: Ints, items: Ints, scores: Floats, rows: Ints) -> None:
    """Each query's rows with the highest scores, then −1. Of equal scores the lower item wins."""
    size = rows.shape[1]
    for query in range(len(rows)):
        top, filled = rows[query], 0
        top[:] = -1
        for row in range(starts[query], starts[query + 1]):
            score, place = scores[row], filled
            if score == -np.inf:
                continue
            while place > 0 and (
                score > scores[top[place - 1]]
                or (score == scores[top[place - 1]] and items[row] < items[top[place - 1]])
            ):
                if place < size:
                    top[place] = top[place - 1]
                place -= 1
            if place < size:
                top[place] = row
                filled = min(filled + 1, size)
