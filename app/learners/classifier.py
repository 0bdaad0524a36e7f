"""Label rows that are not in the pool."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN, Floats, Sparse
from app.geometry.geometry import Geometry, Space
from app.geometry.matrices import spans, unit_rows
from app.geometry.neighbor_graph import OWN_SHARE
from app.learners.hints import Predictions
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
    views: Mapping[str, Space]


def predict(
    geometry: Geometry,
    labeling: Labeling,
    model: Model,
    new_points: Floats,
    seed: int,
    new_views: Mapping[str, Floats] | None = None,
    predictions: Mapping[str, Predictions] | None = None,
) -> Guesses:
    """The guesses of the pool's model. A copy of a pool row gets its label and confidence.

    `new_views` has the new rows' points in each of the pool's extra views, and `predictions` has
    what other models say of them.
    """
    rng, guesses = np.random.default_rng(seed), Guesses.unknown(len(new_points))
    own = Placing(geometry, new_points, rng)
    extra = {
        name: Placing(view, (new_views or {})[name], rng) for name, view in geometry.views.items()
    }
    for span in spans(len(new_points), CHUNK_ROWS):
        nearest = own.neighbors[span, 0]
        words = None if geometry.words is None else geometry.words[nearest]
        rows = NewRows(*own.space(span), words, {name: v.space(span) for name, v in extra.items()})
        said = {source: each.of_rows(span) for source, each in (predictions or {}).items()}
        found = model.for_new_rows(said).guesses(rows, np.arange(len(rows.points)))
        is_copy = np.square(rows.points - geometry.points[nearest]).sum(axis=1) < SAME_ROW
        guesses.labels[span] = np.where(is_copy, labeling.labels[nearest], found.labels)
        guesses.confidence[span] = np.where(is_copy, labeling.confidence[nearest], found.confidence)
    return guesses


class Placing:
    """Places new rows among their nearest rows in one view of the pool."""

    def __init__(self, pool: Geometry | Space, new: Floats, rng: np.random.Generator) -> None:
        self._pool, self._new = pool, new
        self.neighbors, self._weights = votes(pool.points, np.arange(len(pool.points)), new, rng)

    def space(self, span: slice) -> Space:
        def mean(values: Floats) -> Floats:
            near = values[self.neighbors[span]]
            return np.asarray(np.einsum("rk,rkd->rd", self._weights[span], near), np.float32)

        pool, points = self._pool, self._new[span]
        smoothed = mean(pool.smoothed) + OWN_SHARE * (points - mean(pool.points))
        return Space(points, smoothed, unit_rows(mean(pool.embedding)))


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
