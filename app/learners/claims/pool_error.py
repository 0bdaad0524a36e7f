"""The claim that few of the export's labels are wrong."""

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learners.claims.claim import Claim
from app.learners.tasks.task import Task


class PoolError(Claim):
    def population(self, labels: Ints, confidence: Floats) -> Bools:
        return np.ones(len(labels), np.bool_)

    def loses(self, task: Task, label: int, answer: int) -> bool:
        return not task.agree(label, answer)
