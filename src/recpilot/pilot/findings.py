"""The dashboard's figures: progress, overlap, the paper's Table 3 and the split."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ratings import Ratings
from recpilot.pilot.records import Answer, Participant, Records
from recpilot.seeds import stream
from recpilot.stats.intervals import CONFIDENCE, Interval
from recpilot.stats.nonparametric import signed_rank

QUESTIONS = ("relevance", "novelty")
LEAST_GROUP = 5
_MOST_PEOPLE = 1000
_KINDS = {"cf": "CF", "item average": "average of everybody", "rated": "already rated"}


class Turnout(NamedTuple):
    joined: int
    finished: int  # rated the minimum
    answered: int
    ratings: dict[str, int]  # by origin


class Overlap(NamedTuple):
    people: int
    items: int
    items_per_person: float
    sharing_two: float  # of the pairs of people
    sharing_five: float


class ModeTest(NamedTuple):
    """A cell of Table 3: the first mode against another. No test where nobody's answers differ."""

    question: str
    modes: tuple[str, str]
    people: int
    means: tuple[float, float]
    z: float | None
    p: float | None

    @property
    def ahead(self) -> str | None:
        """The mode whose lists got the better answers, if the test tells it from chance."""
        first, second = self.means
        if self.p is None or self.p >= 1 - CONFIDENCE or first == second:
            return None
        return self.modes[first < second]


class Contrast(NamedTuple):
    """CF minus the average of everybody, on the questionnaire's 0–6 scale."""

    question: str
    people: tuple[int, int]
    means: tuple[float | None, float | None]
    difference: Interval | None


class MeanAnswers(NamedTuple):
    mode: str
    kind: str  # of the lists, in words
    people: int
    relevance: float
    novelty: float


def turnout(records: Records, minimum: int) -> Turnout:
    return Turnout(
        joined=len(records.participants()),
        finished=records.finished(minimum),
        answered=len({answer.person for answer in records.answers()}),
        ratings=records.ratings_by_origin(),
    )


def mean_answers(answers: Sequence[Answer]) -> list[MeanAnswers]:
    """For every kind of list, since Table 3 needs CF lists in two modes."""
    groups: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for answer in answers:
        kind = _KINDS.get(answer.source, "fallback")
        groups.setdefault((answer.mode, kind), []).append((answer.relevance, answer.novelty))
    return [
        MeanAnswers(mode, kind, len(scores), *np.mean(scores, axis=0).tolist())
        for (mode, kind), scores in sorted(groups.items())
    ]


def overlap(ratings: Ratings) -> Overlap | None:
    """How often two people have rated the same items, from a sample where there are many."""
    from scipy.sparse import csr_array

    people = np.flatnonzero(ratings.by_user.lengths)
    if len(people) < 2:
        return None
    rows = ratings.by_user.take(stream(0, "overlap").permutation(people)[:_MOST_PEOPLE])
    rated = csr_array((np.ones(len(rows.columns), np.int32), rows.columns, rows.starts))
    shared = (rated @ rated.T).toarray()[np.triu_indices(rows.height, 1)]
    return Overlap(
        people=len(people),
        items=int(np.count_nonzero(np.bincount(ratings.items))),
        items_per_person=len(ratings.by_user.columns) / len(people),
        sharing_two=float((shared >= 2).mean()),
        sharing_five=float((shared >= 5).mean()),
    )


def table_3(answers: Sequence[Answer], modes: Sequence[str]) -> list[ModeTest]:
    """Wilcoxon's signed-rank test, over the people who judged a CF list in both modes."""
    judged = {(a.person, a.mode): a for a in answers if a.source == "cf"}
    tests = []
    for other in modes[1:]:
        pairs = [
            (answer, judged[person, other])
            for (person, mode), answer in judged.items()
            if mode == modes[0] and (person, other) in judged
        ]
        for question in QUESTIONS if pairs else ():
            first, second = np.array([[getattr(a, question) for a in pair] for pair in pairs]).T
            means = float(first.mean()), float(second.mean())
            found = signed_rank(first, second)
            # As in the paper, z is that of the smaller sum of ranks.
            test = (-abs(found.z), found.p) if (first != second).any() else (None, None)
            tests.append(ModeTest(question, (modes[0], other), len(pairs), means, *test))
    return tests


def split(answers: Sequence[Answer], participants: Sequence[Participant]) -> list[Contrast]:
    """Welch's interval between the groups as they were drawn. Each person counts once."""
    by_person: dict[str, list[Answer]] = {}
    for answer in answers:
        by_person.setdefault(answer.person, []).append(answer)
    groups = [
        [by_person[p.person] for p in participants if p.arm == arm and p.person in by_person]
        for arm in ("cf", "average")
    ]
    contrasts = []
    for question in QUESTIONS if any(participant.arm for participant in participants) else ():
        cf, average = (
            np.array([np.mean([getattr(a, question) for a in own]) for own in group])
            for group in groups
        )
        means = (
            float(cf.mean()) if len(cf) else None,
            float(average.mean()) if len(average) else None,
        )
        contrasts.append(Contrast(question, (len(cf), len(average)), means, _welch(cf, average)))
    return contrasts


def _welch(first: Floats, second: Floats) -> Interval | None:
    from scipy import stats

    if min(len(first), len(second)) < LEAST_GROUP or np.ptp(first) + np.ptp(second) == 0:
        return None
    low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval(CONFIDENCE)
    return Interval(estimate=first.mean() - second.mean(), low=low, high=high)
