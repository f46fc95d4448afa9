"""From scores to top-n lists."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel


@kernel
def best_unseen(
    first: int,
    last: int,
    scores: Floats,
    starts: Ints,
    seen: Ints,
    ties: Floats,
    items: Ints,
    best: Floats,
) -> None:
    """Each row's highest scores, best first, without NaN or seen items. It overwrites `scores`.

    `best` starts at minus infinity, which is what remains in the places that cannot be filled.
    """
    size = items.shape[1]
    for row in range(first, last):
        for cell in range(starts[row], starts[row + 1]):
            scores[row, seen[cell]] = np.nan
        for item in range(scores.shape[1]):
            score, place = scores[row, item], size
            while place > 0 and score >= best[row, place - 1]:
                if score == best[row, place - 1] and ties[item] < ties[items[row, place - 1]]:
                    break
                if place < size:
                    best[row, place], items[row, place] = (
                        best[row, place - 1],
                        items[row, place - 1],
                    )
                place -= 1
            if place < size:
                best[row, place], items[row, place] = score, item


@kernel
def add_rows(
    first: int,
    last: int,
    weights: tuple[Ints, Ints, Floats],
    table: tuple[Ints, Ints, Floats],
    totals: Floats,
) -> None:
    """totals += weights @ table, for two sparse tables and a dense result."""
    for person in range(first, last):
        for place in range(weights[0][person], weights[0][person + 1]):
            row, weight = weights[1][place], weights[2][place]
            for cell in range(np.uint64(table[0][row]), np.uint64(table[0][row + 1])):
                totals[person, np.uint32(table[1][cell])] += weight * table[2][cell]
