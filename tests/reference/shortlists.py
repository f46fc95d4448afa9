"""Shortlists, their blend and the softmax regression, a query at a time."""

import numpy as np
from scipy import optimize, special


def shortlist(scores, seen, barred, allowed, depth):
    """For one query's signals × items: {item: (the signals that named it, its shares)}."""
    named, peaks = {}, []
    for signal, row in enumerate(scores):
        positive = [item for item in range(len(row)) if row[item] > 0]
        new, old = ([i for i in positive if (i in seen) == side] for side in (False, True))
        peaks.append(max(row[new or old], default=1))
        for items, size in (new, depth), (old, (depth + 1) // 2):
            possible = [item for item in items if allowed[item] and item not in barred]
            for item in sorted(possible, key=lambda item: -row[item])[:size]:
                named.setdefault(item, set()).add(signal)
    shares = np.fmax(scores, 0) / np.array(peaks)[:, None]
    return {item: (signals, shares[:, item]) for item, signals in named.items()}


def blended_list(found, seen, weights, n):
    """(item, score) for one query's `shortlist`."""
    scores = {
        item: weights[:, int(item in seen)] @ np.log1p(10 * shares)
        for item, (signals, shares) in found.items()
        if weights[list(signals)].any()
    }
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))[:n]


def softmax_weights(features, shares, ridge):
    """Both have a table for each query."""

    def loss(weights):
        fit = sum(
            s @ special.log_softmax(f @ weights) for f, s in zip(features, shares, strict=True)
        )
        return ridge / 2 * weights @ weights - fit

    return optimize.minimize(loss, np.zeros(features[0].shape[1])).x
