"""From scores to top-n lists.

A row of `items` and `best` is one list, best first, with minus infinity in unfilled places.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel
from recpilot.kernels.inner import inner

Sparse: TypeAlias = tuple[Ints, Ints, Floats]  # starts, columns, values


class Averaging(NamedTuple):
    """score = person's offset + item's centre + Σ weight·value / (damping + Σ value)."""

    offsets: Floats
    centers: Floats
    damping: float


SUMMING = Averaging(np.zeros(0), np.zeros(0), 0.0)  # score = Σ weight·value


@inner
def _insert(item: int, score: float, row: int, ties: Floats, items: Ints, best: Floats) -> float:
    """Put an item in its place, if it has one. Returns the score that the next must reach."""
    place = size = best.shape[1]
    while place > 0 and score >= best[row, place - 1]:
        above = place - 1
        if score == best[row, above] and ties[item] < ties[items[row, above]]:
            break
        if place < size:
            best[row, place], items[row, place] = best[row, above], items[row, above]
        place = above
    if place < size:
        best[row, place], items[row, place] = score, item
    return best[row, size - 1]  # type: ignore[no-any-return]


@kernel
def best_unseen(scores: Floats, seen: Sparse, ties: Floats, items: Ints, best: Floats) -> None:
    """Each row's highest scores, without NaN or seen items. It overwrites `scores`."""
    for row in range(len(scores)):
        for cell in range(seen[0][row], seen[0][row + 1]):
            scores[row, seen[1][cell]] = np.nan
        for place in range(best.shape[1]):
            best[row, place], items[row, place] = -np.inf, 0
        floor = -np.inf
        for item in range(scores.shape[1]):
            if scores[row, item] >= floor:
                floor = _insert(item, scores[row, item], row, ties, items, best)


@kernel
def best_of_rows(
    first: int,
    last: int,
    weights: Sparse,
    table: Sparse,
    averaging: Averaging,
    seen: Sparse,
    ties: Floats,
    scratch: tuple[Floats, Floats, Ints],
    items: Ints,
    best: Floats,
) -> None:
    """Each person's best unseen items by weights @ table. An item needs a vote to be listed.

    `scratch` has room for every item. Its totals and masses are zero before and after.
    """
    starts, columns, values = table
    totals, masses, found = scratch
    offsets, centers, damping = averaging
    averaged, sparse = len(centers) > 0, len(ties) // 2
    for person in range(first, last):
        count = 0
        for place in range(weights[0][person], weights[0][person + 1]):
            row, weight = weights[1][place], weights[2][place]
            # Unsigned indices spare a check for negative ones.
            start, end = np.uint64(starts[row]), np.uint64(starts[row + 1])
            for cell in range(start, end):
                item, value = np.uint32(columns[cell]), values[cell]
                totals[item] += weight * value
                if averaged:
                    masses[item] += value
            if count + starts[row + 1] - starts[row] <= sparse:
                for cell in range(start, end):
                    found[np.uint64(count) + cell - start] = columns[cell]
            count += starts[row + 1] - starts[row]
        for place in range(seen[0][person], seen[0][person + 1]):
            totals[seen[1][place]] = masses[seen[1][place]] = 0.0
        for place in range(best.shape[1]):
            best[person, place], items[person, place] = -np.inf, 0
        floor, offset = -np.inf, offsets[person] if averaged else 0.0
        # Few votes are retraced, and many are swept. Clearing an item keeps it from a second turn.
        for turn in range(np.uint64(count if count <= sparse else len(ties))):
            item = np.uint32(found[turn]) if count <= sparse else np.uint32(turn)
            score = votes = totals[item]
            totals[item] = 0.0
            if averaged:
                votes, masses[item] = masses[item], 0.0
                score = score / (damping + votes) + (offset + centers[item])
            if (score >= floor) & (votes != 0):
                floor = _insert(int(item), score, person, ties, items, best)


@kernel
def close_gaps(items: Ints, best: Floats, starts: Ints) -> int:
    """Move the filled places of flattened lists to the front, and count them."""
    people, kept = len(starts) - 1, 0
    size = len(best) // max(people, 1)
    starts[0] = 0
    for person in range(people):
        for place in range(person * size, (person + 1) * size):
            items[kept], best[kept] = items[place], best[place]
            kept += best[place] > -np.inf
        starts[person + 1] = kept
    return kept


@kernel
def add_rows(weights: Sparse, table: Sparse, totals: Floats) -> None:
    """totals += weights @ table, for two sparse tables and a dense result."""
    for person in range(len(totals)):
        for place in range(weights[0][person], weights[0][person + 1]):
            row, weight = weights[1][place], weights[2][place]
            for cell in range(np.uint64(table[0][row]), np.uint64(table[0][row + 1])):
                totals[person, np.uint32(table[1][cell])] += weight * table[2][cell]
