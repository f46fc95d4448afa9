"""Top-n lists by sorting, on dense tables with NaN in their empty cells."""

import numpy as np


def top(scores, seen, ties, n):
    lists = []
    for row, known in zip(scores, seen, strict=True):
        items = np.flatnonzero(~np.isnan(row) & np.isnan(known)).tolist()
        items.sort(key=lambda item, row=row: (row[item], ties[item]), reverse=True)
        lists.append([(item, row[item]) for item in items[:n]])
    return lists


def summed(weights, table):
    return np.nan_to_num(weights) @ np.nan_to_num(table)


def voted(weights, table):
    totals = summed(weights, table)
    return np.where(totals == 0, np.nan, totals)


def averaged(weights, table, offsets, centers, damping):
    masses = voted(~np.isnan(weights) * 1.0, table)
    return summed(weights, table) / (damping + masses) + (offsets[:, None] + centers)
