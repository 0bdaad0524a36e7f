"""Small operations on matrices that have one row for each row of the pool."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from app.arrays import Array, Floats, Ints
from app.large_arrays import large_array

Item = TypeVar("Item")


def spans(rows: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, rows, size))


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """Put runs of items together, up to a total of `size`. A larger item stays alone."""
    batch: list[Item] = []
    total = 0
    for item in items:
        if batch and total + size_of(item) > size:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size_of(item)
    if batch:
        yield batch


def stacked(blocks: Iterable[Array], rows: int) -> Array:
    """Stack blocks of rows without holding all of them and the result in memory at once."""
    whole, filled = np.empty((rows, 0)), 0
    for block in blocks:
        if filled == 0:
            whole = large_array((rows, *block.shape[1:]), block.dtype)
        whole[filled : filled + len(block)] = block
        filled += len(block)
    if filled != rows:
        raise ValueError(f"expected {rows} rows, got {filled}")
    return whole


def sample_rows(rows: int, size: int, seed: int) -> Ints:
    """Draw at most `size` row numbers at random, and return them in ascending order."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))


def unit_rows(matrix: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros is left as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1))


def distance_rows(points: Floats) -> Floats:
    """Return rows whose product with `distance_columns(others)` is all the squared distances.

    That works because |x - c|² = (x, |x|², 1) · (-2c, 1, |c|²).
    """
    return np.column_stack([points, *_squares_and_ones(points)])


def distance_columns(others: Floats) -> Floats:
    squares, ones = _squares_and_ones(others)
    return np.column_stack([-2 * others, ones, squares]).T.copy()


def _squares_and_ones(points: Floats) -> tuple[Floats, Floats]:
    return np.einsum("ij,ij->i", points, points), np.ones(len(points), np.float32)


def groups(group_of: Ints, count: int) -> list[Ints]:
    """For each group number below `count`, list the positions that hold it, in order."""
    ends = np.cumsum(np.bincount(group_of, minlength=count))
    return np.split(np.argsort(group_of, kind="stable"), ends[:-1])


def principal_axes(centered: Floats) -> tuple[Floats, Floats]:
    """Return the principal variances, largest first, and their axes as columns."""
    variances, axes = np.linalg.eigh((centered.T @ centered).astype(np.float64) / len(centered))
    return variances[::-1].clip(0), axes[:, ::-1].astype(np.float32)


def principal_components(centered: Floats, count: int) -> Floats:
    return centered @ principal_axes(centered)[1][:, :count]
