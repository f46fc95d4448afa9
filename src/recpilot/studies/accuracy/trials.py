"""One trial: tune on a pool of users, then test. Nothing fitted or tuned sees past the pool."""

from dataclasses import dataclass

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.evaluation.contest import Entrant, Lineup
from recpilot.evaluation.holdout import Holdout, hide_future, validation
from recpilot.running.runner import Key, Outcome
from recpilot.seeds import stream
from recpilot.studies.accuracy.who_gains import by_history, by_popularity
from recpilot.studies.design import LEAST_USERS, Design


@dataclass(frozen=True)
class Plan:
    design: Design
    details: bool = False
    future_share: float = 0.2


def pool_trial(plan: Plan, key: Key, rng: np.random.Generator) -> Outcome:
    """The key is (users in the pool, draw). The pools of one draw are nested."""
    size, draw = key
    design = plan.design
    test = design.holdout(draw % design.draws)
    present = np.flatnonzero(design.ratings.by_user.lengths)
    whole = size >= len(present)
    pool = test.known
    if not whole:
        inside = np.zeros(len(pool.user_ids), bool)
        inside[stream(design.seed, "pool", draw).permutation(present)[:size]] = True
        pool = pool.take(inside[pool.users])
    details = rng if whole and plan.details else None
    return _compare(design.contest.tune(validation(pool, rng)), pool, test, whole, details)


def time_trial(plan: Plan, key: Key, rng: np.random.Generator) -> Outcome:
    """Learn from the past alone, and tune on its own last part."""
    design = plan.design
    test = hide_future(design.ratings, plan.future_share, design.settings.test_users, rng)
    if test is None or test.size < LEAST_USERS:
        return {}
    lineup = design.contest.tune(_last_part(plan, test.known, rng))
    return _compare(lineup, test.known, test, everyone=True)


def _last_part(plan: Plan, past: Ratings, rng: np.random.Generator) -> Holdout:
    tuning = hide_future(past, plan.future_share, plan.design.settings.test_users, rng)
    return validation(past, rng) if tuning is None or tuning.size < LEAST_USERS else tuning


def _compare(
    lineup: Lineup[Entrant],
    pool: Ratings,
    test: Holdout,
    everyone: bool,
    details: np.random.Generator | None = None,
) -> Outcome:
    places = range(len(lineup.entrants)) if everyone else lineup.winners
    entrants = {place: lineup.entrants[place].refit(pool) for place in places}
    measured = {place: entrant.measure(test) for place, entrant in entrants.items()}
    scores = {place: test.hidden.sums(result.parts) for place, result in measured.items()}
    outcome = {
        "winners": np.array(lineup.winners),
        "pair": np.array([scores[place] for place in lineup.winners]),
    }
    if everyone:
        actual = test.hidden.values
        outcome["scores"] = np.array(list(scores.values()))
        outcome["variance"] = test.means((actual - test.means(actual).mean()) ** 2).mean()
        for name in measured[0].figures:
            outcome[f"figure {name}"] = np.array([m.figures[name] for m in measured.values()])
    if details:
        outcome |= by_history([entrants[place] for place in lineup.winners], test, details)
        outcome |= by_popularity([measured[place].parts for place in lineup.winners], test)
    return outcome
