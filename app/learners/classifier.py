"""Label rows that are not in the pool."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints, Sparse
from app.geometry.geometry import Geometry, Space
from app.geometry.matrices import spans, unit_rows
from app.geometry.neighbor_graph import OWN_SHARE
from app.geometry.parallel import HERE, Workers
from app.learners.familiarity import SAME_ROW, Reach
from app.learners.hints import Predictions
from app.learners.label_probabilities import as_sure
from app.learners.labeling import Guesses, Labeling
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.models.portable import portable
from app.learners.models.set_model import SetModel
from app.learners.propagators.nearest import votes
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import ticked

# The search for neighbors has a seed of its own, so that a model file need not give the pool's.
SEED = 0


@dataclass(frozen=True)
class NewRows:
    """The features of new rows. Those that only a pool has are taken from their neighbors in it."""

    points: Floats
    smoothed: Floats
    embedding: Floats
    words: Sparse | None
    views: Mapping[str, Space]


class Labeled(NamedTuple):
    """What a classifier says of some consecutive rows."""

    guesses: Guesses
    familiarity: Floats  # From 0, for a row that is unlike any in the pool, to 1.
    chances: Floats | None  # The stack's probability of each label, if they were asked for.


@dataclass(frozen=True)
class Classifier:
    """All that labels new rows: what is kept of the pool's rows, their labels, and its stack.

    A copy of a pool row gets that row's label and confidence. Any other row gets the stack's, or
    else the vote of its nearest rows. Its confidence falls to that of a blind guess as the row gets
    less familiar.
    """

    classes: int
    pool: Space  # Without a stack, only the points have any columns.
    words: Sparse | None
    views: Mapping[str, Space]  # Only those that the stack reads.
    known: Guesses  # The label and the confidence of each of the pool's rows.
    reach: Reach
    stack: Model | SetModel | None
    by_vote: bool  # If so, the stack only shares out the probability that the vote leaves.

    @classmethod
    def voting(
        cls, points: Floats, labeling: Labeling, classes: int, workers: Workers = HERE
    ) -> Self:
        bare, known = Space(points, points[:, :0], points[:, :0]), _known(labeling)
        return cls(
            classes, bare, None, {}, known, Reach.of(points, SEED, workers), None, by_vote=True
        )

    @classmethod
    def with_stack(
        cls,
        geometry: Geometry,
        labeling: Labeling,
        classes: int,
        stack: Model | SetModel,
        by_vote: bool,
        workers: Workers = HERE,
    ) -> Self:
        stack, words, views = portable(stack, geometry)
        pool = Space(geometry.points, geometry.smoothed, geometry.embedding)
        reach = Reach.of(geometry.points, SEED, workers)
        return cls(classes, pool, words, views, _known(labeling), reach, stack, by_vote)

    def asks_stack(self, detailed: bool) -> bool:
        return self.stack is not None and (detailed or not self.by_vote)

    def label(
        self,
        points: Floats,
        views: Mapping[str, Floats],
        predictions: Mapping[str, Predictions],
        detailed: bool = False,
        workers: Workers = HERE,
    ) -> Iterator[Labeled]:
        """Label new rows, a chunk at a time.

        `views` has their points in each of the extra views, and `predictions` has what other
        models say of them.
        """
        stack = self.stack if self.asks_stack(detailed) else None
        own, chunks = Placing(self.pool, points, workers), list(spans(len(points), CHUNK_ROWS))
        if stack is None:
            yield from (self._tempered(own, span, self._vote(own, span), None) for span in chunks)
            return
        extra = {name: Placing(view, views[name], workers) for name, view in self.views.items()}

        def chunk(span: slice) -> tuple[Model | SetModel, NewRows]:
            words = None if self.words is None else self.words[own.neighbors[span, 0]]
            new = NewRows(*own.space(span), words, {n: v.space(span) for n, v in extra.items()})
            said = {source: each.of_rows(span) for source, each in predictions.items()}
            return stack.for_new_rows(said), new

        ask = partial(_ask, self.classes, not self.by_vote, detailed)
        replies = workers.map("Labeling the rows", ask, map(chunk, chunks), len(chunks))
        for span, (guesses, chances) in zip(chunks, replies, strict=True):
            if isinstance(stack, SetModel):
                assert chances is not None
                yield self._sets(own, span, stack, chances, detailed)
            else:
                yield self._tempered(own, span, guesses or self._vote(own, span), chances)

    def _vote(self, own: "Placing", span: slice) -> Guesses:
        """The vote of each row's nearest pool rows, weighted by nearness.

        This is the classifier trained on the whole labeling of Dasgupta, "Two faces of active
        learning" (2011), section 3.4. The confidence is the winner's share of the votes, each
        counted as far as the labeling is sure of it.
        """
        voters = own.neighbors[span]
        said = self.known.labels[voters]
        weights = own.weights[span] * (said != UNKNOWN)
        support = np.einsum("rab,rb->ra", said[:, :, None] == said[:, None, :], weights)
        labels = said[np.arange(len(said)), support.argmax(axis=1)]
        agree = said == labels[:, None]
        sure = np.sum(weights * self.known.confidence[voters], axis=1, where=agree)
        return Guesses(labels, np.minimum(sure, 1))

    def _tempered(
        self, own: "Placing", span: slice, found: Guesses, chances: Floats | None
    ) -> Labeled:
        (familiarity, nearest, is_copy), blind = self._likeness(own, span), 1 / self.classes
        sure = _lowered(found.confidence, familiarity, blind)
        if chances is not None:
            chances += (1 - familiarity[:, None]) * (blind - chances)
        labels = np.where(is_copy, self.known.labels[nearest], found.labels).astype(np.int32)
        sure = np.where(is_copy, self.known.confidence[nearest], sure).astype(np.float32)
        return Labeled(Guesses(labels, sure), familiarity, chances)

    def _sets(
        self, own: "Placing", span: slice, model: SetModel, chances: Floats, detailed: bool
    ) -> Labeled:
        """A blind guess tosses a coin for each label, and a blind chance is the label's share."""
        familiarity, nearest, is_copy = self._likeness(own, span)
        sets, sure = model.rule.choose(chances)
        sure = _lowered(sure, familiarity, 0.5**self.classes)
        sets[is_copy] = self.known.task.members(self.known.labels[nearest[is_copy]])
        sure = np.where(is_copy, self.known.confidence[nearest], sure).astype(np.float32)
        task, labels = MultiLabel(self.classes).listing(ticked(sets))
        chances = chances + (1 - familiarity[:, None]) * (model.usual - chances)
        details = as_sure(chances.clip(0, 1), sets, sure) if detailed else None
        return Labeled(Guesses(labels, sure, task), familiarity, details)

    def _likeness(self, own: "Placing", span: slice) -> tuple[Floats, Ints, Bools]:
        """Each row's familiarity, its nearest pool row, and whether it takes that one's label."""
        nearest, distances = own.neighbors[span, 0], own.distances(span)
        is_copy = (distances[:, 0] ** 2 < SAME_ROW) & (self.known.labels[nearest] != UNKNOWN)
        return self.reach.familiarity(distances), nearest, is_copy


