"""The transductive SVM of Vapnik and of Joachims (1999), which keeps rows out of its margin.

It is trained by gradient descent, as in Chapelle and Zien, "Semi-supervised classification by low
density separation" (2005).
"""

from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.linear import Linear
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.scores import one_hot
from app.learners.propagators.svm import COST, margin_beliefs, squared_hinge
from app.learners.propagators.transduction import fit_transductive, rbf_problem


class TransductiveSVM(Propagator):
    max_rows = 50_000

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        rbf, labeled, labels, unlabeled = rbf_problem(geometry.points, rows, labels, rng)
        return rbf.guesses(fit_tsvm(labeled, labels, unlabeled), margin_beliefs, geometry.points)


def fit_tsvm(labeled: Floats, labels: Ints, unlabeled: Floats) -> Linear:
    signs = 2 * one_hot(labels) - 1
    hinge = partial(squared_hinge, signs)
    return fit_transductive(labeled, unlabeled, hinge, inside_margin, signs.mean(axis=0), COST)


def inside_margin(scores: Floats) -> tuple[Floats, Floats]:
    """The loss is exp(-3 score²), the paper's smooth stand-in for max(0, 1 - |score|)."""
    bumps = np.exp(-3 * np.minimum(scores**2, 10))
    return bumps.sum(axis=1), -6 * scores * bumps
