"""Read the true labels that `simulate` answers with, and keep them from the learner."""

from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.definition.file_labels import labels_in
from app.definition.label_set import LabelSet
from app.definition.options import PoolOptions
from app.errors import Invalid
from app.learners.tasks.multi_label import MultiLabel
from app.limits import Limits
from app.services.pools.uploaded_file import Parsed
from app.tables.known_labels import Spelled, label_key, lists_cure
from app.tables.label_lists import likely_separator
from app.tables.named_columns import find_known
from app.tables.table import Table
from app.tables.wording import counted, quoted


class Truth(NamedTuple):
    labels: list[str]
    answers: Ints  # Each row's label, or a 0 or 1 for each label where a row has several.
    columns: list[int]
    notes: list[str]


def read_truth(parsed: Parsed, name: str, options: PoolOptions, limits: Limits) -> Truth:
    table, given = parsed.table, [] if options.open_labels else options.labels or []
    column, ticks = find_known(table, name, options.columns, given, options.multi_label)
    labels, known = labels_in(
        parsed.blocks, table, column, ticks, Spelled(given), options.separator, limits
    )
    columns = list(ticks) if column is None else [column]
    _check_unseen(table, columns, options, labels)
    answers, is_missing = known.labels, known.labels == UNKNOWN
    notes: list[str] = []
    if known.sets is None:
        notes += filter(None, [lists_cure(labels)])
    else:
        task = MultiLabel(len(labels), known.sets)
        answers = task.members(known.labels).astype(np.int8)
        if found := likely_separator(labels):
            notes.append(f"{quoted(found[1])} was read as one label. Check --label-separator.")
        # A file whose labels are all known has no other way to write "none" as separated text.
        if not ticks and 0 < 2 * (empty := int(is_missing.sum())) <= table.rows:
            notes.append(
                f"{quoted(name)} is empty in {counted(empty, 'row')}, which were taken to have "
                "none of the labels."
            )
            is_missing = np.zeros_like(is_missing)
        is_missing |= (known.labels != UNKNOWN) & ~task.is_whole(known.labels)
    if len(missing := np.flatnonzero(is_missing)):
        fault = "leaves labels open" if options.multi_label else "has no label"
        raise Invalid(
            f"{name!r} {fault} in {len(missing):,} rows, first in data row "
            f"{missing[0] + 1:,}. Simulate on rows whose labels are all known."
            + (" Write [] or zeros for a row with none." if options.multi_label else "")
        )
    return Truth(labels, answers, columns, notes)


def with_first(own: LabelSet, labels: list[str], answers: Ints) -> tuple[list[str], Ints]:
    """The true labels and answers, numbered with a pool's `own` first, then those that it lacks."""
    every = own.with_added(name for name in labels if label_key(name) not in own.by_key)
    places = np.array([every.number(name) for name in labels], np.int32)
    if answers.ndim == 1:
        return every.names, places[answers]
    table = np.zeros((len(answers), len(every)), answers.dtype)
    table[:, places] = answers
    return every.names, table


def _check_unseen(table: Table, truth: list[int], options: PoolOptions, labels: list[str]) -> None:
    used = [*(options.feature_columns or []), options.label_column]
    used += [*(options.prediction_column or []), *(options.confidence_column or [])]
    for name in used:
        column, ticks = find_known(table, name, options.columns, labels, options.multi_label)
        if seen := [at for at in truth if at == column or at in ticks]:
            raise Invalid(
                f"{table.columns[seen[0]]!r} is the truth, and the learner must not see it. "
                "Use another column."
            )
