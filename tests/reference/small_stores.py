"""Small stores and shoppers, as the kernel takes them and as its twin does."""

import numpy as np

from recpilot.kernels.shopper import END, MATCH, SEEN, Shoppers
from recpilot.shop.options import Costs
from recpilot.shop.store import Menu, shelve, with_strips


def packed(shoppers, products):
    """From the twin's dicts."""
    marks = np.zeros((len(shoppers), products + 1), np.uint8)
    routes = np.zeros((len(shoppers), max(len(s["routes"]) for s in shoppers)), np.int64)
    for row, shopper in enumerate(shoppers):
        marks[row, list(shopper["matches"])] = MATCH
        marks[row, list(shopper["known"])] = SEEN
        routes[row, : len(shopper["routes"])] = shopper["routes"]
    marks[:, -1] = END
    columns = [(len(s["routes"]), s["entrances"], s["goal"], n) for n, s in enumerate(shoppers)]
    return Shoppers(marks, routes, *np.array(columns).T.copy())


def shopper(matches, routes, goal, known=(), entrances=None):
    return {
        "matches": set(matches),
        "known": set(known),
        "routes": list(routes),
        "entrances": entrances or len(routes),
        "goal": goal,
    }


def store_of(holds, rankings, strips, costs=None, page_size=None, searches=0):
    """The last `searches` shelves are search results."""
    holds = np.array(holds, bool)
    menu = Menu(tuple(map(str, range(len(holds)))), holds, len(holds) - searches - 1)
    store = shelve(menu, np.array(rankings), costs or Costs(), page_size)
    return with_strips(store, np.array(strips))
