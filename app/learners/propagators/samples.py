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
    quota = np.maximum(1, np.bincount(labels) * size // len(labels))
    return np.flatnonzero(rank_in_class(labels, rng) < quota[labels])


def rank_in_class(labels: Ints, rng: np.random.Generator) -> Ints:
    """Each label's place, from 0, in a random order of its class."""
    counts = np.bincount(labels)
    rank = np.empty(len(labels), np.int64)
    by_class = np.lexsort((rng.random(len(labels)), labels))
    rank[by_class] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    return rank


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


def unlabeled_sample(total: int, rows: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """The unlabeled rows that a fit can afford beside the labeled ones."""
    return other_rows(total, rows, FIT_CELLS // class_count(labels), rng)
