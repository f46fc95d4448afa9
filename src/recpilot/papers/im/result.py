"""What Im's protocol found. A gain is the item average's error minus CF's, not a fraction of it."""

from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats
from recpilot.frozen import Frozen
from recpilot.papers.im.settings import ImSettings
from recpilot.stats.intervals import Interval, mean_interval
from recpilot.stats.nonparametric import Concordance, Line, RankTest, Trend, trend, trend_of_gap
from recpilot.studies.study import Records, StudyResult

Measure: TypeAlias = Literal["mad", "rank_gain", "mad_gain"]
MEASURES: tuple[Measure, ...] = ("mad", "rank_gain", "mad_gain")
Support: TypeAlias = Literal["supported", "not_supported", "not_testable"]
ALL_RATINGS = "all ratings"


class Statistics(Frozen):
    """A row of Table 1."""

    mode: str
    users: int
    eligible: int  # users with enough ratings to be tested
    items: int
    ratings: int
    mean: float
    sd: float
    user_mean: float  # the mean of the users' own means
    user_sd: float  # and their standard deviation


class ModeDifference(Frozen):
    """Table 1's tests of one mode against another, with the user as the unit."""

    mode: str
    against: str
    paired: bool
    mean: RankTest
    spread: RankTest  # of a user's mean distance from the mode's mean


class Accuracy(Frozen):
    """The accuracy under one condition. The intervals cover only the variance between draws."""

    mad: Interval
    rank_gain: Interval
    mad_gain: Interval
    fallback: float  # the share of predictions for which the item average stood in
    draws: dict[Measure, list[float]]  # one value a draw of users

    @classmethod
    def of_draws(
        cls, mad: Floats, mad_gain: Floats, rank_gain: Floats, fallback: Floats
    ) -> "Accuracy":
        draws: dict[Measure, Floats] = {"mad": mad, "rank_gain": rank_gain, "mad_gain": mad_gain}
        return cls(
            mad=mean_interval(mad),
            rank_gain=mean_interval(rank_gain),
            mad_gain=mean_interval(mad_gain),
            fallback=float(fallback.mean()),
            draws={measure: values.tolist() for measure, values in draws.items()},
        )


class Sweep(Frozen):
    """One mode's accuracy as one thing varies."""

    mode: str
    x: list[int]
    points: list[Accuracy]

    def intervals(self, measure: Measure) -> list[Interval]:
        return [getattr(point, measure) for point in self.points]

    def line(self, measure: Measure) -> Line:
        estimates = [interval.estimate for interval in self.intervals(measure)]
        return np.array(self.x, float), np.array(estimates)

    def records(self, x_name: str) -> Records:
        return [
            {"mode": self.mode, x_name: x}
            | {
                measure + ending: getattr(getattr(point, measure), part)
                for measure in MEASURES
                for ending, part in (("", "estimate"), ("_low", "low"), ("_high", "high"))
            }
            | {"fallback": point.fallback}
            for x, point in zip(self.x, self.points, strict=True)
        ]


class UserCurve(Sweep):
    """Figure 5 and Table 2. x is the number of users. Too few points leave `rise` empty."""

    rise: dict[Measure, Trend]
    normality: dict[Measure, float] = Field(default_factory=dict)  # Shapiro–Wilk's p of the points

    def few(self) -> int:
        """The place of H3a's "small number of users": a tenth of the largest, or the smallest."""
        return max(sum(10 * size <= self.x[-1] for size in self.x) - 1, 0)


class GroupSizes(Sweep):
    """The second pilot. x is the size of the reference group."""

    users: int
    best: dict[Measure, int]


class Mixture(Sweep):
    """Figure 6 and Table 4. x is the tenths of the sample in the first mode of the pair."""

    users: int
    concordance: dict[Measure, Concordance]


class Spread(Frozen):
    """Figure 4: the standard deviation among the first n iterations, for each n."""

    mode: str
    of: Literal["items", "users"]
    iterations: list[int]
    sd: dict[Measure, list[float]]


