"""Similarities, one pair at a time, on dense tables with NaN in their empty cells."""

import numpy as np


def similarity(a, b, method, shrinkage):
    both = ~np.isnan(a) & ~np.isnan(b)
    x, y = a[both], b[both]
    if method == "cosine":
        scale = np.sqrt(np.nansum(a**2) * np.nansum(b**2)) + shrinkage
        return x @ y / scale if scale else 0.0
    if len(x) < 2:
        return 0.0
    if method == "pearson":
        return np.corrcoef(x, y)[0, 1] if np.ptp(x) and np.ptp(y) else 0.0
    if not x.any() or not y.any():
        return 0.0
    return x @ y / np.sqrt((x @ x) * (y @ y)) * (len(x) - 1) / (len(x) - 1 + shrinkage)


def ranking(query, itself, table, method, shrinkage, ties):
    """(candidate, similarity) for all usable candidates, best first."""
    pairs = [(other, similarity(query, row, method, shrinkage)) for other, row in enumerate(table)]
    usable = [(other, weight) for other, weight in pairs if weight > 1e-9 and other != itself]
    return sorted(usable, key=lambda pair: (round(pair[1], 12), ties[pair[0]]), reverse=True)


def weighted_mean(ranked, values, neighbors, damping):
    chosen = [(weight, values[other]) for other, weight in ranked if not np.isnan(values[other])]
    if not chosen:
        return np.nan
    weights, theirs = np.array(chosen[:neighbors]).T
    return weights @ theirs / (damping + weights.sum())
