"""Label new rows with a classifier trained on a pool's labeling: Dasgupta, "Two faces of active
learning" (2011), section 3.4."""

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.learners.labeling import Guesses, Labeling
from app.learners.propagators.nearest import votes
from app.learners.propagators.scores import in_chunks


def classify(points: Floats, labeling: Labeling, new_points: Floats, seed: int) -> Guesses:
    """The vote of each new row's nearest pool rows, weighted by nearness.

    The confidence is the winner's share of the votes, each counted as far as the labeling is sure
    of it. A copy of a pool row gets that row's label and confidence.
    """
    rows = np.flatnonzero(labeling.labels != UNKNOWN)
    if len(rows) == 0:
        return Guesses.unknown(len(new_points))
    labeled = points if len(rows) == len(points) else points[rows]
    voters, weights = votes(labeled, rows, new_points, np.random.default_rng(seed))
    said = labeling.labels[voters]

    def support(chunk: slice) -> Floats:
        agree = said[chunk, :, None] == said[chunk, None, :]
        totals: Floats = np.einsum("rab,rb->ra", agree, weights[chunk])
        return totals

    leader = in_chunks(support, len(said), said.shape[1] ** 2).labels
    labels = said[np.arange(len(said)), leader]
    sure = np.sum(weights * labeling.confidence[voters], axis=1, where=said == labels[:, None])
    return Guesses(labels.astype(np.int32), np.minimum(sure, 1).astype(np.float32))
