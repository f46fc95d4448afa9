"""Shoppers who are not optimal: their trust is fixed, and their patience ends."""

import numpy as np

from recpilot.running.runner import Outcome
from recpilot.shop import strips
from recpilot.shop.tuning import with_trust
from recpilot.stats.intervals import Interval, mean_interval
from recpilot.studies.shopping.contest import Contest
from recpilot.studies.shopping.result import Habit
from recpilot.studies.shopping.standings import Standings

LIMIT = 5  # products from one shelf product, at a fixed trust
_PATIENCE = 1.5  # median trips


def observe(contest: Contest) -> Outcome:
    """The seconds of every trip, as strips × trusts × goals × trips × shoppers."""
    plain = contest.arms[0]
    seconds = []
    for arms in contest.arms:
        # They read the shelves as well as anyone. Only their use of the strip is a habit.
        fixed = [
            [
                base._replace(
                    store=base.store._replace(strips=arm.store.strips, width=arm.store.width),
                    strategies=with_trust(base.strategies, trust, LIMIT),
                )
                for base, arm in zip(plain, arms, strict=True)
            ]
            for trust in contest.world.settings.trusts
        ]
        seconds.append([contest.measure(pair).seconds for pair in (arms, *fixed)])
    return {"habits": np.array(seconds).swapaxes(-1, -2)}


def summarize(main: Standings) -> tuple[float, tuple[Habit, ...]]:
    """The patience, and the habits. A trip that would outlast the patience is abandoned."""
    world = main.world
    seconds = np.moveaxis(main.by_split("habits"), 0, 2)
    plain = seconds[0, 0]
    patience = world.settings.patience or float(np.round(_PATIENCE * np.median(plain)))
    return patience, tuple(
        Habit(
            strip=strip.name,
            trust=trust,
            over_no_strip=main.compare(plain.mean(axis=(1, 2)), trips.mean(axis=(1, 2))),
            abandoned=_share(mean_interval((trips > patience).mean(axis=(0, 1, 2)))),
        )
        for strip, by_trust in zip(world.strips, seconds, strict=True)
        for trust, trips in zip((None, *world.settings.trusts), by_trust, strict=True)
        if trust is None or strip != strips.NO_STRIP
    )


def _share(interval: Interval) -> Interval:
    return interval.model_copy(update={"low": max(interval.low, 0), "high": min(interval.high, 1)})
