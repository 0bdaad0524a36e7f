"""Choose a hyperparameter from the labeled rows alone."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from app.arrays import Floats, Ints
from app.learners.propagators.samples import rank_in_class
from app.learners.propagators.scores import class_count, one_hot

Setting = TypeVar("Setting")

JUDGES = 500
# With fewer labels than this to leave out, the choice would be noise.
MIN_JUDGES = 10
# These ridges are tried, as shares of the mean of the kernel's diagonal.
RIDGES = (0.1, 0.001, 0.01, 1.0)


def best_kernel(
    settings: Sequence[Setting],
    gram: Callable[[Setting, Ints], Floats],
    labels: Ints,
    rng: np.random.Generator,
) -> tuple[Setting, float]:
    """Choose the setting and ridge with which kernel regression best predicts left-out labels.

    If there are too few labels to tell, the first setting and ridge are chosen. `gram` gives a
    setting's kernel among the labeled rows at some positions in `labels`.
    """
    # A label can only be predicted from others of its class. So if there are very many classes, the
    # sample takes several labels from some of them instead of one label from each.
    turn = rank_in_class(labels, rng) // max(5, JUDGES // class_count(labels))
    judges = np.lexsort((labels, turn))[:JUDGES]
    seen, judged = np.unique(labels[judges], return_inverse=True)
    can_tell = len(judges) - len(seen) >= MIN_JUDGES
    trials = [
        (error, setting, ridge)
        for setting in (settings if can_tell else settings[:1])
        for ridge, error in left_out_errors(gram(setting, judges), judged).items()
    ]
    _, setting, ridge = min(trials, key=lambda trial: trial[0]) if can_tell else trials[0]
    return setting, ridge


def best_features(
    settings: Sequence[Setting],
    features: Callable[[Setting, Ints], Floats],
    labels: Ints,
    rng: np.random.Generator,
) -> tuple[Setting, float]:
    """Do the same as `best_kernel`, for kernels that are the dot products of features."""

    def gram(setting: Setting, positions: Ints) -> Floats:
        some = features(setting, positions)
        return some @ some.T

    return best_kernel(settings, gram, labels, rng)


def left_out_errors(gram: Floats, labels: Ints) -> dict[float, float]:
    """For each ridge, return the mean squared leave-one-out residual, which is α / diag(K⁻¹)."""
    targets = one_hot(labels)
    targets -= targets.mean(axis=0)
    values, vectors = np.linalg.eigh(gram.astype(np.float64))

    def error(ridge: float) -> float:
        weighted = vectors / (np.maximum(values, 0) + ridge)
        residuals = weighted @ (vectors.T @ targets) / np.sum(weighted * vectors, axis=1)[:, None]
        return float(np.mean(residuals**2))

    scale = float(values.mean()) + 1e-12
    return {share * scale: error(share * scale) for share in RIDGES}
