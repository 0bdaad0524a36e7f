"""Small operations on matrices with one row per row of the pool."""

from collections.abc import Iterable, Iterator

import numpy as np

from app.arrays import Array, Floats, Ints


def spans(rows: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, rows, size))


def stacked(blocks: Iterable[Array], rows: int) -> Array:
    """Join blocks without holding both them and the result."""
    whole, filled = np.empty((rows, 0)), 0
    for block in blocks:
        if filled == 0:
            whole = np.empty((rows, block.shape[1]), block.dtype)
        whole[filled : filled + len(block)] = block
        filled += len(block)
    if filled != rows:
        raise ValueError(f"expected {rows} rows, got {filled}")
    return whole


def sample_rows(rows: int, size: int, seed: int) -> Ints:
    """At most `size` row numbers, ascending."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))


def unit_rows(matrix: Floats) -> Floats:
    """Rows of length 1. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1))


def groups(group_of: Ints, count: int) -> list[Ints]:
    """For each group number below `count`, the places that hold it, ascending."""
    ends = np.cumsum(np.bincount(group_of, minlength=count))
    return np.split(np.argsort(group_of, kind="stable"), ends[:-1])


def principal_axes(centered: Floats) -> tuple[Floats, Floats]:
    """Variances, and their axes as columns, largest first."""
    variances, axes = np.linalg.eigh((centered.T @ centered).astype(np.float64) / len(centered))
    return variances[::-1].clip(0), axes[:, ::-1].astype(np.float32)


def principal_components(centered: Floats, count: int) -> Floats:
    return centered @ principal_axes(centered)[1][:, :count]
