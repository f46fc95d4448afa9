"""The contract that every recommender should keep, as plain functions for any test runner.

`check_recommender(Mine())` runs it all. Each of `CHECKS` takes (recommender, ratings), and raises
`AssertionError` with the reason.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any, TypeAlias

import numpy as np

from recpilot.adapters import adapted
from recpilot.arrays import Floats
from recpilot.data.generating import generate
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.external import guarded
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.protocol import Histories, Scorer

Check: TypeAlias = Callable[[Any, Ratings], None]
CHECKS: list[Check] = []
_PEOPLE, _ITEMS = 12, 40


@cache
def example(clicks: bool = False) -> Ratings:
    """Small generated data with a strong taste in it."""
    return generate(users=80, items=40, density=0.4, taste=0.7, selection=1.5, implicit=clicks)


def check_recommender(recommender: Any, ratings: Ratings | None = None) -> None:
    """Run every check, on `ratings` or else on `example()`, and name all that fail."""
    failures = []
    for check in CHECKS:
        try:
            check(recommender, example() if ratings is None else ratings)
        except AssertionError as failure:
            failures.append((f"{check.__name__}: {failure}", failure))
    if failures:
        raise AssertionError("\n".join(text for text, _ in failures)) from failures[0][1]


def _check(body: Callable[[Callable[[Ratings], Scorer], Ratings], None]) -> Check:
    """`body` gets the `fit` that the studies use, behind the same guard."""

    @wraps(body, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def check(recommender: Any, ratings: Ratings) -> None:
        try:
            body(guarded([adapted(recommender)])[0].fit_checked, ratings)
        except InputError as error:
            raise AssertionError(str(error)) from error

    CHECKS.append(check)
    return check


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _same(first: Floats, second: Floats) -> bool:
    """To the precision of float32, whose sums depend on the size of the batch."""
    size = np.nan_to_num(np.abs(first)).max(initial=0)
    return bool(np.allclose(first, second, rtol=0, atol=1e-4 * size, equal_nan=True))


def _people(ratings: Ratings) -> Histories:
    return Histories.of(ratings, np.flatnonzero(ratings.by_user.lengths)[:_PEOPLE])


def _strangers(histories: Histories) -> Histories:
    return histories._replace(users=np.full_like(histories.users, UNKNOWN))


def _table(model: Scorer, histories: Histories, ratings: Ratings) -> Floats:
    """`score` of each person and the most rated items."""
    items = np.argsort(-ratings.by_item.lengths, kind="stable")[:_ITEMS].astype(np.int32)
    people = np.arange(histories.rated.height, dtype=np.int32)
    scores = model.score(histories, people.repeat(len(items)), np.tile(items, len(people)))
    return scores.reshape(len(people), len(items))


def _without(ratings: Ratings, people: Histories) -> Ratings:
    return ratings.take(~np.isin(ratings.users, people.users))


@_check
def gives_scores(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """One number a question, not all NaN, with no input changed."""
    model, people = fit(ratings), _people(ratings)
    for scores in _table(model, people, ratings), score_all(model, people, len(ratings.item_ids)):
        _require(not np.isnan(scores).all(), "It has no opinion of anything.")


@_check
def repeats(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """Two fits on the same ratings give the same scores."""
    first, second = (_table(fit(ratings), _people(ratings), ratings) for _ in range(2))
    _require(_same(first, second), "Two fits on the same ratings differ. Fix its seed.")


@_check
def keeps_fits_apart(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """A later fit leaves an earlier model as it was."""
    people = _people(ratings)
    model = fit(_without(ratings, people))
    before = _table(model, people, ratings)
    fit(ratings)
    _require(
        _same(before, _table(model, people, ratings)),
        "A later fit changed an earlier model, so hidden ratings would reach it.",
    )


@_check
def scores_each_person_alone(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """A score depends neither on who else is asked about, nor on the order of the questions."""
    people = _people(ratings)
    model, rows = fit(_without(ratings, people)), np.arange(people.rated.height)
    alone = [_table(model, people.take(rows[[row]]), ratings) for row in rows[::-1]]
    together = _table(model, people, ratings)
    _require(_same(together, np.vstack(alone[::-1])), "Scores depend on who else is in the call.")
    order = np.random.default_rng(0).permutation(len(rows) * min(_ITEMS, len(ratings.item_ids)))
    who, items = (part.astype(np.int32) for part in np.divmod(order, together.shape[1]))
    back = np.argsort(order)
    _require(
        _same(model.score(people, who, items)[back], model.score(people, who[back], items[back])),
        "Scores depend on the order of the questions.",
    )


@_check
def scores_newcomers(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """Someone who was not fitted is scored from their history, as a fitted user is."""
    people = _people(ratings)
    fitted = _table(fit(ratings), people, ratings)
    model = fit(_without(ratings, people))
    new = _table(model, _strangers(people), ratings)
    _require(
        np.count_nonzero(~np.isnan(new)) >= np.count_nonzero(~np.isnan(fitted)) / 2,
        "It has opinions for fitted users, but hardly any for newcomers with the same history.",
    )
    _require(
        _is_personal(new) or not _is_personal(fitted),
        "It tells fitted users apart, but gives all newcomers the same scores.",
    )
    _require(
        _same(new, _table(model, people, ratings)),
        "A user without fitted ratings is not scored like a newcomer with the same history.",
    )


def _is_personal(table: Floats) -> bool:
    return not _same(np.fmax.reduce(table), np.fmin.reduce(table))


@_check
def copes_with_gaps(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """Small pools have users and items without a rating, and a history may be empty."""
    people = _people(ratings)
    unrated = np.argsort(-ratings.by_item.lengths, kind="stable")[:2]
    kept = (ratings.users % 3 == 1) & ~np.isin(ratings.items, [*unrated, len(ratings.item_ids) - 1])
    model = fit(ratings.take(kept))
    for histories in people, Histories.of(ratings, np.array([UNKNOWN])):
        _table(model, histories, ratings)
        score_all(model, histories, len(ratings.item_ids))


@_check
def survives_threads(fit: Callable[[Ratings], Scorer], ratings: Ratings) -> None:
    """Fits and scores on several threads at once give what they give in turn."""
    people = _people(ratings)
    parts = [ratings.take(ratings.users % 4 != part) for part in range(4)]

    def work(part: Ratings) -> Floats:
        return _table(fit(part), people, ratings)

    in_turn = list(map(work, parts))
    with ThreadPoolExecutor(len(parts)) as pool:
        at_once = list(pool.map(work, parts))
    _require(all(map(_same, in_turn, at_once)), "Its scores change when threads run at once.")
