"""Kernel ridge regression, whose leave-one-out predictions come free with the fit."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats

DIRECT = 48


@dataclass(frozen=True)
class Fit:
    ridge: float
    coefficients: Floats  # [centers, classes]
    held_out: Floats  # each row's scores, had it been left out


def whitener(gram: Floats, ridge: float) -> Floats:
    """The inverse W of the Cholesky factor of `gram` + `ridge` I, so that its inverse is WᵀW.

    Done by halves with matrix products, which keep single precision and release the GIL. numpy's
    own factorizations do not do the first, nor scipy's the second.
    """
    size = len(gram)
    if size <= DIRECT:
        return np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(size))).astype(gram.dtype)
    half = size // 2
    result = np.zeros_like(gram)
    first = result[:half, :half] = whitener(gram[:half, :half], ridge)
    below = gram[half:, :half] @ first.T
    second = result[half:, half:] = whitener(gram[half:, half:] - below @ below.T, ridge)
    result[half:, :half] = -(second @ (below @ first))
    return result


def fit_exactly(gram: Floats, targets: Floats, ridge: float) -> Fit:
    white = whitener(gram, ridge)
    coefficients = white.T @ (white @ targets)
    precision = np.einsum("ij,ij->j", white, white)
    return Fit(ridge, coefficients, targets - coefficients / precision[:, None])
