"""From a live test's log to its figures."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from recpilot.arrays import Array, Bools, Floats, Ints
from recpilot.data.experiment_log import ExperimentLog, MetricRows
from recpilot.errors import InputError
from recpilot.experiments.assignment import sample_ratio_p
from recpilot.experiments.estimates import ArmContrast, Outcomes, contrast, paired_contrast, tail
from recpilot.frozen import Frozen
from recpilot.stats.intervals import CONFIDENCE, Interval

Horizon: TypeAlias = Literal["fixed", "open"]
_CONTROLS = ("control", "ctrl", "baseline", "holdout", "original", "without_cf", "old", "off")
_LOOKS = 12  # points on the chart of a test's course
_DAY = 86_400


class AnalysisSettings(Frozen):
    control: str | None = None
    horizon: Horizon | None = None  # by default open for a log of events, and otherwise fixed
    split: Mapping[str, Annotated[float, Field(gt=0)]] = {}  # by default even
    target: float = Field(0.01, gt=0, lt=1)  # a lift that is surely smaller is no gain


class EffectFigures(Frozen):
    """One metric in one arm. What too few people leave undefined is None."""

    metric: str
    arm: str
    active: int  # the people of this arm and the control whose amount is not zero
    control_mean: float | None = None
    arm_mean: float | None = None
    lift: Interval | None = None
    difference: Interval | None = None
    pooled_difference: Interval | None = None
    fixed_lift: Interval | None = None  # equals `lift` where the horizon is fixed
    p_value: float | None = None


class Look(Frozen):
    """The deciding metric's lift by arm, as it stood. The intervals hold at all looks at once."""

    day: float
    people: int
    lifts: dict[str, Interval]


class ExperimentFigures(Frozen):
    design: Literal["ab", "interleave"]
    horizon: Horizon
    stopped: bool
    control: str
    control_guessed: bool
    arms: dict[str, int]  # people in each
    users: int
    days: float | None
    primary: str | None
    target: float
    sample_ratio_p: float | None  # None for interleaving, which does not split people
    before_p: float | None  # that the arms were alike before the test; None with no covariate
    effects: list[EffectFigures]
    looks: list[Look]


def measure(
    log: ExperimentLog, settings: AnalysisSettings, looks: bool = True
) -> ExperimentFigures:
    """Every arm against the control. A metric's intervals hold for all arms at once."""
    names = log.arm_names
    control = _control(names, settings.control)
    horizon = settings.horizon or ("open" if log.of_events else "fixed")
    arms = _Arms(log, control)
    effects = [
        _effect(name, names[arm], active, found, arms.tail(people, horizon), arms.tail(0, "fixed"))
        for name, metric in log.metrics.items()
        for arm, people, active, found in arms.compare(metric, arms.totals(metric, slice(None)))
    ]
    counts = np.full(2, log.size) if log.interleaved else np.bincount(arms.of, None, len(names))
    shares = _shares(names, settings.split)
    timed = log.times is not None and bool(np.isfinite(log.times).any())
    days = (log.times - np.nanmin(log.times)) / _DAY if log.times is not None and timed else None
    return ExperimentFigures(
        design="interleave" if log.interleaved else "ab",
        horizon=horizon,
        stopped=log.stopped,
        control=names[control],
        control_guessed=settings.control is None and names[control].lower() not in _CONTROLS,
        arms=dict(zip(names, counts.tolist(), strict=True)),
        users=log.size,
        days=None if days is None else float(np.nanmax(days)),
        primary=log.primary,
        target=settings.target,
        sample_ratio_p=None if log.interleaved or not log.size else sample_ratio_p(counts, shares),
        before_p=arms.before_p(),
        effects=effects,
        looks=list(arms.course(days)) if looks and days is not None else [],
    )


