"""Table 5. Like the paper, it judges H1 to H3 by the rank gain, at the 0.05 level."""

from collections.abc import Iterable

import numpy as np

from recpilot.papers.im.result import Hypothesis, ImResult, Measure, SlopeTest
from recpilot.stats.nonparametric import FEWEST_PAIRS, SIGNIFICANCE, Concordance, Trend

NAMES = ("H1", "H2", "H3a", "H3b", "H4")
MEASURE: Measure = "rank_gain"


def untestable(reason: str) -> Hypothesis:
    return Hypothesis(result="not_testable", reason=reason)


def _judged(findings: Iterable[tuple[bool, str]]) -> Hypothesis:
    """Supported where every finding is."""
    held, reasons = zip(*findings, strict=True)
    reason = ". ".join(reasons) + "."
    return Hypothesis(result="supported" if all(held) else "not_supported", reason=reason)


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _direction(test: Trend, up: str, down: str, neither: str) -> str:
    clear = test.p < SIGNIFICANCE and test.z < 0
    return f"{up if test.rises else down if clear else neither} ({_p(test.p)})"


def judge(found: ImResult) -> dict[str, Hypothesis]:
    """`found` lacks only its hypotheses."""
    h2 = untestable("One domain cannot test it. The compare command sets two side by side.")
    if found.pair is None:
        h3a = h3b = h4 = untestable("It needs two modes with enough ratings each.")
    else:
        h4 = _h4(found.mixing)
        h3a = h3b = untestable(
            "It is not known which mode is scanning and which is problemistic, or one of them has "
            "too few ratings. Name them with the settings im.scanning and im.problemistic."
        )
        if found.roles_known:
            h3a = _h3a(found)
            h3b = rises_faster([s for s in found.slopes if s.name == found.pair[1]])
    return dict(zip(NAMES, (_h1(found), h2, h3a, h3b, h4), strict=True))


def _h1(found: ImResult) -> Hypothesis:
    tests = {curve.mode: curve.rise[MEASURE] for curve in found.curves if curve.rise}
    if not tests:
        return untestable(f"The test needs {FEWEST_PAIRS} sizes or more.")
    words = "rises", "falls", "shows no clear rise"
    return _judged(
        (test.rises, f"In {mode}, the rank gain {_direction(test, *words)}")
        for mode, test in tests.items()
    )


def rises_faster(slopes: list[SlopeTest]) -> Hypothesis:
    """H2 and H3b."""
    words = "rises faster", "loses ground", "does not clearly rise faster"
    findings = []
    for slope in (slope for slope in slopes if slope.measure == MEASURE):
        if slope.trend is None or slope.own is None:
            return untestable(
                f"The curves of {slope.name} and {slope.against} share fewer than {FEWEST_PAIRS} "
                "sizes. The setting im.sizes gives them the same ones."
            )
        how = _direction(slope.trend, *words)
        # The gap also widens where only the other curve falls.
        rising = slope.own.slope > 0
        if slope.trend.rises and not rising:
            how = "does not rise; it only falls less"
        reason = f"Beside {slope.against}, the rank gain in {slope.name} {how}"
        findings.append((slope.trend.rises and rising, reason))
    return _judged(findings)


def _h3a(found: ImResult) -> Hypothesis:
    test, (first, second, *_) = found.head_start, found.curves
    if test is None or test.count < FEWEST_PAIRS:
        return untestable(f"The test needs {FEWEST_PAIRS} draws of users or more.")
    how = "higher" if test.higher else "lower" if test.p < SIGNIFICANCE else "not clearly higher"
    reason = (
        f"At {first.x[0]:,} users, the rank gain is {how} in {first.mode} than in {second.mode}"
    )
    return _judged([(test.higher, f"{reason} ({_p(test.p)})")])


def _h4(tests: dict[Measure, Concordance]) -> Hypothesis:
    """Table 4 tests both primary measures. Either may show it, so each gets half the level."""
    if not tests:
        return untestable("The modes were not mixed in this run; the modes command mixes them.")
    effects, reasons = [], []
    measures: list[tuple[Measure, str, int]] = [("mad", "MAD", -1), (MEASURE, "the rank gain", 1)]
    for measure, name, better in measures:
        test = tests[measure]
        # W has no direction of its own: the unmixed sample is set against the three mixed ones.
        lead = test.mean_ranks[-1] - np.mean(test.mean_ranks[1:-1])
        effects.append(int(np.sign(better * lead)) if test.p < SIGNIFICANCE / 2 else 0)
        how = {1: "worsens", 0: "has no clear effect on", -1: "improves"}[effects[-1]]
        reasons.append(f"Mixing {how} {name} (W = {test.w:.2f}, {_p(test.p)})")
    return _judged((sum(effects) > 0, reason) for reason in reasons)
