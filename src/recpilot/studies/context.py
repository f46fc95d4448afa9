"""What all the studies of one run have in common."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from recpilot.recommenders.protocol import Recommender
from recpilot.studies.runner import Runner

ProtocolName: TypeAlias = Literal["default", "paper"]
DEFAULT_TARGET = 0.01


@dataclass(frozen=True)
class Context:
    runner: Runner = field(default_factory=Runner)
    protocol: ProtocolName = "default"
    target: float = DEFAULT_TARGET  # the smallest useful gain, as a fraction of the baseline
    recommenders: tuple[Recommender, ...] = ()  # the team's own, beside the built-in ones
