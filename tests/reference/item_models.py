"""Item-by-item weights from a dense table of clicks, with 0 in its empty cells."""

import numpy as np


def ease(table, regularization):
    weights = np.zeros((table.shape[1],) * 2)
    for item in range(len(weights)):
        others = np.arange(len(weights)) != item
        x = table[:, others]
        penalty = regularization * np.eye(others.sum())
        weights[others, item] = np.linalg.solve(x.T @ x + penalty, x.T @ table[:, item])
    return weights


def rp3beta(table, alpha, beta, neighbors):
    clicks = np.maximum(table.sum(axis=0), 1e-300)
    to_user = (table / clicks).T
    to_item = table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300)
    return strongest(to_user**alpha @ to_item**alpha / clicks**beta, neighbors)


def cosine(table, neighbors):
    unit = table / np.maximum(np.linalg.norm(table, axis=0), 1e-300)
    return strongest(unit.T @ unit, neighbors)


def strongest(weights, neighbors):
    np.fill_diagonal(weights, 0)
    return weights * (np.argsort(np.argsort(-weights)) < neighbors)
