import math

import numpy as np


def logistic_sums(cells, low, span, level, users, items, slopes):
    """`cells` is a list of (user, item, rating)."""
    by_user, by_item = np.zeros((len(users), 2)), np.zeros((len(items), 4))
    squares = []
    for user, item, rating in cells:
        offset = users[user]
        p = 1 / (1 + math.exp(-level - (1 + slopes[item]) * offset - items[item]))
        error, weight = np.clip((rating - low) / span, 0, 1) - p, p * (1 - p)
        by_user[user] += error, weight
        by_item[item] += error, weight, error * offset, weight * offset**2
        squares.append(error**2)
    return by_user, by_item, sum(squares) / by_user[:, 1].sum()
