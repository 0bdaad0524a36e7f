"""When a skipped row is given up."""

import time
from collections import Counter

from app.learners.knowledge import MAX_SKIPS
from app.runtime.pool_state import PoolState

# Someone who asked for rows this recently is taken to be still at work.
AT_WORK_SECONDS = 30


def people_at_work(state: PoolState) -> set[int]:
    now = time.time()
    return {user for user, at in state.at_work.items() if now - at < AT_WORK_SECONDS}


def barred_rows(state: PoolState, user_id: int) -> set[int]:
    """The rows that this person has skipped, or that enough people have."""
    skips = state.queries.skipped.values()
    counts = Counter(skip.row for skip in skips)
    return {s.row for s in skips if s.user_id == user_id or counts[s.row] >= MAX_SKIPS}


def someone_else_can(state: PoolState, row: int) -> bool:
    """Whether the learner should keep waiting for a row that was skipped.

    An audit counts a skip as an error, so it waits while anyone at work has yet to see the row.
    A strategy moves on at once; the row still goes to the next other person who asks.
    """
    now, of_row = time.time(), state.queries.of_row(row)
    if any(query.state == "open" and query.expires_at > now for query in of_row):
        return True
    skippers = {query.user_id for query in of_row if query.state == "skipped"}
    audited = state.history.auditing(row)
    return audited and len(skippers) < MAX_SKIPS and bool(people_at_work(state) - skippers)
