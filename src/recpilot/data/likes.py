"""What counts as a like."""

import numpy as np

from recpilot.data.ratings import Ratings


def like_threshold(ratings: Ratings) -> float:
    """Three quarters up the scale, as Ahn's 4 of 5, or lower if few ratings reach that."""
    if ratings.implicit:
        return 1.0
    low, high = ratings.scale
    values = ratings.by_user.values
    threshold = min(low + 0.75 * (high - low), float(np.quantile(values, 0.8, method="higher")))
    return float(values[(values >= threshold) & (values > low)].min(initial=high))
