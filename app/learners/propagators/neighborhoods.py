"""What the methods have in common that build a graph of their own from each row's neighbors.

How many neighbors suit a pool depends on its labels: a few follow a thin manifold, and a hundred
average out noise. So each method offers several solvers, and cross-validation picks one.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
from scipy.special import expit

from app.arrays import Floats, Ints, Sparse
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.geometry.neighbor_graph import affinities, distinct_rows, other_neighbors
from app.geometry.neighbors import Neighbors
from app.learners.labeling import Guesses
from app.learners.propagators.nearest import votes
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.samples import rank_in_class
from app.learners.propagators.scores import class_count, from_scores
from app.learners.propagators.selection import MIN_JUDGES
from app.learners.shape import Shape

# A solver is given the number of labels of each class in each node, as [nodes, classes], and
# returns beliefs of that shape. Every class has a label. A node that no label reaches gets zeros.
Solver: TypeAlias = Callable[[Floats], Floats]

MAX_CLASSES = 100
FOLDS = 5
# No further fold is held out once this many labels have judged the solvers.
JUDGES = 200
# A graph is not tried if its links times the classes would be more than this.
MAX_WORK = 10_000_000


@dataclass(frozen=True)
class Nodes:
    """The pool's distinct rows, each with its nearest others."""

    points: Floats
    near: Neighbors

    def cut_to(self, size: int) -> Self:
        rows, distances = self.near
        return type(self)(self.points, Neighbors(rows[:, :size], distances[:, :size]))

    def graph(self) -> Sparse:
        """Return symmetric weights, which fall with distance as those of the pool's graph do."""
        weights = affinities(self.near, len(self.points)).astype(np.float64)
        return ((weights + weights.T) / 2).tocsr()


class OnNeighborhoods(Propagator):
    max_rows = 20_000
    # These numbers of neighbors are tried. The first is taken if the labels are too few to tell.
    sizes: ClassVar[tuple[int, ...]]

    @abstractmethod
    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        """Yield a solver for each setting of the method, the usual one first."""

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if shape.classes > MAX_CLASSES:
            raise Invalid(
                f"This propagator handles up to {MAX_CLASSES} labels, and the pool has "
                f"{shape.classes:,}. Choose stack, which handles any number."
            )

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        # Copies of a row would fill each other's lists of neighbors, so they are one node.
        firsts, node_of = distinct_rows(geometry.points)
        counts = np.zeros((len(firsts), class_count(labels)))
        np.add.at(counts, (node_of[rows], labels), 1)
        points, is_labeled = geometry.points[firsts], counts.sum(axis=1) > 0
        beliefs = counts if is_labeled.all() else self._best(points, counts, rng)(counts)
        guesses = from_scores(np.where(is_labeled[:, None], counts, beliefs))
        # A row that no label reached takes the nearest one, with the confidence of a blind guess.
        if len(cut_off := np.flatnonzero(~is_labeled & (beliefs.max(axis=1) <= 0))):
            said, _ = votes(geometry.points[rows], labels, points[cut_off], rng)
            guesses.labels[cut_off] = said[:, 0]
        return Guesses(guesses.labels[node_of], guesses.confidence[node_of])

    def _best(self, points: Floats, counts: Floats, rng: np.random.Generator) -> Solver:
        seed, folds = int(rng.integers(2**31)), held_out_folds(counts, rng)
        # A neighborhood should fit well inside a class of average size.
        most = min(MAX_WORK / counts.size, len(points) / counts.shape[1] / 2)
        sizes = [self.sizes[0], *(size for size in self.sizes[1:] if folds and size <= most)]
        nodes = Nodes(points, other_neighbors(points, max(sizes), seed))
        solvers = (each for size in sizes for each in self.solvers(nodes.cut_to(size), seed))
        if not folds:
            return next(solvers)
        return min(solvers, key=lambda solver: held_out_error(solver, counts, folds))


def held_out_folds(counts: Floats, rng: np.random.Generator) -> list[Ints]:
    """Split the labeled nodes into folds, or return none if they are too few to judge by."""
    labeled = np.flatnonzero(counts.any(axis=1))
    is_judge = np.ones(len(labeled), bool)
    # A class with one node could not be predicted, and a solver needs a label of each.
    has_class = counts[labeled] > 0
    is_judge[has_class[:, has_class.sum(axis=0) < FOLDS].any(axis=1)] = False
    judges = labeled[is_judge]
    if len(judges) < MIN_JUDGES:
        return []
    turns = rank_in_class(counts[judges].argmax(axis=1), rng) % FOLDS
    folds = [judges[turns == turn] for turn in range(FOLDS)]
    kept = [fold for fold in folds if (counts[fold].sum(axis=0) < counts.sum(axis=0)).all()]
    return kept[: -(-JUDGES * FOLDS // len(judges))]


def held_out_error(solver: Solver, counts: Floats, folds: list[Ints]) -> float:
    """Return the share of wrong labels in the folds, where a near tie counts as about half."""
    margins = []
    for fold in folds:
        rest = counts.copy()
        rest[fold] = 0
        beliefs = solver(rest)[fold]
        beliefs /= np.maximum(beliefs.sum(axis=1, keepdims=True), 1e-300)
        is_given = counts[fold] > 0
        margins.append((beliefs * is_given).max(axis=1) - (beliefs * ~is_given).max(axis=1))
    leads = np.concatenate(margins)
    return float(expit(-4 * leads / (np.abs(leads).mean() + 1e-12)).mean())


def shares(counts: Floats) -> Floats:
    """Scale each row to a sum of 1. A row of zeros is left as it is."""
    scaled: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    return scaled
