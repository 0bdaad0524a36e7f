"""Push a decision boundary away from the unlabeled rows.

This is the continuation method of Chapelle and Zien, "Semi-supervised classification by low density
separation" (2005).
"""

import numpy as np

from app.arrays import Floats, Ints
from app.learners.propagators.linear import Linear, Loss, fit_linear
from app.learners.propagators.rbf import RbfFeatures, pool_kernel
from app.learners.propagators.samples import labeled_sample, unlabeled_sample

# The loss on the unlabeled rows is not convex, so their weight is raised in stages, and each stage
# starts from the result of the last. These are their total weights, as shares of the labeled rows'
# total.
ANNEALING = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0)
STEPS_PER_STAGE = 25


def fit_transductive(
    labeled: Floats,
    unlabeled: Floats,
    labeled_loss: Loss,
    unlabeled_loss: Loss,
    mean_scores: Floats,
    cost: float,
) -> Linear:
    """Fit a model whose scores average `mean_scores`, so that no class can take every row."""
    features = np.vstack([labeled, unlabeled])
    # On centered features the mean score is the bias.
    center = features.mean(axis=0)
    features -= center

    def loss(scores: Floats) -> tuple[Floats, Floats]:
        values, slopes = labeled_loss(scores[: len(labeled)])
        more_values, more_slopes = unlabeled_loss(scores[len(labeled) :])
        return np.concatenate([values, more_values]), np.vstack([slopes, more_slopes])

    model = Linear.constant(features, mean_scores)
    costs = np.full(len(features), cost)
    for share in ANNEALING:
        costs[len(labeled) :] = cost * share * len(labeled) / max(len(unlabeled), len(labeled))
        model = fit_linear(features, loss, costs, model, steps=STEPS_PER_STAGE, keep_bias=True)
    return Linear(model.weights, model.bias - center @ model.weights)


def rbf_problem(
    points: Floats, rows: Ints, labels: Ints, rng: np.random.Generator
) -> tuple[RbfFeatures, Floats, Ints, Floats]:
    """Return a kernel, the labeled rows' features, their labels, and the other rows' features."""
    rbf = pool_kernel(points, rows, labels, rng)
    unlabeled = points[unlabeled_sample(len(points), rows, labels, rng)]
    rows, labels = labeled_sample(rows, labels, rng)
    return rbf, rbf.of(points[rows]), labels, rbf.of(unlabeled)
