"""Estimate the labels' shares of the pool from a labeling that no audit supports."""

import numpy as np

from app.arrays import UNKNOWN
from app.learners.audit.shares import Share
from app.learners.knowledge import Source
from app.learners.labeling import Labeling
from app.learners.tasks.single_label import SingleLabel


def estimated_shares(labeling: Labeling, classes: int) -> list[Share]:
    """The range runs from a label losing its doubtful rows to its gaining the others' ones."""
    labels, risks = labeling.labels, (1 - labeling.confidence) / len(labeling.labels)
    task = labeling.task if labeling.task.is_multi else SingleLabel(classes)
    shares, doubt = task.totals(labels) / len(labels), task.totals(labels, risks)
    others = risks[labels != UNKNOWN].sum(dtype=np.float64) - doubt
    gain = others / max(classes - 1, 1) + risks[labels == UNKNOWN].sum()
    # Few labels can leave a whole group of rows under another label, with no doubt about it.
    unseen = np.sqrt(shares * (1 - shares) / (1 + np.sum(labeling.sources >= Source.IMPORTED)))
    low, high = shares - doubt - unseen, shares + np.maximum(gain, doubt) + unseen
    return [Share(*found) for found in np.array([shares, low, high]).clip(0, 1).T.tolist()]
