"""Have the real LLM label rows for `simulate`, before the first answer and once for all runs."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from app.definition.pool_definition import Blocks, PoolDefinition
from app.geometry.geometry import Geometry
from app.geometry.inputs import Progress
from app.learners.events import Event, Predicted
from app.learners.loop import Loop
from app.learners.teaching_rows import teaching_rows
from app.services.llm.chat_endpoint import ChatEndpoint, Refusal
from app.services.llm.llm_asker import Asker, Reply, batch_size, failure_warnings
from app.services.llm.llm_prompt import Prompt
from app.services.llm.reply_book import predicted
from app.tables.wording import counted

MOST_REFUSALS = 4  # Someone is waiting for the command, so only a rate limit is waited out longer.
MOST_SLOWDOWNS = 10


class _GivenUp(Exception):
    pass


def llm_opening(
    endpoint: ChatEndpoint,
    definition: PoolDefinition,
    blocks: Blocks,
    geometry: Geometry,
    opening: Sequence[Event],
    progress: Progress,
) -> tuple[list[Predicted], list[str]]:
    """The events that follow `opening`, and notes for the user."""
    loop, asker = Loop(geometry, opening, estimates=False), Asker(endpoint, time.sleep)
    most, sent = definition.options.llm_rows, np.zeros(geometry.rows, np.bool_)
    replies: list[Reply] = []
    events: list[Predicted] = []
    stop = None
    while stop is None and len(replies) < most:
        if not (rows := teaching_rows(loop.snapshot(), sent, batch_size(len(replies), most))):
            break
        cells, labels = _cells_of(blocks, len(definition.table.columns), rows), {}
        for row in rows:
            progress("Asking the LLM", len(replies) / min(most, geometry.rows))
            prompt = Prompt.of(definition, cells.__getitem__, row, {})
            try:
                replies.append(reply := asker.insist(partial(asker.ask, prompt), _refused))
            except _GivenUp as reason:
                stop = str(reason)
                break
            sent[row] = True
            if reply.label_id is not None:
                labels[row] = definition.labels.by_id[reply.label_id]
            if stop := asker.why_stop:
                break
        if labels:
            events.append(predicted(labels))
            loop.apply(events[-1])
    outcomes = Counter(reply.outcome for reply in replies)
    tokens = sum(reply.prompt_tokens + reply.completion_tokens for reply in replies)
    done = f"The LLM labeled {counted(outcomes['labeled'], 'row')} for {counted(tokens, 'token')}."
    stopped = [f"No more rows are sent to the LLM. {stop}"] if stop else []
    return events, [done, *failure_warnings(outcomes), *stopped]


def _refused(refusal: Refusal, times: int) -> None:
    if times >= (MOST_SLOWDOWNS if refusal.status == 429 else MOST_REFUSALS):
        raise _GivenUp(str(refusal))


def _cells_of(blocks: Blocks, width: int, rows: list[int]) -> dict[int, list[str]]:
    cells: dict[int, list[str]] = {}
    first = 0
    for block in blocks():
        if here := [row for row in rows if first <= row < first + block.count]:
            unpacked = block.rows(width)
            cells |= {row: unpacked[row - first] for row in here}
        first += block.count
    return cells
