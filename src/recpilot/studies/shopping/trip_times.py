"""Simulate the cohorts of a scenario, and pool their times into one row a shopper."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from recpilot.arrays import Floats
from recpilot.running.runner import Key, Outcome, Runner
from recpilot.shop.simulation import Behavior, replay
from recpilot.stats.intervals import Interval, band, relative_gains
from recpilot.studies.shopping.cohort import Cohort, Tuned, best_of, tune_stores
from recpilot.studies.shopping.result import Replay, Step, StripRow
from recpilot.studies.shopping.scenario import Scenario

# Takes further measurements while a cohort's tuned stores are at hand.
Observer: TypeAlias = Callable[[Cohort, Tuned], Outcome]
Entry: TypeAlias = tuple[Scenario, tuple[Observer, ...]]


@dataclass(frozen=True)
class TripTimes:
    scenario: Scenario
    outcomes: Sequence[Outcome]

    def by_split(self, name: str) -> Floats:
        """An array whose last axis is a cohort's shoppers, as splits × … × all shoppers."""
        able = self.scenario.demand.able
        table = np.zeros((len(self.outcomes) // 2, *self.outcomes[0][name].shape[:-1], len(able)))
        for number, outcome in enumerate(self.outcomes):
            table[number // 2][..., outcome["members"]] = outcome[name]
        return table[..., able]

    def seconds(self, name: str) -> Floats:
        """The same, with the mean over goals taken."""
        means: Floats = self.by_split(name).mean(axis=-2)
        return means

    def compare(self, baseline: Floats, candidate: Floats) -> Interval:
        """The saving, from seconds as splits × shoppers.

        Shoppers of one fold share a store and a tuned behaviour, and so share its error. That
        adds to the variance over shoppers (two-way clustering).
        """
        gain, variance = relative_gains(*(t.mean(axis=0)[:, None] for t in (baseline, candidate)))
        influence = (baseline - candidate - gain * baseline) / baseline.sum()
        folds = self.by_split("fold").astype(int) + 4 * np.arange(len(baseline))[:, None]
        totals = np.bincount(folds.ravel(), influence.ravel())
        shared = (totals**2).sum() * len(totals) / (len(totals) - 1) - (influence**2).sum()
        return band(gain, variance + max(shared, 0), baseline.shape[1])[0]

    @property
    def saving(self) -> Interval:
        return self.compare(self.seconds("rival"), self.seconds("cf"))

    @property
    def views(self) -> int:
        return sum(int(outcome["views"]) for outcome in self.outcomes)

    def chosen(self, name: str) -> tuple[int, int]:
        """Of the chosen strips, the one nearest to that store's time; and its most frequent sort.

        Not the most frequent strip: where shoppers ignore a useful one, the tie goes to no strip.
        """
        choices = [choice for o in self.outcomes for choice in o[f"{name} choices"].tolist()]
        gaps = np.abs(self.seconds("strips").mean(axis=(0, 2)) - self.seconds(name).mean())
        strip = min(sorted(strip for strip, _ in choices), key=lambda strip: gaps[strip])
        return strip, Counter(sort for s, sort in choices if s == strip).most_common(1)[0][0]

    def strip_rows(self) -> tuple[StripRow, ...]:
        seconds = self.seconds("strips").swapaxes(0, 1)
        accepted, opened = (sum(o[name] for o in self.outcomes) for name in ("accepted", "opened"))
        return tuple(
            StripRow(
                strip=strip.id,
                kind=strip.kind,
                seconds=seconds[s].mean(),
                over_no_strip=self.compare(seconds[0], seconds[s]),
                over_rival=self.compare(self.seconds("rival"), seconds[s]),
                accepted=np.divide(accepted, opened)[s],
            )
            for s, strip in enumerate(self.scenario.strips)
        )


def simulate(runner: Runner, stage: str, entries: Sequence[Entry]) -> list[TripTimes]:
    """Both halves of every split of every scenario."""
    keys = [
        (number, split, half)
        for number, (scenario, _) in enumerate(entries)
        for split in range(scenario.settings.splits or 1)
        for half in (0, 1)
    ]
    outcomes = runner.run(stage, _trial, entries, keys)
    return [
        TripTimes(scenario, [o for key, o in zip(keys, outcomes, strict=True) if key[0] == number])
        for number, (scenario, _) in enumerate(entries)
    ]


def _trial(entries: Sequence[Entry], key: Key, _: np.random.Generator) -> Outcome:
    scenario, observers = entries[key[0]]
    cohort = Cohort(scenario, *key[1:])
    tuned = tune_stores(cohort)
    logs = [cohort.measure(by_fold) for by_fold in tuned]
    strips = np.array([log.seconds.mean(axis=2) for log in logs])
    outcome: Outcome = {
        "members": cohort.members,
        "fold": cohort.folds + 2 * key[2],
        "strips": strips,
        "accepted": np.array([log.accepted.sum() for log in logs]),
        "opened": np.array([log.views.sum() for log in logs]),
    }
    for name, kind in (("rival", "simple"), ("cf", "cf")):
        best = best_of(kind, cohort, tuned)
        outcome[name] = np.where(cohort.folds == 1, strips[best[0].strip], strips[best[1].strip])
        outcome[f"{name} choices"] = np.array([(one.strip, one.sort) for one in best])
    for observe in observers:
        outcome |= observe(cohort, tuned)
    return outcome | {"views": np.array(cohort.simulator.views)}


def typical_trip(cohort: Cohort, tuned: Tuned) -> Outcome:
    """The trip nearest to the median time in both stores, among those that use the strip if any."""
    stores = {"without": tuned[0], "with": best_of("cf", cohort, tuned)}
    logs = [cohort.measure(by_fold) for by_fold in stores.values()]
    used = logs[1].accepted > 0
    eligible = used if used.any() else ~used
    distance = sum(np.abs(log.seconds - np.median(log.seconds[eligible])) for log in logs)
    goal, shopper, trip = np.unravel_index(
        np.where(eligible, distance, np.inf).argmin(), used.shape
    )
    outcome: Outcome = {}
    for name, by_fold in stores.items():
        chosen = by_fold[1 - cohort.folds[shopper]]
        outcome[f"replay {name}"] = replay(
            chosen.store,
            cohort.simulator.shoppers,
            int(cohort.rows[goal, shopper]),
            cohort.seeds[goal, shopper, trip],
            Behavior.of(chosen.behavior.table()[goal]),
        )
    return outcome | {"replay of": np.array([chosen.strip, goal])}


def replay_of(times: TripTimes) -> Replay:
    scenario, winner = times.scenario, times.chosen("cf")[0]
    outcome = max(times.outcomes, key=lambda outcome: outcome["replay of"][0] == winner)

    def steps(table: Floats) -> tuple[Step, ...]:
        return tuple(
            Step(
                action=("shelf", "strip", "switch")[int(action)],
                shelf=scenario.menu.names[int(shelf)],
                match=bool(match),
                seconds=seconds,
            )
            for action, shelf, match, seconds in table.tolist()
        )

    strip, goal = outcome["replay of"].tolist()
    return Replay(
        strip=scenario.strips[strip].id,
        goal=scenario.settings.goals[goal].name,
        without_strip=steps(outcome["replay without"]),
        with_strip=steps(outcome["replay with"]),
    )
