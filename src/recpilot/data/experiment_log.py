"""What happened in a live test, whichever tool ran it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from recpilot.arrays import Array, Floats, Ints
from recpilot.data.summary import ReadReport

REVENUE, CONVERSION, CLICK_RATE, CLICKS = "revenue", "conversion", "click_rate", "clicks"


class MetricRows(NamedTuple):
    """An amount for each row. A person's amounts are added up."""

    amounts: Array
    per: Array | None = None  # a ratio's denominator, such as impressions
    once: bool = False  # a person counts as 1 if they have any amount


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentLog:
    """Rows of people, who are numbered from 0 with no gaps."""

    arm_names: tuple[str, ...]
    people: Ints
    # Each row's arm, which is the same for all of a person's rows. Where lists were interleaved
    # it is the arm that picked the row's item, and UNKNOWN if both did.
    arms: Ints
    metrics: Mapping[str, MetricRows]
    primary: str | None  # the metric that decides
    before: Floats | None = None  # for each person, a measure from before the test
    times: Floats | None = None
    interleaved: bool = False
    of_events: bool = False  # a row an event, as a running test writes them
    account: ReadReport = field(default_factory=ReadReport)
    stopped: bool = False  # known only of a test that `serve` ran

    @property
    def size(self) -> int:
        """The number of people."""
        return int(self.people.max(initial=-1)) + 1


def funnel_metrics(
    impressions: Array | None, clicks: Array | None, purchases: Array | None, revenue: Array | None
) -> dict[str, MetricRows]:
    """The usual metrics that these amounts allow, the nearest to money first."""
    metrics = {}
    if revenue is not None:
        metrics[REVENUE] = MetricRows(revenue)
    if (bought := revenue if purchases is None else purchases) is not None:
        metrics[CONVERSION] = MetricRows(bought, once=True)
    if clicks is not None:
        metrics[CLICKS if impressions is None else CLICK_RATE] = MetricRows(clicks, impressions)
    return metrics
