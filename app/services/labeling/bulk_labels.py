"""Give many rows one label at once."""

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Ints
from app.errors import Conflict
from app.learners.events import BulkLabeled
from app.learners.knowledge import Source
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.labeling.opinions import record
from app.services.labeling.row_content import check_row
from app.services.people.accounts import Caller
from app.services.results.row_search import RowFilter, selected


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
    given: str | int | None,
) -> BulkResult:
    """Give rows a bulk label, or take it off with None. Individual answers stay above it."""
    pool = context.pools[pool_id]
    before = pool.definition
    rows = chosen_rows(context, pool, chosen, selection)

    def command(change: Change) -> BulkResult:
        definition, ledger = change.state.definition, change.state.history.ledger
        if definition.undone_appends != before.undone_appends:
            raise Conflict("Rows were removed from the pool meanwhile. Search again.")
        position = None if given is None else definition.labels.number(given)
        answer = UNKNOWN if position is None else ledger.task.answer_of([position])
        changed = (ledger.bulk[rows] != answer) & (ledger.sources[rows] != Source.HUMAN)
        if len(rows):
            change.apply(BulkLabeled(rows, answer))
            record(
                change, caller, "bulk", None, definition.labels.at(position), f"{len(rows)} rows"
            )
        return BulkResult(rows=len(rows), changed=int(np.count_nonzero(changed)))

    return pool.call(command)


def chosen_rows(
    context: Context, pool: PoolOwner, chosen: list[int] | RowFilter, selection: str | None
) -> Ints:
    if isinstance(chosen, RowFilter):
        return selected(context, pool, chosen, selection).astype(np.int32)
    check_row(pool.definition, max(chosen, default=0))
    return np.unique(np.array(chosen, np.int32))
