"""Ahn's shopper (section 3.2): one trip through a store, and many."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy import uint64 as unsigned  # as an index, it spares numba's test for negative ones

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import inlined, kernel

# What a product is to a shopper. Every shelf and strip ends in one extra product, marked END,
# so one byte tells whether to skip a product, stop, or count a match.
MISS, MATCH, SEEN, END = 0, 1, 2, 3
# The columns of a strategy.
WINDOW, THRESHOLD, TRUST, TRUST_AFTER_MISS, LIMIT = range(5)
# A step of a path is 4 × a number + one of these. The number is a product from a strip, the place
# of a product on a shelf, or the place where a shelf is left.
FROM_SHELF, FROM_STRIP, SWITCH = 0, 1, 2

MULTIPLIER = np.uint64(6364136223846793005)  # Knuth's linear congruential generator
_USED_UP = -(2**30)  # as a shelf's estimate
_ROUTES = 2**16
_UNTRIED = 2**14  # a restless shopper's estimate of a new shelf: above any count of hits
_signed = cast(Callable[[object], int], np.int64)


class Storefront(NamedTuple):
    shelves: Ints  # uint16, orders × places: all shelves end to end. A trip draws one order
    starts: Ints  # int64: the first place of each shelf
    tolls: Floats  # for each place, the seconds of paging and typing to read its shelf that far
    strips: Ints  # uint16, layers × (products × width)
    width: int  # of a strip, with its END
    visit: float  # seconds to open a product and leave it
    switch: float  # seconds to change shelf
    strip_visit: float  # `visit` for a product from a strip


class Shoppers(NamedTuple):
    """A row for each shopper and goal."""

    marks: Ints  # uint8, rows × (products + 1)
    routes: Ints  # int64, rows × most routes: the shelves searched
    route_counts: Ints  # int64, like the rest
    entrances: Ints  # a trip starts on one of the first so many routes
    goals: Ints  # matches wanted
    layers: Ints  # which layer of the strips the shopper is shown
    # The chance of leaving a shelf after each of its products, in place of window and threshold.
    restlessness: float = 0.0


class Trips(NamedTuple):
    """Each trip is made once with every strategy of its group."""

    who: Ints  # int64: a row of the shoppers
    groups: Ints  # int64
    seeds: Ints  # uint64, trips × 1 where strategies share random numbers, else × strategies


class TripLog(NamedTuple):
    """Trips × strategies."""

    seconds: Floats
    views: Ints  # int32: products opened
    accepted: Ints  # int32: those opened from a strip

    def shaped(self, *shape: int) -> "TripLog":
        return TripLog(
            self.seconds.reshape(shape), self.views.reshape(shape), self.accepted.reshape(shape)
        )


@inlined
def _roll(state: np.uint64) -> np.uint64:
    return state * MULTIPLIER + unsigned(1)


@inlined
def _die(state: np.uint64) -> int:
    """A whole number below 2³², from the high bits, which are the random ones."""
    return _signed(state >> unsigned(32))


@inlined
def _stay(state: np.uint64, restlessness: float) -> int:
    """A geometric number of products."""
    return 1 + int(np.log((_die(state) + 0.5) / 2.0**32) / np.log1p(-restlessness))


@inlined
def _best_other(hits: Ints, count: int, current: int) -> tuple[int, int]:
    """The first route with the most hits. One key holds both, so there is nothing to mispredict."""
    best = _USED_UP * _ROUTES
    for route in range(count):
        key = hits[unsigned(route)] * _ROUTES + _ROUTES - 1 - route
        best = max(best, key + (route == current) * 2 * _USED_UP * _ROUTES)
    return _ROUTES - 1 - best % _ROUTES, best // _ROUTES


@kernel
def make_trips(
    first: int,
    last: int,
    store: Storefront,
    shoppers: Shoppers,
    trips: Trips,
    strategies: Floats,
    log: TripLog,
    path: Ints | None,
) -> tuple[int, int]:
    """Make trips `first` to `last` and log them. Returns the last one's steps and shelf order.

    A `path` gets a row of steps a trip. With None, its stores are compiled away.
    This is one function because passing or slicing an array costs as much as several views.
    A shelf's estimate is kept as its hits in a window.
    """
    marks = np.empty(shoppers.marks.shape[1], np.uint8)
    places = np.empty(shoppers.routes.shape[1], np.int64)
    estimates = np.empty(len(places), np.int64)
    shelves, strips, width = store.shelves, store.strips, store.width
    steps, order, restless = 0, unsigned(0), shoppers.restlessness > 0
    for trip in range(first, last):
        who, group = unsigned(trips.who[trip]), unsigned(trips.groups[trip])
        count = shoppers.route_counts[who]
        layer = unsigned(shoppers.layers[who] if len(strips) > 1 else 0)
        for plan in range(strategies.shape[1]):
            window = int(strategies[group, plan, WINDOW])
            margin = int(strategies[group, plan, THRESHOLD] * window)
            if restless:
                window, margin = _UNTRIED, -_UNTRIED
            doubt = int(strategies[group, plan, TRUST_AFTER_MISS] * 2.0**32)
            boost = int(strategies[group, plan, TRUST] * 2.0**32) - doubt
            ceiling = (doubt + max(boost, 0)) * (width > 1)  # no strip, no branch to mispredict
            limit = int(strategies[group, plan, LIMIT])
            for product in range(len(marks)):
                marks[unsigned(product)] = shoppers.marks[who, unsigned(product)]

            # The routes are laid out from a random first one, so ties go to the next in the menu.
            state = _roll(trips.seeds[trip, plan if trips.seeds.shape[1] > 1 else 0])
            start = _die(state) * shoppers.entrances[who] >> 32
            for k in range(count):
                route = start + k - count * (start + k >= count)
                places[unsigned(k)] = store.starts[unsigned(shoppers.routes[who, unsigned(route)])]
                estimates[unsigned(k)] = window
            state = _roll(state)
            order = unsigned(_die(state) * len(shelves) >> 32)

            wanted, state = shoppers.goals[who], _roll(state)
            route, place, steps, switches, accepted = 0, places[0], 0, 0, 0
            other, promise = (1, window) if count > 1 else (0, _USED_UP)
            to_go, hits = window, 0
            if restless:
                to_go, state = _stay(state, shoppers.restlessness), _roll(state)
            while True:
                page = shelves[order, unsigned(place)]
                mark = _signed(marks[page])
                if mark == SEEN:
                    place += 1
                    continue
                if mark == END:
                    if promise == _USED_UP:
                        break
                    hits = _USED_UP
                else:
                    marks[page] = SEEN
                    if path is not None:
                        path[trip, steps] = 4 * place + FROM_SHELF
                    steps, place = steps + 1, place + 1
                    wanted, hits, to_go = wanted - mark, hits + mark, to_go - 1
                    if not wanted:
                        break
                    # Dice are rolled one ahead, and the first test of each needs no mark. So a
                    # mispredicted branch is found out early.
                    die, state = _die(state), _roll(state)
                    if die < ceiling:
                        slot, stop = _signed(page) * width, steps + limit
                        while die < doubt + (boost & -mark):
                            offer = strips[layer, unsigned(slot)]
                            while marks[offer] == SEEN:
                                slot += 1
                                offer = strips[layer, unsigned(slot)]
                            mark = _signed(marks[offer])
                            if mark == END:
                                break
                            marks[offer] = SEEN
                            if path is not None:
                                path[trip, steps] = 4 * _signed(offer) + FROM_STRIP
                            steps, wanted = steps + 1, wanted - mark
                            if not wanted:
                                break
                            slot = _signed(offer) * width if mark else slot + 1
                            die, state = _die(state), _roll(state)
                            if die >= ceiling or steps == stop:
                                break
                        accepted += steps - stop + limit
                        if not wanted:
                            break
                    if to_go:
                        continue
                if promise > hits + margin:
                    if path is not None:
                        path[trip, steps] = 4 * place + SWITCH
                    places[unsigned(route)], estimates[unsigned(route)] = place, hits
                    route, place = other, places[unsigned(other)]
                    other, promise = _best_other(estimates, count, route)
                    steps, switches = steps + 1, switches + 1
                to_go, hits = window, 0
                if restless:
                    to_go, state = _stay(state, shoppers.restlessness), _roll(state)

            places[unsigned(route)] = place
            seconds = (steps - switches - accepted) * store.visit + accepted * store.strip_visit
            seconds += switches * store.switch
            for k in range(count):
                seconds += store.tolls[unsigned(places[unsigned(k)])]
            log.seconds[trip, plan] = seconds
            log.views[trip, plan] = steps - switches
            log.accepted[trip, plan] = accepted
    return steps, _signed(order)
