"""What all the studies of one run have in common."""

from dataclasses import dataclass, field

from recpilot.recommenders.protocol import Recommender
from recpilot.running.runner import Runner
from recpilot.studies.settings import DEFAULT_TARGET, ProtocolName


@dataclass(frozen=True)
class Context:
    runner: Runner = field(default_factory=Runner)
    protocol: ProtocolName = "default"
    target: float = DEFAULT_TARGET  # the smallest useful gain, as a fraction of the baseline
    recommenders: tuple[Recommender, ...] = ()  # the team's own, beside the built-in ones
