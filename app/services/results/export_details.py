"""The machine's label and the probabilities of a pool's rows, for an export with details."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import Ints
from app.errors import Conflict
from app.geometry.matrices import spans
from app.learners.estimate.evidence import stack_of
from app.learners.loop import Loop
from app.learners.partial_labels import PartialLabels
from app.learners.snapshot import Snapshot
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.services.results import current_labels
from app.services.results.current_labels import Begun, LabeledPool
from app.tables.detail_columns import Details, packed, packed_sets

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

CHUNK_ROWS = 1_024
AHEAD_CELLS = 2**19  # About so many probabilities are worked out at once.


def with_details(pool: PoolOwner, latest: bool) -> tuple[Begun, Details]:
    """The details are worked out as they are read, so they take no memory for the whole pool."""
    if pool.read(lambda state: state.status) != "ready":
        raise Conflict(
            "The details need the prepared pool. Download it without them, "
            "or try again when its status is ready."
        )
    if not pool.definition.labels:
        raise Conflict(
            "The pool has no labels yet, so no probabilities. Download it without details."
        )
    snapshot = None
    while snapshot is None:
        found, finish = current_labels.begin(pool, latest)
        snapshot = pool.read_with_loop(partial(_snapshot, found))
    rows, classes = len(found.labeling.labels), len(found.definition.labels)
    size = CHUNK_ROWS * max(AHEAD_CELLS // classes // CHUNK_ROWS, 1)

    @cache
    def finished() -> tuple[LabeledPool, "Model | SetModel | None"]:
        labeled = finish()
        fitted = pool.deliver(found.learner, _last_model) or snapshot.model
        return labeled, pool.labelings.run(stack_of, replace(snapshot, model=fitted))

    @lru_cache(maxsize=1)
    def stretch(first: int) -> Ints:
        return _of_rows(*finished(), snapshot.partial, np.arange(first, min(first + size, rows)))

    def details(span: slice) -> Ints:
        firsts = range(span.start - span.start % size, span.stop, size)
        return np.concatenate([stretch(n)[max(span.start - n, 0) : span.stop - n] for n in firsts])

    return Begun(found.definition, found.certified, lambda: finished()[0].labeling), details


def in_chunks(details: Details, rows: int) -> Iterator[Ints]:
    return (details(slice(*span.indices(rows))) for span in spans(rows, CHUNK_ROWS))


def _snapshot(found: LabeledPool, state: PoolState, loop: Loop) -> Snapshot | None:
    """None if the labeling is of other labels, or of a learner that numbered them otherwise."""
    has_grown = len(state.definition.labels) != len(found.definition.labels)
    return loop.snapshot() if state.learner is found.learner and not has_grown else None


def _last_model(change: Change) -> "Model | SetModel | None":
    return change.state.loop.model if change.state.loop else None


def _of_rows(
    found: LabeledPool, model: "Model | SetModel | None", ticks: PartialLabels | None, rows: Ints
) -> Ints:
    from app.learners.label_probabilities import of_pool_rows, sets_of_pool_rows
    from app.learners.models.set_model import SetModel

    geometry, labeling, classes = found.geometry, found.labeling, len(found.definition.labels)
    if isinstance(model, SetModel) or (model is None and labeling.task.is_multi):
        return packed_sets(*sets_of_pool_rows(geometry, model, labeling, ticks, rows))
    return packed(*of_pool_rows(geometry, model, labeling, classes, rows))
