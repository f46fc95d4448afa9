"""Ranks within short rows."""

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel

# Two predictions that differ only by rounding are tied.
_TIE = 1e-9


@kernel
def rank_distances(starts: Ints, actual: Floats, predicted: Floats, means: Floats) -> None:
    """Each row's mean |rank of actual − rank of predicted|.

    A value's average rank is a constant plus half of (values below it − values above it). For the
    few items that a user has hidden, counting those is quicker than sorting.
    """
    for row in range(len(means)):
        ours, theirs = (
            actual[starts[row] : starts[row + 1]],
            predicted[starts[row] : starts[row + 1]],
        )
        total = 0
        for one in range(len(ours)):
            lead = 0
            for other in range(len(ours)):
                real, guessed = ours[one] - ours[other], theirs[one] - theirs[other]
                lead += int(real > _TIE) - int(real < -_TIE)
                lead -= int(guessed > _TIE) - int(guessed < -_TIE)
            total += abs(lead)
        means[row] = total / (2.0 * len(ours))
