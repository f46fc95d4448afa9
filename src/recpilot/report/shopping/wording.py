"""The answer and the method, in words."""

from recpilot.report.blocks import percent, percent_range
from recpilot.studies.shopping.result import ShoppingResult


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def label(strip: str) -> str:
    """A strip's name on an axis or in a table."""
    return capital(strip.removeprefix("a ").removeprefix("strip of the "))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    text = f"{minutes} min {rest} s" if minutes else f"{rest} s"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def share(fraction: float) -> str:
    return f"{fraction:.0%}"


def answer(result: ShoppingResult) -> str:
    rival = result.rival
    if result.protocol == "default":
        rival = f"the best store without collaborative filtering: {rival}"
    saving = result.saving
    if saving.low == saving.high == 0:
        finding = f"shoppers do best to ignore {result.strip}, so it saves nothing over {rival}"
    elif saving.estimate < 0:
        finding = (
            f"{result.strip} is no quicker than {rival}. Its saving is {percent_range(saving)}"
        )
    else:
        finding = f"{result.strip} saves {percent_range(saving)} of shopping time over {rival}"
    if result.protocol == "paper":
        plain, both = result.conditions[2:4]
        gain = percent(1 - both.best_seen / plain.best_seen)
        sentences = [
            f"By Ahn's measure, the best trip seen, the saving is {gain}.",
            f"On a rerun with fresh random numbers, {finding}.",
        ]
    else:
        sentences = [f"In a simulated store, {finding}."]
    if result.reason:
        sentences.append(result.reason)
    elif result.verdict == "no_gain":
        sentences.append(f"That rules out the {percent(result.target)} that would be worth having.")
    elif result.filled_saving:
        sentences.append(
            f"With unrated products filled in by a model, it saves "
            f"{percent_range(result.filled_saving)}."
        )
    sentences += [
        f"Against the same store, the saving with {row.strip} is {percent_range(row.over_rival)}."
        if row.accepted
        else f"Shoppers do best to ignore {row.strip}."
        for row in result.strips
        if row.kind == "own"
    ]
    setup = result.setup
    if result.protocol == "default" and setup.left_out > setup.users / 4:
        sentences.append(
            f"Of {setup.users:,} users, {setup.left_out:,} cannot reach a goal and were left out."
        )
    return " ".join(sentences)


def method(result: ShoppingResult) -> list[str]:
    setup, costs = result.setup, result.setup.costs
    liked = "interacted with it" if setup.like is None else f"rated it {setup.like:g} or more"
    goals = "; ".join(f"{goal}, {count} matches" for goal, count in setup.goals.items())
    pages = f" A further page of {setup.page_size} costs {costs.page:g} s." * bool(setup.page_size)
    paragraphs = [
        f"The store holds the {setup.products:,} most rated products, which have "
        f"{share(setup.coverage)} of all ratings. Their {setup.users:,} most active users have "
        f"rated {share(setup.fill)} of them. Half of these users shop, in a store whose shelves "
        f"and strips come from {setup.builders:,} other users. {setup.shoppers:,} shoppers were "
        f"measured; {setup.left_out:,} users cannot reach a goal and were left out of every store.",
        f"A product matches if it fits the goal and the shopper {liked}, which they learn only by "
        f"opening it. The goals: {goals}. Opening a product costs {costs.visit:g} s and changing "
        f"shelf {costs.switch:g} s.{pages} A strip holds up to {setup.strip_length} products. "
        f"In all, {result.product_views:,} product views were simulated.",
        _PAPER if result.protocol == "paper" else _DEFAULT,
        "This is a simulation of time, and no promise of revenue. It assumes that shoppers want "
        "what they liked, learn nothing from a product's thumbnail, and use the strip only as far "
        "as it pays. Light users and rarely rated products are not in it.",
    ]
    if result.protocol == "default" and setup.like is not None:
        paragraphs.append(_UNRATED)
    if result.own_strips_coverage is not None:
        paragraphs.append(
            f"The shop's own strips cover {share(result.own_strips_coverage)} of these products, "
            "and show only these products. They may have been built from the shoppers' own "
            "ratings, which flatters them, so they take no part in the verdict."
        )
    return paragraphs


_DEFAULT = (
    "An evolution strategy finds how shoppers best use each store. Every shopper is measured on "
    "fresh random numbers, with a strategy, a rival store and a strip that were chosen on other "
    "shoppers. The halves then swap roles. Intervals are 95%, paired over shoppers."
)
_UNRATED = (
    "What people chose to rate is taken as a sign of what they want. If they would like unrated "
    "products just as often, the top of a well-sorted shelf suits nearly everyone and a strip "
    "saves less, or nothing. The command recpilot shopping measures that case too."
)
_PAPER = (
    "As in Ahn's paper, an evolution strategy tunes each shopper on their own trips, one trip a "
    "strategy. The best trip seen is partly luck, so the saving comes from rerunning its strategy "
    "on fresh random numbers. The rival is weak and each strategy has memorised its shopper: "
    "base a decision on the default protocol."
)
