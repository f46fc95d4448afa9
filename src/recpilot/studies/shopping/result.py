"""What the shopping study found. Times are seconds a trip; savings are fractions of them."""

from typing import Literal

from recpilot.arrays import Floats
from recpilot.frozen import Frozen
from recpilot.shop.browsing import Browsing
from recpilot.shop.options import Costs, Sort
from recpilot.stats.intervals import Interval
from recpilot.studies.study import Records, StudyResult


class Setup(Frozen):
    """The store that was simulated."""

    users: int
    products: int
    fill: float  # the share of its user-product pairs that are rated
    coverage: float  # the share of all ratings that are of its products
    training_users: int  # users behind each store's shelves and strips
    shoppers: int
    left_out: int  # shoppers who cannot reach a goal on the shelves
    like: float | None  # None for clicks
    goals: dict[str, int]  # matches that end a trip
    costs: Costs
    strip_length: int
    page_size: int | None
    splits: int
    # Fitted to logs, where they allow it.
    matches: float | None = None  # that end a trip, on average
    restlessness: float | None = None  # the chance of changing category after a product
    trust: float | None = None


class VisitComparison(Frozen):
    """The shoppers are fitted to the earlier visits, and the check is against the later ones."""

    earlier: Browsing
    later: Browsing
    later_days: float | None
    simulated: Browsing  # in the store without a strip


class StripRow(Frozen):
    strip: str
    kind: Literal["simple", "control", "cf", "personal", "own"]
    seconds: float
    over_no_strip: Interval
    over_rival: Interval
    accepted: float  # the share of opened products that came from the strip


class Saving(Frozen):
    """The saving under one condition."""

    condition: str
    saving: Interval


class SizePoint(Frozen):
    training_users: int
    saving: Interval


class ShopperRow(Frozen):
    rival: float
    strip: float
    no_strip: float

    @classmethod
    def sorted(cls, rival: Floats, strip: Floats, no_strip: Floats) -> tuple["ShopperRow", ...]:
        """By time, so that a row's place does not tell whose it is."""
        rows = sorted(zip(rival.tolist(), strip.tolist(), no_strip.tolist(), strict=True))
        return tuple(cls(rival=a, strip=b, no_strip=c) for a, b, c in rows)


class Benefit(Frozen):
    """How the saving is spread over shoppers."""

    percentiles: dict[int, float]
    faster: float  # the share who are faster than in the rival store
    better_ignoring: float  # the share who are slower than if they ignored the strip


class Habit(Frozen):
    """Shoppers who follow a strip with a fixed probability, or give up."""

    strip: str
    trust: float | None  # None where it is tuned
    over_no_strip: Interval
    abandoned: Interval


class Step(Frozen):
    action: Literal["shelf", "strip", "switch"]
    shelf: str
    match: bool
    seconds: float


class Replay(Frozen):
    """One shopper, the same random numbers, two stores."""

    strip: str
    goal: str
    without_strip: tuple[Step, ...]
    with_strip: tuple[Step, ...]


class Extras(Frozen):
    """The experiments that follow the verdict."""

    all_strips: tuple[StripRow, ...]  # on the ratings left after the personalised strip's share
    own_best: Interval  # the saving if each shopper knew their own best strategy
    patience: float
    habits: tuple[Habit, ...]
    sizes: tuple[SizePoint, ...]
    critical_mass: int | None
    sensitivity: tuple[Saving, ...]


class Choice(Frozen):
    """The stores that the saving compares. A strip goes by its id, here and in every row."""

    strip: str
    rival_strip: str
    rival_sort: Sort


class ShoppingFigures(StudyResult):
    protocol: Literal["default"] = "default"
    target: float
    saving: Interval  # of the chosen strip over the rival store
    placebo_saving: Interval  # of a random strip over none
    product_views: int
    choice: Choice | None = None  # format 1 has only the names
    rival_seconds: float
    strip_seconds: float
    setup: Setup
    shoppers: tuple[ShopperRow, ...]
    filled_saving: Interval | None = None  # with unrated products filled in by a model
    control_saving: Interval | None = None  # with planted taste
    depth_needed: int | None = None  # times the items a user at which a failed control would pass
    visits: VisitComparison | None = None
    strips: tuple[StripRow, ...] = ()
    own_strips_coverage: float | None = None  # the share of products that have one of --strips
    goals: tuple[Saving, ...] = ()
    benefit: Benefit | None = None
    replay: Replay | None = None
    extras: Extras | None = None

    def rows(self) -> dict[str, tuple[Frozen, ...]]:
        extras = ("all_strips", "habits", "sizes", "sensitivity") if self.extras else ()
        own = {name: getattr(self, name) for name in ("shoppers", "strips", "goals")}
        return own | {name: getattr(self.extras, name) for name in extras}

    def tables(self) -> dict[str, Records]:
        return {
            f"shopping_{name}": list(map(_flat, rows)) for name, rows in self.rows().items() if rows
        }


def _flat(row: Frozen) -> dict[str, str | float | None]:
    record: dict[str, str | float | None] = {}
    for name, cell in row:
        if isinstance(cell, Interval):
            record |= {name: cell.estimate, f"{name}_low": cell.low, f"{name}_high": cell.high}
        else:
            record[name] = cell
    return record
