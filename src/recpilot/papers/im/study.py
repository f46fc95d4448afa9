"""Everything that Im's paper does with one domain, up to Table 5. H1 to H3 go by the rank gain."""

from typing import Any

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.papers.im import experiments
from recpilot.papers.im.experiments import in_both_modes, mixtures
from recpilot.papers.im.modes import describe, mode_difference, select, sizes_up_to
from recpilot.papers.im.result import Hypothesis, ImResult, Measure, SlopeTest
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.simulation import Panel, Simulation
from recpilot.stats.nonparametric import FEWEST_PAIRS, SIGNIFICANCE, Concordance, Trend
from recpilot.studies.study import Context

NAMES = ("H1", "H2", "H3a", "H3b", "H4")
MEASURE: Measure = "rank_gain"


def untestable(code: str, **evidence: Any) -> Hypothesis:
    return Hypothesis(result="not_testable", findings=({"code": code, **evidence},))


def _judged(held: bool, findings: list[dict[str, Any]]) -> Hypothesis:
    return Hypothesis(result="supported" if held else "not_supported", findings=tuple(findings))


def _sign(test: Trend) -> int:
    return int(np.sign(test.slope)) if test.p < SIGNIFICANCE and test.z < 0 else 0


def judge(found: ImResult) -> dict[str, Hypothesis]:
    """`found` lacks only its hypotheses."""
    h3a = h3b = h4 = untestable("one_mode")
    if found.pair:
        h3a = h3b = untestable("no_roles")
        h4 = _h4(found.mixing)
        if found.roles_known:
            h3a = _h3a(found)
            h3b = rises_faster([s for s in found.slopes if s.name == found.pair[1]])
    return dict(zip(NAMES, (_h1(found), untestable("one_domain"), h3a, h3b, h4), strict=True))


def _h1(found: ImResult) -> Hypothesis:
    tests = {curve.mode: curve.rise[MEASURE] for curve in found.curves if curve.rise}
    if not tests:
        return untestable("few_sizes", needed=FEWEST_PAIRS)
    findings = [{"code": "rise", "mode": m, "sign": _sign(t), "p": t.p} for m, t in tests.items()]
    return _judged(all(test.rises for test in tests.values()), findings)


def rises_faster(slopes: list[SlopeTest]) -> Hypothesis:
    """H2 and H3b."""
    held, findings = True, []
    for slope in (slope for slope in slopes if slope.measure == MEASURE):
        names = {"name": slope.name, "against": slope.against}
        if slope.trend is None or slope.own is None:
            return untestable("few_shared_sizes", needed=FEWEST_PAIRS, **names)
        # The gap also widens where only the other curve falls.
        code = "falls_less" if slope.trend.rises and slope.own.slope <= 0 else "slope"
        held &= slope.trend.rises and slope.own.slope > 0
        findings.append({"code": code, "sign": _sign(slope.trend), "p": slope.trend.p, **names})
    return _judged(held, findings)


def _h3a(found: ImResult) -> Hypothesis:
    test, (first, second, *_) = found.head_start, found.curves
    if test is None or test.count < FEWEST_PAIRS:
        return untestable("few_draws", needed=FEWEST_PAIRS)
    sign = int(np.sign(test.z)) if test.p < SIGNIFICANCE else 0
    where = {"users": first.x[0], "name": first.mode, "against": second.mode}
    return _judged(test.higher, [{"code": "head_start", "sign": sign, "p": test.p, **where}])


def _h4(tests: dict[Measure, Concordance]) -> Hypothesis:
    """Table 4 tests both primary measures. Either may show it, so each gets half the level."""
    findings: list[dict[str, Any]] = []
    better: dict[Measure, int] = {"mad": -1, MEASURE: 1}
    for measure, direction in better.items():
        test = tests[measure]
        # W has no direction of its own: the unmixed sample is set against the three mixed ones.
        lead = test.mean_ranks[-1] - np.mean(test.mean_ranks[1:-1])
        sign = int(np.sign(direction * lead)) if test.p < SIGNIFICANCE / 2 else 0
        findings.append({"code": f"mixing_{measure}", "sign": sign, "w": test.w, "p": test.p})
    return _judged(sum(finding["sign"] for finding in findings) > 0, findings)


def run(ratings: Ratings, context: Context, settings: ImSettings) -> ImResult:
    """Data that allows no simulation still gets a result, with every hypothesis not testable."""
    result = ImResult(settings=settings, scale=ratings.scale, hypotheses={})
    if ratings.implicit:
        return _untested(result, untestable("clicks"))
    overall, statistics = describe(ratings, settings)
    selection = select(statistics, ratings, settings)
    result = result.model_copy(
        update={
            # The row of a mode with one user would give that user's ratings away.
            "overall": overall if overall.users > 1 else None,
            "statistics": [row for row in statistics if row.users > 1],
            "left_out": selection.left_out,
        }
    )
    if not selection.modes:
        largest = max(statistics, key=lambda row: row.eligible)
        evidence = {
            "mode": largest.mode,
            "found": largest.eligible,
            "needed": settings.fewest_users,
        }
        code = selection.left_out[largest.mode]
        return _untested(
            result, untestable(code, ratings=settings.hidden + settings.kept, **evidence)
        )

    names = [row.mode for row in selection.modes]
    numbers = (
        [ratings.mode_ids.numbers[name] for name in names] if len(ratings.mode_ids) > 1 else [0]
    )
    simulation = Simulation(Panel.of(ratings, numbers), settings, context.runner)
    sizes = {
        row.mode: sizes_up_to(min(row.users, selection.users), settings) for row in selection.modes
    }
    pair, users = names[:2], sizes[names[0]][-1]
    found = experiments.curves(simulation, sizes)
    result = result.model_copy(
        update={
            "curves": found,
            "slopes": experiments.slopes(found),
            "differences": [mode_difference(ratings, name, names[0]) for name in names[1:]],
            "spreads": experiments.spreads(simulation, pair, users) if settings.pilots else [],
            "group_sizes": experiments.group_sizes(simulation, pair, users)
            if settings.pilots
            else [],
        }
    )
    if len(pair) == 2:
        mixed = mixtures(simulation, pair, users)
        result = result.model_copy(
            update={
                "pair": tuple(pair),
                "roles_known": selection.roles_known,
                "head_start": experiments.head_start(*found[:2]),
                "mixtures": mixed,
                "mixing": in_both_modes(*mixed),
            }
        )
    return result.model_copy(update={"hypotheses": judge(result)})


def _untested(result: ImResult, why: Hypothesis) -> ImResult:
    return result.model_copy(update={"hypotheses": dict.fromkeys(NAMES, why)})
