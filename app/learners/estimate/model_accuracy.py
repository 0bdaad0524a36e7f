"""Estimate how often another model is right, from the pool's labels and their confidences."""

from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN
from app.learners.hints import Predictions
from app.learners.knowledge import Source
from app.learners.labeling import Labeling

# The range allows for the pool's labels being wrong so many times as often as they seem.
LEAST, MOST = 0.5, 2.0


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    low: float
    high: float


def accuracy_of(said: Predictions, labeling: Labeling, classes: int) -> Accuracy:
    """The share of right labels among the rows for which the model predicted one."""
    rows = np.flatnonzero(said.best != UNKNOWN)
    agrees, doubt = said.best[rows] == labeling.labels[rows], 1 - labeling.confidence[rows]
    if labeling.task.is_multi:
        sets = said.chances(rows, classes) >= 0.5
        agrees = (sets == labeling.task.members(labeling.labels[rows])).all(axis=1)
    # Where it differs from a wrong label, a model is right about as often as it is elsewhere.
    instead = max(float(agrees.mean()), 1 / max(classes - 1, 1))

    def accuracy(factor: float) -> float:
        odds = factor * doubt.astype(np.float64)
        wrong = odds / (odds + 1 - doubt)
        return float(np.where(agrees, 1 - wrong, wrong * instead).mean())

    found = [accuracy(factor) for factor in (1, LEAST, MOST)]
    # Few answers can miss a group of rows on which the model and the pool are both wrong.
    unseen = 0.5 / (1 + int(np.count_nonzero(labeling.sources == Source.HUMAN))) ** 0.5
    return Accuracy(found[0], max(min(found) - unseen, 0), min(max(found) + unseen, 1))
