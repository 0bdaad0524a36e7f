"""Kernel ridge regression on one-hot labels, whose leave-one-out scores come free with the fit."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.matrices import spans
from app.learners.models.kernel import Basis
from app.learners.models.views import Features

DIRECT_ROWS = 32
CHUNK_ROWS = 2048
# This keeps the centers' own matrix invertible when some of them are alike.
JITTER = 0.003


@dataclass(frozen=True)
class Fit:
    coefficients: Floats  # Its shape is [centers, classes].
    held_out: Floats  # The scores that each center would get if its own label were left out.


def one_hot(labels: Ints, classes: int) -> Floats:
    return np.asarray(labels[:, None] == np.arange(classes), np.float32)


def whitener(gram: Floats, ridge: float) -> Floats:
    """Return W such that WᵀW is the inverse of `gram` + `ridge` I.

    W is an inverted block Cholesky factor. It is built from halves by matrix products, which stay
    in single precision and let other threads run. numpy's own factorizations use double precision,
    and scipy's block other threads.
    """
    if len(gram) <= DIRECT_ROWS:
        values, vectors = np.linalg.eigh(gram)
        small: Floats = (vectors / np.sqrt(np.maximum(values, 0) + ridge)).T
        return small
    half = len(gram) // 2
    result = np.zeros_like(gram)
    first = result[:half, :half] = whitener(gram[:half, :half], ridge)
    below = gram[half:, :half] @ first.T
    second = result[half:, half:] = whitener(gram[half:, half:] - below @ below.T, ridge)
    result[half:, :half] = -(second @ (below @ first))
    return result


def fit_exactly(gram: Floats, targets: Floats, ridge: float) -> Fit:
    """Fit with every labeled row as a center. If left out, row i scores yᵢ - αᵢ / (K⁻¹)ᵢᵢ."""
    white = whitener(gram, ridge)
    coefficients = white.T @ (white @ targets)
    precision = np.einsum("ij,ij->j", white, white)
    return Fit(coefficients, targets - coefficients / precision[:, None])


def fit_low_rank(
    basis: Basis, pool: Features, rows: Ints, labels: Ints, classes: int, ridge: float
) -> Fit:
    """Fit by Nyström's method, in time linear in the rows. The first of them are the centers."""
    gram, count = basis.gram(), basis.size
    to_features = whitener(gram, JITTER).T
    scatter, moments = np.zeros((count, count)), np.zeros((count, classes), np.float32)
    for span in spans(len(rows), CHUNK_ROWS):
        features = basis.at(pool, rows[span]) @ to_features
        scatter += features.T @ features
        moments += features.T @ one_hot(labels[span], classes)
    white = whitener(scatter, ridge).astype(np.float32)
    coefficients = to_features @ (white.T @ (white @ moments))
    leverage = np.square(gram @ to_features @ white.T).sum(axis=1, keepdims=True)
    targets = one_hot(labels[:count], classes)
    misses = (targets - gram @ coefficients) / np.maximum(1 - leverage, ridge / (1 + ridge))
    return Fit(coefficients, targets - misses)