class Placing:
    """Places new rows among their nearest rows in one view of the pool."""

    def __init__(self, pool: Space, new: Floats, workers: Workers) -> None:
        if new.shape[1] != pool.points.shape[1]:
            raise ValueError("the rows' points are not as wide as the pool's")
        self._pool, self._new = pool, _within_bounds(new, pool.points)
        rows, rng = np.arange(len(pool.points)), np.random.default_rng(SEED)
        self.neighbors, self.weights = votes(pool.points, rows, self._new, rng, workers)

    def distances(self, span: slice) -> Floats:
        """From each neighbor. Those of the search are too coarse to tell a copy."""
        differences = self._pool.points[self.neighbors[span]] - self._new[span, None]
        return np.asarray(np.linalg.norm(differences, axis=2))

    def space(self, span: slice) -> Space:
        def mean(values: Floats) -> Floats:
            near = values[self.neighbors[span]]
            return np.asarray(np.einsum("rk,rkd->rd", self.weights[span], near), np.float32)

        pool, points = self._pool, self._new[span]
        smoothed = mean(pool.smoothed) + OWN_SHARE * (points - mean(pool.points))
        return Space(points, smoothed, unit_rows(mean(pool.embedding)))


def _ask(
    classes: int, for_labels: bool, for_chances: bool, chunk: tuple[Model | SetModel, NewRows]
) -> tuple[Guesses | None, Floats | None]:
    """What a stack says of new rows. Sets follow from their chances, so only those are given."""
    model, new = chunk
    rows, chances = np.arange(len(new.points)), None
    if isinstance(model, SetModel):
        return None, model.chances(new, rows)
    if for_chances:
        chances = np.zeros((len(rows), classes))
        chances[:, model.classes] = model.probabilities(new, rows)
    return model.guesses(new, rows) if for_labels else None, chances


def _known(labeling: Labeling) -> Guesses:
    """Of the sets that a pool has ever listed, only those that its rows have now are kept."""
    task, labels = type(labeling.task)(labeling.task.classes).adopt(labeling.task, labeling.labels)
    return Guesses(labels, labeling.confidence, task)


def _lowered(confidence: Floats, familiarity: Floats, blind: float) -> Floats:
    return np.asarray(confidence - (1 - familiarity) * np.maximum(confidence - blind, 0))


def _within_bounds(new: Floats, pool: Floats) -> Floats:
    """Draw wild rows in to far outside the pool, or they would blur the search for all others."""
    bound = 4 * (1 + np.einsum("ij,ij->i", pool, pool).max() ** 0.5)
    finite = np.nan_to_num(new, nan=bound)
    lengths = np.sqrt(np.einsum("ij,ij->i", finite, finite, dtype=np.float64))
    return np.asarray(finite * (bound / np.maximum(lengths, bound))[:, None], np.float32)
