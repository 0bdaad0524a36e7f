"""Estimate which of the rows that nobody has labeled have the label that a pool looks for."""

from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.learners.estimate.evidence import Evidence, Risk


class Remaining(NamedTuple):
    # Each row's chance of having the label. It is 0 or 1 where people have labeled the row.
    chances: Floats
    # How many of the other rows have it, and the ends of that estimate's range.
    rows: float
    low: float
    high: float


def remaining(evidence: Evidence, risk: Risk) -> Remaining:
    """With a sketch, the chances tell only how they are spread, like its guesses."""
    find, people = evidence.pool.find, evidence.pool.people.labels
    chances = np.where(evidence.guesses.labels == find, 1 - risk.machine, risk.machine)
    rows = float(chances[people == UNKNOWN].sum())
    return Remaining(np.where(people == UNKNOWN, chances, people == find), rows, rows / 2, 2 * rows)
