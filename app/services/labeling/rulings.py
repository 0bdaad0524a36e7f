"""How an admin overrules others: by labeling a row, or by withdrawing a person's answers."""

from functools import partial

from app.learners.events import Skipped
from app.learners.knowledge import RowState
from app.runtime.change import Change
from app.services.context import Context
from app.services.labeling.chosen_labels import Chosen, Given
from app.services.labeling.opinions import record, revise, tell_learner
from app.services.labeling.row_content import check_row
from app.services.labeling.skips import someone_else_can
from app.services.people.accounts import Caller


def rule(context: Context, caller: Caller, pool_id: int, row: int, given: Given | None) -> None:
    """Label a row, over whatever others say of it, or take that back with None."""
    context.pools[pool_id].call(partial(apply_ruling, caller, row, given))


def withdraw(context: Context, caller: Caller, pool_id: int, user_id: int) -> int:
    """Take back all of one person's answers and skips in a pool, and say how many."""
    return context.pools[pool_id].call(partial(apply_withdrawal, caller, user_id))


def apply_ruling(caller: Caller, row: int, given: Given | None, change: Change) -> None:
    state, labels = change.state, change.state.definition.labels
    check_row(state.definition, row)
    label = None if given is None else Chosen.named(state.definition, given)
    rulings = [q for q in state.queries.of_row(row) if q.kind == "ruling" and q.state == "answered"]
    if [Chosen.kept_in(ruling, labels) for ruling in rulings] == ([label] if label else []):
        return
    # The lists of conflicts and of skipped rows do not show the machine's label. Rows does, and
    # an earlier ruling has told the admin how it fared in the audit.
    unseen = state.history.ledger.state_of(row) in (RowState.DISPUTED, RowState.SKIPPED)
    unseen &= all(query.kind != "ruling" for query in state.queries.of_row(row))
    for ruling in rulings:
        revise(change, ruling, "released")
    if label is not None:
        revise(change, change.add_query(caller.id, row, "ruling"), "answered", label)
    record(change, caller, "rule" if label else "undo", row, label)
    tell_learner(change, row, picked=not unseen)
    if state.history.ledger.state_of(row) is RowState.SKIPPED and not someone_else_can(state, row):
        change.apply(Skipped(row))  # The learner must not begin to wait for the row again.


def apply_withdrawal(caller: Caller, user_id: int, change: Change) -> int:
    state = change.state
    theirs = [q for q in state.queries if q.user_id == user_id and q.answered_at is not None]
    if theirs:
        state.rebuild_learner()  # One rebuild costs less than following each undo.
    for query in theirs:
        label = Chosen.kept_in(query, state.definition.labels)
        record(change, caller, "withdraw", query.row, label)
        revise(change, state.queries[query.id], "withdrawn")
        tell_learner(change, query.row)
    return len(theirs)
