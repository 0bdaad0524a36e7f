"""What an admin is shown of a pool's LLM: what would be sent, and how far the work has come."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN
from app.definition.pool_definition import PoolDefinition
from app.errors import Invalid
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.llm.llm_asker import failure_warnings, request_for
from app.services.llm.llm_checks import obstacle
from app.services.llm.llm_jobs import LlmJob
from app.services.llm.llm_prompt import Prompt, examples_in, sent_columns
from app.services.pools import stored_rows
from app.store import llm_replies
from app.store.database import Session
from app.store.schema import Pool


class LlmPreview(BaseModel):
    host: str
    model: str | None
    columns: list[str]
    row: int
    request: dict[str, Any]  # the body that would be posted for that row now


class LlmProgress(BaseModel):
    running: bool
    seconds_left: float | None
    sent: int  # the rows that count against `llm_rows`
    labeled: int
    prompt_tokens: int
    completion_tokens: int
    warnings: list[str]  # They are among the pool's too.


def preview(context: Context, pool_id: int) -> LlmPreview:
    def copy(state: PoolState) -> tuple[PoolDefinition, int, dict[int, int]]:
        first_unlabeled = int(np.argmax(state.history.ledger.known == UNKNOWN))
        return state.definition, first_unlabeled, examples_in(state.history)

    definition, row, examples = context.pools[pool_id].read(copy)
    if reason := obstacle(definition, endpoint := context.llm.endpoint):
        raise Invalid(reason)
    assert endpoint is not None
    with context.database.session() as session:
        cells_of = partial(stored_rows.cells, session, pool_id, definition)
        prompt = Prompt.of(definition, cells_of, row, examples)
    return LlmPreview(
        host=endpoint.host,
        model=endpoint.model,
        columns=list(sent_columns(definition).values()),
        row=row,
        request=request_for(endpoint, prompt),
    )


def llm_progress(
    context: Context, session: Session, pool: Pool, definition: PoolDefinition
) -> LlmProgress | None:
    """It is None for a pool that does not use the LLM and has sent it nothing."""
    most = definition.options.llm_rows
    if not most and pool.id not in context.llm.of_pool:
        return None
    job = context.llm.of_pool.get(pool.id, LlmJob())
    # This is read before the counts, so that those are final once it is false.
    running = job.running and most > 0 and pool.status != "failed"
    outcomes, prompt_tokens, completion_tokens = llm_replies.totals(session, pool.id)
    if not most and not outcomes:
        return None
    return LlmProgress(
        running=running,
        seconds_left=job.seconds_left,
        sent=outcomes.total() - outcomes[llm_replies.OUT] - outcomes[llm_replies.WAITING],
        labeled=outcomes["labeled"],
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        warnings=[*filter(None, [job.trouble]), *failure_warnings(outcomes)] if most else [],
    )
