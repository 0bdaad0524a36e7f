"""Estimate the labels' shares of the pool from a labeling that no audit supports."""

import numpy as np

from app.arrays import UNKNOWN
from app.learners.audit.shares import Share
from app.learners.knowledge import Source
from app.learners.labeling import Labeling


def estimated_shares(labeling: Labeling, classes: int) -> list[Share]:
    """The range runs from a label losing its doubtful rows to its gaining the others' ones."""
    places, rows = labeling.labels - UNKNOWN, len(labeling.labels)
    shares = np.bincount(places, minlength=classes + 1)[1:] / rows
    unlabeled, *own = np.bincount(places, 1 - labeling.confidence, classes + 1) / rows
    doubt = np.array(own)
    gain = (doubt.sum() - doubt) / max(classes - 1, 1) + unlabeled
    # Few labels can leave a whole group of rows under another label, with no doubt about it.
    unseen = np.sqrt(shares * (1 - shares) / (1 + np.sum(labeling.sources >= Source.IMPORTED)))
    low, high = shares - doubt - unseen, shares + np.maximum(gain, doubt) + unseen
    return [Share(*found) for found in np.array([shares, low, high]).clip(0, 1).T.tolist()]
