"""What all the studies of one run have in common."""

from dataclasses import dataclass, field

from recpilot.recommenders.protocol import Recommender
from recpilot.running.runner import Runner

DEFAULT_TARGET = 0.01


@dataclass(frozen=True)
class Context:
    runner: Runner = field(default_factory=Runner)
    target: float = DEFAULT_TARGET  # the smallest useful gain, as a fraction of the baseline
    recommenders: tuple[Recommender, ...] = ()  # the team's own, beside the built-in ones
