"""Limits on how often someone may call."""

from limits import RateLimitItemPerMinute, RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from app.errors import TooFrequent
from app.settings import Settings

# A whole office can share one address.
NAMES_PER_ADDRESS = 10


class Rates:
    def __init__(self, settings: Settings) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._requests = RateLimitItemPerSecond(settings.max_requests_per_second)
        self._by_name = RateLimitItemPerMinute(settings.max_failed_logins_per_minute)
        self._by_address = RateLimitItemPerMinute(self._by_name.amount * NAMES_PER_ADDRESS)

    def count_request(self, user_id: int) -> None:
        if not self._limiter.hit(self._requests, "user", str(user_id)):
            raise TooFrequent(
                f"Too many requests: the limit is {self._requests.amount:,} a second. "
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
