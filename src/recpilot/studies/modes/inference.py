"""How well can a visitor's mode be told from their last few ratings?"""

import numpy as np

from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.evaluation.splits import sample
from recpilot.recommenders.mode_aware import MOST_RATINGS, ModeInference
from recpilot.running.runner import Key, Outcome, Runner
from recpilot.stats.intervals import Interval, mean_interval
from recpilot.studies.modes.figures import Inference

_FOLDS, _MOST_USERS = 4, 500  # a fold


def measure_inference(ratings: Ratings, last: int, runner: Runner) -> Inference:
    """Users are held out a fold at a time, until there are enough."""
    users = np.count_nonzero(ratings.by_user.lengths)
    keys = [(fold,) for fold in range(_FOLDS if users <= _FOLDS * _MOST_USERS else 1)]
    outcomes = runner.run("Modes: inference", _trial, (ratings, last), keys)
    inferred, commonest = np.concatenate([outcome["right"] for outcome in outcomes]).T
    return Inference(
        last_ratings=last,
        users=len(inferred),
        accuracy=_share(mean_interval(inferred)),
        commonest=_share(mean_interval(commonest)),
        advantage=mean_interval(inferred - commonest),
    )


def _share(interval: Interval) -> Interval:
    return Interval(
        estimate=interval.estimate, low=max(interval.low, 0), high=min(interval.high, 1)
    )


def _trial(shared: tuple[Ratings, int], key: Key, rng: np.random.Generator) -> Outcome:
    ratings, last = shared
    fold = np.flatnonzero(ratings.by_user.lengths)[key[0] :: _FOLDS]
    held_out = sample(fold, _FOLDS * _MOST_USERS, rng)
    model = ModeInference(ratings.take(~np.isin(ratings.users, held_out)))
    commonest = np.argmax(model.prior)
    right = np.zeros((len(held_out), 2))
    bounds = np.searchsorted(ratings.users, [held_out, held_out + 1]).T
    for place, (first, end) in enumerate(bounds):
        rows = first + rng.permutation(end - first)
        if ratings.times is not None:
            rows = rows[np.argsort(ratings.times[rows], kind="stable")]
        for mode in np.unique(ratings.modes[rows]):
            visit = rows[ratings.modes[rows] == mode]
            recent = visit[-min(last, MOST_RATINGS) :]
            items, values = ratings.items[recent], ratings.values[recent]
            rated = CSR.gather(np.zeros_like(recent), items, values, height=1)
            guess = np.argmax(model.probabilities(rated))
            right[place] += np.array([guess == mode, commonest == mode]) * len(visit) / len(rows)
    return {"right": right}
