"""Add a label to the sets of many rows, take one out, or replace the sets."""

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.events import BulkLabeled, Event
from app.learners.history import History
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import Ticks, over


def ticked_in_bulk(history: History, rows: Ints, ticks: Ticks) -> list[Event]:
    """The events, not yet applied, that say this of the rows and keep what else is known of them.

    An earlier answer stays above the change. Under an audit or a certificate, the labels that
    nobody has ticked are the frozen ones, so that only the rows which change count against it.
    """
    ledger, audit = history.ledger, history.running_audit or history.certifying_audit
    task = ledger.task
    assert isinstance(task, MultiLabel)
    given = np.where(ledger.bulk[rows] == UNKNOWN, ledger.imported[rows], ledger.bulk[rows])
    ticks = over(task.ticks_of(ledger.earlier[rows]), over(ticks, task.ticks_of(given)))
    if audit is not None:
        ticks = over(ticks, task.ticks_of(audit.frozen.labels[rows]))
    task, answers = task.listing(ticks)
    return [*ledger.listing(task), BulkLabeled(rows, answers)]
