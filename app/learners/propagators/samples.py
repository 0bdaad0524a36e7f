"""Samples that bound the cost of a fit, however many labels and classes there are."""

import numpy as np

from app.arrays import Ints
from app.learners.propagators.scores import class_count

# A fit holds a score for each of its rows and classes: at most about this many.
FIT_CELLS = 10_000_000
FIT_ROWS = 50_000


def stratified(labels: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Positions of about `size` labels, with each class in proportion and none left out."""
    if len(labels) <= size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    by_class = np.lexsort((rng.random(len(labels)), labels))
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    quota = np.maximum(1, counts * size // len(labels))
    return np.sort(by_class[rank < np.repeat(quota, counts)])


def labeled_sample(rows: Ints, labels: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The labeled rows that a fit can afford, and their labels."""
    kept = stratified(labels, min(FIT_ROWS, FIT_CELLS // class_count(labels)), rng)
    return rows[kept], labels[kept]


def other_rows(total: int, rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Up to `size` of the pool's `total` rows that are not among `rows`, drawn uniformly."""
    others = np.delete(np.arange(total), rows)
    if len(others) <= size:
        return others
    return np.sort(rng.choice(others, max(size, 0), replace=False))
