"""One typical trip, with and without the strip."""

import numpy as np

from recpilot.arrays import Floats
from recpilot.running.runner import Outcome
from recpilot.shop.replay import replay
from recpilot.studies.shopping.contest import Contest
from recpilot.studies.shopping.result import Replay, Step
from recpilot.studies.shopping.standings import Standings


def observe(contest: Contest) -> Outcome:
    """The trip nearest to the median time in both stores, among those that use the strip if any."""
    stores = {"without": contest.arms[0], "with": contest.best("cf")}
    logs = [contest.measure(arms) for arms in stores.values()]
    used = logs[1].accepted > 0
    eligible = used if used.any() else ~used
    distance = sum(np.abs(log.seconds - np.median(log.seconds[eligible])) for log in logs)
    goal, shopper, trip = np.unravel_index(
        np.where(eligible, distance, np.inf).argmin(), used.shape
    )
    outcome: Outcome = {}
    for name, arms in stores.items():
        arm = arms[1 - contest.folds[shopper]]
        outcome[f"replay {name}"] = replay(
            arm.store,
            contest.simulator.shoppers,
            int(contest.rows[goal, shopper]),
            contest.seeds[goal, shopper, trip],
            arm.strategies[goal],
        )
    return outcome | {"replay of": np.array([arm.strip, goal])}


def replay_of(standings: Standings) -> Replay:
    world, winner = standings.world, standings.chosen("cf")[0]
    outcome = max(standings.outcomes, key=lambda outcome: outcome["replay of"][0] == winner)

    def steps(table: Floats) -> tuple[Step, ...]:
        return tuple(
            Step(
                action=("shelf", "strip", "switch")[int(action)],
                shelf=world.menu.names[int(shelf)],
                match=bool(match),
                seconds=seconds,
            )
            for action, shelf, match, seconds in table.tolist()
        )

    strip, goal = outcome["replay of"].tolist()
    return Replay(
        strip=world.strips[strip].name,
        goal=world.settings.goals[goal].name,
        without_strip=steps(outcome["replay without"]),
        with_strip=steps(outcome["replay with"]),
    )
