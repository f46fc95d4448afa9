"""The strips that a store can show. Each is products × length, as `with_strips` takes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.modes import in_one_mode
from recpilot.data.ratings import Ratings
from recpilot.recommenders.content import TextSimilarity, word_counts
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.lists import score_all, top_lists
from recpilot.recommenders.popularity import RecentPopularity
from recpilot.recommenders.protocol import Histories, Recommender, name_of
from recpilot.shop.store import Menu, sort_keys

_REFILLS = 100
_PRIOR = 20  # pairs of likes that pull a weight to 1
_MOST_ATTRIBUTES = 4
_PERSONAL_CHOICE = 3  # a personalised strip picks from this many times its length


@dataclass(frozen=True)
class StripInputs:
    """All that a strip is made from. The ratings are the training users' alone."""

    ratings: Ratings
    like: float
    menu: Menu
    length: int
    rng: np.random.Generator
    histories: Histories | None = None  # likes that the shoppers have revealed to the store
    times: Floats | None = None  # when each shopper came, where the data has times

    @property
    def products(self) -> int:
        return len(self.ratings.item_ids)

    def refilled(self) -> "StripInputs":
        return replace(self, length=max(self.length, _REFILLS))

    @cached_property
    def likes(self) -> Ratings:
        rated = self.ratings.by_user
        return in_one_mode(self.ratings, rated.rows, rated.columns, rated.values).likes(self.like)


class Strip(NamedTuple):
    id: str
    kind: Literal["simple", "control", "cf", "personal", "own"]
    make: Callable[[StripInputs], Ints]


def table_of(lists: CSR, length: int) -> Ints:
    """A list for each product, cut or filled up to `length`."""
    table = np.full((lists.height, length), lists.height)
    rows = lists.rows
    slots = np.arange(len(rows)) - lists.starts[rows]
    table[rows[slots < length], slots[slots < length]] = lists.columns[slots < length]
    return table


def _best(inputs: StripInputs, scores: Floats) -> Ints:
    """For each page, the other products of the highest positive score."""
    products = inputs.products
    scores = np.broadcast_to(scores, (products, products)) * (
        1 + 1e-9 * inputs.rng.random(products)
    )
    np.fill_diagonal(scores, 0)
    length = min(inputs.length, products - 1)
    best = np.argpartition(-scores, length, axis=1)[:, :length]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)
    return np.where(np.take_along_axis(scores, best, 1) > 0, best, products)


def _none(inputs: StripInputs) -> Ints:
    return np.zeros((inputs.products, 0), int)


def _random(inputs: StripInputs) -> Ints:
    return _best(inputs, inputs.rng.random((inputs.products, inputs.products)))


def _best_sellers(inputs: StripInputs) -> Ints:
    return _best(inputs, sort_keys(inputs.ratings, "popularity", inputs.like))


def _best_unopened(inputs: StripInputs) -> Ints:
    """Refilled as products are opened, which to a shopper is one long strip.

    Without this rival, co-occurrence would win where nobody has any taste, just because its
    strips differ from page to page and so lead to more of the popular products.
    """
    return _best(inputs.refilled(), sort_keys(inputs.ratings, "likes", inputs.like))


def _best_lately(inputs: StripInputs) -> Ints:
    """For each shopper, `_best_unopened` among the likes around the time of their visit.

    Without this rival, co-occurrence would win just by finding what was trending together.
    """
    if inputs.times is None or inputs.ratings.times is None:
        return _best_unopened(inputs)
    scores = RecentPopularity.tuned(inputs.ratings.likes(inputs.like)).shares(inputs.times)
    best = np.argsort(-scores, axis=1, kind="stable")[:, : inputs.refilled().length]
    return np.broadcast_to(best[:, None], (len(best), inputs.products, best.shape[1]))


def _share_a_category(inputs: StripInputs) -> Bools:
    holds = inputs.menu.holds[: inputs.menu.categories].astype(np.float32)
    return holds.T @ holds > 0


def _same_category(inputs: StripInputs) -> Ints:
    return _best(
        inputs, _share_a_category(inputs) * sort_keys(inputs.ratings, "likes", inputs.like)
    )


def _similar(settings: ItemKNN, inputs: StripInputs) -> Ints:
    ratings = inputs.likes if settings.similarity == "cosine" else inputs.ratings
    return table_of(settings.fit(ratings).nearest(inputs.length), inputs.length)


def _fans(ratings: Ratings) -> Histories:
    """For each product, a newcomer who has given only it the top rating."""
    count = len(ratings.item_ids)
    top = np.full(count, float(ratings.scale[1]))
    rated = CSR(np.arange(count + 1), np.arange(count, dtype=np.int32), top)
    return Histories(rated, np.full(count, UNKNOWN, np.int32))


