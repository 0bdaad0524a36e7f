"""Expectation-maximization over labeled and unlabeled rows: Dempster, Laird and Rubin (1977)."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from app.arrays import Floats, Ints, Sparse
from app.learners.propagators.linear import Linear
from app.learners.propagators.scores import one_hot

MAX_ROUNDS = 30
# EM has settled when a round moves less than this share of the unlabeled mass between classes.
SETTLED = 1e-3

# The M-step: from each class's mass and its sums of the features [features, classes] to a model
# whose scores are log P(row, class), up to a constant for each row.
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
    return model


def chances(scores: Floats) -> Floats:
    # The floor keeps out subnormal numbers, on which arithmetic is many times slower.
    beliefs: Floats = softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -30), axis=1)
    return beliefs
