"""Estimate the share of the pool that belongs under labels which nobody has named yet.

Among random answers, the share that have a label's only row is the chance that the next one brings
a new label (Good, 1953). A strategy's own queries meet new kinds more often than random rows do,
so the odds are lowered for them.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN
from app.learners.audit.sample import AUDIT
from app.learners.ledger import Ledger
from app.learners.wilson import wilson

LEAST_ANSWERS = 10
# The odds of a new kind among chosen rows, over those among random ones: as a rule, and at most.
CHOSEN_ODDS, MOST_CHOSEN_ODDS = 3, 9
REACH = 1.64  # The range reaches this many standard deviations to each side.


class Unseen(NamedTuple):
    share: float
    low: float
    high: float


def unseen_share(ledger: Ledger) -> Unseen | None:
    """None while there are too few answers to tell."""
    answers = ledger.last_answers()
    rows = np.flatnonzero(answers != UNKNOWN)
    if len(rows) < LEAST_ANSWERS:
        return None
    standing = np.where(answers == UNKNOWN, ledger.known, answers)
    is_lone = ledger.task.totals(standing) == 1
    lone = ledger.task.members(answers[rows])[:, is_lone].any(axis=1).mean()
    draws = (ledger.draws.get(row) for row in rows.tolist())
    chosen = np.mean([not draw or not (draw.uniform or draw.strategy == AUDIT) for draw in draws])
    # The estimate's error varies about twice as much as a plain share would.
    low, high = wilson(float(lone) * len(rows) / 2, len(rows) / 2, REACH)
    odds = np.array([CHOSEN_ODDS, MOST_CHOSEN_ODDS, 1]) ** chosen
    shares = np.array([min(lone, 1 - 1 / len(rows)), low, high])
    shares /= shares + (1 - shares) * odds
    return Unseen(*(shares * np.mean(standing == UNKNOWN)).tolist())
