"""When a skipped row is given up."""

import time

from app.runtime.owner import Change
from app.store.schema import Query

# After so many people have skipped a row, it is left to an admin.
MAX_SKIPS = 3
# Someone who asked for rows this recently is taken to be still at work.
AT_WORK_SECONDS = 30


def someone_else_can(change: Change, row: int, of_row: list[Query]) -> bool:
    """Whether the learner should keep waiting for a row that was skipped.

    An audit counts a skip as an error, so it waits while anyone at work has yet to see the row.
    A strategy moves on at once; the row still goes to the next other person who asks.
    """
    now = time.time()
    if any(query.state == "open" and query.expires_at > now for query in of_row):
        return True
    skippers = {query.user_id for query in of_row if query.state == "skipped"}
    at_work = {user for user, at in change.state.at_work.items() if now - at < AT_WORK_SECONDS}
    audited = change.state.history.auditing(row)
    return audited and len(skippers) < MAX_SKIPS and bool(at_work - skippers)
