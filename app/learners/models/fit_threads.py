"""A fit that someone waits for takes several cores. One in the background leaves them to requests.

The work is cut into the same parts either way, so the result is the same to the last bit.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

MOST_THREADS = 4  # Each holds matrices of its own.
# A new thread starts with the default, so work within a part is not shared out again.
_threads = ContextVar("threads", default=1)


@contextmanager
def all_cores() -> Iterator[None]:
    token = _threads.set(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        yield
    finally:
        _threads.reset(token)


def side_by_side(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    parts = list(parts)
    if (threads := min(_threads.get(), len(parts))) < 2:
        return list(map(work, parts))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
