"""Which items a participant is shown in a set."""

from collections.abc import Sequence, Set
from itertools import islice

import numpy as np

from recpilot.service.settings import PilotSettings


def draw_set(
    anchors: Sequence[str], done: Set[str], settings: PilotSettings, rng: np.random.Generator
) -> list[str]:
    """The next anchors that are not `done`, which everybody meets, mixed with random items.

    `anchors` is the whole catalogue, in the order in which its items serve as anchors.
    """
    common = round(settings.set_size * settings.anchor_share)
    chosen = list(islice((item for item in anchors if item not in done), common))
    # A sample this large holds enough open items, however many of it are done.
    enough = min(len(anchors), len(done) + settings.set_size + common)
    drawn = (anchors[number] for number in rng.choice(len(anchors), enough, replace=False).tolist())
    others = (item for item in drawn if item not in done and item not in chosen)
    chosen += list(islice(others, settings.set_size - len(chosen)))
    return [chosen[place] for place in rng.permutation(len(chosen))]