def _recommended(recommender: Recommender, inputs: StripInputs) -> Ints:
    model, fans = recommender.fit(inputs.ratings), _fans(inputs.ratings)
    return table_of(top_lists(model, fans, inputs.products, inputs.length), inputs.length)


def _similar_text(inputs: StripInputs) -> Ints:
    model = TextSimilarity().fit(inputs.likes)
    scores = np.nan_to_num(score_all(model, _fans(inputs.likes), inputs.products))
    return _best(inputs.refilled(), scores)


def _alike(names: Sequence[str], inputs: StripInputs) -> Ints:
    """Likes × how much more often products are liked together when they share these same columns.

    That is one weight for each set of columns, so it learns nothing of single pairs.
    """
    catalog = Menu.require_categories(inputs.ratings.catalog)
    entries = catalog.ids.find(inputs.ratings.item_ids)
    shared = 1 * _share_a_category(inputs)
    for name in names:
        values = np.append(catalog.attributes[name], "")[entries]
        codes = np.unique(values, return_inverse=True)[1]
        shared = 2 * shared + ((codes[:, None] == codes) & (values != ""))
    likes = inputs.likes.to_sparse()
    together = (likes.T @ likes).toarray()
    counts, others = together.diagonal(), ~np.eye(inputs.products, dtype=bool)
    sets = shared[others]
    found, chance = (
        np.bincount(sets, t[others], shared.max() + 1) for t in (together, np.outer(counts, counts))
    )
    chance *= found.sum() / max(chance.sum(), 1)
    return _best(inputs.refilled(), ((found + _PRIOR) / (chance + _PRIOR))[shared] * counts)


def _personalized(inputs: StripInputs) -> Ints:
    """Of the products most often liked with this one, those liked with the shopper's likes."""
    assert inputs.histories is not None
    products, choice = inputs.products, _PERSONAL_CHOICE * inputs.length
    similar = ItemKNN(similarity="cosine").fit(inputs.likes).nearest(products)
    closeness = np.zeros((products, products + 1), np.float32)
    closeness[similar.rows, similar.columns] = similar.values
    revealed = inputs.histories.rated
    strips = np.empty((revealed.height, products, inputs.length), np.uint16)
    candidates = table_of(similar, choice)
    to_page = np.take_along_axis(closeness, candidates, 1)
    for shopper in range(revealed.height):
        history = revealed.columns[revealed.starts[shopper] : revealed.starts[shopper + 1]]
        scores = to_page * (closeness[history].sum(axis=0)[candidates] + 1e-6)
        best = np.argsort(-scores, axis=1)[:, : inputs.length]
        strips[shopper] = np.take_along_axis(candidates, best, 1)
    return strips


def _given(table: Ints, inputs: StripInputs) -> Ints:
    return table[:, : inputs.length]


NO_STRIP = Strip("none", "simple", _none)
RANDOM = Strip("random", "control", _random)
BEST_SELLERS = Strip("best_sellers", "simple", _best_sellers)
BEST_UNOPENED = Strip("best_unopened", "simple", _best_unopened)
BEST_LATELY = Strip("best_lately", "simple", _best_lately)
SAME_CATEGORY = Strip("same_category", "simple", _same_category)
PEARSON = Strip("pearson", "cf", partial(_similar, ItemKNN(similarity="pearson")))
SHRUNK = Strip("shrunk_pearson", "cf", partial(_similar, ItemKNN(similarity="shrunk")))
CO_OCCURRENCE = Strip("co_occurrence", "cf", partial(_similar, ItemKNN(similarity="cosine")))
SIMILAR_TEXT = Strip("similar_text", "simple", _similar_text)
PERSONALIZED = Strip("personalized", "personal", _personalized)


def recommended_by(recommender: Recommender, kind: Literal["simple", "cf"] = "cf") -> Strip:
    return Strip(f"recommender:{name_of(recommender)}", kind, partial(_recommended, recommender))


def from_catalog(catalog: Catalog) -> list[Strip]:
    """The rivals that its texts and further columns allow."""
    found = [SIMILAR_TEXT] * bool(word_counts(catalog).nnz)
    if names := list(catalog.attributes)[:_MOST_ATTRIBUTES]:
        found.append(Strip(f"alike:{', '.join(names)}", "simple", partial(_alike, names)))
    return found


def given(table: Ints) -> Strip:
    return Strip("own", "own", partial(_given, table))
