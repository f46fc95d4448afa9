"""One typical trip, with and without the strip."""

import numpy as np

from recpilot.arrays import Floats
from recpilot.running.runner import Outcome
from recpilot.shop.simulation import Behavior, replay
from recpilot.studies.shopping.cohort import Cohort, Tuned, best_of
from recpilot.studies.shopping.result import Replay, Step
from recpilot.studies.shopping.trip_times import TripTimes


def observe(cohort: Cohort, tuned: Tuned) -> Outcome:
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
