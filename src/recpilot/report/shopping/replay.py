"""One trip as a timeline, with and without the strip."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from recpilot.report.blocks import Partial
from recpilot.report.shopping.wording import duration, name
from recpilot.studies.shopping.result import Replay, Step

_ACTIONS = {
    "shelf": "Opens the next product on the shelf",
    "strip": "Opens a product from the strip",
    "switch": "Leaves the shelf",
}


class Moment(NamedTuple):
    step: Step
    words: str
    found: int  # matches so far
    clock: str


class ShelfStay(NamedTuple):
    """A stay at one shelf."""

    shelf: str
    seconds: float
    moments: list[Moment]


class Lane(NamedTuple):
    name: str
    summary: str
    width: float  # as a percentage of the longer trip
    visits: list[ShelfStay]


def block(replay: Replay) -> Partial:
    trips = {"With no strip": replay.without_strip, f"With {name(replay.strip)}": replay.with_strip}
    longest = max(map(_seconds, trips.values()))
    lanes = [_lane(title, steps, longest) for title, steps in trips.items()]
    used = any(step.action == "strip" for step in replay.with_strip)
    return Partial("replay.html", {"goal": replay.goal, "lanes": lanes, "used": used})


def _seconds(steps: Sequence[Step]) -> float:
    return sum(step.seconds for step in steps)


def _lane(title: str, steps: Sequence[Step], longest: float) -> Lane:
    found = accumulate(int(step.match) for step in steps)
    clock = accumulate(step.seconds for step in steps)
    moments = [
        Moment(step, _ACTIONS[step.action], count, duration(seconds))
        for step, count, seconds in zip(steps, found, clock, strict=True)
    ]
    visits = []
    for shelf, group in groupby(moments, lambda moment: moment.step.shelf):
        stay = list(group)
        visits.append(ShelfStay(shelf, _seconds([moment.step for moment in stay]), stay))
    opened = sum(step.action != "switch" for step in steps)
    summary = f"{moments[-1].found} matches in {opened} products, {moments[-1].clock}"
    return Lane(title, summary, 100 * _seconds(steps) / longest, visits)
