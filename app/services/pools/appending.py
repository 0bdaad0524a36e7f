"""Add a file's rows to a pool, and take them away again."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN
from app.definition.file_labels import known_labels
from app.definition.known_sets import Known
from app.definition.options import FileOptions
from app.definition.pool_definition import BeforeAppend, PoolDefinition
from app.definition.predictors import Predictor
from app.errors import Conflict
from app.geometry.inputs import Progress
from app.learners.events import Predicted
from app.limits import Limits
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.pools.editing import adopt, redefine
from app.services.pools.file_predictions import said_in_file, with_said
from app.services.pools.preparation import start_preparation
from app.services.pools.stored_predictions import rematched
from app.services.pools.uploaded_file import Parsed, Upload, parse


class MoreRows(NamedTuple):
    """A file that was read for a pool."""

    parsed: Parsed
    grown: PoolDefinition  # with the file's rows
    known: Known  # their labels
    predicted: list[Predicted]
    predictors: list[Predictor]  # with the counts of these rows alone


def append_rows(context: Context, pool_id: int, upload: Upload, options: FileOptions) -> None:
    pool = context.pools[pool_id]
    pool.edit(partial(_append, context, pool, upload, options))


def undo_append(context: Context, pool_id: int, start: int) -> None:
    """Remove the rows of the last append, which the caller names by the first of them."""
    pool = context.pools[pool_id]

    def undo() -> None:
        # The log needs no event: it forgets the predictions of rows that are gone.
        restored, _ = rematched(context, pool, _before_append(pool.definition, start))
        pool.call(partial(_remove_rows, restored=restored))
        start_preparation(context, pool)
        stored_rows.erase_rows(context.database, pool.id, start)

    pool.edit(undo)


def _append(context: Context, pool: PoolOwner, upload: Upload, options: FileOptions) -> None:
    before = pool.definition
    first = before.table.rows
    parsed, grown, known, predicted, _ = context.in_file_worker(
        partial(read_more, upload, options, before, context.settings.limits)
    )
    grown.configured()  # Refuse before storing, if a method cannot take so many rows.
    stored_rows.store_rows(context.database, pool.id, first, parsed)
    grown = grown.but(before_append=BeforeAppend(table=before.table, layout=before.layout))
    adopt(context, pool, grown, known.imported(first), predicted)


def read_more(
    upload: Upload,
    options: FileOptions,
    definition: PoolDefinition,
    limits: Limits,
    _progress: Progress,
) -> MoreRows:
    """Nothing is stored."""
    from app.tables.reading import joined

    parsed = parse(upload, options, limits, like=definition.table)
    parsed.check_matches(definition.table, definition.vector_dimensions)
    table = joined(definition.table, parsed.table)
    if table.rows > limits.max_rows:
        raise limits.refusal("max_rows", "The pool would have too many rows")
    grown = definition.but(table=table).replanned(definition)
    known = known_labels(grown, parsed.table, parsed.blocks, limits)
    said = said_in_file(parsed, grown.layout, grown.labels, grown.separator, limits)
    grown, predicted = with_said(grown, said, definition.table.rows)
    return MoreRows(parsed, grown, known, predicted, [each.predictor for each in said])


def _before_append(definition: PoolDefinition, start: int) -> PoolDefinition:
    before = definition.before_append
    if before is None or before.table.rows != start:
        raise Conflict(
            f"No append that can be undone began at row {start:,}. Only the last one can, and only "
            "while the columns keep their roles. Read the pool's `last_append`."
        )
    count = definition.undone_appends + 1
    return definition.but(
        table=before.table, layout=before.layout, before_append=None, undone_appends=count
    )


def _remove_rows(change: Change, restored: PoolDefinition) -> None:
    state, start = change.state, restored.table.rows
    asked = [query for query in state.queries if query.row >= start]
    if any(query.revision for query in asked) or np.any(
        state.history.ledger.bulk[start:] != UNKNOWN
    ):
        raise Conflict(
            "People have already answered, skipped or labeled some of the added rows, and their "
            "work would be lost. The rows stay."
        )
    redefine(change, restored)
    state.selections.clear()
    for query in asked:  # Their row numbers may come to mean other rows.
        change.save(query._replace(state="withdrawn"))