class _Arms:
    """A log's people, arm by arm."""

    def __init__(self, log: ExperimentLog, control: int) -> None:
        self.log, self.control, self.size = log, control, log.size
        self.others = [arm for arm in range(len(log.arm_names)) if arm != control]
        self.of = np.zeros(self.size, np.int32)
        self.of[log.people] = log.arms

    def tail(self, people: int, horizon: Horizon) -> float:
        alpha = (1 - CONFIDENCE) / len(self.others)  # Bonferroni
        return tail(alpha, max(people, 1) if horizon == "open" else None)

    def totals(self, metric: MetricRows, rows: slice | Ints) -> Floats:
        """By person: the amounts and any denominator, or what each team's items got."""
        log, amounts = self.log, metric.amounts[rows]
        parts: list[Array] = [amounts] if metric.per is None else [amounts, metric.per[rows]]
        if log.interleaved:
            parts = [amounts * (log.arms[rows] == team) for team in (self.control, *self.others)]
        return np.array([np.bincount(log.people[rows], part, self.size) for part in parts], float)

    def compare(
        self, metric: MetricRows, totals: Floats, present: Bools | None = None
    ) -> Iterator[tuple[int, int, int, ArmContrast | None]]:
        """For each other arm: its number, the people compared, the active ones, and the result."""
        present = np.ones(self.size, bool) if present is None else present
        totals = (totals > 0).astype(float) if metric.once else totals
        if self.log.interleaved:
            ours, theirs = totals[:, present]
            active = np.count_nonzero(np.logical_or(ours, theirs))
            yield self.others[0], len(ours), int(active), paired_contrast(ours, theirs)
            return
        outcomes = Outcomes(totals[0], None if metric.per is None else totals[1], self.log.before)
        for arm in self.others:
            both = np.flatnonzero(present & ((self.of == arm) | (self.of == self.control)))
            pair = outcomes.take(both)
            active = np.count_nonzero(pair.values)
            yield arm, len(both), int(active), contrast(pair, self.of[both] == arm)

    def before_p(self) -> float | None:
        if self.log.before is None or self.log.interleaved:
            return None
        chances = []
        for arm in self.others:
            both = (self.of == arm) | (self.of == self.control)
            # Capped, because a few big spenders would hide or fake a difference.
            before = self.log.before[both]
            capped = np.minimum(before, np.quantile(before, 0.99)) if len(before) else before
            if found := contrast(Outcomes(capped), self.of[both] == arm):
                chances.append(found.p_value * len(self.others))
        return min([1.0, *chances])

    def course(self, days: Floats) -> Iterator[Look]:
        log, last = self.log, float(np.nanmax(days))
        if log.primary is None or not last:
            return
        metric, present = log.metrics[log.primary], np.zeros(self.size, bool)
        totals = self.totals(metric, slice(0))
        steps = np.nan_to_num(np.ceil(days / last * _LOOKS), nan=_LOOKS).clip(1).astype(np.int8)
        for step in range(1, _LOOKS + 1):
            rows = np.flatnonzero(steps == step)
            totals += self.totals(metric, rows)
            present[log.people[rows]] = True
            lifts = {
                log.arm_names[arm]: lift
                for arm, people, _, found in self.compare(metric, totals, present)
                if found and (lift := found.lift(self.tail(people, "open")))
            }
            yield Look(day=last * step / _LOOKS, people=int(present.sum()), lifts=lifts)


def _effect(
    metric: str, arm: str, active: int, found: ArmContrast | None, level: float, fixed_level: float
) -> EffectFigures:
    if found is None:
        return EffectFigures(metric=metric, arm=arm, active=active)
    return EffectFigures(
        metric=metric,
        arm=arm,
        active=active,
        control_mean=found.control,
        arm_mean=found.arm,
        lift=found.lift(level),
        difference=found.difference(level),
        pooled_difference=found.pooled_difference(level),
        fixed_lift=found.lift(fixed_level),
        p_value=found.p_value,
    )


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(repr(name[:60]) for name in names)


def _control(names: tuple[str, ...], given: str | None) -> int:
    lowered = [name.lower() for name in names]
    if given is None:
        return next((lowered.index(name) for name in _CONTROLS if name in lowered), 0)
    if given in names:
        return names.index(given)
    if lowered.count(given.lower()) == 1:
        return lowered.index(given.lower())
    raise InputError(f"--control: no arm is called {given!r}. The arms are {_listed(names)}.")


def _shares(names: tuple[str, ...], split: Mapping[str, float]) -> Floats:
    if empty := tuple(name for name in split if name not in names):
        raise InputError(f"Nobody is in the arm {_listed(empty)}. The log has {_listed(names)}.")
    if split and (unshared := tuple(name for name in names if name not in split)):
        raise InputError(f"--split gives no share for {_listed(unshared)}.")
    return np.array([split.get(name, 1.0) for name in names])
