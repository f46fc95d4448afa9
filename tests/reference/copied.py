import numpy as np

import recpilot as rp


def with_copies(ratings, count, changed, shared=30, seed=0):
    """`count` more accounts with the same extreme ratings, but for `changed` of each."""
    rows, rng = ratings.to_columns(), np.random.default_rng(seed)
    items = rng.choice(ratings.item_ids.labels, shared, replace=False)
    values = np.tile(rng.choice([1, 5], shared), (count, 1))
    for own in values:
        own[rng.choice(shared, changed, replace=False)] = rng.integers(2, 5, changed)
    return rp.build_ratings(
        [*rows["user"], *(f"copy{n}" for n in np.arange(count).repeat(shared))],
        [*rows["item"], *np.tile(items, count)],
        [*rows["rating"], *values.ravel()],
    )
