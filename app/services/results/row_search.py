"""Find rows, and label many at once."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StringConstraints

from app.arrays import UNKNOWN, Bools, Ints
from app.definition.fields import Strict, Whole
from app.errors import Invalid
from app.learners.events import BulkLabeled
from app.runtime.owner import LivePool
from app.services.context import Context
from app.services.labeling.answers import record
from app.services.labeling.row_content import Content, check_row, content_of
from app.services.paging import Page, Window, by_position
from app.services.people.accounts import Caller
from app.services.pools import stored_rows
from app.services.results import current_labels
from app.services.results.current_labels import SOURCE_NAMES, Snapshot

Share = Annotated[float, Field(ge=0, le=1)]


class RowFilter(Strict):
    q: Annotated[str, StringConstraints(max_length=1_000)] = ""
    label_id: Whole | None = None
    source: Literal["human", "bulk", "imported", "inferred", "propagated"] | None = None
    min_confidence: Share = 0
    max_confidence: Share = 1
    cluster: Whole | None = None  # a node of the tree


class RowSearch(RowFilter, Window):
    order: Literal["row", "confidence"] = "row"  # confidence: the least sure first
    like: Whole | None = None  # a row: order by likeness to it instead


class RowView(Content):
    label_id: int | None
    source: str
    confidence: float | None
    # A running audit awaits this row's answer, so the machine's label is withheld.
    withheld: bool


class Rows(Page[RowView]):
    total: int


def search(context: Context, pool_id: int, wanted: RowSearch) -> Rows:
    pool = context.pools[pool_id]
    snapshot = current_labels.recent(pool)
    definition, labeling = snapshot.definition, snapshot.labeling
    withheld = _withheld(pool, definition.table.rows)
    rows = _matching(context, pool, snapshot, wanted, withheld)
    if wanted.like is not None:
        check_row(definition, wanted.like)
        points = snapshot.geometry.points
        distances = np.einsum("ij,ij->i", points, points) - 2 * (points @ points[wanted.like])
        distances[wanted.like] = -np.inf
        rows = rows[np.argsort(distances[rows], kind="stable")]
    elif wanted.order == "confidence":
        rows = rows[np.argsort(labeling.confidence[rows], kind="stable")]
    part, cursor = by_position(wanted, len(rows))
    items = []
    with context.database.session() as session:
        for row in rows[part].tolist():
            label = None if withheld[row] else definition.labels.at(labeling.labels.item(row))
            items.append(
                RowView(
                    **dict(content_of(context, session, pool_id, definition, row)),
                    label_id=label.id if label else None,
                    source=SOURCE_NAMES[labeling.sources[row]],
                    confidence=round(labeling.confidence.item(row), 4) if label else None,
                    withheld=withheld.item(row),
                )
            )
    return Rows(items=items, next_cursor=cursor, total=len(rows))


def label_in_bulk(
    context: Context,
    caller: Caller,
    pool_id: int,
    chosen: list[int] | RowFilter,
    given: str | int | None,
) -> int:
    """Give rows a bulk label, or take it off with None. Individual answers stay above it."""
    pool = context.pools[pool_id]
    if isinstance(chosen, RowFilter):
        snapshot = current_labels.recent(pool)
        rows = _matching(
            context, pool, snapshot, chosen, _withheld(pool, snapshot.definition.table.rows)
        )
    else:
        check_row(pool.definition, max(chosen, default=0))
        rows = np.unique(np.array(chosen, np.int32))
    with pool.change() as change:
        labels = change.state.definition.labels
        number = UNKNOWN if given is None else labels.number(given)
        if len(rows):
            change.apply(BulkLabeled(rows.astype(np.int32), number))
            record(change, caller, "bulk", None, labels.at(number), f"{len(rows)} rows")
    return len(rows)


def _withheld(pool: LivePool, rows: int) -> Bools:
    withheld = np.zeros(rows, np.bool_)
    with pool.held() as state:
        history = state.history
        unanswered = history.ledger.open | history.ledger.skipped
        withheld[[row for row in unanswered if row < rows and history.auditing(row)]] = True
    return withheld


def _matching(
    context: Context, pool: LivePool, snapshot: Snapshot, wanted: RowFilter, withheld: Bools
) -> Ints:
    labeling, tree = snapshot.labeling, snapshot.geometry.tree
    confidence = labeling.confidence
    keep = (confidence >= wanted.min_confidence) & (confidence <= wanted.max_confidence)
    if wanted.label_id is not None:
        keep &= (labeling.labels == snapshot.definition.labels.number(wanted.label_id)) & ~withheld
    if wanted.source is not None:
        keep &= labeling.sources == SOURCE_NAMES.index(wanted.source)
    if wanted.cluster is not None:
        if wanted.cluster > tree.root:
            raise Invalid(f"There is no cluster {wanted.cluster}. Read the pool's tree again.")
        keep &= np.isin(np.arange(tree.rows), tree.rows_under(wanted.cluster), kind="table")
    if wanted.q:
        keep &= _containing(context, pool, snapshot, wanted.q)
    return np.flatnonzero(keep)


def _containing(context: Context, pool: LivePool, snapshot: Snapshot, text: str) -> Bools:
    """Which rows hold the text. The last search is kept, since its pages follow."""
    table = snapshot.definition.table
    with pool.held() as state:
        cache = state.cache
    kept: tuple[str, Bools] | None = cache.get("search")
    if kept is not None and kept[0] == text and len(kept[1]) == table.rows:
        return kept[1]
    found, first = np.zeros(table.rows, np.bool_), 0
    for block in stored_rows.blocks(context.database, pool.id, snapshot.definition):
        found[[first + index for index in block.matching(text, len(table.columns))]] = True
        first += block.count
    cache["search"] = text, found
    return found
