"""What people did, a row an event, with nothing merged or dropped."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.ids import Ids
from recpilot.data.summary import ReadReport

COLUMNS = (
    "users",
    "items",
    "modes",
    "kinds",
    "values",
    "times",
    "visits",
    "steps",
    "quantities",
    "prices",
)


class Kind(IntEnum):
    """From the shallowest sign of interest to the deepest, then ratings."""

    UNSTATED = 0  # the source does not say whether it is a view or a purchase
    VIEW = 1
    CART = 2
    PURCHASE = 3
    RATING = 4


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Columns of equal length, in no particular order. One that the source lacks is None.

    A part taken from it keeps the numbering, so a user or an item may then have no row.
    """

    user_ids: Ids
    item_ids: Ids
    mode_ids: Ids
    users: Ints  # int32, like items and modes; UNKNOWN for a guest
    items: Ints
    modes: Ints
    kinds: Ints  # int8, of Kind
    values: Floats | None = None  # the rating; NaN for other kinds
    times: Floats | None = None  # seconds since 1970; NaN where a row has none
    visits: Ints | None = None  # int32, the order or session; UNKNOWN where a row names none
    steps: Floats | None = None  # the order within a visit, lowest first
    quantities: Floats | None = None
    prices: Floats | None = None  # of one unit
    scale: tuple[float, float] = (0.0, 1.0)
    catalog: Catalog | None = None
    account: ReadReport = field(default_factory=ReadReport)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"Events({len(self):,} rows, {len(self.user_ids):,} × {len(self.item_ids):,})"

    def take(self, rows: Bools | Ints) -> "Events":
        """These rows, by mask or by number."""
        columns = {name: getattr(self, name) for name in COLUMNS}
        return replace(self, **{n: c[rows] for n, c in columns.items() if c is not None})
