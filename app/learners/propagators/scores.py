"""Convert between labels and scores for each class, without holding all scores in memory."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats, Ints
from app.learners.labeling import Guesses

# At most this many numbers are held at once while rows are scored.
CHUNK_CELLS = 2**22


def class_count(labels: Ints) -> int:
    return int(labels.max()) + 1


def one_hot(labels: Ints) -> Floats:
    return np.equal.outer(labels, np.arange(class_count(labels))).astype(np.float32)


def from_scores(scores: Floats) -> Guesses:
    """Guess each row's best class. The confidence is its share of the row's positive scores."""
    best, total = scores.max(axis=1), np.maximum(scores, 0).sum(axis=1)
    no_evidence = np.full_like(best, 1 / scores.shape[1])
    return Guesses(scores.argmax(axis=1), np.divide(best, total, out=no_evidence, where=total > 0))


def in_chunks(score: Callable[[slice], Floats], rows: int, width: int) -> Guesses:
    """Guess every row, a slice at a time. `score` needs `width` numbers for each row."""
    guesses = Guesses.unknown(rows)
    step = max(1, CHUNK_CELLS // width)
    for start in range(0, rows, step):
        chunk = slice(start, start + step)
        part = from_scores(score(chunk))
        guesses.labels[chunk], guesses.confidence[chunk] = part.labels, part.confidence
    return guesses
