"""Allowances that refill at a steady rate."""

import time
from collections import OrderedDict
from collections.abc import Callable

from starlette.exceptions import HTTPException

_MOST_CALLERS = 50_000


class TokenBucket:
    """A token bucket for each caller. Use it from the event loop only."""

    def __init__(self, count: int, seconds: float, clock: Callable[[], float] = time.monotonic):
        self.count = count
        self.rate = count / seconds
        self.clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, caller: str) -> None:
        """Take one, or refuse with 429 and the time to wait."""
        now = self.clock()
        left, then = self._buckets.pop(caller, (self.count, now))
        left = min(self.count, left + (now - then) * self.rate)
        self._buckets[caller] = (left - 1 if left >= 1 else left), now
        if len(self._buckets) > _MOST_CALLERS:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = int((1 - left) / self.rate) + 1
            message = f"Too many requests. Try again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
