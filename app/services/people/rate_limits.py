"""Limits on how often someone may call."""

import time
from collections import Counter

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from app.errors import TooFrequent
from app.settings import Settings

# The limit for an address is generous, because a whole office can share one.
NAMES_PER_ADDRESS = 10


class RateLimits:
    def __init__(self, settings: Settings) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._most_requests = settings.max_requests_per_second
        # Counted here, since the limiter would start a thread for nearly every request.
        self._second, self._requests = 0.0, Counter[int]()
        self._by_name = RateLimitItemPerMinute(settings.max_failed_logins_per_minute)
        self._by_address = RateLimitItemPerMinute(self._by_name.amount * NAMES_PER_ADDRESS)

    def count_request(self, user_id: int) -> None:
        if (now := time.monotonic()) >= self._second + 1:
            self._second, self._requests = now, Counter()
        self._requests[user_id] += 1
        if self._requests[user_id] > self._most_requests:
            raise TooFrequent(
                f"Too many requests: the limit is {self._most_requests:,} a second. "
                "Slow down, or raise FEWLABEL_MAX_REQUESTS_PER_SECOND on the server.",
                retry_after=1,
            )

    def count_login(self, name: str, address: str) -> None:
        """Count an attempt before it is checked, so that parallel guesses count too."""
        if not (
            self._limiter.hit(self._by_address, "address", address)
            and self._limiter.hit(self._by_name, "name", name)
        ):
            raise TooFrequent(
                f"Too many failed logins: the limit is {self._by_name.amount:,} a minute "
                "(FEWLABEL_MAX_FAILED_LOGINS_PER_MINUTE). Wait a minute, and try again.",
                retry_after=60,
            )

    def forgive_login(self, name: str, address: str) -> None:
        self._limiter.clear(self._by_name, "name", name)
        self._limiter.hit(self._by_address, "address", address, cost=-1)
