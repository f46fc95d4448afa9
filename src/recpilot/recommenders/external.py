"""The guard around a team's own recommender. Studies see only what has passed through it."""

import copy
import random
import threading
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from recpilot.arrays import Array, Bools, Floats, Ints
from recpilot.data.ids import UNKNOWN, Ids, as_text
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.lists import blocks, score_all
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories, Recommender, Scorer, name_of, predicts_ratings
from recpilot.seeds import stream

_PROBE_USERS, _PROBE_SHARE = 1000, 0.1
_TOO_FAR = 2  # standard deviations; guessing ratings at random errs by about 1.1


class Probe(NamedTuple):
    """A few of the fitted ratings, set aside."""

    known: Ratings
    histories: Histories
    who: Ints
    items: Ints
    actual: Floats

    @classmethod
    def of(cls, ratings: Ratings, seed: int, most_users: int = _PROBE_USERS) -> "Probe":
        rng, rated = stream(seed, "probe"), ratings.by_user
        users = rng.permutation(np.flatnonzero(rated.lengths > 1))[:most_users]
        aside = np.isin(rated.rows, users) & (rng.random(len(rated.columns)) < _PROBE_SHARE)
        aside[:1] = False  # something must be left to fit
        people, who = np.unique(rated.rows[aside], return_inverse=True)
        known = ratings.take(~aside[ratings.pairs])
        histories = Histories.of(known, people)
        return cls(known, histories, who, rated.columns[aside], rated.values[aside])

    def resembles(self, scores: Floats) -> bool:
        """Whether `scores` could be predictions of the ratings, however poor."""
        errors = np.abs(scores - self.actual)[~np.isnan(scores)]
        return not len(errors) or bool(errors.mean() <= _TOO_FAR * self.known.values.std())


class ScoreScale(NamedTuple):
    """rating = Bias + level + slope × how far the score stands out among the person's scores."""

    level: float
    slope: float

    @classmethod
    def learn(cls, scorer: Scorer, probe: Probe) -> "ScoreScale":
        """`scorer` was fitted on `probe.known`, so it has not seen the ratings that it meets."""
        bias, standing = _terms(scorer, probe.known, probe.histories, probe.who, probe.items)
        given = ~np.isnan(standing)
        design = np.column_stack([np.ones(given.sum()), standing[given]])
        # As if 50 more ratings had shown no effect, so that a tiny probe changes little.
        gram = design.T @ design + 50 * np.eye(2)
        level, slope = np.linalg.solve(gram, design.T @ (probe.actual - bias)[given]).tolist()
        return cls(level, slope) if slope > 0 else cls(0, 0)

    def predict(
        self, scorer: Scorer, ratings: Ratings, histories: Histories, who: Ints, items: Ints
    ) -> Floats:
        bias, standing = _terms(scorer, ratings, histories, who, items)
        return np.clip(bias + self.level + self.slope * standing, *ratings.scale)


def _terms(
    scorer: Scorer, ratings: Ratings, histories: Histories, who: Ints, items: Ints
) -> tuple[Floats, Floats]:
    width, standing = len(ratings.item_ids), np.empty(len(who))
    for block, part in blocks(histories, width):
        scores = score_all(scorer, part, width)
        count = np.maximum(np.count_nonzero(~np.isnan(scores), axis=1), 1)
        scores -= (np.nansum(scores, axis=1) / count)[:, None]
        spread = np.maximum(np.sqrt(np.nansum(scores**2, axis=1) / count), 1e-300)
        asked = (who >= block.start) & (who < block.stop)
        rows = who[asked] - block.start
        # Such scores have long tails.
        standing[asked] = np.arcsinh(scores[rows, items[asked]] / spread[rows])
    return Bias().fit(ratings).score(histories, who, items), standing


# One lock for all models, since they may share a library and do share the global generators.
_TURN = threading.RLock()


