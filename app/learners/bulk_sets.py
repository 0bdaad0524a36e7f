"""Add a label to the sets of many rows, take one out, or replace the sets."""

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.events import BulkLabeled, Event
from app.learners.history import History
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import Ticks, over


def ticked_in_bulk(history: History, rows: Ints, ticks: Ticks) -> list[Event]:
    """The events, not yet applied, that say this of the rows and keep what else is known of them.

    The sets that the change makes of an audit's frozen ones are listed too, so that it can go on.
    """
    ledger, task = history.ledger, history.ledger.task
    assert isinstance(task, MultiLabel)
    given = np.where(ledger.bulk[rows] == UNKNOWN, ledger.imported[rows], ledger.bulk[rows])
    ticks = over(ticks, task.ticks_of(given))
    task, answers = task.listing(ticks)
    said = over(task.ticks_of(ledger.aside.answers[rows]), ticks)
    for audit in history.audits:
        if audit.reason is None:
            task, _ = task.listing(over(said, task.ticks_of(audit.frozen.machine[rows])))
    return [*ledger.listing(task), BulkLabeled(rows, answers)]
