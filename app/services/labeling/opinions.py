"""From people's queries to the opinions that the learner is told of, and the answer log."""

import random
import time

from app.arrays import UNKNOWN
from app.learners.events import OpinionsChanged
from app.learners.knowledge import Opinion
from app.learners.ledger import Ledger
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import listed, ticked
from app.runtime.change import Change
from app.runtime.pool_state import PoolState
from app.services.labeling.chosen_labels import Chosen, with_chosen
from app.services.people.accounts import Caller
from app.store.query_records import QueryRecord


def revise(
    change: Change,
    query: QueryRecord,
    state: str,
    chosen: Chosen | None = None,
    note: str | None = None,
) -> QueryRecord:
    """Save a query's next revision. A correction keeps the time of the first answer."""
    if state != query.state:
        # The first answer to a row stands, so their order must hold if the clock stalls or is set.
        earlier = [other.answered_at or 0 for other in change.state.queries.of_row(query.row)]
        now = max(time.time(), max(earlier) + 1e-6)
        query = query._replace(answered_at=now if state in ("answered", "skipped") else None)
    query = with_chosen(query, change.state.definition, chosen)
    return change.save(query._replace(state=state, note=note, revision=query.revision + 1))


def tell_learner(change: Change, row: int, picked: bool = False) -> None:
    """Log what people now say of a row, and what follows from it.

    `picked` says that a ruling was made with the machine's label in view.
    """
    state, ledger = change.state, change.state.history.ledger
    responses = [query for query in state.queries.of_row(row) if query.answered_at is not None]
    responses.sort(key=lambda query: query.answered_at or 0)
    opinions = tuple(_opinion(change, query) for query in responses)
    if opinions != ledger.all_opinions(row):
        change.apply(OpinionsChanged(row, opinions))
    for event in ledger.consequences(row, picked):
        change.apply(event)
    _mark_for_second_opinion(change, row)


def record(
    change: Change,
    caller: Caller,
    action: str,
    row: int | None,
    chosen: Chosen | None = None,
    note: str | None = None,
) -> None:
    """Add a line to the answer log."""
    label = None if chosen is None else chosen.written(change.state.definition)
    change.add_action(caller.id, action, row, label, note)


def is_awaited(ledger: Ledger, query: QueryRecord) -> bool:
    """Whether the learner waits for an answer to what this query asks."""
    if query.recheck:
        return ledger.rechecks.is_open(query.row, query.recheck)
    return query.row in ledger.open


def is_ruled(state: PoolState, row: int) -> bool:
    """Whether an admin's ruling stands above whatever else is said of the row."""
    return row in state.history.ledger.ruled


def _opinion(change: Change, query: QueryRecord) -> Opinion:
    chosen = Chosen.kept_in(query, change.state.definition.labels)
    answer = UNKNOWN if chosen is None else _answer(change, chosen)
    return Opinion(query.user_id, answer, query.kind == "ruling", query.recheck)


def _answer(change: Change, chosen: Chosen) -> int:
    """The number of these labels as an answer. A set that is new is logged first."""
    ledger = change.state.history.ledger
    if isinstance(task := ledger.task, MultiLabel):
        yes, unsaid = (listed([labels], task.classes) for labels in chosen)
        task, answers = task.listing(ticked(yes, yes == unsaid))
    else:
        task, answers = task.answers_of([chosen.numbers])
    for event in ledger.listing(task):
        change.apply(event)
    return int(answers[0])


def _mark_for_second_opinion(change: Change, row: int) -> None:
    options, of_row = change.state.definition.options, change.state.queries.of_row(row)
    said = ((query, Chosen.kept_in(query, change.state.definition.labels)) for query in of_row)
    answered = [query for query, chosen in said if chosen and not chosen.unsaid]
    # This goes by the row and not by chance, so that an undo or a restart does not draw again.
    shared = (
        options.overlap > 0 and random.Random(f"{options.seed} {row}").random() < options.overlap
    )
    history = change.state.history
    if history.ledger.fallible and history.blind(row):
        shared = False  # An audit has rechecks of its own.
    for query in of_row:
        wanted = shared and query.kind != "ruling" and answered == [query]
        if wanted != query.wants_second:
            change.save(query._replace(wants_second=wanted))
