"""The linear separators of two classes that agree with every label, for the CAL strategy.

Write each labeled row as a vector a = ±(x, 1), whose sign is its label. The separators that agree
with the labels are then the w with w·a > 0 for every a. By Farkas' lemma, they all give a row the
same label exactly when that row's signed vector is a non-negative combination of the labeled ones.
Non-negative least squares decides whether it is.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy.optimize import nnls

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.hypotheses.space import VersionSpace
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.propagators.logistic import Logistic

# A residual below this is rounding. It is far below the precision of the features.
TOLERANCE = 1e-10
SOLVER_STEPS = 10_000
# One look ahead solves at most so many problems, and fewer if they are large.
SOLVES, SOLVED_VECTORS = 64, 20_000
PROOFS_KEPT = 64
DISAGREEMENT_SAMPLE = 256


class Cone:
    """The non-negative combinations of the labeled rows' signed vectors."""

    def __init__(self, points: Floats, known: Ints) -> None:
        rows = np.flatnonzero(known != UNKNOWN)
        self.vectors = _lifted(points[rows]) * (2 * known[rows, None] - 1)

    @cached_property
    def separator(self) -> Floats | None:
        """The weights with the widest margin, or None if the labels cannot be separated.

        They point to the nearest point of the vectors' convex hull, unless that is the origin.
        """
        count, width = self.vectors.shape
        if count == 0:
            return np.zeros(width)
        system = np.vstack([self.vectors.T, np.ones(count)])
        mix, distance = nnls(system, np.eye(width + 1)[-1], maxiter=SOLVER_STEPS)
        return mix @ self.vectors if distance > TOLERANCE else None

    def spanning(self, vector: Floats) -> Floats | None:
        """Return a few of the cone's vectors that combine to this one, or None if none do."""
        if len(self.vectors) == 0:
            return None
        mix, distance = nnls(self.vectors.T, vector, maxiter=SOLVER_STEPS)
        return self.vectors[mix > 0] if distance < TOLERANCE else None


class Separators(VersionSpace):
    piece = 2**12

    def __init__(self, geometry: Geometry, ledger: Ledger, stream: Ints) -> None:
        super().__init__(geometry, ledger, stream)
        self._cone: Cone | None = None
        # Vectors that combined to one row usually combine to many others. Their inverse is kept,
        # because it settles those rows without the solver.
        self._proofs: deque[Floats] = deque(maxlen=PROOFS_KEPT)

    @property
    def cone(self) -> Cone:
        self._cone = self._cone or Cone(self.geometry.points, self.ledger.known)
        return self._cone

    def learn(self, row: int) -> None:
        self._cone = None

    def forget(self, row: int | None) -> None:
        self._cone = None
        self._proofs.clear()

    def is_empty(self) -> bool:
        return self.cone.separator is None

    def in_doubt(self, rows: Ints) -> Bools:
        if self.is_empty():
            return np.zeros(len(rows), np.bool_)
        return np.array([not self._is_forced(vector) for vector in self._signed(rows)], np.bool_)

    def look_ahead(self, start: int) -> tuple[int, bool]:
        solves = min(SOLVES, 1 + SOLVED_VECTORS // (1 + len(self.cone.vectors)))
        end, window = min(start + self.piece, len(self.stream)), SOLVES
        while start < end:
            rows = self.stream[start : min(start + window, end)]
            places = np.flatnonzero(self.ledger.available[rows])
            vectors = self._signed(rows[places])
            for index in self._unproven(vectors).tolist():
                position = start + int(places[index])
                if solves == 0:
                    return position, False
                if not self._is_forced(vectors[index]):
                    return position, True
                solves -= 1
            start, window = start + len(rows), 2 * window
        return end, False

    def hypothesis(self) -> Callable[[], Guesses]:
        known, weights = self.ledger.known.copy(), self.cone.separator
        # The last entry of a signed vector is its sign. With a single label, nothing is separated.
        if weights is None or len(np.unique(self.cone.vectors[:, -1])) < 2:
            return partial(Logistic().propagate, self.geometry, known, 0)
        margin = float(np.min(self.cone.vectors @ weights))
        sure = (len(self.cone.vectors) + 1) / (len(self.cone.vectors) + 2)

        def guess() -> Guesses:
            scores = _lifted(self.geometry.points) @ weights
            # The confidence rises from one half on the separator to `sure` at the nearest labeled
            # row.
            clearance = np.minimum(np.abs(scores) / max(margin, TOLERANCE**2), 1)
            confidence = 0.5 + (sure - 0.5) * clearance
            return Guesses((scores > 0).astype(np.int32), confidence.astype(np.float32))

        return guess

    def describe(self) -> dict[str, float]:
        return {"disagreement": float(self.in_doubt(self.stream[-DISAGREEMENT_SAMPLE:]).mean())}

    def _signed(self, rows: Ints) -> Floats:
        """Return the rows' vectors, each signed by the only label that could be forced on it."""
        vectors = _lifted(self.geometry.points[rows])
        assert self.cone.separator is not None
        return np.where((vectors @ self.cone.separator > 0)[:, None], vectors, -vectors)

    def _is_forced(self, vector: Floats) -> bool:
        basis = self.cone.spanning(vector)
        if basis is not None and len(basis) == len(vector):
            self._proofs.append(np.linalg.inv(basis))
        return basis is not None

    def _unproven(self, vectors: Floats) -> Ints:
        left = np.arange(len(vectors))
        for inverse in self._proofs:
            left = left[(inverse.T @ vectors[left].T).min(axis=0) < 0]
        return left


def _lifted(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])
