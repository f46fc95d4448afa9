"""What each event of a log brought in."""

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.events import Events, Kind


def revenue_of(events: Events) -> Floats | None:
    """Price times quantity on purchases, and 0 elsewhere. None where nothing was paid."""
    if events.prices is None:
        return None
    bought = events.kinds == Kind.PURCHASE
    # Numbered steps with no quantities are a path through the pages, whose prices nobody paid.
    if events.quantities is not None or events.steps is None:
        bought |= events.kinds == Kind.UNSTATED
    units = 1.0 if events.quantities is None else np.nan_to_num(events.quantities, nan=1.0)
    paid = np.where(bought, np.nan_to_num(events.prices) * units, 0.0)
    return paid if paid.sum() > 0 else None
