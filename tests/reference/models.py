"""Slow, obvious twins of the models and the list measures."""

import math

import numpy as np


def offsets(ratings, user_shrinkage, item_shrinkage):
    """Mean, user offsets and item offsets from one ridge regression."""
    users, items = len(ratings.user_ids), len(ratings.item_ids)
    design = np.hstack(
        [np.ones((len(ratings), 1)), np.eye(users)[ratings.users], np.eye(items)[ratings.items]]
    )
    penalty = np.diag([0] + [user_shrinkage] * users + [item_shrinkage] * items)
    solution = np.linalg.solve(design.T @ design + penalty, design.T @ ratings.values)
    return solution[0], solution[1 : users + 1], solution[users + 1 :]


def ndcg(listed, gains, n):
    def discounted(values):
        return sum(value / math.log2(place + 2) for place, value in enumerate(values[:n]))

    ideal = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(item, 0) for item in listed]) / ideal if ideal else 0
