"""The gain by the length of a visitor's history, and by the popularity of the item."""

from collections.abc import Sequence

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.evaluation.contest import Fitted
from recpilot.evaluation.holdout import Holdout, shuffled_places
from recpilot.recommenders.protocol import Histories
from recpilot.running.runner import Outcome
from recpilot.stats.paired import paired_gains
from recpilot.studies.accuracy.result import Point

_LENGTHS = np.array([1, 3, 5, 10, 20, 40, 80])
_GROUPS = "niche", "middle", "popular"


def by_history(pair: Sequence[Fitted], test: Holdout, rng: np.random.Generator) -> Outcome:
    """Cut the same users' histories short. Comparing light with heavy users would confound."""
    available = test.histories.rated.lengths
    lengths = _LENGTHS[np.median(available) >= _LENGTHS]
    people = np.flatnonzero(available >= lengths[-1])
    rated = test.histories.rated.take(people)
    places = np.tile(shuffled_places(rated, rng), len(lengths))
    # One call for all lengths, so that a model works out its similarities once.
    copies = np.tile(people, len(lengths))
    full = test.histories.rated.take(copies)
    kept = places < np.repeat(lengths, len(rated.columns))
    short = CSR.gather(full.rows[kept], full.columns[kept], full.values[kept], len(copies))
    hidden = test.hidden.take(copies)
    histories = Histories(short, test.histories.users[copies])
    times = test.hidden._replace(values=test.times).take(copies).values
    cut = Holdout(test.known, histories, hidden, np.zeros(len(times), np.int32), times)
    scores = [hidden.sums(entrant.measure(cut).parts).reshape(len(lengths), -1) for entrant in pair]
    return {"history lengths": lengths, "by history": np.array(scores)}


def by_popularity(pair: Sequence[Floats], test: Holdout) -> Outcome:
    """Three groups of items that each hold a third of the hidden ratings."""
    counts = test.known.by_item.lengths[test.hidden.columns]
    groups = np.searchsorted(np.quantile(counts, [1 / 3, 2 / 3]), counts)
    scores = [[test.hidden.sums(parts * (groups == g)) for g in range(3)] for parts in pair]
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
