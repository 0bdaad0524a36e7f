"""Let only a few callers at a time do one kind of slow work."""

import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Turns:
    """Work that waits here may call a pool's owner. An owner never waits here for a pool's work."""

    def __init__(self, at_once: int = 1) -> None:
        self._places = threading.Semaphore(at_once)

    def run(
        self,
        work: Callable[Arguments, Result],
        /,
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Wait for a turn, and then do the work in the caller's thread."""
        with self._places:
            return work(*arguments, **keywords)
