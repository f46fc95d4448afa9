"""What the modes study measures."""

from recpilot.frozen import Frozen
from recpilot.stats.intervals import Interval
from recpilot.studies.controls import Control, Needs
from recpilot.studies.study import Records, StudyResult


class ModesArm(Frozen):
    """One way to keep the modes apart, as a gain over pooling them."""

    gain: Interval
    shuffled_gain: Interval  # with labels that mean nothing: the effect of size alone
    mode_effect: Interval  # what the true labels gain over the shuffled ones


class Inference(Frozen):
    """How often the mode of held-out users' last few ratings is inferred correctly."""

    last_ratings: int
    users: int
    accuracy: Interval
    commonest: Interval  # of always guessing the commonest mode
    advantage: Interval


class ModesFigures(StudyResult):
    target: float
    measure: str
    separate: ModesArm
    blend: ModesArm
    learned_pooling: float  # the blend's weight on the model of all modes
    fallback_share: float  # of ratings in modes too small for a model of their own
    tested_users: int
    control: Control | None = None
    needs: Needs | None = None
    inference: Inference | None = None
    user_scores: list[tuple[float, float, float]]  # pool, separate, blend; sorted

    def tables(self) -> dict[str, Records]:
        arms = {"separate": self.separate, "blend": self.blend}
        columns = "pool", *arms
        return {
            "modes_gains": [
                {"arm": name, "figure": figure, **interval.model_dump()}
                for name, arm in arms.items()
                for figure, interval in arm
            ],
            "modes_users": [dict(zip(columns, row, strict=True)) for row in self.user_scores],
        }
