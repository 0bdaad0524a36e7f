"""Conditional harmonic mixing, in which each link of a directed graph has a learned matrix.

It follows Burges and Platt, "Semi-supervised learning with conditional harmonic mixing" (2006). The
matrix holds P(a row's class | its neighbor's class), and a row's belief is the mean of what its
links predict. A row has links from its nearest labeled rows, whose matrices are learned, and from
its nearest rows of any kind, which pass their beliefs on unchanged. A classifier's opinion of the
row can be one more link.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import softmax

from app.arrays import Floats, Sparse
from app.geometry.neighbor_graph import affinities, averaging, other_neighbors
from app.geometry.neighbors import exact_neighbors
from app.learners.propagators.logistic import fit_logistic
from app.learners.propagators.neighborhoods import Nodes, OnNeighborhoods, Solver, shares

LABELED_LINKS = 3
# The shares of a row's belief that come from labeled rows and from the classifier.
MIXES = ((0.01, 0.0), (0.02, 0.1), (0.1, 0.8))
EM_ROUNDS = 20
# Before the labels are seen, a matrix leans to the identity with the weight of this many labels.
PRIOR_LABELS = 2.0
MAX_ROUNDS, SETTLED = 1_000, 1e-4


class ConditionalHarmonicMixing(OnNeighborhoods):
    sizes = (10, 5)

    def solvers(self, nodes: Nodes, seed: int) -> Iterator[Solver]:
        links = averaging(affinities(nodes.near, len(nodes.points)))
        return (partial(mixed, nodes.points, links, *mix) for mix in MIXES)


def mixed(
    points: Floats, links: Sparse, from_labels: float, from_classifier: float, counts: Floats
) -> Floats:
    labeled = np.flatnonzero(counts.any(axis=1))
    given = shares(counts[labeled]).astype(np.float32)
    sources = from_labels * _by_labeled_rows(points, points[labeled], given)
    if from_classifier:
        rows, labels = np.nonzero(counts)
        scores = fit_logistic(points[rows], labels).scores(points)
        sources += from_classifier * softmax(scores, axis=1)
    # Every row draws on some label, so the iteration has one fixed point.
    passed_on, beliefs = (1 - from_labels - from_classifier) * links, np.zeros_like(sources)
    for _ in range(MAX_ROUNDS):
        before, beliefs = beliefs, sources + passed_on @ beliefs
        beliefs[labeled] = given
        if np.abs(beliefs - before).max() < SETTLED:
            break
    return beliefs.astype(np.float64)


def _by_labeled_rows(points: Floats, labeled: Floats, given: Floats) -> Floats:
    """The links from the r-th nearest labeled row share a matrix, which the labeled rows teach."""
    if len(labeled) == 1:
        return np.tile(given, (len(points), 1))
    # A class of two labels cannot fill more than one link of each.
    count = int(np.clip(len(labeled) // given.shape[1] - 1, 1, LABELED_LINKS))
    matrices = learned_matrices(given[other_neighbors(labeled, count, 0).rows.T], given)
    if len(labeled) < 2 * given.shape[1]:
        matrices = np.eye(given.shape[1], dtype=np.float32)[None]
    predicted: Floats = (given[exact_neighbors(points, labeled, count).rows.T] @ matrices).mean(0)
    return predicted


def learned_matrices(senders: Floats, targets: Floats) -> Floats:
    """Find by EM the matrices with which the links' mean predicts the targets best.

    `senders` has the shape [links, rows, classes]. The result is [links, sender's class, class].
    """
    classes = targets.shape[1]
    prior = PRIOR_LABELS * (0.99 * np.eye(classes, dtype=np.float32) + 0.01 / classes)
    matrices = np.full((len(senders), classes, classes), 1 / classes, np.float32)
    for _ in range(EM_ROUNDS):
        surprise = targets / (senders @ matrices).sum(axis=0)
        matrices = matrices * (senders.transpose(0, 2, 1) @ surprise) + prior
        matrices /= matrices.sum(axis=2, keepdims=True)
    return matrices