class SlopeTest(Frozen):
    """The rise of one curve minus another. `trend` is None where they share too few sizes."""

    name: str
    against: str
    measure: Measure
    trend: Trend | None
    own: Trend | None  # of the named curve alone

    @classmethod
    def of(cls, name: str, against: str, measure: Measure, *lines: Line) -> "SlopeTest":
        gap, own = trend_of_gap(*lines), trend(*lines[0])
        return cls(name=name, against=against, measure=measure, trend=gap, own=own)


class Hypothesis(Frozen):
    """A row of Table 5."""

    result: Support
    findings: tuple[dict[str, Any], ...] = ()  # each a code and its evidence
    reason: str = ""  # `report` words it from the findings

    def record(self) -> dict[str, Any]:
        return self.model_dump(exclude={"findings"})


class ImResult(StudyResult):
    settings: ImSettings
    scale: tuple[float, float]
    hypotheses: dict[str, Hypothesis]  # H1, H2, H3a, H3b, H4
    overall: Statistics | None = None  # None for clicks
    statistics: list[Statistics] = Field(default_factory=list)
    differences: list[ModeDifference] = Field(default_factory=list)
    # The two modes that are set against each other: scanning, then problemistic, if `roles_known`.
    pair: tuple[str, str] | None = None
    roles_known: bool = False
    left_out: dict[str, str] = Field(default_factory=dict)  # modes without a curve, and a code
    spreads: list[Spread] = Field(default_factory=list)
    group_sizes: list[GroupSizes] = Field(default_factory=list)
    curves: list[UserCurve] = Field(default_factory=list)  # those of the pair come first
    slopes: list[SlopeTest] = Field(default_factory=list)
    head_start: RankTest | None = None  # the pair's rank gains with few users
    mixtures: list[Mixture] = Field(default_factory=list)
    # Both mixtures as one, by the rising share of the test users' own mode.
    mixing: dict[Measure, Concordance] = Field(default_factory=dict)

    def concordances(self) -> list[tuple[str, dict[Measure, Concordance]]]:
        """The rows of Table 4."""
        rows = [(mixture.mode, mixture.concordance) for mixture in self.mixtures]
        return [*rows, ("both modes", self.mixing)] if rows else []

    def tables(self) -> dict[str, Records]:
        tables: dict[str, Records] = {
            "table_1": [row.model_dump() for row in self.statistics],
            "table_1_tests": [
                {"mode": row.mode, "against": row.against, "of": of} | test.model_dump()
                for row in self.differences
                for of, test in (("mean", row.mean), ("spread", row.spread))
            ],
            "figure_4": [
                {"mode": spread.mode, "of": spread.of, "iterations": count}
                | {f"{measure}_sd": sds[place] for measure, sds in spread.sd.items()}
                for spread in self.spreads
                for place, count in enumerate(spread.iterations)
            ],
            "group_sizes": [row for s in self.group_sizes for row in s.records("group_size")],
            "figure_5": [row for curve in self.curves for row in curve.records("users")],
            "table_2": [
                {"mode": curve.mode, "measure": measure}
                | test.model_dump()
                | {"normality_p": curve.normality.get(measure)}
                for curve in self.curves
                for measure, test in curve.rise.items()
            ],
            "slopes": slope_records(self.slopes),
            "figure_6": [row for m in self.mixtures for row in m.records("tenths_in_first_mode")],
            "table_4": [
                {"mode": mode, "measure": measure, "w": test.w, "p": test.p}
                for mode, tests in self.concordances()
                for measure, test in tests.items()
            ],
            "table_5": [
                {"hypothesis": name} | row.record() for name, row in self.hypotheses.items()
            ],
        }
        return {f"im_{name}": rows for name, rows in tables.items() if rows}


def slope_records(tests: list[SlopeTest]) -> Records:
    return [
        {"name": test.name, "against": test.against, "measure": test.measure}
        | test.trend.model_dump()
        for test in tests
        if test.trend
    ]
