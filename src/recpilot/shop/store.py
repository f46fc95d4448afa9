"""Shelves in some order, with a strip on every product's page."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.kernels.shopper import Store
from recpilot.shop.menu import Menu
from recpilot.shop.options import Costs, Sort

ORDERS = 8  # that an unsorted shelf is averaged over


def merits(ratings: Ratings, sort: Sort, like: float, damping: float = 0) -> Floats:
    """What products are sorted by. `damping` adds that many average ratings to each average."""
    _, products, values = ratings.by_user
    count = len(ratings.item_ids)
    raters = np.bincount(products, minlength=count)
    if sort == "rating":
        totals = np.bincount(products, values - values.mean(), count)
        averages: Floats = totals / np.maximum(raters + damping, 1)
        return averages
    if sort == "likes":
        return 1.0 * np.bincount(products[values >= like], minlength=count)
    return raters * float(sort == "popularity")


def rankings(merits: Floats, rng: np.random.Generator, orders: int = 1) -> Ints:
    """Orders × products, best first. Each order breaks ties anew."""
    shape = (orders, len(merits))
    return np.lexsort((rng.random(shape), np.broadcast_to(-merits, shape)))


def shelve(menu: Menu, rankings: Ints, costs: Costs, page_size: int | None = None) -> Store:
    """A store without strips."""
    products = menu.holds.shape[1]
    lengths = menu.holds.sum(axis=1) + 1
    starts = np.cumsum(lengths) - lengths
    holds = np.column_stack([menu.holds, np.ones(len(lengths), bool)])
    ended = np.column_stack([rankings, np.full(len(rankings), products)])
    shelves = np.array([order[np.nonzero(holds[:, order])[1]] for order in ended], np.uint16)
    shelf = np.repeat(np.arange(len(lengths)), lengths)
    read = np.arange(len(shelf)) - starts[shelf]
    tolls = float(costs.search) * ((shelf > menu.everything) & (read > 0))
    if page_size:
        tolls += costs.page * (np.maximum(read - 1, 0) // page_size)
    empty = np.full((1, products), products, np.uint16)
    return Store(shelves, starts, tolls, empty, 1, float(costs.visit), float(costs.switch))


def with_strips(store: Store, strips: Ints) -> Store:
    """`strips` is products × length, or has such a layer for each shopper.

    A short strip is filled up with the number of products, which marks its end.
    """
    products, length = strips.shape[-2:]
    layers = len(strips) if strips.ndim == 3 else 1
    ended = np.full((layers, products, length + 1), products, np.uint16)
    ended[:, :, :length] = strips
    return store._replace(strips=ended.reshape(layers, -1), width=length + 1)


def with_swaps(store: Store, swaps: int, rng: np.random.Generator) -> Store:
    """Ahn's sort noise: swap two random products of each shelf, this many times.

    With equal generators, more swaps continue from fewer.
    """
    shelves = store.shelves.copy()
    lengths = np.diff(store.starts, append=shelves.shape[1]) - 1
    starts, lengths = store.starts[lengths > 1], lengths[lengths > 1]
    for _ in range(swaps):
        one = rng.integers(lengths)
        other = starts + (one + rng.integers(1, lengths)) % lengths
        shelves[:, starts + one], shelves[:, other] = shelves[:, other], shelves[:, starts + one]
    return store._replace(shelves=shelves)
