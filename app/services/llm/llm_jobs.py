"""The server's endpoint, and how each pool's work with it is going."""

import math
import time
from dataclasses import dataclass

from app.runtime.preparer import Preparer
from app.services.llm.chat_endpoint import ChatEndpoint

POOLS_AT_ONCE = 4
GRACE_SECONDS = 2  # A stopping server waits so long for a reply that it has paid for.


@dataclass
class LlmJob:
    running: bool = True  # or waiting to run
    trouble: str | None = None
    seconds_left: float | None = None


class LlmJobs:
    def __init__(self, endpoint: ChatEndpoint | None) -> None:
        self.endpoint = endpoint
        self.runs = Preparer(POOLS_AT_ONCE)
        # There is one for each pool that has replies, and for each that has begun to ask.
        self.of_pool: dict[int, LlmJob] = {}
        self._end = math.inf

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._end

    def hold(self, pool_id: int) -> None:
        """Interrupt the work while the pool is prepared anew."""
        if pool_id in self.of_pool:
            self.of_pool[pool_id] = LlmJob()
            self.runs.cancel(pool_id)

    def stop(self, pool_id: int) -> None:
        """Return once nothing more is sent or written for a pool that is being deleted."""
        self.of_pool.pop(pool_id, None)
        self.runs.stop(pool_id)

    def close(self) -> None:
        self._end = time.monotonic() + GRACE_SECONDS
        self.runs.close()
