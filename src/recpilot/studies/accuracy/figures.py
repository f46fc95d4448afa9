"""What the accuracy study measures."""

from recpilot.frozen import Frozen
from recpilot.stats.intervals import Interval
from recpilot.studies.controls import Control, Needs
from recpilot.studies.study import Records, StudyResult


class CriticalMass(Frozen):
    """Users from which the gain stays at the target. `high` is None if it lies past the data."""

    estimate: int
    low: int
    high: int | None
    at_most: bool = False  # the smallest size tested already reached the target


class Point(Frozen):
    """The gain at a number of users, of ratings in a history, or in a named group of items."""

    at: int | str
    gain: Interval


class ModelScore(Frozen):
    name: str
    baseline: bool
    score: float
    gain: Interval | None  # of a candidate, over the best baseline
    figures: dict[str, float]


class Comparison(Frozen):
    """The best CF against the best baseline, both chosen on validation data."""

    measure: str
    baseline: str
    model: str
    gain: Interval
    tested_users: int
    models: list[ModelScore]


class Forecast(Frozen):
    """`back_test` comes from the first quarter of the users. If it misses, `points` is empty."""

    back_test: list[Point]
    back_test_passed: bool
    points: list[Point]
    reaches_target_at: int | None


class Heterogeneity(Frozen):
    """Shares of the variance of hidden ratings. They add up to 1."""

    shared: float  # the items' quality, on which everybody agrees
    generosity: float  # how each user uses the scale
    taste: float  # personal and predictable
    noise: float  # what no model predicted


class AccuracyFigures(Comparison, StudyResult):
    target: float
    critical_mass: CriticalMass | None
    gain_over_bias: Interval | None = None
    gains_over_baselines: dict[str, Interval] = {}  # of the best CF over each one
    eligible_users: int
    twins: int  # users left out because their history repeats another's
    hidden: int
    draws: int
    curve: list[Point]
    growth: Interval | None = None  # the rise in the gain over the last doubling of users
    control: Control | None = None
    needs: Needs | None = None
    forecast: Forecast | None = None
    heterogeneity: Heterogeneity | None = None
    by_history: list[Point] = []
    by_popularity: list[Point] = []
    time_split: Comparison | None = None
    lists: Comparison | None = None  # for ratings: top-n lists of what people liked
    modes_apart: bool | None = None  # by the modes study, where this one finds no sure gain
    user_scores: list[tuple[float, float]]  # baseline and CF; sorted, so that they name nobody

    def tables(self) -> dict[str, Records]:
        def points(label: str, values: list[Point]) -> Records:
            return [{label: point.at, **point.gain.model_dump()} for point in values]

        tests = {"random holdout": self, "time split": self.time_split, "lists": self.lists}
        figures = sorted({f for t in tests.values() if t for m in t.models for f in m.figures})
        return {
            "accuracy_curve": points("users", self.curve),
            "accuracy_forecast": points("users", self.forecast.points if self.forecast else []),
            "accuracy_by_history": points("history", self.by_history),
            "accuracy_by_popularity": points("items", self.by_popularity),
            "accuracy_models": [
                {"test": name, "model": m.name, "measure": test.measure, "score": m.score}
                | {end: m.gain and getattr(m.gain, end) for end in Interval.model_fields}
                | {figure: m.figures.get(figure) for figure in figures}
                for name, test in tests.items()
                if test
                for m in test.models
            ],
            "accuracy_users": [{"baseline": b, "cf": cf} for b, cf in self.user_scores],
        }
