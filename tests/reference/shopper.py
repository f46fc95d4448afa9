"""Ahn's shopper, as the rules read: lists, sets and one running clock."""

import math
from fractions import Fraction


def dice(seed):
    """Numbers in [0, 1) from the kernel's generator."""
    while True:
        seed = (seed * 6364136223846793005 + 1) % 2**64
        yield Fraction(seed >> 32, 2**32)


def trip(orders, strips, shopper, strategy, seed, costs, page_size=None, searches=(), rebate=0):
    """The seconds of one trip, and its steps as (action, shelf, match).

    `orders` holds lists of shelves. `shopper` has matches, known, routes, entrances and goal.
    A product from a strip costs `rebate` less.
    """
    window, threshold, trust, trust_after_miss, limit = strategy
    rolls = dice(int(seed))
    first = int(next(rolls) * shopper["entrances"])
    routes = shopper["routes"][first:] + shopper["routes"][:first]
    shelves = orders[int(next(rolls) * len(orders))]
    restless = shopper.get("restlessness", 0)

    def stay():
        return 1 + int(math.log(next(rolls) + 2**-33, 1 - restless)) if restless else window

    length = stay()
    estimates = dict.fromkeys(routes, math.inf if restless else Fraction(1))
    read = dict.fromkeys(routes, 0)
    seen, steps, recent = set(shopper["known"]), [], []
    shelf, seconds, found = routes[0], 0.0, 0

    def next_on_shelf():
        nonlocal seconds
        while read[shelf] < len(shelves[shelf]):
            if read[shelf] == 0 and shelf in searches:
                seconds += costs.search
            if page_size and read[shelf] and read[shelf] % page_size == 0:
                seconds += costs.page
            read[shelf] += 1
            if shelves[shelf][read[shelf] - 1] not in seen:
                return shelves[shelf][read[shelf] - 1]
        return None

    def look(product, source):
        nonlocal seconds, found
        match = product in shopper["matches"]
        seen.add(product)
        steps.append((source, shelf, match))
        seconds += costs.select + costs.click + costs.review + costs.back
        seconds -= rebate * (source == "strip")
        found += match
        return match

    while found < shopper["goal"]:
        page = next_on_shelf()
        if page is None:
            del estimates[shelf]
            if not estimates:
                break
        else:
            match = look(page, "shelf")
            recent.append(match)
            taken = 0
            while found < shopper["goal"]:
                willing = next(rolls) < (trust if match else trust_after_miss)
                offers = [product for product in strips[page] if product not in seen]
                if not willing or not offers or taken == limit:
                    break
                match, taken = look(offers[0], "strip"), taken + 1
                if match:
                    page = offers[0]
            if found == shopper["goal"] or len(recent) < length:
                continue
            estimates[shelf] = Fraction(sum(recent), 1 if restless else len(recent))
        recent = []
        best = max([s for s in estimates if s != shelf] or [shelf], key=estimates.get)
        if best != shelf and (
            restless or shelf not in estimates or estimates[best] - estimates[shelf] > threshold
        ):
            steps.append(("switch", shelf, False))
            seconds += costs.back + costs.select + costs.click
            shelf = best
        length = stay()
    return seconds, steps
