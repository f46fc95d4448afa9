"""What every study is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from recpilot.frozen import Frozen
from recpilot.recommenders.protocol import Recommender
from recpilot.running.runner import Runner

Records: TypeAlias = list[dict[str, Any]]  # text, numbers or None


class StudyResult(Frozen):
    def tables(self) -> dict[str, Records]:
        """The tables to save as CSV, by file name without its ending."""
        return {}


class Skipped(StudyResult):
    """A study that the data does not allow."""

    skipped: str = ""  # why, in the words of `report`
    hint: str | None = None  # the flag or setting that would change it
    code: str = "unsuitable"
    evidence: dict[str, Any] = {}


DEFAULT_TARGET = 0.01
LIST_TARGET = 0.05  # a smaller gain in nDCG is unlikely to repay a second system


@dataclass(frozen=True)
class Context:
    runner: Runner = field(default_factory=Runner)
    target: float = DEFAULT_TARGET  # the smallest useful gain, as a fraction of the baseline
    recommenders: tuple[Recommender, ...] = ()  # the team's own, beside the built-in ones
    baselines: tuple[Recommender, ...] = ()  # what the team has now, which CF must add to
    list_target: float = LIST_TARGET
