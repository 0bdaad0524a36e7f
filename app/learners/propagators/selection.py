"""Choose a hyperparameter from the labeled rows alone."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from app.arrays import Floats, Ints
from app.learners.propagators.samples import rank_in_class
from app.learners.propagators.scores import class_count, one_hot

Setting = TypeVar("Setting")

JUDGES = 500
RIDGES = (0.001, 0.01, 0.1, 1.0)
# With fewer labels than this to leave out, the choice would be noise.
MIN_JUDGES = 10


def best_setting(
    settings: Sequence[Setting],
    gram: Callable[[Setting, Ints], Floats],
    labels: Ints,
    rng: np.random.Generator,
) -> Setting:
    """The setting whose kernel predicts left-out labels best, or the first if they cannot tell.

    `gram` gives a setting's kernel among the labeled rows at some positions in `labels`.
    """
    # A label is predicted from others of its class, so many classes are judged by some of them.
    turn = rank_in_class(labels, rng) // max(5, JUDGES // class_count(labels))
    judges = np.lexsort((labels, turn))[:JUDGES]
    judged = np.unique(labels[judges], return_inverse=True)[1]
    if len(judges) - judged.max() - 1 < MIN_JUDGES:
        return settings[0]
    return min(settings, key=lambda setting: left_out_error(gram(setting, judges), judged)[0])


def left_out_error(gram: Floats, labels: Ints) -> tuple[float, float]:
    """The least leave-one-out squared error of kernel ridge regression, and its ridge."""
    targets = one_hot(labels)
    targets -= targets.mean(axis=0)
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    scale = values.mean() + 1e-12

    def error(ridge: float) -> float:
        weighted = vectors / (np.maximum(values, 0) + ridge)
        residuals = weighted @ (vectors.T @ targets) / np.sum(weighted * vectors, axis=1)[:, None]
        return float(np.mean(residuals**2))

    return min((error(ridge * scale), ridge * scale) for ridge in RIDGES)


def best_features(
    settings: Sequence[Setting],
    features: Callable[[Setting, Ints], Floats],
    labels: Ints,
    rng: np.random.Generator,
) -> Setting:
    """`best_setting` for kernels that are given as the dot products of features."""

    def gram(setting: Setting, positions: Ints) -> Floats:
        some = features(setting, positions)
        return some @ some.T

    return best_setting(settings, gram, labels, rng)
