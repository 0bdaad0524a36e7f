"""Check the sets of labels in an archive's log. The ledger takes them on trust."""

from typing import Any

import numpy as np

from app.arrays import UNKNOWN
from app.learners.events import (
    Answered,
    Asked,
    AuditStarted,
    BulkLabeled,
    Event,
    Imported,
    OpinionsChanged,
    SetsListed,
)
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.task import Task
from app.learners.tasks.ticks import Ticks, ticked


def check_sets(event: Event, task: Task) -> None:
    """`task` is the ledger's before the event. Raises ValueError if the event does not fit it."""
    if not isinstance(task, MultiLabel):
        has_sets = isinstance(event, SetsListed | Imported) and event.sets is not None
        if has_sets or (isinstance(event, BulkLabeled) and np.ndim(event.label)):
            raise ValueError("a row of this pool has one label")
        return
    listed = len(task.sets)
    match event:
        case SetsListed(sets):
            _check_ticks(sets, task.classes)
            # With two numbers for one set, answers that agree would seem to differ.
            if len(task.listing(sets)[0].sets) != listed + len(sets):
                raise ValueError("a set is listed twice")
        case Imported(rows, labels, sets):
            if sets is not None:
                _check_ticks(sets, task.classes)
                if np.any(sets[:, 0] & sets[:, 1]):  # Only a merge of labels sets both bits.
                    raise ValueError("an imported set both has and lacks a label")
            _check_numbers(labels, listed if sets is None else len(sets), rows.shape)
        case BulkLabeled(rows, label):
            _check_numbers(label, listed, rows.shape if np.ndim(label) else ())
        case Answered(label=label):
            _check_numbers(label, listed)
        case Asked(prediction=int(prediction)):
            _check_numbers(prediction, listed)
        case OpinionsChanged(opinions=opinions):
            for opinion in opinions:
                _check_numbers(opinion.answer, listed)
        case AuditStarted(labels=labels):
            _check_numbers(labels, listed, event.weights.shape)


def _check_ticks(ticks: Ticks, classes: int) -> None:
    every = ticked(np.ones((1, classes), np.bool_))[0, 0]
    if ticks.dtype != np.uint8 or ticks.shape[1:] != (2, len(every)) or np.any(ticks & ~every):
        raise ValueError("the sets are of other labels")


def _check_numbers(given: Any, listed: int, shape: tuple[int, ...] = ()) -> None:
    numbers = np.asarray(given)
    if numbers.dtype.kind not in "iu" or numbers.shape != shape:
        raise ValueError("there is not one set for each row")
    if np.any((numbers < UNKNOWN) | (numbers >= listed)):
        raise ValueError("there is no such set")
