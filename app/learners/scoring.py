"""Apply a model to many rows of a pool, in blocks that the pool's runner works on side by side."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from app.arrays import Array, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.geometry.runner import Result
from app.learners.labeling import Guesses

CHUNK_ROWS = 1_024
# The blocks depend on the number of rows alone, so no number of cores or workers changes a result.
# They are few, because each costs a round trip to a cluster.
LEAST_BLOCK_ROWS, MOST_BLOCKS = 12 * CHUNK_ROWS, 128


def guess_rows(
    geometry: Geometry, guess: Callable[[Geometry, Ints], Guesses], rows: Ints
) -> Guesses:
    """Each block numbers its sets in its own way, so they are numbered again."""
    blocks = _in_blocks(geometry, guess, rows)
    task, labels = blocks[0].task, []
    for block in blocks:
        task, adopted = task.adopt(block.task, block.labels)
        labels.append(adopted)
    return Guesses(np.concatenate(labels), np.concatenate([b.confidence for b in blocks]), task)


def score_rows(geometry: Geometry, score: Callable[[Geometry, Ints], Array], rows: Ints) -> Array:
    """`score` is given only a chunk of them at a time."""
    return np.concatenate(_in_blocks(geometry, partial(_in_chunks, score), rows))


def _in_blocks(
    geometry: Geometry, work: Callable[[Geometry, Ints], Result], rows: Ints
) -> list[Result]:
    if not len(rows):
        return [work(geometry, rows)]
    size = LEAST_BLOCK_ROWS * math.ceil(len(rows) / LEAST_BLOCK_ROWS / MOST_BLOCKS)
    blocks = [partial(work, geometry, rows[span]) for span in spans(len(rows), size)]
    return geometry.runner.run_all(blocks)


def _in_chunks(score: Callable[[Geometry, Ints], Array], geometry: Geometry, rows: Ints) -> Array:
    chunks = spans(max(len(rows), 1), CHUNK_ROWS)
    return np.concatenate([score(geometry, rows[span]) for span in chunks])
