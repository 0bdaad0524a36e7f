"""A support vector machine with a Gaussian kernel, which sets each class against the rest.

It follows Chapelle, "Training a support vector machine in the primal" (2007).
"""

from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.linear import Linear, fit_linear
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.rbf import pool_kernel
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import one_hot

# This is the usual C, which weighs the labels against the margin.
COST = 5.0


class SVM(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        rbf = pool_kernel(geometry.points, rows, labels, rng, unlabeled_landmarks=0)
        rows, labels = labeled_sample(rows, labels, rng)
        model = fit_svm(rbf.of(geometry.points[rows]), labels)
        return rbf.guesses(model, margin_beliefs, geometry.points)


def fit_svm(features: Floats, labels: Ints, cost: float = COST) -> Linear:
    signs = 2 * one_hot(labels) - 1
    start = Linear.constant(features, signs.mean(axis=0))
    return fit_linear(features, partial(squared_hinge, signs), np.full(len(labels), cost), start)


def squared_hinge(signs: Floats, scores: Floats) -> tuple[Floats, Floats]:
    shortfall = np.maximum(1 - signs * scores, 0)
    return np.sum(shortfall**2, axis=1), -2 * signs * shortfall


def margin_beliefs(scores: Floats) -> Floats:
    """Turn scores into probabilities. Under the squared hinge, probability p scores 2p - 1."""
    return (scores + 1) / 2
