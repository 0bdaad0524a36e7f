"""Label rows that are not in the pool."""

from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans, unit_rows
from app.geometry.neighbor_graph import OWN_SHARE
from app.learners.labeling import Guesses, Labeling
from app.learners.models.model import Model
from app.learners.propagators.nearest import votes
from app.learners.propagators.scores import in_chunks

CHUNK_ROWS = 8_192
# A new row at a smaller squared distance from a row of the pool is a copy of it.
SAME_ROW = 1e-8


@dataclass(frozen=True)
class NewRows:
    """The features of new rows. Those that only a pool has are taken from their neighbors in it."""

    points: Floats
    smoothed: Floats
    embedding: Floats
    words: Sparse | None


def predict(
    geometry: Geometry, labeling: Labeling, model: Model, new_points: Floats, seed: int
) -> Guesses:
    """The guesses of the pool's model. A copy of a pool row gets its label and confidence."""
    rng, guesses = np.random.default_rng(seed), Guesses.unknown(len(new_points))
    neighbors, weights = votes(geometry.points, np.arange(geometry.rows), new_points, rng)
    for span in spans(len(new_points), CHUNK_ROWS):
        rows = _placed(geometry, new_points[span], neighbors[span], weights[span])
        found, nearest = model.guesses(rows, np.arange(len(rows.points))), neighbors[span, 0]
        is_copy = np.square(rows.points - geometry.points[nearest]).sum(axis=1) < SAME_ROW
        guesses.labels[span] = np.where(is_copy, labeling.labels[nearest], found.labels)
        guesses.confidence[span] = np.where(is_copy, labeling.confidence[nearest], found.confidence)
    return guesses


def _placed(geometry: Geometry, points: Floats, neighbors: Ints, weights: Floats) -> NewRows:
    def mean(values: Floats) -> Floats:
        return np.asarray(np.einsum("rk,rkd->rd", weights, values[neighbors]), np.float32)

    smoothed = mean(geometry.smoothed) + OWN_SHARE * (points - mean(geometry.points))
    words = None if geometry.words is None else geometry.words[neighbors[:, 0]]
    return NewRows(points, smoothed, unit_rows(mean(geometry.embedding)), words)


def classify(points: Floats, labeling: Labeling, new_points: Floats, seed: int) -> Guesses:
    """The vote of each new row's nearest pool rows, weighted by nearness.

    This serves a pool whose propagator leaves no model. It is the classifier trained on the whole
    labeling of Dasgupta, "Two faces of active learning" (2011), section 3.4.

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
