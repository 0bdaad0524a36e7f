"""Kernel ridge regression on one-hot labels, whose leave-one-out scores come free with the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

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
    # For each labeled row, by how much its residual shrinks when its own label is not left out.
    slack: Floats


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
    return Fit(coefficients, targets - coefficients / precision[:, None], ridge * precision)


def fit_low_rank(
    basis: Basis, pool: Features, rows: Ints, targets_of: Callable[[slice], Floats], ridge: float
) -> Fit:
    """Fit by Nyström's method, in time linear in the rows. The first of them are the centers."""
    gram, count = basis.gram(), basis.size
    to_features, targets = whitener(gram, JITTER).T, targets_of(slice(count))
    scatter, moments = np.zeros((count, count)), np.zeros_like(targets)
    for span in spans(len(rows), CHUNK_ROWS):
        features = basis.at(pool, rows[span]) @ to_features
        scatter += features.T @ features
        moments += features.T @ targets_of(span)
    white = whitener(scatter, ridge).astype(np.float32)
    to_white = to_features @ white.T
    coefficients = to_white @ (white @ moments)
    others = (basis.at(pool, rows[count:][span]) for span in spans(len(rows) - count, CHUNK_ROWS))
    leverage = np.concatenate([np.square(k @ to_white).sum(axis=1) for k in chain([gram], others)])
    slack = np.maximum(1 - leverage, ridge / (1 + ridge))
    misses = (targets - gram @ coefficients) / slack[:count, None]
    return Fit(coefficients, targets - misses, slack)
