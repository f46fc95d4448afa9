"""Scores from a model that only lists items, by their outside ids."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice, pairwise

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ids import as_text
from recpilot.data.ratings import Ratings
from recpilot.recommenders.external_calls import Caller
from recpilot.recommenders.protocol import Histories, Lister

DEPTH = 100  # the longest strip; a longer top-n list is filled by the fallback, and counted


def listed_scores(caller: Caller, model: Lister, ratings: Ratings, histories: Histories) -> Floats:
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


def _ask(model: Lister, history: dict[str, float], item_count: int) -> object:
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
            if item not in history and not (paired and entry[1] != entry[1]):
                listed[item] = numbers[item]
        elif not (catalog and item in catalog.ids.numbers):
            raise caller.fault(
                f"recommended {item[:80]!r}, which is neither in the catalogue nor among the "
                f"item_ids of the ratings that it was fitted on, such as {ratings.item_ids[0]!r}."
            )
    return list(listed.values())
