"""Samples that bound the cost of a fit, however many labels and classes there are."""

import numpy as np

from app.arrays import Ints
from app.learners.propagators.scores import class_count

# A fit holds one score for each of its rows and classes, and at most about this many in all.
FIT_CELLS = 10_000_000
FIT_ROWS = 50_000


def stratified(labels: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Choose the positions of about `size` labels, with each class in proportion and present."""
    if len(labels) <= size:
        return np.arange(len(labels))
    quota = np.maximum(1, np.bincount(labels) * size // len(labels))
    return np.flatnonzero(rank_in_class(labels, rng) < quota[labels])


def rank_in_class(labels: Ints, rng: np.random.Generator) -> Ints:
    """Put each class in random order, and return each label's place in it, counted from 0."""
    counts = np.bincount(labels)
    rank = np.empty(len(labels), np.int64)
    by_class = np.lexsort((rng.random(len(labels)), labels))
    rank[by_class] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    return rank


def labeled_sample(rows: Ints, labels: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Choose as many labeled rows as a fit can afford, and return them with their labels."""
    kept = stratified(labels, min(FIT_ROWS, FIT_CELLS // class_count(labels)), rng)
    return rows[kept], labels[kept]


def other_rows(total: int, rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Draw up to `size` rows uniformly from the pool's `total` rows, leaving out `rows`."""
    others = np.delete(np.arange(total), rows)
    if len(others) <= size:
        return others
    return np.sort(rng.choice(others, max(size, 0), replace=False))


def unlabeled_sample(total: int, rows: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Choose as many unlabeled rows as a fit can afford beside the labeled ones."""
    return other_rows(total, rows, FIT_CELLS // class_count(labels), rng)
