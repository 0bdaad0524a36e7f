"""What every propagator provides."""

from typing import ClassVar

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.shape import Shape


class Propagator:
    """A pure function from some labels to all: the same input always gives the same guesses.

    A propagator defines `guess`, or else all of `propagate`.
    """

    max_rows: ClassVar[int | None] = None

    def check(self, shape: Shape) -> None:
        """Raise `Invalid`, naming an alternative, if the method does not fit such a pool."""
        if self.max_rows is not None and shape.rows > self.max_rows:
            raise Invalid(
                f"This propagator handles up to {self.max_rows:,} rows, and the pool has "
                f"{shape.rows:,}. Choose stack, which handles every size."
            )

    def propagate(self, geometry: Geometry, known: Ints, seed: int) -> Guesses:
        """Guess every row from `known`, which has a label or UNKNOWN for each."""
        rows = np.flatnonzero(known != UNKNOWN)
        seen, labels = np.unique(known[rows], return_inverse=True)
        if len(seen) < 2:
            return guesses_without_rivals(known)
        guesses = self.guess(geometry, rows, labels, np.random.default_rng(seed))
        return Guesses(seen[guesses.labels].astype(np.int32), guesses.confidence.astype(np.float32))

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        """Guess every row. `labels` belong to `rows`, and hold each of 0..k-1, with k >= 2."""
        raise NotImplementedError


def guesses_without_rivals(known: Ints) -> Guesses:
    """Guess as every propagator does while the known labels hold one class, or none."""
    count = np.count_nonzero(known != UNKNOWN)
    # Laplace's rule of succession gives the chance that the next row has that label too.
    sure = (count + 1) / (count + 2) if count else 0
    return Guesses(
        np.full(len(known), known.max(), np.int32), np.full(len(known), sure, np.float32)
    )
