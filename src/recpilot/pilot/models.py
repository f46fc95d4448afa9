"""The studies' recommenders, fitted once on the ratings of one moment."""

from collections.abc import Mapping, Sequence

import numpy as np

from recpilot.data.modes import in_mode
from recpilot.data.ratings import Ratings
from recpilot.pilot.changes import rows_of
from recpilot.pilot.settings import PilotSettings
from recpilot.recommenders.item_average import ItemAverage
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.mode_aware import ModeAware

MOST_SIMILAR = 50
RECENT = 10  # the last ratings, which show the mode that someone is in


class Models:
    def __init__(self, ratings: Ratings, settings: PilotSettings) -> None:
        self.ratings = ratings
        self.cf = ModeAware(pooling=settings.pooling).fit(ratings)
        self.similar = ItemKNN().fit(ratings).similar_items(MOST_SIMILAR)
        self.averages = {
            mode: ItemAverage().fit(in_mode(ratings, number) or ratings)
            for mode in settings.mode_names
            for number in [ratings.mode_ids.numbers[mode]]
        }
        counts = np.bincount(ratings.modes, minlength=len(ratings.mode_ids))
        self._shares = dict(zip(ratings.mode_ids, (counts / len(ratings)).tolist(), strict=True))
        # Whatever is worked out on first use is worked out now, and not in somebody's request.
        person = ratings.user_ids[0]
        rows_of(ratings, person)
        self.infer_modes([{ratings.item_ids[0]: ratings.scale[1]}])
        for mode in ratings.mode_ids:
            self.cf.recommend(person, mode=mode)

    def infer_modes(self, histories: Sequence[Mapping[str, float]]) -> list[dict[str, float]]:
        """The probability of each mode. Where only one has ratings, there is nothing to infer."""
        if not histories or 1 in self._shares.values():
            return [self._shares] * len(histories)
        return self.cf.infer_modes(histories, RECENT)
