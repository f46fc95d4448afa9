"""Scores from a history by way of the items' features."""

import numpy as np

from recpilot.arrays import Floats, Sparse
from recpilot.kernels.compiling import kernel


@kernel
def add_by_profiles(weights: Sparse, features: Sparse, offers: Sparse, totals: Floats) -> None:
    """totals += (weights @ features) @ offers, for positive weights and features."""
    profile = np.zeros(len(offers[0]) - 1)
    used = np.empty(len(profile), np.int32)
    for person in range(len(totals)):
        count = 0
        for place in range(weights[0][person], weights[0][person + 1]):
            item, weight = weights[1][place], weights[2][place]
            for cell in range(features[0][item], features[0][item + 1]):
                feature, amount = features[1][cell], weight * features[2][cell]
                if amount > 0:
                    if profile[feature] == 0:
                        used[count] = feature
                        count += 1
                    profile[feature] += amount
        for feature in used[:count]:
            amount, profile[feature] = profile[feature], 0.0
            for cell in range(np.uint64(offers[0][feature]), np.uint64(offers[0][feature + 1])):
                totals[person, np.uint32(offers[1][cell])] += amount * offers[2][cell]
