"""The gain by the length of a visitor's history, and by the popularity of the item."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recpilot.data.csr import CSR
from recpilot.evaluation.evaluator import Evaluation
from recpilot.evaluation.splits import Split, shuffled_places
from recpilot.recommenders.protocol import Histories
from recpilot.running.runner import Outcome
from recpilot.stats.paired import paired_gains
from recpilot.studies.accuracy.figures import Point

_LENGTHS = np.array([1, 3, 5, 10, 20, 40, 80])
_GROUPS = "niche", "middle", "popular"


def by_history(found: Evaluation[Any], rng: np.random.Generator) -> Outcome:
    """Cut the same users' histories short. Comparing light with heavy users would confound."""
    split = found.split
    available = split.histories.rated.lengths
    lengths = _LENGTHS[np.median(available) >= _LENGTHS]
    people = np.flatnonzero(available >= lengths[-1])
    rated = split.histories.rated.take(people)
    places = np.tile(shuffled_places(rated, rng), len(lengths))
    # One call for all lengths, so that a model works out its similarities once.
    copies = np.tile(people, len(lengths))
    full = split.histories.rated.take(copies)
    kept = places < np.repeat(lengths, len(rated.columns))
    short = CSR.gather(full.rows[kept], full.columns[kept], full.values[kept], len(copies))
    test = split.test.take(copies)
    histories = Histories(short, split.histories.users[copies])
    times = split.test._replace(values=split.times).take(copies).values
    cut = Split(split.train, histories, test, np.zeros(len(times), np.int32), times)
    scores = [test.sums(found.fitted[place](cut).parts) for place in found.winners]
    return {"history lengths": lengths, "by history": np.reshape(scores, (2, len(lengths), -1))}


def by_popularity(found: Evaluation[Any]) -> Outcome:
    """Three groups of items that each hold a third of the test ratings."""
    split, pair = found.split, [found.predictions[place].parts for place in found.winners]
    counts = split.train.by_item.lengths[split.test.columns]
    groups = np.searchsorted(np.quantile(counts, [1 / 3, 2 / 3]), counts)
    scores = [[split.test.sums(parts * (groups == g)) for g in range(3)] for parts in pair]
    return {"by popularity": np.array(scores)}


def summarize(outcomes: list[Outcome], higher_is_better: bool) -> dict[str, list[Point]]:
    def points(key: str, labels: Sequence[int | str]) -> list[Point]:
        baseline, model = np.mean([outcome[key] for outcome in outcomes], axis=0)
        gains = paired_gains(baseline.T, model.T, higher_is_better).intervals
        # A ratio to a baseline that scores next to nothing says nothing.
        return [
            Point(at=label, gain=gain)
            for label, gain, scores in zip(labels, gains, baseline, strict=True)
            if np.count_nonzero(scores) >= 10
        ]

    return {
        "by_history": points("by history", outcomes[0]["history lengths"].tolist()),
        "by_popularity": points("by popularity", _GROUPS),
    }
