"""Do an annotator's request on the event loop whenever it has nothing to wait for.

Such work takes a few milliseconds. Threads that take turns at the interpreter make it a third
dearer, and under load they keep each other waiting. PostgreSQL is across a network, so work on it
always gets a thread.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from app.runtime.owner import WouldWait
from app.services.context import Context

Result = TypeVar("Result")


async def inline(context: Context, work: Callable[[bool], Result]) -> Result:
    """`work` is told whether it may wait. If not, it raises `WouldWait` instead."""
    if context.database.file is not None:
        with suppress(WouldWait):
            return work(False)
    return await run_in_threadpool(work, True)
