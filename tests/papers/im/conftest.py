import numpy as np
import pytest

from recpilot.data.building import build_ratings
from recpilot.papers.im.settings import ImSettings
from recpilot.seeds import stream


@pytest.fixture
def cliques():
    """Makes ratings in which each mode has this many cliques, whose members agree on everything.

    With 2, a few users are enough. With 150, a user's chance of a mate rises over the whole curve.
    With 300, nobody has one. Im's test of a rise is too weak to be sure of subtler effects.
    """

    def make(seed=0, **modes):
        users, items = np.divmod(np.arange(300 * 20), 20)
        values = [
            stream(seed, mode).integers(1, 6, (count, 20))[users % count, items]
            for mode, count in modes.items()
        ]
        columns = np.tile(users, len(modes)), np.tile(items, len(modes)), np.concatenate(values)
        return build_ratings(*columns, np.repeat(list(modes), len(users)))

    return make


@pytest.fixture
def best_mate():
    return ImSettings(test_users=10, item_draws=2, group_sizes=(1, 1), pilots=False)
