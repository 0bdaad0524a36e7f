"""Label new rows with a classifier trained on a pool's labeling: Dasgupta, "Two faces of active
learning" (2011), section 3.4."""

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.learners.labeling import Guesses, Labeling
from app.learners.propagators.nearest import nearest_guesses


def classify(points: Floats, labeling: Labeling, new_points: Floats, seed: int) -> Guesses:
    rows = np.flatnonzero(labeling.labels != UNKNOWN)
    if len(rows) == 0:
        return Guesses.unknown(len(new_points))
    return nearest_guesses(points[rows], labeling.labels[rows], new_points)
