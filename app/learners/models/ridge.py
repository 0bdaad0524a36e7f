"""Kernel ridge regression on one-hot labels, whose leave-one-out scores come free with the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.matrices import spans
from app.learners.models.fit_threads import side_by_side
from app.learners.models.kernel import LARGE, Basis
from app.learners.models.views import Features

DIRECT_ROWS = 32
# A large triangular matrix is multiplied in strips of this many rows, which skip most of its zeros.
STRIP_ROWS = 192
CHUNK_ROWS = 2048
# This keeps the centers' own matrix invertible when some of them are alike.
JITTER = 0.003


@dataclass(frozen=True)
class Fit:
    coefficients: Floats  # Its shape is [centers, classes].
    held_out: Floats  # The scores that each labeled row would get if its own label were left out.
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
    white = gram.copy()
    _whiten(white, ridge, STRIP_ROWS if len(gram) > LARGE else LARGE)
    return white


def _whiten(matrix: Floats, ridge: float, strip: int) -> None:
    """Replace a symmetric matrix, of which only the lower half is read, by its whitener."""
    if len(matrix) <= DIRECT_ROWS:
        values, vectors = np.linalg.eigh(matrix)
        matrix[:] = (vectors / np.sqrt(np.maximum(values, 0) + ridge)).T
        return
    half = len(matrix) // 2
    first, corner, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    _whiten(first, ridge, strip)
    below = _whitened(corner, first, strip)

    def explain(part: slice) -> None:
        second[part, : part.stop] -= below[part] @ below[: part.stop].T

    _in_strips(explain, len(second), strip)
    _whiten(second, ridge, strip)
    carried = np.empty_like(below)

    def carry(part: slice) -> None:
        start = max(part.start - DIRECT_ROWS, 0)
        carried[:, part] = below[:, start:] @ first[start:, part]

    def finish(part: slice) -> None:
        end = part.stop + DIRECT_ROWS
        corner[part] = -(second[part, :end] @ carried[:end])

    _in_strips(carry, half, strip)
    _in_strips(finish, len(second), strip)
    matrix[:half, half:] = 0


def _whitened(rows: Floats, white: Floats, strip: int) -> Floats:
    """Return `rows @ white.T`. A whitener has only zeros from DIRECT_ROWS above its diagonal."""
    result = np.empty_like(rows, order="C")

    def fill(part: slice) -> None:
        end = part.stop + DIRECT_ROWS
        result[:, part] = rows[:, :end] @ white[part, :end].T

    _in_strips(fill, len(white), strip)
    return result


def _in_strips(work: Callable[[slice], None], rows: int, strip: int) -> None:
    side_by_side(work, spans(rows, strip))


def fit_exactly(gram: Floats, targets: Floats, ridge: float) -> Fit:
    """Fit with every labeled row as a center. If left out, row i scores yᵢ - αᵢ / (K⁻¹)ᵢᵢ."""
    white = whitener(gram, ridge)
    coefficients = white.T @ (white @ targets)
    precision = np.einsum("ij,ij->j", white, white)
    return Fit(coefficients, targets - coefficients / precision[:, None], ridge * precision)


def fit_low_rank(basis: Basis, pool: Features, rows: Ints, targets: Floats, ridge: float) -> Fit:
    """Fit by Nyström's method, in time linear in the rows. The first of them are the centers."""
    count, chunks = basis.size, list(spans(len(rows), CHUNK_ROWS))
    to_features = whitener(basis.gram(), JITTER)
    scatter, moments = np.zeros((count, count)), np.zeros((count, targets.shape[1]), np.float32)

    def gather(features: Floats, part: slice) -> None:
        scatter[part, : part.stop] += features[:, part].T @ features[:, : part.stop]

    for chunk in chunks:
        features = _whitened(basis.at(pool, rows[chunk]), to_features, STRIP_ROWS)
        _in_strips(partial(gather, features), count, STRIP_ROWS)
        moments += features.T @ targets[chunk]
    _whiten(scatter, ridge, STRIP_ROWS)
    white = scatter.astype(np.float32)
    to_white = _whitened(to_features.T, white, STRIP_ROWS).T
    coefficients = to_white.T @ (white @ moments)
    slack, held_out = np.empty(len(rows), np.float32), np.empty_like(targets)
    for chunk in chunks:
        likeness = basis.at(pool, rows[chunk])
        leverage = np.square(_whitened(likeness, to_white, STRIP_ROWS)).sum(axis=1)
        slack[chunk] = np.maximum(1 - leverage, ridge / (1 + ridge))
        misses = (targets[chunk] - likeness @ coefficients) / slack[chunk, None]
        held_out[chunk] = targets[chunk] - misses
    return Fit(coefficients, held_out, slack)
