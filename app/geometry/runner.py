"""Say where the slow work on a prepared pool runs. The result is the same in every place."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

MOST_THREADS = 8  # Each holds matrices of its own.


class Runner:
    """This one works in this process. `app/runtime` has others, for another process or a cluster.

    So a piece of work must hold all that it needs, but for the geometry, and change nothing.
    """

    def run(self, work: Callable[[], Result]) -> Result:
        return self.run_all([work])[0]

    def run_all(self, works: Sequence[Callable[[], Result]]) -> list[Result]:
        """Run the pieces side by side, and return their results in order."""
        if len(works) <= 1:
            return [work() for work in works]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            return list(threads.map(lambda work: work(), works))
