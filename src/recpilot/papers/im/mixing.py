"""Accuracy when the users of two modes are mixed (Figure 6 and Table 4)."""

import numpy as np

from recpilot.arrays import Floats
from recpilot.papers.im.draws import WHOLE, Condition
from recpilot.papers.im.result import MEASURES, Accuracy, Measure, Mixture
from recpilot.papers.im.simulation import Simulation
from recpilot.stats.nonparametric import Concordance, concordance

RATIOS = (0, 2, 5, 8, 10)  # tenths of the users in the first mode


def mixtures(simulation: Simulation, pair: list[str], users: int) -> list[Mixture]:
    """A draw of users has the same test users and hidden items at every ratio, so it is a block."""
    conditions = [Condition(users, 0, 1, ratio) for ratio in RATIOS]
    conditions += [Condition(users, 1, 0, WHOLE - ratio) for ratio in RATIOS]
    outcomes = iter(simulation.run("Im: mixed modes", conditions))
    found = []
    for mode in pair:
        points = [next(outcomes).accuracy() for _ in RATIOS]
        tests = {m: concordance(_table(points, m)) for m in MEASURES}
        found.append(
            Mixture(mode=mode, x=list(RATIOS), points=points, users=users, concordance=tests)
        )
    return found


def in_both_modes(first: Mixture, second: Mixture) -> dict[Measure, Concordance]:
    """One W for H4. Its treatments are the rising shares of the test users' own mode.

    Both modes test the same people, so a draw's two scores are added, and make one block.
    """
    return {
        m: concordance(_table(first.points, m) + _table(second.points[::-1], m)) for m in MEASURES
    }


def _table(points: list[Accuracy], measure: Measure) -> Floats:
    return np.array([point.draws[measure] for point in points]).T