@dataclass(frozen=True)
class Caller:
    name: str
    seed: int = 0
    thread_safe: bool = False

    def fault(self, what: str) -> InputError:
        return InputError(f"The recommender {self.name!r} {what}")

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        with nullcontext() if self.thread_safe else _seeded_turn(self.seed):
            try:
                yield
            except (Exception, SystemExit) as error:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                raise self.fault(f"failed in {method}: {kind}{error}") from error

    def require_unchanged(self, method: str, lent: Sequence[Array], kept: Sequence[Array]) -> None:
        if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(lent, kept, strict=True)):
            raise self.fault(f"changed its input in {method}. Let it work on a copy.")

    def numbers(self, method: str, answer: object, shape: tuple[int, ...]) -> Floats:
        """A new array of the scores, with NaN for None and for masked ones."""
        try:
            scores = np.asanyarray(answer)
            if scores.dtype == object and not any(isinstance(s, str | bytes) for s in scores.flat):
                scores = scores.astype(np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise self.fault(f"must return an array of numbers from {method}: {error}") from error
        if scores.dtype.kind not in "biuf":
            found = "text" if scores.dtype.kind in "OSUT" else scores.dtype.name
            raise self.fault(f"returned {found} from {method}, where numbers are needed.")
        if scores.shape != shape:
            found = "nothing" if answer is None else f"the shape {scores.shape}"
            raise self.fault(f"returned {found} from {method}, where the shape {shape} is needed.")
        numbers: Floats = np.asarray(np.ma.filled(scores.astype(np.float64), np.nan))
        if np.isinf(numbers).any():
            raise self.fault(f"returned an infinity from {method}. Use NaN for no opinion.")
        return numbers


@contextmanager
def _seeded_turn(seed: int) -> Iterator[None]:
    """Many models draw from the global generators, which would tie results to trial order."""
    with _TURN:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002


_COLUMNS = "users", "items", "modes", "values", "times"
_MANY = 20
_PROBE_ROWS = 20_000


def guarded(
    recommenders: Iterable[Any], taken: Collection[str] = (), seed: int = 0
) -> tuple["Guarded", ...]:
    """Each recommender behind a guard, under a name that is its own and is not in `taken`."""
    guards: list[Guarded] = []
    for recommender in recommenders:
        if isinstance(recommender, type):
            name = recommender.__name__
            raise Caller(name).fault(f"is a class. Give an instance: {name}().")
        base = name = " ".join(name_of(recommender).split()) or type(recommender).__name__
        used, number = {*taken, *(guard.name for guard in guards)}, 1
        while name in used:
            number += 1
            name = f"{base} ({number})"
        caller = Caller(name, seed, getattr(recommender, "thread_safe", False) is True)
        if not callable(getattr(recommender, "fit", None)):
            raise caller.fault(
                "has no method fit(ratings). Each study fits it afresh on a part of the data, "
                "because a model that is already fitted has seen the ratings that it is tested on."
            )
        guards.append(Guarded(recommender, caller))
    return tuple(guards)


@dataclass(frozen=True)
class Guarded:
    recommender: Any
    caller: Caller

    @property
    def name(self) -> str:
        return self.caller.name

    @property
    def predicts_ratings(self) -> bool | None:
        return predicts_ratings(self.recommender)

    def fit(self, ratings: Ratings) -> "CheckedScorer | RatingScorer":
        checked = self.fit_checked(ratings)
        return checked if ratings.implicit else RatingScorer(self, checked)

    def fit_checked(self, ratings: Ratings) -> "CheckedScorer":
        """Fit a copy on a copy, so that no fit can disturb another."""
        copies = {name: copy.copy(getattr(ratings, name)) for name in _COLUMNS}
        lent = replace(ratings, **copies)
        with self.caller.calling("copy.deepcopy, which gives each fit an object of its own"):
            fresh = copy.deepcopy(self.recommender)
        with self.caller.calling("fit"):
            model = fresh.fit(lent)
        self.caller.require_unchanged("fit", _arrays(lent), _arrays(ratings))
        model = fresh if model is None else model
        if not any(callable(getattr(model, name, None)) for name in ("score", "recommend")):
            raise self.caller.fault(
                f"gave a {type(model).__name__} from fit, which has neither "
                "score(histories, who, items) nor recommend(history, n)."
            )
        # Kernels trust item numbers, so another numbering would read past their arrays.
        if isinstance(model, Model) and model.ratings.item_ids.labels != ratings.item_ids.labels:
            raise self.caller.fault("gave a model of other ratings than those passed to fit.")
        return CheckedScorer(self.caller, model, ratings)


def _arrays(ratings: Ratings) -> list[Array]:
    columns = [getattr(ratings, name) for name in _COLUMNS]
    return [array for array in (*columns, *ratings.by_user, *ratings.by_item) if array is not None]


class CheckedScorer:
    """The model's own scores, as finite numbers or NaN."""

    def __init__(self, caller: Caller, model: Any, ratings: Ratings) -> None:
        self.caller, self.model, self.ratings = caller, model, ratings
        self.only_lists = not callable(getattr(model, "score", None))

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        if not len(who):
            return np.zeros(0)
        if self.only_lists:
            return self.score_all(histories)[who, items]
        scores = self._call("score", (len(who),), histories, who, items)
        self._watch_newcomers(histories, who, ~np.isnan(scores))
        return scores

    def _watch_newcomers(self, histories: Histories, who: Ints, answered: Bools) -> None:
        """The fallback share is that of the whole data, where every test user is fitted."""
        fitted = np.append(self.ratings.by_user.lengths, 0)[histories.users] > 0
        new = ~fitted & (histories.rated.lengths > 0)
        unserved = np.count_nonzero(new) >= _MANY and not answered[new[who]].any()
        if unserved and answered[fitted[who]].any():
            warnings.warn(
                f"{self.caller.name!r} scores only the users that it was fitted on, so the curve "
                "and the critical mass understate it. Let it score from the history.",
                stacklevel=1,
            )

    def score_all(self, histories: Histories) -> Floats:
        people, width = histories.rated.height, len(self.ratings.item_ids)
        if self.only_lists:
            return listed_scores(self.caller, self.model, self.ratings, histories)
        if people and hasattr(self.model, "score_all"):
            scores = self._call("score_all", (people, width), histories)
        else:
            scores = score_all(_Pairs(self), histories, width)
        # One score for every item, as a rating model gives on clicks, is no opinion. A list of
        # ties would be a random one.
        tied = np.fmax.reduce(scores, axis=1) == np.fmin.reduce(scores, axis=1)
        scores[tied & (np.count_nonzero(~np.isnan(scores), axis=1) > width / 2)] = np.nan
        return scores

    def _call(
        self, method: str, shape: tuple[int, ...], histories: Histories, *more: Ints
    ) -> Floats:
        lent, asked = copy.deepcopy((histories, more))
        with self.caller.calling(method):
            answer = getattr(self.model, method)(lent, *asked)
            # A model may use one buffer for all its answers.
            answer = answer.copy() if isinstance(answer, np.ndarray) else answer
        self.caller.require_unchanged(
            method, [*lent.rated, lent.users, *asked], [*histories.rated, histories.users, *more]
        )
        return self.caller.numbers(method, answer, shape)


class _Pairs:
    """Hides `score_all`."""

    def __init__(self, scorer: CheckedScorer) -> None:
        self.score = scorer.score


class RatingScorer:
    """On ratings, `score` is always a rating. Lists keep the model's own order."""

    def __init__(self, guard: Guarded, checked: CheckedScorer) -> None:
        self.guard, self.checked = guard, checked
        self._scales: list[ScoreScale | None] = []

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        # Strips need no scale. A cached_property would make all threads wait, on Python 3.11.
        self._scales = self._scales or [self._learn_scale()]
        if (scale := self._scales[0]) is None:
            return self.checked.score(histories, who, items)
        return scale.predict(self.checked, self.checked.ratings, histories, who, items)

    def score_all(self, histories: Histories) -> Floats:
        return self.checked.score_all(histories)

    def _learn_scale(self) -> ScoreScale | None:
        if self._gives_ratings():
            return None
        probe = Probe.of(self.checked.ratings, self.guard.caller.seed)
        return ScoreScale.learn(self.guard.fit_checked(probe.known), probe)

    def _gives_ratings(self) -> bool:
        if self.checked.only_lists or self.guard.predicts_ratings is not None:
            return not self.checked.only_lists and bool(self.guard.predicts_ratings)
        probe = Probe.of(self.checked.ratings, self.guard.caller.seed, most_users=50)
        if probe.resembles(self.checked.score(probe.histories, probe.who, probe.items)):
            return True
        warnings.warn(
            f"The scores of {self.guard.name!r} are far from the ratings, so they are taken as a "
            "ranking. Set its predicts_ratings to True or False to say which they are.",
            stacklevel=1,
        )
        return False


DEPTH = 100  # the longest strip; a longer top-n list is filled by the fallback, and counted


def listed_scores(caller: Caller, model: Any, ratings: Ratings, histories: Histories) -> Floats:
    """A row a person: scores that fall with the place in their list, and NaN off the list."""
    labels = ratings.item_ids.labels
    starts, items, values = (column.tolist() for column in histories.rated)
    told = [
        {labels[items[cell]]: values[cell] for cell in range(first, last)}
        for first, last in pairwise(starts)
    ]
    lent = [dict(history) for history in told]
    with caller.calling("recommend"):
        answers = [_ask(model, history, len(labels)) for history in lent]
    if lent != told:
        raise caller.fault("changed its input in recommend. Let it work on a copy.")
    scores = np.full((len(told), len(labels)), np.nan)
    for row, answer, history in zip(scores, answers, told, strict=True):
        listed = _numbers(caller, answer, history, ratings)
        row[listed] = 1 / np.log2(np.arange(len(listed)) + 2)
    return scores


def _ask(model: Any, history: dict[str, float], item_count: int) -> object:
    # Longer by the history, for models that do not leave it out.
    n = min(DEPTH + len(history), item_count)
    answer: object = model.recommend(history, n)
    if isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping | Set):
        return list(islice(answer, n))
    return answer


