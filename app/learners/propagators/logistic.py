"""Multinomial logistic regression with an l2 penalty.

It is the supervised baseline of Dasgupta, "Two faces of active learning" (2011), section 3.4.
"""

from functools import partial

import numpy as np
from scipy.special import log_softmax, softmax

from app.arrays import Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.linear import Linear, fit_linear
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import class_count, in_chunks

# The weight of a label against the penalty (scikit-learn's C), for points of mean squared norm 1.
COST = 20.0


class Logistic(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        rows, labels = labeled_sample(rows, labels, rng)
        model = fit_logistic(geometry.points[rows], labels)
        return logistic_guesses(model, geometry.points)


def fit_logistic(points: Floats, labels: Ints) -> Linear:
    """Fit a model whose scores are log-probabilities, up to a constant for each row."""
    start = Linear.constant(points, np.zeros(class_count(labels)))
    return fit_linear(points, partial(log_loss, labels), np.full(len(labels), COST), start)


def logistic_guesses(model: Linear, points: Floats | Sparse) -> Guesses:
    return in_chunks(
        lambda chunk: softmax(model.scores(points[chunk]), axis=1), points.shape[0], len(model.bias)
    )


def log_loss(labels: Ints, scores: Floats) -> tuple[Floats, Floats]:
    logs = log_softmax(scores, axis=1)
    own = np.arange(len(labels)), labels
    slopes = np.exp(logs)
    slopes[own] -= 1
    return -logs[own], slopes
