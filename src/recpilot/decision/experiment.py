"""What a live test shows."""

from typing import Literal, NamedTuple

from recpilot.decision.checks import Check, Judged, judge
from recpilot.experiments.analysis import EffectFigures, ExperimentFigures
from recpilot.stats.verdicts import Verdict

_MISMATCH = 0.001  # strict, because a running test is checked again and again
_FEWEST_ACTIVE = 20


class Effect(Judged, EffectFigures):
    verdict: Verdict

    @property
    def harms(self) -> bool:
        spreads = self.difference, self.pooled_difference, self.lift or self.difference
        return self.verdict == "no_gain" and all(s and s.high < 0 for s in spreads)


class Experiment(ExperimentFigures):
    """The `experiment` key of results.json."""

    effects: list[Effect]  # type: ignore[assignment]
    decision: Literal["switch", "keep_control", "undecided", "invalid", "no_metric"]
    winner: str | None  # the arm to serve, once there is one

    @property
    def deciding(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.metric == self.primary]


class _Case(NamedTuple):
    test: ExperimentFigures
    effect: EffectFigures


def _sample_ratio(case: _Case, claimed: str) -> Check | None:
    p = case.test.sample_ratio_p
    return None if p is None else Check.of("sample_ratio", p >= _MISMATCH, p=p)


def _alike_before(case: _Case, claimed: str) -> Check | None:
    p = case.test.before_p
    return None if p is None else Check.of("alike_before", p >= _MISMATCH, p=p)


def _enough_people(case: _Case, claimed: str) -> Check:
    active = case.effect.active
    enough = case.effect.difference and active >= _FEWEST_ACTIVE
    return Check.of("enough_people", enough, active=active, needed=_FEWEST_ACTIVE)


def _pooled_spread(case: _Case, claimed: str) -> Check | None:
    """With a heavy tail, each arm's own spread can be far too small."""
    pooled, base = case.effect.pooled_difference, case.effect.control_mean
    if claimed == "cannot_tell" or pooled is None or base is None:
        return None
    holds = pooled.low > 0 if claimed == "helps" else pooled.high < case.test.target * abs(base)
    return Check.of("pooled_spread", holds, difference=pooled)


CHECKS = _sample_ratio, _alike_before, _enough_people, _pooled_spread


def _claim(effect: EffectFigures, target: float) -> Verdict:
    """Unlike a gain offline, any sure lift counts: it is in the shop's own terms."""
    interval = effect.lift or effect.difference
    if interval is None:
        return "cannot_tell"
    if interval.low > 0:
        return "helps"
    return "no_gain" if interval.high < (target if effect.lift else 0) else "cannot_tell"


def _judged(test: ExperimentFigures, effect: EffectFigures) -> Effect:
    rules = [lambda e, claimed, rule=rule: rule(_Case(test, e), claimed) for rule in CHECKS]
    return judge(Effect, effect, _claim(effect, test.target), rules)


def decide(figures: ExperimentFigures) -> Experiment:
    """One metric decides, so that trying several cannot raise the chance of a false win."""
    effects = [_judged(figures, effect) for effect in figures.effects]
    deciding = [effect for effect in effects if effect.metric == figures.primary]
    better = [effect for effect in deciding if effect.verdict == "helps"]
    failed = {effect.failed.code for effect in effects if effect.failed}
    decision, winner = "undecided", None
    if failed & {"sample_ratio", "alike_before"}:
        decision = "invalid"
    elif not deciding:
        decision = "no_metric"
    elif better:
        decision, winner = "switch", max(better, key=lambda e: e.arm_mean or 0).arm
    elif all(effect.verdict == "no_gain" for effect in deciding):
        decision, winner = "keep_control", figures.control
    return Experiment(**dict(figures, effects=effects, decision=decision, winner=winner))
