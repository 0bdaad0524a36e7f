"""Give many rows one label at once."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Ints
from app.errors import Conflict, Invalid
from app.learners.bulk_sets import ticked_in_bulk
from app.learners.events import BulkLabeled, Event
from app.learners.knowledge import Source
from app.learners.tasks.ticks import listed, ticked
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.labeling.chosen_labels import Chosen, Given
from app.services.labeling.opinions import record
from app.services.labeling.row_content import check_row
from app.services.people.accounts import Caller
from app.services.results.row_search import RowFilter, selected


class BulkChange(NamedTuple):
    """Where a row has several labels, a list is its whole set, and one label is added to that."""

    given: Given | None  # None takes the bulk labels off.
    remove: bool = False  # The label is taken out of the rows' sets.


class BulkResult(BaseModel):
    rows: int  # that were listed or that matched
    # Those of them whose label or source changed. A row with an answer keeps that.
    changed: int


def label_in_bulk(
    context: Context,
    caller: Caller,
    pool_id: int,
    chosen: list[int] | RowFilter,
    selection: str | None,
    wanted: BulkChange,
) -> BulkResult:
    """Change the bulk labels of some rows. Individual answers stay above it."""
    pool = context.pools[pool_id]
    before = pool.definition
    rows = chosen_rows(context, pool, chosen, selection)

    def command(change: Change) -> BulkResult:
        definition, ledger = change.state.definition, change.state.history.ledger
        if definition.undone_appends != before.undone_appends:
            raise Conflict("Rows were removed from the pool meanwhile. Search again.")
        labels = None if wanted.given is None else Chosen.named(definition, wanted.given)
        earlier = ledger.bulk[rows]
        apply_in_bulk(rows, wanted, change)
        if len(rows):
            note = f"taken from {len(rows)} rows" if wanted.remove else f"{len(rows)} rows"
            record(change, caller, "bulk", None, labels, note)
        changed = (ledger.bulk[rows] != earlier) & (ledger.sources[rows] != Source.HUMAN)
        return BulkResult(rows=len(rows), changed=int(np.count_nonzero(changed)))

    return pool.call(command)


def apply_in_bulk(rows: Ints, wanted: BulkChange, change: Change) -> None:
    definition, given = change.state.definition, wanted.given
    if wanted.remove and (not definition.task.is_multi or not isinstance(given, str | int)):
        raise Invalid(
            "`remove` takes one `label` or `label_id` out of rows that have several. "
            "To take bulk labels off, send `clear`."
        )
    numbers = [UNKNOWN] if given is None else Chosen.named(definition, given).numbers
    events: list[Event]
    if given is None or not definition.task.is_multi:
        events = [BulkLabeled(rows, numbers[0])]
    else:
        named = listed([numbers], len(definition.labels))
        others = ~named & isinstance(given, list)
        ticks = ticked(others, named) if wanted.remove else ticked(named, others)
        events = ticked_in_bulk(change.state.history, rows, ticks)
    for event in events if len(rows) else ():
        change.apply(event)


def chosen_rows(
    context: Context, pool: PoolOwner, chosen: list[int] | RowFilter, selection: str | None
) -> Ints:
    if isinstance(chosen, RowFilter):
        return selected(context, pool, chosen, selection).astype(np.int32)
    check_row(pool.definition, max(chosen, default=0))
    return np.unique(np.array(chosen, np.int32))
