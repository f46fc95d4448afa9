"""The items that any of several signals ranks highly, with every signal's score of each."""

import numpy as np

from recpilot.arrays import Bools, Floats, Ints, Sparse
from recpilot.kernels.compiling import inner, kernel

_LANES = 128  # lane l holds the items l, l + 128, and so on
_INFINITY = np.float32(np.inf).view(np.int32)  # the bits of NaN are higher


@inner
def _insert(item: int, score: float, items: Ints, best: Floats, size: int) -> None:
    """If it has a place. Of equal scores the lower item is ahead."""
    place = size
    while place > 0 and (
        score > best[place - 1] or (score == best[place - 1] and item < items[place - 1])
    ):
        if place < size:
            best[place], items[place] = best[place - 1], items[place - 1]
        place -= 1
    if place < size:
        best[place], items[place] = score, item


@inner
def _lane_maxima(bits: Ints, mask: Ints, lanes: Ints) -> int:
    """Of the positive scores where `mask` is −1. Returns the lane with the highest.

    Positive floats rise with their bits, and only a maximum of integers uses vector instructions.
    """
    lanes[:] = 0
    for first in range(0, len(bits), _LANES):
        for lane in range(np.uint64(min(len(lanes), len(bits) - first))):
            score = np.int32(bits[np.uint64(first) + lane] & mask[np.uint64(first) + lane])
            lanes[lane] = max(lanes[lane], score if score <= _INFINITY else np.int32(0))
    highest = 0
    for lane in range(_LANES):
        highest = lane if lanes[lane] > lanes[highest] else highest
    return highest


@inner
def _pick(row: Floats, mask: Ints, lanes: Floats, picks: Ints, best: Floats) -> None:
    """The best positive scores within `mask`. Only the lanes with the highest maxima hold any."""
    floor = np.float32(0)
    for own in lanes:
        if own > floor:
            above = np.int32(0)
            for other in range(np.uint64(len(lanes))):
                above += np.int32(lanes[other] > own)
            floor = own if above >= len(best) else floor
    for lane in range(_LANES):
        if lanes[lane] > floor:
            for item in range(lane, len(row), _LANES):
                if row[np.uint64(item)] > floor and mask[np.uint64(item)]:
                    _insert(item, row[item], picks, best, len(best))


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
    slots, lanes = np.full(width, -1, np.int32), np.empty(_LANES, np.float32)
    bits, lane_bits = scores.view(np.int32), lanes.view(np.int32)
    unseen, listable = np.full(width, -1, np.int32), -allowed.astype(np.int32)
    open_, filtered = allowed.copy(), not allowed.all()
    picks, best = np.zeros(depth, np.int32), np.empty(depth, np.float32)
    peaks, count = np.empty(signals, np.float32), 0
    for query in range(queries):
        met = seen[1][seen[0][first + query] : seen[0][first + query + 1]]
        off = barred[1][barred[0][first + query] : barred[0][first + query + 1]]
        for item in met:
            unseen[item] = listable[item] = 0
        for item in off:
            listable[item], open_[item] = 0, False
        start = count
        for signal in range(signals):
            row, peak = scores[signal, query], np.float32(0)
            for turn in range(2):
                size, top = (depth + turn) >> turn, np.float32(0)
                best[:] = 0
                if turn == 0:
                    if filtered:
                        top = lanes[_lane_maxima(bits[signal, query], unseen, lane_bits)]
                    top = max(top, lanes[_lane_maxima(bits[signal, query], listable, lane_bits)])
                    for item in off:
                        top = row[item] if unseen[item] and row[item] > top else top
                    _pick(row, listable, lanes, picks, best)
                else:
                    for item in met:
                        if row[item] > 0:
                            top = max(top, row[item])
                            if open_[item]:
                                _insert(item, row[item], picks, best, size)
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
            unseen[item], listable[item] = -1, -np.int32(allowed[item])
        for item in off:
            listable[item], open_[item] = -np.int32(allowed[item]), allowed[item]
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
