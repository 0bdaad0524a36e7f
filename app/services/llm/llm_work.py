"""Send a pool's rows to the LLM in the background, and hand its labels to the learner.

A row is recorded before it is sent, and its reply as soon as it comes. Together with `llm_rows`,
those records are the whole state of the work, so any run can take over from any other.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from app.arrays import UNKNOWN, Bools
from app.definition.pool_definition import PoolDefinition
from app.errors import NotFound
from app.learners.history import History
from app.learners.loop import Loop
from app.learners.snapshot import Snapshot
from app.learners.teaching_rows import teaching_rows
from app.runtime.change import Change
from app.runtime.owner import NotReady, PoolOwner
from app.runtime.pool_state import PoolState
from app.runtime.preparer import PreparationRun
from app.runtime.worker_processes import Cancelled
from app.services.context import Context
from app.services.llm.chat_endpoint import Refusal
from app.services.llm.llm_asker import Asker, Reply, batch_size
from app.services.llm.llm_checks import obstacle
from app.services.llm.llm_jobs import LlmJob
from app.services.llm.llm_prompt import Prompt, examples_in
from app.services.llm.reply_book import ReplyBook, predicted, unjoined
from app.services.pools.background_work import patiently
from app.store import llm_replies

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LOADING_SECONDS = 0.2
# A first refusal is worth a warning only if the endpoint asks for a longer wait than this.
BRIEF_SECONDS = 10


class _Outdated(Exception):
    """The pool has been edited, or is not ready."""


def start_llm(context: Context, pool: PoolOwner) -> None:
    """Call this after an edit or a preparation. A request under way still gets its reply."""
    if pool.id in context.llm.of_pool or pool.definition.options.llm_rows:
        _start(context, pool)


def resume_llm(context: Context) -> None:
    with context.database.session() as session:
        pools = llm_replies.pools_in_use(session)
    for pool_id in pools:
        _start(context, context.pools[pool_id])


def _start(context: Context, pool: PoolOwner) -> None:
    job = context.llm.of_pool[pool.id] = LlmJob()
    with suppress(RuntimeError):  # The server is stopping, and its next start goes on.
        context.llm.runs.start(pool.id, partial(_run, context, pool, job))


def _run(context: Context, pool: PoolOwner, job: LlmJob, run: PreparationRun) -> None:
    try:
        while patiently(run, partial(pool.read, lambda state: state.status == "ready")):
            with suppress(_Outdated):
                _Work(context, pool, job, run).do()
                break
        else:
            return  # The end of the preparation starts the next run.
    except (Cancelled, NotFound):
        return
    except Exception:
        logger.exception("Asking the LLM about pool %d failed", pool.id)
        job.trouble = "The work with the LLM met an error. The server's log has the details."
    job.running, job.seconds_left = False, None


class _Work:
    """It lasts only as long as the pool's definition does."""

    def __init__(self, context: Context, pool: PoolOwner, job: LlmJob, run: PreparationRun) -> None:
        self._llm, self._pool, self._job, self._run = context.llm, pool, job, run
        self._definition: PoolDefinition = patiently(run, lambda: pool.definition)
        self._most = self._definition.options.llm_rows
        self._book = ReplyBook(context.database, pool.id, self._definition, run)
        self._began = time.monotonic(), self._book.sent

    def do(self) -> None:
        self._join()
        endpoint, book = self._llm.endpoint, self._book
        if book.sent >= self._most:
            return
        self._job.trouble = obstacle(self._definition, endpoint)
        if endpoint is None or self._job.trouble:
            return
        asker = Asker(endpoint, self._run.pause, self._abandons)
        while book.sent < self._most and not asker.why_stop and (rows := self._next_rows()):
            for row in rows:
                if not asker.why_stop:
                    self._label(asker, row)
            self._join()
        if asker.why_stop and book.sent < self._most:
            again = "Once that is mended, set llm_rows again."
            self._job.trouble = f"No more rows are sent to the LLM. {asker.why_stop} {again}"
            logger.warning("Pool %d: %s", self._pool.id, self._job.trouble)

    def _next_rows(self) -> list[int]:
        book = self._book
        if (waiting := book.waiting) is not None:
            return [waiting]
        sent: Bools = np.zeros(self._definition.table.rows, np.bool_)
        sent[list(book.by_row)] = True
        if self._read(lambda history: bool(np.all(sent | (history.ledger.known != UNKNOWN)))):
            return []
        return teaching_rows(self._snapshot(), sent, batch_size(book.sent, self._most))

    def _snapshot(self) -> Snapshot:
        def copy(state: PoolState, loop: Loop) -> list[Snapshot]:
            return [loop.snapshot()] if self._stands(state) else []

        read = partial(self._pool.read_with_loop, copy, LOADING_SECONDS)
        while True:
            self._read(lambda _: None)  # This raises if the pool is no longer ready.
            with suppress(NotReady):
                return _only(patiently(self._run, read))

    def _label(self, asker: Asker, row: int) -> None:
        book = self._book
        is_known = self._read(lambda history: bool(history.ledger.known[row] != UNKNOWN))
        if (is_known and row != book.waiting) or book.recover(row):
            return

        def attempt() -> Reply:
            prompt = Prompt.of(self._definition, book.cells, row, self._read(examples_in))
            book.note(row, Reply(llm_replies.OUT))
            try:
                return asker.ask(prompt)
            except Refusal:
                book.note(row, Reply(llm_replies.WAITING))
                raise

        book.note(row, asker.insist(attempt, self._refused))
        since, sent_before = self._began
        pace = (time.monotonic() - since) / (book.sent - sent_before)
        left = min(self._most, self._definition.table.rows) - book.sent
        self._job.trouble, self._job.seconds_left = None, round(pace * max(left, 0))

    def _refused(self, refusal: Refusal, times: int) -> None:
        assert self._llm.endpoint is not None
        if times > 1 or self._llm.endpoint.quiet_seconds > BRIEF_SECONDS:
            trouble = f"The LLM is not labeling rows, and will be asked again. {refusal}"
            if self._job.trouble is None:
                logger.warning("Pool %d: %s", self._pool.id, trouble)
            self._job.trouble, self._job.seconds_left = trouble, None
            self._join()  # The wait may be long.

    def _join(self) -> None:
        """Hand the learner each label that it lacks."""
        labels = self._book.labels()

        def join(change: Change) -> None:
            state = change.state
            if self._stands(state) and (new := unjoined(labels, state.history.ledger.hints)):
                change.apply(predicted(new))

        if self._read(lambda history: unjoined(labels, history.ledger.hints)):
            patiently(self._run, partial(self._pool.call, join))

    def _read(self, copy: Callable[[History], Result]) -> Result:
        def read(state: PoolState) -> list[Result]:
            return [copy(state.history)] if self._stands(state) else []

        return _only(patiently(self._run, partial(self._pool.read, read)))

    def _stands(self, state: PoolState) -> bool:
        same = state.definition is self._definition or state.definition == self._definition
        return state.status == "ready" and same

    def _abandons(self) -> bool:
        return self._llm.is_out_of_time or self._pool.id not in self._llm.of_pool


def _only(found: list[Result]) -> Result:
    if not found:
        raise _Outdated
    return found[0]
