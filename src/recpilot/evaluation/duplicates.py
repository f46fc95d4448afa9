"""Accounts with identical histories, such as bots. They predict each other, and skew averages."""

import numpy as np

from recpilot.arrays import Ints
from recpilot.data.ratings import Ratings
from recpilot.evaluation.splits import eligible

_TELLING = 10  # fewer items can be the same by chance
_COMMON = 0.25  # past this share of those who can be tested, agreeing is simply what these users do


def duplicate_users(ratings: Ratings) -> Ints:
    """The users whose long history repeats an earlier user's, unless that is common."""
    rated = ratings.by_user
    users = np.flatnonzero(rated.lengths >= _TELLING)
    # Equal histories give equal sums, and others all but never do. No part of the experiment.
    keys = np.random.default_rng(0).random((2, len(ratings.item_ids)))
    sums = rated.sums(keys[0][rated.columns] + keys[1][rated.columns] * rated.values)[users]
    later = np.delete(users, np.unique(sums, return_index=True)[1])
    return later if len(later) <= _COMMON * len(eligible(ratings, 1)) else later[:0]
