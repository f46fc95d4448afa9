"""Before launch: how many participants, rating how many items, would show typical taste?"""

from typing import NamedTuple

import numpy as np

from recpilot.data.building import build_ratings
from recpilot.data.planting import with_taste
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.evaluation.splits import LEAST_HISTORY
from recpilot.pilot.browsing import draw_set
from recpilot.running.runner import Progress, Runner
from recpilot.seeds import stream
from recpilot.service.settings import PilotSettings
from recpilot.stats.verdicts import helps
from recpilot.studies.accuracy.curve import gain_with_all_users
from recpilot.studies.controls import TYPICAL_TASTE
from recpilot.studies.design import USUAL_HIDDEN, HoldoutDesign, HoldoutSettings
from recpilot.studies.study import DEFAULT_TARGET

SIZES = 50, 100, 200, 400, 800, 1600, 3200
DEPTHS = 20, 40, 60  # items each, to try beyond the study's minimum; the guide advises 40
WORLDS, ALLOWED_MISSES = 5, 1
KNOWN_SHARE = 0.5  # of the items shown, those that a participant can rate


class Need(NamedTuple):
    items_each: int
    participants: int | None  # None: more than the largest size
    ratings: int | None  # in all modes


class Estimate(NamedTuple):
    items: int
    known_share: float
    needs: list[Need]


def estimate(
    items: int,
    settings: PilotSettings,
    known_share: float = KNOWN_SHARE,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = lambda *_: None,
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

    def enough(people: int, depth: int) -> bool:
        stage, misses = f"{people:,} participants who rate {depth} items", 0
        for world in range(WORLDS):
            progress(stage, world, WORLDS)
            rng = stream(seed, "pilot", people, depth, world)
            ratings = simulated_pilot(items, people, depth, settings, known_share, rng)
            misses += not _detects(with_taste(ratings, TYPICAL_TASTE["ratings"], rng), seed, jobs)
            if misses > ALLOWED_MISSES:
                break
        progress(stage, WORLDS, WORLDS)
        return misses <= ALLOWED_MISSES

    needs, sizes = [], list(SIZES)
    for depth in depths:
        # Fewer ratings each never need fewer people, so the search goes on where it stopped.
        while sizes and not enough(sizes[0], depth):
            del sizes[0]
        people = sizes[0] if sizes else None
        needs.append(Need(depth, people, people and people * depth * len(settings.modes)))
    return Estimate(items, known_share, needs[::-1])


def simulated_pilot(
    items: int,
    people: int,
    depth: int,
    settings: PilotSettings,
    known_share: float,
    rng: np.random.Generator,
) -> Ratings:
    """People work through the site's own sets. Their ratings show no taste yet."""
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
    users, chosen = np.array(pairs).T
    # In fifths of the scale, as in the generated worlds: generosity, quality and noise.
    opinions = rng.normal(0, 0.45, people)[users] + rng.normal(0, 0.5, items)[chosen]
    places = 0.6 + (opinions + rng.standard_normal(len(users))) / 5
    points = np.array(list(settings.scale.points.values()))
    values = points[np.rint(np.clip(places, 0, 1) * (len(points) - 1)).astype(int)]
    return build_ratings(users, chosen, values, scale=(settings.scale.low, settings.scale.high))


def _detects(ratings: Ratings, seed: int, jobs: int) -> bool:
    design = HoldoutDesign.of(ratings, HoldoutSettings(), seed)
    return helps(gain_with_all_users(design, Runner(seed, jobs), "Estimate"), DEFAULT_TARGET)
