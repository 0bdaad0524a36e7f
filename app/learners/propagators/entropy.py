"""Kernel logistic regression with a penalty for being unsure of the unlabeled rows.

It follows Grandvalet and Bengio, "Semi-supervised learning by entropy minimization" (2004).
"""

from functools import partial

import numpy as np
from scipy.special import log_softmax, softmax

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.logistic import COST, log_loss
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.transduction import fit_transductive, rbf_problem


class EntropyRegularization(Propagator):
    max_rows = 50_000

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        rbf, labeled, labels, unlabeled = rbf_problem(geometry.points, rows, labels, rng)
        prior = np.log(np.bincount(labels))
        loss = partial(log_loss, labels)
        model = fit_transductive(labeled, unlabeled, loss, entropy, prior, COST)
        return rbf.guesses(model, partial(softmax, axis=1), geometry.points)


def entropy(scores: Floats) -> tuple[Floats, Floats]:
    logs = log_softmax(scores, axis=1)
    probabilities = np.exp(logs)
    entropies = -np.sum(probabilities * logs, axis=1)
    return entropies, -probabilities * (logs + entropies[:, None])
