"""Expectation-maximization on labeled and unlabeled rows (Dempster, Laird and Rubin, 1977)."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from app.arrays import Floats, Ints, Sparse
from app.learners.propagators.linear import Linear
from app.learners.propagators.scores import one_hot

MAX_ROUNDS = 30
# EM has settled when a round moves less than this share of the unlabeled mass between classes.
SETTLED = 1e-3

# The maximization step. It is given each class's mass and its sums of the features, as [features,
# classes]. It returns a model whose scores are log P(row, class), up to a constant for each row.
Maximize: TypeAlias = Callable[[Floats, Floats], Linear]


def fit_em(
    labeled: Floats | Sparse, labels: Ints, unlabeled: Floats | Sparse, maximize: Maximize
) -> Linear:
    targets = one_hot(labels)
    mass, sums = targets.sum(axis=0), labeled.T @ targets
    model = maximize(mass, sums)
    before = np.zeros((unlabeled.shape[0], len(mass)), np.float32)
    for _ in range(MAX_ROUNDS):
        beliefs = chances(model.scores(unlabeled))
        if np.abs(beliefs - before).sum() / 2 <= SETTLED * len(beliefs):
            break
        model = maximize(mass + beliefs.sum(axis=0), sums + unlabeled.T @ beliefs)
        before = beliefs
    return tempered(model, labeled, targets)


def tempered(model: Linear, labeled: Floats | Sparse, targets: Floats) -> Linear:
    """Scale the scores so that the model is no surer than the labeled rows bear out.

    This is Platt's scaling, and it changes no decision. Without it, a generative model that is even
    slightly wrong is nearly certain of every row.
    """
    scores = model.scores(labeled)
    softened = (len(targets) * targets + 1 / targets.shape[1]) / (len(targets) + 1)
    factor = minimize_scalar(
        lambda factor: -np.sum(softened * log_softmax(factor * scores, axis=1), dtype=np.float64),
        bounds=(0, 1),
        options={"xatol": 1e-4},
    ).x.item()
    return Linear(factor * model.weights, factor * model.bias)


def chances(scores: Floats) -> Floats:
    # The floor keeps out subnormal numbers, on which arithmetic is many times slower.
    beliefs: Floats = softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -30), axis=1)
    return beliefs
