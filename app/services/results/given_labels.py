"""What became of the labels that people gave: which look wrong, and which were changed."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.knowledge import Source
from app.learners.labeling import Labeling
from app.learners.rechecks.suspects import Suspects
from app.learners.registry import load
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.task import Task
from app.learners.tasks.ticks import contradict
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.results import current_labels
from app.services.results.current_labels import SOURCE_NAMES, LabeledPool
from app.tables.column_names import export_names
from app.tables.export_formats import csv_lines, file_rows, guarded

CHANGE_COLUMNS = ("row", "imported_label", "final_label", "label_source")


class Numbered(NamedTuple):
    """An answer or UNKNOWN for each row, with the task that says what the numbers stand for."""

    labels: Ints
    task: Task


class ImportedLabels(BaseModel):
    rows: int  # that came with a label
    checked: int  # those of them that have an answer
    changed: int  # those whose label is now another


def kept_secret(pool: PoolOwner, now: LabeledPool) -> list[int]:
    """The rows that are withheld or that the running audit has drawn.

    Such a row's imported label, or the machine's, would tell whether its answer agreed.
    """
    drawn = pool.read(_drawn)
    return [row for row in (*now.withheld, *drawn) if row < now.geometry.rows]


def imported(pool: PoolOwner, now: LabeledPool) -> Numbered:
    """Each row's label from the file. It is UNKNOWN where there is none, or it is kept secret."""
    from_file = _from_file(pool, now)
    from_file.labels[kept_secret(pool, now)] = UNKNOWN
    return from_file


def changed(from_file: Numbered, labeling: Labeling) -> Bools:
    labels, task = from_file
    if isinstance(task, MultiLabel) and isinstance(labeling.task, MultiLabel):
        return contradict(task.ticks_of(labels), labeling.task.ticks_of(labeling.labels))
    return np.asarray((labels != UNKNOWN) & (labels != labeling.labels))


def counts(pool: PoolOwner, now: LabeledPool) -> ImportedLabels | None:
    """They stay as they are while an audit runs."""
    from_file, labeling = _from_file(pool, now), now.counted
    if not len(sources := labeling.sources[from_file.labels != UNKNOWN]):
        return None
    return ImportedLabels(
        rows=len(sources),
        checked=int(np.count_nonzero(sources == Source.HUMAN)),
        changed=int(np.count_nonzero(changed(from_file, labeling))),
    )


def doubts(pool: PoolOwner, now: LabeledPool) -> tuple[Floats, Numbered]:
    """Each given label's chance of being wrong, and the machine's label in its place.

    They stay as they are while an audit runs, or else they would tell whether its answers agree.
    """
    snapshot, suspects, version = pool.read_with_loop(
        lambda state, loop: (
            loop.snapshot(),
            Suspects(history := state.history),
            (len(history.audits), history.running_audit is None and history.position),
        )
    )
    rank = partial(load("app.learners.estimate.doubt_ranking:doubts_of"), snapshot, suspects)
    chances, machine, task = pool.labelings.run(pool.kept, now.learner, "doubts", rank, version)
    return chances, Numbered(machine, task)


def list_of_changes(context: Context, pool_id: int) -> Iterator[bytes]:
    """The rows whose imported label people have changed, as CSV for a spreadsheet."""
    pool = context.pools[pool_id]
    now = current_labels.recent(pool)
    from_file, labels, sources = imported(pool, now), now.labeling.labels, now.labeling.sources
    is_changed = changed(from_file, now.labeling)
    table, names = now.definition.table, now.definition.labels.names

    def cell(task: Task, answer: int) -> str:
        return (now.definition.separator or "").join(names[at] for at in task.labels_of(answer))

    def chunks() -> Iterator[bytes]:
        headers = export_names([table.headers[at] for at in table.file_columns], CHANGE_COLUMNS)
        yield csv_lines([map(guarded, [*CHANGE_COLUMNS, *headers])])
        first = 0
        for block in stored_rows.blocks(context.database, pool_id, now.definition):
            rows = first + np.flatnonzero(is_changed[first : first + block.count])
            cells = file_rows(table, block)[0] if len(rows) else []
            for row in rows.tolist():
                was = cell(from_file.task, from_file.labels.item(row))
                said = was, cell(now.labeling.task, labels.item(row)), SOURCE_NAMES[sources[row]]
                yield csv_lines([[row, *map(guarded, [*said, *cells[row - first]])]])
            first += block.count

    return chunks()


def _from_file(pool: PoolOwner, now: LabeledPool) -> Numbered:
    labels, task = pool.read(lambda s: (s.history.ledger.imported.copy(), s.history.ledger.task))
    # Rows or labels may have come or gone meanwhile.
    if task.classes != now.labeling.task.classes:
        return Numbered(np.full(now.geometry.rows, UNKNOWN), now.labeling.task)
    return Numbered(np.resize(labels, now.geometry.rows), task)


def _drawn(state: PoolState) -> list[int]:
    return list(audit.sample.places) if (audit := state.history.running_audit) else []
