"""Spread blocks of arithmetic over this machine's cores, or else over a cluster.

Each block is computed with one thread of BLAS, because the rounding of BLAS depends on the number
of its threads. So the results are the same wherever a block runs.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import joblib
from threadpoolctl import threadpool_limits

from app.geometry.parallel import Block, Result, Workers

# Each thread holds blocks of its own, and one thread gathers the blocks for all of them.
MAX_THREADS = 8


def allowed_threads() -> int:
    """As many as OMP_NUM_THREADS allows, or one for each core."""
    allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, int(allowed) if allowed.isdecimal() else int(joblib.cpu_count()))


def on_cores(
    workers: Workers,
    stage: str,
    work: Callable[[Block], Result],
    blocks: Iterable[Block],
    count: int,
) -> Iterator[Result]:
    """Do what `workers.map` does, but on several threads if there is no cluster."""
    if workers.client is not None:
        yield from workers.map(stage, partial(_with_one_thread, work), blocks, count)
        return
    threads = min(allowed_threads(), MAX_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        started = _ahead((pool.submit(work, block) for block in blocks), threads + 1)
        yield from workers.map(stage, Future.result, started, count)


def _with_one_thread(work: Callable[[Block], Result], block: Block) -> Result:
    # The limit stays, since it holds for the whole worker, whose other threads may rely on it.
    threadpool_limits(1, "blas")
    return work(block)


def _ahead(items: Iterable[Result], count: int) -> Iterator[Result]:
    """Yield the items, having drawn `count` more of them."""
    drawn: deque[Result] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > count:
            yield drawn.popleft()
    yield from drawn
