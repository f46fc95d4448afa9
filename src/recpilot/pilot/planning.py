"""Before launch: how many participants, rating how many items, would show typical taste?"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Ints
from recpilot.data.building import build_ratings
from recpilot.data.planting import with_taste
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError, UnsuitableDataError
from recpilot.evaluation.splits import LEAST_HISTORY
from recpilot.frozen import Frozen
from recpilot.pilot.browsing import draw_set
from recpilot.running.runner import Progress, Runner
from recpilot.seeds import stream
from recpilot.service import schema
from recpilot.service.loading import read_pilot
from recpilot.service.settings import PilotSettings
from recpilot.stats.verdicts import helps
from recpilot.studies.accuracy.curve import gain_with_all_users
from recpilot.studies.controls import TYPICAL_TASTE
from recpilot.studies.design import USUAL_HIDDEN, HoldoutDesign, HoldoutSettings
from recpilot.studies.study import DEFAULT_TARGET

SIZES = 50, 100, 200, 400, 800, 1600, 3200
DEPTHS = 20, 40, 60  # items each, to try beyond the study's minimum
WORLDS, ALLOWED_MISSES = 5, 1
KNOWN_SHARE = 0.5  # of the items shown, those that a participant can rate


class Need(Frozen):
    items_each: int
    participants: int | None  # None: more than the largest size
    ratings: int | None  # in all modes


class Estimate(Frozen):
    """It is stored in the database, so a new field needs a default."""

    items: int
    known_share: float
    needs: list[Need]  # the first is for the study's minimum
    loaded: int = 0  # ratings that the study has from elsewhere
    basis: str = ""

    @property
    def answer(self) -> str:
        own = self.needs[0]
        if own.participants == 0:
            return f"The {self.loaded:,} loaded ratings should be enough, with no participants."
        beside = f", beside the {self.loaded:,} loaded ratings" if self.loaded else ""
        each = f"participants who rate {own.items_each} items each{beside}"
        if own.participants:
            return f"This study needs about {own.participants:,} {each}."
        hopeless = f"Typical tastes would not show even with {SIZES[-1]:,} {each}."
        if way := next((need for need in self.needs if need.participants), None):
            remedy = f"With “minimum = {way.items_each}”, about {way.participants:,} would do."
            return f"{hopeless} {remedy}"
        return f"{hopeless} Ask each of them to rate more of the same items."


class StudyDesign(NamedTuple):
    """What a job in another process needs to know of a running study."""

    source: str  # the database
    settings: PilotSettings
    anchors: Sequence[str]
    loaded: int  # ratings from a file or the API

    @property
    def basis(self) -> str:
        """All that an estimate depends on."""
        used = {"minimum", "browse", "set_size", "anchor_share", "scale", "modes"}
        return repr((len(self.anchors), self.loaded, self.settings.model_dump(include=used)))


def estimate_study(design: StudyDesign, progress: Progress = lambda *_: None) -> Estimate:
    loaded = None
    if design.loaded:
        ratings = read_pilot(design.source, schema.ratings.c.origin != "site")
        loaded = pattern_of(ratings, design.anchors)
    found = estimate(len(design.anchors), design.settings, progress=progress, loaded=loaded)
    return found.model_copy(update={"loaded": design.loaded, "basis": design.basis})


def pattern_of(ratings: Ratings, anchors: Sequence[str]) -> Ints:
    """Rows of (user, item), with the items numbered in anchor order, and any others after them."""
    order = {item: place for place, item in enumerate(dict.fromkeys([*anchors, *ratings.item_ids]))}
    places, rated = np.array([order[item] for item in ratings.item_ids]), ratings.by_user
    return np.column_stack(
        [np.repeat(np.arange(rated.height), rated.lengths), places[rated.columns]]
    )


def estimate(
    items: int,
    settings: PilotSettings,
    known_share: float = KNOWN_SHARE,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = lambda *_: None,
    loaded: Ints | None = None,
) -> Estimate:
    """The smallest pilots in which the accuracy study finds planted taste, in 4 of 5 worlds."""
    least, most = USUAL_HIDDEN + LEAST_HISTORY, int(items * known_share)
    if most < least:
        raise InputError(
            f"A test needs {least} rated items a person, and someone who knows "
            f"{known_share:.0%} of {items} items can rate {most}. Add items."
        )
    first = max(settings.minimum, least)
    deeper = [depth for depth in DEPTHS if depth > first][:2]
    depths = sorted({min(depth, most) for depth in (first, *deeper)}, reverse=True)

    @cache
    def enough(people: int, depth: int) -> bool:
        stage, misses = f"{people:,} participants who rate {depth} items", 0
        stage = stage if people else "The loaded ratings alone"
        for world in range(WORLDS):
            progress(stage, world, WORLDS)
            rng = stream(seed, "pilot", people, depth, world)
            ratings = simulated_pilot(items, people, depth, settings, known_share, rng, loaded)
            misses += not _detects(with_taste(ratings, TYPICAL_TASTE["ratings"], rng), seed, jobs)
            if misses > ALLOWED_MISSES:
                break
        progress(stage, WORLDS, WORLDS)
        return misses <= ALLOWED_MISSES

    needs, sizes = [], [*SIZES] if loaded is None else [0, *SIZES]
    for depth in depths:
        # Fewer ratings each never need fewer people, so the search goes on where it stopped.
        while sizes and not enough(sizes[0], depth if sizes[0] else 0):
            del sizes[0]
        people = sizes[0] if sizes else None
        total = people and people * depth * len(settings.modes)
        needs.append(Need(items_each=depth, participants=people, ratings=total))
    return Estimate(items=items, known_share=known_share, needs=needs[::-1])


def simulated_pilot(
    items: int,
    people: int,
    depth: int,
    settings: PilotSettings,
    known_share: float,
    rng: np.random.Generator,
    loaded: Ints | None = None,
) -> Ratings:
    """People work through the site's own sets, beside `loaded`. No rating shows taste yet."""
    if settings.browse == "search":  # what people will search for is not known
        settings = settings.model_copy(update={"anchor_share": 0})
    anchors = [str(number) for number in range(items)]
    pairs = []
    for person in range(people):
        done: set[str] = set()
        rated: list[str] = []
        while len(rated) < depth and (shown := draw_set(anchors, done, settings, rng)):
            done.update(shown)
            rated += [item for item in shown if rng.random() < known_share]
        pairs += [(person, int(item)) for item in rated[:depth]]
    pattern = np.array(pairs, np.int64).reshape(-1, 2)
    if loaded is not None:
        pattern = np.concatenate([pattern, loaded + np.array([people, 0])])
        people, items = int(pattern[:, 0].max()) + 1, max(items, int(pattern[:, 1].max()) + 1)
    users, chosen = pattern.T
    # In fifths of the scale, as in the generated worlds: generosity, quality and noise.
    opinions = rng.normal(0, 0.45, people)[users] + rng.normal(0, 0.5, items)[chosen]
    places = 0.6 + (opinions + rng.standard_normal(len(users))) / 5
    points = np.array(list(settings.scale.points.values()))
    values = points[np.rint(np.clip(places, 0, 1) * (len(points) - 1)).astype(int)]
    return build_ratings(users, chosen, values, scale=(settings.scale.low, settings.scale.high))


def _detects(ratings: Ratings, seed: int, jobs: int) -> bool:
    try:
        design = HoldoutDesign.of(ratings, HoldoutSettings(), seed)
    except UnsuitableDataError:  # too few were loaded
        return False
    return helps(gain_with_all_users(design, Runner(seed, jobs), "Estimate"), DEFAULT_TARGET)
