"""Accuracy against the number of users (Figure 5), and the tests of its rise (Table 2)."""

import numpy as np

from recpilot.papers.im.draws import Condition
from recpilot.papers.im.result import MEASURES, Curve, SlopeTest, Sweep
from recpilot.papers.im.simulation import Simulation
from recpilot.stats.nonparametric import Difference, signed_rank, trend


def curves(simulation: Simulation, sizes: dict[str, list[int]]) -> list[Curve]:
    """`sizes` has the modes of the panel, in its order."""
    conditions = sorted(
        (Condition(users, mode) for mode, x in enumerate(sizes.values()) for users in x),
        reverse=True,
    )
    errors = dict(zip(conditions, simulation.run("Im: users", conditions), strict=True))
    found = []
    for mode, (name, x) in enumerate(sizes.items()):
        points = [errors[Condition(users, mode)].accuracy() for users in x]
        sweep = Sweep(mode=name, x=x, points=points)
        rise = {measure: test for measure in MEASURES if (test := trend(*sweep.line(measure)))}
        found.append(Curve(mode=name, x=x, points=points, rise=rise))
    return found


def slopes(found: list[Curve]) -> list[SlopeTest]:
    """Each further mode against the first."""
    return [
        SlopeTest.of(
            curve.mode, found[0].mode, measure, curve.line(measure), found[0].line(measure)
        )
        for curve in found[1:]
        for measure in MEASURES
    ]


def head_start(first: Curve, second: Curve) -> Difference:
    """The first's rank gain against the second's at the smallest size, paired by draw of users."""
    return signed_rank(*(np.array(curve.points[0].draws["rank_gain"]) for curve in (first, second)))