def _numbers(
    caller: Caller, answer: object, history: dict[str, float], ratings: Ratings
) -> list[int]:
    if not isinstance(answer, list):
        raise caller.fault(
            f"returned a {type(answer).__name__} from recommend, where a list of item ids or of "
            "(id, score) pairs is needed, best first."
        )
    numbers, catalog, listed = ratings.item_ids.numbers, ratings.catalog, {}
    for entry in answer:
        paired = isinstance(entry, tuple | list) and len(entry) > 1
        item = as_text(entry[0] if paired else entry)
        if item in numbers:
            possible = ratings.implicit or item not in history  # people buy things again
            if possible and not (paired and entry[1] != entry[1]):
                listed[item] = numbers[item]
        elif not (catalog and item in catalog.ids.numbers):
            raise caller.fault(
                f"recommended {item[:80]!r}, which is neither in the catalogue nor among the "
                f"item_ids of the ratings that it was fitted on, such as {ratings.item_ids[0]!r}."
            )
    return list(listed.values())


def learns_from_others(recommender: Recommender, clicks: Ratings) -> bool:
    """Whether its scores change once no two rows share a user. If not, it is no CF."""
    totals = np.cumsum(clicks.by_user.lengths)
    clicks = clicks.take(clicks.users <= np.searchsorted(totals, _PROBE_ROWS))
    rows = np.arange(len(clicks), dtype=np.int32)
    apart = replace(clicks, user_ids=Ids(tuple(f"{row:09}" for row in rows)), users=rows)
    people = np.argsort(-clicks.by_user.lengths, kind="stable")[:_MANY]
    histories = Histories(clicks.by_user.take(people), np.full(len(people), UNKNOWN, np.int32))
    whole = score_all(recommender.fit(clicks), histories, len(clicks.item_ids))
    try:
        alone = score_all(recommender.fit(apart), histories, len(clicks.item_ids))
    except InputError:
        return True
    return bool(np.isnan(whole).all() or not np.allclose(whole, alone, equal_nan=True))
