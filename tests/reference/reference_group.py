"""Im's predictor, one rating at a time. A table is {user: {item: rating}}."""

from statistics import StatisticsError, correlation, fmean


def pearson(ours, theirs):
    shared = [item for item in ours if item in theirs]
    x, y = [ours[item] for item in shared], [theirs[item] for item in shared]
    try:
        return round(correlation(x, y), 12)
    except StatisticsError:  # under two shared items, or no variance
        return 0.0


def item_average(table, item):
    given = [rated[item] for rated in table.values() if item in rated]
    return fmean(given or [value for rated in table.values() for value in rated.values()])


def predict(table, user, item, size, ties, scale):
    """None where no member of the group rated the item."""
    weights = {other: pearson(table[user], table[other]) for other in table if other != user}
    ranked = sorted(weights, key=lambda other: (weights[other], ties[other]), reverse=True)
    members = [m for m in ranked[:size] if weights[m] > 1e-9 and item in table[m]]
    if not members:
        return None
    shifts = [table[m][item] - fmean(table[m].values()) for m in members]
    value = fmean(table[user].values()) + fmean(shifts, [weights[m] for m in members])
    return min(max(value, scale[0]), scale[1])


def table_of(rows):
    return {
        row: dict(zip(rows.columns[a:b].tolist(), rows.values[a:b].tolist(), strict=True))
        for row, (a, b) in enumerate(zip(rows.starts, rows.starts[1:], strict=False))
    }
