"""Keep the budget when a person comes back to a row for which no part of it is reserved."""

import time

from app.errors import Refused
from app.runtime.change import Change
from app.store.query_records import QueryRecord


def make_room(change: Change, query: QueryRecord) -> None:
    """See to it that an answer to this query would stay within the budget, or refuse.

    A skip frees its part of the budget, and the next row takes that at once. So a person who
    returns to the skipped row gives up the last row that they hold. No one else loses a row.
    """
    history, now = change.state.history, time.time()
    budget, ledger = history.config.budget, history.ledger
    book = ledger.rechecks
    is_paid = (
        (query.row, query.recheck) in book.answered
        if query.recheck
        else query.row in ledger.answers
    )
    is_paid |= query.state == "answered" and query.row in ledger.aside.opinions
    if budget is None or is_paid:
        return
    leases = [q for q in change.state.queries.open.values() if q.expires_at > now]
    leased = {lease.row for lease in leases}
    if query.row in leased:
        return
    # An audit cannot end without its rows, so they keep their part even while nobody holds them.
    waiting = (ledger.open | book.open) - {query.row}
    reserved = {row for row in waiting if row in leased or history.auditing(row)}
    excess = ledger.spent + len(reserved) + 1 - budget
    if excess <= 0:
        return
    spare = [
        lease
        for lease in leases
        if lease.user_id == query.user_id
        and lease.row in reserved
        and (history.auditing(query.row) or not history.auditing(lease.row))
    ]
    if excess > 1 or not spare:
        raise Refused(
            "budget",
            f"The budget of {budget:,} answers is spent, or reserved for other rows. "
            "An admin can raise it.",
        )
    change.save(max(spare)._replace(state="released"))
